#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <utility>
#include "rangeline/base/detail/status.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/engine/read/index_reader.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/rows/merge.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// One row of a history, copied.
struct FoundRow {
  Place place;
  std::string value;  ///< encoded, with any dormant fields
  bool isDelete = false;
};

/// Finds single rows in one key's history, for a write that depends on them. Of the rows below the
/// cutoff it sees only the last, since the others may or may not have been freed yet.
class RowLookup {
 public:
  /// All must outlive it. A lower time from which the key's rows are `kept` stands for the cutoff.
  RowLookup(const TableView& view, const StoredIndex& index, std::string_view key,
            std::optional<std::string_view> kept = {})
      : layouts_(&view.table->layouts),
        cutoff_(placeBefore(kept.value_or(view.state->cutoffOf(index.numberInKind)))),
        key_(key),
        pages_(view, index) {}

  bool isBelowCutoff(std::string_view range) const { return isBefore(placeBefore(range), cutoff_); }

  /// The row or timed delete with the greatest range value.
  absl::StatusOr<std::optional<FoundRow>> last() { return lastIn({}, matchesAll); }

  /// As `last`, once the row at `removed` has gone. No row lies past `end`, if there is one.
  absl::StatusOr<std::optional<FoundRow>> lastBesides(PlaceView removed, std::optional<Place> end) {
    // The rows before one that is below the cutoff are trimmed.
    const Interval rest{isBefore(removed, cutoff_) ? Place(removed) : Place(), std::move(end)};
    return lastIn(rest, [&](const Run& run, std::size_t row) {
      return placeOf(run.columns, row).sequence != removed.sequence;
    });
  }

  /// The last row to arrive at `range` whose declared fields are the encoded `value`. It first
  /// tries the row of the record `likely`, if that is not 0, since very many may be at `range`.
  absl::StatusOr<std::optional<FoundRow>> equalTo(std::string_view range, std::string_view value,
                                                  std::uint64_t likely) {
    std::string stored;
    const auto isEqual = [&](const Run& run, std::size_t row) {
      stored.clear();
      appendEncodedRow(stored, layouts_->declaredKinds(), run.values(), row);
      return stored == value && !rule().isDelete(run.columns, row);
    };
    if (likely != 0 && !isBelowCutoff(range)) {
      PlaceView place = placeBefore(range);
      place.sequence = likely;
      RANGELINE_DETAIL_ASSIGN(auto found, lastIn({place, placeAfter(place)}, isEqual));
      if (found) return found;
    }
    return lastAt(range, isEqual);
  }

  /// Whether a new row with that range value and id would replace one.
  absl::StatusOr<bool> hasRival(std::string_view range, std::string_view id) {
    RANGELINE_DETAIL_ASSIGN(const auto found, lastAt(range, [&](const Run& run, std::size_t row) {
                              return !rule().hasLastCell() ||
                                     run.columns[rule().lastColumn].bytes(row) == id;
                            }));
    return found.has_value();
  }

 private:
  using Matches = absl::FunctionRef<bool(const Run&, std::size_t row)>;

  static bool matchesAll(const Run& /*run*/, std::size_t /*row*/) { return true; }

  const Replacement& rule() const { return pages_.index().replacement; }

  absl::StatusOr<std::optional<FoundRow>> lastAt(std::string_view range, Matches matches) {
    Interval equals{placeBefore(range), afterEquals(placeBefore(range))};
    if (isBelowCutoff(range)) {
      RANGELINE_DETAIL_ASSIGN(const auto kept, lastIn({{}, cutoff_}, matchesAll));
      if (kept) equals.startAt(kept->place);
    }
    return lastIn(equals, matches);
  }

  absl::StatusOr<std::optional<FoundRow>> lastIn(const Interval& interval, Matches matches) {
    history_.start(interval.of(key_, /*backward=*/true));
    for (Run run;;) {
      RANGELINE_DETAIL_TRY(history_.next(run));
      if (run.empty()) return std::optional<FoundRow>();
      for (std::size_t row = run.end; row-- > run.begin;) {
        if (!matches(run, row)) continue;
        FoundRow found{placeOf(run.columns, row), {}, rule().isDelete(run.columns, row)};
        appendEncodedRow(found.value, layouts_->valueKinds(layouts_->current()), run.values(), row);
        return std::optional(std::move(found));
      }
    }
  }

  const RowLayouts* layouts_;
  PlaceView cutoff_;
  std::string_view key_;
  PageReader pages_;
  IndexReader history_{pages_, 1};
};

}  // namespace rangeline::detail
