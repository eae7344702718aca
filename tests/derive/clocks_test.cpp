// Clocks by partition, and windows that reach their target once they are closed.

#include <doctest/doctest.h>

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <rangeline/rangeline.hpp>
#include <string>
#include <vector>

#include "derive/time_model.hpp"
#include "derive/timed.hpp"
#include "model/seeds.hpp"
#include "support/failing_store.hpp"

namespace rangeline::testing::clocks_test {
namespace {

MIRROR_TEST_CASE("a partition that catches up after another loses no row") {
  Timed timed(fixture, Windows::tumbling(60).withGrace(60));
  for (const std::int32_t partition : {0, 1}) {
    for (std::int64_t time = 0; time < 1000; time += 10)
      timed.add(textOf(partition), {time}, partition);
  }
  CHECK(valueOf(timed.counts().aggregate(WindowQuery::withNoBounds())).sum() == 200);
  CHECK(timed.late() == 0);
}

MIRROR_TEST_CASE(
    "a window reaches the target once it is closed, and survives a reopening till then") {
  const Windows windows = Windows::tumbling(2).withGrace(1).whenClosed();
  Timed timed(fixture, windows);
  timed.add("a", {0, 1, 2, 1, 0});
  CHECK(timed.windows() == "");
  timed.add("a", {5, 0});
  CHECK(timed.windows() == "a0,2=4 a2,4=1");
  timed.trim(100);
  REQUIRE_OK(timed.open(windows));
  REQUIRE_OK(timed.ticks().advanceTime(kByTime, 6));
  CHECK(timed.windows() == "a0,2=4 a2,4=1");
  REQUIRE_OK(timed.ticks().advanceTime(kByTime, 7));
  CHECK(timed.windows() == "a0,2=4 a2,4=1 a4,6=1");
  CHECK_ERROR(timed.open(Windows::tumbling(2).whenClosed()), kInvalidArgument, "withGrace");
}

MIRROR_TEST_CASE("one key's row closes the windows of another") {
  Timed timed(fixture, Windows::tumbling(500).withGrace(0).whenClosed());
  timed.add("a", {10, 15, 500});
  timed.add("b", {550, 500, 1000});
  CHECK(timed.windows() == "a0,500=2 a500,1000=1 b500,1000=2");
}

MIRROR_TEST_CASE("a closed session never changes, and a row beside it starts another") {
  Timed timed(fixture, Windows::sessions(5).withGrace(0).whenClosed());
  timed.add("a", {0, 5, 1});
  timed.add("b", {11});
  timed.add("a", {5, 10, 4, 30});
  CHECK(timed.windows() == "a0,5=3 a10,10=1 b11,11=1");
  CHECK(timed.late() == 2);
}

MIRROR_TEST_CASE("a final window takes no row from a new partition, nor under a longer grace") {
  Timed timed(fixture, Windows::tumbling(10).withGrace(0).whenClosed());
  timed.add("a", {1, 10}, 0);
  timed.add("a", {2}, 1);
  timed.add("b", {2, 10}, 1);
  REQUIRE_OK(timed.open(Windows::tumbling(10).withGrace(50).whenClosed()));
  timed.add("a", {3, 25}, 0);
  timed.add("b", {25}, 1);
  CHECK(timed.windows() == "a0,10=1 b0,10=1");
  CHECK(timed.late() == 1);
  REQUIRE_OK(timed.open(Windows::tumbling(10).withGrace(5).whenClosed()));
  CHECK(timed.windows() == "a0,10=1 a10,20=1 b0,10=1 b10,20=1");
}

MIRROR_TEST_CASE("the stream time is the least clock") {
  Timed timed(fixture, Windows::tumbling(10).withGrace(0));
  CHECK(!timed.streamTime());
  timed.add("a", {1});
  CHECK(timed.streamTime() == 1);
  timed.add("a", {5}, 40);
  timed.add("a", {2}, 1);
  CHECK(timed.streamTime() == 2);

  REQUIRE_OK(timed.ticks().advanceTime(kByTime, 4));
  CHECK(timed.streamTime() == 4);

  CHECK(valueOf(describeMirror(fixture.store(), "ticks")).clocks.at("by_time") ==
        std::map<std::string, std::string>{{"no origin", "4"}, {"t/1", "4"}, {"t/40", "5"}});
  REQUIRE_OK(timed.ticks().rewindTime(kByTime, -3));
  CHECK(timed.streamTime() == -3);
  timed.add("a", {8}, 1);
  timed.add("a", {9}, 40);
  REQUIRE_OK(timed.ticks().resetTopic("t"));
  CHECK(timed.streamTime() == -3);
}

MIRROR_TEST_CASE("an index has clocks only under a fold with a grace") {
  const Timed timed(fixture, Windows::tumbling(10));
  CHECK_ERROR(timed.ticks().streamTime(kByTime), kFailedPrecondition, "withGrace");
  CHECK_ERROR(timed.ticks().advanceTime(kByTime, 1), kFailedPrecondition, "withGrace");
}

MIRROR_TEST_CASE("one time in milliseconds spoils no other row") {
  Timed timed(fixture, Windows::tumbling(60).withGrace(300));
  constexpr std::int64_t kNow = 1'700'000'000;
  timed.add("a", {kNow, kNow * 1000});
  for (std::int64_t n = 1; n <= 8; ++n) timed.add("a", {kNow + 30 * n});
  CHECK(valueOf(timed.counts().aggregate(WindowQuery::withNoBounds())).sum() == 10);
  CHECK(timed.streamTime() == kNow + 240);
  CHECK(timed.ticks().metrics().leaps == 1);
}

MIRROR_TEST_CASE("100 leaps in a row move a clock to the least of them") {
  const Windows windows = Windows::tumbling(1).withGrace(0);
  Timed timed(fixture, windows);
  timed.add("a", {10, 4000, 10});
  for (std::int64_t n = 0; n < 99; ++n) timed.add("a", {5000 + n});
  REQUIRE_OK(timed.open(windows));
  CHECK(timed.streamTime() == 10);
  timed.add("a", {5099});
  CHECK(timed.streamTime() == 5000);
}

MIRROR_TEST_CASE("a row that misses one of its windows is late") {
  Timed timed(fixture, Windows::hopping(10, 5).withGrace(0));
  timed.add("a", {12, 7});
  CHECK(timed.windows() == "a5,15=2 a10,20=1");
  CHECK(timed.late() == 1);
}

MIRROR_TEST_CASE("an open window is corrected, purged and cleared") {
  Timed timed(fixture, Windows::tumbling(10).withGrace(5).whenClosed(), kByTime.withReplacement());
  timed.add("a", {1, 2, 3});
  timed.add("b", {1});
  timed.put("a", 2, 50);
  CHECK(valueOf(timed.ticks().retract("a", {3}, kByTime)));
  REQUIRE_OK(timed.ticks().purge({"b"}));
  timed.add("a", {15});
  CHECK(timed.windows() == "a0,10=51");
  REQUIRE_OK(timed.ticks().clear());
  timed.add("a", {3, 100});
  CHECK(timed.windows() == "a0,10=1");
}

TEST_CASE("many windows close in steps, which the next opening finishes") {
  const std::shared_ptr<Store> store = InMemoryStore::create();
  const Windows windows = Windows::tumbling(10).withGrace(0).whenClosed();
  std::vector<TickRecord> records(10'000, {"", Tick{1}});
  for (std::size_t key = 0; key < records.size(); ++key) records[key].key = textOf(key);
  {
    const auto failing = std::make_shared<FailingStore>(store);
    const auto counts = valueOf(WindowCounts::open(failing, "counts"));
    const auto ticks = valueOf(Ticks::open(failing, "ticks", kByTime, countInto(counts, windows)));
    REQUIRE_OK(ticks.apply(records));
    failing->failWrite(2);
    ticks.advanceTime(kByTime, 10).IgnoreError();
    REQUIRE(failing->hasFailed());
  }
  const auto counts = valueOf(WindowCounts::open(store, "counts"));
  REQUIRE_OK(Ticks::open(store, "ticks", kByTime, countInto(counts, windows)));
  CHECK(valueOf(counts.aggregate(WindowQuery::withNoBounds())).sum() == 10'000);
}

/// The rows of one partition, under keys of its own, and the windows that they make alone.
std::vector<TickRecord> streamOf(std::int32_t partition, std::mt19937_64& random,
                                 time_model::WindowModel& alone) {
  std::vector<TickRecord> records;
  std::int64_t now = 100;
  alone.streamTime = 0;
  for (std::int64_t offset = 0; offset < 60; ++offset) {
    now += static_cast<std::int64_t>(random() % 4);
    const Tick tick{now - static_cast<std::int64_t>(random() % (random() % 3 == 0 ? 14 : 3))};
    records.push_back(
        {fmt::format("{}{}", partition, random() % 2), tick, Origin{"t", partition, offset}});
    alone.add(records.back().key, tick);
  }
  return records;
}

void checkInterleaving(MirrorFixture& fixture, std::uint64_t seed, time_model::WindowModel alone) {
  std::mt19937_64 random(seed);
  std::vector<std::vector<TickRecord>> streams(3);
  for (std::int32_t partition = 0; partition < 3; ++partition)
    streams[partition] = streamOf(partition, random, alone);
  Timed timed(fixture, alone.windows());
  std::vector<std::size_t> next(streams.size());
  while (next != std::vector<std::size_t>(streams.size(), streams[0].size())) {
    std::vector<TickRecord> batch;
    // A consumer that starts again repeats some records.
    for (std::size_t& at : next) at -= random() % 8 == 0 ? std::min<std::size_t>(at, 3) : 0;
    for (auto turns = 1 + random() % 3; turns > 0; --turns) {
      const std::size_t partition = random() % streams.size();
      for (auto left = random() % 16; left > 0 && next[partition] < streams[partition].size();
           --left)
        batch.push_back(streams[partition][next[partition]++]);
    }
    REQUIRE_OK(timed.ticks().apply(batch));
    if (random() % 6 == 0) REQUIRE_OK(timed.ticks().trim(kByTime, 100 + random() % 100));
    if (random() % 10 == 0) REQUIRE_OK(timed.open(alone.windows()));
  }
  REQUIRE_OK(timed.ticks().advanceTime(kByTime, 1000));
  REQUIRE(contentsOf(timed.counts()) == alone.totals);
  if (!alone.isWhenClosed) return;
  auto changes =
      valueOf(subscribe(timed.counts(), WindowQuery::withNoBounds(), {.start = Start::oldest()}));
  while (const auto change = valueOf(changes.poll())) REQUIRE(alone.totals.erase(change->key) == 1);
  CHECK(alone.totals.empty());
}

MIRROR_TEST_CASE("any interleaving gives the windows of each partition folded alone") {
  for (const std::uint64_t seed : model::seeds(2)) {
    for (time_model::WindowModel alone : {time_model::WindowModel{4, 4, 3}, {7, 3, 0}, {2, 0, 2}}) {
      for (const bool isWhenClosed : {false, true}) {
        INFO("RANGELINE_SEED=", seed, ", size ", alone.size, ", when closed ", isWhenClosed);
        alone.isWhenClosed = isWhenClosed;
        checkInterleaving(fixture, seed, alone);
        for (const char* name : {"ticks", "counts"}) REQUIRE_OK(dropMirror(fixture.store(), name));
      }
    }
  }
}

}  // namespace
}  // namespace rangeline::testing::clocks_test
