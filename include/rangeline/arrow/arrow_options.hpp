#pragma once

#include <cstdint>

namespace rangeline {

/// The unit of an Arrow timestamp or duration.
enum class TimeUnit : std::uint8_t {
  kSeconds,       ///< s
  kMilliseconds,  ///< ms
  kMicroseconds,  ///< µs
  kNanoseconds,   ///< ns
};

/// Pass one to `exportArrow`.
struct ArrowOptions {
  /// The unit of each `absl::Time` and `absl::Duration`. Nanoseconds are exact, but end in 2262. A
  /// coarser unit rounds down, and reaches further. `std::chrono` types keep their own unit.
  TimeUnit timeUnit = TimeUnit::kNanoseconds;
};

}  // namespace rangeline
