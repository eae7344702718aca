#pragma once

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

#include "rangeline/base/detail/compilation.hpp"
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

  RANGELINE_DETAIL_LINKAGE static RowCondition never();

  /// A numeric column is from the cell `low` to the cell `high`.
  RANGELINE_DETAIL_LINKAGE static RowCondition between(std::size_t column, ColumnKind kind,
                                                       std::uint64_t low, std::uint64_t high);

  /// The optional whose presence is in `column` is set.
  static RowCondition isSet(std::size_t column) {
    return between(column, ColumnKind::kPresence, 1, 1);
  }

  /// A bytes column is in [`from`, `to`).
  RANGELINE_DETAIL_LINKAGE static RowCondition bytesBetween(std::size_t column, std::string from,
                                                            std::optional<std::string> to);

  /// Appends the steps of `other`, with its columns counted from `firstColumn`.
  RANGELINE_DETAIL_LINKAGE void append(const RowCondition& other, std::size_t firstColumn = 0);

  /// Joins `other` by `kAnd` or `kOr`. With no steps yet, this becomes `other`.
  RANGELINE_DETAIL_LINKAGE RowCondition& join(Op op, const RowCondition& other);

  /// Whether the steps make one test, of a value whose columns are `kinds`.
  RANGELINE_DETAIL_LINKAGE bool fits(std::span<const ColumnKind> kinds) const;

 private:
  RANGELINE_DETAIL_LINKAGE static bool hasOperands(const Step& step);
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/rows/row_condition_definitions.hpp"
#endif
