// A field that is removed is gone from the store once that is compacted.

#include <doctest/doctest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "mirror/ticks.hpp"
#include "support/traces.hpp"

namespace rangeline::testing::removed_fields_test {
namespace {

struct Nameless {
  std::int64_t time = 0;
  double price = 0;
};
RANGELINE_FIELDS(Nameless, time, price);

MIRROR_TEST_CASE("a removed field leaves every index, the changelog and later backups") {
  constexpr std::int64_t kRows = 300;
  {
    const Ticks ticks = openTicks(fixture, kByTime, kByName, Changelog());
    for (std::int64_t time = 0; time < kRows; ++time) {
      const std::string key = time % 3 == 0 ? "long" : fmt::format("k{}", time % 50);
      REQUIRE_OK(ticks.put(key, {time, std::string(kSecret), 1.5, 7}));
    }
    REQUIRE_OK(ticks.compact());
  }
  REQUIRE(!tracesOf(fixture, kSecret).empty());

  using Query = RangeQuery<std::string, Nameless>;
  {
    const RangeIndexProcessor byTime("by_time", &Nameless::time);
    const auto ticks = valueOf(Mirror<std::string, Nameless>::open(
        fixture.store(), "ticks", fixture.options(), byTime, Changelog(),
        Migration().removeField("name").dropIndex("by_name")));
    REQUIRE_OK(ticks.compact());
    CHECK(tracesOf(fixture, kSecret).empty());
    const auto backup = InMemoryStore::create();
    REQUIRE_OK(backUp(fixture.store(), backup));
    CHECK(entriesHolding(*backup, kSecret).empty());

    CHECK_OK(ticks.verify());
    CHECK(valueOf(ticks.aggregate(Query::withNoBounds().over(byTime), &Nameless::price)).sum() ==
          1.5 * kRows);
    auto changes = valueOf(subscribe(ticks, Query::withNoBounds(), {.start = Start::oldest()}));
    for (std::int64_t time = 0; time < kRows; ++time)
      REQUIRE(valueOf(changes.poll()).value().value.value().time == time);
  }
  // The field that was only left out has kept its values.
  const Ticks ticks = openTicks(fixture, kByTime, Changelog());
  CHECK(valueOf(ticks.get("long")) == Tick{297, "", 1.5, 7});
}

struct Counted {
  std::int32_t count = 0;
  std::vector<std::uint16_t> marks;
};
RANGELINE_FIELDS(Counted, count, marks);

struct Measured {
  double count = 0;
  std::vector<float> marks;
};
RANGELINE_FIELDS(Measured, count, marks);

MIRROR_TEST_CASE("a small integer widens to a real, and its index keeps the cutoff") {
  {
    const RangeIndexProcessor byCount("by_count", &Counted::count);
    const auto counts =
        valueOf(Mirror<int, Counted>::open(fixture.store(), "m", fixture.options(), byCount));
    for (const std::int32_t count : {-9, -7, -3, 2'147'483'647})
      REQUIRE_OK(counts.put(1, {count, {65'535}}));
    REQUIRE_OK(counts.trim(byCount, -5));
  }
  const RangeIndexProcessor byCount("by_count", &Measured::count);
  const auto reals = valueOf(Mirror<int, Measured>::open(
      fixture.store(), "m", fixture.options(), byCount,
      Migration().dropIndex("by_count").fillFromHistory("by_count", "by_count")));
  REQUIRE_OK(reals.put(1, {-5.5, {}}));
  const auto rows =
      valueOf(reals.query(RangeQuery<int, Measured>::withKey(1).over(byCount)).toVector());
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].value.count == -3);
  CHECK(rows[1].value.count == 2'147'483'647);
  CHECK(rows[1].value.marks == std::vector<float>{65'535});
}

}  // namespace
}  // namespace rangeline::testing::removed_fields_test
