#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/engine/read/index_reader.hpp"
#include "rangeline/scan/scan.hpp"

// Which rows of one key's history a scan asks for.

namespace rangeline::detail {

inline Interval intervalOf(const ByteRange& range) {
  Interval interval{placeBefore(range.from), {}};
  if (range.to) interval.to = placeBefore(*range.to);
  return interval;
}

/// Narrows `interval` to the last `count` rows of `key` in it. For a range, those are neither timed
/// deletes nor rows that its `retention` hides.
inline absl::Status keepLastRows(IndexReader& rows, std::string_view key, Sides sides,
                                 std::uint64_t count, const Retention* retention,
                                 Interval& interval) {
  const Replacement& rule = rows.index().replacement;
  if (count == 0) interval.endBefore({});
  rows.start(interval.of(key, /*backward=*/true), sides);
  for (Run run;; count -= run.size()) {
    RANGELINE_DETAIL_TRY(rows.next(run));
    if (run.empty()) return absl::OkStatus();
    if (retention != nullptr && (rule.isVersioned() || !retention->gaps.empty())) {
      for (std::size_t n = 0; n < std::min<std::uint64_t>(run.size(), count); ++n) {
        const bool isNone =
            rule.isDelete(run.columns, run.row(n)) || retention->hides(run.place(n));
        count += isNone && count < kUnlimited ? 1 : 0;
      }
    }
    if (run.size() >= count) {
      interval.startAt(run.place(count - 1));
      return absl::OkStatus();
    }
  }
}

/// Widens `interval` to the last row of `key` before it, if there is one.
inline absl::Status addEarlierRow(IndexReader& rows, std::string_view key, Sides sides,
                                  Interval& interval) {
  if (interval.isEmpty()) return absl::OkStatus();
  rows.start({{key}, Edge{key, interval.from}, /*backward=*/true}, sides);
  Run run;
  RANGELINE_DETAIL_TRY(rows.next(run));
  if (!run.empty()) interval.from = run.place(0);
  return absl::OkStatus();
}

/// Narrows `interval` to the rows of `key` that follow `mark` in `order`.
inline void resumeAfter(const Mark& mark, const Order& order, std::string_view key,
                        Interval& interval) {
  PlaceView edge = mark.place;
  if (key != mark.key) {
    if (!order.byRange) return;
    // Of the rows at the mark's range value, an earlier key's are all done and a later key's none.
    const bool done = (key < mark.key) != order.descendingKeys;
    edge = done != order.descendingRange ? afterEquals(edge) : beforeEquals(edge);
  } else if (!order.descendingRange) {
    edge = placeAfter(edge);
  }
  order.descendingRange ? interval.endBefore(edge) : interval.startAt(edge);
}

/// Starts `rows` on those that `scan` asks of `key` and that follow `after`. It sets `interval`,
/// which must outlive the reading.
inline absl::Status startOnKey(IndexReader& rows, const TableView& view, const Scan& scan,
                               const std::optional<Mark>& after, std::string_view key, Sides sides,
                               Interval& interval) {
  interval = intervalOf(scan.range);
  if (scan.reading == Reading::kVersions)
    RANGELINE_DETAIL_TRY(addEarlierRow(rows, key, sides, interval));
  if (scan.lastPerKey != kUnlimited) {
    const Retention& retention = view.state->retentionOf(rows.index().numberInKind);
    RANGELINE_DETAIL_TRY(keepLastRows(rows, key, sides, scan.lastPerKey,
                                      scan.reading == Reading::kRange ? &retention : nullptr,
                                      interval));
  }
  if (after) resumeAfter(*after, scan.order, key, interval);
  rows.start(interval.of(key, scan.order.descendingRange), sides);
  return absl::OkStatus();
}

}  // namespace rangeline::detail
