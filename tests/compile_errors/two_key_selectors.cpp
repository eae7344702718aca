// error: a query has one key selector; write withRange(lower, upper)
#include "rangeline/query/range_query.hpp"

const auto query = rangeline::RangeQuery<int, int>::withUpperBound(9).withLowerBound(1);
