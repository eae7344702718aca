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

#include "rangeline/base/detail/relaxed.hpp"
#include "rangeline/base/detail/shared_block.hpp"
#include "rangeline/base/detail/size_class.hpp"
#include "rangeline/codec/detail/key_column.hpp"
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
/// strings. It is the block into which a merge gathers, what waits to become pages, and the base of
/// a tail's `Leaf`.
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

  /// What is counted of a `Leaf`. The buffer only keeps it.
  struct Notes {
    std::uint32_t erased = 0;
    std::uint32_t disorder = 0;
    bool startsWithinKey = false;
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

  // The members from here to `rows` need a row.

  bool hasOneKey() const { return block_->keys == Keys::kOne; }

  /// The keys, if there are several.
  [[gnu::always_inline]] KeyColumn keys() const {
    if (block_->keys == Keys::kNumbers) return {columnAt(cells()), block_->keyBytes};
    return hasLeads() ? KeyColumn::withLeads(columnAt(cells()), prefix())
                      : KeyColumn{columnAt(cells())};
  }

  /// The key of a row, which may lie in `room`.
  [[gnu::always_inline]] std::string_view key(std::size_t row, KeyBytes& room) const {
    return hasOneKey() ? prefix() : keys().at(row, room);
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
    if (hasOneKey()) return {prefix(), columns.data(), 0, block_->size};
    keysRoom = keys();
    return {.key = {}, .columns = columns.data(), .end = block_->size, .keys = &keysRoom};
  }

  [[gnu::always_inline]] Run rows(RowKinds kinds, Room& room) const {
    return rows(room.columns.take(kinds.size()), room.keys);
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

 protected:
  enum class Keys : std::uint8_t { kOne, kNumbers, kBytes };

  /// Which columns some rows need.
  struct Shape {
    Keys keys = Keys::kOne;
    std::size_t keyBytes = 0;   ///< the size of each number, or else of the prefix
    const char* key = nullptr;  ///< the prefix

    /// A bit for each of the first 64 columns that is 0 or empty throughout.
    std::uint64_t zeroColumns = 0;
    KeyBytes number{};  ///< holds the prefix if `key` is null

    /// What all the keys start with, which may be the whole of the one key.
    std::string_view prefix() const {
      return {key != nullptr ? key : number.data(), keys == Keys::kNumbers ? 0 : keyBytes};
    }
  };

  /// The prefix of the keys follows it. Then come the cells, with any keys first, and the heap.
  struct Header {
    Relaxed<std::uint64_t> hint;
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
  std::string_view prefix() const { return {bytes() + sizeof(Header), block_->keyBytes}; }
  bool hasLeads() const { return block_->heapCapacity <= KeyColumn::kMostHeapWithLeads; }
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
  void forEachColumn(Visit visit) const {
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
    } else if (run.keys->numberBytes != 0) {
      shape.keys = Keys::kNumbers;
      shape.keyBytes = run.keys->numberBytes;
    } else {
      const Column& keys = run.keys->cells;
      return ofBytes(keys.bytes(run.begin), keys.bytes(run.end - 1), shape.zeroColumns);
    }
    return shape;
  }

  /// The shape of keys that start with either of two strings, of which the first must outlive it.
  static Shape ofBytes(std::string_view a, std::string_view b, std::uint64_t zeroColumns) {
    const auto shared = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    return {Keys::kBytes, shared, a.data(), zeroColumns};
  }

  /// The shape that has room for its own rows and those of `b`.
  Shape join(const Shape& b) const {
    if (!block_) return b;
    Shape a{block_->keys, block_->keyBytes, prefix().data(), block_->zeroColumns};
    a.zeroColumns &= b.zeroColumns;
    if (a.keys == Keys::kOne && b.keys == Keys::kOne && compareBytes(a.prefix(), b.prefix()) == 0)
      return a;
    const bool areNumbers = a.keys != Keys::kBytes && b.keys != Keys::kBytes &&
                            a.keyBytes == b.keyBytes && a.keyBytes <= kWordBytes;
    if (areNumbers) return {Keys::kNumbers, a.keyBytes, nullptr, a.zeroColumns};
    return ofBytes(a.prefix(), b.prefix(), a.zeroColumns);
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
    const std::string_view key = shape.prefix();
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
    block_->hint.set(shared.block_->hint.get());
  }

  /// Whether a shape that `join` gave is the one that it has.
  bool hasShape(const Shape& joined) const {
    return joined.keys == block_->keys && joined.keyBytes == block_->keyBytes &&
           joined.zeroColumns == block_->zeroColumns;
  }

  /// Takes on a shape that has room for its rows, and makes room for more rows and strings.
  void reserve(RowKinds kinds, const Shape& shape, std::size_t moreRows, std::size_t mostRows,
               std::size_t moreBytes) {
    if (block_ && hasShape(shape) && moreRows <= block_->capacity - block_->size &&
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
    const bool isAlike =
        old.hasShape(shape) && live == old.heapBytes() && hasLeads() == old.hasLeads();
    isAlike ? copyAlike(old) : copy(kinds, run);
    block_->notes = old.block_->notes;
    if (hasOneKey()) block_->hint.set(old.block_->hint.get());
  }

  // The members below need room for what they add.

  [[gnu::always_inline]] std::uint64_t hold(std::string_view string) {
    putBytes(heap() + block_->heapSize, string);
    return bytesCell(std::exchange(block_->heapSize,
                                   block_->heapSize + static_cast<std::uint32_t>(string.size())),
                     string.size());
  }

  [[gnu::always_inline]] std::uint64_t keyCell(std::string_view key) {
    if (block_->keys == Keys::kNumbers) return KeyColumn::numberOf(key, key.size());
    const std::uint64_t cell = hold(key);
    return hasLeads() ? KeyColumn::cellWithLead(key, block_->keyBytes, cell >> kCellLengthBits)
                      : cell;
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
