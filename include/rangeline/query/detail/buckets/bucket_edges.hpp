#pragma once

#include <absl/status/statusor.h>
#include <absl/time/civil_time.h>
#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/query/detail/buckets/bucket_rule.hpp"
#include "rangeline/query/detail/buckets/date_scale.hpp"
#include "rangeline/query/detail/decimals.hpp"
#include "rangeline/query/detail/totals/totals_plan.hpp"
#include "rangeline/rows/run.hpp"
#include "rangeline/scan/byte_range.hpp"

namespace rangeline::detail {

/// The range values from `first` to `last`.
struct Bucket {
  Ordinal first = 0;
  Ordinal last = 0;

  bool holds(Ordinal ordinal) const { return ordinal >= first && ordinal <= last; }

  friend bool operator==(const Bucket&, const Bucket&) = default;
};

/// Gives the boundaries of buckets, for grouping, filling and sampling alike.
class BucketEdges {
  using Form = RangeScale::Form;

 public:
  explicit BucketEdges(const BucketRule& rule)
      : rule_(rule),
        bytes_(isTime()   ? kWordBytes + kTickBytes
               : isDate() ? dates().bytes()
                          : rule.scale.bytes) {
    if (rule.scale.form == Form::kReal)
      reals_ = {std::bit_cast<double>(rule.origin), std::bit_cast<double>(rule.width)};
  }

  /// The size of an encoded range value.
  std::size_t bytes() const { return bytes_; }

  Ordinal ordinalOf(PlaceView place) const {
    if (!hasRest()) return place.head >> (64 - 8 * bytes_);
    return Ordinal{place.head} << restBits() | leadingWord(place.rest) >> (64 - restBits());
  }

  /// The head of the place of a range value.
  std::uint64_t headOf(Ordinal ordinal) const {
    return static_cast<std::uint64_t>(hasRest() ? ordinal >> restBits()
                                                : ordinal << (64 - 8 * bytes_));
  }

  /// Whether a row's head alone says if the bucket holds it.
  bool hasWholeHeads(const Bucket& bucket) const {
    if (!isTime()) return !hasRest();
    // The infinities share their heads with the first and last seconds.
    return ticksOf(bucket.first) == 1 && ticksOf(bucket.last) == kAbslTicks &&
           headOf(bucket.first) != 0 && ~headOf(bucket.last) != 0;
  }

  /// Writes the `bytes()` bytes of a range value.
  void encode(Ordinal ordinal, char* out) const {
    const auto rest = static_cast<std::uint64_t>(hasRest() ? ordinal << (64 - restBits()) : 0);
    const std::array words{__builtin_bswap64(headOf(ordinal)), __builtin_bswap64(rest)};
    std::memcpy(out, words.data(), bytes_);
  }
  std::string encode(Ordinal ordinal) const {
    std::string encoded(bytes_, '\0');
    encode(ordinal, encoded.data());
    return encoded;
  }

  /// The bucket that holds a range value. One that would start below the least value of the type
  /// starts there, and an infinity is a bucket of its own.
  Bucket bucketOf(Ordinal ordinal) const {
    if (rule_.scale.form == Form::kReal)
      return bytes_ == sizeof(float) ? realBucket<float>(ordinal) : realBucket<double>(ordinal);
    if (isInfinite(ordinal)) return {ordinal, ordinal};
    const Int128 count = countAt(ordinal);
    if (isDate()) return dateBucket(count);
    const auto [start, end] =
        rule_.calendar == Calendar::kNone ? evenSpan(count) : calendarSpan(count);
    return {ordinalAt(start), ordinalAt(end - 1)};
  }

  /// The range value that lies `length` above or below another, or the nearest finite one. `length`
  /// is in the units of the rule's width.
  Ordinal moved(Ordinal ordinal, std::uint64_t length, bool isDown) const {
    if (rule_.scale.form == Form::kReal) {
      const double by = isDown ? -std::bit_cast<double>(length) : std::bit_cast<double>(length);
      return bytes_ == sizeof(float) ? movedReal<float>(ordinal, by)
                                     : movedReal<double>(ordinal, by);
    }
    const Int128 by = Int128{length} * (isTime() ? kTicksPerNanosecond : 1);
    return isInfinite(ordinal) ? ordinal : ordinalAt(countAt(ordinal) + (isDown ? -by : by));
  }

  /// The bucket after one that is not the last.
  Bucket next(const Bucket& bucket) const { return bucketOf(bucket.last + 1); }

  /// The bucket before one that is not the first. No key is a zero with a sign.
  Bucket previous(const Bucket& bucket) const {
    const bool isZero = rule_.scale.form == Form::kReal && bucket.first == Ordinal{1}
                                                                               << (8 * bytes_ - 1);
    return bucketOf(bucket.first - (isZero ? 2 : 1));
  }

  /// The bucket before `bucket`, or nothing if no finite value is below it.
  std::optional<Bucket> before(const Bucket& bucket) const {
    const std::optional<Bucket> below = valuesIn({{}, encode(bucket.first)});
    if (!below || isInfinite(bucket.first) || isInfinite(below->last)) return std::nullopt;
    return previous(bucket);
  }

  /// The range value after the last of a bucket, or that last one if the type has no other.
  Ordinal endOf(const Bucket& bucket) const {
    const std::optional<Bucket> all = valuesIn({});
    return moved(std::min(bucket.last + 1, all ? all->last : bucket.last), 0, false);
  }

  /// The least and the greatest range value in `range`, or nothing if it has none.
  std::optional<Bucket> valuesIn(const ByteRange& range) const {
    if (range.isEmpty()) return std::nullopt;
    Bucket values{ordinalOf(placeBefore(range.from)), (Ordinal{1} << 8 * bytes_) - 1};
    if (range.to) {
      const Ordinal end = ordinalOf(placeBefore(*range.to));
      if (end == 0) return std::nullopt;
      values.last = end - 1;
    }
    if (rule_.scale.form == Form::kReal) {
      // No key is NaN, or a zero with a sign.
      const Ordinal zero = Ordinal{1} << (8 * bytes_ - 1);
      const Ordinal infinity = bytes_ == sizeof(float) ? 0x7f80'0000 : 0x7ff0'0000'0000'0000;
      values = {std::max(values.first, zero - infinity - 1),
                std::min(values.last == zero - 1 ? zero - 2 : values.last, zero + infinity)};
    }
    if (isDate()) values.first = dates().roundUp(values.first);
    return values.first <= values.last ? std::optional(values) : std::nullopt;
  }

  /// How many buckets there are at least from one start to another, both included.
  double leastCount(Ordinal first, Ordinal last) const {
    if (first >= last) return 1;
    return std::clamp(std::floor(roughCount(first, last)) - 1, 1.0,
                      static_cast<double>(last - first));
  }

  /// Whether the buckets that hold `values` are sure to be more than `most`. It does not list them.
  bool areMoreThan(std::size_t most, const Bucket& values) const {
    return leastCount(bucketOf(values.first).first, bucketOf(values.last).first) >
           static_cast<double>(most);
  }

  /// The starts of the buckets that hold `values`, or nothing if they are more than `most`.
  std::optional<std::vector<Ordinal>> startsOf(const Bucket& values, std::size_t most) const {
    if (areMoreThan(most, values)) return std::nullopt;
    const Ordinal lastStart = bucketOf(values.last).first;
    std::vector<Ordinal> starts;
    for (Bucket bucket = bucketOf(values.first); starts.size() < most; bucket = next(bucket)) {
      starts.push_back(bucket.first);
      if (bucket.first >= lastStart) return starts;
    }
    return std::nullopt;
  }

 private:
  /// A time is encoded as its seconds, and then 1 + the ticks past them; see `StoredAs`.
  static constexpr std::size_t kTickBytes = 4;
  static constexpr unsigned kTickBits = 8 * kTickBytes;
  static constexpr std::int64_t kTicksPerNanosecond = kAbslTicks / 1'000'000'000;

  /// Some counts, as [first, second).
  using Span = std::pair<Int128, Int128>;

  bool isTime() const { return rule_.scale.form == Form::kTime; }
  bool isDate() const { return rule_.scale.isOfDates(); }
  DateScale dates() const { return DateScale(rule_.scale.form); }
  /// Whether a range value is longer than the head of its place.
  bool hasRest() const { return bytes_ > kWordBytes; }
  std::size_t restBits() const { return 8 * (bytes_ - kWordBytes); }
  static std::uint32_t ticksOf(Ordinal ordinal) { return static_cast<std::uint32_t>(ordinal); }
  bool isInfinite(Ordinal ordinal) const {
    return isTime() && (ordinal == 0 || ordinal == (Ordinal{1} << 8 * bytes_) - 1);
  }

  /// The ordinal of the integer 0.
  Int128 zero() const {
    return rule_.scale.form == Form::kSigned ? Int128{1} << (8 * bytes_ - 1) : 0;
  }

  /// A range value that is no real as a number: itself, a time's ticks, or a date's days.
  Int128 countAt(Ordinal ordinal) const {
    if (isDate()) return dates().dayAt(ordinal);
    if (!isTime()) return static_cast<Int128>(ordinal) - zero();
    const auto seconds = static_cast<std::int64_t>(headOf(ordinal) ^ kSignBit);
    return Int128{seconds} * kAbslTicks + ticksOf(ordinal) - 1;
  }

  /// The finite range value that is nearest to a count.
  Ordinal ordinalAt(Int128 count) const {
    if (isDate()) return dates().ordinalAt(std::min(count, dates().lastDay()));
    if (!isTime()) return std::clamp<Int128>(count + zero(), 0, (Int128{1} << 8 * bytes_) - 1);
    const Int128 half = Int128{kAbslTicks} << 63;
    const auto ticks = static_cast<Uint128>(std::clamp(count, -half, half - 1) + half);
    const Uint128 seconds = ticks / kAbslTicks;
    return seconds << kTickBits | (ticks - seconds * kAbslTicks + 1);
  }

  /// The multiple of the rule's width, past its origin, that is at or below `count`, and the next.
  Span spanOf(Int128 count, Int128 factor) const {
    const Int128 width = rule_.width * factor;
    const Int128 origin = rule_.origin * factor;
    const Int128 start = origin + floorDivide(count - origin, width) * width;
    return {start, start + width};
  }

  Span evenSpan(Int128 count) const { return spanOf(count, isTime() ? kTicksPerNanosecond : 1); }

  /// The bucket runs up to the next one, so that it also holds what is no date, as 31 February.
  Bucket dateBucket(Int128 day) const {
    const bool isOfMonths = rule_.calendar == Calendar::kMonths;
    const std::int64_t shift = rule_.shift / kDaySeconds;
    Span days = spanOf(isOfMonths ? DateScale::monthOf(day - shift) : day - shift, 1);
    if (isOfMonths) days = {DateScale::firstDayOf(days.first), DateScale::firstDayOf(days.second)};
    return {dates().ordinalAt(days.first + shift), dates().ordinalAt(days.second + shift) - 1};
  }

  /// What a count is of.
  CountUnit countUnit() const {
    if (isDate()) return kDateUnit;
    return isTime() ? CountUnit{.denominator = kAbslTicks} : rule_.scale.unit;
  }

  Span calendarSpan(Int128 count) const {
    // Times beyond this many seconds, some 140 billion years, are in the buckets at the two ends.
    constexpr Int128 kFarthest = Int128{1} << 62;
    const CountUnit unit = countUnit();
    const Int128 seconds = floorDivide(count * unit.numerator, unit.denominator);
    const auto near = static_cast<std::int64_t>(std::clamp(seconds, -kFarthest, kFarthest));
    Span periods = spanOf(periodOf(rule_.zone.At(absl::FromUnixSeconds(near)).cs - rule_.shift), 1);
    // A clock that is put back over midnight shows the old day after the new one has begun.
    while (firstSecondOf(periods.second) <= near) periods = spanOf(periods.second, 1);
    const auto countOf = [&](Int128 period) {
      const Int128 second = firstSecondOf(period);
      if (second <= -kFarthest || second > kFarthest)
        return second < 0 ? -(kFarthest << 60) : kFarthest << 60;
      return -floorDivide(-second * unit.denominator, unit.numerator);
    };
    return {countOf(periods.first), countOf(periods.second)};
  }

  /// The number of an hour, a day or a month, counted from 1970.
  std::int64_t periodOf(absl::CivilSecond local) const {
    if (rule_.calendar == Calendar::kHours) return absl::CivilHour(local) - absl::CivilHour(1970);
    if (rule_.calendar == Calendar::kDays) return absl::CivilDay(local) - absl::CivilDay(1970);
    return absl::CivilMonth(local) - absl::CivilMonth(1970);
  }

  absl::CivilSecond startOf(std::int64_t period) const {
    if (rule_.calendar == Calendar::kHours) return absl::CivilHour(1970) + period;
    if (rule_.calendar == Calendar::kDays) return absl::CivilDay(1970) + period;
    return absl::CivilMonth(1970) + period;
  }

  /// The first instant of a period's bucket.
  std::int64_t firstSecondOf(Int128 period) const {
    const absl::TimeZone::TimeInfo found =
        rule_.zone.At(startOf(static_cast<std::int64_t>(period)) + rule_.shift);
    return absl::ToUnixSeconds(found.kind == absl::TimeZone::TimeInfo::SKIPPED ? found.trans
                                                                               : found.pre);
  }

  template <Real R>
  static R realAt(Ordinal ordinal) {
    return realOfOrdinal<R>(static_cast<std::uint64_t>(ordinal));
  }

  template <Real R>
  static Ordinal ordinalOfReal(R value) {
    const auto bits = std::bit_cast<BitsOf<R>>(value == 0 ? R{0} : value);
    return static_cast<BitsOf<R>>((bits & kTopBit<R>) != 0 ? ~bits : bits | kTopBit<R>);
  }

  template <Real R>
  static Ordinal movedReal(Ordinal ordinal, double by) {
    using Limits = std::numeric_limits<R>;
    const R value = realAt<R>(ordinal);
    if (std::isinf(value)) return ordinal;
    return ordinalOfReal(static_cast<R>(
        std::clamp<double>(Decimals(value, by).after(1), Limits::lowest(), Limits::max())));
  }

  /// The bucket from the last multiple of the width, as an `R`, that is not above the value. The
  /// quotient is rounded, so it can name a neighbour. Where multiples cannot be told apart, a value
  /// is its own bucket.
  template <Real R>
  Bucket realBucket(Ordinal ordinal) const {
    using Limits = std::numeric_limits<R>;
    const R value = realAt<R>(ordinal);
    const auto step = std::bit_cast<double>(rule_.width);
    const auto origin = std::bit_cast<double>(rule_.origin);
    const double quotient = std::floor((double{value} - origin) / step);
    if (!(std::abs(quotient) < 0x1p53)) return {ordinal, ordinal};
    const auto startAt = [&](double multiple) {
      const double start = std::max<double>(reals_.after(multiple), Limits::lowest());
      return start <= Limits::max() ? static_cast<R>(start) : Limits::infinity();
    };
    for (const double multiple : {quotient + 1, quotient, quotient - 1}) {
      if (startAt(multiple) > value) continue;
      return {ordinalOfReal(startAt(multiple)),
              std::max(ordinal, ordinalOfReal(startAt(multiple + 1)) - 1)};
    }
    return {ordinal, ordinal};
  }

  /// About how many widths lie between two range values, and hardly more.
  double roughCount(Ordinal first, Ordinal last) const {
    if (rule_.scale.form == Form::kReal) {
      const auto widthsAt = [&](Ordinal ordinal) {
        return (bytes_ == sizeof(float) ? realAt<float>(ordinal) : realAt<double>(ordinal)) /
               std::bit_cast<double>(rule_.width);
      };
      return widthsAt(last) - widthsAt(first);
    }
    if (isInfinite(first) || isInfinite(last)) return std::numeric_limits<double>::infinity();
    const Quantity distance{.unit = countUnit(), .integer = countAt(last) - countAt(first)};
    constexpr std::int64_t kMeanMonthSeconds = 2'629'746;
    const CountUnit unit =
        rule_.calendar == Calendar::kNone
            ? (isTime() ? CountUnit{.denominator = 1'000'000'000} : countUnit())
            : CountUnit{.numerator = rule_.calendar == Calendar::kMonths ? kMeanMonthSeconds
                                                                         : rule_.periodSeconds()};
    return realCount(distance, unit) / static_cast<double>(rule_.width);
  }

  BucketRule rule_;
  std::size_t bytes_;
  Decimals reals_;  ///< the origin and the width, if they are reals
};

}  // namespace rangeline::detail
