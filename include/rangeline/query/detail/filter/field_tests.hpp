#pragma once

#include <fmt/format.h>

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
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/query/detail/filter/field_condition.hpp"

// Turns the comparisons of a field with constants into conditions on its columns.

namespace rangeline::detail {

/// Writes the tests of one field, whose columns are the presence of any optionals around it, and
/// then one or more that order it, the most significant first.
class FieldTests {
 public:
  explicit FieldTests(std::span<const ColumnKind> kinds) : kinds_(kinds) {
    while (kinds_[first_] == ColumnKind::kPresence) ++first_;
  }

  RowCondition compare(Comparison comparison, const FittedConstant& constant) const {
    const std::vector<Column> cells = cellsOf(constant.encoded);
    const int side = constant.side;
    switch (comparison) {
      case Comparison::kEqual:
        return side == 0 ? whenSet(equal(cells)) : RowCondition::never();
      case Comparison::kNotEqual:
        return whenSet(
            beyond(cells, kBelow, side > 0).join(Op::kOr, beyond(cells, kAbove, side < 0)));
      case Comparison::kBelow:
        return whenSet(beyond(cells, kBelow, side > 0));
      case Comparison::kAtMost:
        return whenSet(beyond(cells, kBelow, side >= 0));
      case Comparison::kAbove:
        return whenSet(beyond(cells, kAbove, side < 0));
      default:
        return whenSet(beyond(cells, kAbove, side <= 0));
    }
  }

  /// The field equals one of the `encoded` constants, of which none is NaN.
  RowCondition among(std::vector<std::string> encoded) const {
    constexpr std::size_t kMostComparedInTurn = 8;
    if (encoded.empty()) return RowCondition::never();
    const ColumnKind kind = kinds_[first_];
    RowCondition test;
    if (kind != ColumnKind::kBytes && encoded.size() <= kMostComparedInTurn) {
      for (const std::string& constant : encoded) test.join(Op::kOr, equal(cellsOf(constant)));
      return whenSet(test);
    }
    if (kind != ColumnKind::kBytes) test = hullOf(encoded);
    for (std::size_t n = encoded.size(); kind == ColumnKind::kReal && n-- > 0;) {
      // The two zeros are equal, but are encoded apart.
      if (const std::uint64_t cell = loadWord(encoded[n].data()); (cell & ~kSignBit) == 0)
        appendLittleEndian(encoded.emplace_back(), cell ^ kSignBit);
    }
    sortDistinct(encoded);
    const std::span<const ColumnKind> compared = kinds_.subspan(first_);
    return whenSet(test.join(Op::kAnd, {{{.op = Op::kAmong,
                                          .column = first_,
                                          .kinds = ColumnKinds(compared.begin(), compared.end()),
                                          .texts = std::move(encoded)}}}));
  }

 private:
  using Op = RowCondition::Op;
  enum Side : bool { kBelow, kAbove };

  /// Constant columns, one for each of the field's, which point into `encoded`.
  std::vector<Column> cellsOf(const std::string& encoded) const {
    std::vector<Column> cells(kinds_.size());
    ByteReader in(encoded);
    holdEncodedRow(in, kinds_.subspan(first_), cells.data() + first_);
    return cells;
  }

  /// An unset optional also unsets those within it, so the innermost decides.
  RowCondition whenSet(const RowCondition& test) const {
    return first_ == 0 ? test : RowCondition::isSet(first_ - 1).join(Op::kAnd, test);
  }

  /// The span of the constants' first cells, by which pages can be skipped.
  RowCondition hullOf(const std::vector<std::string>& encoded) const {
    std::uint64_t low = cellsOf(encoded.front())[first_].base;
    std::uint64_t high = low;
    for (const std::string& constant : encoded) {
      const std::uint64_t cell = cellsOf(constant)[first_].base;
      if (isAtMost(kinds_[first_], cell, low)) low = cell;
      if (isAtMost(kinds_[first_], high, cell)) high = cell;
    }
    return RowCondition::between(first_, kinds_[first_], low, high);
  }

  RowCondition equal(const std::vector<Column>& cells) const {
    RowCondition test;
    for (std::size_t column = first_; column < kinds_.size(); ++column)
      test.join(Op::kAnd, equalIn(column, cells[column]));
    return test;
  }

  RowCondition beyond(const std::vector<Column>& cells, Side side, bool orEqual) const {
    std::size_t column = kinds_.size() - 1;
    RowCondition test = beyondIn(column, cells[column], side, orEqual);
    while (column-- > first_) {
      test.join(Op::kAnd, equalIn(column, cells[column]))
          .join(Op::kOr, beyondIn(column, cells[column], side, false));
    }
    return test;
  }

  RowCondition equalIn(std::size_t column, const Column& cell) const {
    if (kinds_[column] != ColumnKind::kBytes)
      return RowCondition::between(column, kinds_[column], cell.base, cell.base);
    const std::string bytes(cell.bytes(0));
    return RowCondition::bytesBetween(column, bytes, bytes + '\0');
  }

  RowCondition beyondIn(std::size_t column, const Column& cell, Side side, bool orEqual) const {
    const ColumnKind kind = kinds_[column];
    if (kind == ColumnKind::kBytes) {
      std::string edge(cell.bytes(0));
      if (orEqual == (side == kBelow)) edge += '\0';
      return side == kBelow ? RowCondition::bytesBetween(column, "", std::move(edge))
                            : RowCondition::bytesBetween(column, std::move(edge), std::nullopt);
    }
    const std::uint64_t end = endOf(kind, side);
    std::uint64_t edge = cell.base;
    if (!orEqual) {
      if (edge == end) return RowCondition::never();
      edge = kind == ColumnKind::kReal
                 ? std::bit_cast<std::uint64_t>(
                       std::nextafter(std::bit_cast<double>(edge), std::bit_cast<double>(end)))
                 : (side == kBelow ? edge - 1 : edge + 1);
    }
    return side == kBelow ? RowCondition::between(column, kind, end, edge)
                          : RowCondition::between(column, kind, edge, end);
  }

  /// The cell of the least or greatest number of a kind.
  static std::uint64_t endOf(ColumnKind kind, Side side) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    if (kind == ColumnKind::kReal)
      return std::bit_cast<std::uint64_t>(side == kBelow ? -kInfinity : kInfinity);
    return (side == kBelow ? 0 : ~std::uint64_t{0}) ^ (kind == ColumnKind::kSigned ? kSignBit : 0);
  }

  std::span<const ColumnKind> kinds_;
  std::size_t first_ = 0;  ///< the first column that is no presence
};

/// A condition as it would be written, with the fewest parentheses.
inline std::string printCondition(const FieldCondition& condition, NameOfField nameOf) {
  using Op = RowCondition::Op;
  enum Binding : std::uint8_t { kOr, kAnd, kComparison, kCall };
  std::vector<std::pair<std::string, Binding>> operands;
  const auto take = [&](Binding least) {
    auto [text, binding] = std::move(operands.back());
    operands.pop_back();
    return binding < least ? "(" + std::move(text) + ")" : std::move(text);
  };
  for (const FieldCondition::Term& term : condition.terms) {
    if (term.isTest()) {
      operands.emplace_back(nameOf(term.field) + term.text,
                            term.text.starts_with('.') ? kCall : kComparison);
    } else if (term.op == Op::kNot) {
      operands.emplace_back("!" + take(kCall), kCall);
    } else {
      const Binding binding = term.op == Op::kAnd ? kAnd : kOr;
      const std::string right = take(binding);
      operands.emplace_back(take(binding) + (binding == kAnd ? " && " : " || ") + right, binding);
    }
  }
  return operands.back().first;
}

}  // namespace rangeline::detail
