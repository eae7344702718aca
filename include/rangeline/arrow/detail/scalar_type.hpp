#pragma once

#include <absl/time/civil_time.h>
#include <fmt/format.h>

#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/arrow/arrow_options.hpp"
#include "rangeline/tabular/detail/scalar.hpp"

// The Arrow type of each scalar, and how its stored cells become a value of that type.

namespace rangeline::detail::columnar {

using tabular::Meaning;
using tabular::Scalar;

/// A scalar that has an ordinal, as a value stores it. A real is the bits of a double.
struct Cells {
  std::uint64_t first = 0;
  std::uint64_t second = 0;  ///< only of a scalar that is wider than a word

  /// The cells of the scalar whose key encoding is `ordinal`.
  static Cells ofOrdinal(const Scalar& scalar, tabular::Ordinal ordinal) {
    if (scalar.meaning == Meaning::kReal)
      return {std::bit_cast<std::uint64_t>(
          realOfOrdinal(static_cast<std::uint64_t>(ordinal), scalar.width))};
    const tabular::Ordinal bits = ordinal - scalar.zero();
    if (scalar.width <= kWordBytes) return {static_cast<std::uint64_t>(bits)};
    const std::size_t lowBits = 8 * (scalar.width - kWordBytes);
    return {static_cast<std::uint64_t>(bits >> lowBits),
            static_cast<std::uint64_t>(bits) & ~std::uint64_t{0} >> (64 - lowBits)};
  }

  /// Reads a scalar from `ColumnCells` or `EncodedCells`.
  template <class In>
  static Cells read(const Scalar& scalar, In& in) {
    if (scalar.meaning == Meaning::kReal) return {std::bit_cast<std::uint64_t>(in.nextReal())};
    Cells cells{scalar.isSigned ? static_cast<std::uint64_t>(in.nextSigned()) : in.nextUnsigned()};
    if (scalar.width > kWordBytes) cells.second = in.nextUnsigned();
    return cells;
  }
};

/// Sets `count` to an `absl::Time` or `absl::Duration`, in units of which a second has `PerSecond`.
/// False if it does not fit. Only the units that are coarser than a nanosecond round.
template <std::uint32_t PerSecond>
[[gnu::always_inline]] inline bool countTime(Cells cells, std::int64_t& count) {
  constexpr std::uint64_t kQuartersInSecond = 4'000'000'000;
  constexpr std::uint64_t kQuarters = kQuartersInSecond / PerSecond;
  const std::uint64_t quarters = cells.second - 1;  // beyond a second for the infinities
  const Int128 whole =
      Int128{static_cast<std::int64_t>(cells.first)} * PerSecond + quarters / kQuarters;
  count = static_cast<std::int64_t>(whole);
  return count == whole && quarters < kQuartersInSecond && (kQuarters > 4 || quarters % 4 == 0);
}

[[gnu::always_inline]] inline bool countTime(Cells cells, TimeUnit unit, std::int64_t& count) {
  if (unit == TimeUnit::kNanoseconds) return countTime<1'000'000'000>(cells, count);
  if (unit == TimeUnit::kMicroseconds) return countTime<1'000'000>(cells, count);
  return unit == TimeUnit::kSeconds ? countTime<1>(cells, count) : countTime<1'000>(cells, count);
}

/// The Arrow type of a scalar.
class ScalarType {
 public:
  /// How a value is converted.
  enum class Form : std::uint8_t {
    kBool,
    kInteger,
    kReal,
    kTime,   ///< one of abseil, in `timeUnit_`
    kTicks,  ///< an integer, times `scale_`
    kDate,
    kDecimal,
    kText,
    kBinary,
  };

  ScalarType(const Scalar& scalar, TimeUnit timeUnit) : scalar_(scalar), timeUnit_(timeUnit) {
    switch (scalar.meaning) {
      case Meaning::kInteger:
        chooseForInteger();
        break;
      case Meaning::kReal:
        choose(Form::kReal, scalar.width == 4 ? "f" : "g", scalar.width);
        break;
      case Meaning::kDuration:
      case Meaning::kTime:
        choose(Form::kTime,
               timeFormat(scalar.meaning == Meaning::kTime,
                          kUnitLetters[static_cast<std::size_t>(timeUnit) % 4]),
               8);
        break;
      case Meaning::kCivilDay:
      case Meaning::kYearMonthDay:
        choose(Form::kDate, "tdD", 4);
        break;
      default:
        scalar.meaning == Meaning::kString ? choose(Form::kText, "u", 0)
                                           : choose(Form::kBinary, "z", 0);
    }
  }

  const Scalar& scalar() const { return scalar_; }
  TimeUnit timeUnit() const { return timeUnit_; }
  Form form() const { return form_; }
  /// The format string of the C data interface.
  const std::string& format() const { return format_; }
  /// The bytes of one value, or 0 for a bit or for any number of bytes.
  std::size_t width() const { return width_; }

  /// Writes a value of a type that has a `width`. False if it does not fit.
  bool convert(Cells cells, char* out) const {
    Int128 number = scalar_.isSigned ? Int128{static_cast<std::int64_t>(cells.first)} : cells.first;
    bool fits = true;
    if (form_ == Form::kReal && width_ == 4) {
      number = std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(cells.first)));
    } else if (form_ == Form::kTime) {
      std::int64_t count = 0;
      fits = countTime(cells, timeUnit_, count);
      number = count;
    } else if (form_ == Form::kTicks || form_ == Form::kDate) {
      fits = form_ == Form::kDate ? toDays(cells, number)
                                  : !__builtin_mul_overflow(number, scale_, &number);
      const Int128 limit = Int128{1} << (8 * width_ - 1);
      fits = fits && number >= -limit && number < limit;
    } else if (form_ == Form::kDecimal) {
      constexpr Int128 kLimit = Int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U;
      number = static_cast<Int128>(Uint128{cells.first} << 64 | cells.second);
      fits = number < kLimit && (scalar_.isSigned ? number > -kLimit : number >= 0);
    }
    putLow(out, number);
    return fits;
  }

  /// What the type holds, for the error about a value that does not fit.
  std::string_view limits() const {
    switch (form_) {
      case Form::kTime:
        if (timeUnit_ != TimeUnit::kNanoseconds)
          return "timestamp or duration, which is finite and counts in a signed 64-bit integer";
        return scalar_.meaning == Meaning::kTime ? "timestamp, which holds whole nanoseconds from "
                                                   "1677 to 2262; choose a coarser timeUnit"
                                                 : "duration, which holds whole nanoseconds up to "
                                                   "292 years; choose a coarser timeUnit";
      case Form::kTicks:
      case Form::kDate:
        return width_ == 4 ? "date32, which holds valid dates within 5 million years of 1970"
                           : "timestamp or duration, which counts in a signed 64-bit integer";
      case Form::kDecimal:
        return "decimal128, which holds 38 digits";
      default:
        return "string, which holds valid UTF-8; store other text as a vector of bytes";
    }
  }

 private:
  static constexpr std::string_view kUnitLetters = "smun";

  static std::string timeFormat(bool isTimestamp, char unit) {
    return isTimestamp ? fmt::format("ts{}:UTC", unit) : fmt::format("tD{}", unit);
  }

  void choose(Form form, std::string format, std::size_t width) {
    form_ = form;
    format_ = std::move(format);
    width_ = width;
  }

  void chooseForInteger() {
    if (scalar_.isBool) return choose(Form::kBool, "b", 0);
    if (scalar_.width > kWordBytes) return choose(Form::kDecimal, "d:38,0", 16);
    if (scalar_.unit != tabular::Unit::kNone && chooseForTicks()) return;
    const std::string_view letters = scalar_.isSigned ? "csil" : "CSIL";
    choose(Form::kInteger, {letters[std::bit_width(scalar_.width - 1)]},
           std::bit_ceil(scalar_.width));
  }

  /// Chooses the coarsest unit of which a tick is a whole number. False if there is none.
  bool chooseForTicks() {
    const auto [numerator, denominator] = scalar_.period;
    const bool isTime = scalar_.unit == tabular::Unit::kTicksSinceEpoch;
    if (isTime && numerator == 86'400 && denominator == 1) {
      choose(Form::kTicks, "tdD", 4);
      return true;
    }
    std::size_t inSecond = 1;
    for (const char unit : kUnitLetters) {
      if (inSecond % denominator == 0) {
        scale_ = Int128{numerator} * (inSecond / denominator);
        const bool isAsStored = scale_ == 1 && scalar_.width == kWordBytes && scalar_.isSigned;
        choose(isAsStored ? Form::kInteger : Form::kTicks, timeFormat(isTime, unit), kWordBytes);
        return true;
      }
      inSecond *= 1000;
    }
    return false;
  }

  bool toDays(Cells cells, Int128& days) const {
    const auto first = static_cast<std::int64_t>(cells.first);
    if (scalar_.meaning == Meaning::kYearMonthDay) {
      const auto date =
          StoredAs<std::chrono::year_month_day>::restore(static_cast<std::int32_t>(first));
      if (date.ok()) days = std::chrono::sys_days(date).time_since_epoch().count();
      return date.ok();
    }
    constexpr std::int64_t kFarYear = 10'000'000;  // too far for date32, and near enough to count
    if (first < -kFarYear || first > kFarYear) return false;
    days = StoredAs<absl::CivilDay>::restore({first, static_cast<std::uint16_t>(cells.second)}) -
           absl::CivilDay(1970);
    return true;
  }

  /// Writes the low `width_` bytes, with copies of a fixed size.
  void putLow(char* out, Int128 number) const {
    if (width_ == 8) {
      std::memcpy(out, &number, 8);
    } else if (width_ == 4) {
      std::memcpy(out, &number, 4);
    } else {
      std::memcpy(out, &number, width_);
    }
  }

  Scalar scalar_;
  TimeUnit timeUnit_;
  Form form_ = Form::kBinary;
  std::string format_;
  std::size_t width_ = 0;
  Int128 scale_ = 1;
};

}  // namespace rangeline::detail::columnar
