#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/rows/row_condition.hpp"
#include "rangeline/sql/detail/seek.hpp"
#include "rangeline/sql/detail/table_layout.hpp"

// Turns the conditions on a value's columns into a field filter. They start as the ranges that a
// seek would read, so here too every row is checked again, and too many are harmless.

namespace rangeline::detail::sql {

/// Whether a constraint on a column can go down as a field filter. One that a NULL meets cannot.
inline bool canFilter(const SqlColumn& column, Op op) {
  const Scalar& scalar = column.type.scalar;
  return column.from == SqlColumn::From::kValue && !column.isJson() && op != Op::kIsNull &&
         op != Op::kIs && (scalar.hasOrdinal() || scalar.meaning == Meaning::kString);
}

/// The ordinal whose encoding is `bytes` and then zeros.
inline Ordinal ordinalOfEdge(const Scalar& scalar, const std::string& bytes) {
  Ordinal ordinal = 0;
  for (std::size_t n = 0; n < scalar.width; ++n)
    ordinal = ordinal << 8 | (n < bytes.size() ? static_cast<unsigned char>(bytes[n]) : 0U);
  return ordinal;
}

/// The first cell of the value at `ordinal`, which is all of it but for a time or a wide integer.
inline std::uint64_t firstCellAt(const Scalar& scalar, Ordinal ordinal) {
  if (scalar.meaning == Meaning::kReal) {
    const double real = realOfOrdinal(static_cast<std::uint64_t>(ordinal), scalar.width);
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const double end = ordinal < scalar.topBit() ? -kInfinity : kInfinity;
    return std::bit_cast<std::uint64_t>(std::isnan(real) ? end : real);
  }
  const std::size_t laterBits = 8 * (std::max(scalar.width, kWordBytes) - kWordBytes);
  return static_cast<std::uint64_t>((ordinal - scalar.zero()) >> laterBits);
}

/// A test that passes every value whose encoding as a key is in `range`, which is not empty.
inline RowCondition testOfRange(const SqlColumn& column, const ByteRange& range) {
  const Scalar& scalar = column.type.scalar;
  if (scalar.meaning == Meaning::kString) {
    // A string and its encoding are the same up to the first zero byte.
    std::optional<std::string> to = range.to;
    if (const std::size_t zero = to ? to->find('\0') : std::string::npos; zero != std::string::npos)
      to = to->substr(0, zero) + '\1';
    return RowCondition::bytesBetween(column.place, range.from.substr(0, range.from.find('\0')),
                                      std::move(to));
  }
  const Ordinal last = range.to ? ordinalOfEdge(scalar, *range.to) - 1 : scalar.allBits();
  return RowCondition::between(column.place, scalar.kinds().front(),
                               firstCellAt(scalar, ordinalOfEdge(scalar, range.from)),
                               firstCellAt(scalar, last & scalar.allBits()));
}

/// The field filter of the terms that have one, or null.
inline std::shared_ptr<const RowCondition> filterOf(const TableLayout& layout,
                                                    const Conditions& conditions) {
  constexpr std::size_t kMostRanges = 16;
  RowCondition all;
  for (const Condition& condition : conditions) {
    if (!condition.term().filters) continue;
    const SqlColumn& column = layout.columns()[condition.term().column];
    SeekRanges ranges;
    for (const SqlValue& operand : condition.operands())
      ranges.push_back(seekRangeOf({column.path, column.type.scalar}, condition, operand));
    normalise(ranges);
    if (ranges.size() > kMostRanges) ranges = {{hullOf(ranges)}};
    // Such a range stands for an operand of which nothing is known, and may be met by any row.
    if (!ranges.empty() && ranges.front().range.isEverything()) continue;
    RowCondition any;
    for (const SeekRange& seekRange : ranges)
      any.join(RowCondition::Op::kOr, testOfRange(column, seekRange.range));
    all.join(RowCondition::Op::kAnd, ranges.empty() ? RowCondition::never() : any);
  }
  return all.steps.empty() ? nullptr : std::make_shared<const RowCondition>(std::move(all));
}

}  // namespace rangeline::detail::sql
