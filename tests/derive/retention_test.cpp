// What becomes of windows when rows are trimmed or keys expire, and the way back.

#include <doctest/doctest.h>

#include <cstdint>
#include <optional>
#include <rangeline/rangeline.hpp>
#include <string>
#include <utility>
#include <vector>

#include "derive/timed.hpp"

namespace rangeline::testing::retention_test {
namespace {

constexpr std::int64_t kNow = 1'700'000'000;

MIRROR_TEST_CASE("a change of grace, and a fill, keep the windows from before the cutoff") {
  Timed timed(fixture, Windows::tumbling(100));
  std::int64_t weight = 1;
  for (const std::int64_t time : {10, 110, 210, 260, 310})
    timed.put("a", time, std::exchange(weight, 2 * weight));
  timed.trim(250);
  const std::string all = "a0,100=1 a100,200=2 a200,300=12 a300,400=16";
  REQUIRE_OK(timed.open(Windows::tumbling(100).withGrace(5)));
  CHECK(timed.windows() == all);
  REQUIRE_OK(timed.refill(Windows::tumbling(100).withGrace(5)));
  CHECK(timed.windows() == all);
  CHECK(timed.streamTime() == 310);

  CHECK_ERROR(timed.refill(Windows::tumbling(50)), kFailedPrecondition, "a target of their own");
  CHECK(timed.windows() == all);
  REQUIRE_OK(Ticks::open(fixture.store(), "ticks", kByTime, Migration().dropIndex("counts")));
  CHECK_ERROR(timed.refill(Windows::sessions(5)), kFailedPrecondition, "windows of 100");
  REQUIRE_OK(timed.refill(Windows::tumbling(100)));
  CHECK(timed.windows() == all);
}

MIRROR_TEST_CASE("a fill keeps the sessions that start below the cutoff, which go on") {
  Timed timed(fixture, Windows::sessions(5));
  timed.add("a", {0, 20, 24, 28, 50});
  timed.trim(22);
  REQUIRE_OK(timed.refill(Windows::sessions(5)));
  CHECK(timed.windows() == "a0,0=1 a20,28=3 a50,50=1");
  timed.add("a", {30});
  CHECK(valueOf(timed.ticks().retract("a", {24}, kByTime)));
  CHECK(timed.windows() == "a0,0=1 a20,30=4 a50,50=1");
}

MIRROR_TEST_CASE("a fill keeps the open windows that it cannot make again") {
  const Windows plain = Windows::tumbling(100).withGrace(0);
  Timed timed(fixture, plain.whenClosed());
  timed.add("a", {10, 110, 120, 160});
  timed.trim(150);
  REQUIRE_OK(timed.refill(plain.whenClosed()));
  CHECK(timed.windows() == "a0,100=1");
  REQUIRE_OK(timed.refill(plain));
  CHECK(timed.windows() == "a0,100=1 a100,200=3");
  REQUIRE_OK(timed.refill(plain.whenClosed()));
  timed.add("a", {170, 200});
  CHECK(timed.windows() == "a0,100=1 a100,200=4");
}

MIRROR_TEST_CASE(
    "a session that a fill starts to hold back leaves the target, and is counted once") {
  const Windows plain = Windows::sessions(10).withGrace(5);
  Timed timed(fixture, plain);
  timed.add("a", {100, 105, 110});
  timed.trim(103);
  REQUIRE_OK(timed.refill(plain.whenClosed()));
  CHECK(timed.windows() == "");
  timed.add("a", {115});
  CHECK_ERROR(timed.open(plain), kFailedPrecondition, "dropIndex");
  CHECK_ERROR(Ticks::open(fixture.store(), "ticks", kByTime, Migration().dropIndex("counts")),
              kFailedPrecondition, "advanceTime");
  REQUIRE_OK(timed.open(plain.whenClosed(), {}, 2));
  REQUIRE_OK(timed.ticks().advanceTime(kByTime, 1000));
  CHECK(timed.windows() == "a100,115=4");
}

MIRROR_TEST_CASE(
    "no rebuilding of an index lets a fill destroy the windows from before its cutoff") {
  const auto counts = valueOf(WindowCounts::open(fixture.store(), "counts"));
  const RangeIndexProcessor index("by_time", [](const Tick& tick) { return tick.time; });
  const Migration again =
      Migration().dropIndex("by_time").dropIndex("counts").fillFromHistory("counts", "by_time");
  const auto open = [&](int ofIndex, int ofFold, const Migration& migration) {
    return Ticks::open(fixture.store(), "ticks", index.withVersion(ofIndex),
                       countInto(counts, Windows::tumbling(100)).withVersion(ofFold), migration);
  };
  putAt(valueOf(open(1, 1, {})), "a", {10, 110, 310});
  REQUIRE_OK(valueOf(open(1, 1, {})).trim(kByTime, 250));
  CHECK_ERROR(open(2, 1, again.fillFromLatest("by_time")), kFailedPrecondition, "fillFromHistory");
  REQUIRE_OK(open(2, 1, again.fillFromHistory("by_time", "by_time")));
  REQUIRE_OK(open(2, 2, again));
  CHECK(windowsOf(counts) == "0,100=1 100,200=1 300,400=1");
}

MIRROR_TEST_CASE("a time in milliseconds spoils neither a fill nor the way back") {
  Timed timed(fixture, Windows::tumbling(100), kByTime.withReplacement());
  timed.add("a", {kNow * 1000});
  timed.add("b", {kNow});
  REQUIRE_OK(timed.refill(Windows::tumbling(100).withGrace(0)));
  CHECK(timed.streamTime() == kNow);
  timed.trim((kNow + 100) * 1000);
  REQUIRE_OK(timed.ticks().rewindTime(kByTime, kNow));
  timed.add("b", {kNow + 1, kNow + 2});
  CHECK(timed.late() == 0);
}

MIRROR_TEST_CASE("a correction with no origin leaves a window that the partitions have closed") {
  Timed timed(fixture, Windows::tumbling(60).withGrace(0));
  timed.add("a", {10, 11, 200, 20, 21}, 0);
  CHECK(valueOf(timed.ticks().retract("a", {11}, kByTime)));
  CHECK(timed.windows() == "a0,60=2 a180,240=1");
}

MIRROR_TEST_CASE("a new fold waits for the partitions that lag") {
  Timed timed(fixture, Windows::tumbling(10));
  timed.add("a", {1, 11, 91}, 0);
  timed.add("b", {1, 11}, 1);
  REQUIRE_OK(timed.refill(Windows::tumbling(10).withGrace(0).whenClosed()));
  CHECK(timed.windows() == "a0,10=1 b0,10=1");
  timed.add("b", {12, 20}, 1);
  timed.add("a", {92}, 0);
  CHECK(timed.windows() == "a0,10=1 a10,20=1 b0,10=1 b10,20=2");
}

MIRROR_TEST_CASE("a correction in a window that spans the cutoff is folded") {
  Timed timed(fixture, Windows::tumbling(100), kByTime.withReplacement());
  timed.put("a", 10, 1);
  timed.put("a", 20, 30);
  timed.put("a", 70, 900);
  timed.trim(50);
  timed.put("a", 70, 9);
  CHECK(timed.windows() == "a0,100=40");
  CHECK(valueOf(timed.ticks().retract("a", {.time = 20, .volume = 30}, kByTime)));
  timed.put("a", 10, 2);
  CHECK(timed.windows() == "a0,100=11");
  CHECK(rowsOf(timed.ticks().query(everyRow())) == "a@70");
  timed.trim(100);
  timed.put("a", 70, 5);
  CHECK(timed.windows() == "a0,100=11");
  CHECK(timed.late() == 1);
}

MIRROR_TEST_CASE(
    "a session that spans the cutoff is corrected, unless it has joined an older one") {
  Timed timed(fixture, Windows::sessions(5));
  timed.add("a", {0, 1, 10, 12, 14, 18, 22, 23});
  timed.trim(20);
  CHECK(valueOf(timed.ticks().retract("a", {23}, kByTime)));
  CHECK(timed.windows() == "a0,1=2 a10,22=5");
  timed.add("a", {5});
  CHECK(valueOf(timed.ticks().retract("a", {22}, kByTime)));
  CHECK(timed.windows() == "a0,22=8");
}

MIRROR_TEST_CASE("a cutoff in the wrong unit is refused") {
  Timed timed(fixture, Windows::tumbling(60));
  timed.add("a", {5});
  timed.add("b", {kNow});
  CHECK_ERROR(timed.ticks().trim(kByTime, (kNow - 3600) * 1000), kInvalidArgument, "milliseconds");
  CHECK_ERROR(timed.ticks().expire(kByTime, kNow * 1000), kInvalidArgument, "milliseconds");
  CHECK(!valueOf(timed.ticks().cutoff(kByTime)));
  REQUIRE_OK(timed.ticks().trim(kByTime, exclusive(255)));
  CHECK(valueOf(timed.ticks().cutoff(kByTime)) == 256);
  CHECK(valueOf(describeMirror(fixture.store(), "ticks")).cutoffs.at("by_time") == "256");

  const RangeIndexProcessor byTime("at", [](const absl::Time& time) { return time; });
  const auto times = valueOf(Mirror<int, absl::Time>::open(fixture.store(), "times", byTime));
  REQUIRE_OK(times.put(1, absl::FromUnixSeconds(kNow)));
  CHECK_ERROR(times.trim(byTime, absl::FromUnixSeconds(kNow * 1000)), kInvalidArgument, "unit");
  CHECK_OK(times.trim(byTime, absl::InfinitePast()));
  CHECK_OK(times.trim(byTime, absl::FromUnixSeconds(2 * kNow)));
}

MIRROR_TEST_CASE("after a wrong cutoff is rewound, trimmed rows stay gone and their windows stay") {
  const Windows windows = Windows::tumbling(100).withGrace(0);
  Timed timed(fixture, windows, kByTime.withReplacement());
  timed.add("a", {10, 20, 110, 120});
  REQUIRE_OK(timed.ticks().trim(kByTime, 9000));
  REQUIRE_OK(timed.ticks().advanceTime(kByTime, 9000));
  REQUIRE_OK(timed.ticks().rewindTime(kByTime, 0));
  REQUIRE_OK(timed.open(windows));
  CHECK(valueOf(timed.ticks().cutoff(kByTime)) == 0);
  CHECK(valueOf(timed.ticks().count(everyRow())) == 0);
  timed.add("a", {115});
  CHECK(rowsOf(timed.ticks().query(everyRow().withLastPerKey(1))) == "a@115");
  timed.add("a", {130, 130, 210});
  CHECK(rowsOf(timed.ticks().query(everyRow().orderedByRange())) == "a@115 a@130 a@210");
  CHECK(timed.windows() == "a0,100=2 a100,200=3 a200,300=1");
  REQUIRE_OK(timed.refill(windows));
  CHECK(timed.windows() == "a0,100=2 a100,200=3 a200,300=1");
  CHECK_OK(timed.ticks().verify());
}

MIRROR_TEST_CASE("a key whose newest row is below the cutoff expires, and its windows stay") {
  Timed::Index index = kByTime;
  SUBCASE("plain") {}
  SUBCASE("versioned") { index = kByTime.versioned(); }
  Timed timed(fixture, Windows::tumbling(100), index);
  timed.add("a", {10});
  timed.add("b", {20, 320});
  {
    auto changes = valueOf(subscribe(timed.ticks(), everyKey()));
    CHECK(valueOf(timed.ticks().expire(kByTime, 300)) == 1);
    CHECK(textOf(*valueOf(changes.poll())) == R"(remove "a")");
  }
  REQUIRE_OK(timed.open(Windows::tumbling(100)));
  timed.add("a", {30}, 0);
  CHECK(timed.ticks().position().offset("t", 0) == 0);
  CHECK(keysOf(timed.ticks().query(everyKey())) == "b");
  CHECK(rowsOf(timed.ticks().query(everyKey().asOf(kByTime, 310))) == "b@20");
  CHECK(timed.windows() == "a0,100=1 b0,100=1 b300,400=1");
  CHECK(valueOf(timed.ticks().expire(kByTime, 300)) == 0);
  timed.add("a", {300});
  CHECK(keysOf(timed.ticks().query(everyKey())) == "a b");
  CHECK_OK(timed.ticks().verify());
}

MIRROR_TEST_CASE(
    "a window of a key that has expired and come back is not folded from half its rows") {
  Windows windows = Windows::tumbling(100);
  std::string wanted = "a0,100=3 b0,100=9";
  SUBCASE("tumbling") {}
  SUBCASE("sessions") {
    windows = Windows::sessions(80);
    wanted = "a10,70=3 b10,70=9";
  }
  Timed timed(fixture, windows, kByTime.withReplacement());
  timed.add("a", {10, 20});
  timed.add("b", {10, 70});
  CHECK(valueOf(timed.ticks().expire(kByTime, 50)) == 1);
  timed.add("a", {70});
  for (const char* key : {"a", "b"}) timed.put(key, 70, 8);
  CHECK(timed.windows() == wanted);
}

MIRROR_TEST_CASE(
    "groups and other indexes follow an expiry, and a fill spares the windows of those") {
  const RangeIndexProcessor again("again", &Tick::time);
  const auto groups = valueOf(GroupCounts::open(fixture.store(), "groups"));
  const auto counts = valueOf(WindowCounts::open(fixture.store(), "counts"));
  const auto open = [&](int version) {
    return openTicks(fixture, kByTime, again, kByName, countByName(groups),
                     countInto(counts, Windows::tumbling(10)).withVersion(version),
                     Migration().dropIndex("counts").fillFromHistory("counts", "by_time"));
  };
  {
    const Ticks ticks = open(1);
    REQUIRE_OK(ticks.apply({{"a", Tick{1, "x"}}, {"b", Tick{2, "y"}}, {"c", Tick{21, "y"}}}));
    CHECK(valueOf(ticks.expire(again, 20)) == 2);
    CHECK(groupsOf(groups) == "y=1");
    CHECK(rowsOf(ticks.query(everyRow())) == "c@21");
  }
  CHECK_OK(open(2).verify());
  CHECK(windowsOf(counts) == "0,10=1 0,10=1 20,30=1");
}

MIRROR_TEST_CASE("a range index on a target holds no partial totals") {
  using Totals = Mirror<WindowKey, std::int64_t>;
  const RangeIndexProcessor byTotal("by_total", [](const std::int64_t& total) { return total; });
  const auto rowsAfter = [&](const std::string& name, const Windows& windows) {
    const auto totals = valueOf(Totals::open(fixture.store(), name, fixture.options(), byTotal));
    const auto ticks =
        valueOf(Ticks::open(fixture.store(), name + " of", kByTime, countInto(totals, windows)));
    for (std::int64_t minute = 0; minute < 120; ++minute) REQUIRE_OK(ticks.put("a", {60 * minute}));
    CHECK_OK(totals.verify());
    return valueOf(totals.count(WindowQuery::withNoBounds().over(byTotal)));
  };
  CHECK(rowsAfter("hours", Windows::tumbling(3600)) == 2);
  CHECK(rowsAfter("sessions", Windows::sessions(60)) == 1);
}

}  // namespace
}  // namespace rangeline::testing::retention_test
