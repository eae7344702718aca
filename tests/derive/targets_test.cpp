// What a target keeps of its source, and what it does not.

#include <doctest/doctest.h>

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "derive/folds.hpp"
#include "support/traces.hpp"

namespace rangeline::testing::targets_test {
namespace {

template <class... Parts>
WindowCounts openWindows(const MirrorFixture& fixture, const Parts&... parts) {
  return valueOf(WindowCounts::open(fixture.store(), "windows", fixture.options(), parts...));
}

GroupCounts openGroups(const MirrorFixture& fixture) {
  return valueOf(GroupCounts::open(fixture.store(), "groups", fixture.options(), Changelog()));
}

MIRROR_TEST_CASE("a purged key leaves no trace in any target") {
  const std::string secret(kSecret);
  const RangeIndexProcessor byTotal("by_total", [](std::int64_t total) { return total; });
  const WindowCounts sessions = openWindows(fixture, byTotal, Changelog());
  const GroupCounts groups = openGroups(fixture);
  const Ticks ticks =
      openTicks(fixture, kByTime, countInto(sessions, Windows::sessions(5)), countByName(groups));
  for (const std::int64_t time : {0, 1, 2}) REQUIRE_OK(ticks.put(secret, {time, secret}));
  REQUIRE_OK(ticks.put("other", {9, "kept"}));
  SUBCASE("with its sessions") {}
  SUBCASE("after the host has erased them") { REQUIRE_OK(sessions.erase({secret, 0, 2})); }
  REQUIRE(!tracesOf(fixture, secret).empty());

  REQUIRE_OK(ticks.purge({secret}));
  REQUIRE_OK(ticks.compact());
  CHECK(tracesOf(fixture, secret).empty());
  CHECK(windowsOf(sessions) == "9,9=1");
  CHECK(groupsOf(groups) == "kept=1");
  CHECK_OK(sessions.verify());
}

TEST_CASE("keys whose windows outgrow a batch are purged, erased and cleared in steps") {
  const auto store = InMemoryStore::create();
  // With a changelog, the delete of a window holds its total.
  const auto windows =
      valueOf(Mirror<WindowKey, std::string>::open(store, "windows", Changelog{.maxChanges = 1}));
  const auto fill = [](std::string& total, const Tick& /*tick*/) { total.assign(1 << 20, 'x'); };
  const Ticks ticks =
      valueOf(Ticks::open(store, "ticks", kByTime.withPurgeOnDelete(),
                          foldInto(windows, kByTime, Windows::hopping(90, 1), fill)));
  for (const char* key : {"a", "b", "c"}) putAt(ticks, key, {0});
  SUBCASE("purge") { CHECK_OK(ticks.purge({"a", "b", "c"})); }
  SUBCASE("eraseAll") { CHECK_OK(ticks.eraseAll(TickQuery::withLowerBound("a"))); }
  SUBCASE("clear") { CHECK_OK(ticks.clear()); }
  CHECK(valueOf(windows.count(RangeQuery<WindowKey, std::string>::withNoBounds())) == 0);
}

MIRROR_TEST_CASE("a refused batch leaves a former target as it was") {
  const WindowCounts windows = openWindows(fixture);
  const auto fold = countInto(windows, Windows::tumbling(10));
  putAt(openTicks(fixture, kByTime, fold), "A", {1});
  openTicks(fixture, kByTime, Migration().dropIndex("windows"));
  CHECK_ERROR(windows.apply({{{"B", 0, 10}, 5}, {{"C", 0, 10}, 5, Origin{"t", -1, 0}}}),
              kInvalidArgument, "no origin");
  openTicks(fixture, kByTime, fold, Migration().fillFromHistory("windows", "by_time"));
  CHECK(windowsOf(windows) == "0,10=1");
}

MIRROR_TEST_CASE("a target has the offsets of its present source alone") {
  const WindowCounts windows = openWindows(fixture);
  const auto fold = countInto(windows, Windows::tumbling(10));
  REQUIRE_OK(openTicks(fixture, kByTime, fold).apply({{"A", Tick{1}, Origin{"t", 0, 100}}}));
  REQUIRE_OK(dropMirror(fixture.store(), "ticks"));
  REQUIRE_OK(windows.clear());
  REQUIRE_OK(openTicks(fixture, kByTime, fold).apply({{"A", Tick{1}, Origin{"t", 0, 1}}}));
  const auto from = [&](std::int64_t offset) {
    return windows.count(
        WindowQuery::withNoBounds().withPositionBound(Position().withOffset("t", 0, offset)));
  };
  CHECK_ERROR(from(50), kUnavailable, "has not caught up");
  CHECK(valueOf(from(1)) == 1);
}

struct Trip {
  std::int64_t start = 0;
  std::int64_t end = 0;
};
RANGELINE_FIELDS(Trip, start, end);

TEST_CASE("a fold knows the member that it reads") {
  using Trips = Mirror<std::string, Trip>;
  const auto store = InMemoryStore::create();
  const auto count = [](std::int64_t& total, const Trip& /*trip*/) { ++total; };
  SUBCASE("groups") {
    const auto groups = valueOf(Mirror<std::int64_t, std::int64_t>::open(store, "groups"));
    const auto by = [&](std::int64_t Trip::* member) {
      return groupInto(groups, member, count,
                       [](std::int64_t& total, const Trip& /*trip*/) { --total; });
    };
    REQUIRE_OK(Trips::open(store, "trips", by(&Trip::start)));
    CHECK_ERROR(Trips::open(store, "trips", by(&Trip::end)), kFailedPrecondition,
                R"(over field "end")");
    CHECK_OK(Trips::open(store, "trips", by(&Trip::start)));
  }
  SUBCASE("windows") {
    const auto windows = valueOf(WindowCounts::open(store, "windows"));
    const auto open = [&](std::int64_t Trip::* member) {
      const RangeIndexProcessor index("by_time", member);
      return Trips::open(store, "trips", index,
                         foldInto(windows, index, Windows::tumbling(10), count),
                         Migration().dropIndex("by_time"));
    };
    REQUIRE_OK(open(&Trip::start));
    const absl::Status refusal = open(&Trip::end).status();
    CHECK_ERROR(refusal, kFailedPrecondition,
                R"(stored as a fold of version 1 over field "start")");
    CHECK_ERROR(refusal, kFailedPrecondition,
                R"(declared as a fold of version 1 over field "end")");
  }
}

MIRROR_TEST_CASE("a batch writes to a source and its target in the order of the calls") {
  const WindowCounts windows = openWindows(fixture);
  const Ticks ticks = openTicks(fixture, kByTime, countInto(windows, Windows::tumbling(10)));
  putAt(ticks, "A", {1, 2});
  Batch batch;
  SUBCASE("alone") {}
  SUBCASE("after a put of another key") { batch.put(ticks, "B", {50}); }
  REQUIRE_OK(batch.erase(windows, {"A", 0, 10}).put(ticks, "A", {3}).commit());
  CHECK(valueOf(windows.get({"A", 0, 10})) == 1);
  batch.erase(windows, {"C", 0, 10}).put(ticks, "A", {4}).erase(windows, {"A", 0, 10});
  REQUIRE_OK(batch.commit());
  CHECK(!valueOf(windows.get({"A", 0, 10})));
}

struct Visits {
  std::int64_t count = 0;
};
RANGELINE_FIELDS(Visits, count);

struct Sales {
  std::int64_t count = 0;
  std::int64_t volume = 0;
};
RANGELINE_FIELDS(Sales, count, volume);

TEST_CASE("a session that changes its span keeps its dormant fields") {
  const auto store = InMemoryStore::create();
  const auto open = [&]<class Total>(void (*add)(Total&, const Tick&)) {
    const auto target = valueOf(Mirror<WindowKey, Total>::open(store, "sessions"));
    const auto merge = [](Total& total, const Total& later) { total.count += later.count; };
    return valueOf(Ticks::open(store, "ticks", kByTime,
                               foldInto(target, kByTime, Windows::sessions(5), add, merge)));
  };
  putAt(open(+[](Sales& total, const Tick& /*tick*/) { total = {total.count + 1, 40}; }), "A", {0});
  putAt(open(+[](Visits& total, const Tick& /*tick*/) { ++total.count; }), "A", {3});
  const auto total =
      valueOf(valueOf(Mirror<WindowKey, Sales>::open(store, "sessions")).get({"A", 0, 3})).value();
  CHECK(total.count == 2);
  CHECK(total.volume == 40);
}

TEST_CASE("no instant is in two windows once the rules of a time zone have changed") {
  using Days = Mirror<std::tuple<int, absl::Time, absl::Time>, int>;
  const auto hour = [](int hours) { return absl::UnixEpoch() + absl::Hours(hours); };
  const auto store = InMemoryStore::create();
  const Days days = valueOf(Days::open(store, "days"));
  const RangeIndexProcessor byTime("by_time", [](absl::Time time) { return time; });
  const auto fold = foldInto(days, byTime, Windows::tumbling(Buckets::days(absl::UTCTimeZone())),
                             [](int& count, const absl::Time& /*time*/) { ++count; });
  const auto times = valueOf(Mirror<int, absl::Time>::open(store, "times", byTime, fold));

  // A process cannot load two sets of rules under one name, so this writes the day of the others.
  detail::TypedCoder coder(detail::Access::internals(days)->definition);
  const int none = 0;
  std::string key;
  REQUIRE_OK(detail::appendKey(std::tuple(1, hour(26), hour(50)), key));
  REQUIRE_OK(detail::tableOf(days)->commit(coder, [&](detail::BatchBuilder& batch) {
    coder.holdValue(&none);
    return static_cast<detail::PendingTable&>(batch).write(key, {});
  }));
  for (const int at : {25, 26, 49, 50, 51, 72}) REQUIRE_OK(times.put(1, hour(at)));

  std::string text;
  for (const auto& [window, count] : contentsOf(days))
    text += fmt::format("{},{}={} ", (std::get<1>(window) - hour(0)) / absl::Hours(1),
                        (std::get<2>(window) - hour(0)) / absl::Hours(1), count);
  CHECK(text == "24,26=1 26,50=2 50,72=2 72,96=1 ");
}

TEST_CASE("windows and sessions of reals have decimal edges") {
  using Key = std::tuple<int, double, double>;
  const auto fold = [](const Windows& windows) {
    const auto store = InMemoryStore::create();
    const auto target = valueOf(Mirror<Key, int>::open(store, "target"));
    const RangeIndexProcessor index("by_value", [](double value) { return value; });
    const auto source = valueOf(Mirror<int, double>::open(
        store, "source", index,
        foldInto(
            target, index, windows, [](int& count, const double& /*value*/) { ++count; },
            [](int& count, const int& later) { count += later; })));
    REQUIRE_OK(source.apply({{1, 0.7}, {1, 0.8}}));
    return contentsOf(target);
  };
  CHECK(fold(Windows::hopping(0.2, 0.1)) ==
        std::map<Key, int>{{{1, 0.6, 0.8}, 1}, {{1, 0.7, 0.9}, 2}, {{1, 0.8, 1.0}, 1}});
  CHECK(fold(Windows::sessions(0.1)) == std::map<Key, int>{{{1, 0.7, 0.8}, 2}});
}

TEST_CASE("a batch of corrections folds each row a few times") {
  constexpr std::int64_t kRows = 300;
  for (const Windows& windows : {Windows::sessions(1), Windows::sessions(1).withGrace(5 * kRows),
                                 Windows::tumbling(kRows).withGrace(5 * kRows)}) {
    const auto store = InMemoryStore::create();
    const WindowCounts target = valueOf(WindowCounts::open(store, "windows"));
    std::int64_t calls = 0;
    const auto fold = foldInto(
        target, kByTime, windows, [&](std::int64_t& sum, const Tick& /*tick*/) { ++sum, ++calls; },
        [](std::int64_t& sum, const std::int64_t& later) { sum += later; });
    const Ticks ticks = valueOf(Ticks::open(store, "ticks", kByTime.versioned(), fold));
    const auto callsOf = [&](std::int64_t step, auto write) {
      Batch batch;
      for (std::int64_t time = kRows - 1; time >= 0; time -= step) write(batch, time);
      calls = 0;
      REQUIRE_OK(batch.commit());
      return calls;
    };
    const auto putTwo = [&](Batch& batch, std::int64_t time) {
      batch.put(ticks, "A", {time}).put(ticks, "A", {time + 2 * kRows});
    };
    CHECK(callsOf(1, putTwo) == 2 * kRows);
    CHECK(callsOf(1, putTwo) == 2 * kRows);
    CHECK(callsOf(1, [&](Batch& batch, std::int64_t time) {
            batch.retract(ticks, "A", {time + 2 * kRows}, kByTime);
          }) == 0);
    // Each of these splits a session.
    CHECK(callsOf(2, [&](Batch& batch, std::int64_t time) {
            batch.retract(ticks, "A", {time}, kByTime);
          }) <= kRows);
    CHECK(valueOf(target.aggregate(WindowQuery::withNoBounds())).sum() == kRows / 2);
  }
}

}  // namespace
}  // namespace rangeline::testing::targets_test
