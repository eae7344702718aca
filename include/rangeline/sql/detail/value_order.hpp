#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/numbers.h>

#include <cmath>
#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/sql/detail/canonical_time.hpp"

// How the values of a column compare where SQLite's own rules would be wrong. The collations and
// the table's own checks both use this order.

namespace rangeline::detail::sql {

/// Whether `number` is a REAL beyond the INTEGERs, which is what SQLite makes of a longer literal.
inline bool isRoundedInteger(const Decimal& number) {
  const Int128 whole = number.scaled(0);
  return number.isReal() && (whole > std::numeric_limits<std::int64_t>::max() ||
                             whole < std::numeric_limits<std::int64_t>::min());
}

/// Fails if `exact` is so near to a `rounded` number that the lost digits would decide their order.
inline absl::Status checkRounding(const Decimal& rounded, const Decimal& exact) {
  if (exact.isReal() || !isRoundedInteger(rounded)) return absl::OkStatus();
  // SQLite keeps 15 digits of a REAL that it turns into text.
  constexpr double kPrecision = 1e-14;
  const Int128 whole = exact.scaled(0);
  const auto near = static_cast<double>(rounded.scaled(0));
  if (whole == static_cast<std::int64_t>(whole) ||
      std::abs(static_cast<double>(whole) / near - 1) > kPrecision) {
    return absl::OkStatus();
  }
  return invalidArgument(
      "SQLite has rounded a number to {}, which cannot be told from {}; write a whole number "
      "beyond 9223372036854775807 in quotes, or bind it as text",
      near, whole);
}

/// Orders two values that are not null as a column of type `scalar` does. The order is total. If
/// it has no meaning for these two, `problem` is set to the cause.
inline std::partial_ordering compareAs(const Scalar& scalar, const SqlValue& a, const SqlValue& b,
                                       absl::Status& problem) {
  const auto timeOf = [&](const SqlValue& value, const std::optional<Decimal>& ticks) {
    if (ticks) return canonicalTime(*ticks, scalar.period);
    if (hasCanonicalPattern(value.bytes)) return value.bytes;
    absl::StatusOr<std::string> time = readTime(value.bytes);
    problem.Update(time.status());
    return std::move(time).value_or(value.bytes);
  };
  if (scalar.isTimeText()) return timeOf(a, std::nullopt) <=> timeOf(b, std::nullopt);
  if (a.isNumber() && b.isNumber()) return compareValues(a, b);

  const std::optional<Decimal> first = Decimal::of(a);
  const std::optional<Decimal> second = Decimal::of(b);
  if (first && second) {
    problem.Update(checkRounding(*first, *second));
    problem.Update(checkRounding(*second, *first));
    return compare(*first, *second);
  }
  if (scalar.unit == Unit::kTicksSinceEpoch) return timeOf(a, first) <=> timeOf(b, second);
  if (first || second) return second.has_value() <=> first.has_value();
  return a.bytes <=> b.bytes;
}

inline absl::StatusOr<SqlValue> readTimeOperand(const SqlValue& value) {
  if (value.type == SQLITE_BLOB) return invalidArgument("a BLOB is not a time");
  // Four digits are read as a year, which a number such as 3600 is unlikely to be.
  const bool isUnlikelyYear = value.type == SQLITE_INTEGER && value.integer >= 1000 &&
                              value.integer <= 9999 && std::abs(value.integer - 2000) > 100;
  const std::string text = value.type == SQLITE_TEXT      ? value.bytes
                           : value.type == SQLITE_INTEGER ? fmt::to_string(value.integer)
                                                          : fmt::format("{:#}", value.real);
  if (isUnlikelyYear) return ambiguousTime(quote(text));
  RANGELINE_DETAIL_ASSIGN(std::string time, readTime(text));
  return SqlValue::ofText(std::move(time));
}

/// Prepares a value for many calls of `compareAs`, or says why it cannot be compared.
inline absl::StatusOr<SqlValue> readOperand(const Scalar& scalar, SqlValue value) {
  if (value.type == SQLITE_NULL) return value;
  if (scalar.isTimeText()) return readTimeOperand(value);
  if (!Decimal::of(value)) {
    if (scalar.unit == Unit::kTicksSinceEpoch) return readTimeOperand(value);
    if (scalar.unit == Unit::kNone) return value;
    return invalidArgument("{} is not a number; a duration is a number of ticks of {}/{} s",
                           quote(value.bytes), scalar.period.numerator, scalar.period.denominator);
  }
  if (std::int64_t integer = 0;
      value.type == SQLITE_TEXT && absl::SimpleAtoi(toAbsl(value.bytes), &integer)) {
    return SqlValue::ofInteger(integer);
  }
  if (scalar.isFloat() && value.isNumber()) {
    // A host that binds a float has widened it to a double, and still means that float.
    const auto narrow = static_cast<float>(
        value.type == SQLITE_FLOAT ? value.real : static_cast<double>(value.integer));
    if (std::is_eq(compareValues(SqlValue::ofReal(narrow), value)))
      return SqlValue::ofReal(asWritten(narrow));
  }
  return value;
}

}  // namespace rangeline::detail::sql
