#pragma once

#include <absl/time/time.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "rangeline/executor/detail/latency_histogram.hpp"
#include "rangeline/executor/executor_metrics.hpp"

namespace rangeline::detail {

inline bool isFailure(Ending ending) {
  return ending == Ending::kError || ending == Ending::kOverflow;
}

/// Keeps an executor's metrics. Every request is counted once, as rejected, refused or admitted.
/// Only `delivered` is thread-safe.
class MetricsRecorder {
 public:
  void rejected(QueryKind kind) { ++request(kind).errors; }
  void refused(QueryKind kind) { ++request(kind).refusals; }
  void admitted(QueryKind kind) { ++request(kind).running; }

  void delivered(QueryKind kind, std::uint64_t bytes, std::uint64_t rows) {
    of(kind).rows.fetch_add(rows, std::memory_order_relaxed);
    of(kind).bytes.fetch_add(bytes, std::memory_order_relaxed);
  }

  void ended(QueryKind kind, Ending ending, absl::Duration latency) {
    --of(kind).counts.running;
    if (isFailure(ending)) ++of(kind).counts.errors;
    of(kind).latency.add(latency);
  }

  ExecutorMetrics read() const {
    ExecutorMetrics metrics;
    for (std::size_t i = 0; i < kinds_.size(); ++i) {
      QueryMetrics& kind = metrics.byKind[i] = kinds_[i].counts;
      kind.rows = kinds_[i].rows;
      kind.bytes = kinds_[i].bytes;
      kind.latency = kinds_[i].latency.summary();
    }
    return metrics;
  }

 private:
  struct Kind {
    QueryMetrics counts;  ///< its rows, bytes and latency are kept in the members below
    std::atomic<std::uint64_t> rows = 0;
    std::atomic<std::uint64_t> bytes = 0;
    LatencyHistogram latency;
  };

  Kind& of(QueryKind kind) { return kinds_[static_cast<std::size_t>(kind)]; }

  QueryMetrics& request(QueryKind kind) {
    ++of(kind).counts.requests;
    return of(kind).counts;
  }

  std::array<Kind, kQueryKinds.size()> kinds_;
};

}  // namespace rangeline::detail
