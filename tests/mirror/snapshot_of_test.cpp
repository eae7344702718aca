#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>

#include "mirror/ticks.hpp"

namespace rangeline::testing::snapshot_of_test {
namespace {

Ticks openAs(const MirrorFixture& fixture, const std::string& name) {
  return valueOf(Ticks::open(fixture.store(), name, fixture.options(), kByTime));
}

std::int64_t timeIn(const Reader<std::string, Tick>& ticks) {
  return valueOf(ticks.get("k")).value_or(Tick()).time;
}

MIRROR_TEST_CASE("snapshotOf freezes each mirror, in the order given") {
  const Ticks trades = openAs(fixture, "trades");
  const Ticks quotes = openAs(fixture, "quotes");
  putAt(trades, "k", {1});
  putAt(quotes, "k", {2, 3});
  const auto [first, second, again] = valueOf(snapshotOf(quotes, trades, quotes));
  REQUIRE_OK(Batch().put(trades, "k", {8}).put(quotes, "k", {9}).commit());
  CHECK(first.name() == "quotes");
  CHECK(rowsOf(first.query(everyRow())) == "k@2 k@3");
  CHECK(rowsOf(second.query(everyRow())) == "k@1");
  CHECK(timeIn(again) == 3);
  CHECK(timeIn(std::get<0>(valueOf(snapshotOf(trades)))) == 8);
}

TEST_CASE("snapshotOf refuses mirrors of different stores") {
  const Ticks here = valueOf(Ticks::open(InMemoryStore::create(), "here"));
  const Ticks there = valueOf(Ticks::open(InMemoryStore::create(), "there"));
  CHECK_ERROR(snapshotOf(here, here, there), kInvalidArgument,
              "\"here\" and \"there\" are in different stores");
}

MIRROR_TEST_CASE("snapshotOf never sees half a batch, in whatever order it is given the mirrors") {
  constexpr std::int64_t kBatches = 300;
  const Ticks trades = openAs(fixture, "trades");
  const Ticks quotes = openAs(fixture, "quotes");
  std::atomic<bool> isDone = false;
  std::atomic<int> halves = 0;
  const auto watch = [&](const Ticks& a, const Ticks& b) {
    while (!isDone) {
      const auto [first, second] = snapshotOf(a, b).value();
      if (first.position().writes() != second.position().writes() ||
          first.get("k").value() != second.get("k").value())
        ++halves;
    }
  };
  std::thread forward([&] { watch(trades, quotes); });
  std::thread backward([&] { watch(quotes, trades); });
  for (std::int64_t time = 1; time <= kBatches; ++time)
    CHECK_OK(Batch().put(trades, "k", {time}).put(quotes, "k", {time}).commit());
  isDone = true;
  forward.join();
  backward.join();
  CHECK(halves == 0);
  CHECK(timeIn(quotes) == kBatches);
}

}  // namespace
}  // namespace rangeline::testing::snapshot_of_test
