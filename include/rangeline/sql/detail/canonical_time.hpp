#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/query/detail/text/bound_text.hpp"
#include "rangeline/sql/detail/decimal.hpp"
#include "rangeline/sql/detail/scalar.hpp"

// The canonical text of a time is what an `absl::Time` column shows for it. Such texts sort by
// their bytes as the times do.

namespace rangeline::detail::sql {

inline constexpr std::string_view kCanonicalPattern = "9999-99-99 99:99:99.999999999";

/// Whether `text` has the usual pattern of a canonical text.
inline bool hasCanonicalPattern(std::string_view text) {
  return takeShape(text, kCanonicalPattern) && text.empty();
}

inline std::string canonicalTime(absl::Time time) {
  const auto [seconds, ticks] = StoredAs<absl::Time>::from(time);
  return timeAt(kTimeScalar, Ordinal{static_cast<std::uint64_t>(seconds) ^ kSignBit} << 32 | ticks)
      .bytes;
}

/// The canonical text of the time that lies `count` ticks of `period` after the Unix epoch.
inline std::string canonicalTime(const Decimal& count, Period period) {
  constexpr int kPlaces = 11;
  constexpr Int128 kUnitsPerSecond = 100'000'000'000;
  constexpr Int128 kMaxSeconds = std::numeric_limits<std::int64_t>::max();
  const Int128 most = (Int128{1} << 126) / period.numerator;
  const Int128 units =
      std::clamp(count.scaled(kPlaces), -most, most) * period.numerator / period.denominator;
  const Int128 seconds = std::clamp(units / kUnitsPerSecond, -kMaxSeconds, kMaxSeconds);
  return canonicalTime(absl::FromUnixSeconds(static_cast<std::int64_t>(seconds)) +
                       absl::Nanoseconds(static_cast<std::int64_t>(units % kUnitsPerSecond)) / 100);
}

/// Completes a time with no zone, which may stop after any field: `2018-02` is the month's first
/// instant in UTC. Any month has 31 days here, since `<= '2018-02-31'` is a common way to end one.
inline std::optional<std::string> completeTime(std::string_view given) {
  constexpr std::string_view kFirstInstant = "0000-01-01 00:00:00.000000000";
  constexpr std::size_t kDateBytes = 10;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kFields{
      {{"-99", "-12"}, {"-99", "-31"}, {" 99", " 24"}, {":99", ":59"}, {":99", ":60"}}};

  std::string text(given);
  if (text.size() > kDateBytes && text[kDateBytes] == 'T') text[kDateBytes] = ' ';
  std::string_view rest = text;
  if (!takeShape(rest, "9999")) return std::nullopt;
  for (const auto& [pattern, greatest] : kFields) {
    if (rest.empty()) break;
    if (rest.substr(0, pattern.size()) > greatest || !takeShape(rest, pattern)) return std::nullopt;
  }
  for (bool more = takeShape(rest, ".9"); more;) more = takeShape(rest, "9");
  if (!rest.empty()) return std::nullopt;

  if (text.size() < kFirstInstant.size()) text += kFirstInstant.substr(text.size());
  text.resize(std::max(text.find_last_not_of('0') + 1, kFirstInstant.size()));
  return text;
}

/// Whether `text` is what a column shows for a value that is no ordinary time, or is empty. Such
/// text sorts in its place as it is.
inline bool standsForTime(std::string_view text) {
  return text.empty() || text == "infinity" || text == "-infinity" || text.starts_with("future ") ||
         text.starts_with("-past ") || text.find('~') != text.npos;
}

inline absl::Status ambiguousTime(std::string_view number) {
  return invalidArgument(
      "the number {} is not clearly Unix seconds, since it could be a year, a day or a count of "
      "smaller units; write the time as text, or pass it through datetime()",
      number);
}

/// The canonical text of a time in any spelling, in UTC if it has no zone. A number is Unix
/// seconds, unless a date's digits, a Julian day or a count of milliseconds is as likely.
inline absl::StatusOr<std::string> readTime(std::string_view given) {
  const std::string_view text = trimmed(given);
  if (std::optional<std::string> completed = completeTime(text)) return *std::move(completed);
  if (standsForTime(text)) return std::string(text);
  if (const std::optional<Decimal> number = Decimal::of(SqlValue::ofText(std::string(text)))) {
    constexpr Int128 kLeastNineDigits = 100'000'000;
    const Int128 seconds = number->scaled(0);
    const bool isClear = seconds <= 0 ? seconds >= kYear0Seconds
                                      : seconds >= kLeastNineDigits && seconds < kYear10000Seconds;
    if (!isClear) return ambiguousTime(quote(text));
    return canonicalTime(*number, Period());
  }
  for (const char* zone : {"", "Z"}) {
    const std::optional<absl::Time> time = parseTime(std::string(text) + zone);
    if (time) return canonicalTime(*time);
  }
  return invalidArgument(
      "{} is not a time; write one such as '2018-02-01 09:30:00', which is in UTC, or "
      "'2018-02-01T10:30:00+01:00'",
      quote(given));
}

}  // namespace rangeline::detail::sql
