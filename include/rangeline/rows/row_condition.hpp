#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/column.hpp"

namespace rangeline::detail {

/// Whether the number in cell `a` is at most that in `b`. It is not if either is NaN.
inline bool isAtMost(ColumnKind kind, std::uint64_t a, std::uint64_t b) {
  if (kind == ColumnKind::kReal) return std::bit_cast<double>(a) <= std::bit_cast<double>(b);
  return kind == ColumnKind::kSigned ? (a ^ kSignBit) <= (b ^ kSignBit) : a <= b;
}

/// A test of the columns of a row's value: what a field filter becomes below the typed API.
///
/// Its steps are in postfix order, so nothing that reads it recurses, however deep it is.
struct RowCondition {
  /// These numbers cross the wire.
  enum class Op : std::uint8_t {
    kNever,
    kBetween,       ///< a number is from `low` to `high`
    kBytesBetween,  ///< bytes are from the first of `texts` on, and below the second if any
    kAmong,         ///< the columns, as an encoded row, are one of the sorted `texts`
    kNot,
    kAnd,
    kOr,
  };

  struct Step {
    Op op = Op::kNever;
    std::size_t column = 0;  ///< the first that it reads, among the value's
    ColumnKinds kinds = {};  ///< of the columns that it reads
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    std::vector<std::string> texts = {};

    static auto members(auto& self) {
      return std::tie(self.op, self.column, self.kinds, self.low, self.high, self.texts);
    }
  };

  std::vector<Step> steps;

  static auto members(auto& self) { return std::tie(self.steps); }

  static RowCondition never() { return {{Step()}}; }

  /// A numeric column is from the cell `low` to the cell `high`.
  static RowCondition between(std::size_t column, ColumnKind kind, std::uint64_t low,
                              std::uint64_t high) {
    if (!isAtMost(kind, low, high)) return never();
    return RowCondition{{{Op::kBetween, column, {kind}, low, high}}};
  }

  /// The optional whose presence is in `column` is set.
  static RowCondition isSet(std::size_t column) {
    return between(column, ColumnKind::kPresence, 1, 1);
  }

  /// A bytes column is in [`from`, `to`).
  static RowCondition bytesBetween(std::size_t column, std::string from,
                                   std::optional<std::string> to) {
    Step step{.op = Op::kBytesBetween, .column = column, .kinds = {ColumnKind::kBytes}};
    step.texts.push_back(std::move(from));
    if (to) step.texts.push_back(*std::move(to));
    return {{std::move(step)}};
  }

  /// Appends the steps of `other`, with its columns counted from `firstColumn`.
  void append(const RowCondition& other, std::size_t firstColumn = 0) {
    for (const Step& step : other.steps) steps.emplace_back(step).column += firstColumn;
  }

  /// Joins `other` by `kAnd` or `kOr`. With no steps yet, this becomes `other`.
  RowCondition& join(Op op, const RowCondition& other) {
    const bool isFirst = steps.empty();
    append(other);
    if (!isFirst) steps.push_back({op});
    return *this;
  }

  /// Whether the steps make one test, of a value whose columns are `kinds`.
  bool fits(std::span<const ColumnKind> kinds) const {
    std::size_t depth = 0;
    for (const Step& step : steps) {
      const std::size_t operands = step.op < Op::kNot ? 0 : step.op == Op::kNot ? 1 : 2;
      if (step.op > Op::kOr || depth < operands) return false;
      depth = depth - operands + 1;
      if (operands > 0 || step.op == Op::kNever) continue;
      if (step.kinds.empty() || step.column > kinds.size() ||
          step.kinds.size() > kinds.size() - step.column ||
          !std::equal(step.kinds.begin(), step.kinds.end(), kinds.data() + step.column) ||
          !hasOperands(step)) {
        return false;
      }
    }
    return depth == 1;
  }

 private:
  static bool hasOperands(const Step& step) {
    const ColumnKind kind = step.kinds.front();
    if (step.op == Op::kBetween)
      return kind != ColumnKind::kBytes && isAtMost(kind, step.low, step.high);
    return step.op == Op::kAmong || (kind == ColumnKind::kBytes && !step.texts.empty());
  }
};

}  // namespace rangeline::detail
