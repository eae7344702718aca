#include <doctest/doctest.h>

#include <memory>
#include <optional>
#include <string>

#include "derive/folds.hpp"
#include "support/failing_store.hpp"

namespace rangeline::testing::fold_schema_test {
namespace {

/// A store with two empty targets.
struct Targets {
  template <class... Parts>
  absl::StatusOr<Ticks> open(const Parts&... parts) const {
    return Ticks::open(store, "ticks", parts...);
  }

  absl::Status openWith(const Windows& windows) const {
    return open(kByTime, countInto(counts, windows)).status();
  }

  std::shared_ptr<Store> store = InMemoryStore::create();
  WindowCounts counts = valueOf(WindowCounts::open(store, "counts"));
  GroupCounts groups = valueOf(GroupCounts::open(store, "groups"));
};

TEST_CASE_FIXTURE(Targets, "windows that do not suit their index are refused") {
  CHECK_ERROR(openWith(Windows::tumbling(0)), kInvalidArgument, "size must be finite, above zero");
  CHECK_ERROR(openWith(Windows::tumbling(1.5)), kInvalidArgument, "whole number");
  CHECK_ERROR(openWith(Windows::tumbling(absl::Seconds(1))), kInvalidArgument, "must be a number");
  CHECK_ERROR(openWith(Windows::tumbling(Buckets::every(1).withEmpty())), kInvalidArgument,
              "withEmpty");
  CHECK_ERROR(openWith(Windows::hopping(10'001, 1)), kInvalidArgument, "over 10000 windows");
  CHECK_ERROR(openWith(Windows::hopping(2, 3)), kInvalidArgument, "above their size");
  CHECK_ERROR(openWith(Windows::sessions(-1)), kInvalidArgument, "gap");
  CHECK_ERROR(openWith(Windows::sessions(1).withGrace(-1)), kInvalidArgument, "grace");
  CHECK_ERROR(open(kByTime, foldInto(counts, kByTime, Windows::sessions(1),
                                     [](std::int64_t&, const Tick&) {})),
              kInvalidArgument, "merge");
  CHECK_ERROR(open(countInto(counts, Windows::tumbling(1))), kInvalidArgument, "by_time");
  CHECK(valueOf(listMirrors(store)).size() == 2);
  CHECK_OK(openWith(Windows::hopping(10'000, 1).withGrace(0)));
}

TEST_CASE_FIXTURE(Targets, "a target is another mirror of the store, is empty and has one source") {
  CHECK_ERROR(Ticks::open(InMemoryStore::create(), "ticks", countByName(groups)), kInvalidArgument,
              "another store");
  CHECK_ERROR(Ticks::open(store, "groups", countByName(groups)), kInvalidArgument, "itself");

  const auto ignore = [](std::int64_t&, const std::int64_t&) {};
  const auto into = [&](const GroupCounts& target) {
    return groupInto(target, [](const std::int64_t& n) { return textOf(n); }, ignore, ignore);
  };
  const auto last = valueOf(GroupCounts::open(store, "last"));
  const auto middle = valueOf(GroupCounts::open(store, "middle", into(last)));
  CHECK_ERROR(GroupCounts::open(store, "last", into(middle)), kInvalidArgument, "cycle");
  CHECK_ERROR(open(countByName(last)), kFailedPrecondition, "already has a source, \"middle\"");

  REQUIRE_OK(groups.put("own", 1));
  CHECK_ERROR(open(countByName(groups)), kFailedPrecondition, "give the fold an empty one");
  REQUIRE_OK(groups.clear());
  CHECK_OK(open(countByName(groups)));
  CHECK_ERROR(groups.put("own", 1), kFailedPrecondition, "fold of \"ticks\"");
  REQUIRE_OK(dropMirror(store, "ticks"));
  CHECK_OK(groups.put("own", 1));
}

TEST_CASE_FIXTURE(Targets, "a fold is added, changed and dropped as an index is") {
  const auto tens = countInto(counts, Windows::tumbling(10));
  REQUIRE_OK(valueOf(open(kByTime)).apply({{"k", Tick{1, "a"}}, {"k", Tick{7, "b"}}}));
  CHECK_ERROR(open(kByTime, tens), kFailedPrecondition, R"(fillFromHistory("counts", "by_time"))");
  CHECK_ERROR(open(kByTime, countByName(groups)), kFailedPrecondition,
              R"(fillFromLatest("groups"))");

  const auto fill = Migration().fillFromHistory("counts", "by_time").fillFromLatest("groups");
  REQUIRE_OK(valueOf(open(kByTime, tens, countByName(groups), fill)).put("k", {8, "c"}));
  CHECK(windowsOf(counts) == "0,10=3");
  CHECK(groupsOf(groups) == "c=1");

  CHECK_ERROR(open(kByTime, tens), kFailedPrecondition, "\"groups\" was left out");
  const auto dropGroups = fill.dropIndex("groups");
  CHECK_ERROR(open(kByTime, tens.withVersion(2), dropGroups), kFailedPrecondition, "version 2");
  const auto fives = countInto(counts, Windows::tumbling(5));
  CHECK_ERROR(open(kByTime, fives, dropGroups), kFailedPrecondition, "windows of 10");
  CHECK_OK(valueOf(open(kByTime, fives, dropGroups.dropIndex("counts"))).verify());
  CHECK(windowsOf(counts) == "0,5=1 5,10=2");
  CHECK_OK(groups.put("own", 1));
  CHECK(groupsOf(groups) == "c=1 own=1");
}

TEST_CASE("a fill that is cut short at any write is done again, and never taken for whole") {
  const auto refill = Migration().dropIndex("counts").fillFromHistory("counts", "by_time");
  for (std::uint64_t nth = 1;; ++nth) {
    const std::shared_ptr<Store> store = InMemoryStore::create();
    const auto windowsOn = [&](const std::shared_ptr<Store>& through, int size,
                               std::optional<Tick> tick = {}) -> absl::StatusOr<std::string> {
      RANGELINE_DETAIL_ASSIGN(const auto counts, WindowCounts::open(through, "counts"));
      const auto fold = countInto(counts, Windows::tumbling(size));
      RANGELINE_DETAIL_ASSIGN(const auto ticks, Ticks::open(through, "ticks", kByTime, fold,
                                                            size == 5 ? refill : Migration()));
      if (tick) RANGELINE_DETAIL_TRY(ticks.put("k", *tick));
      return windowsOf(counts);
    };
    REQUIRE_OK(windowsOn(store, 10, Tick{7}));
    const auto failing = std::make_shared<FailingStore>(store);
    failing->failWrite(nth);
    windowsOn(failing, 5).IgnoreError();
    if (const auto old = windowsOn(store, 10); old.ok()) CHECK(*old == "0,10=1");
    CHECK(valueOf(windowsOn(store, 5)) == "5,10=1");
    if (!failing->hasFailed()) break;
  }
}

}  // namespace
}  // namespace rangeline::testing::fold_schema_test
