#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "rangeline/derive/detail/as_of_matcher.hpp"
#include "rangeline/engine/boundary/lookups.hpp"
#include "rangeline/mirror/detail/typed_reads.hpp"
#include "rangeline/query/detail/arguments.hpp"

namespace rangeline::detail {

/// What `on` gives.
template <class Projection>
struct On {
  Projection projection;
};

/// What the projection of a join gives for a left row.
template <class Projection, class K, class Left>
  requires std::invocable<const Projection&, const Left&> ||
           std::invocable<const Projection&, const K&, const Left&>
decltype(auto) keyFromLeft(const Projection& projection, [[maybe_unused]] const K& key,
                           const Left& left) {
  if constexpr (std::invocable<const Projection&, const Left&>) {
    return std::invoke(projection, left);
  } else {
    return std::invoke(projection, key, left);
  }
}

template <class Projection, class K, class Left>
using KeyFromLeft = typename WithoutOptional<std::remove_cvref_t<decltype(keyFromLeft(
    std::declval<const Projection&>(), std::declval<const K&>(), std::declval<const Left&>()))>>::
    type;

/// A member pointer, or a callable of a `Left` or of its key and it, that gives a `RightKey`.
template <class Projection, class K, class Left, class RightKey>
concept JoinProjection = FitsWhole<KeyFromLeft<Projection, K, Left>, RightKey>;

/// Sets `out` to the encoded right key of a left row, which is empty if there is none.
template <class K, class Left>
using RightKeyOf = std::function<absl::Status(const K& key, const Left& left, std::string& out)>;

template <class RightKey, class Given>
absl::Status encodeRightKey(const KeyFormat<RightKey>& format, const Given& given,
                            std::string& out) {
  if constexpr (Optional<Given>) {
    return given ? encodeRightKey(format, *given, out) : absl::OkStatus();
  } else if constexpr (std::same_as<Given, RightKey>) {
    return format.append(given, out, kWhole);
  } else {
    const Fit<RightKey> key = fit<RightKey>(given);
    return key.isExact() ? format.append(key.value, out, kWhole) : absl::OkStatus();
  }
}

template <class K, class Left, class RightKey, class Projection>
RightKeyOf<K, Left> rightKeyOf(std::shared_ptr<const KeyFormat<RightKey>> format,
                               Projection projection) {
  return [format = std::move(format), projection = std::move(projection)](
             const K& key, const Left& left, std::string& out) {
    out.clear();
    return encodeRightKey(*format, keyFromLeft(projection, key, left), out);
  };
}

/// The right side of a join, without its key's type. It has a `matcher`, or else `lookups` of
/// current values.
template <class K, class Left, class Right>
struct RightSide {
  std::shared_ptr<const ValueFormat<Right>> format;
  RightKeyOf<K, Left> keyOf = {};  ///< empty if it is the left key, in the same bytes
  std::unique_ptr<AsOfMatcher> matcher = {};
  std::unique_ptr<Lookups> lookups = {};
};

}  // namespace rangeline::detail
