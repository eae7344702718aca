#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/rows/cell_kernels.hpp"

// What each statistic keeps of one group's numbers. Each takes them a block at a time, and merges
// what another has written, so the numbers may be split in any way.

namespace rangeline::detail {

/// Holds what would overflow a double, such as a sum of squares of doubles.
using WideReal = long double;

/// Appends an exponent and two doubles, since processors differ in their `long double`.
inline void appendWideReal(std::string& out, WideReal number) {
  int exponent = 0;
  const WideReal fraction = std::isfinite(number) ? std::frexp(number, &exponent) : number;
  const auto high = static_cast<double>(fraction);
  const double low = std::isfinite(high) ? static_cast<double>(fraction - high) : 0;
  appendVarint(out, zigzag(exponent));
  for (const double part : {high, low}) appendLittleEndian(out, std::bit_cast<std::uint64_t>(part));
}

inline WideReal readWideReal(ByteReader& in) {
  const auto exponent = static_cast<int>(unzigzag(in.varint()));
  const WideReal high = std::bit_cast<double>(in.littleEndian());
  return std::ldexp(high + std::bit_cast<double>(in.littleEndian()), exponent);
}

/// The greatest of some words. A minimum or a maximum maps its numbers to words in its order.
class GreatestWord {
 public:
  explicit GreatestWord(ColumnKind /*kind*/) {}

  std::uint64_t count() const { return count_; }
  std::uint64_t word() const { return word_; }

  /// Adds `count` words, of which that is the greatest.
  void add(std::uint64_t count, std::uint64_t greatest) {
    count_ += count;
    word_ = std::max(word_, greatest);
  }

  void appendTo(std::string& out) const {
    appendVarint(out, count_);
    appendLittleEndian(out, word_);
  }
  void mergeFrom(ByteReader& in) {
    const std::uint64_t count = in.varint();
    add(count, in.littleEndian());
  }

 private:
  std::uint64_t count_ = 0;
  std::uint64_t word_ = 0;
};

/// The mean.
class Mean {
 public:
  explicit Mean(ColumnKind kind) : totals_(kind) {}

  std::uint64_t count() const { return totals_.count(); }

  /// Adds the totals of some numbers. False, and it adds nothing, if their sum is not finite.
  [[gnu::always_inline]] bool addTotals(const ColumnTotals& added) {
    if (!std::isfinite(added.realSum())) return false;
    if (!std::isfinite(totals_.realSum() + added.realSum())) [[unlikely]]
      carry_ += totals_.takeRealSum();
    totals_.merge(added);
    return true;
  }

  [[gnu::always_inline]] void add(ColumnKind kind, CellSpan cells) {
    ColumnTotals added = totalsOfCells(kind, cells);
    if (addTotals(added)) [[likely]]
      return;
    added.takeRealSum();
    totals_.merge(added);
    for (const std::uint64_t cell : cells) carry_ += std::bit_cast<double>(cell);
  }

  std::optional<double> mean() const {
    if (count() == 0) return std::nullopt;
    const ColumnKind kind = totals_.kind();
    double quotient = totals_.realSum() / static_cast<double>(count());
    if (kind != ColumnKind::kReal || carry_ != 0) {
      const WideReal sum = kind == ColumnKind::kReal ? carry_ + totals_.realSum()
                                                     : static_cast<WideReal>(totals_.integerSum());
      quotient = static_cast<double>(sum / static_cast<WideReal>(count()));
    }
    // The rounding of the sum can take the quotient just outside.
    return std::clamp(quotient, numberIn<double>(kind, totals_.min()),
                      numberIn<double>(kind, totals_.max()));
  }

  void appendTo(std::string& out) const {
    totals_.appendTo(out);
    appendWideReal(out, carry_);
  }
  void mergeFrom(ByteReader& in) {
    if (!addTotals(ColumnTotals::read(totals_.kind(), in))) in.fail();
    carry_ += readWideReal(in);
  }

 private:
  ColumnTotals totals_;
  WideReal carry_ = 0;  ///< the part of a sum of reals that a double would not hold
};

/// The variance, as a count, a mean and a sum of squared distances from it.
class Moments {
 public:
  explicit Moments(ColumnKind /*kind*/) {}

  std::uint64_t count() const { return count_; }

  void add(ColumnKind kind, CellSpan cells) {
    Moments added(kind);
    added.count_ = cells.size();
    added.pivot_ = numberIn<WideReal>(kind, cells.front());
    for (const std::uint64_t cell : cells)
      added.offset_ += numberIn<WideReal>(kind, cell) - added.pivot_;
    added.offset_ /= static_cast<WideReal>(cells.size());
    for (const std::uint64_t cell : cells) {
      const WideReal distance = numberIn<WideReal>(kind, cell) - added.pivot_ - added.offset_;
      added.squares_ += distance * distance;
    }
    merge(added);
  }

  std::optional<double> variance() const {
    if (count_ < 2) return std::nullopt;
    return static_cast<double>(squares_ / static_cast<WideReal>(count_ - 1));
  }

  void appendTo(std::string& out) const {
    appendVarint(out, count_);
    for (const WideReal part : {pivot_, offset_, squares_}) appendWideReal(out, part);
  }
  void mergeFrom(ByteReader& in) {
    Moments added(ColumnKind::kReal);
    added.count_ = in.varint();
    for (WideReal* part : {&added.pivot_, &added.offset_, &added.squares_})
      *part = readWideReal(in);
    if (added.count_ > 0) merge(added);
  }

 private:
  void merge(const Moments& other) {
    if (count_ == 0) pivot_ = other.pivot_;
    const WideReal distance = (other.pivot_ - pivot_) + (other.offset_ - offset_);
    const WideReal share =
        static_cast<WideReal>(other.count_) / static_cast<WideReal>(count_ + other.count_);
    squares_ += other.squares_ + distance * distance * share * static_cast<WideReal>(count_);
    offset_ += distance * share;
    count_ += other.count_;
  }

  std::uint64_t count_ = 0;
  /// The mean is the first number plus an offset, so large numbers that lie close keep their
  /// differences.
  WideReal pivot_ = 0;
  WideReal offset_ = 0;
  WideReal squares_ = 0;
};

/// A weighted mean.
class WeightedMean {
 public:
  explicit WeightedMean(ColumnKind /*kind*/) {}

  std::uint64_t count() const { return count_; }

  /// Adds pairs of cells of reals.
  void add(CellSpan numbers, CellSpan weights) {
    count_ += numbers.size();
    // Sums outside this span may have overflowed, or lost digits to underflow.
    const auto isSafe = [](double sum) { return std::abs(sum) > 1e-280 && std::abs(sum) < 1e300; };
    if (const WeightedSums<double> added = sumWeighted(numbers, weights);
        isSafe(added.weights) && isSafe(added.products)) {
      sums_.weights += added.weights;
      sums_.products += added.products;
      return;
    }
    for (std::size_t n = 0; n < numbers.size(); ++n) {
      const WideReal weight = std::bit_cast<double>(weights[n]);
      sums_.weights += weight;
      sums_.products += weight * std::bit_cast<double>(numbers[n]);
    }
  }

  std::optional<double> mean() const {
    if (sums_.weights == 0) return std::nullopt;
    return static_cast<double>(sums_.products / sums_.weights);
  }

  void appendTo(std::string& out) const {
    appendVarint(out, count_);
    appendWideReal(out, sums_.weights);
    appendWideReal(out, sums_.products);
  }
  void mergeFrom(ByteReader& in) {
    count_ += in.varint();
    sums_.weights += readWideReal(in);
    sums_.products += readWideReal(in);
  }

 private:
  std::uint64_t count_ = 0;
  WeightedSums<WideReal> sums_;
};

/// An exact quantile, which needs every number.
class Quantile {
 public:
  explicit Quantile(ColumnKind /*kind*/) {}

  std::uint64_t count() const { return numbers_.size(); }

  void add(ColumnKind kind, CellSpan cells) {
    for (const std::uint64_t cell : cells) numbers_.push_back(numberIn<double>(kind, cell));
  }

  /// The number at rank (n - 1)`q`, or that between its two neighbours.
  std::optional<double> at(double q) {
    if (numbers_.empty()) return std::nullopt;
    const double rank = static_cast<double>(numbers_.size() - 1) * q;
    const double past = rank - std::floor(rank);
    double* const end = numbers_.data() + numbers_.size();
    double* const below = numbers_.data() + static_cast<std::size_t>(rank);
    std::nth_element(numbers_.data(), below, end);
    if (past == 0) return *below;
    const double above = *std::min_element(below + 1, end);
    return std::isinf(*below) || std::isinf(above) ? *below + above
                                                   : std::lerp(*below, above, past);
  }

  void appendTo(std::string& out) const {
    appendVarint(out, numbers_.size());
    for (const double number : numbers_)
      appendLittleEndian(out, std::bit_cast<std::uint64_t>(number));
  }
  void mergeFrom(ByteReader& in) {
    for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
      const auto number = std::bit_cast<double>(in.littleEndian());
      std::isnan(number) ? in.fail() : numbers_.push_back(number);
    }
  }

 private:
  std::vector<double> numbers_;
};

}  // namespace rangeline::detail
