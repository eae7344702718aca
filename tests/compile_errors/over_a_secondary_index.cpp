// error: for a secondary index, write by(index
#include "rangeline/query/range_query.hpp"

void ask(const rangeline::SecondaryIndexRef<int, int>& index) {
  rangeline::RangeQuery<int, int>::withNoBounds().over(index, 2, 3).withLimit(4);
}
