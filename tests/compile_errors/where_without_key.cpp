// error: where takes a callable of both key and value
#include "rangeline/query/range_query.hpp"

const auto query =
    rangeline::RangeQuery<int, int>::withNoBounds().where([](int value) { return value > 0; });
