#include <doctest/doctest.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mirror/ticks.hpp"
#include "support/failing_store.hpp"

namespace rangeline::testing::reopening_test {
namespace {

/// A row of about 1 KiB at `time` for each of 500 keys.
void writeRound(const Ticks& ticks, std::int64_t time) {
  std::vector<TickRecord> records;
  records.reserve(500);
  for (int key = 0; key < 500; ++key)
    records.push_back({textOf(key), Tick{time, std::string(1000, 'n')}});
  REQUIRE_OK(ticks.apply(records));
}

TEST_CASE_TEMPLATE("dropping a mirror seals a long tail, if the store takes it", Fixture,
                   RANGELINE_STORES) {
  Fixture fixture;
  const auto failing = std::make_shared<FailingStore>(fixture.store());
  std::optional<Ticks> ticks = valueOf(Ticks::open(failing, "ticks", kByTime));
  std::int64_t rounds = 6;
  bool isSealed = false;
  bool fails = false;
  SUBCASE("a long tail") { isSealed = true; }
  SUBCASE("a short tail") { rounds = 1; }
  SUBCASE("a store that fails half way") { fails = true; }
  for (std::int64_t time = 0; time < rounds; ++time) writeRound(*ticks, time);
  if (fails) failing->failWrite(2);
  ticks.reset();
  CHECK(failing->hasFailed() == fails);

  fixture.reopen();
  ticks = valueOf(Ticks::open(fixture.store(), "ticks", kByTime));
  CHECK((ticks->metrics().journalBytes == 0) == isSealed);
  CHECK((ticks->metrics().tailBytes == 0) == isSealed);
  CHECK(valueOf(ticks->count(everyRow())) == 500 * rounds);
  CHECK_OK(ticks->verify());
}

TEST_CASE("recovery rebuilds the tail that was left, wherever a seal pass had got to") {
  const auto store = InMemoryStore::create();
  const MirrorOptions options{.memoryBytes = 64 << 10};
  std::uint64_t tailRows = 0;
  for (std::int64_t time = 0; time < 100; ++time) {
    const Ticks ticks = valueOf(Ticks::open(store, "ticks", kByTime, options));
    REQUIRE(valueOf(ticks.stats()).tailRows == tailRows);
    REQUIRE(valueOf(ticks.count(everyRow())) == 30 * time);
    for (std::int64_t n = 0; n < 30; ++n) putAt(ticks, textOf((30 * time + n) * 37 % 101), {time});
    tailRows = valueOf(ticks.stats()).tailRows;
  }
}

}  // namespace
}  // namespace rangeline::testing::reopening_test
