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
#include "rangeline/query/detail/buckets/buckets.hpp"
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

/// Whether `R`, or the number that it counts in, has a host's own encoding.
template <class R>
concept HostCounted = HostCoded<R, KeyCodec> || HostCoded<typename R::rep, KeyCodec>;

/// Whether `R` has a distance, and not only an order.
template <class R>
concept HasDistance = Measurable<R> && !Date<R> && !HostCounted<R>;

/// The distance between two times, given as in `StoredAs<absl::Time>`.
inline RangeDistance distanceOfTimes(std::uint64_t seconds, std::uint64_t lowFraction,
                                     std::uint64_t highFraction) {
  using Stored = StoredAs<absl::Time>;
  if (lowFraction == Stored::kPast || highFraction == Stored::kFuture) return kInfiniteDistance;
  return RangeDistance{seconds} * kAbslTicks + highFraction - lowFraction;
}

/// The distance from `low` up to `high`, which are encoded values of a type that `HasDistance`.
inline RangeDistance distanceBetween(const RangeScale& scale, PlaceView low, PlaceView high) {
  using Form = RangeScale::Form;
  const std::uint64_t from = low.head >> (64 - 8 * scale.bytes);
  const std::uint64_t to = high.head >> (64 - 8 * scale.bytes);
  if (scale.form <= Form::kSigned) return to - from;
  if (std::is_eq(compareRanges(low, high))) return 0;
  if (scale.form == Form::kReal)
    return std::bit_cast<std::uint64_t>(realOfOrdinal(to, scale.bytes) -
                                        realOfOrdinal(from, scale.bytes));
  return distanceOfTimes(to - from, leadingWord(low.rest) >> 32, leadingWord(high.rest) >> 32);
}

/// Whether an `A` says how far apart two `R`s are, with nothing lost.
template <class A, class R>
consteval bool isDistanceOf() {
  if constexpr (!HasDistance<R>) {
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
      return distanceOfTimes(static_cast<std::uint64_t>(seconds), 1, fraction);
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
