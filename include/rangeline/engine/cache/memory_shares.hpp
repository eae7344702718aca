#pragma once

#include <cstddef>

namespace rangeline::detail {

/// How a mirror spends its `memoryBytes`, and a budget its bytes. What is left over is for sealing,
/// and for what the allocator wastes.
struct MemoryShares {
  /// The tail's share while the cache has no need of the room. A longer tail makes fewer and fuller
  /// pages, and takes longer to recover.
  static constexpr std::size_t kLongTailSixteenths = 6;

  std::size_t tailAndCache = 0;  ///< the cache has what the tail does not use
  std::size_t shortTail = 0;     ///< the most that the tail takes while the cache is short of room
  std::size_t longTail = 0;      ///< the most that it takes otherwise
  /// The journal's growth that makes a seal pass overdue. It bounds the time that opening takes.
  std::size_t pass = 0;

  static MemoryShares of(std::size_t memoryBytes) {
    const std::size_t sixteenth = memoryBytes / 16;
    const std::size_t longTail = kLongTailSixteenths * sixteenth;
    // A row takes about half as much again in the tail as in the journal.
    return {.tailAndCache = 12 * sixteenth,
            .shortTail = 3 * sixteenth,
            .longTail = longTail,
            .pass = longTail / 3 * 2};
  }
};

}  // namespace rangeline::detail
