#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/codec/detail/stored_as.hpp"

namespace rangeline::detail {

/// The count, extremes and sum of some numeric cells. Integers are summed in 128 bits, which no
/// number of 64-bit values that can be stored overflows.
class ColumnTotals {
 public:
  explicit ColumnTotals(ColumnKind kind) : kind_(kind) {}

  ColumnKind kind() const { return kind_; }
  std::uint64_t count() const { return count_; }
  /// As cells. These two need a count above 0.
  std::uint64_t min() const { return cellOf(least_); }
  std::uint64_t max() const { return cellOf(greatest_); }
  Int128 integerSum() const { return static_cast<Int128>(integerSum_); }
  double realSum() const { return realSum_; }

  /// NaN is the one cell that totals skip.
  bool counts(std::uint64_t cell) const {
    return kind_ != ColumnKind::kReal || !std::isnan(std::bit_cast<double>(cell));
  }

  [[gnu::always_inline]] void add(std::uint64_t cell) {
    if (!counts(cell)) return;
    ++count_;
    least_ = std::min(least_, rankOf(cell));
    greatest_ = std::max(greatest_, rankOf(cell));
    if (kind_ == ColumnKind::kReal) {
      realSum_ += std::bit_cast<double>(cell);
    } else if (kind_ == ColumnKind::kSigned) {
      integerSum_ += static_cast<Uint128>(static_cast<std::int64_t>(cell));
    } else {
      integerSum_ += cell;
    }
  }

  /// As `add` for the rows in [`begin`, `end`), less those that `present`, if given, has as 0.
  void addRows(const Column& cells, const Column* present, std::size_t begin, std::size_t end) {
    if (present == nullptr && cells.isPlain()) return addPlain(cells, begin, end);
    ColumnTotals added(kind_);
    const Column column = cells;
    for (std::size_t row = begin; row < end; ++row) {
      if (present == nullptr || present->word(row) != 0) added.add(column.cell(row));
    }
    merge(added);
  }

  void merge(const ColumnTotals& other) {
    count_ += other.count_;
    least_ = std::min(least_, other.least_);
    greatest_ = std::max(greatest_, other.greatest_);
    integerSum_ += other.integerSum_;
    realSum_ += other.realSum_;
  }

  void appendTo(std::string& out) const {
    appendVarint(out, count_);
    if (count_ == 0) return;
    if (kind_ == ColumnKind::kReal) {
      for (const std::uint64_t cell : {min(), max(), std::bit_cast<std::uint64_t>(realSum_)}) {
        appendLittleEndian(out, cell);
      }
      return;
    }
    // The high word is written as its difference from the low word's sign, which is nearly always
    // 0.
    const auto low = static_cast<std::int64_t>(integerSum_);
    const auto high = static_cast<std::uint64_t>((integerSum_ - static_cast<Uint128>(low)) >> 64);
    for (const std::uint64_t word : {min(), max(), static_cast<std::uint64_t>(low), high}) {
      appendVarint(out, zigzag(static_cast<std::int64_t>(word)));
    }
  }

  static ColumnTotals read(ColumnKind kind, ByteReader& in) {
    ColumnTotals totals(kind);
    totals.count_ = in.varint();
    if (totals.count_ == 0) return totals;
    EncodedCells cells(in);
    const ColumnKind written = kind == ColumnKind::kReal ? kind : ColumnKind::kSigned;
    totals.least_ = totals.rankOf(cells.nextCell(written));
    totals.greatest_ = totals.rankOf(cells.nextCell(written));
    if (kind == ColumnKind::kReal) {
      totals.realSum_ = cells.nextReal();
    } else {
      totals.integerSum_ = static_cast<Uint128>(cells.nextSigned());
      totals.integerSum_ += static_cast<Uint128>(cells.nextSigned()) << 64;
    }
    return totals;
  }

 private:
  /// Each kind gets a loop of its own.
  void addPlain(const Column& cells, std::size_t begin, std::size_t end) {
    const std::size_t stride = cells.strideBits / 8;
    const auto addAs = [&](ColumnKind kind) __attribute__((always_inline)) {
      ColumnTotals added(kind);
      for (std::size_t row = begin; row < end; ++row)
        added.add(loadWord(cells.bits + row * stride));
      merge(added);
    };
    if (kind_ == ColumnKind::kReal) return addAs(ColumnKind::kReal);
    kind_ == ColumnKind::kSigned ? addAs(ColumnKind::kSigned) : addAs(ColumnKind::kUnsigned);
  }

  /// Cells as unsigned numbers in the order of their values, and back.
  std::uint64_t rankOf(std::uint64_t cell) const {
    if (kind_ == ColumnKind::kReal && (cell & kSignBit) != 0) return ~cell;
    return kind_ == ColumnKind::kUnsigned ? cell : cell ^ kSignBit;
  }
  std::uint64_t cellOf(std::uint64_t rank) const {
    if (kind_ == ColumnKind::kReal && (rank & kSignBit) == 0) return ~rank;
    return kind_ == ColumnKind::kUnsigned ? rank : rank ^ kSignBit;
  }

  ColumnKind kind_;
  std::uint64_t count_ = 0;
  std::uint64_t least_ = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t greatest_ = 0;
  Uint128 integerSum_ = 0;  ///< two's complement
  double realSum_ = 0;
};

/// Below this, totals cost more than they save.
inline constexpr std::size_t kLeastTotalledRows = 16;

/// Appends what `RunTotals` holds of the first `rows` rows of a value's columns.
inline void appendTotals(std::string& out, std::span<const ColumnKind> kinds, const Column* values,
                         std::size_t rows) {
  std::string encoded;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    encoded.clear();
    if (kinds[index] != ColumnKind::kBytes && kinds[index] != ColumnKind::kPresence) {
      const bool isOptional = index > 0 && kinds[index - 1] == ColumnKind::kPresence;
      ColumnTotals totals(kinds[index]);
      totals.addRows(values[index], isOptional ? &values[index - 1] : nullptr, 0, rows);
      totals.appendTo(encoded);
    }
    appendSized(out, encoded);
  }
}

}  // namespace rangeline::detail
