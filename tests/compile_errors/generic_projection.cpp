// error: whose type is written out and not auto
#include "rangeline/index/range_index_processor.hpp"
#include "rangeline/query/range_query.hpp"

struct Price {
  long timestamp;
};

// The later use of the index draws no second error.
void ask() {
  const rangeline::RangeIndexProcessor byTime("by_time", [](const auto& p) { return p.timestamp; });
  rangeline::RangeQuery<int, Price>::withKey(1).over(byTime, 2, 3);
}
