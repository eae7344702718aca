#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <new>
#include <span>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/prefetch.hpp"
#include "rangeline/base/detail/shared_block.hpp"
#include "rangeline/base/detail/size_class.hpp"
#include "rangeline/codec/detail/key_column.hpp"
#include "rangeline/rows/row_cells.hpp"
#include "rangeline/rows/run.hpp"
#include "rangeline/rows/unpack.hpp"

namespace rangeline::detail {

/// The kinds of all the columns of a row.
using RowKinds = std::span<const ColumnKind>;

/// How many bytes the rows of `run` have in their bytes columns.
inline std::size_t stringBytesOf(RowKinds kinds, const Run& run) {
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    if (kinds[index] != ColumnKind::kBytes || run.columns[index].isZero()) continue;
    const Column column = run.columns[index];
    for (std::size_t row = run.begin; row < run.end; ++row) bytes += column.bytes(row).size();
  }
  return bytes;
}

/// Rows with their keys, unpacked, in one allocation: a column after a column, and then the
/// strings. It is a leaf of a tail, the block into which a merge gathers, and what waits to become
/// pages.
///
/// It holds no column that is 0 or empty in every row, and no column of keys while there is one
/// key. A copy shares the rows until either changes. Every call must pass the same kinds.
class RowBuffer {
 public:
  /// Where the `Run` of a buffer points.
  struct Room {
    ColumnRoom columns;
    KeyColumn keys;
  };

  /// What the owner of a leaf counts of its rows. The buffer only keeps it.
  struct Notes {
    std::uint32_t erased = 0;
    std::uint32_t disorder = 0;
    bool startsWithinKey = false;
  };

  static constexpr std::size_t kNoGuess = std::numeric_limits<std::size_t>::max();

  RowBuffer() = default;

  /// A copy of `run`, with room for at least `capacity` rows.
  RowBuffer(RowKinds kinds, const Run& run, std::size_t capacity) {
    const Shape shape = shapeOf(kinds, run);
    allocate(kinds, shape, std::max(capacity, run.size()),
             heapBytesOf(kinds, run, shape) * std::max(capacity, run.size()) / run.size());
    copy(kinds, run);
  }

  std::size_t size() const { return block_ ? block_->size : 0; }
  bool empty() const { return size() == 0; }
  std::size_t heapBytes() const { return block_ ? block_->heapSize : 0; }
  std::size_t memoryBytes() const { return block_ ? block_->heapOffset + block_->heapCapacity : 0; }

  // The members from here to `prefetchRows` need a row.

  const Notes& notes() const { return block_->notes; }
  Notes& editNotes() { return edit().notes; }
  bool hasOneKey() const { return block_->keys == Keys::kOne; }

  /// Whether one key has all its rows, and their heads or sequence numbers alone show that they
  /// lie before `place`.
  [[gnu::always_inline]] bool endsBefore(std::string_view key, PlaceView place) const {
    if (!hasOneKey() || !holds(kHeadColumn) || compareBytes(oneKey(), key) != 0) return false;
    const std::uint64_t* const head = firstColumn() + size() - 1;
    if (*head != place.head) return *head < place.head;
    return !holds(kRestColumn) && holds(kSequenceColumn) && head[block_->capacity] < place.sequence;
  }

  /// What a reader has learnt for the others; see `TailRuns::sealedBelow`. A new buffer has 0.
  std::atomic<std::uint64_t>& hint() const { return block_->hint; }

  /// The keys, if there are several.
  [[gnu::always_inline]] KeyColumn keys() const {
    return {columnAt(cells()), block_->keys == Keys::kNumbers ? block_->keyBytes : 0};
  }

  /// The key of a row, which may lie in `room`.
  [[gnu::always_inline]] std::string_view key(std::size_t row, KeyBytes& room) const {
    return hasOneKey() ? oneKey() : keys().at(row, room);
  }

  /// The first row whose key is not below `wanted`, and whether it has that key. It tries the row
  /// `guess` first, which must not follow another of that key.
  [[gnu::always_inline]] std::pair<std::size_t, bool> find(std::string_view wanted,
                                                           std::size_t guess = kNoGuess) const {
    if (hasOneKey()) {
      const int order = compareBytes(oneKey(), wanted);
      return {order < 0 ? size() : 0, order == 0};
    }
    const KeyColumn all = keys();
    if (guess < size() && all.has(guess, wanted)) return {guess, true};
    const std::size_t row = all.lowerBound(0, size(), wanted);
    return {row, row < size() && all.has(row, wanted)};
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

  /// The rows, with as many of their first columns as `columns` has room for.
  [[gnu::always_inline]] Run rows(std::span<Column> columns, KeyColumn& keysRoom) const {
    const std::size_t capacity = block_->capacity;
    const char* const strings = heap();
    const std::uint64_t* next = firstColumn();
    std::uint64_t zero = block_->zeroColumns;
    for (Column& column : columns) {
      if ((std::exchange(zero, zero >> 1) & 1) != 0) {
        new (&column) Column;
      } else {
        new (&column) Column(Column::strided(std::exchange(next, next + capacity), 1, 0, strings));
      }
    }
    if (hasOneKey()) return {oneKey(), columns.data(), 0, block_->size};
    keysRoom = keys();
    return {.columns = columns.data(), .end = block_->size, .keys = &keysRoom};
  }

  Run rows(RowKinds kinds, Room& room) const {
    return rows(room.columns.take(kinds.size()), room.keys);
  }

  /// Starts to load the header and `keyBytes` of what follows it, which are the keys.
  void prefetchKeys(std::size_t keyBytes) const {
    prefetch(block_.get(), sizeof(Header) + keyBytes);
  }

  void prefetchStrings() const {
    constexpr std::size_t kMostBytes = 3072;
    if (heapBytes() > 0) prefetch(heap(), std::min(heapBytes(), kMostBytes));
  }

  void prefetchLastKey() const {
    if (!hasOneKey()) prefetch(cells() + size() - 1);
  }

  /// Starts to load the cells of the rows in [`begin`, `end`), in the columns whose bits are set.
  /// The last bit stands for all later columns too.
  void prefetchRows(std::size_t begin, std::size_t end,
                    std::uint64_t columns = ~std::uint64_t{0}) const {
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
    const bool fits =
        block_ && block_->size < block_->capacity &&
        (hasOneKey() ? compareBytes(oneKey(), key) == 0
                     : block_->keys == Keys::kBytes || block_->keyBytes == key.size()) &&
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

  /// Appends the rows of `run`, which has some, in ascending order.
  void append(RowKinds kinds, const Run& run) {
    const Shape joined = join(shapeOf(kinds, run));
    reserve(kinds, joined, run.size(), std::numeric_limits<std::size_t>::max(),
            heapBytesOf(kinds, run, joined));
    copy(kinds, run);
  }

  /// Keeps only the rows of these numbers, in this order.
  template <std::size_t kMost>
  void select(const std::array<std::uint16_t, kMost>& picks, std::size_t count) {
    std::array<std::uint64_t, kMost> picked;
    edit().size = static_cast<std::uint32_t>(count);
    forEachColumn([&](std::uint64_t* column) {
      for (std::size_t n = 0; n < count; ++n) picked[n] = column[picks[n]];
      std::memcpy(column, picked.data(), count * kWordBytes);
    });
  }

  /// Drops the rows, and keeps their room for rows of the same shape.
  void clear() {
    if (block_) edit().size = block_->heapSize = 0;
  }

 private:
  enum class Keys : std::uint8_t { kOne, kNumbers, kBytes };

  /// Which columns some rows need.
  struct Shape {
    Keys keys = Keys::kOne;
    std::size_t keyBytes = 0;   ///< the size of the one key, or of each number
    const char* key = nullptr;  ///< the one key

    /// A bit for each of the first 64 columns that is 0 or empty throughout.
    std::uint64_t zeroColumns = 0;
    KeyBytes number{};  ///< holds the one key if `key` is null

    std::string_view oneKey() const { return {key != nullptr ? key : number.data(), keyBytes}; }
  };

  /// The one key, if any, follows it. Then come the cells, with any keys first, and the heap.
  struct Header {
    std::atomic<std::uint64_t> hint = 0;
    std::atomic<std::uint32_t> owners = 1;
    std::uint32_t size = 0;
    std::uint32_t capacity = 0;
    std::uint32_t keyBytes = 0;
    std::uint32_t cellsOffset = 0;
    std::uint32_t heapOffset = 0;
    std::uint32_t heapSize = 0;
    std::uint32_t heapCapacity = 0;
    std::uint64_t zeroColumns = 0;
    Notes notes;
    Keys keys = Keys::kOne;
  };

  char* bytes() const { return reinterpret_cast<char*>(block_.get()); }
  char* heap() const { return bytes() + block_->heapOffset; }
  std::string_view oneKey() const { return {bytes() + sizeof(Header), block_->keyBytes}; }
  std::uint64_t* cells() const {
    return reinterpret_cast<std::uint64_t*>(bytes() + block_->cellsOffset);
  }
  std::uint64_t* firstColumn() const { return cells() + (hasOneKey() ? 0 : block_->capacity); }
  std::uint64_t* endOfCells() const { return reinterpret_cast<std::uint64_t*>(heap()); }
  bool holds(std::size_t column) const {
    return column >= 64 || (block_->zeroColumns >> column & 1) == 0;
  }
  Column columnAt(const std::uint64_t* first) const { return Column::strided(first, 1, 0, heap()); }

  template <class Visit>
  void forEachColumn(Visit visit) {
    const std::size_t capacity = block_->capacity;
    const std::uint64_t* const end = endOfCells();
    for (std::uint64_t* column = cells(); column < end; column += capacity) visit(column);
  }

  static Shape shapeOf(RowKinds kinds, const Run& run) {
    Shape shape;
    for (std::size_t index = std::min<std::size_t>(kinds.size(), 64); index-- > 0;)
      shape.zeroColumns =
          2 * shape.zeroColumns + static_cast<std::uint64_t>(run.columns[index].isZero());
    if (run.keys == nullptr || run.keys->compare(run.begin, run.end - 1) == 0) {
      const std::string_view key = run.keyOf(run.begin, shape.number);
      shape.keyBytes = key.size();
      if (key.data() != shape.number.data()) shape.key = key.data();
    } else {
      shape.keyBytes = run.keys->numberBytes;
      shape.keys = shape.keyBytes == 0 ? Keys::kBytes : Keys::kNumbers;
    }
    return shape;
  }

  /// The shape that has room for its own rows and those of `b`.
  Shape join(const Shape& b) const {
    if (!block_) return b;
    Shape a{block_->keys, block_->keyBytes, oneKey().data(), block_->zeroColumns};
    a.zeroColumns &= b.zeroColumns;
    if (a.keys == Keys::kOne && b.keys == Keys::kOne && compareBytes(a.oneKey(), b.oneKey()) == 0)
      return a;
    const bool areNumbers = a.keys != Keys::kBytes && b.keys != Keys::kBytes &&
                            a.keyBytes == b.keyBytes && a.keyBytes <= kWordBytes;
    return {areNumbers ? Keys::kNumbers : Keys::kBytes, areNumbers ? a.keyBytes : 0, nullptr,
            a.zeroColumns};
  }

  static std::size_t heapBytesOf(RowKinds kinds, const Run& run, const Shape& shape) {
    std::size_t bytes = stringBytesOf(kinds, run);
    KeyBytes room;
    for (std::size_t row = run.begin; shape.keys == Keys::kBytes && row < run.end; ++row)
      bytes += repeatsKey(run, row) ? 0 : run.keyOf(row, room).size();
    return bytes;
  }

  /// Whether a row is known to have the key of the one before it.
  static bool repeatsKey(const Run& run, std::size_t row) {
    return row > run.begin &&
           (run.keys == nullptr || run.keys->cells.word(row) == run.keys->cells.word(row - 1));
  }

  void allocate(RowKinds kinds, const Shape& shape, std::size_t capacity,
                std::size_t heapCapacity) {
    const std::string_view key = shape.keys == Keys::kOne ? shape.oneKey() : "";
    const std::size_t columns =
        kinds.size() - std::popcount(shape.zeroColumns) + (shape.keys == Keys::kOne ? 0 : 1);
    const std::size_t cellsOffset =
        sizeof(Header) + (key.size() + kWordBytes - 1) / kWordBytes * kWordBytes;
    const std::size_t heapOffset = cellsOffset + columns * capacity * kWordBytes;
    const std::size_t size =
        heapCapacity == 0 ? heapOffset : sizeClassOf(heapOffset + heapCapacity);
    block_ = SharedBlock<Header>::allocate(size);
    block_->capacity = static_cast<std::uint32_t>(capacity);
    block_->keyBytes = static_cast<std::uint32_t>(shape.keyBytes);
    block_->cellsOffset = static_cast<std::uint32_t>(cellsOffset);
    block_->heapOffset = static_cast<std::uint32_t>(heapOffset);
    block_->heapCapacity = static_cast<std::uint32_t>(size - heapOffset);
    block_->zeroColumns = shape.zeroColumns;
    block_->keys = shape.keys;
    putBytes(bytes() + sizeof(Header), key);
  }

  /// The header, of rows that no other buffer shares.
  Header& edit() {
    if (block_.isShared()) [[unlikely]]
      unshare();
    return *block_;
  }

  [[gnu::noinline]] void unshare() {
    constexpr std::size_t kAtomicBytes = offsetof(Header, size);
    const RowBuffer shared = std::move(*this);
    block_ = SharedBlock<Header>::allocate(shared.memoryBytes());
    std::memcpy(bytes() + kAtomicBytes, shared.bytes() + kAtomicBytes,
                shared.block_->heapOffset + shared.heapBytes() - kAtomicBytes);
    hint().store(shared.hint().load(std::memory_order_relaxed), std::memory_order_relaxed);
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

  /// Takes on a shape that has room for its rows, and makes room for more rows and strings.
  void reserve(RowKinds kinds, const Shape& shape, std::size_t moreRows, std::size_t mostRows,
               std::size_t moreBytes) {
    if (block_ && shape.keys == block_->keys && shape.zeroColumns == block_->zeroColumns &&
        moreRows <= block_->capacity - block_->size &&
        moreBytes <= block_->heapCapacity - block_->heapSize) {
      edit();
    } else {
      rebuild(kinds, shape, moreRows, mostRows, moreBytes);
    }
  }

  /// Moves to a new allocation, which leaves behind the strings that no row has any more.
  [[gnu::noinline]] void rebuild(RowKinds kinds, const Shape& shape, std::size_t moreRows,
                                 std::size_t mostRows, std::size_t moreBytes) {
    const RowBuffer old = std::move(*this);
    const std::size_t rows = old.size() + moreRows;
    std::size_t capacity = old.block_ ? old.block_->capacity : 0;
    // One key's rows are sealed soon, whereas those of many keys fill the tail.
    if (rows > capacity)
      capacity = std::max(rows, std::min(shape.keys != Keys::kOne ? rows + rows / 2
                                         : capacity < 32          ? 4 * capacity
                                                                  : 2 * capacity,
                                         mostRows));
    if (old.empty())
      return allocate(kinds, shape, capacity,
                      std::max<std::size_t>(moreBytes, old.block_ ? old.block_->heapCapacity : 0));
    Room room;
    const Run run = old.rows(kinds, room);
    const std::size_t live = heapBytesOf(kinds, run, shape);
    allocate(kinds, shape, capacity,
             moreBytes + std::clamp(live * capacity / rows, live + live / 4, 4 * live));
    const bool isAlike = shape.keys == old.block_->keys && live == old.heapBytes() &&
                         shape.zeroColumns == old.block_->zeroColumns;
    isAlike ? copyAlike(old) : copy(kinds, run);
    block_->notes = old.notes();
    if (hasOneKey())
      hint().store(old.hint().load(std::memory_order_relaxed), std::memory_order_relaxed);
  }

  // The members below need room for what they add.

  [[gnu::always_inline]] std::uint64_t hold(std::string_view string) {
    putBytes(heap() + block_->heapSize, string);
    return bytesCell(std::exchange(block_->heapSize,
                                   block_->heapSize + static_cast<std::uint32_t>(string.size())),
                     string.size());
  }

  [[gnu::always_inline]] std::uint64_t keyCell(std::string_view key) {
    return block_->keys == Keys::kNumbers ? KeyColumn::numberOf(key, key.size()) : hold(key);
  }

  /// Sets the cells of row `at`. If it `hadCells`, a string that is no longer takes the old one's
  /// place.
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

  void copy(RowKinds kinds, const Run& run) {
    if (!hasOneKey()) copyKeys(run, cells() + block_->size);
    std::uint64_t* out = firstColumn() + block_->size;
    for (std::size_t index = 0; index < kinds.size(); ++index) {
      if (!holds(index)) continue;
      const Column column = run.columns[index];
      if (kinds[index] != ColumnKind::kBytes) {
        unpackCells(column, run.begin, run.size(), out);
      } else {
        for (std::size_t n = 0; n < run.size(); ++n) out[n] = hold(column.bytes(run.begin + n));
      }
      out += block_->capacity;
    }
    block_->size += static_cast<std::uint32_t>(run.size());
  }

  /// Takes the rows and the heap of a buffer that holds the same columns.
  void copyAlike(const RowBuffer& other) {
    const std::uint64_t* from = other.cells();
    forEachColumn([&](std::uint64_t* column) {
      std::memcpy(column, std::exchange(from, from + other.block_->capacity),
                  other.size() * kWordBytes);
    });
    std::memcpy(heap(), other.heap(), other.heapBytes());
    block_->size = other.block_->size;
    block_->heapSize = other.block_->heapSize;
  }

  void copyKeys(const Run& run, std::uint64_t* out) {
    if (block_->keys == Keys::kNumbers && run.keys != nullptr && run.keys->numberBytes != 0)
      return unpackCells(run.keys->cells, run.begin, run.size(), out);
    KeyBytes room;
    for (std::size_t row = run.begin; row < run.end; ++row, ++out)
      *out = repeatsKey(run, row) ? out[-1] : keyCell(run.keyOf(row, room));
  }

  SharedBlock<Header> block_;
};

}  // namespace rangeline::detail
