#include "rangeline/gateway/tiers.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "gateway/tiers.hpp"
#include "rangeline/engine/seal/seal_schedule.hpp"
#include "support/failing_store.hpp"
#include "support/status.hpp"

namespace rangeline::testing::tiers {
namespace {

TEST_CASE("a roll-over moves the rows below its boundary, and both purviews") {
  const Database db;
  REQUIRE_OK(db.realTime.apply({row(1, 5, "a"), row(1, 10, "b"), row(2, 9, "c"), row(2, 9, "d")}));
  CHECK(db.tiers.boundary() == std::nullopt);
  CHECK(db.gateway.count(history()).header.portions.size() == 1);

  CHECK(valueOf(db.tiers.rollOver(10)) == 3);
  CHECK(db.tiers.boundary() == 10);
  CHECK(notesOf(db.realTime.query(history())) == Notes{"b"});
  CHECK(notesOf(db.historical.query(history())) == Notes{"a", "c", "d"});
  CHECK(valueOf(db.realTime.stats()).rows.at(model::historyName(model::kTime)) == 1);
  CHECK(db.notes() == Notes{"a", "b", "c", "d"});
  CHECK(db.notes(Query::withNoBounds()) == Notes{"b", "d"});
  CHECK(db.gateway.count(history()).header.portions ==
        std::vector<Portion>{{"[null, 10)", "both"}, {"[10, null)", "both"}});

  CHECK(valueOf(db.tiers.rollOver(3)) == 0);
  CHECK(db.tiers.boundary() == 10);
}

TEST_CASE("the boundary cuts only the index that rolls over") {
  const auto byNumber = [](const Reading& reading) -> std::int64_t { return reading.id; };
  const RangeIndexProcessor byId("by_id", byNumber);
  const Readings realTime =
      valueOf(Readings::open(InMemoryStore::create(), "readings",
                             historyProcessor(Rules(), model::kTime, &Reading::time), byId));
  const Pair tiers = valueOf(Pair::open(realTime, openMirror(InMemoryStore::create()), byTime()));
  const auto gateway = valueOf(Gateway<Key, Reading>::create("readings", GatewayOptions()));
  REQUIRE_OK(gateway.attach("both", {}, localReplica(tiers)));
  REQUIRE_OK(tiers.rollOver(10));
  CHECK(gateway.count(history()).header.portions.size() == 2);
  CHECK(gateway.count(Query::withNoBounds().over(byId)).header.portions ==
        std::vector<Portion>{{"", "both"}});
}

TEST_CASE("a late row is found at once, and moves with the next roll-over") {
  const Database db;
  REQUIRE_OK(db.realTime.apply({row(1, 1, "a"), row(1, 5, "c"), row(1, 20, "f")}));
  REQUIRE_OK(db.tiers.rollOver(10));
  REQUIRE_OK(db.realTime.apply({row(1, 5, "d"), row(1, 3, "b"), row(1, 9, "e"), row(2, 0, "g")}));
  const Notes all{"a", "b", "c", "d", "e", "f", "g"};
  CHECK(db.notes() == all);
  CHECK(db.notes(history().over(byTime(), 3, 5).withDescendingRange()) == Notes{"d", "c", "b"});

  CHECK(valueOf(db.tiers.rollOver(0)) == 4);
  CHECK(notesOf(db.realTime.query(history())) == Notes{"f"});
  CHECK(db.notes() == all);
}

TEST_CASE("a late row replaces one that has rolled over") {
  for (const auto& [equals, left] :
       {std::pair(Rules::kReplace, Notes{"c"}), std::pair(Rules::kReplaceSameId, Notes{"b", "c"}),
        std::pair(Rules::kKeep, Notes{"a", "b", "c"})}) {
    const Database db({}, rulesOf(equals));
    REQUIRE_OK(db.realTime.apply({row(1, 5, "a", 1), row(1, 5, "b", 2)}));
    REQUIRE_OK(db.tiers.rollOver(10));
    REQUIRE_OK(db.realTime.apply({row(1, 5, "c", 1)}));
    CHECK(db.notes() == left);
    CHECK(valueOf(db.gateway.count(history()).result) == left.size());
    REQUIRE_OK(db.tiers.rollOver(10));
    CHECK(notesOf(db.historical.query(history())) == left);
  }
}

TEST_CASE("asOf looks through both tiers, and filters what it chose") {
  const Database db;
  REQUIRE_OK(db.realTime.apply({row(1, 1, "a"), row(1, 20, "b"), row(2, 2, "c"), row(3, 3, "d")}));
  REQUIRE_OK(db.tiers.rollOver(10));
  REQUIRE_OK(db.realTime.apply({row(2, 1, "earlier"), row(3, 3, "e")}));
  const auto asOf = [](std::int64_t time) { return Query::withNoBounds().asOf(byTime(), time); };
  CHECK(db.notes(asOf(20)) == Notes{"b", "c", "e"});
  CHECK(db.notes(asOf(19)) == Notes{"a", "c", "e"});
  CHECK(db.notes(asOf(1)) == Notes{"a", "earlier"});
  CHECK(db.notes(asOf(20).orderedByRange()) == Notes{"c", "e", "b"});
  const auto isEarly = [](const Key& /*key*/, const Reading& reading) { return reading.time < 3; };
  CHECK(db.notes(asOf(20).where(isEarly)) == Notes{"c"});
}

TEST_CASE("the real-time purview is served without the historical store") {
  const Stores stores;
  const Database db(stores);
  REQUIRE_OK(db.realTime.apply({row(1, 1, "a"), row(1, 256, "b")}));
  REQUIRE_OK(db.tiers.rollOver(256));
  stores.historical->close();
  CHECK(db.notes(history().over(byTime(), 256, std::nullopt)) == Notes{"b"});
  CHECK_FALSE(db.gateway.count(history()).result.ok());
  CHECK_FALSE(db.tiers.rollOver(300).ok());
  CHECK(notesOf(db.realTime.query(history())) == Notes{"b"});
}

TEST_CASE("each row is seen once while it is replaced and rolled over on other threads") {
  const Database db({}, rulesOf(Rules::kReplace), {.memoryBytes = 1 << 14, .chunkRows = 4});
  constexpr std::int64_t kRows = 12;
  constexpr std::int64_t kRounds = 150;
  for (std::int64_t time = 0; time < kRows; ++time)
    REQUIRE_OK(db.realTime.apply({row(time % 2, time, "")}));

  std::atomic<std::int64_t> written = 0;
  auto writer = std::async(std::launch::async, [&] {
    for (std::int64_t round = 0; round < kRounds; written = ++round) {
      const std::int64_t time = round * 5 % kRows;
      CHECK_OK(db.realTime.apply({row(time % 2, time, std::string(round + 1, 'n'))}));
      std::this_thread::yield();
    }
  });
  auto roller = std::async(std::launch::async, [&] {
    while (written < kRounds) CHECK_OK(db.tiers.rollOver(written / 10));
  });
  // A note only grows, so a shorter one is a replaced row come back.
  std::vector<std::size_t> lengths(kRows);
  for (bool isLast = false; !isLast;) {
    isLast = written == kRounds;
    const Notes notes = db.notes(history().orderedByRange());
    REQUIRE(notes.size() == lengths.size());
    for (std::size_t time = 0; time < notes.size(); ++time)
      REQUIRE(std::exchange(lengths[time], notes[time].size()) <= notes[time].size());
  }
  writer.get();
  roller.get();
  CHECK(std::ranges::min(lengths) > kRounds - kRows);
}

/// A second roll-over, which fails at one write of one store.
struct Crash {
  Rules rules;
  MirrorOptions options;
  std::int64_t keys = 3;
  bool isOfHistorical = false;
  FailedBatch batch = FailedBatch::kAbsent;

  /// False if the roll-over has no `nth` write.
  bool survives(std::uint64_t nth) const {
    INFO("write ", nth, " of store ", isOfHistorical, ", present ", batch == FailedBatch::kPresent);
    const Stores stores;
    model::Model model(rules);
    {
      const auto realTime = std::make_shared<FailingStore>(stores.realTime);
      const auto historical = std::make_shared<FailingStore>(stores.historical);
      const Database db({realTime, historical}, rules, options);
      write(db, model, {1, 2, 2, 12, 25}, "first");
      REQUIRE_OK(db.tiers.rollOver(10));
      write(db, model, {2, 3, 12, 19, 20}, "second");
      FailingStore& failing = isOfHistorical ? *historical : *realTime;
      failing.failWrite(nth, batch);
      const absl::StatusOr<std::uint64_t> moved = db.tiers.rollOver(20);
      if (!failing.hasFailed()) {
        REQUIRE_OK(moved);
        return false;
      }
      CHECK_ERROR(moved, kResourceExhausted, std::string(FailingStore::kMessage));
      requireAll(db, model);
    }
    const Database db(stores, rules, options);
    requireAll(db, model);
    write(db, model, {3, 12, 30}, "third");
    requireAll(db, model);
    // First short of the rows that may have been copied.
    for (const std::int64_t boundary : {11, 20}) {
      REQUIRE_OK(db.tiers.rollOver(boundary));
      requireAll(db, model);
    }
    const model::Limit from{.at = {"", 20}};
    const model::Limit before{.at = from.at, .isExclusive = true};
    model::requireRows(valueOf(db.realTime.query(history()).toVector()),
                       model.answer({.source = Question::kHistory, .range = {from, {}}}));
    model::requireRows(valueOf(db.historical.query(history()).toVector()),
                       model.answer({.source = Question::kHistory, .range = {{}, before}}));
    return true;
  }

  void write(const Database& db, model::Model& model, const std::vector<std::int64_t>& times,
             const std::string& note) const {
    std::vector<Write> records;
    for (std::int64_t key = 0; key < keys; ++key) {
      for (const std::int64_t time : times) {
        // Past the first few, a key has one row, which the failing roll-over moves.
        if (key < 3 || time == 19) records.push_back(row(key, time, note, records.size() % 2 == 0));
      }
    }
    REQUIRE_OK(db.realTime.apply(records));
    model.apply(records);
  }

  static void requireAll(const Database& db, const model::Model& model) {
    model::requireRows(valueOf(db.gateway.query(history()).toVector()),
                       model.answer({.source = Question::kHistory}));
  }

  /// Returns at how many writes it crashed.
  std::uint64_t tryEveryWrite() {
    std::uint64_t crashes = 0;
    for (const bool ofHistorical : {false, true}) {
      for (const FailedBatch fate : {FailedBatch::kAbsent, FailedBatch::kPresent}) {
        isOfHistorical = ofHistorical;
        batch = fate;
        for (std::uint64_t nth = 1; survives(nth); ++nth) ++crashes;
      }
    }
    return crashes;
  }
};

TEST_CASE("a crash at any write of a roll-over loses and doubles nothing") {
  // A copy, two marks and an erasure, each present or absent.
  constexpr std::uint64_t kLeastCrashes = 8;
  for (const Rules::Equals equals : {Rules::kKeep, Rules::kReplace, Rules::kReplaceSameId}) {
    CHECK(Crash{rulesOf(equals)}.tryEveryWrite() >= kLeastCrashes);
    CHECK(Crash{rulesOf(equals), {.memoryBytes = 1024, .chunkRows = 2}}.tryEveryWrite() >=
          kLeastCrashes);
  }
}

TEST_CASE("a crash between two steps of a large roll-over loses and doubles nothing") {
  constexpr std::int64_t kKeys = detail::SealStep::kMostKeys + 5;
  CHECK(Crash{.keys = kKeys, .isOfHistorical = true}.survives(2));
  // The mark is written before the erasure's steps.
  CHECK(Crash{.keys = kKeys, .isOfHistorical = false}.survives(3));
}

TEST_CASE("mirrors that cannot be a pair of tiers are refused") {
  const auto fresh = [](const Rules& rules = {}) {
    return openMirror(InMemoryStore::create(), rules);
  };
  const Readings realTime = fresh();
  CHECK_ERROR(Pair::open(realTime, realTime, byTime()), kInvalidArgument, "same mirror");
  CHECK(mentions(
      Pair::open(realTime, fresh(), RangeIndexRef<Reading, std::int64_t>("missing")).status(),
      "missing"));
  CHECK_ERROR(Pair::open(realTime, fresh(rulesOf(Rules::kReplace)), byTime()), kFailedPrecondition,
              "options of index");
  const Rules purging = rulesOf(Rules::kKeep, true);
  CHECK_ERROR(Pair::open(fresh(purging), fresh(purging), byTime()), kFailedPrecondition,
              "purges on delete");
  const Readings used = fresh();
  REQUIRE_OK(used.apply({row(1, 1, "a")}));
  CHECK_ERROR(Pair::open(realTime, used, byTime()), kFailedPrecondition, "records of its own");

  const Database db;
  REQUIRE_OK(db.tiers.rollOver(10));
  CHECK_ERROR(Pair::open(db.realTime, fresh(), byTime()), kFailedPrecondition, "has been a tier");
  CHECK_ERROR(Pair::open(fresh(), db.historical, byTime()), kFailedPrecondition, "has been a tier");
  CHECK_ERROR(Pair::open(db.historical, db.realTime, byTime()), kFailedPrecondition,
              "has been a tier");
}

std::shared_ptr<Store> copyOf(const Store& store) {
  std::shared_ptr<Store> copy = InMemoryStore::create();
  const auto snapshot = store.snapshot();
  const auto entry = snapshot->iterator();
  REQUIRE_OK(entry->seek(""));
  while (entry->valid()) {
    REQUIRE_OK(copy->write({{std::string(entry->key()), std::string(entry->value())}}));
    REQUIRE_OK(entry->next());
  }
  return copy;
}

TEST_CASE("a tier restored from before a roll-over is refused") {
  const Stores stores;
  Stores earlier;
  {
    const Database db(stores);
    earlier = {copyOf(*stores.realTime), copyOf(*stores.historical)};
    REQUIRE_OK(db.realTime.apply({row(1, 1, "a")}));
    REQUIRE_OK(db.tiers.rollOver(10));
  }
  CHECK_ERROR(Pair::open(openMirror(stores.realTime), openMirror(earlier.historical), byTime()),
              kDataLoss, "historical mirror lacks rows");
  CHECK_ERROR(Pair::open(openMirror(earlier.realTime), openMirror(stores.historical), byTime()),
              kDataLoss, "real-time mirror is older");
}

TEST_CASE("a roll-over copies only synced rows, and erases only once the copy is synced") {
  for (const bool isHistorical : {false, true}) {
    const auto failing = std::make_shared<FailingStore>(InMemoryStore::create());
    Stores stores;
    (isHistorical ? stores.historical : stores.realTime) = failing;
    const Database db(stores);
    REQUIRE_OK(db.realTime.apply({row(1, 5, "a")}));
    failing->failSyncs();
    CHECK_ERROR(db.tiers.rollOver(10), kResourceExhausted, FailingStore::kMessage);
    CHECK(notesOf(db.realTime.query(history())) == Notes{"a"});
    CHECK(notesOf(db.historical.query(history())) == (isHistorical ? Notes{"a"} : Notes{}));
    CHECK(db.notes() == Notes{"a"});
  }
}

}  // namespace
}  // namespace rangeline::testing::tiers
