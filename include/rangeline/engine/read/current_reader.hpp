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

/// Calls `take` with the page that a seek for `key` finds as of `epoch`, if that is cached. Both
/// say whether the page was of use, which counts as a hit.
template <class Take>
bool offerCachedPage(const Table& table, std::uint64_t epoch, std::string_view key, Take take) {
  const bool isHit = table.cache->find(EdgeBytes(table.point().space.prefix(), {key}).view(), epoch,
                                       PageReader::kRowBytes, [&](const PageCache::Iterator& item) {
                                         const PagePtr& page = item.value().use().page;
                                         return page && take(page);
                                       });
  if (isHit) table.cache->countHit();
  return isHit;
}

/// Sets `row` from the cache as of `epoch`, and says whether it could. It takes no share of the
/// page, whose count of owners the reading threads would pass to and fro.
inline bool findInCache(const Table& table, std::uint64_t epoch, std::string_view key,
                        CurrentRow& row) {
  return offerCachedPage(table, epoch, key, [&](const PagePtr& page) {
    findInPage(table.point(), *page, key, row);
    return true;
  });
}

/// Finds the current values of keys in one view, which must outlive it.
class CurrentReader {
 public:
  explicit CurrentReader(const TableView& view) : pages_(view, view.table->point()) {
    pages_.cacheAll();
  }

  absl::Status find(std::string_view key, CurrentRow& row) {
    const TableView& view = pages_.view();
    if (findInTail(view.tailOf(pages_.index()), key, row) ||
        findInCache(*view.table, view.state->epoch, key, row))
      return absl::OkStatus();
    return load(key, row);
  }

  /// `find`, for a key that is neither in the tail nor in a cached page.
  absl::Status load(std::string_view key, CurrentRow& row) {
    RANGELINE_DETAIL_TRY(pages_.seekAfter({key}));
    findInPage(pages_.index(), *pages_.page(), key, row);
    return absl::OkStatus();
  }

 private:
  PageReader pages_;
};

/// Sets `row` for one key of which the tail knows nothing. Only a miss pays for a reader.
inline absl::Status findSealed(const TableView& view, std::string_view key, CurrentRow& row) {
  if (findInCache(*view.table, view.state->epoch, key, row)) return absl::OkStatus();
  return CurrentReader(view).load(key, row);
}

}  // namespace rangeline::detail
