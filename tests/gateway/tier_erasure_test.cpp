#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/tiers.hpp"
#include "model/generator.hpp"
#include "support/failing_store.hpp"

namespace rangeline::testing::tiers::erasure {

namespace {

Query before(std::int64_t time) { return history().over(byTime(), std::nullopt, exclusive(time)); }

/// Leaves `x` at time 1 in the historical tier, and `y`, which replaces it, in the real-time one.
void replaceRolledOverRow(const Database& db) {
  REQUIRE_OK(db.realTime.apply({row(1, 1, "x"), row(1, 2, "old"), row(2, 1, "other")}));
  REQUIRE_OK(db.tiers.rollOver(10));
  REQUIRE_OK(db.realTime.apply({row(1, 1, "y"), row(1, 3, "late"), row(1, 20, "new")}));
}

TEST_CASE("erasing in the historical mirror removes its rows") {
  const Database db;
  REQUIRE_OK(db.realTime.apply({row(1, 1, "a"), row(1, 2, "b"), row(1, 20, "c")}));
  REQUIRE_OK(db.tiers.rollOver(10));
  CHECK(valueOf(db.tiers.historical().eraseAll(before(10))) == 2);
  CHECK(db.notes() == Notes{"c"});
  CHECK_OK(db.historical.verify());
}

TEST_CASE("erasing a replacing row in the real-time mirror alone is refused") {
  const Stores stores;
  const Rules rules = rulesOf(Rules::kReplace);
  const auto requireRefusals = [](const Readings& realTime) {
    CHECK_ERROR(realTime.eraseAll(before(2)), kFailedPrecondition, "Tiers::eraseAll");
    CHECK_ERROR(realTime.purge({Key("acme", 1)}), kFailedPrecondition, "Tiers::purge");
    CHECK_ERROR(realTime.clear(), kFailedPrecondition, "Tiers::rollOver");
    CHECK_OK(realTime.purge({Key("acme", 9)}));
  };
  {
    const Database db(stores, rules);
    replaceRolledOverRow(db);
    requireRefusals(db.realTime);
    CHECK(valueOf(db.realTime.eraseAll(history().over(byTime(), 3, 3))) == 1);
  }
  {
    const Readings alone = openMirror(stores.realTime, rules);
    requireRefusals(alone);
    CHECK(valueOf(alone.eraseAll(history().over(byTime(), 10, std::nullopt))) == 1);
  }
  const Database db(stores, rules);
  CHECK(db.notes() == Notes{"y", "old", "other"});
  CHECK(valueOf(db.tiers.eraseAll(before(2))) == 2);
  CHECK(db.notes() == Notes{"old"});
}

TEST_CASE("a row that an interrupted roll-over has copied does not come back once it is erased") {
  Stores stores;
  const auto failing = std::make_shared<FailingStore>(stores.historical);
  stores.historical = failing;
  const Database db(stores);
  REQUIRE_OK(db.realTime.apply({row(1, 5, "a"), row(1, 6, "b")}));
  failing->failSyncs();
  CHECK_FALSE(db.tiers.rollOver(10).ok());
  CHECK_ERROR(db.realTime.eraseAll(before(6)), kFailedPrecondition, "Tiers::eraseAll");
  failing->failSyncs(false);
  CHECK(valueOf(db.tiers.eraseAll(before(6))) == 1);
  REQUIRE_OK(db.tiers.rollOver(10));
  CHECK(db.notes() == Notes{"b"});
}

TEST_CASE("a crash at any write of an erasure or purge of tiers brings back no replaced row") {
  const Rules rules = rulesOf(Rules::kReplace);
  for (const bool purges : {false, true}) {
    const auto remove = [&](const Database& db) {
      return purges ? db.tiers.purge({Key("acme", 1)})
                    : db.tiers.eraseAll(Query::withKey(Key("acme", 1)).over(byTime())).status();
    };
    int crashes = 0;
    for (const int choice : {0, 1, 2, 3}) {
      for (std::uint64_t nth = 1;; ++nth, ++crashes) {
        const Stores stores;
        {
          const std::array failing{std::make_shared<FailingStore>(stores.realTime),
                                   std::make_shared<FailingStore>(stores.historical)};
          const Database db({failing[0], failing[1]}, rules);
          replaceRolledOverRow(db);
          failing[choice % 2]->failWrite(nth,
                                         choice < 2 ? FailedBatch::kAbsent : FailedBatch::kPresent);
          const absl::Status status = remove(db);
          if (!failing[choice % 2]->hasFailed()) break;
          CHECK_FALSE(status.ok());
        }
        const Database db(stores, rules);
        CHECK(std::ranges::count(db.notes(), "x") == 0);
        REQUIRE_OK(remove(db));
        CHECK(db.notes() == Notes{"other"});
        CHECK_OK(db.realTime.verify());
        CHECK_OK(db.historical.verify());
      }
    }
    CHECK(crashes >= 6);
  }
}

TEST_CASE("tiers are erased and purged as one mirror would be") {
  for (const std::uint64_t seed : model::seeds(3)) {
    model::Generator random(seed);
    const Rules rules = rulesOf(random.rules().histories[model::kTime].equals);
    const Database db({}, rules, random.options());
    model::Model model(rules);
    std::uint64_t erased = 0;
    for (int step = 0; step < 60; ++step) {
      INFO("RANGELINE_SEED=", seed, ", step ", step);
      const std::vector<Write> batch = random.batch(model.offsets());
      REQUIRE_OK(db.realTime.apply(batch));
      model.apply(batch);
      if (random.oneIn(3)) REQUIRE_OK(db.tiers.rollOver(random.reading().time));
      if (random.oneIn(8)) {
        const Key key = random.key();
        REQUIRE_OK(db.tiers.purge({key}));
        model.purge(key);
      }
      Question question = random.question();
      while (question.source != Question::kHistory || question.field != model::kTime)
        question = random.question();
      const Spare spare = random.pick({Spare::kNothing, Spare::kLastRow, Spare::kLastRowInRange});
      const absl::StatusOr<std::uint64_t> count = db.tiers.eraseAll(queryOf(question), spare);
      if (!mentions(count.status(), "clear()")) {
        REQUIRE(valueOf(count) == model.eraseAll(question, spare));
        erased += *count;
      }
      model::requireRows(valueOf(db.gateway.query(history()).toVector()),
                         model.answer({.source = Question::kHistory}));
    }
    CHECK(erased > 0);
  }
}

struct Plain {
  std::int64_t time = 0;
  int id = 0;
};
RANGELINE_FIELDS(Plain, time, id);

struct Noted {
  std::int64_t time = 0;
  int id = 0;
  std::string note;
};
RANGELINE_FIELDS(Noted, time, id, note);

template <class V>
Mirror<int, V> openAs(const std::shared_ptr<Store>& store) {
  return valueOf(Mirror<int, V>::open(
      store, "m", RangeIndexProcessor("by_time", &V::time).withReplacement(&V::id)));
}

TEST_CASE("a roll-over by an older program carries dormant values, and never drops one") {
  const Stores stores;
  const RangeIndexRef<Plain, std::int64_t> index("by_time");
  const auto openTiers = [&] {
    return valueOf(Tiers<int, Plain, std::int64_t>::open(openAs<Plain>(stores.realTime),
                                                         openAs<Plain>(stores.historical), index));
  };
  REQUIRE_OK(openAs<Noted>(stores.realTime).apply({{1, Noted{1, 7}}, {1, Noted{5, 7, "kept"}}}));
  {
    const auto tiers = openTiers();
    CHECK(valueOf(tiers.rollOver(2)) == 1);
    CHECK_ERROR(tiers.rollOver(10), kFailedPrecondition, "dormant field \"note\"");
    REQUIRE_OK(tiers.realTime().apply({{1, Plain{1, 7}}, {1, Plain{1, 8}}}));
    CHECK(valueOf(tiers.eraseAll(RangeQuery<int, Plain>::withKey(1).over(index, 1, 1))) == 2);
  }
  openAs<Noted>(stores.historical);
  CHECK(valueOf(openTiers().rollOver(10)) == 1);
  const auto rows = valueOf(openAs<Noted>(stores.historical)
                                .query(RangeQuery<int, Noted>::withKey(1).over(
                                    RangeIndexRef<Noted, std::int64_t>("by_time")))
                                .toVector());
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].value.note == "kept");
}

}  // namespace

}  // namespace rangeline::testing::tiers::erasure
