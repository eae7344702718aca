#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

#include "rangeline/codec/key_codec.hpp"
#include "rangeline/engine/rows/run.hpp"
#include "rangeline/query/detail/fit.hpp"

namespace rangeline::detail {

/// The type of the distance between two `R`s.
template <class R>
struct BucketWidthOf {};
template <Number R>
struct BucketWidthOf<R> : std::conditional<Real<R>, double, std::int64_t> {};
template <Duration R>
struct BucketWidthOf<R> : std::type_identity<R> {};
template <TimePoint R>
struct BucketWidthOf<R> : std::type_identity<typename R::duration> {};
template <>
struct BucketWidthOf<absl::Time> : std::type_identity<absl::Duration> {};
template <>
struct BucketWidthOf<absl::Duration> : std::type_identity<absl::Duration> {};

template <class R>
using BucketWidth = typename BucketWidthOf<R>::type;

/// Cuts encoded range values into half-open buckets, aligned to zero.
struct Buckets {
  enum class Form : std::uint8_t { kUnsigned, kSigned, kReal, kTime };

  Form form = Form::kSigned;
  std::uint64_t bytes = kWordBytes;  ///< of an encoded number
  std::uint64_t width = 1;           ///< a count, the bits of a double, or nanoseconds

  template <class R>
  static absl::StatusOr<Buckets> of(BucketWidth<R> width) {
    static_assert(!HostCoded<R, KeyCodec>,
                  "a type with its own KeyCodec cannot be cut into buckets");
    if constexpr (Duration<BucketWidth<R>>) {
      return of<typename BucketWidth<R>::rep>(
          static_cast<BucketWidth<typename BucketWidth<R>::rep>>(width.count()));
    } else if constexpr (Real<R>) {
      return Buckets{Form::kReal, sizeof(R), std::bit_cast<std::uint64_t>(width)}.checked();
    } else if constexpr (Integer<R>) {
      return Buckets{std::is_signed_v<R> ? Form::kSigned : Form::kUnsigned, sizeof(R),
                     static_cast<std::uint64_t>(width)}
          .checked();
    } else {
      const std::int64_t nanoseconds = absl::ToInt64Nanoseconds(width);
      if (absl::Nanoseconds(nanoseconds) != width) {
        return invalidArgument("a bucket's width must be whole nanoseconds, and under 292 years");
      }
      return Buckets{Form::kTime, kWordBytes, static_cast<std::uint64_t>(nanoseconds)}.checked();
    }
  }

  absl::StatusOr<Buckets> checked() const {
    const bool isPositive = static_cast<std::int64_t>(width) > 0 &&
                            (form != Form::kReal || std::isfinite(std::bit_cast<double>(width)));
    if (isPositive && form <= Form::kTime && bytes > 0 && bytes <= kWordBytes) return *this;
    return invalidArgument("a bucket's width must be finite and above zero");
  }

  /// The encoded start of the bucket that holds `place`. A bucket that would start below the least
  /// value of the type starts there.
  std::string startOf(PlaceView place) const {
    std::string range;
    appendRange(range, place);
    if (form == Form::kTime) return floorAs<absl::Time>(range);
    if (form == Form::kReal)
      return bytes == sizeof(float) ? floorAs<float>(range) : floorAs<double>(range);
    // A signed number is encoded as its distance from the least.
    const std::uint64_t encoded = place.head >> (64 - 8 * bytes);
    const std::uint64_t zero = form == Form::kSigned ? std::uint64_t{1} << (8 * bytes - 1) : 0;
    const std::uint64_t past = (encoded % width + (width - zero % width)) % width;
    range.clear();
    appendBigEndian(range, encoded - std::min(encoded, past), bytes);
    return range;
  }

 private:
  /// The last multiple of the width, as an `R`, that is not above `value`. The quotient is rounded,
  /// so it can name a neighbour. Where multiples cannot be told apart, a value is its own bucket.
  template <Real R>
  R floorReal(R value) const {
    using Limits = std::numeric_limits<R>;
    const auto step = std::bit_cast<double>(width);
    const double quotient = std::floor(double{value} / step);
    if (!std::isfinite(quotient)) return value;
    for (const double multiple : {quotient + 1, quotient, quotient - 1}) {
      const double start = std::max<double>(multiple * step, Limits::lowest());
      if (start <= Limits::max() && static_cast<R>(start) <= value) return static_cast<R>(start);
    }
    return value;
  }

  template <class R>
  std::string floorAs(const std::string& range) const {
    ByteReader in(range);
    R value{};
    readKey(in, value).IgnoreError();  // Neither call can fail for these types, but on NaN.
    if constexpr (Real<R>) {
      value = floorReal(value);
    } else {
      value = absl::UnixEpoch() + absl::Floor(value - absl::UnixEpoch(),
                                              absl::Nanoseconds(static_cast<std::int64_t>(width)));
    }
    std::string start;
    appendKey(value, start).IgnoreError();
    return start;
  }
};

}  // namespace rangeline::detail
