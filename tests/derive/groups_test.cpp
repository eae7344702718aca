#include <doctest/doctest.h>

#include <string>

#include "derive/folds.hpp"

namespace rangeline::testing::groups_test {
namespace {

MIRROR_TEST_CASE("a key moves between groups, and an emptied group is deleted") {
  const auto counts = valueOf(GroupCounts::open(fixture.store(), "counts", fixture.options()));
  const Ticks ticks = openTicks(fixture, countByName(counts));
  const auto after = [&](const absl::Status& write) {
    REQUIRE_OK(write);
    return groupsOf(counts);
  };
  CHECK(after(ticks.put("A", {0, "green"})) == "green=1");
  CHECK(after(ticks.put("B", {0, "green"})) == "green=2");
  CHECK(after(ticks.put("A", {0, "blue"})) == "blue=1 green=1");
  CHECK(after(ticks.erase("B")) == "blue=1");
  CHECK(after(ticks.put("A", {0, ""})) == "");
}

MIRROR_TEST_CASE("a group that the host erases starts again, without its earlier members") {
  const auto counts = valueOf(GroupCounts::open(fixture.store(), "counts", fixture.options()));
  const Ticks ticks = openTicks(fixture, countByName(counts));
  REQUIRE_OK(ticks.apply({{"A", Tick{0, "green"}}, {"B", Tick{0, "green"}}}));
  REQUIRE_OK(counts.erase("green"));
  REQUIRE_OK(ticks.erase("A"));
  CHECK(groupsOf(counts) == "");
  REQUIRE_OK(ticks.put("C", {0, "green"}));
  REQUIRE_OK(ticks.erase("B"));
  CHECK(groupsOf(counts) == "green=1");
}

MIRROR_TEST_CASE("a target may be the source of another fold") {
  const auto sizes = valueOf(GroupCounts::open(fixture.store(), "by_size"));
  const auto sizeOf = [](const std::int64_t& count) { return textOf(count); };
  const auto counts = valueOf(
      GroupCounts::open(fixture.store(), "counts",
                        groupInto(
                            sizes, sizeOf, [](std::int64_t& n, const std::int64_t&) { ++n; },
                            [](std::int64_t& n, const std::int64_t&) { --n; })));
  const Ticks ticks = openTicks(fixture, countByName(counts));
  REQUIRE_OK(ticks.apply({{"A", Tick{0, "x"}}, {"B", Tick{0, "y"}}, {"C", Tick{0, "z"}}}));
  REQUIRE_OK(ticks.put("D", {0, "x"}));
  CHECK(groupsOf(sizes) == "1=2 2=1");
}

}  // namespace
}  // namespace rangeline::testing::groups_test
