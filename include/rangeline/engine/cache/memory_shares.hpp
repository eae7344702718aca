#pragma once

#include <cstddef>

namespace rangeline::detail {

/// How a mirror spends its `memoryBytes`. What is left over is for sealing, and for what the
/// allocator wastes.
struct MemoryShares {
  std::size_t tailAndCache = 0;
  std::size_t tail = 0;  ///< the most that the tail takes; the cache has what it does not use
  /// The journal's growth that makes a seal pass overdue. It bounds the time that
  /// opening takes.
  std::size_t pass = 0;

  static MemoryShares of(std::size_t memoryBytes) {
    const std::size_t sixteenth = memoryBytes / 16;
    return {.tailAndCache = 12 * sixteenth, .tail = 3 * sixteenth, .pass = 2 * sixteenth};
  }
};

}  // namespace rangeline::detail
