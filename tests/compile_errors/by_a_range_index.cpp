// error: for a range index, write over(index
#include "rangeline/query/range_query.hpp"

void ask(const rangeline::RangeIndexRef<int, int>& index) {
  rangeline::RangeQuery<int, int>::withNoBounds().by(index, 2).withLimit(3);
}
