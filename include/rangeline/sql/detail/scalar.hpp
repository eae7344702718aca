#pragma once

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
#include "rangeline/query/detail/decimals.hpp"
#include "rangeline/sql/detail/sql_value.hpp"
#include "rangeline/tabular/detail/scalar.hpp"

// How the values of a scalar appear in SQL.

namespace rangeline::detail::sql {

using tabular::kCollationPrefix;
using tabular::kTimeCollation;
using tabular::kTimeScalar;
using tabular::Meaning;
using tabular::Ordinal;
using tabular::Period;
using tabular::Scalar;
using tabular::Unit;

/// The declared type of a scalar's column.
///
/// SQLite calls a collation for two texts only. So an integer column that has one is declared as
/// TEXT, which turns both sides of a comparison into text and leaves the column's values alone.
/// From 3.54 on, IN takes the values of a TEXT column to be text already, and would miss them.
inline std::string sqlTypeOf(const Scalar& scalar) {
  if (scalar.isPlainNumber()) return scalar.meaning == Meaning::kInteger ? "INTEGER" : "REAL";
  if (!scalar.hasCollation()) return scalar.isText() ? "TEXT" : "BLOB";
  const bool isDeclaredText = scalar.isText() || sqlite3_libversion_number() < 3'054'000;
  return fmt::format("{} COLLATE {}", isDeclaredText ? "TEXT" : "INTEGER", scalar.collation());
}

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

inline SqlValue realValue(const Scalar& scalar, double real) {
  return SqlValue::ofReal(scalar.isFloat() ? asWritten(static_cast<float>(real)) : real);
}

inline SqlValue realAt(const Scalar& scalar, Ordinal ordinal) {
  const double real = realOfOrdinal(static_cast<std::uint64_t>(ordinal), scalar.width);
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
  if (scalar.hasOrdinal()) return valueAt(scalar, readOrdinal(scalar, in));
  std::string bytes;
  readKeyBytes(scalar, in, bytes);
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
