#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/engine/catalog/catalog.hpp"

#include "rangeline/engine/seal/history_loader.hpp"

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
  /// It raises the store's format if they need that.
  [[gnu::cold]] absl::StatusOr<StoreBatch> takeWrites() {
    TableView view{table_, {}, table_->store->snapshot()};
    view.state.edit();
    HistoryLoader loader(*table_, index());
    for (std::size_t first = 0, end = 0; first < rows_.size(); first = end) {
      while (end < rows_.size() && rows_[end].key == rows_[first].key) ++end;
      RANGELINE_DETAIL_TRY(loadKey(view, std::span(rows_).subspan(first, end - first), loader));
    }
    Sealed sealed;
    RANGELINE_DETAIL_TRY(sealed.seal(view, loader.sortedKeys(), chunkRows_));
    RANGELINE_DETAIL_TRY(raiseFormat(*table_->store, sealed.format));
    rows_.clear();
    return std::move(sealed.writes);
  }

 private:
  const StoredIndex& index() const { return table_->ranges[0]; }

  /// Loads one key's rows in the order in which they arrived, which decides what replaces what.
  [[gnu::cold]] absl::Status loadKey(const TableView& view, std::span<const Row> rows,
                                     HistoryLoader& loader) {
    const bool hasRivals = index().replacement.isOn() && rows[0].key == lastKey_;
    lastKey_ = rows[0].key;
    ChunkReader chunks(view, index());
    KeyHistory sealed;
    sealed.open(index(), lastKey_, nullptr, true);
    std::vector<std::size_t> arrivals(rows.size());
    std::iota(arrivals.begin(), arrivals.end(), 0);
    sortRows(arrivals,
             [&](std::size_t a, std::size_t b) { return rows[a].sequence < rows[b].sequence; });
    for (const std::size_t n : arrivals) {
      const Row& row = rows[n];
      PlaceView place = placeBefore(row.range);
      place.sequence = row.sequence;
      if (hasRivals) {
        RANGELINE_DETAIL_ASSIGN(const bool replaced, isReplaced(sealed, chunks, place, row.id));
        if (replaced) continue;
      }
      loader.add(row.key, place, row.value, row.id);
    }
    return absl::OkStatus();
  }

  /// Whether a sealed row replaces this one. A tail replaces what is sealed, but here the sealed
  /// row may be the one that arrived later.
  absl::StatusOr<bool> isReplaced(KeyHistory& sealed, ChunkReader& chunks, PlaceView place,
                                  std::string_view id) const {
    const Replacement& rule = index().replacement;
    const Interval later{place, afterEquals(place)};
    sealed.start(later, RunOrder::kAscending);
    for (Run run;;) {
      RANGELINE_DETAIL_TRY(sealed.next(chunks, run));
      if (run.empty()) return false;
      for (std::size_t row = run.begin; row < run.end; ++row) {
        if (!rule.hasIds() || run.columns[rule.lastColumn].bytes(row) == id) return true;
      }
    }
  }

  std::shared_ptr<const Table> table_;
  std::size_t chunkRows_;
  std::vector<Row> rows_;
  std::string lastKey_;
};

}  // namespace rangeline::detail
