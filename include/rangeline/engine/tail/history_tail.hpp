#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/prefetch.hpp"
#include "rangeline/base/detail/sort.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/engine/format/row_layouts.hpp"
#include "rangeline/engine/tail/cell_rows.hpp"
#include "rangeline/rows/column_totals.hpp"
#include "rangeline/rows/merge.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// One key's rows in one range index that are not yet sealed: an array of cells, row after row.
class HistoryTail {
 public:
  std::size_t size() const { return rows_; }
  std::size_t dataBytes() const { return heap_.size(); }
  std::size_t allocatedBytes() const { return cells_.allocatedBytes() + heap_.capacity(); }

  /// The purge rule, for readers and the sealer alike: a key's sealed rows count until its tail is
  /// purged. `tail` is null for a key that has none.
  friend bool keepsSealedRows(const HistoryTail* tail) { return tail == nullptr || !tail->purged_; }

  /// Whether the rows are in order, as they must be before anyone reads them.
  bool isSorted() const { return sorted_ == rows_; }

  /// Whether all its rows have heads above `head`. It loads no row.
  bool startsAfter(std::uint64_t head) const { return rows_ == 0 || firstHead_ > head; }

  /// At how many places the rows that were last sorted in did not follow each other, in either
  /// direction. Rows at random times give about one each.
  std::size_t scatter() const { return scatter_; }

  /// A head above those of all the key's sealed rows, or 0 if none is known. Those rows cannot
  /// change while this tail lasts, so any reader may note it for the others, which then get the
  /// newest rows without a chunk. The writer could learn it only by reading the store for each key.
  std::uint64_t sealedBelow() const { return sealedBelow_.value.load(std::memory_order_relaxed); }
  void noteLastSealed(std::uint64_t head) const {
    sealedBelow_.value.store(head + 1, std::memory_order_relaxed);
  }
  bool isAfterSealed(std::uint64_t head) const {
    const std::uint64_t below = sealedBelow();
    return below != 0 && head >= below;
  }

  void purge() {
    heap_.clear();
    rows_ = sorted_ = totalled_ = 0;
    purged_ = true;
  }

  /// Prefetches the cells of a row that is about to be appended.
  void prefetchEnd() const { prefetch(row(rows_), kWordBytes * width_); }
  /// Prefetches the first and last rows, at which a search starts.
  void prefetchEnds() const {
    prefetch(row(0));
    prefetch(row(std::max(rows_, 1U) - 1));
  }
  /// Prefetches as many of the newest rows as a query for the latest few is likely to want.
  void prefetchNewest() const { prefetchFrom(rows_ - std::min(rows_, 12U)); }
  void prefetchRows() const { prefetchFrom(0); }
  /// Prefetches what a reader of `totalledRows` needs.
  void prefetchTotals() const {
    prefetch(cells_.note().data(), cells_.note().size());
    prefetchFrom(std::max(totalled_, 1U) - 1);
  }

  /// Adds a row with the cells that `value` encodes. Bad bytes fail `value`.
  void append(PlaceView place, std::span<const ColumnKind> kinds, ByteReader& value,
              std::string_view id, const Replacement& rule) {
    width_ =
        static_cast<std::uint32_t>(kFirstValueColumn + kinds.size() + (rule.hasLastCell() ? 1 : 0));
    if (isSorted() && (rows_ == 0 || follows(place, rule))) ++sorted_;
    if (std::size_t{rows_ + 1} * width_ > cells_.capacity()) [[unlikely]]
      grow(kinds);
    if (rows_ == 0) firstHead_ = place.head;
    std::uint64_t* cell = cells_.data() + std::size_t{rows_++} * width_;
    *cell++ = lastHead_ = place.head;
    *cell++ = hold(place.rest);
    *cell++ = place.sequence;
    EncodedCells encoded(value);
    for (const ColumnKind kind : kinds) {
      *cell++ = kind == ColumnKind::kBytes ? hold(encoded.nextBytes()) : encoded.nextCell(kind);
    }
    if (rule.hasLastCell()) *cell = hold(id);
  }

  /// All the rows, as a run. It fills `columns`, which must be as wide as a row and outlive the
  /// run.
  Run rows(std::string_view key, std::span<Column> columns) const {
    if (rows_ == 0) return {key};
    const std::size_t width = columns.size();
    for (std::size_t index = 0; index < width; ++index) {
      columns[index] = Column::strided(cells_.data(), width, index, heapData());
    }
    if (heap_.empty()) columns[kRestColumn] = {};
    return {key, columns.data(), 0, rows_};
  }

  /// As `rows`, and sets `totals`, which must outlive the run too.
  Run totalledRows(std::string_view key, std::span<Column> columns, RunTotals& totals) const {
    Run run = rows(key, columns);
    if (totalled_ == 0) return run;
    totals = {cells_.note(), totalled_, firstHead_, lastHead_};
    run.totals = &totals;
    return run;
  }

  /// Sorts the rows that came late into their places, and drops those that were replaced.
  void sort(const Replacement& rule) {
    if (isSorted()) return;
    if (rows_ - sorted_ == 1 && !rule.isOn()) {
      moveLastRowBack();
    } else {
      mergeLateRows(rule);
    }
    sorted_ = rows_;
    firstHead_ = row(0)[kHeadColumn];
    lastHead_ = row(rows_ - 1)[kHeadColumn];
  }

 private:
  /// An atomic number that can be copied.
  struct Hint {
    mutable std::atomic<std::uint64_t> value = 0;

    Hint() = default;
    Hint(const Hint& other) noexcept : value(other.value.load(std::memory_order_relaxed)) {}
    Hint& operator=(const Hint& other) noexcept {
      if (this != &other) value = other.value.load(std::memory_order_relaxed);
      return *this;
    }
    ~Hint() = default;
  };

  static void copyRows(const std::uint64_t* cells, std::size_t begin, std::size_t end,
                       std::size_t width, std::vector<std::uint64_t>& out) {
    out.insert(out.end(), cells + begin * width, cells + end * width);
  }

  /// `mergeLateRows` for the usual case: one row, which came a little late and replaces none.
  void moveLastRowBack() {
    const std::array place = {Column::strided(cells_.data(), width_, kHeadColumn, heapData()),
                              Column::strided(cells_.data(), width_, kRestColumn, heapData()),
                              Column::strided(cells_.data(), width_, kSequenceColumn, heapData())};
    const std::size_t to = lowerBound(place.data(), 0, sorted_, placeOf(place.data(), sorted_));
    std::uint64_t* const late = cells_.data() + std::size_t{sorted_} * width_;
    const absl::InlinedVector<std::uint64_t, kInlineColumns> moved(late, late + width_);
    std::copy_backward(cells_.data() + to * width_, late, late + width_);
    std::copy(moved.begin(), moved.end(), cells_.data() + to * width_);
    if (to < totalled_) totalled_ = 0;
  }

  void mergeLateRows(const Replacement& rule) {
    const std::size_t width = width_;
    Columns columns(width);
    const Run all = rows({}, columns);
    const std::vector<std::size_t> late = sortedLateRows(all, rule);
    std::vector<std::uint64_t> lateCells;
    lateCells.reserve(late.size() * width);
    scatter_ = 0;
    for (std::size_t n = 0; n < late.size(); ++n) {
      copyRows(cells_.data(), late[n], late[n] + 1, width, lateCells);
      if (n > 0 && late[n] != late[n - 1] + 1 && late[n] + 1 != late[n - 1]) ++scatter_;
    }
    Columns lateColumns;
    for (std::size_t index = 0; index < width; ++index) {
      lateColumns.push_back(Column::strided(lateCells.data(), width, index, heapData()));
    }
    const Run newer{{}, lateColumns.data(), 0, late.size()};
    const Run older = slice({{}, all.columns, 0, sorted_}, beforeEquals(newer.place(0)), {});
    Runs runs;
    mergeRuns(older, newer, newer, rule, runs);

    // The older rows move within the array: those that go back first, and then, from the end, those
    // that go forward. So no row is overwritten before it has moved.
    const auto move = [&](const Run& run, std::size_t to) {
      const std::uint64_t* from = run.columns == all.columns ? cells_.data() : lateCells.data();
      std::memmove(cells_.data() + to * width, from + run.begin * width,
                   run.size() * width * kWordBytes);
    };
    const auto goesBack = [&](const Run& run, std::size_t to) {
      return run.columns == all.columns && to < run.begin;
    };
    std::size_t to = older.begin;
    for (const Run& run : runs) {
      if (goesBack(run, to)) move(run, to);
      to += run.size();
    }
    rows_ = static_cast<std::uint32_t>(to);
    for (std::size_t n = runs.size(); n-- > 0;) {
      to -= runs[n].size();
      if (!goesBack(runs[n], to)) move(runs[n], to);
    }
    if (older.begin < totalled_) totalled_ = 0;
  }

  /// The unsorted rows that do not replace each other, in order.
  std::vector<std::size_t> sortedLateRows(const Run& all, const Replacement& rule) const {
    std::vector<std::size_t> late(rows_ - sorted_);
    std::iota(late.rbegin(), late.rend(), sorted_);
    const auto sortBy = [&](bool replacement) {
      sortRows(late, [&](std::size_t a, std::size_t b) {
        if (!replacement) return isBefore(all.place(a), all.place(b));
        const std::strong_ordering order = rule.compare(all.columns, a, all.columns, b);
        return std::is_eq(order) ? a > b : std::is_lt(order);
      });
    };
    if (rule.isOn()) {
      sortBy(true);
      late.erase(std::unique(late.begin(), late.end(),
                             [&](std::size_t a, std::size_t b) {
                               return std::is_eq(rule.compare(all.columns, a, all.columns, b));
                             }),
                 late.end());
    }
    sortBy(false);
    return late;
  }

  const std::uint64_t* row(std::size_t n) const { return cells_.data() + n * width_; }
  const char* heapData() const { return heap_.empty() ? kZeroWord.data() : heap_.data(); }

  void prefetchFrom(std::size_t first) const {
    prefetch(row(first), std::min<std::size_t>((rows_ - first) * width_ * kWordBytes, 4096));
  }

  /// Most keys get a row or two, or else many. The rows are totalled while they are being copied
  /// anyway, so a sum needs to read only the few that follow.
  [[gnu::noinline]] void grow(std::span<const ColumnKind> kinds) {
    const std::size_t rows = rows_;
    std::string totals;
    if (rows >= kLeastTotalledRows) {
      Columns columns(width_);
      Run added = this->rows({}, columns).take(std::min(sorted_, rows_));
      const std::size_t earlier =
          std::exchange(totalled_, static_cast<std::uint32_t>(added.size()));
      added.take(earlier);
      appendTotals(totals, kinds, {&added, 1}, earlier > 0 ? cells_.note() : "");
    }
    const std::size_t capacity = rows < 2 ? rows + 1 : rows < 32 ? 4 * rows : 2 * rows;
    cells_.reallocate(capacity * width_, {cells_.data(), rows * width_}, totals);
  }

  bool follows(PlaceView place, const Replacement& rule) const {
    if (place.head != lastHead_) return place.head > lastHead_;
    const std::string_view rest =
        Column{.base = row(rows_ - 1)[kRestColumn], .heap = heapData()}.bytes(0);
    return rule.isOn() ? place.rest > rest : place.rest >= rest;
  }

  std::uint64_t hold(std::string_view bytes) {
    if (bytes.empty()) return 0;
    heap_.insert(heap_.end(), bytes.begin(), bytes.end());
    return bytesCell(heap_.size() - bytes.size(), bytes.size());
  }

  std::uint32_t rows_ = 0;
  std::uint32_t sorted_ = 0;
  std::uint32_t totalled_ = 0;  ///< how many of the first rows the cells' note totals
  std::uint32_t width_ = 0;
  std::uint32_t scatter_ = 0;
  bool purged_ = false;
  std::uint64_t firstHead_ = 0;
  std::uint64_t lastHead_ = 0;  ///< the last row's, so that appending loads no row
  Hint sealedBelow_;
  std::vector<char> heap_;
  CellRows cells_;
};

}  // namespace rangeline::detail
