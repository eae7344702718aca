#pragma once

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/codec/detail/stored_as.hpp"
#include "rangeline/codec/detail/type_kinds.hpp"

namespace rangeline::detail {

template <class T>
std::string show(const T& value);

/// The first `most` parts of a tuple or struct.
template <Product T>
std::string showParts(const T& value, std::size_t most = kPartCount<T>) {
  std::string text;
  std::size_t shown = 0;
  const auto add = [&](std::string_view name, const auto& part) {
    if (shown++ >= most) return;
    text +=
        fmt::format("{}{}{}{}", shown > 1 ? ", " : "", name, name.empty() ? "" : ": ", show(part));
  };
  if constexpr (HasFields<T>) {
    forEachField(value, add);
  } else {
    std::apply([&](const auto&... part) { (add("", part), ...); }, value);
  }
  return "{" + text + "}";
}

template <class T>
std::string showTime(const T& value) {
  if constexpr (std::same_as<T, absl::Time>) {
    return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", value, absl::UTCTimeZone());
  } else if constexpr (std::same_as<T, absl::Duration>) {
    return absl::FormatDuration(value);
  } else if constexpr (std::same_as<T, absl::CivilDay>) {
    return absl::FormatCivilTime(value);
  } else if constexpr (std::same_as<T, std::chrono::year_month_day>) {
    return fmt::format("{:04}-{:02}-{:02}", int{value.year()}, unsigned{value.month()},
                       unsigned{value.day()});
  } else if constexpr (kIsInstance<T, std::chrono::duration>) {
    return showTime(absl::Seconds(value.count()) * T::period::num / T::period::den);
  } else if constexpr (std::same_as<typename T::clock, std::chrono::system_clock>) {
    const absl::Duration ticks = absl::Seconds(value.time_since_epoch().count());
    return showTime(absl::UnixEpoch() + ticks * T::period::num / T::period::den);
  } else {
    return showTime(value.time_since_epoch());
  }
}

/// A key or value as people read it. The host's own formatter for a type comes first.
template <class T>
std::string show(const T& value) {
  if constexpr (ByteString<T> || ByteArray<T>) {
    return quote(bytesOf(value));
  } else if constexpr (Optional<T>) {
    return value ? show(*value) : "null";
  } else if constexpr (Integer<T>) {
    return fmt::to_string(+value);
  } else if constexpr (SignedWide<T>) {
    return fmt::to_string(static_cast<Int128>(value));
  } else if constexpr (UnsignedWide<T>) {
    return fmt::to_string(static_cast<Uint128>(value));
  } else if constexpr (HasStoredAs<T> && !std::is_enum_v<T>) {
    return showTime(value);
  } else if constexpr (Tuple<T>) {  // ahead of fmt's own form
    return showParts(value);
  } else if constexpr (Container<T> || kIsArray<T>) {
    std::string text;
    for (const typename T::value_type& item : value)
      text += (text.empty() ? "" : ", ") + show(item);
    return "[" + text + "]";
  } else if constexpr (fmt::is_formattable<T>::value) {
    return fmt::format("{}", value);
  } else if constexpr (std::same_as<T, std::monostate>) {
    return "null";
  } else if constexpr (Variant<T>) {
    if (value.valueless_by_exception()) return "?";
    return std::visit([](const auto& held) { return detail::show(held); }, value);
  } else if constexpr (std::is_enum_v<T>) {
    return show(StoredAs<T>::from(value));
  } else if constexpr (HasFields<T>) {
    return showParts(value);
  } else {
    return "?";
  }
}

/// Writes to a stream what fmt makes of `item`.
template <class Stream>
Stream& print(Stream& out, const auto& item) {
  return out << fmt::to_string(item);
}

/// The base of the library's formatters. Width and alignment apply to the whole text.
struct TextFormatter : fmt::formatter<std::string_view> {
  auto write(std::string_view text, auto& context) const {
    return fmt::formatter<std::string_view>::format(text, context);
  }
};

}  // namespace rangeline::detail
