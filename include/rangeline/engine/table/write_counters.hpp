#pragma once

#include <cstdint>

#include "rangeline/base/detail/coarse_clock.hpp"
#include "rangeline/base/detail/relaxed.hpp"

namespace rangeline::detail {

/// What a mirror's writers have done since it was opened; see `MirrorMetrics`. They change it under
/// the write lock, and any thread may read it.
struct WriteCounters {
  Relaxed<std::uint64_t> recordsApplied;
  Relaxed<std::uint64_t> recordsSkipped;
  Relaxed<std::uint64_t> rowsBelowCutoff;
  Relaxed<std::uint64_t> rowsDroppedAsLate;
  Relaxed<std::uint64_t> leaps;
  Relaxed<std::uint64_t> sealSteps;
  Relaxed<std::int64_t> sealNanoseconds;
  Relaxed<std::int64_t> stallNanoseconds;
  Relaxed<std::uint64_t> journalBytes;
};

/// Adds its lifetime to one of those counters.
class Stopwatch {
 public:
  explicit Stopwatch(Relaxed<std::int64_t>& nanoseconds) : nanoseconds_(&nanoseconds) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { nanoseconds_->addInTurn(coarseNanoseconds() - start_); }

 private:
  Relaxed<std::int64_t>* nanoseconds_;
  std::int64_t start_ = coarseNanoseconds();
};

}  // namespace rangeline::detail
