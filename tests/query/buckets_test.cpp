#include "rangeline/query/buckets.hpp"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <doctest/doctest.h>

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "query/sales.hpp"
#include "rangeline/executor/query_executor.hpp"

namespace rangeline::testing::sales::buckets_test {
namespace {

absl::TimeZone zoneOf(const char* name) {
  absl::TimeZone zone;
  REQUIRE(absl::LoadTimeZone(name, &zone));
  return zone;
}

absl::Time utc(int year, int month, int day, int hour = 0) {
  return absl::FromCivil(absl::CivilHour(year, month, day, hour), absl::UTCTimeZone());
}

/// Each bucket as `start:sum/count` of its prices.
template <class R>
std::string totals(const Sales& sales, const Query& query, const RangeIndexRef<Sale, R>& index,
                   const Buckets& buckets) {
  std::string text;
  for (const auto& [start, prices] :
       valueOf(sales.aggregateByBucket(query, &Sale::price, index, buckets)))
    text += fmt::format("{}{}:{}/{}", text.empty() ? "" : " ", detail::show(start), prices.sum(),
                        prices.count());
  return text;
}

std::string samples(const Sales& sales, const Query& query) {
  std::string text;
  for (const auto& [group, sale] : valueOf(sales.sample(query, kByTime, 10)))
    text += fmt::format("{}{}:{}", text.empty() ? "" : " ", group.second, *sale.price);
  return text;
}

/// The totals of rows at those instants, whose prices are 1, 2, 4 and so on.
std::string byCalendar(const MirrorFixture& fixture, const std::vector<absl::Time>& instants,
                       const Buckets& buckets) {
  std::vector<Sale> rows;
  rows.reserve(instants.size());
  for (const absl::Time at : instants) rows.push_back({.price = 1 << rows.size(), .at = at});
  return totals(salesOf(fixture, rows), Query::withNoBounds(), kByInstant, buckets);
}

MIRROR_TEST_CASE("even buckets are floored, from zero or from an origin") {
  const Sales sales = salesOf(fixture, {{{-11}, 1}, {{-10}, 2}, {{-1}, 4}, {{99}, 8}});
  CHECK(totals(sales, history(), kByTime, Buckets::every(10)) == "-20:1/1 -10:6/2 90:8/1");
  CHECK(totals(sales, history(), kByTime, Buckets::every(10.0, -21)) == "-11:3/2 -1:4/1 99:8/1");
  const absl::Time origin = absl::FromUnixMillis(250);
  CHECK(byCalendar(fixture, {absl::FromUnixMillis(249), origin, absl::FromUnixMillis(749)},
                   Buckets::every(std::chrono::milliseconds(500), origin)) ==
        "1969-12-31T23:59:59.75Z:1/1 1970-01-01T00:00:00.25Z:6/2");
}

MIRROR_TEST_CASE("weeks start on Monday, and months and days count from 1970") {
  const absl::TimeZone zone = absl::UTCTimeZone();
  CHECK(byCalendar(fixture, {utc(2018, 9, 16), utc(2018, 9, 17)}, Buckets::weeks(zone)) ==
        "2018-09-10T00:00:00Z:1/1 2018-09-17T00:00:00Z:2/1");
  CHECK(byCalendar(fixture, {utc(2024, 1, 31), utc(2024, 2, 1), utc(2024, 2, 29)},
                   Buckets::months(zone)) == "2024-01-01T00:00:00Z:1/1 2024-02-01T00:00:00Z:6/2");
  CHECK(byCalendar(fixture, {utc(1969, 12, 31), utc(1970, 6, 30)},
                   Buckets::months(zone, 3).withEmpty()) ==
        "1969-10-01T00:00:00Z:1/1 1970-01-01T00:00:00Z:0/0 1970-04-01T00:00:00Z:2/1");
  CHECK(byCalendar(fixture, {absl::InfinitePast(), utc(1969, 12, 31), absl::InfiniteFuture()},
                   Buckets::days(zone, 2)) ==
        "infinite-past:1/1 1969-12-30T00:00:00Z:2/1 infinite-future:4/1");
}

MIRROR_TEST_CASE("a local day starts at its first instant") {
  std::vector<Sale> hours;
  for (int hour = -1; hour < 25; ++hour)
    hours.push_back({.price = 1, .at = utc(2021, 10, 31, hour)});
  CHECK(totals(salesOf(fixture, hours), Query::withNoBounds(), kByInstant,
               Buckets::days(zoneOf("Europe/London"))) ==
        "2021-10-30T23:00:00Z:25/25 2021-11-01T00:00:00Z:1/1");
  // Midnight was skipped.
  CHECK(byCalendar(fixture, {utc(2021, 3, 25, 22)}, Buckets::days(zoneOf("Asia/Amman"))) ==
        "2021-03-25T22:00:00Z:1/1");
  // At 00:01 the clock went back to 23:01 of the day before.
  CHECK(byCalendar(fixture, {utc(2006, 10, 29, 3)}, Buckets::days(zoneOf("America/St_Johns"))) ==
        "2006-10-29T02:30:00Z:1/1");
  // The 30th of December was skipped.
  CHECK(byCalendar(fixture, {utc(2011, 12, 30, 9), utc(2011, 12, 30, 10)},
                   Buckets::days(zoneOf("Pacific/Apia")).withEmpty()) ==
        "2011-12-29T10:00:00Z:1/1 2011-12-30T10:00:00Z:2/1");
}

MIRROR_TEST_CASE("empty buckets and samples fill the query's bounds") {
  const Sales sales = salesOf(fixture, {{{10}, 9}, {{20}, 3}, {{50}, 6}});
  const Query bounded = history().over(kByTime, 0, exclusive(60));
  const Buckets filled = Buckets::every(10).withEmpty();
  CHECK(totals(sales, bounded, kByTime, filled) == "0:0/0 10:9/1 20:3/1 30:0/0 40:0/0 50:6/1");
  CHECK(totals(sales, history().over(kByTime, exclusive(19), {}), kByTime, filled) ==
        "20:3/1 30:0/0 40:0/0 50:6/1");
  CHECK(totals(sales, history().over(kByTime, 31, 40), kByTime, filled) == "30:0/0 40:0/0");
  CHECK(totals(sales, history().over(kByTime, 51, {}), kByTime, filled).empty());
  CHECK(totals(sales, history().over(kByTime, 9, 8), kByTime, filled).empty());
  constexpr std::int64_t kGreatest = std::numeric_limits<std::int64_t>::max();
  CHECK(totals(sales, history().over(kByTime, kGreatest, kGreatest), kByTime, filled) ==
        "9223372036854775800:0/0");
  CHECK(samples(sales, bounded) == "10:9 20:3 30:3 40:3 50:6");
  CHECK(samples(sales, history().over(kByTime, 30, exclusive(50))) == "30:3 40:3");
  CHECK(samples(sales, history().over(kByTime, 31, 39)).empty());
  CHECK(samples(sales, bounded.where(field(&Sale::price) > 5)) == "10:9 50:6");
}

TEST_CASE("buckets that do not suit, or are too many, get a quick error") {
  const Sales sales = openSales(InMemoryStore::create());
  for (const int key : {1, 2, 3}) REQUIRE_OK(sales.put(key, {{0}, 1}));
  const auto onNumbers = [&](const Buckets& buckets, const Query& query = history()) {
    return sales.aggregateByBucket(query, &Sale::price, kByTime, buckets).status();
  };
  const auto onTimes = [&](const Buckets& buckets) {
    return sales.aggregateByBucket(Query::withNoBounds(), &Sale::price, kByInstant, buckets)
        .status();
  };
  CHECK_ERROR(onNumbers(Buckets::every(0)), kInvalidArgument, "width must be finite and above");
  CHECK_ERROR(onNumbers(Buckets::every(2.5)), kInvalidArgument, "width must be a whole number");
  CHECK_ERROR(onNumbers(Buckets::every(2, 0.5)), kInvalidArgument, "origin must be a whole");
  CHECK_ERROR(onNumbers(Buckets::every(absl::Hours(1))), kInvalidArgument, "must be a number");
  CHECK_ERROR(onNumbers(Buckets::months({})), kInvalidArgument, "need an index of absl::Time");
  CHECK_ERROR(onTimes(Buckets::every(60)), kInvalidArgument, "must be a duration");
  CHECK_ERROR(onTimes(Buckets::days({}, 0)), kInvalidArgument, "width");
  CHECK_ERROR(onTimes(Buckets::every(absl::Hours(1), 5)), kInvalidArgument, "origin");
  CHECK_ERROR(onTimes(Buckets::every(absl::Hours(1), absl::InfinitePast())), kInvalidArgument,
              "origin");

  const Query billion = history().over(kByTime, 0, 1'000'000'000);
  CHECK_ERROR(onNumbers(Buckets::every(1).withEmpty(), billion), kResourceExhausted,
              "wider buckets");
  CHECK_ERROR(sales.sample(billion, kByTime, 1), kResourceExhausted, "10000000 samples");
  CHECK_ERROR(sales.aggregateByKeyAndBucket(billion, &Sale::price, kByTime,
                                            Buckets::every(200).withEmpty()),
              kResourceExhausted, "10000000 groups");
  CHECK_ERROR(sales.sample(history().over(kByTime, 0, {}), kByTime, 1), kInvalidArgument,
              "both bounds");
  CHECK_ERROR(sales.sample(billion.withLastPerKey(1), kByTime, 1), kInvalidArgument,
              "withLastPerKey");
}

TEST_CASE("the executor guards totals and samples with its switches, limiters and a deadline") {
  const Sales sales = openSales(InMemoryStore::create());
  for (const int key : {1, 2, 3}) REQUIRE_OK(sales.put(key, {{key}, 1}));
  const Query query = history().over(kByTime, 0, 3);
  const auto askAll = [&](const QueryExecutor& executor, const QueryOptions& options) {
    return std::vector{
        executor.aggregateByKey(sales, query, &Sale::price, options).status(),
        executor.aggregateByBucket(sales, query, &Sale::price, kByTime, 2, options).status(),
        executor.aggregateByKeyAndBucket(sales, query, &Sale::price, kByTime, 2, options).status(),
        executor.sample(sales, query, kByTime, 2, options).status()};
  };
  const QueryExecutor executor = valueOf(QueryExecutor::create());
  for (const absl::Status& status : askAll(executor, {.timeout = absl::Hours(1)})) CHECK_OK(status);
  CHECK(executor.metrics().of(QueryKind::kTablePull).rows == 3 + 2 + 3 + 2);
  for (const absl::Status& status : askAll(executor, {.timeout = absl::ZeroDuration()}))
    CHECK_ERROR(status, kDeadlineExceeded, "QueryOptions::timeout");
  for (const absl::Status& status :
       askAll(valueOf(QueryExecutor::create({.tableScans = false})), {}))
    CHECK_ERROR(status, kFailedPrecondition, "");
  const QueryExecutor narrow =
      valueOf(QueryExecutor::create({.pullBandwidth = BandwidthLimit{100}}));
  CHECK_ERROR(askAll(narrow, {}).back(), kResourceExhausted, "");
  CHECK_ERROR(executor.execute(sales, query, {.emit = Emit::kChanges, .timeout = absl::Hours(1)}),
              kInvalidArgument, "has no timeout");

  int seen = 0;
  const Query cancelling = query.where([&](const int&, const Sale&) {
    executor.cancel(executor.running().at(0).id);
    return ++seen > 0;
  });
  CHECK_ERROR(executor.aggregateByKey(sales, cancelling, &Sale::price), kCancelled, "cancelled");
  CHECK(seen == 1);
}

}  // namespace
}  // namespace rangeline::testing::sales::buckets_test
