#pragma once

#include <fmt/format.h>

#include <optional>

#include "rangeline/codec/detail/show.hpp"

namespace rangeline {

/// A value, and the span [`validFrom`, `validTo`) in which it was its key's; see
/// `Reader::versions`.
template <class V, class R>
struct Version {
  V value;                   ///< the row
  R validFrom;               ///< the row's range value
  std::optional<R> validTo;  ///< that of the key's next row or timed delete, if there is one

  /// Compares all three members.
  friend bool operator==(const Version&, const Version&) = default;
};

}  // namespace rangeline

/// Prints as `{price: 3} [9, 10)`, with `null` for an open end.
template <class V, class R>
struct fmt::formatter<rangeline::Version<V, R>> : rangeline::detail::TextFormatter {
  auto format(const rangeline::Version<V, R>& version, auto& context) const {
    using rangeline::detail::show;
    return write(
        show(version.value) + " [" + show(version.validFrom) + ", " + show(version.validTo) + ")",
        context);
  }
};
