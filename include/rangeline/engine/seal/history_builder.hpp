#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/seal/sealer.hpp"

namespace rangeline::detail {

/// Writes a new range index straight to its chunks. Keys ascend, and the rows of each come in any
/// order.
class HistoryBuilder {
 public:
  struct Row {
    std::string key;
    std::uint64_t sequence = 0;
    std::string range = {};
    std::string id = {};
    std::string value = {};
  };

  /// `table` has the new index alone.
  HistoryBuilder(std::shared_ptr<const Table> table, std::size_t chunkRows)
      : table_(std::move(table)), chunkRows_(chunkRows) {}

  void add(Row row) { rows_.push_back(std::move(row)); }

  /// Returns the writes for the rows added since the last call, whose writes must be in the store.
  absl::StatusOr<StoreBatch> takeWrites() {
    TableView view{table_, {}, table_->store->snapshot()};
    view.state.edit();
    std::deque<KeyTail> tails;
    std::vector<KeyToSeal> keys;
    for (auto first = rows_.begin(); first != rows_.end();) {
      const auto last =
          std::find_if(first, rows_.end(), [&](const Row& row) { return row.key != first->key; });
      std::sort(first, last, [](const Row& a, const Row& b) { return a.sequence < b.sequence; });
      RANGELINE_DETAIL_ASSIGN(tails.emplace_back(), makeTail(view, {first, last}));
      keys.push_back({first->key, &tails.back()});
      lastKey_ = first->key;
      first = last;
    }
    Sealed sealed;
    RANGELINE_DETAIL_TRY(sealed.seal(view, keys, chunkRows_));
    rows_.clear();
    return std::move(sealed.writes);
  }

 private:
  const StoredIndex& index() const { return table_->ranges[0]; }

  absl::StatusOr<KeyTail> makeTail(const TableView& view, std::span<const Row> rows) const {
    const bool hasRivals = index().replacement.isOn() && rows[0].key == lastKey_;
    ChunkReader chunks(view, index());
    KeyHistory sealed;
    sealed.open(index(), rows[0].key, nullptr, true);
    KeyTail tail;
    HistoryTail& history = tail.history(0);
    for (const Row& row : rows) {
      PlaceView place = placeBefore(row.range);
      place.sequence = row.sequence;
      if (hasRivals) {
        RANGELINE_DETAIL_ASSIGN(const bool replaced, isReplaced(sealed, chunks, place, row.id));
        if (replaced) continue;
      }
      ByteReader value(row.value);
      history.append(place, table_->layouts.valueKinds(table_->layouts.current()), value, row.id,
                     index().replacement);
    }
    if (!history.isSettled()) history.settle(index().replacement);
    return tail;
  }

  /// A tail replaces what is sealed, but here a sealed row may be the one that arrived later.
  absl::StatusOr<bool> isReplaced(KeyHistory& sealed, ChunkReader& chunks, PlaceView place,
                                  std::string_view id) const {
    const Replacement& rule = index().replacement;
    const Interval later{place, afterEquals(place)};
    sealed.start(later, false);
    for (Run run;;) {
      RANGELINE_DETAIL_TRY(sealed.next(chunks, run));
      if (run.empty()) return false;
      for (std::size_t row = run.begin; row < run.end; ++row) {
        if (!rule.hasIds() || run.columns[rule.idColumn].bytes(row) == id) return true;
      }
    }
  }

  std::shared_ptr<const Table> table_;
  std::size_t chunkRows_;
  std::vector<Row> rows_;
  std::string lastKey_;
};

}  // namespace rangeline::detail
