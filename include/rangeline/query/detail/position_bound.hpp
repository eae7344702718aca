#pragma once

#include <absl/time/time.h>

#include "rangeline/query/position.hpp"

namespace rangeline::detail {

/// The position that a query demands, and how long it waits for that.
struct PositionBound {
  Position position;
  absl::Duration wait;
};

}  // namespace rangeline::detail
