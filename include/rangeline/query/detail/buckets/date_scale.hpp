#pragma once

#include <absl/time/civil_time.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "rangeline/query/detail/buckets/bucket_rule.hpp"
#include "rangeline/query/detail/totals/totals_plan.hpp"

namespace rangeline::detail {

/// Counts the encoded dates of an index in days or months since January 1970. A date is encoded as
/// its year, and then 16 bits for its month and day (see `StoredAs`), so most ordinals are no date.
class DateScale {
 public:
  /// `form` is `kCivilDay` or `kYearMonthDay`.
  explicit DateScale(RangeScale::Form form)
      : yearBits_(form == RangeScale::Form::kCivilDay ? 64 : 16),
        dayBits_(form == RangeScale::Form::kCivilDay ? 5 : 8) {}

  /// The size of an encoded date.
  std::size_t bytes() const { return (yearBits_ + kWithinYearBits) / 8; }

  /// The last day that is at or below `ordinal`, or else the type's first.
  Int128 dayAt(Ordinal ordinal) const {
    const Int128 january =
        12 * (static_cast<Int128>(ordinal >> kWithinYearBits) + leastYear() - 1970);
    const int month = static_cast<std::uint16_t>(ordinal) >> dayBits_;
    const int day = static_cast<std::uint16_t>(ordinal) & ((1 << dayBits_) - 1);
    const Int128 nextMonth = firstDayOf(january + std::min(month, 12));
    const bool isMonth = month >= 1 && month <= 12;
    const Int128 next =
        isMonth ? std::min(firstDayOf(january + month - 1) + day, nextMonth) : nextMonth;
    return std::max(next - 1, leastDay());
  }

  /// The ordinal of a day, or of the type's first. Past the type's last, it is above all ordinals.
  Ordinal ordinalAt(Int128 day) const {
    const auto [cycles, date] = inCycle(std::max(day, leastDay()));
    const auto years = static_cast<Ordinal>(cycles * kCycleYears + date.year() - leastYear());
    if (years >> yearBits_ != 0) return Ordinal{1} << 8 * bytes();
    return years << kWithinYearBits | static_cast<unsigned>(date.month() << dayBits_ | date.day());
  }

  /// The ordinal of the first day that is at or above `ordinal`.
  Ordinal roundUp(Ordinal ordinal) const {
    const Int128 day = dayAt(ordinal);
    return ordinalAt(ordinalAt(day) >= ordinal ? day : day + 1);
  }

  /// The last day that the type holds.
  Int128 lastDay() const { return firstDayOf(12 * (-leastYear() - 1970)) - 1; }

  static Int128 monthOf(Int128 day) {
    const auto [cycles, date] = inCycle(day);
    return cycles * kCycleMonths + (absl::CivilMonth(date) - absl::CivilMonth(1970));
  }

  static Int128 firstDayOf(Int128 month) {
    const Int128 cycles = floorDivide(month, kCycleMonths);
    const absl::CivilDay first =
        absl::CivilMonth(1970) + static_cast<std::int64_t>(month - cycles * kCycleMonths);
    return cycles * kCycleDays + (first - absl::CivilDay(1970));
  }

 private:
  static constexpr int kWithinYearBits = 16;
  // The calendar repeats after these. Counting whole cycles apart keeps abseil from overflowing.
  static constexpr Int128 kCycleYears = 400;
  static constexpr Int128 kCycleMonths = 12 * kCycleYears;
  static constexpr Int128 kCycleDays = 146'097;

  /// A day as a date in the cycle that starts in 1970, and how many cycles later it is.
  struct CycleDay {
    Int128 cycles;
    absl::CivilDay date;
  };

  static CycleDay inCycle(Int128 day) {
    const Int128 cycles = floorDivide(day, kCycleDays);
    return {cycles, absl::CivilDay(1970) + static_cast<std::int64_t>(day - cycles * kCycleDays)};
  }

  Int128 leastYear() const { return -(Int128{1} << (yearBits_ - 1)); }
  Int128 leastDay() const { return firstDayOf(12 * (leastYear() - 1970)); }

  int yearBits_;
  int dayBits_;
};

}  // namespace rangeline::detail
