#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/query/detail/text/text_parsers.hpp"  // NOLINT(misc-header-include-cycle)
#include "rangeline/query/detail/text/text_scanning.hpp"

// Reads times and dates as people type them and as other tools export them.

namespace rangeline::detail {

// These are formats of `absl::ParseTime`, for text that `normalizedTime` has respelled. They have
// `_` for a space, since a space in a format also matches no space at all.
inline constexpr std::array kDateFormats = {"%E4Y-%m-%d",    "%E4Y/%m/%d",   "%E4Y.%m.%d",
                                            "%d_%b_%E4Y",    "%d-%b-%E4Y",   "%b_%d_%E4Y",
                                            "%a_%d_%b_%E4Y", "%a_%b_%d_%E4Y"};
/// The formats of the time of day, which may follow any date.
inline constexpr std::array kClockFormats = {"", "_%H:%M:%E*S%Ez", "_%H:%M%Ez", "_%I:%M:%E*S_%p%Ez",
                                             "_%I:%M_%p%Ez"};
/// The formats of date(1), git and web servers' logs, which are not a date and then a clock.
inline constexpr std::array kWholeFormats = {"%a_%b_%d_%H:%M:%S%Ez_%E4Y",
                                             "%a_%b_%d_%H:%M:%S_%E4Y%Ez", "%d/%b/%E4Y:%H:%M:%S%Ez"};

inline constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Whether `text` has the form of an RFC 3339 time or date, in upper case and with its `T`.
inline bool looksLikeRfc3339(std::string_view text) {
  if (!takeShape(text, "9999-99-99")) return false;
  if (text.empty()) return true;
  if (!takeShape(text, "T99:99:99")) return false;
  if (takeShape(text, ".9")) takeRun(text, kDigits);
  return (takeShape(text, "Z") || takeShape(text, "+99:99") || takeShape(text, "-99:99")) &&
         text.empty();
}

/// Drops the zone's name that Java, JavaScript and Go write after the offset.
inline std::string_view withoutZoneName(std::string_view text) {
  if (text.find(':') == text.npos) return text;
  if (text.ends_with(']')) return text.substr(0, text.rfind('['));
  if (text.ends_with(')')) return text.substr(0, text.rfind("_("));
  const std::size_t space = text.rfind('_');
  if (space == text.npos || space < 6) return text;
  const std::string_view offset = text.substr(space - 6, 6);
  const std::string_view name = text.substr(space + 1);
  if (!startsWithShape(offset, "_+9999") && !startsWithShape(offset, "_-9999")) return text;
  // Go names a zone that has no abbreviation by its offset, as in "-0300 -03".
  const bool isName =
      name.find_first_not_of(kCapitals) == name.npos || offset.substr(1).starts_with(name);
  return isName && name.size() >= 3 ? text.substr(0, space) : text;
}

/// Whether the minus after a time without seconds may mean "until", as in `09:00-17:00`.
inline bool endsInSpan(std::string_view text) {
  const std::size_t minus = text.rfind('-');
  if (minus == text.npos || minus < 6) return false;
  if (std::ranges::count(text.substr(0, minus), ':') != 1) return false;
  const std::string_view start = text.substr(minus - 6, 6);
  const std::string_view end = text.substr(minus + 1, 5);
  // After a space, UTC or GMT, or in ISO 8601's form with a T, the minus starts an offset.
  const bool startsOffset = start.find_last_of(" CTct") == 5 || start.find_first_of("Tt") == 0;
  if (!startsWithShape(end, "99")) return !startsOffset;
  const bool mayFollowStart = end > start.substr(1) || start.find_last_of("Mm") == 5;
  // No zone is more than 12 hours behind UTC.
  return end > "12:00" || (!startsOffset && startsWithShape(end, "99:99") && mayFollowStart);
}

/// Respells `given` in upper case, with one `_` between its words, and with its offset or `Z`
/// directly after the time of day.
inline std::string normalizedTime(std::string_view given) {
  std::string words = absl::AsciiStrToUpper(toAbsl(given));
  absl::RemoveExtraAsciiWhitespace(&words);
  std::ranges::replace_if(words, absl::ascii_isspace, '_');
  std::string text(withoutZoneName(words));
  absl::StrReplaceAll({{"GMT", "UTC"}, {",_", "_"}, {",", "."}}, &text);
  absl::StrReplaceAll({{"UTC+", "+"}, {"UTC-", "-"}, {"UTC", "Z"}}, &text);
  absl::StrReplaceAll({{"_Z", "Z"}, {"_+", "+"}, {"_-", "-"}}, &text);
  // ISO 8601's basic format gets the separators of the extended one.
  if (startsWithShape(text, "99999999T999999")) text.insert(13, ":");
  if (startsWithShape(text, "99999999T9999")) text.insert(11, ":");
  if (startsWithShape(text, "99999999")) text.insert(6, "-").insert(4, "-");
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto isAt = [&](std::string_view shape) {
      return startsWithShape(std::string_view(text).substr(i), shape);
    };
    if (isAt("9T9")) text[i + 1] = '_';
    if (isAt("9AM") || isAt("9PM")) text.insert(i + 1, "_");
    // abseil wants two digits for the hours of an offset.
    if ((isAt("+9") || isAt("-9")) && !isAt("+99") && !isAt("-99")) text.insert(i + 1, "0");
  }
  return text;
}

inline std::optional<absl::Time> parseTimeAs(std::string_view format, std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(toAbsl(format), toAbsl(text), &time, nullptr)) return std::nullopt;
  return time;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
std::optional<absl::Time> parseTime(std::string_view given) {
  constexpr std::size_t kDateBytes = 10;
  // Most text is RFC 3339, which needs no respelling and no search for its format.
  if (looksLikeRfc3339(given)) {
    return parseTimeAs(given.size() == kDateBytes ? kDateFormats[0] : absl::RFC3339_full, given);
  }
  if (endsInSpan(given)) return std::nullopt;
  const std::string text = normalizedTime(given);
  // abseil would stop reading at a zero byte, and take a minus for part of the year.
  if (text.find('\0') != text.npos || text.starts_with('-')) return std::nullopt;
  for (const std::string date : kDateFormats) {
    for (const char* clock : kClockFormats) {
      if (const auto time = parseTimeAs(date + clock, text)) return time;
    }
  }
  for (const char* format : kWholeFormats) {
    if (const auto time = parseTimeAs(format, text)) return time;
  }
  return std::nullopt;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
std::optional<absl::Time> parsePlainDate(std::string_view given) {
  return normalizedTime(given).find(':') == std::string::npos ? parseTime(given) : std::nullopt;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
std::string_view whyNotTime(std::string_view given) {
  given = trimmed(given);
  if (looksLikeRfc3339(given)) return "there is no such day or time of day";
  if (given.find_first_not_of("0123456789.") == given.npos && std::ranges::count(given, '.') < 2) {
    return "a number may count seconds, milliseconds or days";
  }
  if (endsInSpan(given)) return "it may be a span of time, so give one time, with its seconds";
  const std::string text = normalizedTime(given);
  if (parseTime(text + 'Z')) {
    return "its time of day has no offset, so add Z for UTC or an offset such as +01:00";
  }
  if (const std::size_t space = text.rfind('_'); space != text.npos) {
    const std::string start = text.substr(0, space);
    const std::string lastWord = text.substr(space + 1);
    if (parseTime(start + '+' + lastWord)) {
      return "its offset has a space where the plus should be; in a URL, write a plus as %2B";
    }
    if (lastWord.find_first_of(kDigits) == lastWord.npos && parseTime(start + 'Z')) {
      return "the name of a zone does not fix its offset, so write one such as +01:00";
    }
  }
  std::string_view rest = text;
  const auto takePart = [&rest] {
    const std::size_t digits = takeRun(rest, kDigits).size();
    return (digits == 1 || digits == 2) && takeRun(rest, "/.-").size() == 1;
  };
  for (int part = 0; part < 2; ++part) {
    if (!takePart()) return {};
  }
  return "the order of its day and month is not certain, so write the year first, in four digits";
}

}  // namespace rangeline::detail
