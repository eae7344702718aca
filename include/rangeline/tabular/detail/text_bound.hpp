#pragma once

#include <absl/status/status.h>
#include <absl/time/time.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/hex.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/codec/detail/key_encoding.hpp"
#include "rangeline/query/detail/narrow.hpp"
#include "rangeline/query/parse_bound.hpp"
#include "rangeline/scan/byte_range.hpp"
#include "rangeline/tabular/detail/key_parts.hpp"
#include "rangeline/tabular/detail/scalar.hpp"

namespace rangeline::detail::tabular {

/// One end of a range, as text for the first part of a type that is known only by its stored name.
class TextBound {
 public:
  /// `name` is what an error calls it. Both must outlive the object.
  TextBound(std::string_view name, std::string_view text, End end)
      : name_(name), text_(text), end_(end) {}

  /// Narrows `range`, which is of the stored type `typeName`, to the inside of the bound.
  absl::Status narrow(ByteRange& range, std::string_view typeName) {
    if (trimmed(text_).empty()) return absl::OkStatus();
    const KeyParts parts = keyPartsOf(typeName, "");
    if (parts.empty()) return invalidArgument("bound {} is of a type with no parts", quote(name_));
    scalar_ = parts.front().scalar;
    bytes_.assign(parts.front().optionals.size(), '\1');
    RANGELINE_DETAIL_TRY(encode());
    RANGELINE_DETAIL_TRY(annotate(checkKeySize(bytes_.size()), "bound " + quote(name_)));
    if (end_ == End::kLower) {
      isExcluded_ ? range.startAfter(bytes_) : range.startAt(bytes_);
    } else {
      isExcluded_ ? range.endBefore(bytes_) : range.endAt(bytes_);
    }
    return absl::OkStatus();
  }

 private:
  absl::Status encode() {
    const auto putTime = [&](absl::Time time) { putParts(StoredAs<absl::Time>::from(time)); };
    if (scalar_.meaning <= Meaning::kReal && scalar_.unit != Unit::kNone) {
      return scalar_.unit == Unit::kTicks
                 ? read<absl::Duration>([&](absl::Duration span) { putTicks(span); })
                 : read<absl::Time>([&](absl::Time time) { putTicks(time - absl::UnixEpoch()); });
    }
    switch (scalar_.meaning) {
      case Meaning::kInteger:
        if (scalar_.isBool) return read<bool>([&](bool truth) { putInteger(truth ? 1 : 0); });
        if (scalar_.width > kWordBytes && !scalar_.isSigned)
          return read<Uint128>([&](Uint128 number) { putOrdinal(number); });
        return read<Int128>([&](Int128 number) { putInteger(number); });
      case Meaning::kReal:
        return read<double>([&](double number) { putReal(number); });
      case Meaning::kDuration:
        return read<absl::Duration>(
            [&](absl::Duration span) { putTime(absl::UnixEpoch() + span); });
      case Meaning::kTime:
        return read<absl::Time>(putTime);
      case Meaning::kCivilDay:
        return read<absl::CivilDay>(
            [&](absl::CivilDay day) { putParts(StoredAs<absl::CivilDay>::from(day)); });
      case Meaning::kYearMonthDay:
        return read<std::chrono::year_month_day>([&](std::chrono::year_month_day day) {
          putInteger(StoredAs<std::chrono::year_month_day>::from(day));
        });
      case Meaning::kString:
        appendTerminated(bytes_, text_);
        return absl::OkStatus();
      default:
        return putHex();
    }
  }

  /// Parses the text as a `T`, and passes that to `put`.
  template <class T>
  absl::Status read(const auto& put) {
    RANGELINE_DETAIL_ASSIGN(const Bound<T> bound, end_ == End::kLower
                                                      ? parseBound<T>(name_, text_)
                                                      : parseUpperBound<T>(name_, text_));
    const std::optional<Fit<T>>& limit = Access::internals(bound);
    if (!limit) return invalidArgument("bound {} is blank; leave it out", quote(name_));
    isExcluded_ = excludesLimit(bound, end_);
    put(limit->value);
    return absl::OkStatus();
  }

  /// Notes that the value to be put is a neighbour of the bound, which lies on that `side` of it.
  void noteSide(int side) {
    if (side != 0) isExcluded_ = (side > 0) == (end_ == End::kLower);
  }

  void putOrdinal(Ordinal ordinal) {
    for (std::size_t byte = scalar_.width; byte-- > 0;)
      bytes_ += static_cast<char>(ordinal >> 8 * byte);
  }

  void putInteger(Int128 number) {
    const auto most = static_cast<Int128>(scalar_.allBits() - scalar_.zero());
    const Int128 nearest = std::clamp(number, scalar_.isSigned ? -most - 1 : 0, most);
    noteSide((number > nearest) - (number < nearest));
    putOrdinal(static_cast<Ordinal>(nearest) + scalar_.zero());
  }

  /// Puts a signed word, and then an unsigned number in the bytes that are left.
  void putParts(std::pair<std::int64_t, std::uint32_t> parts) {
    putOrdinal((static_cast<Ordinal>(parts.first) << 8 * (scalar_.width - kWordBytes)) +
               parts.second + scalar_.zero());
  }

  void putReal(double number) {
    scalar_.isFloat() ? appendRealKey(bytes_, static_cast<float>(number))
                      : appendRealKey(bytes_, number);
  }

  void putTicks(absl::Duration span) {
    const auto [numerator, denominator] = scalar_.period;
    if (scalar_.meaning == Meaning::kReal)
      return putReal(absl::ToDoubleSeconds(span) * static_cast<double>(denominator) /
                     static_cast<double>(numerator));
    const Fit<std::int64_t> ticks = fitTicks<std::int64_t>(span, numerator, denominator);
    noteSide(ticks.side);
    putInteger(ticks.value);
  }

  absl::Status putHex() {
    const std::optional<std::string> bytes = fromHex(trimmed(text_));
    if (!bytes) {
      return invalidArgument("bound {} is {}, but should be bytes in hexadecimal, such as 00ff",
                             quote(name_), quote(text_));
    }
    scalar_.meaning == Meaning::kFixedBytes ? void(bytes_ += *bytes)
                                            : appendTerminated(bytes_, *bytes);
    return absl::OkStatus();
  }

  std::string_view name_;
  std::string_view text_;
  End end_;
  Scalar scalar_;
  std::string bytes_;
  bool isExcluded_ = false;  ///< whether `bytes_` lie outside the range
};

}  // namespace rangeline::detail::tabular
