#include <doctest/doctest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "mirror/ticks.hpp"

namespace rangeline::testing::versions_test {
namespace {

const auto kVersioned = kByTime.versioned();

/// Each version as `name[from,to)`.
std::string versionsOf(const Ticks& ticks, const TickQuery& query = everyKey()) {
  auto versions = ticks.versions(query, kByTime);
  return joined(versions, [](const std::string&, const Version<Tick, std::int64_t>& version) {
    return fmt::format("{}[{},{})", version.value.name, version.validFrom,
                       version.validTo ? textOf(*version.validTo) : "");
  });
}

std::string nameAsOf(const Ticks& ticks, std::int64_t time) {
  return namesOf(ticks.query(everyKey().asOf(kByTime, time)));
}

MIRROR_TEST_CASE("the current value is the version with the greatest time") {
  const Ticks ticks = openTicks(fixture, kVersioned);
  for (const Tick& tick : {Tick{10, "a"}, {8, "b"}, {9, "c"}, {6, "d"}})
    REQUIRE_OK(ticks.put("k", tick));
  CHECK(nameAt(ticks, "k") == "a");
  CHECK(versionsOf(ticks, everyKey().asOf(kByTime, 9)) == "c[9,10)");
  CHECK(versionsOf(ticks, everyKey().asOf(kByTime, 7)) == "d[6,8)");
  CHECK(versionsOf(ticks, everyKey().withDescendingRange().withLimit(2)) == "a[10,) c[9,10)");
  CHECK_ERROR(ticks.update("k",
                           [](std::optional<Tick>& tick) {
                             tick->time = 9;
                             return true;
                           }),
              kFailedPrecondition, "latest version");
}

MIRROR_TEST_CASE("an older put does not bring back a key that is deleted at a time") {
  {
    const Ticks ticks = openTicks(fixture, kVersioned, kByName);
    REQUIRE_OK(ticks.eraseAt("k", kVersioned, 10));
  }
  fixture.reopen();
  const Ticks ticks = openTicks(fixture, kVersioned, kByName);
  REQUIRE_OK(ticks.apply({{"k", Tick{8, "b"}}, {"k", Tick{9, "c"}}}));
  CHECK(nameAt(ticks, "k") == "none");
  CHECK(nameAsOf(ticks, 10) == "");
  CHECK(versionsOf(ticks, everyKey().asOf(kByTime, 9)) == "c[9,10)");
  CHECK(keysOf(ticks.query(everyKey().by(kByName))) == "");
  CHECK(namesOf(ticks.query(everyRow().withLastPerKey(1))) == "c");
  CHECK(valueOf(ticks.count(everyRow())) == 2);
  CHECK(valueOf(ticks.aggregate(everyRow(), &Tick::time)).count() == 2);
  CHECK_OK(ticks.verify());
}

MIRROR_TEST_CASE("a second write at one time replaces the first") {
  const Ticks ticks = openTicks(fixture, kVersioned);
  std::string seen;
  for (const std::string name : {"x", "b", "", "", "b"}) {
    REQUIRE_OK(name.empty() ? ticks.eraseAt("k", kVersioned, 10) : ticks.put("k", {10, name}));
    seen += nameAt(ticks, "k") + " ";
  }
  CHECK(seen == "x b none none b ");
  CHECK(versionsOf(ticks) == "b[10,)");
}

MIRROR_TEST_CASE("versions are those whose span meets the bounds, in any order of arrival") {
  const Ticks ticks = openTicks(fixture, kVersioned);
  std::vector<std::int64_t> times{0, 5, 10, 20};
  do {
    for (const std::int64_t time : times) {
      REQUIRE_OK(time == 10 ? ticks.eraseAt("k", kVersioned, time)
                            : ticks.put("k", {time, time == 5 ? "q" : "p"}));
    }
    CHECK(versionsOf(ticks) == "p[0,5) q[5,10) p[20,)");
    CHECK(versionsOf(ticks, everyKey().over(kByTime, 6, 19)) == "q[5,10)");
    CHECK(versionsOf(ticks, everyKey().over(kByTime, 11, 19)) == "");
    CHECK(versionsOf(ticks, everyKey().over(kByTime, 5, 5)) == "q[5,10)");
    CHECK(valueOf(ticks.get("k"))->time == 20);
    REQUIRE_OK(ticks.purge({"k"}));
  } while (std::ranges::next_permutation(times).found);
}

MIRROR_TEST_CASE("on a plain index the last of equal times is the version") {
  const Ticks ticks = openTicks(fixture, kByTime);
  for (const Tick& tick : {Tick{1, "a"}, {1, "b"}, {4, "c", 1}, {6, "d"}})
    REQUIRE_OK(ticks.put("k", tick));
  CHECK(versionsOf(ticks) == "b[1,4) c[4,6) d[6,)");
  CHECK(versionsOf(ticks, everyKey().where(field(&Tick::price) < 1)) == "b[1,4) d[6,)");
  CHECK(versionsOf(ticks, everyKey().where([](const std::string&, const Tick& tick) {
          return tick.name == "c";
        })) == "c[4,6)");
  CHECK(textOf(valueOf(ticks.versions(everyKey(), kByTime).toVector()).back())
            .ends_with("} [6, null)"));
  CHECK_ERROR(ticks.versions(everyRow().withLastPerKey(2), kByTime).status(), kInvalidArgument,
              "withLastPerKey");
  CHECK_ERROR(ticks.eraseAt("k", kByTime, 1), kInvalidArgument, "versioned()");
}

MIRROR_TEST_CASE("a versioned mirror refuses a write with no time") {
  const auto byVolume = RangeIndexProcessor("by_volume", &Tick::volume).versioned();
  const Ticks ticks = openTicks(fixture, byVolume);
  REQUIRE_OK(ticks.put("k", {.name = "a", .volume = 1}));
  CHECK_ERROR(ticks.put("k", {}), kInvalidArgument, "eraseAt");
  CHECK_ERROR(ticks.erase("k"), kInvalidArgument, "eraseAt");
  CHECK_ERROR(ticks.eraseAll(TickQuery::withKey("k")), kInvalidArgument, "eraseAt");
  CHECK_ERROR(ticks.eraseAt("k", byVolume, ~std::uint64_t{0}), kInvalidArgument, "does not fit");
  CHECK(nameAt(ticks, "k") == "a");

  REQUIRE_OK(ticks.eraseAt("gone", byVolume, 9));
  REQUIRE_OK(ticks.clear());
  REQUIRE_OK(ticks.put("gone", {.name = "back", .volume = 1}));
  CHECK(namesOf(ticks.query(everyKey())) == "back");
}

TEST_CASE("open refuses what does not combine with a versioned index") {
  const auto store = InMemoryStore::create();
  const auto open = [&](const auto&... parts) { return Ticks::open(store, "ticks", parts...); };
  CHECK_ERROR(open(kVersioned.withPurgeOnDelete()), kInvalidArgument, "withPurgeOnDelete");
  CHECK_ERROR(open(kVersioned.withReplacement(&Tick::name)), kInvalidArgument, "withReplacement");
  CHECK_ERROR(open(kByTime.withReplacement(&Tick::name).versioned()), kInvalidArgument,
              "withReplacement");
  CHECK_ERROR(open(kVersioned, PointIndexProcessor<Tick>().withLatestBy(&Tick::time)),
              kInvalidArgument, "withLatestBy");
  CHECK_ERROR(open(kVersioned, RangeIndexProcessor("by_price", &Tick::price).versioned()),
              kInvalidArgument, "second versioned");

  REQUIRE_OK(valueOf(open(kByTime)).put("k", {}));
  CHECK_ERROR(open(kVersioned, Migration().dropIndex("by_time").fillFromLatest("by_time")),
              kFailedPrecondition, "copy the rows");
}

}  // namespace
}  // namespace rangeline::testing::versions_test
