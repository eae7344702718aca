#pragma once

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <optional>

#ifdef __GLIBC__
#include <malloc.h>
#endif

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

}  // namespace bench
