#pragma once

// Checks that the windows which were asked for suit an index, and puts them in its units.

#include <absl/status/statusor.h>
#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include "rangeline/derive/detail/window_spec.hpp"
#include "rangeline/engine/boundary/fold_rule.hpp"
#include "rangeline/query/detail/buckets/bucket_rule.hpp"
#include "rangeline/query/detail/decimals.hpp"

namespace rangeline::detail {

/// The most windows that one row may join.
inline constexpr std::uint64_t kMostWindowsOfRow = 10'000;

/// `length` in the units of an index. `what` names it in an error.
inline absl::StatusOr<std::uint64_t> windowLength(std::string_view what, const Quantity& length,
                                                  const RangeScale& scale, bool mayBeZero) {
  const bool isOfNumbers = scale.unit.kind == CountUnit::Kind::kNumber;
  if (isOfNumbers != (length.unit.kind == CountUnit::Kind::kNumber)) {
    return invalidArgument("the windows' {} must be a {}, to suit the index", what,
                           isOfNumbers ? "number" : "duration");
  }
  if (mayBeZero && realCount(length, scale.unit) == 0) return 0;
  if (const absl::StatusOr<BucketRule> rule = ruleFor({length}, scale); rule.ok())
    return rule->width;
  return invalidArgument(
      "the windows' {} must be finite, {} zero{}", what, mayBeZero ? "at least" : "above",
      scale.form == RangeScale::Form::kReal ? "" : ", and a whole number of the index's units");
}

inline absl::Status checkHop(const WindowRule& rule) {
  const std::uint64_t advance = rule.starts.width;
  // The bits of positive doubles are in the order of their values.
  if (advance > rule.length)
    return invalidArgument("the windows' advance is above their size, so rows would fall between");
  const bool areTooMany =
      rule.starts.scale.form == RangeScale::Form::kReal
          ? std::bit_cast<double>(rule.length) / std::bit_cast<double>(advance) > kMostWindowsOfRow
          : (rule.length - 1) / advance >= kMostWindowsOfRow;
  if (!areTooMany) return absl::OkStatus();
  return invalidArgument("one row would join over {} windows; raise the advance, or lower the size",
                         kMostWindowsOfRow);
}

/// See `WindowRule::leap`: 1,000 times the sum of the size, or the gap, and the grace.
inline std::uint64_t leapOf(const WindowRule& rule) {
  constexpr int kTimes = 1000;
  const BucketRule& starts = rule.starts;
  const std::uint64_t size = rule.kind == WindowSpec::Kind::kTumbling ? starts.width : rule.length;
  if (starts.scale.form == RangeScale::Form::kReal) {
    const double leap = kTimes * (std::bit_cast<double>(size) + std::bit_cast<double>(*rule.grace));
    return std::bit_cast<std::uint64_t>(std::min(leap, std::numeric_limits<double>::max()));
  }
  constexpr Uint128 kMost = std::numeric_limits<std::uint64_t>::max();
  Uint128 counts = size;
  if (starts.calendar != Calendar::kNone) {
    const Uint128 seconds = counts * starts.periodSeconds();
    counts = 1 + (seconds * starts.scale.unit.denominator - 1) / starts.scale.unit.numerator;
  }
  return static_cast<std::uint64_t>(
      std::min(kTimes * (std::min(counts, kMost) + *rule.grace), kMost));
}

/// The windows of `spec` on an index, or why they do not suit it.
inline absl::StatusOr<WindowRule> windowRuleFor(const WindowSpec& spec, const RangeScale& scale) {
  using Kind = WindowSpec::Kind;
  WindowRule rule{spec.kind, {scale}};
  if (spec.starts.keepsEmpty)
    return invalidArgument("an empty window is never stored; leave out withEmpty");
  if (spec.kind != Kind::kSessions) {
    if (spec.starts.calendar == Calendar::kNone) {
      const std::string_view width = spec.kind == Kind::kHopping ? "advance" : "size";
      RANGELINE_DETAIL_TRY(windowLength(width, spec.starts.width, scale, false).status());
    }
    RANGELINE_DETAIL_ASSIGN(rule.starts, ruleFor(spec.starts, scale));
  }
  if (spec.kind != Kind::kTumbling) {
    const bool isGap = spec.kind == Kind::kSessions;
    RANGELINE_DETAIL_ASSIGN(rule.length,
                            windowLength(isGap ? "gap" : "size", spec.length, scale, isGap));
  }
  if (spec.kind == Kind::kHopping) RANGELINE_DETAIL_TRY(checkHop(rule));
  if (spec.grace) {
    RANGELINE_DETAIL_ASSIGN(rule.grace, windowLength("grace", *spec.grace, scale, true));
    rule.leap = leapOf(rule);
  } else if (spec.isWhenClosed) {
    return invalidArgument(
        "with no grace a window never closes; write withGrace(...).whenClosed()");
  }
  rule.isWhenClosed = spec.isWhenClosed;
  return rule;
}

/// The rule as text. The schema stores it, so it must not change.
inline std::string describe(const WindowRule& rule) {
  constexpr std::array kPeriods{"", "days", "months", "hours"};
  const BucketRule& starts = rule.starts;
  const auto number = [&](std::uint64_t bits) {
    if (starts.scale.form == RangeScale::Form::kReal)
      return fmt::format("{:.17g}", std::bit_cast<double>(bits));
    const bool isTime = starts.scale.form == RangeScale::Form::kTime;
    return fmt::format("{}{}", bits, isTime ? " ns" : "");
  };
  std::string text;
  if (rule.kind == WindowSpec::Kind::kSessions) {
    text = "sessions with a gap of " + number(rule.length);
  } else if (rule.kind == WindowSpec::Kind::kHopping) {
    text = fmt::format("windows of {} every {}", number(rule.length), number(starts.width));
  } else if (starts.calendar == Calendar::kNone) {
    text = fmt::format("windows of {} from {}", number(starts.width), number(starts.origin));
  } else {
    text = fmt::format("windows of {} {} from {} in {}", starts.width,
                       kPeriods[static_cast<std::size_t>(starts.calendar)], starts.origin,
                       starts.zone.name());
    if (starts.shift != 0) text += fmt::format(" shifted by {} s", starts.shift);
  }
  // Format 2 put these edges at the multiples of the nearest binary fraction.
  const auto isBinary = [](std::uint64_t bits) {
    return Decimals::isBinary(std::bit_cast<double>(bits));
  };
  if (starts.scale.form == RangeScale::Form::kReal && rule.kind != WindowSpec::Kind::kSessions &&
      !(isBinary(starts.width) && isBinary(starts.origin) && isBinary(rule.length)))
    text += " with decimal edges";
  if (rule.isWhenClosed) text += FoldRule::kWhenClosed;
  if (rule.grace) text.append(FoldRule::kGrace).append(number(*rule.grace));
  return text;
}

}  // namespace rangeline::detail
