#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "rangeline/rows/merge.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// The rows of one key, in one range index, that are erased, retracted or trimmed.
struct RemovedSpan {
  Place first;
  Place last;
  std::uint64_t lastSequence = 0;  ///< rows that arrived later are spared
};

/// Spans whose first places ascend, and whose last places do too.
using RemovedSpans = std::span<const RemovedSpan>;

/// The spans that end at or after `place`.
inline RemovedSpans spansFrom(RemovedSpans spans, PlaceView place) {
  return {std::partition_point(spans.begin(), spans.end(),
                               [&](const RemovedSpan& span) { return isBefore(span.last, place); }),
          spans.end()};
}

/// Takes the rows in `spans` out of `runs`, each of which ascends.
[[gnu::noinline]] inline void dropRemoved(Runs& runs, RemovedSpans spans) {
  Runs spared;
  for (const Run& run : runs) {
    RemovedSpans near = spansFrom(spans, run.place(0));
    const PlaceView last = run.place(run.size() - 1);
    if (near.empty() || isBefore(last, near[0].first)) {
      spared.push_back(run);
      continue;
    }
    const bool coversAll = near[0].lastSequence == kLastSequence &&
                           !isBefore(run.place(0), near[0].first) && !isBefore(near[0].last, last);
    if (coversAll) continue;
    appendSpared(run, spared, [&](std::size_t row) {
      const PlaceView place = placeOf(run.columns, row);
      while (!near.empty() && isBefore(near[0].last, place)) near = near.subspan(1);
      for (const RemovedSpan& span : near) {
        if (isBefore(place, span.first)) break;
        if (place.sequence <= span.lastSequence) return true;
      }
      return false;
    });
  }
  runs = std::move(spared);
}

}  // namespace rangeline::detail
