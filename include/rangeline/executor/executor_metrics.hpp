#pragma once

#include <absl/time/time.h>
#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/executor/query_info.hpp"

namespace rangeline {

/// The times from admission to ending of all the queries that have ended. A percentile is never too
/// low, and is too high by at most an eighth or a microsecond. With no queries, all are zero.
struct Latencies {
  std::uint64_t count = 0;
  absl::Duration sum;
  absl::Duration p50;
  absl::Duration p90;
  absl::Duration p99;
  absl::Duration max;
};

/// The counts for one kind of query.
struct QueryMetrics {
  std::uint64_t requests = 0;  ///< queries asked for, whatever became of them
  std::uint64_t refusals = 0;  ///< queries that a switch or a limiter refused
  std::uint64_t errors = 0;    ///< bad requests, failures and overflows
  std::uint64_t rows = 0;      ///< rows delivered
  std::uint64_t bytes = 0;     ///< the size of the delivered rows' encoded keys and values
  std::uint64_t running = 0;
  Latencies latency;
};

/// What an executor has done since it was made.
struct ExecutorMetrics {
  std::array<QueryMetrics, kQueryKinds.size()> byKind;  ///< in the order of `kQueryKinds`

  const QueryMetrics& of(QueryKind kind) const { return byKind[static_cast<std::size_t>(kind)]; }

  /// The metrics as Prometheus text. Names start with `rangeline_query_`, with the label `kind`.
  std::string toPrometheus() const {
    using M = QueryMetrics;
    return family("requests_total", "counter", "Queries asked for.", &M::requests) +
           family("refusals_total", "counter", "Queries refused by a switch or a limiter.",
                  &M::refusals) +
           family("errors_total", "counter", "Queries that failed or overflowed.", &M::errors) +
           family("rows_total", "counter", "Rows delivered.", &M::rows) +
           family("bytes_total", "counter", "Encoded bytes of the rows delivered.", &M::bytes) +
           family("running", "gauge", "Queries admitted and not yet ended.", &M::running) +
           latencyFamily();
  }

 private:
  static std::string heading(std::string_view name, std::string_view type, std::string_view help) {
    return fmt::format("# HELP rangeline_query_{0} {1}\n# TYPE rangeline_query_{0} {2}\n", name,
                       help, type);
  }

  template <class Value>
  static std::string sample(std::string_view name, QueryKind kind, const Value& value,
                            std::string_view moreLabels = {}) {
    return fmt::format("rangeline_query_{}{{kind=\"{}\"{}}} {}\n", name, nameOf(kind), moreLabels,
                       value);
  }

  std::string family(std::string_view name, std::string_view type, std::string_view help,
                     std::uint64_t QueryMetrics::* value) const {
    std::string text = heading(name, type, help);
    for (const QueryKind kind : kQueryKinds) text += sample(name, kind, of(kind).*value);
    return text;
  }

  std::string latencyFamily() const {
    std::string text = heading("latency_seconds", "summary", "Time from admission to ending.");
    for (const QueryKind kind : kQueryKinds) {
      const Latencies& latency = of(kind).latency;
      for (const auto& [quantile, value] :
           {std::pair{0.5, latency.p50}, {0.9, latency.p90}, {0.99, latency.p99}}) {
        const std::string seconds =
            latency.count == 0 ? "NaN" : fmt::to_string(absl::ToDoubleSeconds(value));
        text += sample("latency_seconds", kind, seconds, fmt::format(",quantile=\"{}\"", quantile));
      }
      text += sample("latency_seconds_sum", kind, absl::ToDoubleSeconds(latency.sum));
      text += sample("latency_seconds_count", kind, latency.count);
    }
    return text;
  }
};

}  // namespace rangeline
