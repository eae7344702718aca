#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/query/detail/fit.hpp"

namespace rangeline {

template <class T>
class Bound;

namespace detail {

template <class A>
struct Exclusive {
  A limit;
};

/// Whether a bound was given a null, as a whole or as its last part.
template <class T>
bool isNull(const Bound<T>& bound) {
  return !bound.limit_ || bound.endsWithNull_;
}

struct Prefix {
  std::string text;
};

template <class A, class T>
consteval bool isBoundOf() {
  if constexpr (std::same_as<A, std::nullopt_t> || std::is_null_pointer_v<A>) {
    return true;
  } else if constexpr (kIsInstance<A, Exclusive>) {
    return isBoundOf<decltype(A::limit), T>();
  } else if constexpr (std::same_as<A, Prefix>) {
    return refits<std::string, T>();
  } else if constexpr (Optional<A>) {
    return isBoundOf<typename A::value_type, T>();
  } else if constexpr (kIsInstance<A, Bound>) {
    return refits<typename A::Value, T>();
  } else if constexpr (std::is_pointer_v<A> && !std::convertible_to<A, const char*>) {
    return Fits<std::remove_cv_t<std::remove_pointer_t<A>>, T>;
  } else {
    return Fits<A, T>;
  }
}

/// A null, a value that compares exactly with a `T` (so no floating value for an integer), or
/// `exclusive` of either.
template <class A, class T>
concept BoundOf = isBoundOf<A, T>();

/// Whether `Parts` are some leading parts of the product `T`, and then a bound on the next.
template <class T, class... Parts>
consteval bool endsWithBound() {
  constexpr std::size_t kLast = sizeof...(Parts) - 1;
  if constexpr (Product<T>) {
    if constexpr (kLast < kPartCount<T>) {
      using Given = std::tuple<Parts...>;
      return []<std::size_t... I>(std::index_sequence<I...>) {
        return fitsLeadingParts<T, std::tuple_element_t<I, Given>...>();
      }(std::make_index_sequence<kLast>{}) &&
             isBoundOf<std::tuple_element_t<kLast, Given>, PartOf<T, kLast>>();
    }
  }
  return false;
}

/// The size of the encoding of the first `parts` parts of a key. An error shows when that is used.
template <class T>
std::size_t encodedSize(const T& key, std::size_t parts) {
  std::string bytes;
  appendKey(key, bytes, parts).IgnoreError();
  return bytes.size();
}

}  // namespace detail

/// Leaves `limit` itself out of a range. A null stays unbounded.
template <class A>
detail::Exclusive<std::decay_t<A>> exclusive(A&& limit) {
  return {std::forward<A>(limit)};
}

/// A bound on a string that stands for every string that starts with `text`. As a lower bound it
/// lies before them all, and as an upper one after them.
inline detail::Prefix prefix(std::string_view text) { return {std::string(text)}; }

/// One end of a range of `T`. Anything below converts to it, so it needs naming only to choose a
/// bound at run time.
///
///  - A value, which is inclusive, or `exclusive(value)`.
///  - A null, which is unbounded: `std::nullopt`, `nullptr`, an empty optional or a null pointer.
///  - For a tuple or struct, its leading parts, which stand for all their extensions.
///  - For a string, `prefix(text)`.
///  - A `Bound` on its first part or, for an integer, on any other integer type.
///
/// A value of another numeric or `std::chrono` type compares as the value it is, even outside the
/// range of `T`. The `float` that was written as 0.1 equals the `double` 0.1.
template <class T>
class Bound {
 public:
  /// The type that it bounds.
  using Value = T;

  /// An open end, which bounds nothing.
  Bound() = default;

  /// A bound from a value, a null, another `Bound`, or `exclusive` of any of them.
  template <detail::BoundOf<T> A>
  Bound(const A& limit) {
    assign(limit);
  }

  /// A bound on the leading parts of a tuple or struct, in braces: `{"acme", 7}`. The last may be
  /// any bound on its part, and a null there leaves the shorter tuple. For a part that is itself an
  /// optional, an unset one is a value, and only a `Bound` is a null.
  template <class... Parts>
    requires(sizeof...(Parts) > 1 && detail::endsWithBound<T, Parts...>())
  Bound(const Parts&... parts) {
    assignParts(std::tie(parts...), std::make_index_sequence<sizeof...(Parts) - 1>{});
  }

  /// Whether there is a limit.
  bool isBounded() const { return limit_.has_value(); }
  /// Whether there is a limit that is itself left out of the range.
  bool isExclusive() const { return limit_ && exclusive_; }

  /// The limit, where it is a whole `T`.
  std::optional<T> value() const {
    return limit_ && limit_->isExact() ? std::optional<T>(limit_->value) : std::nullopt;
  }

 private:
  template <class>
  friend class Bound;
  friend struct detail::Access;
  template <class U>
  friend bool detail::isNull(const Bound<U>& bound);

  Bound(std::in_place_t /*tag*/, detail::Fit<T> limit) : limit_(std::move(limit)) {}
  const std::optional<detail::Fit<T>>& internals() const { return limit_; }

  template <class Given, std::size_t... I>
  void assignParts(const Given& given, std::index_sequence<I...> /*leading*/) {
    constexpr std::size_t kLast = sizeof...(I);
    using Part = detail::PartOf<T, kLast>;
    const auto& last = std::get<kLast>(given);
    Bound<Part> bound;
    if constexpr (detail::Optional<Part> &&
                  detail::fitsPart<std::remove_cvref_t<decltype(last)>, Part>()) {
      bound.limit_ = detail::fitPart<Part>(last);
    } else {
      bound.assign(last);
    }
    detail::Fit<T>& limit = limit_.emplace(detail::fitLeadingParts<T>(std::get<I>(given)...));
    endsWithNull_ = detail::isNull(bound);
    if (limit.side != 0 || !bound.limit_) return;
    const detail::Fit<Part>& part = *bound.limit_;
    std::get<kLast>(detail::partsOf(limit.value)) = part.value;
    limit.side = part.side;
    limit.parts = kLast + 1 == detail::kPartCount<T> ? detail::kWhole : kLast + 1;
    limit.openBytes = part.openBytes;
    if constexpr (detail::Product<Part>)
      limit.openBytes += detail::encodedSize(part.value, detail::kWhole) -
                         detail::encodedSize(part.value, part.parts);
    exclusive_ = bound.exclusive_;
  }

  template <class A>
  void assign([[maybe_unused]] const A& limit) {
    if constexpr (std::same_as<A, std::nullopt_t> || std::is_null_pointer_v<A>) {
      limit_.reset();
    } else if constexpr (detail::kIsInstance<A, detail::Exclusive>) {
      assign(limit.limit);
      exclusive_ = !endsWithNull_;
    } else if constexpr (std::same_as<A, detail::Prefix>) {
      constexpr std::size_t kTerminatorBytes = 2;
      limit_ = detail::refit<T>(
          detail::Fit<std::string>{.value = limit.text, .openBytes = kTerminatorBytes});
    } else if constexpr (detail::kIsInstance<A, ::rangeline::Bound>) {
      if (limit.limit_) limit_ = detail::refit<T>(*limit.limit_);
      exclusive_ = limit.exclusive_;
      endsWithNull_ = limit.endsWithNull_;
    } else if constexpr (std::is_pointer_v<A> && std::convertible_to<A, const char*>) {
      if (limit != nullptr) limit_ = detail::fit<T>(limit);
    } else if constexpr (detail::Optional<A> || std::is_pointer_v<A>) {
      if (limit) assign(*limit);
    } else {
      limit_ = detail::fit<T>(limit);
    }
  }

  std::optional<detail::Fit<T>> limit_;
  bool exclusive_ = false;
  bool endsWithNull_ = false;
};

}  // namespace rangeline
