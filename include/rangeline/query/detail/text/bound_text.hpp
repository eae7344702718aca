#pragma once

#include <absl/numeric/int128.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/time/civil_time.h>
#include <absl/time/time.h>

#include <chrono>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/query/detail/fit.hpp"
#include "rangeline/query/detail/text/text_parsers.hpp"
#include "rangeline/query/detail/text/text_scanning.hpp"

namespace rangeline::detail {

/// How text becomes a `T`: the `kExpected` form, and `parse`, which gives nothing for other text.
/// Some types also have `whyNot`, which gives the cause of a near miss.
template <class T>
struct BoundText {
  static_assert(kNever<T>,
                "parseBound reads numbers, bool, strings, times, dates and durations. Parse this "
                "type yourself, and pass the value as the bound.");
};

template <>
struct BoundText<std::string> {
  static constexpr std::string_view kExpected = "text";
  static std::optional<Fit<std::string>> parse(std::string_view text) {
    return {{std::string(text)}};
  }
};

template <>
struct BoundText<bool> {
  static constexpr std::string_view kExpected = "true or false";
  static std::optional<Fit<bool>> parse(std::string_view text) {
    const absl::string_view word = toAbsl(trimmed(text));
    // A web form sends "on" for a ticked box.
    Fit<bool> truth{absl::EqualsIgnoreCase(word, "on")};
    const bool isRead =
        truth.value || absl::EqualsIgnoreCase(word, "off") || absl::SimpleAtob(word, &truth.value);
    return isRead ? std::optional(truth) : std::nullopt;
  }
};

template <Integer T>
struct BoundText<T> {
  static constexpr std::string_view kExpected = "a whole number such as 42";
  static std::string_view whyNot(std::string_view text) { return whyNotNumber(text); }
  static std::optional<Fit<T>> parse(std::string_view text) {
    const std::optional<Int128> number = parseInteger(text);
    return number ? std::optional(fitInteger<T>(*number)) : std::nullopt;
  }
};

template <class T>
  requires SignedWide<T> || UnsignedWide<T>
struct BoundText<T> {
  static constexpr std::string_view kExpected = "a whole number of at most 128 bits, such as 42";
  static std::string_view whyNot(std::string_view text) { return whyNotNumber(text); }
  static std::optional<Fit<T>> parse(std::string_view text) {
    const std::optional<std::string> digits = plainInteger(text);
    if (!digits) return std::nullopt;
    if (absl::uint128 number = 0; UnsignedWide<T> && absl::SimpleAtoi(*digits, &number)) {
      return Fit<T>{static_cast<T>(number)};
    }
    absl::int128 number = 0;
    if (!absl::SimpleAtoi(*digits, &number)) return std::nullopt;
    return fitPart<T>(static_cast<Int128>(number));
  }
};

template <Real T>
struct BoundText<T> {
  static constexpr std::string_view kExpected = "a number such as 2.5";
  static std::string_view whyNot(std::string_view text) { return whyNotNumber(text); }
  static std::optional<Fit<T>> parse(std::string_view text) {
    // Rounded to T, so that the text "0.1" finds the float that was written as 0.1.
    double number = 0;
    if (!absl::SimpleAtod(toAbsl(text), &number) || std::isnan(number)) return std::nullopt;
    return Fit<T>{static_cast<T>(number)};
  }
};

template <>
struct BoundText<absl::Time> {
  static constexpr std::string_view kExpected =
      "an RFC 3339 time such as 2018-02-01T09:30:00Z, or a date such as 2018-02-01";
  static std::string_view whyNot(std::string_view text) { return whyNotTime(text); }
  static Fit<absl::Time> fitTime(absl::Time time) { return {time}; }
  static std::optional<Fit<absl::Time>> parse(std::string_view text) {
    const std::optional<absl::Time> time = parseTime(text);
    return time ? std::optional(fitTime(*time)) : std::nullopt;
  }
};

template <>
struct BoundText<absl::CivilDay> : BoundText<absl::Time> {
  static std::optional<Fit<absl::CivilDay>> parse(std::string_view text) {
    const std::optional<absl::Time> time = parseTime(text);
    if (!time) return std::nullopt;
    const absl::CivilDay day = absl::ToCivilDay(*time, absl::UTCTimeZone());
    return {{day, absl::FromCivil(day, absl::UTCTimeZone()) == *time ? 0 : 1}};
  }
};

/// `duration` as a count of ticks of `numerator / denominator` seconds.
template <Integer T>
Fit<T> fitTicks(absl::Duration duration, std::uint64_t numerator, std::uint64_t denominator) {
  constexpr std::uint64_t kQuartersInSecond = 4'000'000'000;
  const auto [seconds, ticks] = StoredAs<absl::Time>::from(absl::UnixEpoch() + duration);
  if (absl::AbsDuration(duration) == absl::InfiniteDuration())
    return fitInteger<T>(seconds < 0 ? -kBeyondIntegers : kBeyondIntegers);
  const std::uint64_t common = std::gcd(denominator, kQuartersInSecond);
  const Int128 quarters = Int128{seconds} * kQuartersInSecond + ticks - 1;
  return fitQuotient<T>(quarters * (denominator / common),
                        Int128{numerator} * (kQuartersInSecond / common));
}

template <Duration D>
Fit<D> fitDuration(absl::Duration duration) {
  if constexpr (Real<typename D::rep>) {
    return {std::chrono::duration_cast<D>(
        std::chrono::duration<double>(absl::ToDoubleSeconds(duration)))};
  } else {
    const auto count = fitTicks<typename D::rep>(duration, D::period::num, D::period::den);
    return {D(count.value), count.side};
  }
}

template <class D>
struct BoundText<std::chrono::sys_time<D>> : BoundText<absl::Time> {
  static Fit<std::chrono::sys_time<D>> fitTime(absl::Time time) {
    const Fit<D> since = fitDuration<D>(time - absl::UnixEpoch());
    return {std::chrono::sys_time<D>(since.value), since.side};
  }
  static std::optional<Fit<std::chrono::sys_time<D>>> parse(std::string_view text) {
    const std::optional<absl::Time> time = parseTime(text);
    return time ? std::optional(fitTime(*time)) : std::nullopt;
  }
};

template <>
struct BoundText<std::chrono::year_month_day> : BoundText<absl::Time> {
  static std::optional<Fit<std::chrono::year_month_day>> parse(std::string_view text) {
    const auto day = BoundText<std::chrono::sys_days>::parse(text);
    if (!day) return std::nullopt;
    return {{day->value, day->side}};
  }
};

template <class D>
  requires Duration<D> || std::same_as<D, absl::Duration>
struct BoundText<D> {
  static constexpr std::string_view kExpected = "a duration such as 1h30m or 250ms";
  static std::string_view whyNot(std::string_view text) { return whyNotDuration(text); }
  static std::optional<Fit<D>> parse(std::string_view text) {
    const std::optional<absl::Duration> duration = parseDuration(text);
    if (!duration) return std::nullopt;
    if constexpr (Duration<D>) {
      return fitDuration<D>(*duration);
    } else {
      return Fit<D>{*duration};
    }
  }
};

template <class T>
  requires std::is_enum_v<T>
struct BoundText<T> : BoundText<std::underlying_type_t<T>> {
  static std::optional<Fit<T>> parse(std::string_view text) {
    const auto number = BoundText<std::underlying_type_t<T>>::parse(text);
    if (!number) return std::nullopt;
    return {{static_cast<T>(number->value), number->side}};
  }
};

/// What text for a `T` should be, and the cause of refusing `text` if one is known.
template <class T>
std::string expectedInsteadOf(std::string_view text) {
  if constexpr (requires { BoundText<T>::whyNot(text); }) {
    const std::string_view cause = BoundText<T>::whyNot(text);
    if (!cause.empty()) return fmt::format("{}: {}", BoundText<T>::kExpected, cause);
  }
  return std::string(BoundText<T>::kExpected);
}

}  // namespace rangeline::detail
