#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "rangeline/rows/row_condition.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

RowCondition RowCondition::never() { return {{Step()}}; }

RowCondition RowCondition::between(std::size_t column, ColumnKind kind, std::uint64_t low,
                                   std::uint64_t high) {
  if (!isAtMost(kind, low, high)) return never();
  return RowCondition{{{Op::kBetween, column, {kind}, low, high}}};
}

RowCondition RowCondition::bytesBetween(std::size_t column, std::string from,
                                        std::optional<std::string> to) {
  Step step{.op = Op::kBytesBetween, .column = column, .kinds = {ColumnKind::kBytes}};
  step.texts.push_back(std::move(from));
  if (to) step.texts.push_back(*std::move(to));
  return {{std::move(step)}};
}

void RowCondition::append(const RowCondition& other, std::size_t firstColumn) {
  for (const Step& step : other.steps) steps.emplace_back(step).column += firstColumn;
}

RowCondition& RowCondition::join(Op op, const RowCondition& other) {
  const bool isFirst = steps.empty();
  append(other);
  if (!isFirst) steps.push_back({op});
  return *this;
}

bool RowCondition::fits(std::span<const ColumnKind> kinds) const {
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

bool RowCondition::hasOperands(const Step& step) {
  const ColumnKind kind = step.kinds.front();
  if (step.op == Op::kBetween)
    return kind != ColumnKind::kBytes && isAtMost(kind, step.low, step.high);
  return step.op == Op::kAmong || (kind == ColumnKind::kBytes && !step.texts.empty());
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
