#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/codec/detail/stored_as.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// A numeric cell as an unsigned number, in the order of the values.
inline std::uint64_t orderedWordOf(ColumnKind kind, std::uint64_t cell) {
  if (kind == ColumnKind::kReal) return cell ^ ((0 - (cell >> 63)) | kSignBit);
  return kind == ColumnKind::kUnsigned ? cell : cell ^ kSignBit;
}

/// The inverse of `orderedWordOf`.
inline std::uint64_t cellOfOrderedWord(ColumnKind kind, std::uint64_t word) {
  if (kind == ColumnKind::kReal && (word & kSignBit) == 0) return ~word;
  return kind == ColumnKind::kUnsigned ? word : word ^ kSignBit;
}

/// The count, extremes and sum of some numeric cells. Integers are summed in 128 bits, which no
/// number of 64-bit values that can be stored overflows.
class ColumnTotals {
 public:
  explicit ColumnTotals(ColumnKind kind) : kind_(kind) {}

  /// The totals of one or more reals.
  static ColumnTotals ofReals(std::uint64_t count, double min, double max, double sum) {
    ColumnTotals totals(ColumnKind::kReal, count, std::bit_cast<std::uint64_t>(min),
                        std::bit_cast<std::uint64_t>(max));
    totals.realSum_ = sum;
    return totals;
  }
  /// The totals of one or more integers, of which `min` and `max` are cells.
  static ColumnTotals ofIntegers(ColumnKind kind, std::uint64_t count, std::uint64_t min,
                                 std::uint64_t max, Uint128 sum) {
    ColumnTotals totals(kind, count, min, max);
    totals.integerSum_ = sum;
    return totals;
  }

  ColumnKind kind() const { return kind_; }
  std::uint64_t count() const { return count_; }
  /// The cell of the least value. The count must be above 0.
  std::uint64_t min() const { return cellOf(least_); }
  /// The cell of the greatest value. The count must be above 0.
  std::uint64_t max() const { return cellOf(greatest_); }
  Int128 integerSum() const { return static_cast<Int128>(integerSum_); }
  double realSum() const { return realSum_; }
  /// Returns the sum of reals, and starts it again from 0.
  double takeRealSum() { return std::exchange(realSum_, 0); }

  /// Whether `cell` is added. NaN is the one cell that totals skip.
  bool counts(std::uint64_t cell) const {
    return kind_ != ColumnKind::kReal || !std::isnan(std::bit_cast<double>(cell));
  }

  [[gnu::always_inline]] void add(std::uint64_t cell) {
    if (!counts(cell)) return;
    ++count_;
    least_ = std::min(least_, orderedBitsOf(cell));
    greatest_ = std::max(greatest_, orderedBitsOf(cell));
    if (kind_ == ColumnKind::kReal) {
      realSum_ += std::bit_cast<double>(cell);
    } else if (kind_ == ColumnKind::kSigned) {
      integerSum_ += static_cast<Uint128>(static_cast<std::int64_t>(cell));
    } else {
      integerSum_ += cell;
    }
  }

  /// Calls `add` for the rows in [`begin`, `end`), less those that `present`, if given, has as 0.
  void addEach(const Column& cells, const Column* present, std::size_t begin, std::size_t end) {
    if (present == nullptr && cells.isPlain()) return addPlain(cells, begin, end);
    ColumnTotals added = *this;  // A local copy stays in registers.
    const Column column = cells;
    for (std::size_t row = begin; row < end; ++row) {
      if (present == nullptr || present->word(row) != 0) added.add(column.cell(row));
    }
    *this = added;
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

  [[gnu::always_inline]] static ColumnTotals read(ColumnKind kind, ByteReader& in) {
    const std::uint64_t count = in.varint();
    if (count == 0) return ColumnTotals(kind);
    if (kind == ColumnKind::kReal) {
      const std::string_view words = in.take(3 * kWordBytes);
      if (!in.ok()) return ColumnTotals(kind);
      const auto realAt = [&](std::size_t n) {
        return std::bit_cast<double>(loadWord(words.data() + n * kWordBytes));
      };
      return ofReals(count, realAt(0), realAt(1), realAt(2));
    }
    const auto min = static_cast<std::uint64_t>(unzigzag(in.varint()));
    const auto max = static_cast<std::uint64_t>(unzigzag(in.varint()));
    const auto low = static_cast<Uint128>(unzigzag(in.varint()));
    return ofIntegers(kind, count, min, max,
                      low + (static_cast<Uint128>(unzigzag(in.varint())) << 64));
  }

 private:
  ColumnTotals(ColumnKind kind, std::uint64_t count, std::uint64_t min, std::uint64_t max)
      : kind_(kind), count_(count), least_(orderedBitsOf(min)), greatest_(orderedBitsOf(max)) {}

  /// `addEach` for cells that are whole words, with a loop for each kind.
  void addPlain(const Column& cells, std::size_t begin, std::size_t end) {
    const std::size_t stride = cells.strideBits / 8;
    const auto addAs = [&](ColumnKind kind) __attribute__((always_inline)) {
      ColumnTotals added = *this;
      added.kind_ = kind;  // A constant kind takes the branches out of the loop.
      for (std::size_t row = begin; row < end; ++row)
        added.add(loadWord(cells.bits + row * stride));
      *this = added;
    };
    if (kind_ == ColumnKind::kReal) return addAs(ColumnKind::kReal);
    kind_ == ColumnKind::kSigned ? addAs(ColumnKind::kSigned) : addAs(ColumnKind::kUnsigned);
  }

  std::uint64_t orderedBitsOf(std::uint64_t cell) const { return orderedWordOf(kind_, cell); }
  std::uint64_t cellOf(std::uint64_t bits) const { return cellOfOrderedWord(kind_, bits); }

  ColumnKind kind_;
  std::uint64_t count_ = 0;
  std::uint64_t least_ = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t greatest_ = 0;
  Uint128 integerSum_ = 0;  ///< two's complement
  double realSum_ = 0;
};

/// Reads the stored totals of a run's columns. It is quickest when asked for them in order.
class StoredTotals {
 public:
  explicit StoredTotals(const RunTotals& totals) : all_(totals.encoded), rest_(all_) {}

  /// Sets `totals`, which has its kind, to those of a numeric column of the value. False if it has
  /// none, or they do not parse; the rows give the same answer.
  [[gnu::always_inline]] bool read(std::size_t column, ColumnTotals& totals) {
    if (column + 1 < passed_) {
      rest_ = ByteReader(all_);
      passed_ = 0;
    }
    for (; passed_ <= column; ++passed_) last_ = rest_.sized();
    ByteReader in(last_);
    totals = ColumnTotals::read(totals.kind(), in);
    return in.finished();
  }

 private:
  std::string_view all_;
  ByteReader rest_;
  std::size_t passed_ = 0;  ///< how many columns precede `rest_`
  std::string_view last_;   ///< the bytes of the last of those
};

/// The stored totals of the numeric column `index` of a run's values, if the run has any.
inline std::optional<ColumnTotals> storedTotals(const Run& run, std::size_t index,
                                                ColumnKind kind) {
  ColumnTotals totals(kind);
  const bool isRead = run.totals != nullptr && StoredTotals(*run.totals).read(index, totals);
  return isRead ? std::optional(totals) : std::nullopt;
}

/// The fewest rows for which totals are kept. For fewer, they cost more than they save.
inline constexpr std::size_t kLeastTotalledRows = 16;

/// The totals of numeric column `index` of the value of `run`, whose columns are `kinds`.
inline ColumnTotals totalsOfColumn(std::span<const ColumnKind> kinds, std::size_t index,
                                   const Run& run) {
  const bool isOptional = index > 0 && kinds[index - 1] == ColumnKind::kPresence;
  const Column* const cells = run.values() + index;
  ColumnTotals totals(kinds[index]);
  totals.addEach(*cells, isOptional ? cells - 1 : nullptr, run.begin, run.end);
  return totals;
}

/// Appends what `RunTotals` holds of `run`, whose value's columns are `kinds`.
inline void appendTotals(std::string& out, std::span<const ColumnKind> kinds, const Run& run) {
  std::string encoded;
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    encoded.clear();
    if (kinds[index] != ColumnKind::kBytes && kinds[index] != ColumnKind::kPresence)
      totalsOfColumn(kinds, index, run).appendTo(encoded);
    appendSized(out, encoded);
  }
}

}  // namespace rangeline::detail
