#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/scan/byte_range.hpp"
#include "rangeline/sql/detail/canonical_time.hpp"
#include "rangeline/sql/detail/condition.hpp"
#include "rangeline/sql/detail/key_parts.hpp"

// Turns `column OP value` into the encodings that can satisfy it. Every row is checked again, so
// too many are harmless and too few are a wrong answer.

namespace rangeline::detail::sql {

/// A range of the encodings of one part, or of a key's leading parts.
struct SeekRange {
  ByteRange range;
  bool isPoint = false;  ///< only `range.from`, and what later parts add to it

  static SeekRange nothing() { return {{"", ""}}; }
  static SeekRange at(const std::string& bytes) {
    SeekRange point{{bytes, {}}, true};
    point.range.endAt(bytes);
    return point;
  }

  /// This range, after the bytes of some earlier parts.
  SeekRange after(const std::string& prefix) const {
    if (isPoint) return at(prefix + range.from);
    SeekRange moved{{prefix + range.from, {}}};
    range.to ? moved.range.endBefore(prefix + *range.to) : moved.range.endAt(prefix);
    return moved;
  }

  void intersect(const SeekRange& other) {
    if (other.isPoint) {
      *this = range.contains(other.range.from) ? other : nothing();
    } else if (isPoint) {
      if (!other.range.contains(range.from)) *this = nothing();
    } else {
      range.startAt(other.range.from);
      if (other.range.to) range.endBefore(*other.range.to);
    }
  }
};

/// Where a value falls among a scalar's encodings. An empty optional stands for the end.
struct Cut {
  std::optional<std::string> atLeast;  ///< the first that is not below the value
  std::optional<std::string> above;
  bool isPoint = false;  ///< of the encodings, only `atLeast` equals it

  static Cut at(const std::string& bytes) { return {bytes, SeekRange::at(bytes).range.to, true}; }
};

inline std::string encodeOrdinal(const Scalar& scalar, Ordinal ordinal) {
  std::string bytes;
  for (std::size_t i = scalar.width; i-- > 0;) bytes += static_cast<char>(ordinal >> 8 * i);
  return bytes;
}

/// An ordinal whose value is likely to be `value`, or near it.
inline std::optional<Ordinal> ordinalNear(const Scalar& scalar, const SqlValue& value) {
  const auto ofTime = [](absl::Time time) {
    const auto [seconds, ticks] = StoredAs<absl::Time>::from(time);
    return Ordinal{static_cast<std::uint64_t>(seconds) ^ kSignBit} << 32 | ticks;
  };
  if (scalar.isTimeText() && value.type == SQLITE_TEXT) {
    const std::optional<absl::Time> time = parseTime(completeTime(value.bytes).value_or("") + "Z");
    if (!time) return std::nullopt;
    if (scalar.meaning == Meaning::kTime) return ofTime(*time);
    const absl::CivilDay day = absl::ToCivilDay(*time, absl::UTCTimeZone());
    const int withinYear =
        day.month() << (scalar.meaning == Meaning::kCivilDay ? 5 : 8) | day.day();
    return scalar.zero() + static_cast<Ordinal>(day.year() << 16 | withinYear);
  }
  if (!value.isNumber()) return std::nullopt;
  const double real =
      value.type == SQLITE_INTEGER ? static_cast<double>(value.integer) : value.real;
  if (scalar.meaning == Meaning::kDuration) return ofTime(absl::UnixEpoch() + absl::Seconds(real));
  if (scalar.meaning != Meaning::kReal) return std::nullopt;
  std::string bytes;
  scalar.isFloat() ? appendRealKey(bytes, static_cast<float>(real)) : appendRealKey(bytes, real);
  ByteReader in(bytes);
  return readOrdinal(scalar, in);
}

/// The first ordinal from `low` on whose value is above `value` or, with `orEqual`, equals it.
/// It tries those `near` first, since a join searches for each row, and each try makes a value.
/// Ordinals span 128 bits, which is too many for an iterator of the standard searches.
inline std::optional<Ordinal> bisect(const Scalar& scalar, Ordinal low, std::optional<Ordinal> near,
                                     const SqlValue& value, bool isChecked, bool orEqual) {
  const auto passes = [&](Ordinal ordinal) {
    const SqlValue shown = valueAt(scalar, ordinal);
    absl::Status problem;  // The check of each row reports any that concerns a stored value.
    const std::partial_ordering order =
        isChecked ? compareAs(scalar, shown, value, problem) : compareValues(shown, value);
    return orEqual ? std::is_gteq(order) : std::is_gt(order);
  };
  Ordinal high = scalar.greatest();
  bool passesHigh = false;
  for (int tries = 0; near && *near >= low && *near <= high && tries < 3; ++tries) {
    if (passes(*near)) {
      high = (*near)--;
      passesHigh = true;
    } else if (*near == high) {
      return std::nullopt;
    } else {
      low = ++*near;
    }
    if (passesHigh && low == high) return low;
  }
  if (!passesHigh && !passes(high)) return std::nullopt;
  while (low < high) {
    const Ordinal middle = low + (high - low) / 2;
    if (passes(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

inline Cut cutOrdinals(const Scalar& scalar, const SqlValue& value, bool isChecked) {
  if (scalar.meaning == Meaning::kInteger && scalar.width <= kWordBytes &&
      value.type == SQLITE_INTEGER) {
    const Ordinal ordinal = static_cast<Ordinal>(value.integer) + scalar.zero();
    if (ordinal <= scalar.greatest()) return Cut::at(encodeOrdinal(scalar, ordinal));
  }
  const std::optional<Ordinal> first =
      bisect(scalar, 0, ordinalNear(scalar, value), value, isChecked, true);
  if (!first) return {};
  const std::optional<Ordinal> above = bisect(scalar, *first, first, value, isChecked, false);
  if (above != first && !scalar.isRounded()) {
    return Cut::at(encodeOrdinal(scalar, above ? *above - 1 : scalar.greatest()));
  }
  return {encodeOrdinal(scalar, *first),
          above ? std::optional(encodeOrdinal(scalar, *above)) : std::nullopt};
}

inline Cut cutOf(const Scalar& scalar, const SqlValue& value, bool isChecked) {
  if (scalar.hasOrdinal()) return cutOrdinals(scalar, value, isChecked);
  std::string bytes;
  if (scalar.meaning != Meaning::kFixedBytes) {
    appendTerminated(bytes, value.bytes);
    return Cut::at(bytes);
  }
  bytes = value.bytes.substr(0, scalar.width);
  bytes.resize(scalar.width);
  Cut cut = Cut::at(bytes);
  if (value.bytes.size() == scalar.width) return cut;
  const std::optional<std::string>& edge =
      value.bytes.size() < scalar.width ? cut.atLeast : cut.above;
  return {edge, edge};
}

/// The encodings of `scalar` that can satisfy `condition` with its non-null operand `value`.
inline SeekRange compareWith(const Scalar& scalar, const Condition& condition,
                             const SqlValue& value) {
  const Op op = condition.term().op;
  const bool isUpper = op == Op::kBelow || op == Op::kAtMost;
  const bool isLower = op == Op::kAbove || op == Op::kAtLeast;
  if (condition.term().isChecked) {
    // The rows on both sides of a rounded number must be read, to see whether it is ambiguous.
    const std::optional<Decimal> number = scalar.isWide() ? Decimal::of(value) : std::nullopt;
    if (number && isRoundedInteger(*number)) return {};
  } else {
    // Which of the two SQLite converts depends on the number's affinity, which it does not tell.
    if (scalar.isText() && value.isNumber()) return {};
    const bool isAlike = scalar.isNumeric()
                             ? value.isNumber()
                             : value.type == (scalar.isText() ? SQLITE_TEXT : SQLITE_BLOB);
    // Such bounds also stand in for GLOB and LIKE, which do convert.
    if (!isAlike) return isLower || isUpper ? SeekRange() : SeekRange::nothing();
    // Against a numeric column, a string that looks like a number is one, and so is below any text.
    // All such strings sort before a colon.
    if (isUpper && !condition.isConstant() && scalar.meaning == Meaning::kString &&
        value.bytes < ":") {
      return {{"", ":"}};
    }
  }

  Cut cut = cutOf(scalar, value, condition.term().isChecked);
  if (isUpper) return {{"", std::move(op == Op::kBelow ? cut.atLeast : cut.above)}};
  const std::optional<std::string>& from = op == Op::kAbove ? cut.above : cut.atLeast;
  if (!from) return SeekRange::nothing();
  return isLower ? SeekRange{{*from, {}}} : SeekRange{{*from, cut.above}, cut.isPoint};
}

/// The encodings of `part` that can satisfy `condition` with its operand `value`.
inline SeekRange seekRangeOf(const KeyPart& part, const Condition& condition,
                             const SqlValue& value) {
  const Op op = condition.term().op;
  const bool isOptional = !part.optionals.empty();
  if (value.type == SQLITE_NULL) {
    const bool wantsNull = op == Op::kIs || op == Op::kIsNull;
    return wantsNull && isOptional ? SeekRange::at(std::string(1, '\0')) : SeekRange::nothing();
  }
  const SeekRange seekRange = compareWith(part.scalar, condition, value);
  return isOptional ? seekRange.after("\1") : seekRange;
}

}  // namespace rangeline::detail::sql
