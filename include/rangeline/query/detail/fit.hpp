#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "rangeline/codec/detail/stored_as.hpp"
#include "rangeline/codec/detail/type_kinds.hpp"
#include "rangeline/codec/key_codec.hpp"
#include "rangeline/query/detail/decimals.hpp"

// Converts an argument to a key type without ever changing what it means.

namespace rangeline::detail {

/// An argument as a `T`. If no `T` equals it, `value` is its neighbour and `side` says on which.
template <class T>
struct Fit {
  T value{};
  int side = 0;                ///< -1: the argument lies just below `value`; +1: just above
  std::size_t parts = kWhole;  ///< how many leading parts of `value` it gave
  Int128 excess = 0;           ///< for an integer `T`, the argument minus `value`

  /// How many of the last bytes of those parts' encoding it did not give, as the start of a string
  /// does not.
  std::size_t openBytes = 0;

  bool isExact() const { return side == 0 && parts == kWhole && openBytes == 0; }
};

template <class T>
concept Duration = kIsInstance<T, std::chrono::duration>;
template <class T>
concept TimePoint = kIsInstance<T, std::chrono::time_point>;

/// Types whose own conversions may narrow, so that only the conversions below are allowed.
template <class T>
concept Narrowable = std::is_arithmetic_v<T> || SignedWide<T> || UnsignedWide<T> || Tuple<T> ||
                     Optional<T> || Duration<T> || TimePoint<T> || std::same_as<T, std::string>;

/// Whether an `A` can stand for a whole `T` that is not a tuple.
template <class A, class T>
consteval bool fitsPart() {
  if constexpr (std::same_as<A, T>) {
    return true;
  } else if constexpr (Integer<T> || SignedWide<T> || UnsignedWide<T>) {
    return Integer<A> || std::same_as<A, Int128>;
  } else if constexpr (Real<T>) {
    return Number<A>;
  } else if constexpr (std::same_as<T, std::string>) {
    return std::convertible_to<const A&, std::string_view> && !std::is_null_pointer_v<A>;
  } else if constexpr (Duration<T> && Duration<A>) {
    return fitsPart<typename A::rep, typename T::rep>();
  } else if constexpr (TimePoint<T> && TimePoint<A>) {
    return std::same_as<typename A::clock, typename T::clock> &&
           fitsPart<typename A::duration, typename T::duration>();
  } else if constexpr (Optional<T>) {
    return std::same_as<A, std::nullopt_t> ||
           fitsPart<typename WithoutOptional<A>::type, typename T::value_type>();
  } else {
    return !Narrowable<T> && std::convertible_to<const A&, T>;
  }
}

/// Whether `Args` can stand for the leading parts of the product `T`.
template <class T, class... Args>
consteval bool fitsLeadingParts() {
  if constexpr (Product<T>) {
    if constexpr (sizeof...(Args) <= kPartCount<T>) {
      return []<std::size_t... I>(std::index_sequence<I...>) {
        return (fitsPart<std::remove_cvref_t<Args>, PartOf<T, I>>() && ...);
      }(std::index_sequence_for<Args...>{});
    }
  }
  return false;
}

template <class A, class T>
inline constexpr bool kFitsAsTuple = false;
template <class T, class... Args>
inline constexpr bool kFitsAsTuple<std::tuple<Args...>, T> = fitsLeadingParts<T, Args...>();
template <class T, class A, class B>
inline constexpr bool kFitsAsTuple<std::pair<A, B>, T> = fitsLeadingParts<T, A, B>();

/// An `A` is a whole `T`, or a tuple of its leading parts, or its first part.
template <class A, class T>
concept Fits = fitsPart<A, T>() || kFitsAsTuple<A, T> || fitsLeadingParts<T, A>();

template <class A, class T>
concept FitsWhole =
    fitsPart<A, T>() || (kFitsAsTuple<A, T> && std::tuple_size<A>::value == kPartCount<T>);

/// Whether a `Fit<U>` keeps all that a `Fit<T>` needs. Only an integer remembers its argument: a
/// time that was fitted to days cannot be fitted again to seconds.
template <class U, class T>
consteval bool refits() {
  if constexpr (std::same_as<U, T>) {
    return true;
  } else if constexpr (Integer<U>) {
    return Fits<Int128, T>;
  } else if constexpr (Optional<T>) {
    return std::same_as<U, typename T::value_type> && !Product<U>;
  } else if constexpr (Product<T> && !Product<U>) {
    return std::same_as<U, typename WithoutOptional<PartOf<T, 0>>::type>;
  } else {
    return false;
  }
}

template <Integer T>
Fit<T> fitInteger(Int128 number) {
  const Int128 nearest = std::clamp(number, Int128{std::numeric_limits<T>::min()},
                                    Int128{std::numeric_limits<T>::max()});
  return {.value = static_cast<T>(nearest),
          .side = (number > nearest) - (number < nearest),
          .excess = number - nearest};
}

/// A `float` equals the `double` that is written with the same digits too.
template <Real T, Number A>
Fit<T> fitReal(A number) {
  const auto nearest = static_cast<T>(number);
  using Wide = std::conditional_t<Integer<A>, Int128, double>;
  const auto exact = static_cast<Wide>(number);
  auto rounded = static_cast<Wide>(nearest);
  if constexpr (std::same_as<T, float> && std::same_as<A, double>) {
    if (rounded != exact) rounded = asWritten(nearest);
  }
  return {nearest, (exact > rounded) - (exact < rounded)};
}

/// `number / divisor` as an integer, for a positive divisor.
template <Integer T>
Fit<T> fitQuotient(Int128 number, Int128 divisor) {
  const bool inexact = number % divisor != 0;
  Fit<T> floor = fitInteger<T>(number / divisor - (inexact && number < 0 ? 1 : 0));
  if (floor.side == 0 && inexact) floor.side = 1;
  return floor;
}

template <class T, class A>
Fit<T> fitPart(const A& argument) {
  if constexpr (std::same_as<A, T>) {
    return {argument};
  } else if constexpr (Integer<T>) {
    return fitInteger<T>(argument);
  } else if constexpr (Real<T>) {
    return fitReal<T>(argument);
  } else if constexpr (UnsignedWide<T>) {
    return Int128{argument} < 0 ? Fit<T>{T{0}, -1} : Fit<T>{static_cast<T>(argument)};
  } else if constexpr (std::same_as<T, std::string>) {
    if constexpr (std::is_pointer_v<A>) {
      if (argument == nullptr) return {T(), -1};
    }
    return {T(std::string_view(argument))};
  } else if constexpr (Duration<T>) {
    if constexpr (Real<typename T::rep>) {
      using Exact = std::chrono::duration<double, typename T::period>;
      const auto count = fitReal<typename T::rep>(Exact(argument).count());
      return {T(count.value), count.side};
    } else {
      using Ratio = std::ratio_divide<typename A::period, typename T::period>;
      const auto count =
          fitQuotient<typename T::rep>(Int128{argument.count()} * Ratio::num, Ratio::den);
      return {T(count.value), count.side};
    }
  } else if constexpr (TimePoint<T>) {
    const auto since = fitPart<typename T::duration>(argument.time_since_epoch());
    return {T(since.value), since.side};
  } else if constexpr (Optional<T> && std::same_as<A, std::nullopt_t>) {
    return {};
  } else if constexpr (Optional<T> && Optional<A>) {
    return argument ? fitPart<T>(*argument) : Fit<T>{};
  } else if constexpr (Optional<T>) {
    auto inner = fitPart<typename T::value_type>(argument);
    return {std::move(inner.value), inner.side};
  } else {
    return {static_cast<T>(argument)};
  }
}

/// Converts the leading parts of a `T`. It stops at the first part that does not fit exactly, since
/// that part alone decides the order.
template <Product T, class... Args>
Fit<T> fitLeadingParts(const Args&... arguments) {
  Fit<T> result{.parts = 0};
  [[maybe_unused]] const auto assign = [&]<class Part>(Part& part, const auto& argument) {
    Fit<Part> fitted = fitPart<Part>(argument);
    part = std::move(fitted.value);
    result.side = fitted.side;
    ++result.parts;
    return fitted.side == 0;
  };
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    static_cast<void>((assign(std::get<I>(partsOf(result.value)), arguments) && ...));
  }(std::index_sequence_for<Args...>{});
  if (result.parts == kPartCount<T>) result.parts = kWhole;
  return result;
}

template <class T, Fits<T> A>
Fit<T> fit(const A& argument) {
  if constexpr (fitsPart<A, T>()) {
    return fitPart<T>(argument);
  } else if constexpr (kFitsAsTuple<A, T>) {
    return std::apply([](const auto&... parts) { return fitLeadingParts<T>(parts...); }, argument);
  } else {
    return fitLeadingParts<T>(argument);
  }
}

template <class T, class U>
  requires(refits<U, T>())
Fit<T> refit(const Fit<U>& fitted) {
  if constexpr (std::same_as<U, T>) {
    return fitted;
  } else if constexpr (Integer<U>) {
    return fit<T>(fitted.value + fitted.excess);
  } else {
    Fit<T> first = fit<T>(fitted.value);
    first.side = fitted.side;
    first.openBytes = fitted.openBytes;
    return first;
  }
}

}  // namespace rangeline::detail
