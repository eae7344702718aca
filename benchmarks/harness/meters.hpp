#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <ctime>
#include <optional>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "suite.hpp"

namespace bench {

template <class Work>
double secondsFor(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The least time of some runs of `work`, of which the first also warms the caches.
template <class Work>
double bestSecondsFor(const Work& work, int runs) {
  double best = secondsFor(work);
  for (int run = 1; run < runs; ++run) best = std::min(best, secondsFor(work));
  return best;
}

/// Adds up `measure(0)`, `measure(1)` and so on, until they have taken long enough to be stable.
template <class Measure>
Measurement inRounds(const Settings& settings, const Measure& measure) {
  constexpr double kLeastSeconds = 0.2;
  Measurement total;
  for (std::size_t round = 0; total.seconds < kLeastSeconds * settings.scale; ++round) {
    const Measurement part = measure(round);
    total.seconds += part.seconds;
    total.items += part.items;
  }
  return total;
}

/// Stands still while the calling thread waits.
inline double threadCpuSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

/// The bytes that all threads hold from malloc, with its overhead. Known only under glibc.
inline std::optional<double> heapBytes() {
#ifdef __GLIBC__
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
#else
  return std::nullopt;
#endif
}

/// The most by which the heap was seen to have grown since this was made.
class PeakHeap {
 public:
  void sample() {
    if (const std::optional<double> heap = heapBytes()) {
      peak_ = std::max(peak_.value_or(0), *heap - before_);
    }
  }

  /// Samples once more, and adds the counter `peak_heap_mib`.
  Measurement addedTo(Measurement measurement) {
    sample();
    if (peak_) measurement.counters["peak_heap_mib"] = *peak_ / (1 << 20);
    return measurement;
  }

 private:
  double before_ = heapBytes().value_or(0);
  std::optional<double> peak_;
};

}  // namespace bench
