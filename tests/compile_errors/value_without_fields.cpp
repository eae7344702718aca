// error: rangeline cannot store this type. For a struct, write RANGELINE_FIELDS
#include "rangeline/mirror/mirror.hpp"

struct Price {
  long timestamp;
};

absl::Status write() { return rangeline::Mirror<int, Price>::open(nullptr, "prices")->put(1, {2}); }
