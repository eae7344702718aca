#pragma once

#include <absl/time/civil_time.h>
#include <absl/time/time.h>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "rangeline/codec/key_codec.hpp"
#include "rangeline/query/detail/fit.hpp"

// What `Buckets` asks for, what an index counts in, and the rule that the two make.

namespace rangeline::detail {

/// The type of the distance between two `R`s.
template <class R>
struct BucketWidthOf {};
template <Number R>
struct BucketWidthOf<R> : std::conditional<Real<R>, double, std::int64_t> {};
template <Duration R>
struct BucketWidthOf<R> : std::type_identity<R> {};
template <TimePoint R>
struct BucketWidthOf<R> : std::type_identity<typename R::duration> {};
template <>
struct BucketWidthOf<absl::Time> : std::type_identity<absl::Duration> {};
template <>
struct BucketWidthOf<absl::Duration> : std::type_identity<absl::Duration> {};
template <>
struct BucketWidthOf<absl::CivilDay> : std::type_identity<absl::Duration> {};
template <>
struct BucketWidthOf<std::chrono::year_month_day> : std::type_identity<std::chrono::days> {};

template <class R>
concept Date = std::same_as<R, absl::CivilDay> || std::same_as<R, std::chrono::year_month_day>;

template <class R>
using BucketWidth = typename BucketWidthOf<R>::type;

/// A number, a duration, a time or a date.
template <class R>
concept Measurable = requires { typename BucketWidth<R>; };

/// A number or a duration.
template <class W>
concept Distance = Number<W> || Duration<W> || std::same_as<W, absl::Duration>;

/// What a number, a duration, a time or a date counts.
struct CountUnit {
  enum class Kind : std::uint8_t { kNumber, kDuration, kSystemTime, kOtherTime, kDate };

  Kind kind = Kind::kNumber;
  /// The length of one count, in seconds.
  std::int64_t numerator = 1;
  std::int64_t denominator = 1;
};

inline constexpr std::int64_t kHourSeconds = 3600;
inline constexpr std::int64_t kDaySeconds = 86'400;
inline constexpr CountUnit kDateUnit{CountUnit::Kind::kDate, kDaySeconds};

/// The counts of an `absl::Time` or an `absl::Duration` in one second.
inline constexpr std::int64_t kAbslTicks = 4'000'000'000;

/// A number, a duration, a time or a date of any type, exactly.
struct Quantity {
  CountUnit unit = {};
  bool isReal = false;
  Int128 integer = 0;
  double real = 0;

  template <Measurable T>
  static Quantity of(const T& value) {
    if constexpr (std::same_as<T, float>) {
      // One that needs over six digits was computed, as 1.0F / 4096 is, and not written.
      const bool isWritten = fmt::to_string(value) == fmt::format("{:g}", value);
      return of(isWritten ? asWritten(value) : double{value});
    } else if constexpr (Real<T>) {
      return {.isReal = true, .real = value};
    } else if constexpr (Integer<T>) {
      return {.integer = value};
    } else if constexpr (Duration<T>) {
      Quantity made = of(value.count());
      made.unit = {CountUnit::Kind::kDuration, T::period::num, T::period::den};
      return made;
    } else if constexpr (TimePoint<T>) {
      Quantity made = of(value.time_since_epoch());
      made.unit.kind = std::same_as<typename T::clock, std::chrono::system_clock>
                           ? CountUnit::Kind::kSystemTime
                           : CountUnit::Kind::kOtherTime;
      return made;
    } else if constexpr (std::same_as<T, absl::CivilDay>) {
      // A count of days from so far a year would overflow, so it stands for an infinity.
      constexpr std::int64_t kFarthestYear = std::int64_t{1} << 52;
      if (value.year() < -kFarthestYear || value.year() > kFarthestYear)
        return {kDateUnit, true, 0, std::numeric_limits<double>::infinity()};
      return {.unit = kDateUnit, .integer = value - absl::CivilDay(1970)};
    } else if constexpr (std::same_as<T, std::chrono::year_month_day>) {
      return of(absl::CivilDay(int{value.year()}, unsigned{value.month()}, unsigned{value.day()}));
    } else if constexpr (std::same_as<T, absl::Duration>) {
      Quantity made = of(absl::UnixEpoch() + value);
      made.unit.kind = CountUnit::Kind::kDuration;
      return made;
    } else {
      const auto [seconds, ticks] = StoredAs<absl::Time>::from(value);
      return {{CountUnit::Kind::kSystemTime, 1, kAbslTicks},
              value == absl::InfinitePast() || value == absl::InfiniteFuture(),
              Int128{seconds} * kAbslTicks + ticks - 1,
              std::numeric_limits<double>::infinity()};
    }
  }
};

/// What buckets are counted in, if not in the index's own unit. These numbers cross the wire.
enum class Calendar : std::uint8_t { kNone, kDays, kMonths, kHours };

/// What a `Buckets` holds.
struct BucketSpec {
  Quantity width = {};
  std::optional<Quantity> origin = {};
  Calendar calendar = Calendar::kNone;
  absl::TimeZone zone = {};
  bool keepsEmpty = false;
  absl::Duration shift = {};
};

/// How the range values of an index are encoded, and what they count.
struct RangeScale {
  /// These numbers cross the wire.
  enum class Form : std::uint8_t { kUnsigned, kSigned, kReal, kTime, kCivilDay, kYearMonthDay };

  Form form = Form::kSigned;
  std::uint64_t bytes = kWordBytes;  ///< of an encoded number
  CountUnit unit = {};

  bool isOfDates() const { return form >= Form::kCivilDay; }

  template <Measurable R>
  static RangeScale of() {
    static_assert(!HostCoded<R, KeyCodec>,
                  "a type with its own KeyCodec cannot be cut into buckets");
    if constexpr (Number<R>) {
      return {Real<R>               ? Form::kReal
              : std::is_signed_v<R> ? Form::kSigned
                                    : Form::kUnsigned,
              sizeof(R)};
    } else if constexpr (Duration<R> || TimePoint<R>) {
      RangeScale scale = of<typename R::rep>();
      scale.unit = Quantity::of(R()).unit;
      return scale;
    } else if constexpr (Date<R>) {
      return {std::same_as<R, absl::CivilDay> ? Form::kCivilDay : Form::kYearMonthDay, kWordBytes,
              kDateUnit};
    } else {
      return {Form::kTime, kWordBytes, {Quantity::of(R()).unit.kind, 1, 1'000'000'000}};
    }
  }
};

/// Cuts the encoded range values of one index into buckets; see bucket_edges.hpp.
struct BucketRule {
  RangeScale scale = {};
  /// Hours, days or months, by the calendar. Otherwise the index's own counts, which for `kTime`
  /// are nanoseconds, for dates days, and for `kReal` the bits of a double.
  std::uint64_t width = 1;
  std::uint64_t origin = 0;  ///< as `width`; but for reals, it is below it
  Calendar calendar = Calendar::kNone;
  absl::TimeZone zone = {};
  bool keepsEmpty = false;
  /// The seconds by which a calendar's buckets start later on the local clock.
  std::int64_t shift = 0;

  /// The greatest length of one of the calendar's periods.
  std::int64_t periodSeconds() const {
    return calendar == Calendar::kHours ? kHourSeconds
                                        : kDaySeconds * (calendar == Calendar::kMonths ? 31 : 1);
  }
};

}  // namespace rangeline::detail
