#pragma once

#include <absl/time/time.h>
#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/prometheus_text.hpp"

namespace rangeline {

/// What a mirror has done since it was opened, and what it holds, from `Mirror::metrics`. The
/// figures are read one by one while the mirror works. Times are good to a few milliseconds.
struct MirrorMetrics {
  std::string mirror = {};  ///< its name

  std::uint64_t recordsApplied = 0;     ///< puts and deletes
  std::uint64_t recordsSkipped = 0;     ///< records whose origins had been applied before
  std::uint64_t rowsBelowCutoff = 0;    ///< rows that arrived below the cutoff of `Mirror::trim`
  std::uint64_t rowsDroppedAsLate = 0;  ///< rows that came too late for any of their windows
  std::uint64_t tailBytes = 0;          ///< the memory of the rows not yet sealed
  std::uint64_t cacheBytes = 0;         ///< the memory of the cache
  std::uint64_t cacheHits = 0;          ///< pages that were found in the cache
  std::uint64_t cacheMisses = 0;        ///< those that were read from the store instead
  std::uint64_t sealSteps = 0;          ///< the steps that moved unsealed rows into the indexes
  absl::Duration sealTime = {};         ///< the time that those steps took, with their writes
  absl::Duration writeStallTime =
      {};                          ///< the time that commits and sealing spent in `Store::write`
  std::uint64_t journalBytes = 0;  ///< the part of the journal that opening would replay, unpacked
  std::uint64_t openCursors = 0;   ///< cursors, and other queries that are under way
  absl::Duration oldestCursorAge = {};  ///< zero if there is none
  std::uint64_t leaps = 0;              ///< rows that were too far ahead to move their clock

  /// The metrics as Prometheus text. Names start with `rangeline_mirror_`, with the label `mirror`.
  std::string toPrometheus() const { return toPrometheus({this, 1}); }

  /// The metrics of several mirrors as one text, since the format allows each name only one group
  /// of lines. A mirror that has the name of earlier ones also gets the label `copy`, from 2.
  static std::string toPrometheus(std::span<const MirrorMetrics> mirrors) {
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

 private:
  static std::uint64_t numberOf(std::uint64_t count) { return count; }
  static double numberOf(absl::Duration time) { return absl::ToDoubleSeconds(time); }

  static std::vector<std::string> labelsOf(std::span<const MirrorMetrics> mirrors) {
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
};

}  // namespace rangeline
