#pragma once

#include <concepts>
#include <optional>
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

template <class A, class T>
consteval bool isBoundOf() {
  if constexpr (std::same_as<A, std::nullopt_t> || std::is_null_pointer_v<A>) {
    return true;
  } else if constexpr (kIsInstance<A, Exclusive>) {
    return isBoundOf<decltype(A::limit), T>();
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

}  // namespace detail

/// Leaves `limit` itself out of a range. A null stays unbounded.
template <class A>
detail::Exclusive<std::decay_t<A>> exclusive(A&& limit) {
  return {std::forward<A>(limit)};
}

/// One end of a range of `T`. Anything below converts to it, so it needs naming only to choose a
/// bound at run time.
///
///  - A value, which is inclusive, or `exclusive(value)`.
///  - A null, which is unbounded: `std::nullopt`, `nullptr`, an empty optional or a null pointer.
///  - For a tuple or struct, its leading parts, which stand for all their extensions.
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

  /// A bound on the leading parts of a tuple or struct, in braces: `{"acme", 7}`.
  template <class... Parts>
    requires(sizeof...(Parts) > 1 && detail::fitsLeadingParts<T, Parts...>())
  Bound(const Parts&... parts) : limit_(detail::fitLeadingParts<T>(parts...)) {}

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

  Bound(std::in_place_t /*tag*/, detail::Fit<T> limit) : limit_(std::move(limit)) {}
  const std::optional<detail::Fit<T>>& internals() const { return limit_; }

  template <class A>
  void assign([[maybe_unused]] const A& limit) {
    if constexpr (std::same_as<A, std::nullopt_t> || std::is_null_pointer_v<A>) {
      limit_.reset();
    } else if constexpr (detail::kIsInstance<A, detail::Exclusive>) {
      assign(limit.limit);
      exclusive_ = true;
    } else if constexpr (detail::kIsInstance<A, ::rangeline::Bound>) {
      if (limit.limit_) limit_ = detail::refit<T>(*limit.limit_);
      exclusive_ = limit.exclusive_;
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
};

}  // namespace rangeline
