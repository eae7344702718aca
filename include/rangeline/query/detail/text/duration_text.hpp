#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/query/detail/text/text_parsers.hpp"  // NOLINT(misc-header-include-cycle)
#include "rangeline/query/detail/text/text_scanning.hpp"

// Reads durations as people type them and as other tools export them.

namespace rangeline::detail {

/// A unit of time, as a multiple of one that `absl::ParseDuration` knows.
struct DurationUnit {
  std::string_view names;  ///< each has a space on both sides
  std::string_view base;
  std::int64_t multiple = 1;
};

/// The units of a duration. Months and years are left out, since their lengths vary.
inline constexpr std::array<DurationUnit, 8> kDurationUnits = {{
    {" w wk week weeks ", "h", 168},
    {" d day days ", "h", 24},
    {" h hr hrs hour hours ", "h"},
    {" m min mins minute minutes ", "m"},
    {" s sec secs second seconds ", "s"},
    {" ms msec millisecond milliseconds ", "ms"},
    {" us usec microsecond microseconds ", "us"},
    {" ns nsec nanosecond nanoseconds ", "ns"},
}};

inline std::optional<absl::Duration> durationOf(std::string_view number, std::string_view name) {
  const std::string word = fmt::format(" {} ", absl::AsciiStrToLower(toAbsl(name)));
  for (const DurationUnit& unit : kDurationUnits) {
    absl::Duration base;
    if (absl::StrContains(toAbsl(unit.names), word) &&
        absl::ParseDuration(fmt::format("{}{}", number, unit.base), &base)) {
      return base * unit.multiple;
    }
  }
  return std::nullopt;
}

/// Reads `H:MM:SS`, with any sign and fraction. Two parts alone are ambiguous, and are refused.
inline std::optional<absl::Duration> parseClockDuration(std::string_view text) {
  const std::string_view hours = takeRun(text, "+-0123456789");
  std::string_view fraction = text;
  if (!takeShape(fraction, ":99:99")) return std::nullopt;
  if (takeShape(fraction, ".9")) takeRun(fraction, kDigits);
  absl::Duration duration;
  if (!fraction.empty() ||
      !absl::ParseDuration(fmt::format("{}h{}m{}s", hours, text.substr(1, 2), text.substr(4)),
                           &duration)) {
    return std::nullopt;
  }
  return duration;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
std::optional<absl::Duration> parseDuration(std::string_view given) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const std::string ascii =
      absl::StrReplaceAll(toAbsl(trimmed(given)), {{"\xc2\xb5", "u"}, {"\xce\xbc", "u"}});
  absl::Duration sum;
  // abseil's own spellings include "0" and "inf", which have no unit.
  if (absl::ParseDuration(ascii, &sum)) return sum;
  if (const std::optional<absl::Duration> clock = parseClockDuration(ascii)) return clock;

  std::string_view text = ascii;
  const int sign = takeSign(text) ? -1 : 1;
  const bool isIso = takeShape(text, "P");
  bool isAfterT = false;
  sum = absl::ZeroDuration();
  do {
    if (isIso && takeShape(text, "T")) isAfterT = true;
    const std::string_view number = takeRun(text, "0123456789.");
    takeRun(text, " ");
    const std::string_view unit = takeRun(text, isIso ? "dhmswDHMSW" : kLetters);
    // A capital M means months, and so does a small one in ISO 8601, except after its T.
    if ((unit == "M" || (isIso && unit == "m")) && !isAfterT) return std::nullopt;
    const std::optional<absl::Duration> term = durationOf(number, unit);
    if (!term) return std::nullopt;
    sum += *term;
    takeRun(text, ", ");
    // Python, pandas and PostgreSQL apply the minus of "-1 day, 23:00:00" to the days alone.
    if (const auto clock = parseClockDuration(text)) return sum * sign + *clock;
  } while (!text.empty());
  return sum * sign;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
std::string_view whyNotDuration(std::string_view text) {
  text = trimmed(text);
  takeSign(text);
  const bool isIso = takeShape(text, "P");
  if (takeRun(text, "0123456789. ").empty()) return {};
  if (text.empty()) return "it has no unit";
  if (text.size() == 3 && startsWithShape(text, ":99")) {
    return "it may be hours and minutes, or minutes and seconds";
  }
  if (text.starts_with("mo") || text.find_first_of(isIso ? "MmYy" : "MYy") == 0) {
    return "months and years have no fixed length, so give days";
  }
  return {};
}

}  // namespace rangeline::detail
