#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>

namespace rangeline::detail {

/// Steady time in nanoseconds. On Linux it takes a few nanoseconds to read, and moves in ticks of a
/// few milliseconds. A sum of many shorter spans still comes out right, since each holds a tick in
/// proportion to its length.
inline std::int64_t coarseNanoseconds() {
#ifdef CLOCK_MONOTONIC_COARSE
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
#else
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
}

}  // namespace rangeline::detail
