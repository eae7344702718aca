#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/codec/detail/stored_as.hpp"
#include "rangeline/codec/detail/type_kinds.hpp"
#include "rangeline/query/detail/text/text_parsers.hpp"  // NOLINT(misc-header-include-cycle)
#include "rangeline/query/detail/text/text_scanning.hpp"

// Reads whole numbers exactly. A double would lose digits past 2^53.

namespace rangeline::detail {

/// The number that `digits` spell, or `kBeyondIntegers` if that is less.
inline Int128 magnitudeOf(std::string_view digits) {
  Int128 magnitude = 0;
  for (const char digit : digits) {
    magnitude = std::min(magnitude * 10 + (digit - '0'), kBeyondIntegers);
  }
  return magnitude;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
std::optional<std::string> plainInteger(std::string_view text) {
  constexpr Int128 kMostZeros = 40;
  text = trimmed(text);
  const bool negative = takeSign(text);
  std::string digits(takeRun(text, kDigits));
  const std::string_view fraction = takeShape(text, ".") ? takeRun(text, kDigits) : "";
  digits += fraction;
  Int128 zeros = -static_cast<std::int64_t>(fraction.size());
  if (takeShape(text, "e") || takeShape(text, "E")) {
    const int sign = takeSign(text) ? -1 : 1;
    if (!startsWithShape(text, "9")) return std::nullopt;
    zeros += sign * magnitudeOf(takeRun(text, kDigits));
  }
  if (digits.empty() || !text.empty()) return std::nullopt;

  for (; digits.ends_with('0'); ++zeros) digits.pop_back();
  if (digits.empty()) return "0";
  if (zeros < 0) return std::nullopt;
  digits.append(static_cast<std::size_t>(std::min(zeros, kMostZeros)), '0');
  return negative ? '-' + digits : digits;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
std::optional<Int128> parseInteger(std::string_view text) {
  const std::optional<std::string> plain = plainInteger(text);
  if (!plain) return std::nullopt;
  std::string_view digits = *plain;
  const bool negative = takeSign(digits);
  return negative ? -magnitudeOf(digits) : magnitudeOf(digits);
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
std::string_view whyNotNumber(std::string_view text) {
  if (text.find(',') == text.npos) return {};
  return "a comma may mark decimals or thousands, so write a decimal point and no separators";
}

}  // namespace rangeline::detail
