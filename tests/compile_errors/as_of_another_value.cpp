// error: with a range index of the same value type as the query
#include "rangeline/query/range_query.hpp"

void ask(const rangeline::RangeIndexRef<long, int>& index) {
  rangeline::RangeQuery<int, int>::withKey(1).asOf(index, 2).withLimit(3);
}
