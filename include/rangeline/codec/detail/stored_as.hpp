#pragma once

#include <absl/numeric/int128.h>
#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include "rangeline/codec/detail/type_kinds.hpp"

namespace rangeline::detail {

/// Stores a `T` as a simpler `Type` that has the same order. In the schema it is `name()`, followed
/// by the name of `Type` if `kNamesType` says that `name()` alone does not fix it.
template <class T>
struct StoredAs {};

template <class T>
concept HasStoredAs = requires { typename StoredAs<T>::Type; };

/// Whether `value`, which was restored from `stored`, is stored as that again. It is not if
/// `stored` is no valid `T`, such as the 31st of February.
template <HasStoredAs T>
bool isStoredAs([[maybe_unused]] const T& value,
                [[maybe_unused]] const typename StoredAs<T>::Type& stored) {
  if constexpr (Tuple<typename StoredAs<T>::Type>) {
    return StoredAs<T>::from(value) == stored;
  } else {
    return true;
  }
}

template <class T>
  requires std::is_enum_v<T>
struct StoredAs<T> {
  using Type = std::underlying_type_t<T>;
  static constexpr bool kNamesType = true;
  static std::string name() { return "enum"; }
  static Type from(T value) { return static_cast<Type>(value); }
  static T restore(Type stored) { return static_cast<T>(stored); }
};

template <Number Rep, class Period>
struct StoredAs<std::chrono::duration<Rep, Period>> {
  using Type = Rep;
  using Duration = std::chrono::duration<Rep, Period>;
  static constexpr bool kNamesType = true;
  static std::string name() { return fmt::format("duration {}/{}s", Period::num, Period::den); }
  static Type from(Duration value) { return value.count(); }
  static Duration restore(Type stored) { return Duration(stored); }
};

template <class Clock, class Duration>
struct StoredAs<std::chrono::time_point<Clock, Duration>> {
  using Type = Duration;
  using TimePoint = std::chrono::time_point<Clock, Duration>;
  static constexpr bool kNamesType = true;
  static std::string name() {
    return std::is_same_v<Clock, std::chrono::system_clock> ? "sys_time" : "time_point";
  }
  static Type from(TimePoint value) { return value.time_since_epoch(); }
  static TimePoint restore(Type stored) { return TimePoint(stored); }
};

template <>
struct StoredAs<std::chrono::year_month_day> {
  using Type = std::int32_t;
  static std::string name() { return "year_month_day"; }
  static Type from(std::chrono::year_month_day date) {
    return int{date.year()} * 65536 +
           static_cast<int>(unsigned{date.month()} * 256 + unsigned{date.day()});
  }
  static std::chrono::year_month_day restore(Type stored) {
    const auto bits = static_cast<unsigned>(stored);
    return {std::chrono::year(stored >> 16), std::chrono::month((bits >> 8) & 0xff),
            std::chrono::day(bits & 0xff)};
  }
};

/// A time is stored as whole seconds, then 1 + the quarter nanoseconds past them. That leaves the
/// least and greatest second parts for the two infinities.
template <>
struct StoredAs<absl::Time> {
  using Type = std::pair<std::int64_t, std::uint32_t>;
  static constexpr std::uint32_t kPast = 0;
  static constexpr std::uint32_t kFuture = std::numeric_limits<std::uint32_t>::max();

  static std::string name() { return "absl::Time"; }
  static Type from(absl::Time time) {
    const std::int64_t seconds = absl::ToUnixSeconds(time);
    if (time == absl::InfinitePast()) return {seconds, kPast};
    if (time == absl::InfiniteFuture()) return {seconds, kFuture};
    const absl::Duration past = time - absl::FromUnixSeconds(seconds);
    const absl::Duration twice = past + past;
    return {seconds, static_cast<std::uint32_t>(absl::ToInt64Nanoseconds(twice + twice) + 1)};
  }
  static absl::Time restore(Type stored) {
    if (stored.second == kPast) return absl::InfinitePast();
    if (stored.second == kFuture) return absl::InfiniteFuture();
    const std::int64_t quarters = stored.second - 1;
    const absl::Time time = absl::FromUnixSeconds(stored.first) + absl::Nanoseconds(quarters / 4);
    return quarters % 4 == 0 ? time : time + absl::Nanoseconds(quarters % 4) / 4;
  }
};

template <>
struct StoredAs<absl::Duration> {
  using Type = absl::Time;
  static std::string name() { return "absl::Duration"; }
  static Type from(absl::Duration value) { return absl::UnixEpoch() + value; }
  static absl::Duration restore(Type stored) { return stored - absl::UnixEpoch(); }
};

template <>
struct StoredAs<absl::CivilDay> {
  using Type = std::pair<std::int64_t, std::uint16_t>;
  static std::string name() { return "absl::CivilDay"; }
  static Type from(absl::CivilDay day) {
    return {day.year(), static_cast<std::uint16_t>(day.month() * 32 + day.day())};
  }
  static absl::CivilDay restore(Type stored) {
    // Clamped, so that damaged bytes cannot carry into the year and overflow it.
    return absl::CivilDay(stored.first, std::clamp(stored.second / 32, 1, 12),
                          std::max(stored.second % 32, 1));
  }
};

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

template <class T>
concept SignedWide = std::same_as<T, absl::int128> || std::same_as<T, Int128>;
template <class T>
concept UnsignedWide = std::same_as<T, absl::uint128> || std::same_as<T, Uint128>;

template <class T>
  requires SignedWide<T> || UnsignedWide<T>
struct StoredAs<T> {
  using High = std::conditional_t<SignedWide<T>, std::int64_t, std::uint64_t>;
  using Type = std::pair<High, std::uint64_t>;
  static std::string name() { return SignedWide<T> ? "int128" : "uint128"; }
  static Type from(T value) {
    return {static_cast<High>(value >> 64), static_cast<std::uint64_t>(value)};
  }
  static T restore(Type stored) {
    return static_cast<T>(
        absl::MakeUint128(static_cast<std::uint64_t>(stored.first), stored.second));
  }
};

}  // namespace rangeline::detail
