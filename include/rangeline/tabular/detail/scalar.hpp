#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/codec/detail/column.hpp"
#include "rangeline/codec/detail/key_encoding.hpp"
#include "rangeline/codec/detail/stored_as.hpp"

// The types that make one column of a table.

namespace rangeline::detail::tabular {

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
  bool isBool = false;  ///< an integer of one byte that is 0 or 1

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

/// Reads a part of a key that has an ordinal. Bytes that do not parse show in `in.ok()`.
inline Ordinal readOrdinal(const Scalar& scalar, ByteReader& in) {
  Ordinal ordinal = 0;
  for (const char byte : in.take(scalar.width))
    ordinal = ordinal << 8 | static_cast<unsigned char>(byte);
  return ordinal;
}

/// Reads a part of a key that has no ordinal. Bytes that do not parse show in `in.ok()`.
inline void readKeyBytes(const Scalar& scalar, ByteReader& in, std::string& bytes) {
  if (scalar.meaning == Meaning::kFixedBytes) {
    bytes = in.take(scalar.width);
  } else {
    readTerminated(in, bytes);
  }
}

}  // namespace rangeline::detail::tabular
