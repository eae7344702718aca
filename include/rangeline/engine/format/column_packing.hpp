#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/engine/format/decimal_scaler.hpp"
#include "rangeline/rows/cell_kernels.hpp"
#include "rangeline/rows/unpack.hpp"

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/rows/run.hpp"

// A packed column holds each cell as base + step * n, with every n in the fewest bits that hold the
// greatest. docs/file-format.md gives the bytes.

namespace rangeline::detail {

/// The flags in a column's first byte. Its low bits are 1 + the decimal places of reals held as
/// integers.
inline constexpr unsigned kHasExceptions = 0x20;
inline constexpr unsigned kSharesHeadBits = 0x10;
inline constexpr unsigned kDecimalMask = 0x0f;

/// The most bits in a packed cell, so that at any bit offset it lies within one 8-byte load.
inline constexpr unsigned kMaxPackedWidth = 56;

/// The greatest number of `width` bits.
inline std::uint64_t maskOf(unsigned width) {
  return width == 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << width) - 1;
}

/// Packs the columns of some rows, left to right. Reuses its buffers from one to the next.
class ColumnPacker {
 public:
  /// Appends the first columns of `run`, which have these kinds. The first is the head column.
  void append(std::string& out, std::span<const ColumnKind> kinds, const Run& run) {
    headBits_.reset();
    for (std::size_t index = 0; index < kinds.size(); ++index)
      append(out, kinds[index], run.columns[index], run.begin, run.end);
  }

  /// Appends the rows in [`begin`, `end`) of one more column.
  void append(std::string& out, ColumnKind kind, const Column& column, std::size_t begin,
              std::size_t end) {
    // One cell is enough to pack a column that is the same in every row.
    const std::size_t count =
        column.mask == 0 ? std::min<std::size_t>(1, end - begin) : end - begin;
    if (room_.size() < count) room_.resize(count);
    cells_ = std::span(room_).first(count);
    if (kind == ColumnKind::kBytes) return appendBytes(out, column, begin);
    unpackCells(column, begin, cells_.size(), cells_.data());
    if (kind == ColumnKind::kReal) return appendReals(out);
    appendCells(out, 0, kind == ColumnKind::kSigned);
  }

 private:
  void appendReals(std::string& out) {
    const unsigned decimals = scaler_.scale(cells_);
    const std::span<const std::uint64_t> exceptions = scaler_.exceptions();
    appendCells(out, decimals | (exceptions.empty() ? 0 : kHasExceptions), decimals > 0);
    if (exceptions.empty()) return;
    appendByte(out, static_cast<unsigned>(exceptions.size()));
    for (const std::uint64_t cell : exceptions) appendLittleEndian(out, cell);
  }

  void appendBytes(std::string& out, const Column column, std::size_t row) {
    heap_.clear();
    seen_.clear();
    std::size_t longest = 0;
    std::string_view last;
    std::uint64_t lastCell = 0;
    for (std::uint64_t& cell : cells_) {
      const std::string_view bytes = column.bytes(row++);
      if (bytes.size() != last.size() || compareBytes(bytes, last) != 0) {
        longest = std::max(longest, bytes.size());
        lastCell = bytes.empty() ? 0 : intern(bytes);
        last = bytes;
      }
      cell = lastCell;
    }
    const auto lengthBits = static_cast<unsigned>(std::bit_width(longest));
    for (std::uint64_t& held : cells_) {
      held = (held >> kCellLengthBits) << lengthBits | static_cast<std::uint32_t>(held);
    }
    appendCells(out, 0, false);
    appendByte(out, lengthBits);
    appendSized(out, heap_);
  }

  /// The cell of `bytes` in the heap, where a repeat usually finds its first copy.
  std::uint64_t intern(std::string_view bytes) {
    if (seen_.empty()) seen_.resize(std::bit_ceil(2 * cells_.size()));
    std::uint64_t& cell = seen_[std::hash<std::string_view>{}(bytes) & (seen_.size() - 1)];
    if (Column{.base = cell, .heap = heap_.data()}.bytes(0) != bytes) {
      cell = bytesCell(heap_.size(), bytes.size());
      heap_.append(bytes);
    }
    return cell;
  }

  void appendCells(std::string& out, unsigned form, bool isSigned) {
    const ColumnTotals totals =
        cells_.empty()
            ? ColumnTotals::ofIntegers(ColumnKind::kUnsigned, 0, 0, 0, 0)
            : totalsOfCells(isSigned ? ColumnKind::kSigned : ColumnKind::kUnsigned, cells_);
    const std::uint64_t base = totals.min();
    const std::uint64_t span = totals.max() - base;
    const std::uint64_t step = commonStep(base, span);
    const std::size_t exceptions = (form & kHasExceptions) != 0 ? scaler_.exceptions().size() : 0;
    auto width = static_cast<unsigned>(std::bit_width(span / step + exceptions));
    if (width > kMaxPackedWidth) width = 64;
    if (exceptions > 0) {
      // Decimals span under 2^53, so these products do not wrap.
      for (const auto& [row, exception] : scaler_.exceptionRows())
        cells_[row] = base + (maskOf(width) - exception) * step;
    }

    const std::string_view bits = packBits(base, step, width, headBits_ ? words_ : headWords_);
    // The field that an index is over repeats the head column, but for its base and step.
    const bool shares = width > 0 && bits == headBits_;
    if (!headBits_) headBits_ = bits;
    std::array<char, 2 + 2 * kMaxVarintBytes> header{
        static_cast<char>(form | (shares ? kSharesHeadBits : 0)), static_cast<char>(width)};
    char* end = putVarint(&header[2], zigzag(static_cast<std::int64_t>(base)));
    if (width > 0) end = putVarint(end, step);
    out.append(header.data(), static_cast<std::size_t>(end - header.data()));
    if (!shares) out.append(bits);
  }

  std::uint64_t commonStep(std::uint64_t base, std::uint64_t span) const {
    if (span == 0) return 1;
    std::uint64_t step = span;
    for (std::size_t row = 0; row < cells_.size() && step > 1; ++row) {
      // Euclid's divisions are quicker here than the shifts and branches of `std::gcd`.
      for (std::uint64_t rest = (cells_[row] - base) % step; rest != 0;)
        step = std::exchange(rest, step % rest);
    }
    return step;
  }

  std::string_view packBits(std::uint64_t base, std::uint64_t step, unsigned width,
                            std::vector<std::uint64_t>& words) {
    if (width == 0) return {};
    const std::span<std::uint64_t> cells = cells_;
    if (step != 1) {
      for (std::uint64_t& cell : cells) cell = (cell - base) / step + base;
    }
    if (words.size() <= cells.size()) words.resize(cells.size() + 1);
    char* next = reinterpret_cast<char*>(words.data());
    std::uint64_t pending = 0;
    unsigned used = 0;
    const auto put = [&](std::uint64_t bits, unsigned count) {
      pending |= bits << used;
      std::memcpy(next, &pending, kWordBytes);
      used += count;
      next += used / 8;
      pending = count == 64 ? 0 : pending >> (used & 56U);
      used %= 8;
    };
    // Each `put` waits for the one before, so narrow cells go two at a time.
    std::size_t row = 0;
    for (; 2 * width <= kMaxPackedWidth && row + 1 < cells.size(); row += 2)
      put((cells[row] - base) | (cells[row + 1] - base) << width, 2 * width);
    for (; row < cells.size(); ++row) put(cells[row] - base, width);
    return {reinterpret_cast<const char*>(words.data()), (cells.size() * width + 7) / 8};
  }

  std::vector<std::uint64_t> room_;
  std::span<std::uint64_t> cells_;  ///< of the column that is being packed
  DecimalScaler scaler_;
  std::vector<std::uint64_t> seen_;
  std::string heap_;
  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> headWords_;
  std::optional<std::string_view> headBits_;  ///< none until the first column is packed
};

/// Reads some packed columns, left to right. Eight readable bytes must follow the last.
class ColumnUnpacker {
 public:
  ColumnUnpacker(ByteReader& in, std::size_t rows) : in_(&in), rows_(rows) {}

  /// Reads the next column. Bad bytes fail the `ByteReader`.
  Column next(ColumnKind kind) {
    const unsigned form = in_->byte();
    const unsigned width = in_->byte();
    const unsigned decimals = form & kDecimalMask;
    if ((width > kMaxPackedWidth && width != 64) || form >= 2 * kHasExceptions ||
        decimals > (kind == ColumnKind::kReal ? kPowersOfTen.size() : 0)) {
      return fail();
    }
    Column column{.mask = maskOf(width),
                  .base = static_cast<std::uint64_t>(unzigzag(in_->varint())),
                  .step = width > 0 ? in_->varint() : 1,
                  .strideBits = width,
                  .decimals = static_cast<std::uint8_t>(decimals)};
    const std::size_t size = (rows_ * width + 7) / 8;
    const std::string_view bits = (form & kSharesHeadBits) != 0 ? headBits_ : in_->take(size);
    if (bits.size() != size) return fail();
    if (std::exchange(isHead_, false)) headBits_ = bits;
    if (width > 0) column.bits = bits.data();
    if ((form & kHasExceptions) != 0) return withExceptions(column);
    return kind == ColumnKind::kBytes ? withHeap(column) : column;
  }

 private:
  Column withExceptions(Column column) {
    column.exceptions = in_->byte();
    column.heap = in_->take(column.exceptions * kWordBytes).data();
    const bool isValid = column.decimals != 0 && column.hasExceptions() &&
                         column.exceptions <= column.mask && in_->ok();
    return isValid ? column : fail();
  }

  Column withHeap(Column column) {
    column.lengthBits = in_->byte();
    const std::string_view heap = in_->sized();
    if (column.lengthBits > kCellLengthBits) return fail();
    column.heap = heap.data();
    for (std::size_t row = 0; row < (column.mask == 0 ? 1 : rows_); ++row) {
      const std::uint64_t offset = column.word(row) >> column.lengthBits;
      const std::uint64_t length = column.word(row) - (offset << column.lengthBits);
      if (offset > heap.size() || length > heap.size() - offset) return fail();
    }
    return column;
  }

  Column fail() {
    in_->fail();
    return {};
  }

  ByteReader* in_;
  std::size_t rows_;
  std::string_view headBits_;
  bool isHead_ = true;
};

}  // namespace rangeline::detail
