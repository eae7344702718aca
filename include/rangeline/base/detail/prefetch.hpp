#pragma once

#include <cstddef>
#include <cstdint>

namespace rangeline::detail {

inline constexpr std::size_t kCacheLineBytes = 64;

/// Starts to load the cache line at `address`, which may be null, so that its miss overlaps other
/// work.
[[gnu::always_inline]] inline void prefetchLine(const void* address) {
  __builtin_prefetch(address);
  __asm__ volatile("");  // Without it g++ removes a loop that only prefetches.
}

/// As `prefetchLine`, for all the lines of some bytes.
inline void prefetch(const void* start, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  for (std::uintptr_t line = first & ~(kCacheLineBytes - 1); line < first + bytes;
       line += kCacheLineBytes)
    prefetchLine(reinterpret_cast<const void*>(line));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace rangeline::detail
