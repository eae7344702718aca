#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"

// A value is a row of cells, one for each column of its type. Below the typed API a cell is a
// 64-bit word: an integer, the bits of a double, or the place of some bytes in a heap.

namespace rangeline::detail {

/// What the cells of a column hold. These numbers are stored in the schema.
enum class ColumnKind : std::uint8_t {
  kUnsigned,
  kSigned,
  kReal,
  kBytes,
  kPresence,  ///< 0 when the optional that the following columns hold is unset
};

using ColumnKinds = std::vector<ColumnKind>;

/// The low bits of an unpacked bytes cell that hold its length. Its heap offset lies above them.
inline constexpr unsigned kCellLengthBits = 32;

inline std::uint64_t bytesCell(std::size_t offset, std::size_t length) {
  return std::uint64_t{offset} << kCellLengthBits | length;
}

inline constexpr std::array<char, kWordBytes> kZeroWord{};

inline constexpr std::array<double, 10> kPowersOfTen = {1,   1e1, 1e2, 1e3, 1e4,
                                                        1e5, 1e6, 1e7, 1e8, 1e9};

/// Random access to one column of some rows, without unpacking them. The same formula reads a
/// bit-packed column, every Nth word of a row-major array, and a constant. Owns nothing.
struct Column {
  const char* bits = kZeroWord.data();  ///< 8 bytes can be read at every row
  std::uint64_t mask = 0;
  std::uint64_t base = 0;
  std::uint64_t step = 1;
  const char* heap = kZeroWord.data();  ///< the strings, or the exceptions
  std::uint32_t strideBits = 0;
  /// If not 0, it is 1 + the decimal places of reals that are held as integers.
  std::uint8_t decimals = 0;
  /// How many reals that are no such decimals lie in `heap`, as 8 bytes each. The greatest packed
  /// number, which is `mask`, stands for the first, the one below it for the second, and so on.
  std::uint8_t exceptions = 0;
  std::uint8_t lengthBits = kCellLengthBits;

  /// Column `index` of row-major `words` that have `width` to a row.
  static Column strided(const std::uint64_t* words, std::size_t width, std::size_t index,
                        const char* heap) {
    return {.bits = reinterpret_cast<const char*>(words + index),
            .mask = ~std::uint64_t{0},
            .heap = heap,
            .strideBits = static_cast<std::uint32_t>(64 * width)};
  }

  /// Makes a constant column give `value`.
  void holdBytes(std::string_view value) {
    heap = value.data();
    base = value.size();
  }

  /// Whether each cell is a whole word, held as it is.
  bool isPlain() const { return ~mask == 0 && base == 0 && step == 1 && decimals == 0; }
  /// Whether the cells are an array of such words.
  bool isWords() const { return isPlain() && strideBits == 64; }

  /// Whether the column is known to be 0, or empty, in every row.
  bool isZero() const { return (mask | base) == 0; }

  /// Whether some rows may not be `word(row) / divisor()`, so that only `real` and `cell` read it.
  bool hasExceptions() const { return exceptions != 0; }

  /// What the integers of a column with `decimals` are divided by.
  double divisor() const { return kPowersOfTen[decimals - 1]; }

  /// At least 57 of the column's bits, from that one on.
  [[gnu::always_inline]] std::uint64_t bitsFrom(std::uint64_t bit) const {
    return loadWord(bits + bit / 8) >> (bit % 8);
  }

  [[gnu::always_inline]] std::uint64_t word(std::size_t row) const {
    return base + (bitsFrom(row * strideBits) & mask) * step;
  }

  [[gnu::always_inline]] double real(std::size_t row) const {
    const std::uint64_t held = word(row);
    if (decimals == 0) return std::bit_cast<double>(held);
    if (hasExceptions()) [[unlikely]] {
      const std::uint64_t exception = ~bitsFrom(row * strideBits) & mask;
      if (exception < exceptions)
        return std::bit_cast<double>(loadWord(heap + exception * kWordBytes));
    }
    return static_cast<double>(static_cast<std::int64_t>(held)) / divisor();
  }

  /// The cell of any column but a bytes column.
  [[gnu::always_inline]] std::uint64_t cell(std::size_t row) const {
    return std::bit_cast<std::uint64_t>(real(row));
  }

  [[gnu::always_inline]] std::string_view bytes(std::size_t row) const {
    const std::uint64_t held = word(row);
    return {heap + (held >> lengthBits), held & ((std::uint64_t{1} << lengthBits) - 1)};
  }
};

/// Rows of up to this many columns need no allocation to be read.
inline constexpr std::size_t kInlineColumns = 12;

/// Room for the columns of a row. It is not cleared, since that would cost a short read as much as
/// setting them does.
class ColumnRoom {
 public:
  ColumnRoom() {}  // NOLINT(modernize-use-equals-default): that would clear the room
  ColumnRoom(const ColumnRoom&) = delete;
  ColumnRoom& operator=(const ColumnRoom&) = delete;
  ~ColumnRoom() = default;

  /// Room for `width` columns, each of which is to be set before it is read.
  std::span<Column> take(std::size_t width) {
    if (width > kInlineColumns && wide_.size() < width) [[unlikely]]
      wide_.resize(width);
    return {width > kInlineColumns ? wide_.data() : reinterpret_cast<Column*>(narrow_.data()),
            width};
  }

 private:
  std::vector<Column> wide_;
  alignas(Column) std::array<std::byte, kInlineColumns * sizeof(Column)> narrow_;
};

/// Reads the cells of one row of some columns, left to right.
class ColumnCells {
 public:
  /// Cells are not checked, since scans must be fast and a checksum has already covered them.
  static constexpr bool kChecksCells = false;

  ColumnCells(const Column* columns, std::size_t row) : next_(columns), row_(row) {}

  [[gnu::always_inline]] std::uint64_t nextUnsigned() { return next_++->word(row_); }
  [[gnu::always_inline]] std::int64_t nextSigned() {
    return static_cast<std::int64_t>(next_++->word(row_));
  }
  [[gnu::always_inline]] double nextReal() { return next_++->real(row_); }
  std::string_view nextBytes() { return next_++->bytes(row_); }
  void skip(ColumnKind /*kind*/) { ++next_; }

 private:
  const Column* next_;
  std::size_t row_;
};

/// Reads the cells of an encoded row, in which integers are varints, reals take 8 bytes and bytes
/// follow their length.
class EncodedCells {
 public:
  /// Cells are checked, since the bytes are untrusted: one that its type cannot hold calls `fail`.
  static constexpr bool kChecksCells = true;

  explicit EncodedCells(ByteReader& in) : in_(&in) {}

  void fail() { in_->fail(); }

  std::uint64_t nextUnsigned() { return in_->varint(); }
  std::int64_t nextSigned() { return unzigzag(in_->varint()); }
  double nextReal() { return std::bit_cast<double>(in_->littleEndian()); }
  std::string_view nextBytes() { return in_->sized(); }
  void skip(ColumnKind kind) {
    const std::uint64_t cell = nextCell(kind);
    if (kind == ColumnKind::kBytes) in_->take(cell);
  }

  /// The next cell; of a bytes column, only the length.
  [[gnu::always_inline]] std::uint64_t nextCell(ColumnKind kind) {
    if (kind == ColumnKind::kReal) return in_->littleEndian();
    const std::uint64_t number = in_->varint();
    return kind == ColumnKind::kSigned ? static_cast<std::uint64_t>(unzigzag(number)) : number;
  }

 private:
  ByteReader* in_;
};

/// How many bytes one row of `columns` has in its bytes cells.
inline std::size_t heapBytesOf(std::span<const ColumnKind> kinds, const Column* columns,
                               std::size_t row) {
  std::size_t bytes = 0;
  for (std::size_t n = 0; n < kinds.size(); ++n) {
    if (kinds[n] == ColumnKind::kBytes) bytes += columns[n].bytes(row).size();
  }
  return bytes;
}

/// Appends one row of `columns` as an encoded row.
inline void appendEncodedRow(std::string& out, std::span<const ColumnKind> kinds,
                             const Column* columns, std::size_t row) {
  for (const ColumnKind kind : kinds) {
    const Column& column = *columns++;
    if (kind == ColumnKind::kBytes) {
      appendSized(out, column.bytes(row));
    } else if (kind == ColumnKind::kReal) {
      appendLittleEndian(out, column.cell(row));
    } else {
      const std::uint64_t word = column.word(row);
      appendVarint(out,
                   kind == ColumnKind::kSigned ? zigzag(static_cast<std::int64_t>(word)) : word);
    }
  }
}

/// Reads an encoded row into constant `columns`, which then point into its bytes.
inline void holdEncodedRow(ByteReader& in, std::span<const ColumnKind> kinds, Column* columns) {
  for (const ColumnKind kind : kinds) {
    if (kind == ColumnKind::kBytes) {
      columns++->holdBytes(in.sized());
    } else {
      columns++->base = EncodedCells(in).nextCell(kind);
    }
  }
}

/// Reads an encoded row into `cells`. Bytes stay where they are, and are placed from `heap`.
inline void readEncodedRow(ByteReader& in, std::span<const ColumnKind> kinds, const char* heap,
                           std::uint64_t* cells) {
  EncodedCells row(in);
  for (const ColumnKind kind : kinds) {
    if (kind == ColumnKind::kBytes) {
      const std::string_view bytes = row.nextBytes();
      *cells++ = bytesCell(static_cast<std::size_t>(bytes.data() - heap), bytes.size());
    } else {
      *cells++ = row.nextCell(kind);
    }
  }
}

}  // namespace rangeline::detail
