#pragma once

#include <absl/time/time.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/compilation.hpp"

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
  RANGELINE_DETAIL_LINKAGE static std::string toPrometheus(std::span<const MirrorMetrics> mirrors);

 private:
  static std::uint64_t numberOf(std::uint64_t count) { return count; }
  static double numberOf(absl::Duration time) { return absl::ToDoubleSeconds(time); }

  RANGELINE_DETAIL_LINKAGE static std::vector<std::string> labelsOf(
      std::span<const MirrorMetrics> mirrors);
};

}  // namespace rangeline

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/base/detail/mirror_metrics_definitions.hpp"
#endif
