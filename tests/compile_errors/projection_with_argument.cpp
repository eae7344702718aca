// error: or a callable with one parameter
#include "rangeline/index/secondary_index_processor.hpp"

struct Price {
  long rounded(int digits) const;
};

const rangeline::SecondaryIndexProcessor byAmount("by_amount", &Price::rounded);
