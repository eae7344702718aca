#pragma once

#include <absl/status/statusor.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/query/detail/buckets/buckets.hpp"

// Checks that the buckets which were asked for suit an index, and puts them in its units.

namespace rangeline::detail {

inline Int128 floorDivide(Int128 number, Int128 divisor) {
  // Division of 128 bits is a call, and several times slower.
  if (((number | divisor) >> 64) == 0)
    return static_cast<std::uint64_t>(number) / static_cast<std::uint64_t>(divisor);
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

/// How many of `unit` make `quantity`, rounded.
inline double realCount(const Quantity& quantity, const CountUnit& unit) {
  const double count = quantity.isReal ? quantity.real : static_cast<double>(quantity.integer);
  const Int128 times = Int128{quantity.unit.numerator} * unit.denominator;
  const Int128 over = Int128{quantity.unit.denominator} * unit.numerator;
  return times == over ? count : count * static_cast<double>(times) / static_cast<double>(over);
}

/// How many of `unit` make `quantity`, if that is a whole number.
inline std::optional<Int128> wholeCount(const Quantity& quantity, const CountUnit& unit) {
  if (quantity.isReal) {
    const double count = realCount(quantity, unit);
    if (!(std::abs(count) < 0x1p100) || count != std::floor(count)) return std::nullopt;
    return static_cast<Int128>(count);
  }
  const CountUnit& own = quantity.unit;
  const std::int64_t numerators = std::gcd(own.numerator, unit.numerator);
  const std::int64_t denominators = std::gcd(own.denominator, unit.denominator);
  const Int128 times = Int128{own.numerator / numerators} * (unit.denominator / denominators);
  const Int128 over = Int128{own.denominator / denominators} * (unit.numerator / numerators);
  if (quantity.integer % over != 0 || !(std::abs(realCount(quantity, unit)) < 0x1p120))
    return std::nullopt;
  return quantity.integer / over * times;
}

inline constexpr std::int64_t kMostShiftSeconds = 366 * kDaySeconds;

/// Whether a rule cuts every value of its scale. One from another process is checked too.
inline bool isSound(const BucketRule& rule) {
  using Form = RangeScale::Form;
  const RangeScale& scale = rule.scale;
  if (static_cast<std::int64_t>(rule.width) <= 0 || scale.form > Form::kYearMonthDay ||
      scale.bytes == 0 || scale.bytes > kWordBytes || rule.calendar > Calendar::kHours ||
      rule.shift < -kMostShiftSeconds || rule.shift > kMostShiftSeconds) {
    return false;
  }
  if (scale.form == Form::kReal) {
    return rule.calendar == Calendar::kNone && scale.bytes % sizeof(float) == 0 &&
           std::isfinite(std::bit_cast<double>(rule.width)) &&
           std::isfinite(std::bit_cast<double>(rule.origin));
  }
  return rule.origin < rule.width && (rule.calendar == Calendar::kNone ||
                                      (rule.width <= std::numeric_limits<int>::max() &&
                                       scale.unit.numerator > 0 && scale.unit.denominator > 0));
}

inline absl::Status checkUnits(const BucketSpec& spec, const RangeScale& scale) {
  using Kind = CountUnit::Kind;
  if (spec.calendar == Calendar::kHours) {
    if (scale.isOfDates())
      return invalidArgument("an index of dates has no hours; use Buckets::days");
    if (spec.width.integer <= 0 || 24 % spec.width.integer != 0)
      return invalidArgument("the number of hours must divide 24");
  }
  if (spec.shift != absl::ZeroDuration() && scale.unit.kind == Kind::kNumber)
    return invalidArgument(
        "an index of numbers is not shifted by a duration; use Buckets::every(width, origin)");
  if (spec.calendar != Calendar::kNone) {
    if (scale.isOfDates() ||
        (scale.unit.kind == Kind::kSystemTime && scale.form != RangeScale::Form::kReal))
      return absl::OkStatus();
    return invalidArgument(
        "hours, days, weeks and months need an index of absl::Time, of dates, or of system times "
        "in whole ticks; for any other, use Buckets::every(width)");
  }
  const bool isOfNumbers = scale.unit.kind == Kind::kNumber;
  if (isOfNumbers != (spec.width.unit.kind == Kind::kNumber)) {
    return invalidArgument("a bucket's width must be a {}, to suit the index",
                           isOfNumbers ? "number" : "duration");
  }
  if (spec.origin && spec.origin->unit.kind != scale.unit.kind)
    return invalidArgument("the buckets' origin must be of the index's own kind, to suit it");
  return absl::OkStatus();
}

inline absl::StatusOr<BucketRule> ruleFor(const BucketSpec& spec, const RangeScale& scale) {
  RANGELINE_DETAIL_TRY(checkUnits(spec, scale));
  BucketRule rule{
      .scale = scale, .calendar = spec.calendar, .zone = spec.zone, .keepsEmpty = spec.keepsEmpty};
  // A date is the same in every zone, and a time that counts whole days is a date.
  if (scale.isOfDates() || scale.unit.numerator / scale.unit.denominator >= kDaySeconds)
    rule.zone = absl::UTCTimeZone();
  const CountUnit unit = spec.calendar == Calendar::kNone ? scale.unit : CountUnit();
  const Quantity origin = spec.origin.value_or(Quantity{unit});
  const double roughWidth = realCount(spec.width, unit);
  if (!(roughWidth > 0) || !std::isfinite(roughWidth))
    return invalidArgument("a bucket's width must be finite and above zero");
  if (!std::isfinite(realCount(origin, unit)))
    return invalidArgument("the buckets' origin must be finite");
  if (absl::AbsDuration(spec.shift) > absl::Seconds(kMostShiftSeconds))
    return invalidArgument("the buckets' shift must be at most a year");
  const Quantity shift = Quantity::of(spec.shift);
  if (scale.form == RangeScale::Form::kReal) {
    rule.width = std::bit_cast<std::uint64_t>(roughWidth);
    const double start = realCount(origin, unit);
    rule.origin =
        std::bit_cast<std::uint64_t>(shift.integer == 0 ? start : start + realCount(shift, unit));
    return rule;
  }
  const char* const units = scale.form == RangeScale::Form::kTime ? "nanoseconds"
                            : scale.isOfDates()                   ? "days"
                                                                  : "the index's units";
  const std::optional<Int128> width = wholeCount(spec.width, unit);
  if (!width || *width > std::numeric_limits<std::int64_t>::max())
    return invalidArgument("a bucket's width must be a whole number of {}, below 2^63", units);
  std::optional<Int128> start = wholeCount(origin, unit);
  if (!start) return invalidArgument("the buckets' origin must be a whole number of {}", units);
  const bool isLocal = spec.calendar != Calendar::kNone;
  const std::optional<Int128> later =
      wholeCount(shift, isLocal && !scale.isOfDates() ? CountUnit() : scale.unit);
  if (!later) {
    return invalidArgument("the buckets' shift must be a whole number of {}",
                           isLocal && !scale.isOfDates() ? "seconds" : units);
  }
  if (isLocal) rule.shift = absl::ToInt64Seconds(spec.shift);
  if (!isLocal) *start += *later;
  rule.width = static_cast<std::uint64_t>(*width);
  rule.origin = static_cast<std::uint64_t>(*start - floorDivide(*start, *width) * *width);
  return rule;
}

}  // namespace rangeline::detail
