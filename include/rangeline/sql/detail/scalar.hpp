#pragma once

#include <absl/strings/numbers.h>
#include <absl/time/civil_time.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "rangeline/codec/detail/column.hpp"
#include "rangeline/codec/detail/key_encoding.hpp"
#include "rangeline/sql/detail/sql_value.hpp"

// The types that make one SQL column, and how their values appear there.

namespace rangeline::detail::sql {

/// The key encoding of a number, time or date, read as a number.
using Ordinal = Uint128;

enum class Meaning : std::uint8_t {
  kInteger,
  kReal,
  kDuration,
  kTime,
  kCivilDay,
  kYearMonthDay,
  // The meanings above have ordinals; those below do not.
  kString,
  kBytes,
  kFixedBytes,
  kHostBytes,
};

/// What a number counts.
enum class Unit : std::uint8_t { kNone, kTicks, kTicksSinceEpoch };

/// The length of a tick, in seconds.
struct Period {
  std::size_t numerator = 1;
  std::size_t denominator = 1;

  friend bool operator==(const Period&, const Period&) = default;
};

/// The start of the name of every collation that the library declares, and of those for times.
inline constexpr std::string_view kCollationPrefix = "rangeline_";
inline constexpr std::string_view kTimeCollation = "rangeline_time";

struct Scalar {
  Meaning meaning = Meaning::kHostBytes;
  std::size_t width = 0;  ///< the bytes of its key encoding, if they are fixed
  bool isSigned = false;
  Unit unit = Unit::kNone;
  Period period = {};

  bool hasOrdinal() const { return meaning < Meaning::kString; }
  bool isNumeric() const { return meaning < Meaning::kTime; }
  bool isText() const { return !isNumeric() && meaning <= Meaning::kString; }
  bool isFloat() const { return meaning == Meaning::kReal && width == 4; }
  /// Whether it is a time or date that is shown as text.
  bool isTimeText() const { return isText() && hasOrdinal(); }
  bool isTime() const { return isTimeText() || unit == Unit::kTicksSinceEpoch; }
  /// Whether it is an integer type with values that no INTEGER holds.
  bool isWide() const { return meaning == Meaning::kInteger && width > (isSigned ? 8U : 7U); }

  /// Whether different values can be equal in SQL, by rounding to a REAL or to a time's text.
  bool isRounded() const {
    const bool isFinerThanTime =
        meaning == Meaning::kReal || period.denominator / period.numerator > 1'000'000'000;
    return meaning == Meaning::kDuration || (unit == Unit::kTicksSinceEpoch && isFinerThanTime);
  }

  /// Whether SQLite's own rules would compare it wrongly with some ordinary operand.
  bool hasOwnOrder() const { return hasCollation() || isFloat() || unit != Unit::kNone; }

  bool hasCollation() const { return isTime() || isWide(); }
  std::string collation() const {
    if (isTimeText()) return std::string(kTimeCollation);
    return isTime() ? fmt::format("{}_{}_{}", kTimeCollation, period.numerator, period.denominator)
                    : fmt::format("{}integer", kCollationPrefix);
  }

  /// Whether it is a number that has no use for a collation.
  bool isPlainNumber() const {
    return isNumeric() && (meaning != Meaning::kInteger || !hasCollation());
  }

  /// The column's declared type.
  ///
  /// SQLite calls a collation for two texts only. So an integer column that has one is declared as
  /// TEXT, which turns both sides of a comparison into text and leaves the column's values alone.
  /// From 3.54 on, IN takes the values of a TEXT column to be text already, and would miss them.
  std::string sqlType() const {
    if (isPlainNumber()) return meaning == Meaning::kInteger ? "INTEGER" : "REAL";
    if (!hasCollation()) return isText() ? "TEXT" : "BLOB";
    const bool isDeclaredText = isText() || sqlite3_libversion_number() < 3'054'000;
    return fmt::format("{} COLLATE {}", isDeclaredText ? "TEXT" : "INTEGER", collation());
  }

  /// The kinds of the scalar's cells in a stored value.
  ColumnKinds kinds() const {
    if (!hasOrdinal()) return {ColumnKind::kBytes};
    if (meaning == Meaning::kReal) return {ColumnKind::kReal};
    ColumnKinds cells{isSigned ? ColumnKind::kSigned : ColumnKind::kUnsigned};
    if (width > kWordBytes) cells.push_back(ColumnKind::kUnsigned);
    return cells;
  }

  Ordinal topBit() const { return Ordinal{1} << (8 * width - 1); }
  Ordinal allBits() const { return topBit() - 1 + topBit(); }
  /// The ordinal of the integer 0.
  Ordinal zero() const { return isSigned ? topBit() : 0; }
  /// The greatest ordinal of a key. Above infinity there are only NaNs, which no key holds.
  Ordinal greatest() const {
    if (meaning != Meaning::kReal) return allBits();
    return width == 4 ? 0xff80'0000 : 0xfff0'0000'0000'0000;
  }

  friend bool operator==(const Scalar&, const Scalar&) = default;
};

inline constexpr Scalar kTimeScalar{Meaning::kTime, 12, true};

/// An INTEGER, or the digits as text where that cannot hold the number.
inline SqlValue integerAt(const Scalar& scalar, Ordinal ordinal) {
  const Ordinal bits = ordinal - scalar.zero();
  const auto narrow = static_cast<std::int64_t>(bits);
  if (static_cast<Ordinal>(narrow) == bits && (scalar.isSigned || narrow >= 0)) {
    return SqlValue::ofInteger(narrow);
  }
  return SqlValue::ofText(scalar.isSigned ? fmt::to_string(static_cast<Int128>(bits))
                                          : fmt::to_string(bits));
}

/// The REAL with the fewest digits that still name `number`, so that a float that was written as
/// 20.1 equals the literal 20.1. Different floats stay different and keep their order.
inline SqlValue floatValue(float number) {
  double real = 0;
  return SqlValue::ofReal(absl::SimpleAtod(fmt::to_string(number), &real) ? real : number);
}

inline SqlValue realValue(const Scalar& scalar, double real) {
  return scalar.isFloat() ? floatValue(static_cast<float>(real)) : SqlValue::ofReal(real);
}

inline SqlValue realAt(const Scalar& scalar, Ordinal ordinal) {
  const Ordinal bits = ordinal >= scalar.topBit() ? ordinal - scalar.topBit() : ~ordinal;
  const double real = scalar.width == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                        : std::bit_cast<double>(static_cast<std::uint64_t>(bits));
  return realValue(scalar, std::isnan(real) ? -std::numeric_limits<double>::infinity() : real);
}

/// The parts of `StoredAs<absl::Time>`.
struct Instant {
  static constexpr std::uint64_t kTicksPerSecond = 4'000'000'000;

  std::int64_t seconds;
  std::uint64_t ticks;

  explicit Instant(Ordinal ordinal)
      : seconds(static_cast<std::int64_t>((ordinal >> 32) ^ kSignBit)),
        ticks(std::max(static_cast<std::uint32_t>(ordinal), 1U) - 1) {}
};

inline SqlValue durationAt(const Scalar& scalar, Ordinal ordinal) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (ordinal == 0) return SqlValue::ofReal(-kInfinity);
  if (ordinal == scalar.greatest()) return SqlValue::ofReal(kInfinity);
  const Instant instant(ordinal);
  const Int128 ticks = Int128{instant.seconds} * Instant::kTicksPerSecond +
                       std::min(instant.ticks, Instant::kTicksPerSecond);
  return SqlValue::ofReal(static_cast<double>(ticks) / Instant::kTicksPerSecond);
}

/// The text of a date whose year does not have four digits: text that still sorts in its place.
inline SqlValue farDate(const Scalar& scalar, Ordinal ordinal) {
  return SqlValue::ofText(fmt::format("{} {:0{}x}", ordinal < scalar.zero() ? "-past" : "future",
                                      ordinal, 2 * scalar.width));
}

inline constexpr std::int64_t kYear0Seconds = -62'167'219'200;
inline constexpr std::int64_t kYear10000Seconds = 253'402'300'800;

/// The text of a time. Every time has nine digits of fraction, since some readers take a column's
/// format from its first row. Only a part of a nanosecond adds more.
inline SqlValue timeAt(const Scalar& scalar, Ordinal ordinal) {
  if (ordinal == 0) return SqlValue::ofText("-infinity");
  if (ordinal == scalar.greatest()) return SqlValue::ofText("infinity");
  const Instant instant(ordinal);
  if (instant.seconds < kYear0Seconds || instant.seconds >= kYear10000Seconds) {
    return farDate(scalar, ordinal);
  }

  const absl::CivilSecond time = absl::CivilSecond(1970) + instant.seconds;
  std::string text = fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}", time.year(), time.month(),
                                 time.day(), time.hour(), time.minute(), time.second());
  if (instant.ticks >= Instant::kTicksPerSecond) {
    text += '~';
  } else {
    constexpr std::array<std::string_view, 4> kQuarters{"", "25", "5", "75"};
    text += fmt::format(".{:09}{}", instant.ticks / 4, kQuarters[instant.ticks % 4]);
  }
  return SqlValue::ofText(std::move(text));
}

inline SqlValue dateAt(const Scalar& scalar, Ordinal ordinal, unsigned dayBits) {
  const Ordinal year = (ordinal - scalar.zero()) >> 16;
  if (year > 9999) return farDate(scalar, ordinal);
  const auto twoDigits = [](unsigned number, unsigned greatest) {
    return number <= greatest ? fmt::format("{:02}", number) : fmt::format("~{:04}", number);
  };
  const auto rest = static_cast<unsigned>(ordinal & 0xffff);
  return SqlValue::ofText(fmt::format("{:04}-{}-{}", year, twoDigits(rest >> dayBits, 12),
                                      twoDigits(rest & ((1U << dayBits) - 1), 31)));
}

/// The SQL value at `ordinal`. It never decreases as `ordinal` grows, over every ordinal up to the
/// greatest, also those that encode nothing. So a bound is found by bisection. Unless the scalar is
/// rounded, only the last of a run of equal values can be a stored key.
inline SqlValue valueAt(const Scalar& scalar, Ordinal ordinal) {
  switch (scalar.meaning) {
    case Meaning::kReal:
      return realAt(scalar, ordinal);
    case Meaning::kDuration:
      return durationAt(scalar, ordinal);
    case Meaning::kTime:
      return timeAt(scalar, ordinal);
    case Meaning::kCivilDay:
      return dateAt(scalar, ordinal, 5);
    case Meaning::kYearMonthDay:
      return dateAt(scalar, ordinal, 8);
    default:
      return integerAt(scalar, ordinal);
  }
}

inline SqlValue bytesValue(const Scalar& scalar, std::string bytes) {
  return scalar.isText() ? SqlValue::ofText(std::move(bytes)) : SqlValue::ofBlob(std::move(bytes));
}

/// Reads a part of a key. Bytes that do not parse show in `in.ok()`.
inline SqlValue readKeyPart(const Scalar& scalar, ByteReader& in) {
  if (scalar.hasOrdinal()) {
    Ordinal ordinal = 0;
    for (const char byte : in.take(scalar.width)) {
      ordinal = ordinal << 8 | static_cast<unsigned char>(byte);
    }
    return valueAt(scalar, ordinal);
  }
  std::string bytes;
  if (scalar.meaning == Meaning::kFixedBytes) {
    bytes = in.take(scalar.width);
  } else {
    readTerminated(in, bytes);
  }
  return bytesValue(scalar, std::move(bytes));
}

/// Reads a part of a value, from `ColumnCells` or `EncodedCells`.
template <class Cells>
SqlValue readValuePart(const Scalar& scalar, Cells& in) {
  if (!scalar.hasOrdinal()) return bytesValue(scalar, std::string(in.nextBytes()));
  if (scalar.meaning == Meaning::kReal) return realValue(scalar, in.nextReal());
  Ordinal bits = scalar.isSigned ? static_cast<std::uint64_t>(in.nextSigned()) : in.nextUnsigned();
  if (scalar.width > kWordBytes) bits = bits << 8 * (scalar.width - kWordBytes) | in.nextUnsigned();
  return valueAt(scalar, (bits ^ scalar.zero()) & scalar.allBits());
}

}  // namespace rangeline::detail::sql
