// error: return bool: true to write, false to abort
#include "rangeline/mirror/mirror.hpp"

absl::StatusOr<bool> reset(const rangeline::Mirror<int, int>& counts) {
  return counts.update(1, [](std::optional<int>& count) { count = 0; });
}
