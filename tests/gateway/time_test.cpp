#include <doctest/doctest.h>

#include <cstdint>
#include <memory>
#include <tuple>

#include "gateway/cluster.hpp"

namespace rangeline::testing::cluster::time_test {
namespace {

using NumberTiers = Tiers<int, int, int>;

Numbers openAlone(const auto&... parts) {
  return valueOf(Numbers::open(InMemoryStore::create(), "numbers", parts...));
}

TEST_CASE("a gateway honours timed deletes and cutoffs") {
  withEachLink([](Link link) {
    const Numbers mirror = openAlone(kByValue.versioned());
    Cluster cluster(0, {}, link);
    REQUIRE_OK(cluster.gateway.attach("only", {}, std::make_shared<Node>(mirror, link)));
    REQUIRE_OK(mirror.apply({{1, 1}, {1, 7}, {1, 12}, {2, 3}}));
    REQUIRE_OK(mirror.eraseAt(2, kByValue, 11));
    REQUIRE_OK(mirror.trim(kByValue, 10));
    const Front& gateway = cluster.gateway;
    CHECK(rowsOf(gateway.query(all().over(kByValue))) == "1:12");
    CHECK(rowsOf(gateway.query(all().asOf(kByValue, 10))) == "1:7 2:3");
    CHECK(rowsOf(gateway.query(all().asOf(kByValue, 11))) == "1:7");
    CHECK_ERROR(gateway.query(all().asOf(kByValue, 9)).toVector(), kOutOfRange, "cutoff");
  });
}

TEST_CASE("the cutoff of a historical tier holds for both tiers") {
  const Numbers realTime = openAlone(kByValue);
  const NumberTiers tiers = valueOf(NumberTiers::open(realTime, openAlone(kByValue), kByValue));
  Cluster cluster;
  REQUIRE_OK(cluster.gateway.attach("both", {}, localReplica(tiers)));
  REQUIRE_OK(realTime.apply({{1, 1}, {1, 4}, {2, 4}, {1, 7}, {1, 12}}));
  REQUIRE_OK(tiers.rollOver(5));
  CHECK_ERROR(realTime.trim(kByValue, 10), kFailedPrecondition, "Tiers::historical()");
  CHECK_ERROR(realTime.retract(1, 12, kByValue), kFailedPrecondition, "Tiers::eraseAll");
  REQUIRE_OK(tiers.historical().trim(kByValue, 10));
  for (const int boundary : {5, 20}) {
    REQUIRE_OK(tiers.rollOver(boundary));
    CHECK(rowsOf(cluster.gateway.query(all().over(kByValue, 6, 20))) == "1:12");
    CHECK(rowsOf(cluster.gateway.query(all().asOf(kByValue, 10))) == "1:7 2:4");
    CHECK_ERROR(cluster.gateway.query(all().asOf(kByValue, 9)).toVector(), kOutOfRange, "cutoff");
  }
}

TEST_CASE("a window keeps the rows that have rolled over") {
  using Window = std::tuple<int, int, int>;
  const auto store = InMemoryStore::create();
  const auto counts = valueOf(Mirror<Window, int>::open(store, "counts"));
  const auto fold = foldInto(counts, kByValue, Windows::tumbling(10), [](int& n, int) { ++n; });
  const Numbers realTime = valueOf(Numbers::open(store, "numbers", kByValue, fold));
  const NumberTiers tiers = valueOf(NumberTiers::open(realTime, openAlone(kByValue), kByValue));
  REQUIRE_OK(realTime.put(1, 1));
  REQUIRE_OK(tiers.rollOver(5));
  REQUIRE_OK(realTime.put(1, 2));
  CHECK(valueOf(counts.get({1, 0, 10})) == 2);
}

TEST_CASE("a fold is not filled once rows have rolled over") {
  const auto store = InMemoryStore::create();
  {
    const Numbers realTime = valueOf(Numbers::open(store, "numbers", kByValue));
    REQUIRE_OK(realTime.apply({{1, 1}, {1, 7}}));
    REQUIRE_OK(valueOf(NumberTiers::open(realTime, openAlone(kByValue), kByValue)).rollOver(5));
  }
  const auto counts = valueOf(Mirror<std::tuple<int, int, int>, int>::open(store, "counts"));
  const auto fold = foldInto(counts, kByValue, Windows::tumbling(10), [](int& n, int) { ++n; });
  const Migration fill = Migration().fillFromHistory("counts", "by_value");
  CHECK_ERROR(Numbers::open(store, "numbers", kByValue, fold, fill), kFailedPrecondition,
              "rolled over");
}

TEST_CASE("tiers refuse a versioned index, and a real-time mirror that is trimmed") {
  const auto versioned = kByValue.versioned();
  CHECK_ERROR(NumberTiers::open(openAlone(versioned), openAlone(versioned), kByValue),
              kFailedPrecondition, "versioned");
  const Numbers trimmed = openAlone(kByValue);
  REQUIRE_OK(trimmed.trim(kByValue, 1));
  CHECK_ERROR(NumberTiers::open(trimmed, openAlone(kByValue), kByValue), kFailedPrecondition,
              "trimmed");
}

}  // namespace
}  // namespace rangeline::testing::cluster::time_test
