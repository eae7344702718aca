#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "mirror/ticks.hpp"
#include "support/noise.hpp"

// Batches whose journal entries are packed or cut into pieces, and tails that grow long.

namespace rangeline::testing::large_batches_test {
namespace {

std::vector<TickRecord> recordsWithOrigins(std::int64_t count, std::size_t nameBytes) {
  std::vector<TickRecord> records;
  for (std::int64_t n = 0; n < count; ++n) {
    TickRecord& record = records.emplace_back(TickRecord{textOf(n % 7), {}, Origin{"t", 0, n / 3}});
    if (n % 11 != 0) record.value = Tick{n, noiseOf(n % 5, nameBytes), static_cast<double>(n) / 4};
  }
  return records;
}

TEST_CASE("a batch of several journal entries is replayed, and read as a changelog, whole") {
  std::vector<TickRecord> records;
  SUBCASE("many records") { records = recordsWithOrigins(4097, 3); }
  SUBCASE("long records") { records = recordsWithOrigins(5, 700'000); }
  const auto store = InMemoryStore::create();
  REQUIRE_OK(valueOf(Ticks::open(store, "ticks", kByTime, Changelog())).apply(records));

  const Ticks ticks = valueOf(Ticks::open(store, "ticks", kByTime, Changelog()));
  CHECK_OK(ticks.verify());
  CHECK(ticks.position().writes() == records.size());
  REQUIRE_OK(ticks.apply(records));
  CHECK(valueOf(ticks.stats()).skippedRecords == records.size());

  auto changes = valueOf(subscribe(ticks, everyKey(), {.start = Start::oldest()}));
  std::vector<Tick> put;
  std::vector<Tick> seen;
  for (const TickRecord& record : records) {
    if (record.value) put.push_back(*record.value);
  }
  while (const auto change = valueOf(changes.poll())) {
    if (change->value) seen.push_back(*change->value);
  }
  CHECK((seen == put));
  CHECK(valueOf(ticks.count(everyRow())) == put.size());
}

TEST_CASE("a purge leaves nothing of a key in a packed changelog") {
  const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks", kByTime, Changelog()));
  REQUIRE_OK(ticks.apply(recordsWithOrigins(100, 3)));
  REQUIRE_OK(ticks.purge({"3"}));
  CHECK_OK(ticks.verify());
  auto changes = valueOf(subscribe(ticks, everyKey(), {.start = Start::oldest()}));
  std::map<std::string, int> counts;
  while (const auto change = valueOf(changes.poll())) ++counts[change->key];
  CHECK(counts.size() == 6);
  CHECK(!counts.contains("3"));
}

TEST_CASE("among many keys, no write changes a snapshot or is lost with a sealed tail") {
  constexpr int kKeys = 700;
  const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks", kByTime));
  std::vector<std::pair<Snapshot<std::string, Tick>, std::int64_t>> snapshots;
  for (std::int64_t round = 1; round <= 12; ++round) {
    std::vector<TickRecord> batch;
    batch.reserve(kKeys);
    for (int key = 0; key < kKeys; ++key)
      batch.push_back({std::string(key % 18, '.') + textOf(key), Tick{round}});
    REQUIRE_OK(ticks.apply(batch));
    if (round % 3 == 0) snapshots.emplace_back(ticks.snapshot(), round);
    // Erasing rows seals their keys alone.
    if (round == 5)
      CHECK(valueOf(ticks.eraseAll(TickQuery::withPrefix("..1").over(kByTime, 1, 1))) > 0);
  }
  for (const auto& [snapshot, round] : snapshots) {
    CHECK(valueOf(snapshot.count(everyKey().over(kByTime, 2, std::nullopt))) ==
          (round - 1) * kKeys);
    CHECK(valueOf(snapshot.aggregate(everyKey(), &Tick::time)).sum() == round * kKeys);
  }
}

TEST_CASE("rows at random times wait in the tail for each other, and end in their places") {
  for (const bool replaces : {false, true}) {
    CAPTURE(replaces);
    const Ticks ticks =
        valueOf(Ticks::open(InMemoryStore::create(), "ticks", MirrorOptions{.chunkRows = 16},
                            replaces ? kByTime.withReplacement() : kByTime));
    std::mt19937 random(7);
    std::multimap<std::int64_t, std::int64_t> expected;
    std::uint64_t longestTail = 0;
    for (std::int64_t arrival = 0; arrival < 20'000;) {
      std::vector<TickRecord> batch;
      for (int n = 0; n < 20; ++n, ++arrival) {
        const auto time = static_cast<std::int64_t>(random() % 100'000);
        batch.push_back({"a", Tick{.time = time, .volume = arrival}});
        if (replaces) expected.erase(time);
        expected.emplace(time, arrival);
      }
      REQUIRE_OK(ticks.apply(batch));
      longestTail = std::max(longestTail, valueOf(ticks.stats()).tailRows);
    }
    CHECK(longestTail > 500);
    CHECK(longestTail < 512 * 32);  // so many leaves, if they were full

    auto rows = ticks.query(everyRow());
    std::int64_t sum = 0;
    for (const auto& [time, arrival] : expected) {
      const auto* row = valueOf(rows.next());
      REQUIRE((row != nullptr && row->value.time == time && row->value.volume == arrival));
      sum += arrival;
    }
    CHECK(valueOf(rows.next()) == nullptr);
    CHECK(valueOf(ticks.aggregate(everyRow(), &Tick::volume)).sum() == sum);
  }
}

}  // namespace
}  // namespace rangeline::testing::large_batches_test
