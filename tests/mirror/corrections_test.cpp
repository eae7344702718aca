#include <doctest/doctest.h>

#include <memory>
#include <optional>
#include <string>

#include "mirror/ticks.hpp"

namespace rangeline::testing::corrections_test {
namespace {

MIRROR_TEST_CASE("a retracted row leaves every index, and the one before it is current again") {
  const RangeIndexProcessor byPrice("by_price", &Tick::price);
  const Ticks ticks = openTicks(fixture, kByTime, byPrice, kByName);
  REQUIRE_OK(ticks.apply({{"k", Tick{1, "a", 9}}, {"k", Tick{2, "b", 5}}}));
  auto changes = valueOf(subscribe(ticks, everyKey()));

  CHECK(!valueOf(ticks.retract("k", {2, "b", 6}, kByTime)));
  CHECK(valueOf(ticks.retract("k", {2, "b", 5}, kByTime)));
  CHECK(!valueOf(ticks.retract("k", {2, "b", 5}, kByTime)));
  CHECK(nameAt(ticks, "k") == "a");
  CHECK(namesOf(ticks.query(everyKey().over(byPrice))) == "a");
  CHECK(namesOf(ticks.query(everyKey().by(kByName))) == "a");
  CHECK(valueOf(changes.poll()) ==
        Change<std::string, Tick>{ChangeKind::kSet, "k", Tick{1, "a", 9}});
  CHECK_OK(ticks.verify());

  CHECK(valueOf(ticks.retract("k", {1, "a", 9}, byPrice)));
  CHECK(nameAt(ticks, "k") == "none");
  CHECK(valueOf(changes.poll())->kind == ChangeKind::kRemove);
  CHECK(valueOf(ticks.count(everyRow())) == 0);
}

MIRROR_TEST_CASE("a retraction brings back neither a replaced row nor a deleted key") {
  const Ticks ticks = openTicks(fixture, kByTime.withReplacement());
  REQUIRE_OK(ticks.put("replaced", {1, "a"}));
  REQUIRE_OK(ticks.compact());
  REQUIRE_OK(ticks.put("replaced", {1, "b"}));
  REQUIRE_OK(ticks.apply({{"deleted", Tick{1, "c"}}, {"deleted", Tick{2, "d"}}, {"deleted", {}}}));
  CHECK(valueOf(ticks.retract("replaced", {1, "b"}, kByTime)));
  CHECK(valueOf(ticks.retract("deleted", {2, "d"}, kByTime)));
  CHECK(keysOf(ticks.query(everyKey())) == "");
  CHECK(namesOf(ticks.query(everyRow())) == "c");
}

MIRROR_TEST_CASE("the writes of a batch see its earlier ones, and a replay skips them all") {
  const auto versioned = kByTime.versioned();
  const Ticks ticks = openTicks(fixture, versioned);
  const auto at = [](std::int64_t offset) { return Origin{"ticks", 0, offset}; };
  for (int replay = 0; replay < 2; ++replay) {
    auto raise = [by = std::make_unique<int>(2)](std::optional<Tick>& tick) {
      tick->price += *by;
      return true;
    };
    Batch batch;
    batch.add(ticks, {"k", Tick{1, "a", 1}, at(0)})
        .add(ticks, {"k", Tick{2, "b"}, at(1)})
        .retract(ticks, "k", {2, "b"}, versioned, at(2))
        .update(ticks, "k", std::move(raise), at(3))
        .add(ticks, {"gone", Tick{1}, at(4)})
        .eraseAt(ticks, "gone", versioned, 2, at(4))
        .retract(ticks, "absent", {}, versioned, at(5));
    REQUIRE_OK(batch.commit());
    CHECK(keysOf(ticks.query(everyKey())) == "k");
    CHECK(valueOf(ticks.get("k")) == Tick{1, "a", 3});
  }
  CHECK(ticks.metrics().recordsSkipped == 7);

  int calls = 0;
  const auto abort = [&](std::optional<Tick>&) { return ++calls < 0; };
  CHECK(!valueOf(ticks.update("k", abort, at(6))));
  CHECK(!valueOf(ticks.update("k", abort, at(6))));
  CHECK(calls == 1);

  Batch refused;
  refused.put(ticks, "k", {5}).retract(ticks, "k", {5}, versioned).erase(ticks, "k");
  CHECK_ERROR(refused.commit(), kInvalidArgument, "record 2 of the batch");
}

}  // namespace
}  // namespace rangeline::testing::corrections_test
