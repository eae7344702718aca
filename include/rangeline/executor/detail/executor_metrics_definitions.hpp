#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/prometheus_text.hpp"
#include "rangeline/executor/executor_metrics.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

std::string ExecutorMetrics::toPrometheus() const {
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

std::string ExecutorMetrics::labelOf(QueryKind kind) {
  return detail::PrometheusText::label("kind", nameOf(kind));
}

void ExecutorMetrics::addLatencies(detail::PrometheusText& text) const {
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

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline
