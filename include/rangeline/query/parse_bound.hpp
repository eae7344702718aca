#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <concepts>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/query/bound.hpp"
#include "rangeline/query/detail/arguments.hpp"
#include "rangeline/query/detail/text/bound_text.hpp"

namespace rangeline {

/// Reads an inclusive bound from a web parameter or a command line. `text` is a string, an optional
/// string or a null; `name` is what an error calls it.
///
///  - Missing or blank text is unbounded.
///  - Spaces around anything but a string are ignored.
///  - A time is RFC 3339, or another usual spelling with an offset. A plain date is midnight UTC.
///  - A duration has units, as in `1h30m` or `7d`. Enums are their numbers.
///  - Other text is `InvalidArgument`, naming the bound, the text, the form expected and the cause.
///
/// Wrap the result in `exclusive` for an open end. It also bounds the first part of a tuple.
template <class T>
absl::StatusOr<Bound<T>> parseBound(std::string_view name, detail::OptionalText text) {
  const std::string spelling =
      std::same_as<T, std::string> ? std::string(text.text) : detail::withAsciiSigns(text.text);
  if (detail::trimmed(spelling).empty()) return Bound<T>();
  auto limit = detail::BoundText<T>::parse(spelling);
  if (!limit) {
    return detail::invalidArgument("bound {} is {}, but should be {}", detail::quote(name),
                                   detail::quote(text.text),
                                   detail::expectedInsteadOf<T>(spelling));
  }
  return detail::Access::make<Bound<T>>(std::in_place, *std::move(limit));
}

/// As `parseBound`, for the upper end of a range. For a time, a plain date takes in that whole day:
/// it is `exclusive` of the next midnight UTC.
template <class T>
absl::StatusOr<Bound<T>> parseUpperBound(std::string_view name, detail::OptionalText text) {
  if constexpr (std::same_as<T, absl::Time> || detail::TimePoint<T>) {
    if (const auto midnight = detail::parsePlainDate(detail::withAsciiSigns(text.text))) {
      return Bound<T>(exclusive(detail::Access::make<Bound<T>>(
          std::in_place, detail::BoundText<T>::fitTime(*midnight + absl::Hours(24)))));
    }
  }
  return parseBound<T>(name, text);
}

}  // namespace rangeline
