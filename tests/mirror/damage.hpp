#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mirror/ticks.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/engine/format/page.hpp"
#include "rangeline/engine/format/page_format.hpp"
#include "rangeline/engine/format/stored_index.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/engine/journal/journal.hpp"
#include "rangeline/engine/tail/leaf.hpp"
#include "rangeline/rows/row_cells.hpp"
#include "store/contents.hpp"

namespace rangeline::testing::damage {

using detail::kCheckpointPart;
using detail::kFirstValueColumn;
using detail::kJournalPart;
using detail::kPointPart;
using detail::kSequenceColumn;

inline constexpr std::uint64_t kByTimePart = 3;
inline constexpr std::uint64_t kByNamePart = 4;
inline constexpr std::size_t kTimeColumn = kFirstValueColumn;
inline constexpr std::size_t kPriceColumn = kFirstValueColumn + 2;

inline std::string encoded(const std::string& key) {
  std::string bytes;
  REQUIRE_OK(KeyCodec<std::string>::encode(key, bytes));
  return bytes;
}

/// A mirror whose key "a" has times 1 to 40 in pages of 16 and key "b" one row, all sealed, and
/// whose key "c" is in the journal. Faults are planted through the store.
class Subject {
 public:
  explicit Subject(const RangeIndexProcessor<Tick, std::int64_t>& byTime = kByTime,
                   const PointIndexProcessor<Tick>& point = {})
      : ticks_(valueOf(Ticks::open(store_, "ticks", MirrorOptions{.chunkRows = 16}, byTime, kByName,
                                   point, Changelog()))) {
    for (std::int64_t time = 1; time <= 40; ++time)
      REQUIRE_OK(ticks_.put("a", {time, "ant", 0.5, time}));
    REQUIRE_OK(ticks_.put("b", {1, "bee"}));
    REQUIRE_OK(ticks_.compact());
    REQUIRE_OK(ticks_.put("c", {1, "cat"}));
    REQUIRE_OK(ticks_.put("c", {2, "cat"}));
    REQUIRE_OK(ticks_.verify());
    REQUIRE(keysIn(kByTimePart).size() == 4);
  }

  absl::Status verify() const { return ticks_.verify(); }
  const Ticks& ticks() const { return ticks_; }

  static detail::KeySpace space(std::uint64_t part) { return {1, part}; }
  std::vector<std::string> keysIn(std::uint64_t part) const {
    std::vector<std::string> keys;
    for (const auto& [key, value] : valueOf(contentsOf(*store_))) {
      if (key.starts_with(space(part).prefix())) keys.push_back(key);
    }
    return keys;
  }

  /// The mirror on a copy of the store, with nothing cached.
  Ticks coldCopy() const {
    StoreBatch entries;
    for (const auto& [key, value] : valueOf(contentsOf(*store_))) entries.push_back({key, value});
    const std::shared_ptr<Store> copy = InMemoryStore::create();
    REQUIRE_OK(copy->write(std::move(entries)));
    return valueOf(Ticks::open(copy, "ticks", kByTime, kByName, Changelog()));
  }

  std::string get(const std::string& key) const { return *valueOf(store_->snapshot()->get(key)); }
  void set(const std::string& key, std::optional<std::string> value) const {
    REQUIRE_OK(store_->write({{key, std::move(value)}}));
  }

  void setCurrent(const std::string& key, std::uint64_t sequence, const Tick& tick,
                  std::string_view rank = {}) const {
    setCurrentOf(encoded(key), sequence, tick, rank);
  }

  void setCurrentOf(const std::string& keyBytes, std::uint64_t sequence, const Tick& tick,
                    std::string_view rank = {}) const {
    std::string value;
    REQUIRE_OK(ValueCodec<Tick>::encode(tick, value));
    detail::RowCells row(table_.layouts.valueKinds(0).size());
    row.setPlace({.sequence = sequence}, rank);
    REQUIRE(row.setValue(table_.layouts.valueKinds(0), value));
    setRow(kPointPart, 0, keyBytes, &row);
  }

  /// Gives the secondary index an entry, whose first part is said to have that length, or else
  /// takes the entry away.
  void setEntry(const std::string& name, const std::string& key,
                std::optional<std::uint64_t> indexedBytes) const {
    std::string both;
    detail::SecondaryEntry{encoded(name), encoded(key)}.encode(both);
    detail::RowCells row(1);
    row.setPlace({.sequence = detail::SecondaryEntry::kMayBeSealed});
    row.setValue(indexedBytes.value_or(0));
    setRow(kByNamePart, 0, both, indexedBytes ? &row : nullptr);
  }

  /// Gives a key of the `nth` page of a part this one row, or none.
  void setRow(std::uint64_t part, std::size_t nth, std::string_view key,
              const detail::RowCells* row) const {
    const detail::RowKinds kinds = indexIn(part).kinds;
    const detail::PagePtr page = pageIn(part, nth);
    const detail::Run& old = page->rows();
    detail::Leaf rows(kinds, old, 0);
    const std::size_t at = lowerBound(old, detail::Edge{key});
    rows.erase(at, lowerBound(old, detail::Edge::after(key)));
    if (row != nullptr) rows.insert(kinds, at, key, *row, old.size() + 1);
    detail::RowBuffer::Room room;
    replace(part, *page, rows.rows(kinds, room));
  }

  /// Encodes the `nth` page of the range index again, after `change` has had its columns.
  void changePage(std::size_t nth, const std::function<void(detail::Column*)>& change) const {
    const detail::PagePtr page = pageIn(kByTimePart, nth);
    detail::Run rows = page->rows();
    std::vector<detail::Column> columns(rows.columns,
                                        rows.columns + indexIn(kByTimePart).kinds.size());
    change(columns.data());
    rows.columns = columns.data();
    replace(kByTimePart, *page, rows);
  }

  const detail::StoredIndex& indexIn(std::uint64_t part) const {
    return table_.indexes.at(part - kPointPart);
  }

  /// Gives the rows of the second page one time.
  void makeRowsEqual() const {
    changePage(1, [](detail::Column* columns) {
      columns[detail::kHeadColumn].step = columns[kTimeColumn].step = 0;
    });
  }

 private:
  detail::PagePtr pageIn(std::uint64_t part, std::size_t nth) const {
    const std::string key = keysIn(part).at(nth);
    return valueOf(detail::Page::parse(indexIn(part), key, get(key)));
  }

  /// Puts a page of `rows`, with true totals, in the place of `page`.
  void replace(std::uint64_t part, const detail::Page& page, const detail::Run& rows) const {
    detail::KeyBytes room;
    const std::string_view key = rows.keyOf(rows.end - 1, room);
    set(std::string(page.storeKey()), std::nullopt);
    set(space(part).storeKey(detail::EdgeBytes({key, page.high()}).view()),
        detail::PageEncoder().encode(indexIn(part), key, page.low(), rows));
  }

  std::shared_ptr<Store> store_ = InMemoryStore::create();
  Ticks ticks_;
  detail::Schema schema_ = valueOf(detail::readSchema(*store_->snapshot(), "ticks")).value();
  detail::TableFormat table_{schema_, schema_.spec(), 16};
};

}  // namespace rangeline::testing::damage
