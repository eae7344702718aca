#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string_view>

#include "rangeline/engine/format/journal_record.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/rows/edge.hpp"

namespace rangeline::detail {

/// What one record does to each index. Puts, deletes, purges, timed deletes and retractions all
/// come down to it, so the tail and the folds know none of those. It points into the record.
class Edit {
 public:
  enum class Current : std::uint8_t { kKept, kSet, kGone };

  /// The key's history in one range index first loses a span if it `removes`, and then gains a row.
  struct History {
    std::string_view range;     ///< the encoded range value of the row, or empty for no row
    std::string_view lastCell;  ///< the row's id, or `kDeleteMarker`
    bool removes = false;
    PlaceView removedFrom;
    Fence removedTo;
    std::string_view retracted;  ///< the encoded range value of a row that is taken back, or empty
  };

  /// The key's indexed value in one secondary index, before and after. Either may be empty.
  struct Move {
    std::string_view from;
    std::string_view to;
  };

  /// `table` must outlive it.
  explicit Edit(const TableFormat& table)
      : histories(table.ranges.size()), moves(table.secondaries.size()), table_(&table) {}

  /// Resolves `record`. False if its effects are damaged.
  [[gnu::always_inline]] bool resolve(const JournalRecord& record) {
    using R = JournalRecord;
    key = record.key;
    value = record.row;
    hasValue = record.has(R::kHasValue);
    current = !record.has(R::kIsLatest) ? Current::kKept
              : hasValue                ? Current::kSet
                                        : Current::kGone;

    ByteReader effects(record.effects);
    for (Move& move : moves)
      move = record.has(R::kHasMoves) ? Move{effects.sized(), effects.sized()} : Move();
    rank = record.has(R::kHasEffects & ~R::kHasMoves) ? effects.sized() : std::string_view();
    if (!hasValue || record.has(R::kIsRetraction)) [[unlikely]]
      return resolveRemoval(record, effects);

    for (const StoredIndex& index : table_->ranges) {
      History& history = histories[index.numberInKind];
      history.range = effects.sized();
      history.lastCell = index.replacement.hasIds() ? effects.sized() : std::string_view();
      history.removes = false;
      history.retracted = {};
      // The journal does not hold a version's time twice.
      if (&index == table_->versioned) rank = history.range;
    }
    return effects.finished();
  }

  std::string_view key;
  Current current = Current::kKept;
  bool hasValue = false;  ///< without one, a row that it adds has zeros
  std::string_view value;
  std::string_view rank;
  absl::InlinedVector<History, 1> histories;  ///< by `numberInKind`
  absl::InlinedVector<Move, 1> moves;         ///< by `numberInKind`

 private:
  [[gnu::noinline]] bool resolveRemoval(const JournalRecord& record, ByteReader effects) {
    const bool isTimed = record.has(JournalRecord::kIsTimedDelete);
    for (const StoredIndex& index : table_->ranges) {
      History& history = histories[index.numberInKind] = {};
      if (record.has(JournalRecord::kIsRetraction)) {
        retract(RetractedRow::read(effects), history);
        continue;
      }
      history.removes = current == Current::kGone &&
                        (record.has(JournalRecord::kIsPurge) || index.spec.purgeOnDelete);
      if (isTimed && &index == table_->versioned) {
        history.range = rank;
        history.lastCell = kDeleteMarker;
      }
    }
    return effects.finished() && (!isTimed || (table_->versioned != nullptr && !rank.empty()));
  }

  static void retract(const RetractedRow& row, History& history) {
    if (row.range.empty()) return;
    PlaceView place = placeBefore(row.range);
    place.sequence = row.sequence;
    history = {.removes = true,
               .removedFrom = row.isBelowCutoff ? PlaceView() : place,
               .removedTo = placeAfter(place),
               .retracted = row.range};
  }

  const TableFormat* table_;
};

}  // namespace rangeline::detail
