#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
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
    Columns columns;
    KeyColumn keys;
  };

  /// What the owner of a leaf counts of its rows. The buffer only keeps it.
  struct Notes {
    std::uint32_t erased = 0;
    std::uint32_t disorder = 0;
  };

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

  /// The keys, if there are several.
  KeyColumn keys() const {
    return {columnAt(cells()), block_->keys == Keys::kNumbers ? block_->keyBytes : 0};
  }

  /// The key of a row, which may lie in `room`.
  std::string_view key(std::size_t row, KeyBytes& room) const {
    return hasOneKey() ? oneKey() : keys().at(row, room);
  }

  /// A callable that gives column `first`, and then each later one in turn, when called with its
  /// number.
  auto columnsFrom(std::size_t first) const {
    // Not a lambda, since g++ and clang want a mutable one's attribute in different places.
    struct Next {
      const RowBuffer* rows;
      const std::uint64_t* next;

      [[gnu::always_inline]] Column operator()(std::size_t index) {
        return rows->holds(index)
                   ? rows->columnAt(std::exchange(next, next + rows->block_->capacity))
                   : Column();
      }
    };
    const std::uint64_t* next = firstColumn();
    for (std::size_t index = 0; index < first; ++index) next += holds(index) ? block_->capacity : 0;
    return Next{this, next};
  }

  /// The rows, with as many of their first columns as `columns` has room for.
  [[gnu::always_inline]] Run rows(std::span<Column> columns, KeyColumn& keysRoom) const {
    auto columnOf = columnsFrom(0);
    for (std::size_t index = 0; index < columns.size(); ++index) columns[index] = columnOf(index);
    if (hasOneKey()) return {oneKey(), columns.data(), 0, block_->size};
    keysRoom = keys();
    return {.columns = columns.data(), .end = block_->size, .keys = &keysRoom};
  }

  Run rows(RowKinds kinds, Room& room) const {
    if (room.columns.empty()) room.columns.resize(kinds.size());
    return rows(room.columns, room.keys);
  }

  /// Starts to load the header and `keyBytes` of what follows it, which are the keys.
  void prefetchKeys(std::size_t keyBytes) const {
    prefetch(block_.get(), sizeof(Header) + keyBytes);
  }

  void prefetchStrings(std::size_t mostBytes) const {
    if (heapBytes() > 0) prefetch(heap(), std::min(heapBytes(), mostBytes));
  }

  /// Starts to load the cells of the rows in [`begin`, `end`).
  void prefetchRows(std::size_t begin, std::size_t end) const {
    for (const std::uint64_t* column = firstColumn(); column < endOfCells();
         column += block_->capacity)
      prefetch(column + begin, (end - begin) * kWordBytes);
  }

  /// Inserts a row before row `at`. If it must grow, it takes room for at most `mostRows`.
  void insert(RowKinds kinds, std::size_t at, std::string_view key, const RowCells& row,
              std::size_t mostRows) {
    const Shape shape = shapeOf(kinds, key, row);
    reserve(kinds, shape, 1, mostRows, [&](const Shape& joined) {
      return stringBytesOf(kinds, row) + (joined.keys == Keys::kBytes ? key.size() : 0);
    });
    if (const std::size_t later = block_->size++ - at; later > 0)
      forEachColumn([&](std::uint64_t* column) {
        std::memmove(column + at + 1, column + at, later * kWordBytes);
      });
    if (!hasOneKey()) cells()[at] = keyCell(key);
    write(kinds, at, row);
  }

  /// Gives row `at` other cells. Its key stays.
  void overwrite(RowKinds kinds, std::size_t at, const RowCells& row) {
    Shape shape = this->shape();
    shape.zeroColumns = shapeOf(kinds, {}, row).zeroColumns;
    reserve(kinds, shape, 0, 0, [&](const Shape& /*joined*/) { return stringBytesOf(kinds, row); });
    write(kinds, at, row);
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
    reserve(kinds, shapeOf(kinds, run), run.size(), std::numeric_limits<std::size_t>::max(),
            [&](const Shape& joined) { return heapBytesOf(kinds, run, joined); });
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
    std::uint64_t zeroColumns =
        0;              ///< a bit for each of the first 64 that is 0 or empty throughout
    KeyBytes number{};  ///< holds the one key if `key` is null

    std::string_view oneKey() const { return {key != nullptr ? key : number.data(), keyBytes}; }
  };

  /// The one key, if any, follows it. Then come the cells, with any keys first, and the heap.
  struct Header {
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
  Shape shape() const {
    return {block_->keys, block_->keyBytes, oneKey().data(), block_->zeroColumns};
  }

  template <class Visit>
  void forEachColumn(Visit visit) {
    const std::size_t capacity = block_->capacity;
    const std::uint64_t* const end = endOfCells();
    for (std::uint64_t* column = cells(); column < end; column += capacity) visit(column);
  }

  template <class IsZero>
  static std::uint64_t zeroColumnsOf(RowKinds kinds, IsZero isZero) {
    std::uint64_t zero = 0;
    for (std::size_t index = std::min<std::size_t>(kinds.size(), 64); index-- > 0;)
      zero = 2 * zero + static_cast<std::uint64_t>(isZero(index));
    return zero;
  }

  static Shape shapeOf(RowKinds kinds, std::string_view key, const RowCells& row) {
    return {Keys::kOne, key.size(), key.data(),
            zeroColumnsOf(kinds, [&](std::size_t index) { return row[index].word == 0; })};
  }

  static Shape shapeOf(RowKinds kinds, const Run& run) {
    Shape shape{.zeroColumns = zeroColumnsOf(
                    kinds, [&](std::size_t index) { return run.columns[index].isZero(); })};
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

  /// The shape that has room for the rows of both.
  static Shape join(Shape a, const Shape& b) {
    a.zeroColumns &= b.zeroColumns;
    if (a.keys == Keys::kOne && b.keys == Keys::kOne && compareBytes(a.oneKey(), b.oneKey()) == 0)
      return a;
    const bool areNumbers = a.keys != Keys::kBytes && b.keys != Keys::kBytes &&
                            a.keyBytes == b.keyBytes && a.keyBytes <= kWordBytes;
    return {areNumbers ? Keys::kNumbers : Keys::kBytes, areNumbers ? a.keyBytes : 0, nullptr,
            a.zeroColumns};
  }

  static std::size_t stringBytesOf(RowKinds kinds, const RowCells& row) {
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < kinds.size(); ++index)
      bytes += kinds[index] == ColumnKind::kBytes ? row[index].word : 0;
    return bytes;
  }

  static std::size_t heapBytesOf(RowKinds kinds, const Run& run, const Shape& shape) {
    std::size_t bytes = detail::stringBytesOf(kinds, run);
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
    constexpr std::size_t kCount = sizeof(Header::owners);
    const RowBuffer shared = std::move(*this);
    block_ = SharedBlock<Header>::allocate(shared.memoryBytes());
    std::memcpy(bytes() + kCount, shared.bytes() + kCount,
                shared.block_->heapOffset + shared.heapBytes() - kCount);
  }

  /// Makes room for `rows` more rows of a shape, which take `heapBytes(joined shape)` of the heap.
  template <class HeapBytes>
  [[gnu::always_inline]] void reserve(RowKinds kinds, const Shape& added, std::size_t rows,
                                      std::size_t mostRows, HeapBytes heapBytes) {
    const Shape joined = block_ ? join(shape(), added) : added;
    const std::size_t bytes = heapBytes(joined);
    if (block_ && joined.keys == block_->keys && joined.zeroColumns == block_->zeroColumns &&
        rows <= block_->capacity - block_->size && bytes <= block_->heapCapacity - block_->heapSize)
        [[likely]] {
      edit();
    } else {
      rebuild(kinds, joined, rows, mostRows, bytes);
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
      capacity = std::max(
          rows, std::min(shape.keys == Keys::kOne ? 2 * capacity : rows + rows / 2, mostRows));
    if (old.empty())
      return allocate(kinds, shape, capacity,
                      std::max<std::size_t>(moreBytes, old.block_ ? old.block_->heapCapacity : 0));
    Room room;
    const Run run = old.rows(kinds, room);
    const std::size_t live = heapBytesOf(kinds, run, shape);
    allocate(kinds, shape, capacity, moreBytes + std::max(live + live / 4, live * capacity / rows));
    copy(kinds, run);
    block_->notes = old.notes();
  }

  // The members below need room for what they add.

  std::uint64_t hold(std::string_view string) {
    putBytes(heap() + block_->heapSize, string);
    return bytesCell(std::exchange(block_->heapSize,
                                   block_->heapSize + static_cast<std::uint32_t>(string.size())),
                     string.size());
  }

  std::uint64_t keyCell(std::string_view key) {
    return block_->keys == Keys::kNumbers ? KeyColumn::numberOf(key, key.size()) : hold(key);
  }

  [[gnu::always_inline]] void write(RowKinds kinds, std::size_t at, const RowCells& row) {
    const std::size_t capacity = block_->capacity;
    std::uint64_t* cell = firstColumn() + at;
    std::uint64_t zero = block_->zeroColumns;
    for (std::size_t index = 0; index < kinds.size(); ++index, zero >>= 1) {
      if ((zero & 1) != 0) continue;
      *cell = kinds[index] == ColumnKind::kBytes ? hold(row.bytes(index)) : row[index].word;
      cell += capacity;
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
