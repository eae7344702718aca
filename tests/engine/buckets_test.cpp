#include "rangeline/query/detail/buckets/bucket_edges.hpp"

#include <absl/time/time.h>
#include <doctest/doctest.h>

#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "support/status.hpp"

namespace rangeline::detail::buckets_test {
namespace {

template <class R>
absl::StatusOr<BucketRule> every(BucketWidth<R> width) {
  return ruleFor({Quantity::of(width)}, RangeScale::of<R>());
}

template <class R>
R startOf(R value, BucketWidth<R> width) {
  std::string range;
  REQUIRE_OK(appendKey(value, range));
  const BucketEdges edges(testing::valueOf(every<R>(width)));
  const Ordinal ordinal = edges.ordinalOf(placeBefore(range));
  const Bucket bucket = edges.bucketOf(ordinal);
  REQUIRE((bucket.first <= ordinal && ordinal <= bucket.last));
  const std::string start = edges.encode(bucket.first);
  ByteReader in(start);
  REQUIRE_OK(readKey(in, value));
  REQUIRE(in.finished());
  return value;
}

TEST_CASE_TEMPLATE("integers are cut by floor division, up to their type's ends", R, std::int8_t,
                   std::uint8_t, std::int32_t, std::int64_t, std::uint64_t) {
  constexpr R kLeast = std::numeric_limits<R>::min();
  constexpr R kGreatest = std::numeric_limits<R>::max();
  for (const R value : {kLeast, R{kLeast + 1}, static_cast<R>(-1), R{0}, R{7}, kGreatest}) {
    for (const std::int64_t width : {std::int64_t{1}, std::int64_t{7}, std::int64_t{1000},
                                     std::numeric_limits<std::int64_t>::max()}) {
      const Int128 start = value - (Int128{value} % width + width) % width;
      CHECK(startOf(value, width) == (start < kLeast ? kLeast : static_cast<R>(start)));
    }
  }
}

TEST_CASE_TEMPLATE("a real lies at or after its bucket's start, and before the next", R, float,
                   double) {
  for (const int hundredths : {10, 30, 1, 250}) {
    const double width = hundredths / 100.0;
    for (int n = -200; n <= 200; ++n) {
      const auto start = static_cast<R>(n * hundredths / 100.0);
      const R justBefore = std::nextafter(start, std::numeric_limits<R>::lowest());
      REQUIRE(startOf(start, width) == start);
      REQUIRE(startOf(justBefore, width) == static_cast<R>((n - 1) * hundredths / 100.0));
    }
  }
}

TEST_CASE_TEMPLATE("reals are cut up to their type's ends", R, float, double) {
  using Limits = std::numeric_limits<R>;
  const double wide = 0.75 * Limits::max();
  CHECK(startOf(Limits::max(), wide) == static_cast<R>(wide));
  CHECK(startOf(Limits::lowest(), wide) == Limits::lowest());
  CHECK(startOf(static_cast<R>(0.9 * Limits::lowest()), wide) == Limits::lowest());
  CHECK(startOf(-Limits::denorm_min(), wide) == static_cast<R>(-wide));
  CHECK(startOf(Limits::max(), 1e-300) == Limits::max());
  CHECK(startOf(Limits::lowest(), 1e-300) == Limits::lowest());
  CHECK(startOf(Limits::infinity(), 1) == Limits::infinity());
  CHECK(startOf(-Limits::infinity(), 1) == -Limits::infinity());
}

TEST_CASE("times and durations are cut from 1970 and from zero") {
  using namespace std::chrono_literals;
  const absl::Duration hour = absl::Hours(1);
  CHECK(startOf(absl::FromUnixNanos(-1), hour) == absl::FromUnixSeconds(-3600));
  CHECK(startOf(absl::FromUnixSeconds(3600), hour) == absl::FromUnixSeconds(3600));
  CHECK(startOf(absl::InfiniteFuture(), hour) == absl::InfiniteFuture());
  CHECK(startOf(absl::InfinitePast(), hour) == absl::InfinitePast());
  CHECK(startOf(absl::Minutes(-61), hour) == absl::Hours(-2));
  CHECK(startOf(-1ms, 1s).count() == -1000);
  CHECK(startOf(std::chrono::sys_seconds(-1s), 1h).time_since_epoch().count() == -3600);
}

TEST_CASE("a few buckets too many are told from just enough without listing them") {
  constexpr int kMost = 1'000'000;
  for (const Calendar calendar : {Calendar::kDays, Calendar::kMonths}) {
    const BucketEdges edges(testing::valueOf(
        ruleFor({.width = Quantity::of(1), .calendar = calendar}, RangeScale::of<absl::Time>())));
    const auto startOfNth = [&](int n) {
      const absl::CivilDay day = calendar == Calendar::kDays
                                     ? absl::CivilDay(1970) + n
                                     : absl::CivilDay(absl::CivilMonth(1970) + n);
      std::string range;
      REQUIRE_OK(appendKey(absl::FromCivil(day, absl::UTCTimeZone()), range));
      return edges.ordinalOf(placeBefore(range));
    };
    CHECK_FALSE(edges.areMoreThan(kMost, {startOfNth(0), startOfNth(kMost) - 1}));
    CHECK(edges.areMoreThan(kMost, {startOfNth(0), startOfNth(kMost + 3)}));
  }
}

TEST_CASE("a bucket's width must be finite and above zero") {
  for (const std::int64_t width : {0, -1})
    CHECK_ERROR(every<int>(width), kInvalidArgument, "width");
  for (const double width : {0.0, -0.0, -1.0, HUGE_VAL, std::nan("")})
    CHECK_ERROR(every<double>(width), kInvalidArgument, "width");
  for (const absl::Duration width :
       {absl::ZeroDuration(), absl::Seconds(-1), absl::Nanoseconds(1.5), absl::InfiniteDuration()})
    CHECK_ERROR(every<absl::Time>(width), kInvalidArgument, "width");
}

}  // namespace
}  // namespace rangeline::detail::buckets_test
