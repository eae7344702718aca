#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/numbers.h>
#include <sqlite3.h>

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "rangeline/sql/detail/plan.hpp"
#include "rangeline/sql/detail/value_order.hpp"

namespace rangeline::detail::sql {

/// A term of a plan, with its values for one run of the scan.
class Condition {
 public:
  /// `scalar` is the type of the term's column, and `argument` is what `xFilter` got for the term.
  static absl::StatusOr<Condition> read(const Term& term, const Scalar& scalar,
                                        sqlite3_value* argument) {
    Condition condition(term, scalar);
    condition.isConstant_ = term.isLiteral || sqlite3_value_frombind(argument) != 0;
    if (term.op == Op::kIsNull) {
      condition.operands_.emplace_back();
    } else {
      RANGELINE_DETAIL_TRY(term.op == Op::kIn ? condition.addList(argument)
                                              : condition.add(argument));
    }
    return condition;
  }

  const Term& term() const { return term_; }
  /// The one value that the column is compared with, or the values of an IN that are not null.
  const std::vector<SqlValue>& operands() const { return operands_; }
  /// Whether the operands come from no column.
  bool isConstant() const { return isConstant_; }

  /// Whether a row with `value` in the column satisfies a term that the table checks.
  absl::StatusOr<bool> holds(const SqlValue& value) const {
    absl::Status problem;
    const bool result = test(value, problem);
    if (!problem.ok()) return problem;
    return result;
  }

 private:
  Condition(const Term& term, const Scalar& scalar) : term_(term), scalar_(scalar) {}

  auto isBelow(absl::Status& problem) const {
    return [this, &problem](const SqlValue& a, const SqlValue& b) {
      return std::is_lt(compareAs(scalar_, a, b, problem));
    };
  }

  /// Makes a number of `text` if it looks like one, as a comparison with a numeric column does.
  /// `sqlite3_value_numeric_type` would change the operand, and crashes on a copy in SQLite 3.53.
  static SqlValue convertText(sqlite3_value* operand, SqlValue text) {
    // SQLite writes an infinity as Inf, but does not read it.
    if (!Decimal::of(text) || trimmed(text.bytes).ends_with("nf")) return text;
    std::int64_t integer = 0;
    return absl::SimpleAtoi(toAbsl(text.bytes), &integer)
               ? SqlValue::ofInteger(integer)
               : SqlValue::ofReal(sqlite3_value_double(operand));
  }

  absl::Status add(sqlite3_value* operand) {
    std::optional<SqlValue> value = copyValue(operand);
    if (!value) return resourceExhausted("out of memory");
    if (value->type == SQLITE_TEXT && scalar_.isPlainNumber()) {
      value = convertText(operand, *std::move(value));
    }
    if (term_.isChecked) {
      RANGELINE_DETAIL_ASSIGN(value, readOperand(scalar_, *std::move(value)));
    }
    operands_.push_back(*std::move(value));
    return absl::OkStatus();
  }

  absl::Status addList(sqlite3_value* list) {
    sqlite3_value* item = nullptr;
    int code = sqlite3_vtab_in_first(list, &item);
    for (; code == SQLITE_OK; code = sqlite3_vtab_in_next(list, &item)) {
      if (sqlite3_value_type(item) != SQLITE_NULL) RANGELINE_DETAIL_TRY(add(item));
    }
    if (code != SQLITE_DONE) return unavailable("cannot read a list: {}", sqlite3_errstr(code));
    absl::Status problem;
    if (term_.isChecked) std::sort(operands_.begin(), operands_.end(), isBelow(problem));
    return problem;
  }

  bool test(const SqlValue& value, absl::Status& problem) const {
    const bool isNull = value.type == SQLITE_NULL;
    if (term_.op == Op::kIn) {
      return !isNull &&
             std::binary_search(operands_.begin(), operands_.end(), value, isBelow(problem));
    }
    const SqlValue& operand = operands_.front();
    if (isNull || operand.type == SQLITE_NULL) {
      return term_.op == (value.type == operand.type ? Op::kIs : Op::kIsNot);
    }
    const std::partial_ordering order = compareAs(scalar_, value, operand, problem);
    switch (term_.op) {
      case Op::kAbove:
        return std::is_gt(order);
      case Op::kAtLeast:
        return std::is_gteq(order);
      case Op::kBelow:
        return std::is_lt(order);
      case Op::kAtMost:
        return std::is_lteq(order);
      case Op::kNotEqual:
      case Op::kIsNot:
        return std::is_neq(order);
      default:
        return std::is_eq(order);
    }
  }

  Term term_;
  Scalar scalar_;
  std::vector<SqlValue> operands_;
  bool isConstant_ = false;
};

using Conditions = std::vector<Condition>;

}  // namespace rangeline::detail::sql
