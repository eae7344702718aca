#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>
#include <string_view>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/codec/detail/stored_as.hpp"

namespace rangeline::detail {

// Reads numbers, times and durations as people type them. Each kind has a file for its definitions.

/// A magnitude further from zero than any 64-bit integer.
inline constexpr Int128 kBeyondIntegers = Int128{1} << 100;

/// Respells a whole number such as `5.0` or `-1.5e3` as plain digits, after a minus if it has one.
/// An exponent adds at most 40 zeros, which is already past every integer type.
RANGELINE_DETAIL_LINKAGE std::optional<std::string> plainInteger(std::string_view text);

/// Reads a whole number of any size; a magnitude past `kBeyondIntegers` stays there.
RANGELINE_DETAIL_LINKAGE std::optional<Int128> parseInteger(std::string_view text);

/// Why `text` was refused as a number, or nothing if it is not close to one.
RANGELINE_DETAIL_LINKAGE std::string_view whyNotNumber(std::string_view text);

/// Reads a time that has an offset, or a date as its midnight UTC.
RANGELINE_DETAIL_LINKAGE std::optional<absl::Time> parseTime(std::string_view given);

/// The midnight UTC that starts a date, or nothing for other text, such as a time of day.
RANGELINE_DETAIL_LINKAGE std::optional<absl::Time> parsePlainDate(std::string_view given);

/// Why `parseTime` refused `given`, or nothing if it is not close to a time.
[[gnu::cold]] RANGELINE_DETAIL_LINKAGE std::string_view whyNotTime(std::string_view given);

/// Reads numbers with units, as in `1h30m`, `7 days` and ISO 8601's `P1DT12H`, and a clock's
/// reading after them, as in `1 day, 2:30:00`. A day is 24 hours.
RANGELINE_DETAIL_LINKAGE std::optional<absl::Duration> parseDuration(std::string_view given);

/// Why `parseDuration` refused `text`, or nothing if it is not close to a duration.
[[gnu::cold]] RANGELINE_DETAIL_LINKAGE std::string_view whyNotDuration(std::string_view text);

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTBEGIN(misc-header-include-cycle): they define the above
#include "rangeline/query/detail/text/duration_text.hpp"
#include "rangeline/query/detail/text/number_text.hpp"
#include "rangeline/query/detail/text/time_text.hpp"
// NOLINTEND(misc-header-include-cycle)
#endif
