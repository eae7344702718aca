#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/engine/seal/seal_step.hpp"
#include "rangeline/engine/seal/sealer.hpp"
#include "rangeline/rows/row_cells.hpp"

namespace rangeline::detail {

/// Gathers rows that bypass the journal into a tail of their own, to be sealed from there. Filling
/// a new index and rolling over to a historical tier both load their rows through it.
class TailLoader {
 public:
  /// `index` must outlive it.
  explicit TailLoader(const StoredIndex& index)
      : tail_(index), row_(!index.isSecondary() ? index.layouts->defaults().size() : 1) {}

  std::size_t memoryBytes() const { return tail_.memoryBytes(); }

  /// Adds a row with an encoded value to a range index. It replaces those that were added before
  /// it.
  void add(std::string_view key, PlaceView place, std::string_view value, std::string_view id) {
    const StoredIndex& index = tail_.index();
    row_.setValue(index.layouts->valueKinds(index.layouts->current()), value);
    row_.setPlace(place, index.hasLastCell() ? id : "");
    put(key);
  }

  /// Adds an entry to a secondary index.
  void add(const SecondaryEntry& entry) {
    row_.setPlace({.sequence = SecondaryEntry::kMayBeSealed});
    row_.setValue(entry.encode(entry_));
    put(entry_);
  }

  /// Erases a row of an index that has one for each key.
  void erase(std::string_view key) {
    row_.clearValue();
    row_.setPlace({});
    put(key);
  }

  /// Takes the rows of the next step. Nothing if there are none.
  std::optional<SealStep> takeStep() {
    if (tail_.empty()) return std::nullopt;
    SealStep step{Tail(tail_.index())};
    tail_.takeKeys(
        "", tail_.keyAfter("", SealStep::kMostBytes, SealStep::kMostKeys).value_or(tail_.lastKey()),
        &step.rows);
    return step;
  }

  /// Seals all its rows into an index of `table` that no open mirror has.
  [[gnu::cold]] absl::Status sealInto(const std::shared_ptr<const Table>& table) {
    while (const std::optional<SealStep> step = takeStep()) {
      StoreBatch batch;
      RANGELINE_DETAIL_TRY(
          Sealer({table, TableState::empty(*table), table->store->snapshot()}, step->rows)
              .seal(batch, step->mostWrittenBytes)
              .status());
      RANGELINE_DETAIL_TRY(raiseFormat(*table->store, kPageFormat));
      RANGELINE_DETAIL_TRY(table->store->write(std::move(batch)));
    }
    return absl::OkStatus();
  }

 private:
  void put(std::string_view key) {
    std::vector<KeySpan> urgent;
    tail_.put(key, row_, urgent);
  }

  Tail tail_;
  RowCells row_;
  std::string entry_;
};

}  // namespace rangeline::detail
