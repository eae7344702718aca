#include <atomic>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <algorithm>
#include <cstddef>
#include "mirror/ticks.hpp"
#include "store/contents.hpp"
#include "support/failing_store.hpp"

namespace rangeline::testing::write_test {
namespace {

using std::nullopt;

TickRecord recordAt(std::int64_t offset, const std::string& key = "a") {
  return {key, Tick{offset}, Origin{"t", 0, offset}};
}

MIRROR_TEST_CASE("replaying a topic changes nothing, also after a reopen") {
  const std::vector<TickRecord> topic{{"a", Tick{1}, Origin{"t", 0, 0}},
                                      {"b", Tick{2}, Origin{"t", 1, 0}},
                                      {"a", nullopt, Origin{"t", 0, 7}}};
  for (int opening = 0; opening < 2; ++opening) {
    fixture.reopen();
    const Ticks ticks = openTicks(fixture, kByTime);
    for (int pass = 0; pass < 2; ++pass) {
      REQUIRE_OK(ticks.apply(topic));
      CHECK(rowsOf(ticks.query(everyKey())) == "b@2");
      CHECK(rowsOf(ticks.query(everyRow())) == "a@1 b@2");
      CHECK(textOf(ticks.position()) == R"({"t"/0: 7, "t"/1: 0, 3 writes})");
    }
  }
}

MIRROR_TEST_CASE("one message can yield several records") {
  const Ticks ticks = openTicks(fixture, kByTime);
  const std::vector<TickRecord> message(3, recordAt(4));
  REQUIRE_OK(ticks.apply(message));
  REQUIRE_OK(ticks.apply(message));
  CHECK(rowsOf(ticks.query(everyRow())) == "a@4 a@4 a@4");
  CHECK(valueOf(ticks.stats()).skippedRecords == 3);
}

MIRROR_TEST_CASE("the host can advance past a message, or reset a topic") {
  std::optional<Ticks> ticks = openTicks(fixture, kByTime);
  const auto reopenedOffset = [&] {
    ticks.reset();
    fixture.reopen();
    ticks = openTicks(fixture, kByTime);
    return ticks->position().offset("t", 0);
  };
  REQUIRE_OK(ticks->advanceTo({"t", 0, 9}));
  REQUIRE_OK(ticks->advanceTo({"t", 0, 3}));
  CHECK(reopenedOffset() == 9);
  REQUIRE_OK(ticks->apply({recordAt(9), recordAt(10)}));
  REQUIRE_OK(ticks->resetTopic("t"));
  CHECK(reopenedOffset() == nullopt);
  REQUIRE_OK(ticks->apply({recordAt(0)}));
  CHECK(rowsOf(ticks->query(everyRow())) == "a@0 a@10");
}

MIRROR_TEST_CASE("a mirror that is behind a position bound refuses, or waits") {
  const Ticks ticks = openTicks(fixture);
  REQUIRE_OK(ticks.apply({recordAt(5)}));
  const Position seven = Position().withOffset("t", 0, 7);
  CHECK(rowsOf(ticks.query(everyKey().withPositionBound(ticks.position()))) == "a@5");
  for (const absl::Duration wait : {absl::ZeroDuration(), absl::Milliseconds(2)}) {
    const absl::Status behind = ticks.query(everyKey().withPositionBound(seven, wait)).status();
    CHECK_ERROR(behind, kUnavailable, R"("t"/0: 5)");
    CHECK_ERROR(behind, kUnavailable, R"("t"/0: 7)");
  }
  const TickQuery patient = everyKey().withPositionBound(seven, absl::InfiniteDuration());
  CHECK_ERROR(ticks.snapshot().count(patient), kUnavailable, R"("t"/0: 7)");

  SUBCASE("until the record arrives") {
    const std::jthread writer([&] { CHECK_OK(ticks.apply({recordAt(7)})); });
    auto cursor = ticks.query(patient);
    CHECK(cursor.position().offset("t", 0) == 7);
    CHECK(rowsOf(std::move(cursor)) == "a@7");
  }
  SUBCASE("until the store closes") {
    const std::jthread closer([&] { fixture.store()->close(); });
    CHECK_ERROR(ticks.count(patient), kFailedPrecondition, "closed");
  }
}

MIRROR_TEST_CASE("a position bound also covers writes without an origin") {
  const Ticks ticks = openTicks(fixture);
  const auto before = ticks.snapshot();
  putAt(ticks, "a", {1});
  const Position written = valueOf(Position::fromToken(ticks.position().token()));
  CHECK(valueOf(ticks.count(everyKey().withPositionBound(written))) == 1);
  CHECK_ERROR(before.count(everyKey().withPositionBound(written)), kUnavailable, "1 writes");
}

MIRROR_TEST_CASE("a refused batch names its cause and writes nothing") {
  const RangeIndexProcessor byPrice("by_price", &Tick::price);
  const Ticks ticks = openTicks(fixture, kByTime, byPrice, kByName);
  REQUIRE_OK(ticks.apply({recordAt(1)}));
  const Contents before = valueOf(contentsOf(*fixture.store()));
  const auto applyAfterGood = [&](const TickRecord& bad) {
    return ticks.apply({recordAt(5), bad});
  };
  const std::string oversize(kMaxKeyBytes + 1, 'x');

  CHECK_ERROR(applyAfterGood({"b", Tick{0, "", std::nan("")}}), kInvalidArgument,
              "record 1 of the batch: index \"by_price\": NaN");
  CHECK_ERROR(applyAfterGood({oversize, Tick{}}), kInvalidArgument, "key: it takes");
  CHECK_ERROR(applyAfterGood({"b", Tick{0, oversize}}), kInvalidArgument, "\"by_name\": it takes");
  CHECK_ERROR(applyAfterGood(recordAt(4)), kInvalidArgument, "offsets may not go down");
  CHECK_ERROR(applyAfterGood({"b", Tick{}, Origin{"u", 0, -1}}), kInvalidArgument, "negative");
  CHECK_ERROR(ticks.count(everyKey().over(byPrice, std::nan(""), {})), kInvalidArgument, "NaN");

  CHECK(valueOf(contentsOf(*fixture.store())) == before);
  CHECK(ticks.position().offset("t", 0) == 1);
  REQUIRE_OK(ticks.apply({recordAt(2)}));
  CHECK(rowsOf(ticks.query(everyRow())) == "a@1 a@2");
}

TEST_CASE("a value or batch past its limit is refused") {
  const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks"));
  CHECK_ERROR(ticks.put("a", {0, std::string(kMaxValueBytes + 1, 'x')}), kInvalidArgument,
              "the value takes");
  const TickRecord large{"a", Tick{0, std::string(kMaxBatchBytes / 32, 'x')}};
  CHECK_ERROR(ticks.apply(std::vector(32, large)), kInvalidArgument, "split it");
  CHECK(ticks.position() == Position());
}

MIRROR_TEST_CASE("after a failed write all writes fail, and the batch is whole or absent") {
  for (const FailedBatch fate : {FailedBatch::kAbsent, FailedBatch::kPresent}) {
    const bool isPresent = fate == FailedBatch::kPresent;
    const auto open = [&](std::shared_ptr<Store> store) {
      return valueOf(
          Ticks::open(std::move(store), textOf(isPresent), fixture.options(), kByTime, kByName));
    };
    {
      const auto failing = std::make_shared<FailingStore>(fixture.store());
      const Ticks ticks = open(failing);
      REQUIRE_OK(ticks.apply({recordAt(1)}));
      failing->failWrite(1, fate);
      CHECK_ERROR(ticks.apply({recordAt(2), recordAt(3, "b")}), kResourceExhausted, "disk is full");
      CHECK_ERROR(ticks.put("c", {}), kResourceExhausted, "reopen the store");
      CHECK(rowsOf(ticks.query(everyKey().by(kByName))) == "a@1");
    }
    fixture.reopen();
    const Ticks ticks = open(fixture.store());
    CHECK(rowsOf(ticks.query(everyRow())) == (isPresent ? "a@1 a@2 b@3" : "a@1"));
    CHECK(rowsOf(ticks.query(everyKey().by(kByName))) == (isPresent ? "a@2 b@3" : "a@1"));
    CHECK(ticks.position().offset("t", 0) == (isPresent ? 3 : 1));
  }
}

MIRROR_TEST_CASE("cursors and snapshots read the moment at which they were made") {
  const Ticks ticks = openTicks(fixture, kByTime, kByName);
  REQUIRE_OK(ticks.apply({{"a", Tick{1, "x"}}, {"b", Tick{2, "y"}}}));
  auto cursor = ticks.query(everyRow());
  const auto snapshot = ticks.snapshot();
  putAt(ticks, "a", {0, 3});
  REQUIRE_OK(ticks.purge({"b"}));
  REQUIRE_OK(ticks.compact());
  CHECK(cursor.position().writes() == 2);
  CHECK(rowsOf(std::move(cursor)) == "a@1 b@2");
  CHECK(rowsOf(snapshot.query(everyRow())) == "a@1 b@2");
  CHECK(namesOf(snapshot.query(everyKey().by(kByName))) == "x y");
  CHECK(nameAt(snapshot, "b") == "y");
  CHECK(rowsOf(ticks.query(everyRow())) == "a@0 a@1 a@3");
}

TEST_CASE("a cursor outlives its mirror and store") {
  const TempFolder folder;
  const auto openCursor = [](std::shared_ptr<Store> store) {
    const Ticks ticks = valueOf(Ticks::open(std::move(store), "ticks", kByTime));
    putAt(ticks, "a", {1});
    REQUIRE_OK(ticks.compact());
    putAt(ticks, "a", {2});
    return ticks.query(everyRow());
  };
  CHECK(rowsOf(openCursor(InMemoryStore::create())) == "a@1 a@2");
  CHECK(rowsOf(openCursor(valueOf(LevelDbStore::open(folder.path())))) == "a@1 a@2");
  CHECK_OK(LevelDbStore::open(folder.path()));
}

MIRROR_TEST_CASE("closing the store frees its folder, and all that is open gets errors") {
  const Ticks ticks = openTicks(fixture, kByTime);
  // A cursor finishes the run that it holds, and keys with this many rows do not share one.
  for (const char* key : {"a", "b"}) putAt(ticks, key, {1, 2, 3, 4, 5, 6, 7, 8});
  const auto snapshot = ticks.snapshot();
  auto latest = ticks.query(everyKey());
  auto history = ticks.query(everyRow());
  REQUIRE_OK(history.next());
  if (fixture.folder()) CHECK_ERROR(LevelDbStore::open(*fixture.folder()), kUnavailable, "in use");

  fixture.store()->close();
  if (fixture.folder()) CHECK_OK(LevelDbStore::open(*fixture.folder()));
  for (const absl::Status& status :
       {ticks.put("a", {}), ticks.get("a").status(), ticks.count(everyRow()).status(),
        ticks.stats().status(), ticks.clear(), ticks.compact(), ticks.purge({"a"}),
        ticks.eraseAll(TickQuery::withKey("a")).status(), snapshot.get("a").status(),
        snapshot.count(everyKey()).status(), latest.next().status(),
        Ticks::open(fixture.store(), "other").status(), dropMirror(fixture.store(), "other")}) {
    CHECK_ERROR(status, kFailedPrecondition, "closed");
  }
  const auto finish = [&] {
    for (const auto& entry : history) CHECK(entry.key == "a");
  };
  CHECK_THROWS_AS(finish(), absl::BadStatusOrAccess);
}

MIRROR_TEST_CASE("update inserts if absent, deletes, or aborts") {
  const Ticks ticks = openTicks(fixture, kByTime);
  const auto insert = [&](const std::string& name) {
    return valueOf(ticks.update("a", [&](std::optional<Tick>& tick) {
      return !std::exchange(tick, Tick{1, name}).has_value();
    }));
  };
  CHECK(insert("first"));
  CHECK(!insert("second"));
  CHECK(namesOf(ticks.query(everyRow())) == "first");
  CHECK(ticks.position().writes() == 1);

  const auto throwing = [](std::optional<Tick>&) -> bool { throw std::runtime_error("no"); };
  CHECK_THROWS_AS(ticks.update("a", throwing).IgnoreError(), std::runtime_error);
  CHECK(valueOf(ticks.update("a", [&](std::optional<Tick>& tick) {
    CHECK_ERROR(ticks.put("b", {}), kFailedPrecondition, "use a Batch");
    tick.reset();
    return true;
  })));
  CHECK(rowsOf(ticks.query(everyKey())) == "");
}

MIRROR_TEST_CASE("an update that would lose under withLatestBy is refused") {
  const Ticks ticks =
      openTicks(fixture, kByTime, PointIndexProcessor<Tick>().withLatestBy(&Tick::time));
  const auto set = [&](const Tick& next) {
    return ticks.update("a", [&](auto& tick) {
      tick = next;
      return true;
    });
  };
  CHECK(valueOf(set({5, "first"})));
  CHECK_ERROR(set({4, "late"}), kFailedPrecondition, "withLatestBy");
  CHECK(valueOf(set({5, "tied"})));
  CHECK(nameAt(ticks, "a") == "tied");
  CHECK(namesOf(ticks.query(everyRow())) == "first tied");
}

MIRROR_TEST_CASE("compare-and-swap from several threads loses no increment") {
  constexpr int kThreads = 4;
  constexpr int kIncrements = 50;
  const Ticks ticks = openTicks(fixture, kByTime);
  putAt(ticks, "counter", {0});
  const auto increment = [&] {
    for (int done = 0; done < kIncrements;) {
      const std::int64_t seen = ticks.get("counter").value()->time;
      std::this_thread::yield();
      const auto swap = [&](std::optional<Tick>& tick) { return tick->time++ == seen; };
      if (ticks.update("counter", swap).value()) ++done;
    }
  };
  {
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) thread = std::jthread(increment);
  }
  CHECK(valueOf(ticks.get("counter"))->time == kThreads * kIncrements);
  CHECK(valueOf(ticks.count(everyRow())) == kThreads * kIncrements + 1);
}

MIRROR_TEST_CASE("a Batch reaches all its mirrors or none") {
  const auto failing = std::make_shared<FailingStore>(fixture.store());
  const Ticks left = valueOf(Ticks::open(failing, "left", fixture.options()));
  const Ticks right = valueOf(Ticks::open(failing, "right", fixture.options()));
  const auto both = [&] {
    return rowsOf(left.query(everyKey())) + " | " + rowsOf(right.query(everyKey()));
  };
  Batch batch;
  REQUIRE_OK(batch.put(left, "a", {1}).add(right, recordAt(2)).put(left, "b", {3}).commit());
  REQUIRE_OK(batch.commit());
  CHECK(left.position().writes() == 2);
  CHECK(left.position().offset("t", 0) == nullopt);
  CHECK(right.position().offset("t", 0) == 2);

  batch.erase(left, "a");
  SUBCASE("a bad record") {
    batch.put(right, std::string(kMaxKeyBytes + 1, 'x'), {});
    CHECK_ERROR(batch.commit(), kInvalidArgument, "mirror \"right\"");
  }
  SUBCASE("another store") {
    batch.put(valueOf(Ticks::open(InMemoryStore::create(), "far")), "a", {});
    CHECK_ERROR(batch.commit(), kInvalidArgument, "different stores");
  }
  SUBCASE("a failed write") {
    failing->failWrite(1);
    CHECK_ERROR(batch.erase(right, "a").commit(), kResourceExhausted, "disk is full");
  }
  CHECK(both() == "a@1 b@3 | a@2");
}

MIRROR_TEST_CASE("a reader never sees half a Batch, whichever order its writers use") {
  constexpr std::uint64_t kBatches = 60;
  const Ticks left = valueOf(Ticks::open(fixture.store(), "left", fixture.options(), kByTime));
  const Ticks right = valueOf(Ticks::open(fixture.store(), "right", fixture.options(), kByTime));
  std::atomic<int> writing = 2;
  const auto write = [&](const Ticks& one, const Ticks& other) {
    for (std::uint64_t i = 0; i < kBatches; ++i)
      CHECK_OK(Batch()
                   .put(one, "a", {})
                   .put(other, "a", {})
                   .put(one, "b", {})
                   .put(other, "b", {})
                   .commit());
    --writing;
  };
  const std::jthread forward(write, left, right);
  const std::jthread backward(write, right, left);
  while (writing > 0) {
    const std::uint64_t seen = valueOf(left.count(everyRow()));
    REQUIRE(seen % 2 == 0);
    REQUIRE(valueOf(right.count(everyRow())) >= seen);
  }
  CHECK(valueOf(right.count(everyRow())) == 4 * kBatches);
}

TEST_CASE("the tail stays within its share of memoryBytes, however much is written") {
  constexpr std::size_t kMemoryBytes = std::size_t{256} << 10;
  const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks", kByTime,
                                          MirrorOptions{.memoryBytes = kMemoryBytes}));
  std::uint64_t greatest = 0;
  for (std::int64_t round = 0; round < 30; ++round) {
    // New keys, and more rows of old ones.
    std::vector<TickRecord> records;
    records.reserve(100);
    for (std::int64_t n = 0; n < 100; ++n) {
      records.push_back(
          {textOf(n % 2 == 0 ? n : 100 * round + n), Tick{round, std::string(99, 'n')}});
    }
    REQUIRE_OK(ticks.apply(records));
    greatest = std::max(greatest, valueOf(ticks.stats()).tailBytes);
  }
  CHECK(greatest <= kMemoryBytes / 16 * 6);
  CHECK(greatest > kMemoryBytes / 16);
}

}  // namespace
}  // namespace rangeline::testing::write_test
