// Hours, and buckets that are shifted.

#include <doctest/doctest.h>

#include <chrono>
#include <rangeline/rangeline.hpp>
#include <string>

#include "support/status.hpp"

namespace rangeline::testing::local_buckets_test {
namespace {

absl::TimeZone newYork() {
  absl::TimeZone zone;
  REQUIRE(absl::LoadTimeZone("America/New_York", &zone));
  return zone;
}

template <class R>
absl::StatusOr<R> startOf(const Buckets& buckets, const R& value) {
  const RangeIndexProcessor index("index", [](const R& own) { return own; });
  const auto mirror = valueOf(Mirror<int, R>::open(InMemoryStore::create(), "m", index));
  REQUIRE_OK(mirror.put(1, value));
  RANGELINE_DETAIL_ASSIGN(const auto groups, mirror.aggregateByBucket(
                                                 RangeQuery<int, R>::withNoBounds(),
                                                 [](const R&) { return 1; }, index, buckets));
  return groups.at(0).key;
}

/// Both times are in New York, with their offsets.
std::string startAt(const Buckets& buckets, const std::string& text) {
  const absl::Time time = *valueOf(parseBound<absl::Time>("time", text)).value();
  return absl::FormatTime("%m-%d %H:%M%z", valueOf(startOf(buckets, time)), newYork());
}

TEST_CASE("hours and shifted buckets go by the local clock") {
  const Buckets trading = Buckets::days(newYork()).shiftedBy(absl::Hours(17));
  CHECK(startAt(Buckets::hours(newYork(), 6), "2024-03-08T17:30-05") == "03-08 12:00-0500");
  CHECK(startAt(Buckets::hours(newYork(), 6), "2024-03-11T17:30-04") == "03-11 12:00-0400");
  CHECK(startAt(trading, "2024-03-08T17:30-05") == "03-08 17:00-0500");
  CHECK(startAt(trading, "2024-03-11T17:30-04") == "03-11 17:00-0400");
  CHECK(startAt(trading, "2024-03-10T16:59-04") == "03-09 17:00-0500");
  CHECK(startAt(Buckets::weeks(newYork()).shiftedBy(std::chrono::days(-1)),
                "2024-03-16T12:00-04") == "03-10 00:00-0500");
  CHECK(startAt(Buckets::every(absl::Hours(1)).shiftedBy(absl::Minutes(15)),
                "2024-03-08T17:00-05") == "03-08 16:15-0500");
}

TEST_CASE(
    "a start that the clock skips is the next instant, and one that it repeats is the first") {
  const Buckets halfPast = Buckets::hours(newYork()).shiftedBy(absl::Minutes(30));
  CHECK(startAt(halfPast, "2024-03-10T03:10-04") == "03-10 03:00-0400");
  CHECK(startAt(halfPast, "2024-11-03T01:10-05") == "11-03 01:30-0400");
  CHECK(startAt(Buckets::hours(newYork()), "2024-11-03T01:10-05") == "11-03 01:00-0400");
}

TEST_CASE("dates shift by whole days, and what does not suit an index is refused") {
  const absl::CivilDay day(2024, 3, 3);
  const Buckets months = Buckets::months(newYork());
  CHECK(valueOf(startOf(months.shiftedBy(absl::Hours(24 * 5)), day)) == absl::CivilDay(2024, 2, 6));
  CHECK_ERROR(startOf(months.shiftedBy(absl::Hours(1)), day), kInvalidArgument,
              "whole number of days");
  CHECK_ERROR(startOf(Buckets::hours(newYork()), day), kInvalidArgument, "no hours");
  CHECK_ERROR(startOf(Buckets::hours(newYork(), 5), absl::UnixEpoch()), kInvalidArgument,
              "divide 24");
  CHECK_ERROR(startOf(months.shiftedBy(absl::InfiniteDuration()), absl::UnixEpoch()),
              kInvalidArgument, "year");
  CHECK_ERROR(startOf(Buckets::every(5).shiftedBy(absl::Hours(1)), 7), kInvalidArgument, "origin");
}

}  // namespace
}  // namespace rangeline::testing::local_buckets_test
