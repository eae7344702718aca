#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <compare>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "rangeline/query/detail/text/bound_text.hpp"
#include "rangeline/sql/detail/sql_value.hpp"

namespace rangeline::detail::sql {

/// A number with all the digits that it was written with, which neither an INTEGER nor a REAL may
/// be able to hold.
class Decimal {
 public:
  /// Reads a number, or text that SQLite would take for one or would make of one.
  static std::optional<Decimal> of(const SqlValue& value) {
    if (value.type == SQLITE_INTEGER) return parse(fmt::to_string(value.integer));
    if (value.type == SQLITE_FLOAT) return parse(fmt::format("{:#}", value.real));
    return value.type == SQLITE_TEXT ? parse(trimmed(value.bytes)) : std::nullopt;
  }

  /// Whether the number had a point or an exponent, as a REAL has.
  bool isReal() const { return isReal_; }

  /// The number times 10 to the power of `places`, cut to a whole number of at most 37 digits.
  Int128 scaled(int places) const {
    constexpr int kMaxDigits = 37;
    const int length = exponent_ + places;
    Int128 number = 0;
    for (int i = 0; i < std::min(length, kMaxDigits); ++i) {
      const int digit = i < std::ssize(digits_) ? digits_[i] - '0' : 0;
      number = number * 10 + (length > kMaxDigits ? 9 : digit);
    }
    return sign_ * number;
  }

  friend std::strong_ordering compare(const Decimal& a, const Decimal& b) {
    if (a.sign_ != b.sign_ || a.sign_ == 0) return a.sign_ <=> b.sign_;
    const auto magnitudes = std::tie(a.exponent_, a.digits_) <=> std::tie(b.exponent_, b.digits_);
    return a.sign_ > 0 ? magnitudes : 0 <=> magnitudes;
  }

 private:
  static constexpr std::string_view kDigitLetters = "0123456789";

  static std::optional<Decimal> parse(std::string_view text) {
    constexpr int kMaxExponent = 9999;
    Decimal number;
    number.sign_ = takeShape(text, "-") ? -1 : 1;
    if (number.sign_ > 0) takeShape(text, "+");
    if (text == "Inf" || text == "inf") text = "9e999";

    number.exponent_ = number.takeDigits(text);
    number.isReal_ = !text.empty();
    if (takeShape(text, ".")) number.takeDigits(text);
    const bool hasPower = takeShape(text, "e") || takeShape(text, "E");
    const bool isPowerNegative = hasPower && takeShape(text, "-");
    if (hasPower && !isPowerNegative) takeShape(text, "+");
    const bool isEndValid =
        hasPower ? !text.empty() && text.find_first_not_of(kDigitLetters) == text.npos
                 : text.empty();
    if (number.digits_.empty() || !isEndValid) return std::nullopt;
    int power = 0;
    for (const char digit : text) power = std::min(power * 10 + (digit - '0'), kMaxExponent);

    const std::size_t zeros =
        std::min(number.digits_.find_first_not_of('0'), number.digits_.size());
    number.exponent_ += (isPowerNegative ? -power : power) - static_cast<int>(zeros);
    number.digits_.erase(0, zeros).erase(number.digits_.find_last_not_of('0') + 1);
    if (number.digits_.empty()) number.sign_ = 0;
    return number;
  }

  /// Moves the digits at the front of `text` to the number's own, and returns their count.
  int takeDigits(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of(kDigitLetters));
    digits_ += digits;
    text.remove_prefix(digits.size());
    return static_cast<int>(digits.size());
  }

  // The number is sign_ * 0.digits_ * 10^exponent_, and its digits neither start nor end with zero.
  int sign_ = 0;
  std::string digits_;
  int exponent_ = 0;
  bool isReal_ = false;
};

}  // namespace rangeline::detail::sql
