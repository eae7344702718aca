// error: rangeline cannot use this type as a key or an indexed value
#include "rangeline/index/range_index_processor.hpp"

const rangeline::RangeIndexProcessor bySign("by_sign", [](int n) { return n < 0 ? "-" : "+"; });
