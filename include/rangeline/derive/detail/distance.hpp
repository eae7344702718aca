#pragma once

#include <absl/time/time.h>

#include <bit>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <ratio>

#include "rangeline/base/detail/advice.hpp"
#include "rangeline/codec/key_codec.hpp"
#include "rangeline/query/detail/fit.hpp"
#include "rangeline/rows/run.hpp"

// How far apart two range values are.

namespace rangeline::detail {

/// A number that orders as distances do, and holds that between any two values of a type: a count
/// of integers or of quarter nanoseconds, or the bits of a double.
using RangeDistance = Uint128;

inline constexpr RangeDistance kInfiniteDistance = ~RangeDistance{0};

template <class R>
concept AbslTime = std::same_as<R, absl::Time> || std::same_as<R, absl::Duration>;

/// Measures the distance between the encoded range values of one type.
struct Metric {
  enum class Form : std::uint8_t { kNone, kInteger, kReal, kTime };

  Form form = Form::kNone;  ///< `kNone` for a type that has only an order
  unsigned bits = 64;       ///< of an encoded number

  template <class R>
  static constexpr Metric of() {
    if constexpr (HostCoded<R, KeyCodec>) {
      return {};
    } else if constexpr (Number<R>) {
      return {Real<R> ? Form::kReal : Form::kInteger, 8 * sizeof(R)};
    } else if constexpr (Duration<R> || TimePoint<R>) {
      return of<typename R::rep>();
    } else {
      return {AbslTime<R> ? Form::kTime : Form::kNone};
    }
  }

  /// The distance from `low` up to `high`.
  RangeDistance between(PlaceView low, PlaceView high) const {
    if (form == Form::kInteger) return (high.head - low.head) >> (64 - bits);
    if (std::is_eq(compareRanges(low, high))) return 0;
    if (form == Form::kReal) return std::bit_cast<std::uint64_t>(realAt(high) - realAt(low));
    return betweenTimes(high.head - low.head, fractionAt(low), fractionAt(high));
  }

  /// The distance between two times, given as in `StoredAs<absl::Time>`.
  static RangeDistance betweenTimes(std::uint64_t seconds, std::uint32_t lowFraction,
                                    std::uint32_t highFraction) {
    using Stored = StoredAs<absl::Time>;
    constexpr RangeDistance kQuartersInSecond = 4'000'000'000;
    if (lowFraction == Stored::kPast || highFraction == Stored::kFuture) return kInfiniteDistance;
    return seconds * kQuartersInSecond + highFraction - lowFraction;
  }

 private:
  static std::uint32_t fractionAt(PlaceView place) {
    return static_cast<std::uint32_t>(leadingWord(place.rest) >> 32);
  }

  double realAt(PlaceView place) const {
    const std::uint64_t held = (place.head & kSignBit) != 0 ? place.head ^ kSignBit : ~place.head;
    if (bits == 64) return std::bit_cast<double>(held);
    return std::bit_cast<float>(static_cast<std::uint32_t>(held >> 32));
  }
};

/// Whether an `A` says how far apart two `R`s are, with nothing lost.
template <class A, class R>
consteval bool isDistanceOf() {
  if constexpr (Metric::of<R>().form == Metric::Form::kNone) {
    return false;
  } else if constexpr (AbslTime<R>) {
    return std::same_as<A, absl::Duration>;
  } else if constexpr (TimePoint<R>) {
    return fitsPart<A, typename R::duration>();
  } else {
    return fitsPart<A, R>();
  }
}

/// The greatest distance between two `R`s that is allowed. Callers never name it; they pass
/// whatever converts.
template <class R>
struct Tolerance {
  /// Empty if the argument was below zero, or NaN.
  std::optional<RangeDistance> most = kInfiniteDistance;

  Tolerance() = default;
  Tolerance(std::nullopt_t /*none*/) {}

  template <class A>
    requires(isDistanceOf<A, R>())
  Tolerance(const A& width) {
    // A `std::chrono` duration of NaN passes `>=`.
    most = width > A{} || width == A{} ? std::optional(distanceOf(width)) : std::nullopt;
  }

  template <class A>
    requires(isDistanceOf<A, R>())
  Tolerance(const std::optional<A>& width) : Tolerance(width ? Tolerance(*width) : Tolerance()) {}

  RANGELINE_DETAIL_REFUSE(Tolerance(...),
                          "a tolerance is an integer for an index over integers, a number for one "
                          "over reals, or a duration of the same family for one over times");

 private:
  template <class A>
  static RangeDistance distanceOf(const A& width) {
    if constexpr (AbslTime<R>) {
      const auto [seconds, fraction] = StoredAs<absl::Time>::from(absl::UnixEpoch() + width);
      return Metric::betweenTimes(static_cast<std::uint64_t>(seconds), 1, fraction);
    } else if constexpr (Integer<R>) {
      return static_cast<RangeDistance>(width);
    } else if constexpr (Real<R>) {
      // Adding zero makes -0.0 the zero whose bits are least.
      return std::bit_cast<std::uint64_t>(static_cast<double>(width) + 0.0);
    } else if constexpr (Real<typename R::rep>) {
      return Tolerance<double>(std::chrono::duration<double, typename R::period>(width).count())
          .most.value_or(0);
    } else {
      // Distances are whole ticks, so rounding down admits the same rows.
      using Ratio = std::ratio_divide<typename A::period, typename R::period>;
      return static_cast<RangeDistance>(width.count()) * Ratio::num / Ratio::den;
    }
  }
};

}  // namespace rangeline::detail
