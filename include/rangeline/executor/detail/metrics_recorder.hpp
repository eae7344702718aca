#pragma once

#include <absl/time/time.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "rangeline/executor/detail/latency_histogram.hpp"
#include "rangeline/executor/detail/query_registry.hpp"
#include "rangeline/executor/executor_metrics.hpp"

namespace rangeline::detail {

inline bool isFailure(Ending ending) {
  return ending == Ending::kError || ending == Ending::kOverflow;
}

/// Keeps an executor's metrics. Every request is counted once, as rejected, refused or admitted.
/// Not thread-safe.
class MetricsRecorder {
 public:
  void rejected(QueryKind kind) { ++request(kind).errors; }
  void refused(QueryKind kind) { ++request(kind).refusals; }
  void admitted(QueryKind kind) { ++request(kind).running; }

  /// Adds what a query has delivered since it was last counted.
  void count(QueryState& query) {
    QueryMetrics& counts = of(query.request.kind).counts;
    const std::uint64_t rows = query.rows.get();
    const std::uint64_t bytes = query.bytes.get();
    counts.rows += rows - query.countedRows.exchange(rows);
    counts.bytes += bytes - std::exchange(query.countedBytes, bytes);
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

      kind.latency = kinds_[i].latency.summary();
    }
    return metrics;
  }

 private:
  struct Kind {
    QueryMetrics counts;  ///< but for its latency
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
