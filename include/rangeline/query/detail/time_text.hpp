#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/query/detail/text_scanning.hpp"

// Reads times and dates as people type them and as other tools export them.

namespace rangeline::detail {

// These are formats of `absl::ParseTime`, for text that `normalizedTime` has respelled. They have
// `_` for a space, since a space in a format also matches no space at all.
inline constexpr std::array kDateFormats = {"%E4Y-%m-%d",    "%E4Y/%m/%d",   "%E4Y.%m.%d",
                                            "%d_%b_%E4Y",    "%d-%b-%E4Y",   "%b_%d_%E4Y",
                                            "%a_%d_%b_%E4Y", "%a_%b_%d_%E4Y"};
/// What may follow any date.
inline constexpr std::array kClockFormats = {"", "_%H:%M:%E*S%Ez", "_%H:%M%Ez", "_%I:%M:%E*S_%p%Ez",
                                             "_%I:%M_%p%Ez"};
/// The formats of date(1), git and web servers' logs, which are not a date and then a clock.
inline constexpr std::array kWholeFormats = {"%a_%b_%d_%H:%M:%S%Ez_%E4Y",
                                             "%a_%b_%d_%H:%M:%S_%E4Y%Ez", "%d/%b/%E4Y:%H:%M:%S%Ez"};

inline constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Whether `text` has the shape of an RFC 3339 time or date, in upper case and with its `T`.
inline bool isShapedAsTime(std::string_view text) {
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
  const std::size_t offset = text.find_last_of("+-");
  if (offset == text.npos || offset == 0 || text[offset - 1] != '_') return text;
  std::string_view name = text.substr(offset + 1);
  if (!takeShape(name, "9999_") || name.find_first_not_of(kCapitals) != name.npos) return text;
  return text.substr(0, text.size() - name.size() - 1);
}

/// Respells `given` in upper case, with one `_` between its words, and with its offset or `Z`
/// directly after the time of day.
inline std::string normalizedTime(std::string_view given) {
  const std::string upper = absl::AsciiStrToUpper(toAbsl(given));
  const std::string words =
      absl::StrJoin(absl::StrSplit(upper, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty()), "_");
  std::string text(withoutZoneName(words));
  absl::StrReplaceAll({{"GMT", "UTC"}, {",_", "_"}, {",", "."}}, &text);
  absl::StrReplaceAll({{"UTC+", "+"}, {"UTC-", "-"}, {"UTC", "Z"}}, &text);
  absl::StrReplaceAll({{"_Z", "Z"}, {"_+", "+"}, {"_-", "-"}}, &text);
  // ISO 8601's basic format gets the separators of the extended one.
  if (startsWithShape(text, "99999999T999999")) text.insert(13, ":");
  if (startsWithShape(text, "99999999T9999")) text.insert(11, ":");
  if (startsWithShape(text, "99999999")) text.insert(6, "-").insert(4, "-");
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (startsWithShape(std::string_view(text).substr(i), "9T9")) text[i + 1] = '_';
  }
  return text;
}

inline std::optional<absl::Time> parseTimeAs(std::string_view format, std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(toAbsl(format), toAbsl(text), &time, nullptr)) return std::nullopt;
  return time;
}

/// Reads a time that has an offset, or a date as its midnight UTC.
inline std::optional<absl::Time> parseTime(std::string_view given) {
  constexpr std::size_t kDateBytes = 10;
  // Most text is RFC 3339, which needs no respelling and no search for its format.
  if (isShapedAsTime(given)) {
    return parseTimeAs(given.size() == kDateBytes ? kDateFormats[0] : absl::RFC3339_full, given);
  }
  const std::string text = normalizedTime(trimmed(given));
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

/// Why `parseTime` refused `given`, or nothing if it is not close to a time.
[[gnu::cold]] inline std::string_view whyNotTime(std::string_view given) {
  given = trimmed(given);
  if (isShapedAsTime(given)) return "there is no such day or time of day";
  if (given.find_first_not_of("0123456789.") == given.npos && std::ranges::count(given, '.') < 2) {
    return "a number may count seconds, milliseconds or days";
  }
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
