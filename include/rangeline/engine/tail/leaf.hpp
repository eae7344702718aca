#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/prefetch.hpp"
#include "rangeline/rows/row_buffer.hpp"
#include "rangeline/rows/row_cells.hpp"

namespace rangeline::detail {

/// Some neighbouring rows of a tail, which are searched and changed one at a time.
class Leaf : public RowBuffer {
 public:
  using RowBuffer::RowBuffer;

  static constexpr std::size_t kNoGuess = std::numeric_limits<std::size_t>::max();

  // The members from here to `insert` need a row.

  const Notes& notes() const { return block_->notes; }
  Notes& editNotes() { return edit().notes; }

  /// Whether one key has all its rows, and their heads or sequence numbers alone show that they
  /// lie before `place`.
  [[gnu::always_inline]] bool endsBefore(std::string_view key, PlaceView place) const {
    if (!hasOneKey() || !holds(kHeadColumn) || compareBytes(prefix(), key) != 0) return false;
    const std::uint64_t* const head = firstColumn() + size() - 1;
    if (*head != place.head) return *head < place.head;
    return !holds(kRestColumn) && holds(kSequenceColumn) && head[block_->capacity] < place.sequence;
  }

  /// What a reader has learnt for the others; see `TailRuns::sealedBelow`. A new buffer has 0.
  Relaxed<std::uint64_t>& hint() const { return block_->hint; }

  /// The first row whose key is not below `wanted`, and whether it has that key. It tries the row
  /// `guess` first.
  [[gnu::always_inline]] std::pair<std::size_t, bool> find(std::string_view wanted,
                                                           std::size_t guess = kNoGuess) const {
    if (hasOneKey()) {
      const int order = compareBytes(prefix(), wanted);
      return {order < 0 ? size() : 0, order == 0};
    }
    const KeyColumn all = keys();
    if (guess <= size() && (guess == 0 || all.compare(guess - 1, wanted) < 0)) {
      if (const int order = guess < size() ? all.compare(guess, wanted) : 1; order >= 0)
        return {guess, order == 0};
    }
    const std::size_t row = all.lowerBound(0, size(), wanted);
    return {row, row < size() && all.compare(row, wanted) == 0};
  }

  /// A callable that gives column `first`, and then each later one in turn, when called with its
  /// number.
  [[gnu::always_inline]] auto columnsFrom(std::size_t first) const {
    // Not a lambda, since g++ and clang want a mutable one's attribute in different places.
    struct Next {
      const std::uint64_t* cells;
      std::size_t capacity;
      std::uint64_t zeroColumns;
      const char* strings;

      [[gnu::always_inline]] Column operator()(std::size_t /*index*/) {
        if ((std::exchange(zeroColumns, zeroColumns >> 1) & 1) != 0) return {};
        return Column::strided(std::exchange(cells, cells + capacity), 1, 0, strings);
      }
    };
    Next next{firstColumn(), block_->capacity, block_->zeroColumns, heap()};
    for (std::size_t index = 0; index < first; ++index) next(index);
    return next;
  }

  /// Starts to load the header and `keyBytes` of what follows it, which are the keys.
  void prefetchKeys(std::size_t keyBytes) const {
    prefetch(block_.get(), sizeof(Header) + keyBytes);
  }

  void prefetchStrings() const {
    constexpr std::size_t kMostBytes = 3072;
    if (heapBytes() > 0) prefetch(heap(), std::min(heapBytes(), kMostBytes));
  }

  /// Starts to load what writing `key` reads and moves, given the row that was guessed for it.
  [[gnu::always_inline]] void prefetchSlot(std::size_t row, std::string_view key,
                                           bool isInsert) const {
    const KeyColumn all = keys();
    const std::size_t ties = all.endOfTies(row, size(), key);
    const std::size_t end = (ties > row && !isInsert ? ties : size() + 1);
    if (end == row + 1)
      return forEachColumn([&](const std::uint64_t* column) { prefetchLine(column + row); });
    forEachColumn(
        [&](const std::uint64_t* column) { prefetch(column + row, (end - row) * kWordBytes); });
  }

  /// `prefetchSlot` for a leaf of current values, whose keys should have been loaded.
  void prefetchCurrent(std::string_view key) const {
    if (!hasOneKey())
      prefetchSlot(keys().searchFor(0, size(), key).finish(), key, /*isInsert=*/false);
  }

  /// Starts to load what `endsBefore` reads, and the room for a new last row.
  void prefetchEnd() const {
    prefetchLine(cells() + size() - 1);
    forEachColumn([at = size()](const std::uint64_t* column) { prefetchLine(column + at); });
  }

  void prefetchLastKey() const {
    if (!hasOneKey()) prefetchLine(cells() + size() - 1);
  }

  /// Starts to load the cells of the rows in [`begin`, `end`).
  void prefetchRows(std::size_t begin, std::size_t end, ColumnSet columns = kAllColumns) const {
    auto wanted = static_cast<std::int64_t>(columns);
    std::uint64_t zero = block_->zeroColumns;
    const std::size_t capacity = block_->capacity;
    for (const std::uint64_t *column = firstColumn(), *last = endOfCells();
         column < last && wanted != 0; zero >>= 1, wanted >>= 1) {
      if ((zero & 1) != 0) continue;
      if ((wanted & 1) != 0) prefetch(column + begin, (end - begin) * kWordBytes);
      column += capacity;
    }
  }

  /// Inserts a row before row `at`. If it must grow, it takes room for at most `mostRows`.
  [[gnu::always_inline]] void insert(RowKinds kinds, std::size_t at, std::string_view key,
                                     const RowCells& row, std::size_t mostRows) {
    const bool fits = block_ && block_->size < block_->capacity && suitsKey(key) &&
                      hasRoomFor(row, block_->keys == Keys::kBytes ? key.size() : 0);
    if (!fits) [[unlikely]]
      makeRoom(kinds, key, row, 1, mostRows);
    if (const std::size_t later = block_->size++ - at; later > 0)
      forEachColumn([&](std::uint64_t* column) {
        std::memmove(column + at + 1, column + at, later * kWordBytes);
      });
    if (!hasOneKey()) cells()[at] = keyCell(key);
    write(kinds, at, row, /*hadCells=*/false);
  }

  /// Gives row `at`, which has that key, other cells.
  [[gnu::always_inline]] void overwrite(RowKinds kinds, std::size_t at, std::string_view key,
                                        const RowCells& row) {
    if (!hasRoomFor(row, 0)) [[unlikely]]
      makeRoom(kinds, key, row, 0, 0);
    write(kinds, at, row, /*hadCells=*/true);
  }

  void erase(std::size_t begin, std::size_t end) {
    const std::size_t later = edit().size - end;
    forEachColumn([&](std::uint64_t* column) {
      std::memmove(column + begin, column + end, later * kWordBytes);
    });
    block_->size = static_cast<std::uint32_t>(begin + later);
  }

 private:
  [[gnu::always_inline]] bool suitsKey(std::string_view key) const {
    if (block_->keys == Keys::kNumbers) return key.size() == block_->keyBytes;
    return hasOneKey() ? compareBytes(prefix(), key) == 0 : KeyColumn::startsWith(key, prefix());
  }

  /// Whether it has the columns and the heap for `row`, and shares neither.
  [[gnu::always_inline]] bool hasRoomFor(const RowCells& row, std::size_t keyBytes) const {
    return (block_->zeroColumns & row.usedColumns()) == 0 &&
           row.stringBytes() + keyBytes <= block_->heapCapacity - block_->heapSize &&
           !block_.isShared();
  }

  [[gnu::noinline]] void makeRoom(RowKinds kinds, std::string_view key, const RowCells& row,
                                  std::size_t moreRows, std::size_t mostRows) {
    const std::uint64_t columns =
        kinds.size() < 64 ? (std::uint64_t{1} << kinds.size()) - 1 : ~std::uint64_t{0};
    const Shape joined = join({Keys::kOne, key.size(), key.data(), columns & ~row.usedColumns()});
    reserve(kinds, joined, moreRows, mostRows,
            row.stringBytes() + (joined.keys == Keys::kBytes ? moreRows * key.size() : 0));
  }

  /// Sets the cells of row `at`. If it `hadCells`, a string goes in the old one's place
  /// where it fits.
  [[gnu::always_inline]] void write(RowKinds kinds, std::size_t at, const RowCells& row,
                                    bool hadCells) {
    const std::size_t capacity = block_->capacity;
    const std::uint64_t* const end = endOfCells();
    std::uint64_t* cell = firstColumn() + at;
    if (row.stringBytes() > 0 || kinds.size() > 64)
      return writeWithStrings(kinds, cell, row, hadCells);
    const RowCells::Cell* const cells = &row[0];
    for (std::uint64_t held = ~block_->zeroColumns; cell < end; cell += capacity, held &= held - 1)
      *cell = cells[static_cast<unsigned>(__builtin_ctzll(held))].word;
  }

  [[gnu::noinline]] void writeWithStrings(RowKinds kinds, std::uint64_t* cell, const RowCells& row,
                                          bool hadCells) {
    for (std::size_t index = 0; index < kinds.size(); ++index) {
      if (!holds(index)) continue;
      const std::uint64_t word = row[index].word;
      if (kinds[index] != ColumnKind::kBytes) {
        *cell = word;
      } else if (hadCells && word <= static_cast<std::uint32_t>(*cell)) {
        putBytes(heap() + (*cell >> kCellLengthBits), row.bytes(index));
        *cell = bytesCell(*cell >> kCellLengthBits, word);
      } else {
        *cell = hold(row.bytes(index));
      }
      cell += block_->capacity;
    }
  }
};

}  // namespace rangeline::detail
