#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/prometheus_text.hpp"
#include "rangeline/base/mirror_metrics.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

std::string MirrorMetrics::toPrometheus(std::span<const MirrorMetrics> mirrors) {
  const std::vector<std::string> labels = labelsOf(mirrors);
  detail::PrometheusText text("rangeline_mirror_");
  const auto add = [&](std::string_view name, std::string_view help, auto value) {
    text.family(name, name.ends_with("_total") ? "counter" : "gauge", help);
    for (std::size_t n = 0; n < mirrors.size(); ++n)
      text.sample(name, labels[n], numberOf(mirrors[n].*value));
  };
  using M = MirrorMetrics;
  add("records_applied_total", "Puts and deletes committed.", &M::recordsApplied);
  add("records_skipped_total", "Records skipped as replays.", &M::recordsSkipped);
  add("rows_below_cutoff_total", "Rows that arrived below a cutoff.", &M::rowsBelowCutoff);
  add("rows_dropped_as_late_total", "Rows too late for a window.", &M::rowsDroppedAsLate);
  add("leaps_total", "Rows too far ahead to move their clock.", &M::leaps);
  add("tail_bytes", "Memory of the rows not yet sealed.", &M::tailBytes);
  add("cache_bytes", "Memory of the cache.", &M::cacheBytes);
  add("cache_hits_total", "Pages found in the cache.", &M::cacheHits);
  add("cache_misses_total", "Pages read from the store.", &M::cacheMisses);
  add("seal_steps_total", "Steps of sealing.", &M::sealSteps);
  add("seal_seconds_total", "Time spent sealing.", &M::sealTime);
  add("write_stall_seconds_total", "Time spent writing to the store.", &M::writeStallTime);
  add("journal_bytes", "Journal that opening would replay.", &M::journalBytes);
  add("open_cursors", "Cursors and other queries under way.", &M::openCursors);
  add("oldest_cursor_age_seconds", "Age of the oldest open cursor.", &M::oldestCursorAge);
  return std::move(text).finish();
}

std::vector<std::string> MirrorMetrics::labelsOf(std::span<const MirrorMetrics> mirrors) {
  std::vector<std::string> labels;
  labels.reserve(mirrors.size());
  for (const MirrorMetrics& each : mirrors) {
    std::string label = detail::PrometheusText::label("mirror", each.mirror);
    std::size_t copy = 1;
    for (const std::string& earlier : labels) copy += earlier.starts_with(label) ? 1U : 0U;
    if (copy > 1) label += fmt::format(",copy=\"{}\"", copy);
    labels.push_back(std::move(label));
  }
  return labels;
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline
