#include <future>
#include <stdexcept>

#include "stream/changes.hpp"

namespace rangeline::testing::subscription_test {
namespace {

TEST_CASE_TEMPLATE("a subscription gives each change once", Fixture, RANGELINE_STORES) {
  const Fixture fixture;
  const Counts mirror = valueOf(Counts::open(fixture.store(), "counts"));

  SUBCASE("from now") {
    REQUIRE_OK(mirror.put("a", 1));
    Changes changes = follow(mirror);
    CHECK(valueOf(changes.poll(absl::Milliseconds(1))) == std::nullopt);
    REQUIRE_OK(mirror.apply({{"a", 2}, {"b", 3}, {"a", std::nullopt}, {"z", std::nullopt}}));
    CHECK(take(changes) == "a=2 b=3 -a -z");
    CHECK(!changes.ending());
  }
  SUBCASE("after the current rows") {
    REQUIRE_OK(mirror.apply({{"A", 1}, {"A", 2}}));
    Changes changes = follow(mirror, Start::currentRows());
    REQUIRE_OK(mirror.put("A", 3));
    CHECK(take(changes) == "A=2 A=3");
  }
  SUBCASE("with the rows that leave its filter") {
    Changes changes = follow(mirror, Start::now(), above(10));
    REQUIRE_OK(mirror.apply({{"A", 11}, {"A", 9}, {"B", 3}, {"B", 12}}));
    REQUIRE_OK(mirror.compact());
    REQUIRE_OK(mirror.apply({{"B", std::nullopt}, {"A", std::nullopt}}));
    CHECK(take(changes) == "A=11 -A B=12 -B");
  }
  SUBCASE("for the keys that it chose") {
    Changes listed = follow(mirror, Start::now(), Query::withKeys({"c", "a", "a"}));
    Changes ranged = follow(mirror, Start::now(), Query::withRange("b", exclusive("c")));
    Changes none = follow(mirror, Start::now(), Query::withRange("c", "a"));
    REQUIRE_OK(mirror.apply({{"a", 1}, {"b", 2}, {"bb", 3}, {"c", 4}}));
    CHECK(take(listed) == "a=1 c=4");
    CHECK(take(ranged) == "b=2 bb=3");
    CHECK(take(none) == "");
  }
  SUBCASE("with its origin, and nothing of a replayed or refused batch") {
    Changes changes = follow(mirror);
    REQUIRE_OK(mirror.apply({at(4, "a", 1)}));
    REQUIRE_OK(mirror.apply({at(4, "a", 1)}));
    CHECK_ERROR(mirror.apply({at(6, "b", 1), at(5, "c", 1)}), kInvalidArgument, "go down");
    CHECK(valueOf(changes.poll()) ==
          Change<std::string, int>{ChangeKind::kSet, "a", 1, Origin{"counts", 0, 4}});
    CHECK(take(changes) == "");
  }
  SUBCASE("when keys are erased, purged or cleared") {
    REQUIRE_OK(mirror.apply({{"a", 1}, {"b", 2}, {"c", 3}}));
    Changes changes = follow(mirror, Start::now(), above(0));
    REQUIRE_OK(mirror.eraseAll(Query::withUpperBound("a")));
    REQUIRE_OK(mirror.purge({"b"}));
    REQUIRE_OK(mirror.clear());
    CHECK(take(changes) == "-a -b -c");
  }
  SUBCASE("while others come and go") {
    Changes stays = follow(mirror, Start::now(), Query::withKey("k"));
    for (int value = 1; value <= 3; ++value) {
      const Changes passing = follow(mirror, Start::now(), Query::withKey("k"));
      countUp(mirror, value, value);
    }
    countUp(mirror, 4, 5);
    CHECK(take(stays) == "k=1 k=2 k=3 k=4 k=5");
  }
  SUBCASE("although its filter throws") {
    bool throws = true;
    Changes changes = follow(mirror, Start::now(), everything().where([&](const std::string&, int) {
      return throws ? throw std::runtime_error("filter") : true;
    }));
    countUp(mirror, 1, 2);
    CHECK_THROWS_WITH(changes.poll().IgnoreError(), "filter");
    throws = false;
    CHECK(take(changes) == "k=1 k=2");
  }
  SUBCASE("and its filter may write") {
    Changes changes =
        follow(mirror, Start::now(), everything().where([&](const std::string& key, int value) {
          return key == "echo" || mirror.put("echo", value).ok();
        }));
    countUp(mirror, 1, 1);
    CHECK(take(changes) == "k=1 echo=1");
  }
}

TEST_CASE_TEMPLATE("a late record is never the current value", Fixture, RANGELINE_STORES) {
  const Fixture fixture;
  const Counts mirror = valueOf(Counts::open(fixture.store(), "c", greatestWins(), Changelog()));
  Changes filtered = follow(mirror, Start::now(), above(10));
  Changes withLate = valueOf(subscribe(mirror, above(10), {.includeLate = true}));
  REQUIRE_OK(mirror.apply({{"a", 20}, {"a", 15}, {"a", 5}, {"a", std::nullopt}, {"a", 11}}));
  CHECK(take(filtered) == "a=20 -a a=11");
  CHECK(take(withLate) == "a=20 late:a=15 -a a=11");
  CHECK(replay(mirror) == "a=20 -a a=11");
}

TEST_CASE("what cannot be followed is refused") {
  const Counts mirror = valueOf(Counts::open(InMemoryStore::create(), "counts"));
  CHECK_ERROR(tryFollow(mirror, Start::oldest()), kFailedPrecondition, "pass a Changelog");
  CHECK_ERROR(subscribe(mirror, everything(), {.queueBytes = 0}), kFailedPrecondition, "Changelog");
  CHECK_ERROR(subscribe(mirror, everything().withDescendingKeys()), kInvalidArgument, "no index");
  absl::Status underWriteLock;
  REQUIRE_OK(mirror.update("a", [&](std::optional<int>&) {
    underWriteLock = tryFollow(mirror, Start::now());
    return false;
  }));
  CHECK_ERROR(underWriteLock, kFailedPrecondition, "subscribe");
}

TEST_CASE_TEMPLATE("a slow reader", Fixture, RANGELINE_STORES) {
  const Fixture fixture;
  const auto open = [&](const auto&... parts) {
    return valueOf(Counts::open(fixture.store(), "counts", parts...));
  };

  SUBCASE("catches up from the changelog, each time that it falls behind") {
    const Counts mirror = open(Changelog());
    for (const std::size_t queueBytes : {0, 1, 300}) {
      Changes changes = valueOf(subscribe(mirror, above(1), {.queueBytes = queueBytes}));
      countUp(mirror, 2, 5);
      CHECK(take(changes, 3) == "k=2 k=3 k=4");
      countUp(mirror, 6, 8);
      countUp(mirror, 0, 1);
      CHECK(take(changes) == "k=5 k=6 k=7 k=8 -k");
    }
  }
  SUBCASE("ends in overflow after what was queued, if the changes are gone") {
    for (const bool hasChangelog : {false, true}) {
      const Counts mirror = hasChangelog ? open(Changelog{.maxChanges = 2}) : open();
      Changes changes = valueOf(subscribe(mirror, everything(), {.queueBytes = 1}));
      countUp(mirror, 1, 4);
      CHECK(take(changes, 1) == "k=1");
      CHECK_ERROR(changes.poll(), kResourceExhausted, "overflow");
      CHECK_ERROR(changes.poll(), kResourceExhausted, "overflow");
      CHECK(changes.ending() == Ending::kOverflow);
      CHECK_ERROR(tryFollow(mirror, Start::after(changes.token())), kOutOfRange, "older than");
    }
  }
  SUBCASE("resumes after an overflow on a mirror that keeps more") {
    const Counts mirror = open();
    const Counts standby = valueOf(Counts::open(fixture.store(), "standby", Changelog()));
    Changes changes = valueOf(subscribe(mirror, everything(), {.queueBytes = 1}));
    for (int offset = 1; offset <= 3; ++offset) {
      REQUIRE_OK(mirror.apply({at(offset, "k", offset)}));
      REQUIRE_OK(standby.apply({at(offset, "k", offset)}));
    }
    CHECK(take(changes, 1) == "k=1");
    CHECK_ERROR(changes.poll(), kResourceExhausted, "overflow");
    CHECK(replay(standby, Start::after(changes.token())) == "k=2 k=3");
  }
}

TEST_CASE_TEMPLATE("a subscription ends", Fixture, RANGELINE_STORES) {
  const Fixture fixture;
  std::optional<Counts> mirror = valueOf(Counts::open(fixture.store(), "counts", Changelog()));
  Changes changes = follow(*mirror);
  const auto waitElsewhere = [&] {
    return std::async(std::launch::async,
                      [&] { return changes.poll(absl::InfiniteDuration()).status(); });
  };

  SUBCASE("at its limit, which counts what passes the filter") {
    changes = follow(*mirror, Start::now(), above(1).withLimit(2));
    Changes none = follow(*mirror, Start::now(), everything().withLimit(0));
    countUp(*mirror, 1, 5);
    CHECK(take(changes) == "k=2 k=3");
    CHECK(changes.ending() == Ending::kLimit);
    CHECK(replay(*mirror, Start::after(changes.token())) == "k=4 k=5");
    CHECK(take(none) == "");
    CHECK(none.ending() == Ending::kLimit);
  }
  SUBCASE("at the changelog's end on opening, if asked to") {
    REQUIRE_OK(mirror->apply({{"a", 1}, {"b", 2}}));
    changes = valueOf(detail::subscribeTo(*mirror, everything(), {.start = Start::oldest()}, true));
    REQUIRE_OK(mirror->put("c", 3));
    CHECK(take(changes) == "a=1 b=2");
    CHECK(changes.ending() == Ending::kComplete);
  }
  SUBCASE("when another thread cancels it") {
    auto waiting = waitElsewhere();
    changes.cancel();
    CHECK_ERROR(waiting.get(), kCancelled, "cancelled");
    countUp(*mirror, 1, 1);
    CHECK_ERROR(changes.poll(), kCancelled, "cancelled");
    CHECK(changes.ending() == Ending::kCancelled);
    CHECK(replay(*mirror, Start::after(changes.token())) == "k=1");
  }
  SUBCASE("when another thread closes the mirror") {
    auto waiting = waitElsewhere();
    mirror.reset();
    CHECK_ERROR(waiting.get(), kFailedPrecondition, "was closed");
    CHECK(changes.ending() == Ending::kError);
  }
  SUBCASE("when another thread closes the store") {
    auto waiting = waitElsewhere();
    fixture.store()->close();
    CHECK_ERROR(waiting.get(), kFailedPrecondition, "closed");
    CHECK_ERROR(tryFollow(*mirror, Start::now()), kFailedPrecondition, "closed");
  }
  SUBCASE("only after all that its closed mirror wrote, and nothing of the next opening") {
    changes = valueOf(subscribe(*mirror, everything(), {.queueBytes = 1}));
    countUp(*mirror, 1, 3);
    mirror.reset();
    mirror = valueOf(Counts::open(fixture.store(), "counts", Changelog()));
    countUp(*mirror, 4, 4);
    CHECK(take(changes, 3) == "k=1 k=2 k=3");
    CHECK_ERROR(changes.poll(), kFailedPrecondition, "was closed");
    CHECK(replay(*mirror, Start::after(changes.token())) == "k=4");
  }
}

TEST_CASE_TEMPLATE("onReady is called", Fixture, RANGELINE_STORES) {
  const Fixture fixture;
  std::optional<Counts> mirror = valueOf(Counts::open(fixture.store(), "counts"));
  int calls = 0;
  std::optional<Changes> changes =
      valueOf(subscribe(*mirror, Query::withKey("k"), {.onReady = [&] { ++calls; }}));
  CHECK(take(*changes) == "");

  SUBCASE("once each time that a drained subscription gets something") {
    REQUIRE_OK(mirror->put("other", 1));
    CHECK(calls == 0);
    countUp(*mirror, 1, 3);
    CHECK(calls == 1);
    CHECK(take(*changes) == "k=1 k=2 k=3");
    REQUIRE_OK(Batch().put(*mirror, "k", 4).commit());
    CHECK(calls == 2);
  }
  SUBCASE("on cancelling") {
    changes->cancel();
    changes->cancel();
    CHECK(calls == 1);
  }
  SUBCASE("on closing the mirror") {
    mirror.reset();
    CHECK(calls == 1);
  }
  SUBCASE("on closing the store") {
    fixture.store()->close();
    CHECK(calls == 1);
    CHECK_ERROR(changes->poll(), kFailedPrecondition, "closed");
  }
  SUBCASE("never after the subscription is dropped") {
    changes.reset();
    countUp(*mirror, 1, 1);
    mirror.reset();
    CHECK(calls == 0);
  }
  SUBCASE("under no lock") {
    std::string seen;
    const auto useEverything = [&] {
      CHECK(mirror->put("other", 1).ok());
      seen = take(*changes);
      changes.reset();
    };
    changes = valueOf(subscribe(*mirror, Query::withKey("k"), {.onReady = useEverything}));
    countUp(*mirror, 1, 1);
    CHECK(seen == "k=1");
  }
}

}  // namespace
}  // namespace rangeline::testing::subscription_test
