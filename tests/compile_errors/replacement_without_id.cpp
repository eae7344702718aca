// error: withReplacement takes nothing, or a member pointer
#include "rangeline/index/range_index_processor.hpp"

auto replacing(const rangeline::RangeIndexProcessor<int, int>& index) {
  return index.withReplacement([](int) {});
}
