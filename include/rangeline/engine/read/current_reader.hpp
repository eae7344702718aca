#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

#include "rangeline/engine/format/current_row.hpp"
#include "rangeline/engine/read/page_reader.hpp"
#include "rangeline/engine/read/table.hpp"

namespace rangeline::detail {

/// Sets `row` from what `Tail::find` has `found` in the tail of the point index, and says whether
/// that settles the matter.
[[gnu::always_inline]] inline bool readFromTail(const Tail& tail,
                                                std::pair<const Leaf*, std::size_t> found,
                                                CurrentRow& row) {
  row.clear();
  const auto [leaf, at] = found;
  if (leaf == nullptr) return !tail.mayHavePages();
  row.copy(tail.index().kinds, at, leaf->columnsFrom(kSequenceColumn));
  if (row.sequence() == kErased) row.clear();
  return true;
}

[[gnu::always_inline]] inline bool findInTail(const Tail& tail, std::string_view key,
                                              CurrentRow& row) {
  return readFromTail(tail, tail.find(key), row);
}

/// Sets `row` from the page that a seek for `key` finds. It looks in the rows from `first` to
/// `last`.
inline void findInPage(const StoredIndex& point, const Page& page, std::string_view key,
                       CurrentRow& row, std::size_t first = 0,
                       std::size_t last = std::numeric_limits<std::size_t>::max()) {
  row.clear();
  const Run& rows = page.rows();
  const std::size_t at =
      rows.keys == nullptr ? 0 : rows.keys->lowerBound(first, std::min(last, rows.end - 1), key);
  KeyBytes room;
  if (rows.empty() || compareBytes(rows.keyOf(at, room), key) != 0) return;
  row.copy(point.kinds, at,
           [&](std::size_t index) -> const Column& { return rows.columns[index]; });
}

/// Calls `visit` with the page that a seek for `key` finds as of `epoch`, if that is cached, and
/// says whether it is.
template <class Visit>
bool visitCachedPage(const Table& table, std::uint64_t epoch, std::string_view key, Visit visit) {
  const bool isHit = table.cache->find(EdgeBytes(table.point().space.prefix(), {key}).view(), epoch,
                                       PageReader::kRowBytes, [&](const PageCache::Iterator& item) {
                                         const PagePtr& page = item.value().use().page;
                                         if (page) visit(page);
                                         return static_cast<bool>(page);
                                       });
  if (isHit) table.cache->countHit();
  return isHit;
}

/// Sets `row` from the cache as of `epoch`, and says whether it could. It takes no share of the
/// page, whose count of owners the reading threads would pass to and fro.
inline bool findInCache(const Table& table, std::uint64_t epoch, std::string_view key,
                        CurrentRow& row) {
  return visitCachedPage(table, epoch, key,
                         [&](const PagePtr& page) { findInPage(table.point(), *page, key, row); });
}

/// Finds the current values of keys in one view, which must outlive it.
class CurrentReader {
 public:
  explicit CurrentReader(const TableView& view) : pages_(view, view.table->point()) {
    pages_.cacheAll();
  }

  absl::Status find(std::string_view key, CurrentRow& row) {
    const TableView& view = pages_.view();
    return findInTail(view.tailOf(pages_.index()), key, row) ? absl::OkStatus()
                                                             : findSealed(key, row);
  }

  /// `find`, for a key of which the tail knows nothing.
  absl::Status findSealed(std::string_view key, CurrentRow& row) {
    const TableView& view = pages_.view();
    return findInCache(*view.table, view.state->epoch, key, row) ? absl::OkStatus()
                                                                 : load(key, row);
  }

  /// `findSealed`, for a key whose page is not in the cache.
  absl::Status load(std::string_view key, CurrentRow& row) {
    RANGELINE_DETAIL_TRY(pages_.seekAfter({key}));
    findInPage(pages_.index(), *pages_.page(), key, row);
    return absl::OkStatus();
  }

 private:
  PageReader pages_;
};

}  // namespace rangeline::detail
