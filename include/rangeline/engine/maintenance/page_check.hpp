#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/legacy/old_entries.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/rows/column_totals.hpp"

namespace rangeline::detail {

/// Checks the stored pages of one index: that they do not overlap, that each key's form a chain,
/// that their rows ascend between their fences, and that their totals are those of their rows.
class PageCheck {
 public:
  /// `view` and `index` must outlive the check.
  PageCheck(const TableView& view, const StoredIndex& index) : view_(&view), index_(&index) {}

  absl::Status run() {
    SpaceIterator entry(*view_->stored, index_->space);
    RANGELINE_DETAIL_TRY(entry.seek(""));
    while (entry.valid()) {
      RANGELINE_DETAIL_TRY(check(entry.storeKey(), entry.value()));
      RANGELINE_DETAIL_TRY(entry.step(false));
    }
    return last_ && !last_->isLast() ? brokenChain() : absl::OkStatus();
  }

  /// The key at which `run` failed.
  const std::string& key() const { return key_; }

 private:
  static absl::Status brokenChain() { return damaged("the chain of pages"); }

  absl::Status check(std::string_view storeKey, std::string_view bytes) {
    absl::StatusOr<PagePtr> page = readPage(*index_, storeKey, bytes);
    const bool goesOn = last_ && !last_->isLast();
    if (!page.ok()) {
      if (!goesOn) key_ = keyOfDamaged(storeKey.substr(KeySpace::kPrefixBytes), bytes);
      return page.status();
    }
    if (goesOn && ((*page)->isFirst() || (*page)->start() != last_->limit())) return brokenChain();
    key_ = (*page)->firstKey();
    if (!goesOn && (!(*page)->isFirst() || (last_ && key_ <= last_->lastKey())))
      return brokenChain();
    last_ = *std::move(page);
    RANGELINE_DETAIL_TRY(checkOrder(*last_));
    return hasTrueTotals(last_->rows()) ? absl::OkStatus() : damaged("a stored total of a page");
  }

  /// The last key of an entry that does not parse, as far as that can be told.
  std::string_view keyOfDamaged(std::string_view storeKey, std::string_view bytes) const {
    const bool isPage = bytes.starts_with(PageHeader::kMagic);
    if (!isPage && !index_->isHistory()) return storeKey;
    ByteReader in(bytes.substr(std::min(bytes.size(), isPage ? PageHeader::kMagic.size() : 1)));
    PageHeader header;
    header.readExtent(in);
    return storeKey.substr(0, header.keyBytes);
  }

  absl::Status checkOrder(const Page& page) {
    const Run& rows = page.rows();
    std::array<KeyBytes, 2> rooms{};
    Edge least = page.from();
    for (std::size_t row = 0; row < rows.end; ++row) {
      const Edge edge{rows.keyOf(row, rooms[row % 2]), placeOf(rows.columns, row)};
      if (isBefore(edge, least) || !isBefore(edge, page.to()) || edge.place->sequence == kErased) {
        key_ = edge.key;
        return damaged("the order of a page's rows");
      }
      least = index_->isHistory() ? Edge{edge.key, placeAfter(*edge.place)} : Edge::after(edge.key);
    }
    return absl::OkStatus();
  }

  bool hasTrueTotals(const Run& rows) const {
    const RowKinds kinds = index_->kinds.subspan(kFirstValueColumn);
    for (std::size_t index = 0; rows.totals != nullptr && index < kinds.size(); ++index) {
      ByteReader in(rows.totals->of(index));
      if (in.finished()) continue;
      if (!agree(ColumnTotals::read(kinds[index], in), totalsOfColumn(kinds, index, rows)) ||
          !in.finished())
        return false;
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
  PagePtr last_;
};

}  // namespace rangeline::detail
