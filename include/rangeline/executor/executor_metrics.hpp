#pragma once

#include <absl/time/time.h>
#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/prometheus_text.hpp"
#include "rangeline/executor/query_info.hpp"

namespace rangeline {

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
  std::string toPrometheus() const {
    detail::PrometheusText text("rangeline_query_");
    const auto add = [&](std::string_view name, std::string_view type, std::string_view help,
                         std::uint64_t QueryMetrics::* value) {
      text.family(name, type, help);
      for (const QueryKind kind : kQueryKinds) text.sample(name, labelOf(kind), of(kind).*value);
    };
    using M = QueryMetrics;
    add("requests_total", "counter", "Queries asked for.", &M::requests);
    add("refusals_total", "counter", "Queries refused by a switch or a limiter.", &M::refusals);
    add("errors_total", "counter", "Queries that failed or overflowed.", &M::errors);
    add("rows_total", "counter", "Rows delivered.", &M::rows);
    add("bytes_total", "counter", "Encoded bytes of the rows delivered.", &M::bytes);
    add("running", "gauge", "Queries admitted and not yet ended.", &M::running);
    addLatencies(text);
    return std::move(text).finish();
  }

 private:
  static std::string labelOf(QueryKind kind) {
    return detail::PrometheusText::label("kind", nameOf(kind));
  }

  void addLatencies(detail::PrometheusText& text) const {
    text.family("latency_seconds", "summary", "Time from admission to ending.");
    for (const QueryKind kind : kQueryKinds) {
      const Latencies& latency = of(kind).latency;
      const std::string label = labelOf(kind);
      for (const auto& [quantile, value] :
           {std::pair{0.5, latency.p50}, {0.9, latency.p90}, {0.99, latency.p99}}) {
        const std::string seconds =
            latency.count == 0 ? "NaN" : fmt::to_string(absl::ToDoubleSeconds(value));
        text.sample("latency_seconds", fmt::format("{},quantile=\"{}\"", label, quantile), seconds);
      }
      text.sample("latency_seconds_sum", label, absl::ToDoubleSeconds(latency.sum));
      text.sample("latency_seconds_count", label, latency.count);
    }
  }
};

}  // namespace rangeline
