#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "rangeline/gateway/gateway.hpp"
#include "rangeline/gateway/local_replica.hpp"
#include "rangeline/rangeline.hpp"
#include "support/mirror_fixture.hpp"

namespace rangeline::testing::date_buckets_test {
namespace {

namespace chrono = std::chrono;
using absl::CivilDay;

struct Rent {
  CivilDay day;
  chrono::year_month_day date;
  std::int64_t amount = 0;
};
RANGELINE_FIELDS(Rent, day, date, amount);

using Rents = Mirror<int, Rent>;
using Query = RangeQuery<int, Rent>;

const RangeIndexProcessor kByDay("by_day", &Rent::day);
const RangeIndexProcessor kByDate("by_date", &Rent::date);

chrono::year_month_day dateOf(CivilDay day) {
  return chrono::year(static_cast<int>(day.year())) / day.month() / day.day();
}

/// Key 1 has rows on these days, whose amounts are 1, 2, 4 and so on.
Rents rentsOn(const MirrorFixture& fixture, const std::vector<CivilDay>& days) {
  Rents rents = valueOf(Rents::open(fixture.store(), "rents", kByDay, kByDate, fixture.options()));
  for (std::int64_t amount = 1; const CivilDay day : days) {
    REQUIRE_OK(rents.put(1, {day, dateOf(day), amount}));
    amount *= 2;
  }
  return rents;
}

std::string textOf(const auto& groups) {
  std::string text;
  for (const auto& [start, amounts] : groups)
    text += fmt::format("{}{}:{}", text.empty() ? "" : " ", detail::show(start), amounts.sum());
  return text;
}

/// Each bucket as `start:sum`, which the two types of date must agree on.
std::string totals(const Rents& rents, const Buckets& buckets) {
  const Query all = Query::withNoBounds();
  std::string text = textOf(valueOf(rents.aggregateByBucket(all, &Rent::amount, kByDay, buckets)));
  CHECK(textOf(valueOf(rents.aggregateByBucket(all, &Rent::amount, kByDate, buckets))) == text);
  return text;
}

MIRROR_TEST_CASE("dates fall into days, weeks and months, which are the same in every zone") {
  const Rents rents = rentsOn(fixture, {CivilDay(1969, 12, 31), CivilDay(2024, 2, 25),
                                        CivilDay(2024, 2, 29), CivilDay(2024, 3, 1)});
  for (const int hours : {0, -11, 13}) {
    const absl::TimeZone zone = absl::FixedTimeZone(hours * 3600);
    CHECK(totals(rents, Buckets::days(zone)) ==
          "1969-12-31:1 2024-02-25:2 2024-02-29:4 2024-03-01:8");
    CHECK(totals(rents, Buckets::weeks(zone)) == "1969-12-29:1 2024-02-19:2 2024-02-26:12");
    CHECK(totals(rents, Buckets::months(zone)) == "1969-12-01:1 2024-02-01:6 2024-03-01:8");
    CHECK(totals(rents, Buckets::months(zone, 12)) == "1969-01-01:1 2024-01-01:14");
  }
  CHECK(totals(rents, Buckets::every(chrono::weeks(1))) ==
        "1969-12-25:1 2024-02-22:2 2024-02-29:12");
  CHECK(totals(rents, Buckets::every(absl::Hours(7 * 24), CivilDay(2024, 2, 26))) ==
        totals(rents, Buckets::every(chrono::days(7), chrono::year(2024) / 2 / 19)));

  const auto cut = [&](const Buckets& buckets) {
    return rents.aggregateByBucket(Query::withNoBounds(), &Rent::amount, kByDay, buckets);
  };
  CHECK_ERROR(cut(Buckets::every(absl::Hours(36))), kInvalidArgument, "a whole number of days");
  CHECK_ERROR(cut(Buckets::every(7)), kInvalidArgument, "must be a duration");
  CHECK_ERROR(cut(Buckets::every(chrono::days(7), absl::UnixEpoch())), kInvalidArgument, "origin");
  CHECK_ERROR(cut(Buckets::every(chrono::days(7), CivilDay::max())), kInvalidArgument, "origin");
}

MIRROR_TEST_CASE("every date of several years is in the month and week that abseil gives it") {
  const Rents rents = rentsOn(fixture, {});
  std::map<CivilDay, std::int64_t> months;
  std::map<CivilDay, std::int64_t> weeks;
  std::vector<Record<int, Rent>> records;
  for (CivilDay day(1899, 11, 20); day < CivilDay(1901, 3, 3); ++day) {
    for (const CivilDay each : {day, day + 36'524}) {
      records.push_back({1, Rent{each, dateOf(each), each.day()}});
      months[absl::CivilMonth(each)] += each.day();
      weeks[absl::PrevWeekday(each + 1, absl::Weekday::monday)] += each.day();
    }
  }
  REQUIRE_OK(rents.apply(records));
  const auto expected = [](const std::map<CivilDay, std::int64_t>& sums) {
    std::string text;
    for (const auto& [start, sum] : sums)
      text += fmt::format("{}{}:{}", text.empty() ? "" : " ", detail::show(start), sum);
    return text;
  };
  CHECK(totals(rents, Buckets::months(absl::UTCTimeZone())) == expected(months));
  CHECK(totals(rents, Buckets::weeks(absl::UTCTimeZone())) == expected(weeks));
}

MIRROR_TEST_CASE("empty buckets and samples keep to the dates within the bounds") {
  const Rents rents = rentsOn(fixture, {CivilDay(2023, 1, 31), CivilDay(2023, 3, 2)});
  const Buckets months = Buckets::months(absl::UTCTimeZone());
  const auto check = [&](const auto& index, const auto& from, const auto& to) {
    const auto filled = [&](const Query& query) {
      return textOf(
          valueOf(rents.aggregateByBucket(query, &Rent::amount, index, months.withEmpty())));
    };
    const Query inner = Query::withNoBounds().over(index, exclusive(from), exclusive(to));
    CHECK(filled(inner) == "2023-02-01:0 2023-03-01:2 2023-04-01:0");
    CHECK(filled(Query::withNoBounds().over(index, from, to)) ==
          "2023-01-01:1 2023-02-01:0 2023-03-01:2 2023-04-01:0 2023-05-01:0");
    std::string samples;
    for (const auto& [group, rent] : valueOf(rents.sample(inner, index, months)))
      samples += fmt::format("{}:{} ", detail::show(group.second), rent.amount);
    CHECK(samples == "2023-02-01:1 2023-03-01:1 2023-04-01:2 ");
  };
  check(kByDay, CivilDay(2023, 1, 31), CivilDay(2023, 5, 1));
  check(kByDate, chrono::year(2023) / 1 / 31, chrono::year(2023) / 5 / 1);
  CHECK_ERROR(rents.sample(Query::withNoBounds().over(kByDay, CivilDay::min(), CivilDay::max()),
                           kByDay, months),
              kResourceExhausted, "samples");
}

TEST_CASE("windows over dates count in days") {
  using Key = std::tuple<int, CivilDay, CivilDay>;
  const auto fold = [](const Windows& windows, const std::vector<CivilDay>& days) {
    const auto store = InMemoryStore::create();
    const auto counts = valueOf(Mirror<Key, int>::open(store, "counts"));
    const auto add = [](int& count, const Rent& /*rent*/) { ++count; };
    const auto merge = [](int& count, const int& other) { count += other; };
    const Rents rents =
        valueOf(Rents::open(store, "rents", kByDay, foldInto(counts, kByDay, windows, add, merge)));
    for (const CivilDay day : days) REQUIRE_OK(rents.put(1, {day, {}, 0}));
    std::string text;
    for (const auto& [key, count] : counts.query(RangeQuery<Key, int>::withNoBounds()))
      text += fmt::format("{},{}={} ", detail::show(std::get<1>(key)),
                          detail::show(std::get<2>(key)), count);
    return text;
  };
  const std::vector days{CivilDay(2024, 2, 28), CivilDay(2024, 3, 1), CivilDay(2024, 3, 4)};
  const Windows months = Windows::tumbling(Buckets::months(absl::UTCTimeZone()));
  CHECK(fold(months, days) == "2024-02-01,2024-03-01=1 2024-03-01,2024-04-01=2 ");
  CHECK(fold(Windows::hopping(chrono::weeks(2), chrono::weeks(1)), days) ==
        "2024-02-15,2024-02-29=1 2024-02-22,2024-03-07=3 2024-02-29,2024-03-14=2 ");
  CHECK(fold(Windows::sessions(chrono::days(2)), days) ==
        "2024-02-28,2024-03-01=2 2024-03-04,2024-03-04=1 ");
  CHECK(fold(months, {CivilDay::max()}) ==
        "9223372036854775807-12-01,9223372036854775807-12-31=1 ");
}

/// A replica that is reached by bytes alone.
struct Remote final : Replica {
  explicit Remote(const Rents& rents) : local(localReplica(rents)) {}

  ReplicaStatus status() const override { return local->status(); }
  absl::StatusOr<PartialResult> execute(const PortionRequest& request) override {
    RANGELINE_DETAIL_ASSIGN(const std::string sent, request.encode());
    RANGELINE_DETAIL_ASSIGN(const PortionRequest received, PortionRequest::decode(sent));
    return local->execute(received);
  }

  std::shared_ptr<Replica> local;
};

MIRROR_TEST_CASE("buckets of dates travel to a replica") {
  const Rents rents =
      rentsOn(fixture, {CivilDay(2024, 2, 25), CivilDay(2024, 2, 29), CivilDay(2024, 3, 1)});
  const auto gateway = valueOf(Gateway<int, Rent>::create("rents"));
  REQUIRE_OK(gateway.attach("only", {}, std::make_shared<Remote>(rents)));
  const Query all = Query::withNoBounds();
  const Buckets months = Buckets::months(absl::LocalTimeZone());
  CHECK(textOf(valueOf(gateway.aggregateByBucket(all, &Rent::amount, kByDay, months).result)) ==
        "2024-02-01:3 2024-03-01:4");
  CHECK(textOf(valueOf(
            gateway.aggregateByBucket(all, &Rent::amount, kByDate, chrono::weeks(1)).result)) ==
        "2024-02-22:1 2024-02-29:6");
}

MIRROR_TEST_CASE("the farthest dates have buckets, and what is no date joins the day before it") {
  const Rents rents = rentsOn(fixture, {});
  REQUIRE_OK(rents.put(1, {CivilDay::min(), chrono::year(2023) / 2 / 31, 1}));
  REQUIRE_OK(rents.put(1, {CivilDay::max(), chrono::year(2023) / 3 / 5, 2}));
  const Buckets months = Buckets::months(absl::UTCTimeZone());
  CHECK(textOf(valueOf(
            rents.aggregateByBucket(Query::withNoBounds(), &Rent::amount, kByDay, months))) ==
        "-9223372036854775808-01-01:1 9223372036854775807-12-01:2");
  const Query late =
      Query::withNoBounds().over(kByDate, exclusive(chrono::year(2023) / 2 / 28), std::nullopt);
  CHECK(textOf(valueOf(rents.aggregateByBucket(
            late, &Rent::amount, kByDate, months.withEmpty()))) == "2023-02-01:1 2023-03-01:2");
}

}  // namespace
}  // namespace rangeline::testing::date_buckets_test
