#pragma once

#include <absl/time/time.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/executor/query_info.hpp"

namespace rangeline {

namespace detail {
class PrometheusText;
}  // namespace detail

/// The times from admission to ending of all the queries that have ended. A percentile is never too
/// low, and is too high by at most an eighth or a microsecond. With no queries, all are zero.
struct Latencies {
  std::uint64_t count = 0;  ///< the queries that were timed
  absl::Duration sum;       ///< all their times together
  absl::Duration p50;       ///< the median
  absl::Duration p90;       ///< the 90th percentile
  absl::Duration p99;       ///< the 99th percentile
  absl::Duration max;       ///< the longest
};

/// The counts for one kind of query.
struct QueryMetrics {
  std::uint64_t requests = 0;  ///< queries asked for, whatever became of them
  std::uint64_t refusals = 0;  ///< queries that a switch or a limiter refused
  std::uint64_t errors = 0;    ///< bad requests, failures and overflows
  std::uint64_t rows = 0;      ///< rows delivered
  std::uint64_t bytes = 0;     ///< the size of the delivered rows' encoded keys and values
  std::uint64_t running = 0;   ///< admitted, and not yet ended
  Latencies latency;           ///< of those that have ended
};

/// What an executor has done since it was made.
struct ExecutorMetrics {
  std::array<QueryMetrics, kQueryKinds.size()> byKind;  ///< in the order of `kQueryKinds`

  /// The figures of one kind of query.
  const QueryMetrics& of(QueryKind kind) const { return byKind[static_cast<std::size_t>(kind)]; }

  /// The metrics as Prometheus text. Names start with `rangeline_query_`, with the label `kind`.
  RANGELINE_DETAIL_LINKAGE std::string toPrometheus() const;

 private:
  RANGELINE_DETAIL_LINKAGE static std::string labelOf(QueryKind kind);

  RANGELINE_DETAIL_LINKAGE void addLatencies(detail::PrometheusText& text) const;
};

}  // namespace rangeline

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/executor/detail/executor_metrics_definitions.hpp"
#endif
