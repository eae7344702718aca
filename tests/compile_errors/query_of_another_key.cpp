// error: this query has another key or value type
#include "rangeline/query/range_query.hpp"

void run(const rangeline::RangeQuery<int, int>& query);

void ask() { run(rangeline::RangeQuery<long, int>::withKey(1)); }
