#pragma once

#include <absl/status/status.h>

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/format/chunk.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/rows/column_totals.hpp"

namespace rangeline::detail {

/// Checks the stored chunks of one range index: that each key's form a chain, which no other key's
/// overlap, that their rows ascend between their fences, and that their totals are those of their
/// rows.
class ChainCheck {
 public:
  /// `view` and `index` must outlive the check.
  ChainCheck(const TableView& view, const StoredIndex& index) : view_(&view), index_(&index) {}

  absl::Status run() {
    SpaceIterator entry(*view_->stored, index_->space);
    RANGELINE_DETAIL_TRY(entry.seek(""));
    while (entry.valid()) {
      RANGELINE_DETAIL_TRY(check(entry.storeKey(), entry.value()));
      RANGELINE_DETAIL_TRY(entry.step(false));
    }
    return lastHigh_ ? brokenChain() : absl::OkStatus();
  }

  /// The key at which `run` failed.
  const std::string& key() const { return key_; }

 private:
  static absl::Status brokenChain() { return damaged("the chain of chunks"); }

  absl::Status check(std::string_view storeKey, std::string_view bytes) {
    ByteReader in(bytes);
    const std::string_view key =
        storeKey.substr(KeySpace::kPrefixBytes, ChunkHeader::read(in).keyBytes);
    if (in.ok() && lastHigh_ && key != key_) return brokenChain();
    const std::string lastKey = std::exchange(key_, key);
    RANGELINE_DETAIL_ASSIGN(
        const ChunkPtr chunk,
        Chunk::parse(storeKey, bytes, view_->table->layouts, index_->replacement.hasLastCell()));
    const Fence& low = chunk->low();
    if (low && lastHigh_ ? std::is_neq(compare(*low, *lastHigh_)) : low || lastHigh_)
      return brokenChain();
    if (!low && !lastKey.empty() && chunk->keyAt(0) <= lastKey) return brokenChain();
    lastHigh_ = chunk->high();

    for (std::size_t n = 0; n < chunk->keyCount(); ++n) {
      key_ = chunk->keyAt(n);
      RANGELINE_DETAIL_TRY(checkRows(*chunk, chunk->rowsAt(n)));
    }
    return absl::OkStatus();
  }

  absl::Status checkRows(const Chunk& chunk, const Run& rows) const {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!chunk.covers(rows.place(row)) ||
          (row > 0 && !isBefore(rows.place(row - 1), rows.place(row))))
        return damaged("the order of a chunk's rows");
    }
    return hasTrueTotals(rows) ? absl::OkStatus() : damaged("a stored total of a chunk");
  }

  bool hasTrueTotals(const Run& rows) const {
    const RowLayouts& layouts = view_->table->layouts;
    const std::span<const ColumnKind> kinds = layouts.valueKinds(layouts.current());
    for (std::size_t index = 0; rows.totals != nullptr && index < kinds.size(); ++index) {
      ByteReader in(rows.totals->of(index));
      if (in.finished()) continue;
      const ColumnTotals counted = totalsOfColumn(kinds, index, {&rows, 1});
      if (!agree(ColumnTotals::read(kinds[index], in), counted) || !in.finished()) return false;
    }
    return true;
  }

  /// Compares totals by value: infinities of both signs add up to a NaN, whose bits differ between
  /// CPUs.
  static bool agree(const ColumnTotals& a, const ColumnTotals& b) {
    return a.count() == b.count() && a.min() == b.min() && a.max() == b.max() &&
           a.integerSum() == b.integerSum() &&
           (a.realSum() == b.realSum() || (std::isnan(a.realSum()) && std::isnan(b.realSum())));
  }

  const TableView* view_;
  const StoredIndex* index_;

  std::string key_;
  std::optional<Place> lastHigh_;  ///< the last chunk's high fence; none between two keys
};

}  // namespace rangeline::detail
