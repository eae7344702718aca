#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/status.hpp"

namespace rangeline {

/// What can be the first part of a flat key.
template <class K>
concept FlatKeyPart = std::same_as<K, std::string> || (std::integral<K> && sizeof(K) >= 4);

/// What can be the second part of a flat key: its range value.
template <class R>
concept FlatRangePart = std::signed_integral<R> && sizeof(R) >= 4;

/// Quick's flat text key: the key's text, `_`, and the range value padded with zeros, a minus sign
/// being extra. (123, 2) is `123_0000000002`, and (1, -10) is `1_-0000000010`.
///
/// This is for exchanging data with Quick. The text does not sort as the values do, so it is no
/// codec for a mirror's key; `FlatRangeProcessor` shows how to answer ranges from it anyway.
template <FlatKeyPart K, FlatRangePart R>
class FlatKeyCodec {
 public:
  /// The digits of the greatest `R`: 10 for 32 bits, 19 for 64.
  static constexpr std::size_t kLeastWidth = std::numeric_limits<R>::digits10 + 1;

  /// Pads to `width` digits, or to `kLeastWidth` if that is more.
  explicit FlatKeyCodec(std::size_t width = kLeastWidth) : width_(std::max(width, kLeastWidth)) {}

  /// The digits that a range value is padded to.
  std::size_t width() const { return width_; }

  /// The flat key of `key` and `range`.
  std::string encode(const K& key, R range) const {
    return fmt::format("{}_{:0{}}", key, range, range < 0 ? width_ + 1 : width_);
  }

  /// Splits a flat key into its key, which may itself hold `_`, and its range value. Text that
  /// `encode` would not write is `InvalidArgument`.
  absl::StatusOr<std::pair<K, R>> decode(std::string_view text) const {
    const std::size_t split = text.rfind('_');
    std::pair<K, R> parts;
    if (split != text.npos && parse(text.substr(0, split), parts.first) &&
        parse(text.substr(split + 1), parts.second) && encode(parts.first, parts.second) == text) {
      return parts;
    }
    return detail::invalidArgument("{} is not a flat key: expected a key, _, and {} digits",
                                   detail::quote(text), width_);
  }

 private:
  template <class T>
  static bool parse(std::string_view text, T& part) {
    if constexpr (std::integral<T>) {
      return absl::SimpleAtoi(detail::toAbsl(text), &part);
    } else {
      part = text;
      return true;
    }
  }

  std::size_t width_;
};

}  // namespace rangeline
