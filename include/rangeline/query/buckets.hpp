#pragma once

#include <absl/time/time.h>

#include <chrono>
#include <concepts>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/advice.hpp"
#include "rangeline/query/detail/buckets/buckets.hpp"

namespace rangeline {

/// How to cut a range index into half-open buckets, wherever a width is taken. An immutable value.
/// One that does not suit the index, such as months on an index of numbers, is `InvalidArgument`
/// when it is used.
class [[nodiscard]] Buckets {
 public:
  /// Buckets of one width, of which one starts at zero, or for times in 1970. The width is a number
  /// for an index of numbers, and otherwise a duration. It is above zero, and a whole number of the
  /// index's units.
  static Buckets every(const detail::Distance auto& width) {
    return Buckets({detail::Quantity::of(width)});
  }
  /// Buckets of one width, of which one starts at `origin`, a value of the index's kind.
  static Buckets every(const detail::Distance auto& width, const detail::Measurable auto& origin) {
    return Buckets({detail::Quantity::of(width), detail::Quantity::of(origin)});
  }

  /// Buckets of `n` hours by the clock in `zone`, of which one starts at midnight, for an index of
  /// times. `n` divides 24. A start that the clock skips is the next instant, and one that it
  /// repeats is the first.
  static Buckets hours(absl::TimeZone zone, int n = 1) {
    return Buckets({detail::Quantity::of(n), {}, detail::Calendar::kHours, zone});
  }

  /// Buckets of `n` days in `zone`, counted from 1970-01-01, for an index of times or dates. A day
  /// starts at its first instant, so it may have 23 or 25 hours. For dates, `sys_days`
  /// among them, the zone does not matter.
  static Buckets days(absl::TimeZone zone, int n = 1) {
    return Buckets({detail::Quantity::of(n), {}, detail::Calendar::kDays, zone});
  }
  /// Weeks in `zone`, which start on Monday.
  static Buckets weeks(absl::TimeZone zone) {
    constexpr int kFirstMonday = 4;  // days after 1970-01-01
    return Buckets({detail::Quantity::of(7), detail::Quantity::of(kFirstMonday),
                    detail::Calendar::kDays, zone});
  }
  /// Buckets of `n` months in `zone`, counted from January 1970. With 3 they are quarters.
  static Buckets months(absl::TimeZone zone, int n = 1) {
    return Buckets({detail::Quantity::of(n), {}, detail::Calendar::kMonths, zone});
  }

  /// The same buckets, each of which starts `by` later on the local clock, or earlier if that is
  /// negative. `days(newYork).shiftedBy(absl::Hours(17))` are trading days, and
  /// `weeks(zone).shiftedBy(absl::Hours(-24))` start on Sunday.
  Buckets shiftedBy(absl::Duration by) const {
    Buckets shifted = *this;
    shifted.spec_.shift += by;
    return shifted;
  }
  /// As above.
  template <std::integral Rep, class Period>
  Buckets shiftedBy(std::chrono::duration<Rep, Period> by) const {
    return shiftedBy(absl::Seconds(by.count()) * Period::num / Period::den);
  }

  RANGELINE_DETAIL_REFUSE(Buckets shiftedBy(...) const,
                          "shiftedBy takes a duration, such as absl::Hours(17)");

  /// The same buckets, and totals also give the empty ones: every bucket that holds a value within
  /// the query's bounds. At an open end they run from its first row, or to its last. By key, they
  /// are given for the keys of which it returns a row. None is given where rows were not read:
  /// below a cutoff, before a page token or a key's last rows, or past the limit.
  Buckets withEmpty() const {
    Buckets filled = *this;
    filled.spec_.keepsEmpty = true;
    return filled;
  }

 private:
  friend struct detail::Access;

  explicit Buckets(const detail::BucketSpec& spec) : spec_(spec) {}
  const detail::BucketSpec& internals() const { return spec_; }

  detail::BucketSpec spec_;
};

namespace detail {

/// A `Buckets` or a width, as the argument that cuts an index of `R`.
template <Measurable R>
struct BucketsOn {
  BucketSpec spec;

  BucketsOn(const Buckets& buckets) : spec(Access::internals(buckets)) {}
  template <class Width>
    requires std::convertible_to<Width, BucketWidth<R>> ||
             (Distance<Width> && !Number<Width> && !Number<R>)
  BucketsOn(const Width& width) {
    if constexpr (Distance<Width>) {
      spec.width = Quantity::of(width);
    } else {
      spec.width = Quantity::of(static_cast<BucketWidth<R>>(width));
    }
  }
};

/// `BucketsOn`, from which `R` is not deduced.
template <class R>
using BucketsArgument = std::type_identity_t<BucketsOn<R>>;

}  // namespace detail
}  // namespace rangeline
