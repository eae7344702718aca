// error: write over(index) or over(index, from, to)
#include "rangeline/query/range_query.hpp"

void ask(const rangeline::RangeIndexRef<int, int>& index) {
  rangeline::RangeQuery<int, int>::withKey(1).over(index, 2);
}
