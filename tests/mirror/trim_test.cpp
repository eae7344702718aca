#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mirror/ticks.hpp"

namespace rangeline::testing::trim_test {
namespace {

MIRROR_TEST_CASE("a trim keeps the row in force at the cutoff, for reads of a moment alone") {
  const RangeIndexProcessor other("other", &Tick::time);
  std::optional<Ticks> ticks = openTicks(fixture, kByTime, other);
  const auto check = [&](const std::string& inForce) {
    CHECK(namesOf(ticks->query(everyRow())) == "c");
    CHECK(valueOf(ticks->aggregate(everyRow(), &Tick::time)).sum() == 12);
    CHECK(namesOf(ticks->query(everyKey().over(kByTime, 0, 11).withLastPerKey(1))) == "");
    CHECK(namesOf(ticks->query(everyKey().asOf(kByTime, 10))) == inForce);
    CHECK(valueOf(ticks->sample(everyKey().over(kByTime, 10, 10), kByTime, 1))[0].value.name ==
          inForce);
    CHECK(valueOf(ticks->versions(everyKey(), kByTime).toVector())[0].value.value.name == inForce);
    CHECK_ERROR(ticks->query(everyKey().asOf(kByTime, 9)).status(), kOutOfRange, "cutoff");
    CHECK_ERROR(ticks->sample(everyKey().over(kByTime, 9, 12), kByTime, 1), kOutOfRange, "cutoff");
    CHECK_ERROR(ticks->versions(everyKey().over(kByTime, 9, 12), kByTime).status(), kOutOfRange,
                "cutoff");
    CHECK_OK(ticks->verify());
  };
  for (const Tick& tick : {Tick{1, "a"}, {7, "b"}, {12, "c"}}) REQUIRE_OK(ticks->put("k", tick));
  std::optional before = ticks->snapshot();
  REQUIRE_OK(ticks->trim(kByTime, 10));
  REQUIRE_OK(ticks->trim(kByTime, 2));
  check("b");
  CHECK(namesOf(before->query(everyRow())) == "a b c");
  before.reset();

  REQUIRE_OK(ticks->put("k", {3, "d"}));
  check("b");
  CHECK(ticks->metrics().rowsBelowCutoff == 1);
  CHECK(nameAt(*ticks, "k") == "d");
  CHECK(namesOf(ticks->query(everyKey().over(other))) == "a d b c");

  ticks.reset();
  fixture.reopen();
  ticks = openTicks(fixture, kByTime, other);
  check("b");
  REQUIRE_OK(ticks->put("k", {8, "e"}));
  check("e");
  REQUIRE_OK(ticks->compact());
  check("e");
}

TEST_CASE("later writes free the trimmed rows") {
  const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks", kByTime,
                                          MirrorOptions{.memoryBytes = 1 << 16}));
  constexpr std::int64_t kPeriod = 4000;
  std::vector<std::uint64_t> bytes;
  for (std::int64_t period = 0; period < 6; ++period) {
    std::vector<TickRecord> records;
    for (std::int64_t time = period * kPeriod; time < (period + 1) * kPeriod; ++time)
      records.push_back({textOf(time % 4), Tick{time, textOf(time * time)}});
    REQUIRE_OK(ticks.apply(records));
    REQUIRE_OK(ticks.trim(kByTime, period * kPeriod));
    bytes.push_back(valueOf(ticks.stats()).storedBytes);
  }
  CHECK(valueOf(ticks.count(everyRow())) == kPeriod);
  CHECK(bytes.back() < 2 * bytes[1]);
}

TEST_CASE("a cutoff that makes no sense is refused, and a null one does nothing") {
  const RangeIndexProcessor byPrice("by_price", &Tick::price);
  const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks", kByTime, byPrice));
  putAt(ticks, "k", {1, 2});
  CHECK_ERROR(ticks.trim(byPrice, std::nan("")), kInvalidArgument, "NaN");
  CHECK_ERROR(ticks.trim(kByTime, ~std::uint64_t{0}), kInvalidArgument, "pass a lower one");
  CHECK_ERROR(ticks.trim(RangeIndexProcessor("absent", &Tick::time), 1), kInvalidArgument,
              "absent");
  REQUIRE_OK(ticks.trim(kByTime, std::nullopt));
  CHECK(rowsOf(ticks.query(everyRow())) == "k@1 k@2");
}

MIRROR_TEST_CASE("erasing the row in force at the cutoff brings no trimmed row back") {
  const Ticks ticks = openTicks(fixture, kByTime);
  putAt(ticks, "k", {4, 12});
  REQUIRE_OK(ticks.trim(kByTime, 10));
  putAt(ticks, "k", {1});
  CHECK(valueOf(ticks.eraseAll(everyKey().asOf(kByTime, 10))) == 1);
  CHECK(rowsOf(ticks.query(everyKey().asOf(kByTime, 10))) == "");
  CHECK(rowsOf(ticks.query(everyRow())) == "k@12");
}

MIRROR_TEST_CASE("an index that is filled from a trimmed one of the same field has its cutoff") {
  {
    const Ticks ticks = openTicks(fixture, kByTime);
    putAt(ticks, "k", {1, 7, 12});
    REQUIRE_OK(ticks.trim(kByTime, 10));
  }
  const RangeIndexProcessor byPrice("by_price", &Tick::price);
  const Ticks ticks = openTicks(fixture, kByTime.withReplacement(), byPrice,
                                Migration()
                                    .dropIndex("by_time")
                                    .fillFromHistory("by_time", "by_time")
                                    .fillFromHistory("by_price", "by_time"));
  CHECK(rowsOf(ticks.query(everyRow())) == "k@12");
  CHECK(rowsOf(ticks.query(everyKey().asOf(kByTime, 10))) == "k@7");
  CHECK_ERROR(ticks.query(everyKey().asOf(kByTime, 9)).status(), kOutOfRange, "cutoff");
  CHECK(rowsOf(ticks.query(everyKey().over(byPrice))) == "k@12");
}

}  // namespace
}  // namespace rangeline::testing::trim_test
