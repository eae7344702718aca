#pragma once

#include <cstddef>
#include <cstdint>

namespace rangeline::detail {

inline constexpr std::size_t kCacheLineBytes = 64;

/// Starts to load some memory, so that its misses overlap each other and other work. `start` may be
/// null.
inline void prefetch(const void* start, std::size_t bytes = 1) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  for (std::uintptr_t line = first & ~(kCacheLineBytes - 1); line < first + bytes;
       line += kCacheLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(line));  // NOLINT(performance-no-int-to-ptr)
    __asm__ volatile("");  // Without it g++ removes a loop that only prefetches.
  }
}

}  // namespace rangeline::detail
