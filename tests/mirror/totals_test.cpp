#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "mirror/ticks.hpp"

namespace rangeline::testing::totals_test {
namespace {

using std::nullopt;

Tick priced(std::int64_t time, double price) { return {time, "", price}; }
Tick traded(std::int64_t time, std::int64_t volume) { return {time, "", 0, volume}; }

/// `start: open high low close` for each summary.
template <class Name>
std::string candlesOf(const absl::StatusOr<std::vector<Entry<Name, Summary<double>>>>& summaries) {
  std::string text;
  for (const auto& [name, prices] : valueOf(summaries)) {
    text += fmt::format("{}{}: {} {} {} {}", text.empty() ? "" : ", ", name, *prices.first(),
                        *prices.max(), *prices.min(), *prices.last());
  }
  return text;
}

MIRROR_TEST_CASE("totals are over exactly the rows that the query returns") {
  const Ticks ticks = openTicks(fixture, kByTime);
  REQUIRE_OK(ticks.apply(
      {{"A", priced(2, 1)}, {"A", priced(3, 2)}, {"B", priced(3, 3)}, {"B", priced(1, 10)}}));
  const auto totals = [&](const TickQuery& query) {
    const auto byField = valueOf(ticks.aggregate(query, &Tick::price));
    const auto byCallable = valueOf(ticks.aggregate(query, [](const Tick& t) { return t.price; }));
    CHECK(textOf(byCallable) == textOf(byField));
    CHECK(valueOf(ticks.count(query)) == byField.count());
    return textOf(byField);
  };
  const std::string all = "{count: 4, sum: 16, min: 1, max: 10, mean: 4, first: 10, last: 3}";
  CHECK(totals(everyRow()) == all);
  CHECK(totals(everyRow().withDescendingKeys().withDescendingRange()) == all);
  CHECK(totals(everyRow().withDescendingRange().withLimit(3)) ==
        "{count: 3, sum: 6, min: 1, max: 3, mean: 2, first: 1, last: 3}");
  CHECK(totals(everyKey()) == "{count: 2, sum: 12, min: 2, max: 10, mean: 6, first: 2, last: 10}");
  CHECK(totals(everyRow().where([](const std::string&, const Tick& t) { return t.price > 5; })) ==
        "{count: 1, sum: 10, min: 10, max: 10, mean: 10, first: 10, last: 10}");

  const auto none = valueOf(ticks.aggregate(everyKey().over(kByTime, 9, {}), &Tick::price));
  CHECK(textOf(none) == "{count: 0, sum: 0}");
  CHECK(!(none.mean() || none.min() || none.max() || none.first() || none.last()));

  const auto a = valueOf(ticks.aggregate(TickQuery::withKey("A").over(kByTime), &Tick::price));
  const auto b = valueOf(ticks.aggregate(TickQuery::withKey("B").over(kByTime), &Tick::price));
  CHECK(textOf(valueOf(a.mergedWith(b))) == all);
  CHECK(textOf(valueOf(valueOf(none.mergedWith(b)).mergedWith(a))) == all);
}

MIRROR_TEST_CASE("a plain number needs nothing declared, and a key is never narrowed") {
  const auto levels =
      valueOf(Mirror<int, double>::open(fixture.store(), "levels", fixture.options()));
  REQUIRE_OK(levels.apply({{2, 1.5}, {-1, 4.0}, {3, std::nan("")}}));
  CHECK(textOf(valueOf(levels.aggregate(RangeQuery<int, double>::withNoBounds()))) ==
        "{count: 2, sum: 5.5, min: 1.5, max: 4, mean: 2.75, first: 4, last: 1.5}");
  const std::int64_t wide = (std::int64_t{1} << 32) + 2;
  CHECK(valueOf(levels.get(wide)) == nullopt);
  CHECK_ERROR(levels.put(wide, 0), kInvalidArgument, "does not fit");
  CHECK_ERROR(Batch().put(levels, 5, 0).put(levels, wide, 0).commit(), kInvalidArgument,
              "does not fit");
  CHECK(levels.position().writes() == 3);
}

MIRROR_TEST_CASE("NaN and unset optionals are skipped") {
  const Ticks ticks = openTicks(fixture, kByTime);
  const double nan = std::nan("");
  for (const Tick& tick : {priced(1, nan), priced(2, nan), Tick{3, "", 4, -7}, priced(4, 2),
                           Tick{5, "", nan, 9}, priced(6, nan)})
    REQUIRE_OK(ticks.put("A", tick));
  CHECK(textOf(valueOf(ticks.aggregate(everyRow(), &Tick::price))) ==
        "{count: 2, sum: 6, min: 2, max: 4, mean: 3, first: 4, last: 2}");
  CHECK(textOf(valueOf(ticks.aggregate(everyRow(), &Tick::volume))) ==
        "{count: 2, sum: 2, min: -7, max: 9, mean: 1, first: -7, last: 9}");
  CHECK(valueOf(ticks.count(everyRow())) == 6);
}

MIRROR_TEST_CASE("an integer sum is exact or an error") {
  const Ticks ticks = openTicks(fixture, kByTime);
  REQUIRE_OK(ticks.apply(
      {{"A", traded(1, INT64_MAX)}, {"A", traded(2, INT64_MAX - 1)}, {"A", traded(3, INT64_MIN)}}));
  const auto volumes = [&](int from, int to) {
    return ticks.aggregate(everyKey().over(kByTime, from, to), &Tick::volume);
  };
  CHECK(valueOf(volumes(1, 3)).sum() == INT64_MAX - 2);
  CHECK_ERROR(volumes(1, 2), kOutOfRange, "does not fit 64 bits");
  CHECK_ERROR(valueOf(volumes(1, 1)).mergedWith(valueOf(volumes(2, 2))), kOutOfRange, "64 bits");
}

MIRROR_TEST_CASE("open, high, low and close come per bucket or per key in one call") {
  const Ticks ticks = openTicks(fixture, kByTime);
  for (const Tick& tick : {priced(3599, 6), priced(-1, 2), priced(0, 5), priced(10, 9),
                           priced(20, 3), priced(-3600, 1), priced(10800, 7)})
    REQUIRE_OK(ticks.put("A", tick));
  REQUIRE_OK(ticks.put("B", priced(0, 4)));
  const auto hourly = [&](const TickQuery& query) {
    return candlesOf(ticks.aggregateByBucket(query, &Tick::price, kByTime, 3600));
  };
  CHECK(hourly(TickQuery::withKey("A")) == "-3600: 1 2 1 2, 0: 5 9 3 6, 10800: 7 7 7 7");
  CHECK(hourly(everyKey().over(kByTime, -1, 0).withDescendingRange()) ==
        "0: 5 5 4 4, -3600: 2 2 2 2");
  CHECK(candlesOf(ticks.aggregateByKey(everyRow().withDescendingKeys(), &Tick::price)) ==
        "B: 4 4 4 4, A: 1 9 1 7");
  CHECK_ERROR(ticks.aggregateByBucket(everyKey(), &Tick::price, kByTime, 0), kInvalidArgument,
              "above zero");
}

MIRROR_TEST_CASE("pages outside an interval are not read") {
  constexpr std::int64_t kRows = 1000;
  const Ticks ticks =
      valueOf(Ticks::open(fixture.store(), "ticks", MirrorOptions{.chunkRows = 10}, kByTime));
  std::vector<TickRecord> records;
  for (std::int64_t time = 0; time < kRows; ++time) {
    for (const char* key : {"A", "B", "C"}) records.push_back({key, Tick{time}});
  }
  REQUIRE_OK(ticks.apply(records));
  REQUIRE_OK(ticks.compact());
  const auto chunksRead = [&](const TickQuery& query, std::size_t rows) {
    auto cursor = ticks.query(query);
    CHECK(valueOf(cursor.toVector()).size() == rows);
    CHECK(cursor.stats().rowsExamined == rows);
    return cursor.stats().chunksRead;
  };
  constexpr std::uint64_t kTwoPerKey = 6;
  const TickQuery narrow = everyKey().over(kByTime, 503, 506);
  CHECK(chunksRead(narrow, 12) <= kTwoPerKey);
  CHECK(chunksRead(narrow.withDescendingRange(), 12) <= kTwoPerKey);
  CHECK(chunksRead(narrow.orderedByRange(), 12) <= kTwoPerKey);
  CHECK(chunksRead(everyKey().asOf(kByTime, 505), 3) <= kTwoPerKey);
  CHECK(chunksRead(everyRow().withLastPerKey(2), 6) <= kTwoPerKey);
  CHECK(chunksRead(everyRow().withLimit(1), 1) == 1);
  CHECK(chunksRead(everyRow(), 3 * kRows) >= 100);
}

MIRROR_TEST_CASE("a mirror reports its keys, rows, bytes and tail") {
  const Ticks ticks = valueOf(Ticks::open(fixture.store(), "ticks", kByTime));
  putAt(ticks, "A", {1, 2, 3});
  putAt(ticks, "B", {1});
  REQUIRE_OK(ticks.erase("B"));
  const MirrorStats fresh = valueOf(ticks.stats());
  CHECK(fresh.tailRows == 4);
  CHECK(fresh.tailBytes > 0);
  REQUIRE_OK(ticks.compact());
  const MirrorStats sealed = valueOf(ticks.stats());
  CHECK(sealed.tailRows == 0);
  CHECK(sealed.tailBytes == 0);
  for (const MirrorStats& stats : {fresh, sealed}) {
    CHECK(stats.keys == 1);
    CHECK(stats.rows == std::map<std::string, std::uint64_t>{{"by_time", 4}});
  }
}

MIRROR_TEST_CASE("a secondary index has no stale entries") {
  const Ticks users =
      openTicks(fixture, kByName, PointIndexProcessor<Tick>().withLatestBy(&Tick::time));
  const auto in = [&](const char* city) {
    return keysOf(users.query(everyKey().by(kByName, city)));
  };
  REQUIRE_OK(users.put("u1", {1, "Oslo"}));
  REQUIRE_OK(users.put("u1", {2, "Rome"}));
  CHECK(in("Oslo") == "");
  CHECK(in("Rome") == "u1");

  REQUIRE_OK(users.apply({{"u1", Tick{0, "Oslo"}},  // Late, so u1 stays in Rome.
                          {"u2", Tick{1, "Oslo"}},
                          {"u2", Tick{2, "Rome"}},
                          {"u3", Tick{1, "Oslo"}},
                          {"u3", nullopt},
                          {"u4", Tick{1, "Bern"}}}));
  CHECK(in("Oslo") == "");
  CHECK(keysOf(users.query(everyKey().by(kByName))) == "u4 u1 u2");
  CHECK(keysOf(users.query(TickQuery::withLowerBound("u2").by(kByName, exclusive("Bern"), {}))) ==
        "u2");
}

MIRROR_TEST_CASE("a tuple prefix finds a customer's pending orders, newest first") {
  constexpr double kPending = 0;
  constexpr double kShipped = 1;
  const SecondaryIndexProcessor byCustomer("by_customer", [](const Tick& order) {
    return std::tuple(order.name, order.price, order.time);
  });
  const Ticks orders = openTicks(fixture, byCustomer);
  REQUIRE_OK(orders.apply({{"o1", Tick{30, "acme", kPending}},
                           {"o2", Tick{10, "acme", kPending}},
                           {"o3", Tick{20, "acme", kShipped}},
                           {"o4", Tick{40, "acme2", kPending}},
                           {"o5", Tick{20, "acme", kPending}}}));
  CHECK(keysOf(orders.query(everyKey().by(byCustomer, "acme"))) == "o2 o5 o1 o3");
  const TickQuery pending = everyKey().by(byCustomer, {"acme", kPending}).withDescendingRange();
  CHECK(keysOf(orders.query(pending)) == "o1 o5 o2");
  auto page = orders.query(pending.withLimit(1));
  REQUIRE_OK(page.toVector());
  CHECK(keysOf(orders.query(pending.after(page.pageToken()))) == "o5 o2");
  CHECK(valueOf(orders.aggregate(pending, &Tick::time)).sum() == 60);
}

MIRROR_TEST_CASE("a mean lies between the least and the greatest") {
  const Ticks ticks = openTicks(fixture, kByTime);
  std::vector<TickRecord> records;
  for (std::int64_t time = 0; time < 1000; ++time) {
    records.push_back({"A", Tick{time, "", 20.1}});
    if (time < 3) records.push_back({"B", Tick{time, "", 0.1}});
  }
  REQUIRE_OK(ticks.apply(records));
  const auto means = valueOf(ticks.aggregateByKey(everyRow(), &Tick::price));
  CHECK(means.at(0).value.mean() == 20.1);
  CHECK(means.at(1).value.mean() == 0.1);
}

}  // namespace
}  // namespace rangeline::testing::totals_test
