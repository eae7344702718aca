#include <doctest/doctest.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "mirror/ticks.hpp"
#include "support/failing_store.hpp"
#include "support/noise.hpp"

namespace rangeline::testing::budget_test {
namespace {

constexpr std::size_t kBudgetBytes = std::size_t{4} << 20;
constexpr std::size_t kMostUsedBytes = kBudgetBytes / 4 * 3;
constexpr std::int64_t kKeys = 200;

Ticks openIn(const std::shared_ptr<Store>& store, const std::string& name,
             const MemoryBudget& budget, MirrorOptions options = {}) {
  return valueOf(Ticks::open(store, name, kByTime, budget, options));
}

/// One row at `time` for each key: about 40 KiB of tail.
std::vector<TickRecord> roundAt(std::int64_t time) {
  const std::string noise = noiseOf(time, kKeys * 100);
  std::vector<TickRecord> records;
  records.reserve(kKeys);
  for (std::int64_t key = 0; key < kKeys; ++key)
    records.push_back({textOf(key), Tick{time, noise.substr(key * 100, 100)}});
  return records;
}

void write(const Ticks& ticks, std::int64_t from, std::int64_t to) {
  for (std::int64_t time = from; time < to; ++time) REQUIRE_OK(ticks.apply(roundAt(time)));
}

std::int64_t roundsIn(const Ticks& ticks) {
  return static_cast<std::int64_t>(valueOf(ticks.query(everyRow()).toVector()).size()) / kKeys;
}

TEST_CASE_TEMPLATE("mirrors stay within one budget, and lose nothing", Fixture, RANGELINE_STORES) {
  Fixture fixture;
  const auto budget = MemoryBudget::create(kBudgetBytes);
  CHECK(budget.usedBytes() == 0);
  std::vector<Ticks> mirrors;
  for (int n = 0; n < 8; ++n) {
    const Ticks& ticks = mirrors.emplace_back(openIn(fixture.store(), textOf(n), budget));
    for (std::int64_t time = 0; time < 30; ++time) {
      write(ticks, time, time + 1);
      REQUIRE(budget.usedBytes() <= kMostUsedBytes);
    }
  }
  std::size_t reported = 0;
  for (const Ticks& ticks : mirrors) {
    CHECK(roundsIn(ticks) == 30);
    CHECK(valueOf(ticks.get("7")).value().time == 29);
    CHECK(budget.usedBytes() <= kMostUsedBytes);
  }
  for (const Ticks& ticks : mirrors)
    reported += ticks.metrics().tailBytes + ticks.metrics().cacheBytes;
  CHECK(reported > kBudgetBytes / 2);
  CHECK(reported < budget.usedBytes());

  mirrors.clear();
  CHECK(budget.usedBytes() == 0);
  fixture.reopen();
  const auto smaller = MemoryBudget::create(kBudgetBytes / 2);
  for (int n = 0; n < 8; ++n) {
    const Ticks& ticks = mirrors.emplace_back(openIn(fixture.store(), textOf(n), smaller));
    CHECK(roundsIn(ticks) == 30);
    CHECK_OK(ticks.verify());
  }
  CHECK(smaller.usedBytes() <= kMostUsedBytes / 2);
}

TEST_CASE_TEMPLATE("a busy mirror takes the tail and cache of an idle one in another store",
                   Fixture, RANGELINE_STORES) {
  const Fixture first;
  const Fixture second;
  const auto budget = MemoryBudget::create(kBudgetBytes);
  const Ticks idle = openIn(first.store(), "idle", budget);
  write(idle, 0, 60);
  CHECK(roundsIn(idle) == 60);
  const MirrorMetrics before = idle.metrics();
  REQUIRE(before.tailBytes > kBudgetBytes / 32);
  REQUIRE(before.cacheBytes > kBudgetBytes / 32);
  auto cursor = idle.query(everyRow());

  const Ticks busy = openIn(second.store(), "busy", budget);
  for (std::int64_t time = 0; time < 300; time += 50) {
    write(busy, time, time + 50);
    CHECK(roundsIn(busy) == time + 50);
  }
  CHECK(idle.metrics().tailBytes < before.tailBytes / 4);
  CHECK(idle.metrics().cacheBytes < before.cacheBytes / 4);
  CHECK(busy.metrics().tailBytes + busy.metrics().cacheBytes > kBudgetBytes / 2);
  CHECK(valueOf(cursor.toVector()).size() == 60 * kKeys);
  CHECK(roundsIn(idle) == 60);
}

TEST_CASE("a mirror in a budget keeps to its own memoryBytes") {
  constexpr std::size_t kOwnBytes = kBudgetBytes / 8;
  const auto budget = MemoryBudget::create(kBudgetBytes);
  const Ticks ticks = openIn(InMemoryStore::create(), "ticks", budget, {.memoryBytes = kOwnBytes});
  write(ticks, 0, 50);
  CHECK(roundsIn(ticks) == 50);
  CHECK(budget.usedBytes() <= kOwnBytes);
}

TEST_CASE("cached current values give way to another mirror's") {
  const auto budget = MemoryBudget::create(kBudgetBytes);
  const auto store = InMemoryStore::create();
  const Ticks first = valueOf(Ticks::open(store, "first", budget));
  const Ticks second = valueOf(Ticks::open(store, "second", budget));
  constexpr int kValues = 10'000;
  const auto keyAt = [](int number) { return textOf(kValues + number); };
  for (const Ticks& ticks : {first, second}) {
    for (int key = 0; key < kValues; ++key)
      REQUIRE_OK(ticks.put(keyAt(key), {key, noiseOf(key, 400)}));
    REQUIRE_OK(ticks.compact());
  }
  const auto getAll = [&](const Ticks& ticks) {
    for (int key = 0; key < 2 * kValues; ++key)
      REQUIRE(valueOf(ticks.get(keyAt(key % kValues))).value().time == key % kValues);
    CHECK(budget.usedBytes() <= kMostUsedBytes);
  };
  getAll(first);
  const std::uint64_t before = first.metrics().cacheBytes;
  REQUIRE(before > kBudgetBytes / 2);
  getAll(second);
  CHECK(first.metrics().cacheBytes < before / 2);
  CHECK(second.metrics().cacheBytes > before / 4 * 3);
}

TEST_CASE("the tail is long until reads miss a full cache") {
  const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks", kByTime,
                                          MirrorOptions{.memoryBytes = kBudgetBytes}));
  std::int64_t next = 0;
  const auto addKeys = [&] {
    for (int n = 0; n < 100; ++n, ++next)
      REQUIRE_OK(ticks.put(textOf(next), {1, noiseOf(next, 99)}));
  };
  for (int round = 0; round < 200; ++round) addKeys();
  CHECK(ticks.metrics().tailBytes > kBudgetBytes / 16 * 4);
  for (int round = 0; round < 200; ++round) {
    addKeys();
    REQUIRE(nameAt(ticks, textOf(round * 7919 % next) + " absent") == "none");
  }
  CHECK(ticks.metrics().tailBytes <= kBudgetBytes / 16 * 3);
}

TEST_CASE("one batch may write several mirrors of a budget") {
  const auto budget = MemoryBudget::create(kBudgetBytes);
  const auto store = InMemoryStore::create();
  const Ticks left = openIn(store, "left", budget);
  const Ticks right = openIn(store, "right", budget);
  for (std::int64_t time = 0; time < 80; ++time) {
    Batch batch;
    for (const TickRecord& record : roundAt(time)) batch.add(left, record).add(right, record);
    REQUIRE_OK(batch.commit());
    REQUIRE(budget.usedBytes() <= kMostUsedBytes);
  }
  CHECK(roundsIn(left) == 80);
  CHECK(roundsIn(right) == 80);
}

class ThrowingStore final : public ForwardingStore {
 public:
  bool throws = false;

 private:
  absl::Status commit(StoreBatch batch) override {
    if (throws) throw std::runtime_error("the host's store");
    return inner()->write(std::move(batch));
  }
};

TEST_CASE("a mirror that cannot be sealed does not fail the others of its budget") {
  const auto budget = MemoryBudget::create(kBudgetBytes);
  const auto throwing = std::make_shared<ThrowingStore>();
  const auto failing = std::make_shared<FailingStore>(throwing);
  const Ticks stuck = openIn(failing, "stuck", budget);
  write(stuck, 0, 20);
  const std::uint64_t tailBytes = stuck.metrics().tailBytes;
  SUBCASE("its store is closed") { failing->close(); }
  SUBCASE("its store fails") { failing->failWrite(1, FailedBatch::kPresent); }
  SUBCASE("its store throws") { throwing->throws = true; }

  const Ticks healthy = openIn(InMemoryStore::create(), "healthy", budget);
  write(healthy, 0, 100);
  CHECK(roundsIn(healthy) == 100);
  CHECK(budget.usedBytes() <= kMostUsedBytes);
  CHECK(stuck.metrics().tailBytes == tailBytes);
  CHECK(!stuck.put("k", {}).ok());
  if (failing->checkOpen().ok()) CHECK(roundsIn(stuck) == 20);
}

TEST_CASE_TEMPLATE("mirrors of a budget are opened, written, read and dropped on many threads",
                   Fixture, RANGELINE_STORES) {
  const Fixture fixture;
  const auto budget = MemoryBudget::create(kBudgetBytes / 8);
  constexpr std::int64_t kRounds = 30;
  std::atomic<int> failures = 0;
  const auto work = [&](int number) {
    std::optional<Ticks> ticks;
    for (std::int64_t time = 0; time < kRounds; ++time) {
      if (time % (number + 1) == 0) {
        ticks.reset();
        ticks = Ticks::open(fixture.store(), textOf(number), kByTime, budget).value();
      }
      const auto rows = static_cast<std::uint64_t>((time + 1) * kKeys);
      if (!ticks->apply(roundAt(time)).ok() || ticks->count(everyRow()).value_or(0) != rows)
        ++failures;
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int number = 0; number < 4; ++number) threads.emplace_back(work, number);
  for (std::thread& thread : threads) thread.join();
  CHECK(failures == 0);
  CHECK(budget.usedBytes() == 0);
}

}  // namespace
}  // namespace rangeline::testing::budget_test
