#include <doctest/doctest.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "faults/host.hpp"
#include "rangeline/base/detail/slotted_mutex.hpp"
#include "rangeline/base/detail/thread_shares.hpp"
#include "support/forwarding_store.hpp"
#include "support/stores.hpp"

// What readers keep between reads, and what they see of a batch that is applied to a copy.

namespace rangeline::testing::faults::readers_test {
namespace {

using detail::SlottedMutex;

const RangeIndexProcessor kByTime("by_time", &Reading::time);

/// Counts the snapshots of it that are alive.
class CountingStore final : public ForwardingStore {
 public:
  std::shared_ptr<const StoreSnapshot> snapshot() const override {
    const auto held = std::make_shared<std::pair<std::shared_ptr<const StoreSnapshot>, Token>>(
        inner()->snapshot(), token_);
    return {held, held->first.get()};
  }
  long snapshots() const { return token_.use_count() - 1; }

 private:
  using Token = std::shared_ptr<int>;

  Token token_ = std::make_shared<int>();
};

Mirror<Key, Reading> open(const std::shared_ptr<Store>& store, const std::string& name) {
  return valueOf(Mirror<Key, Reading>::open(store, name, kByTime));
}

Query historyOf(std::int64_t number) { return Query::withKey({"", number}).over(kByTime); }

TEST_CASE("readers: no snapshot outlives a dropped cursor past the store's next write") {
  const auto store = std::make_shared<CountingStore>();
  const auto idle = open(store, "idle");
  const auto busy = open(store, "busy");
  const auto read = [&] { CHECK(idle.count(historyOf(0)).ok()); };
  read();
  std::thread(read).join();
  REQUIRE(store->snapshots() > 0);

  SUBCASE("by the same mirror") { REQUIRE_OK(idle.put({"", 0}, {})); }
  SUBCASE("by another mirror") { REQUIRE_OK(busy.put({"", 0}, {})); }
  SUBCASE("or its closing") { store->close(); }
  CHECK(store->snapshots() == 0);
}

TEST_CASE("readers: what threads have kept does not hold a dropped mirror's folder") {
  const TempFolder folder;
  {
    const auto mirror = open(valueOf(LevelDbStore::open(folder.path())), "read");
    REQUIRE_OK(mirror.put({"", 0}, {}));
    const auto read = [&] { CHECK(mirror.query(historyOf(0)).next().ok()); };
    read();
    std::thread(read).join();
  }
  CHECK(LevelDbStore::open(folder.path()).ok());
}

TEST_CASE("readers: a large batch appears whole, and in all its mirrors at once") {
  constexpr std::int64_t kKeys = 5000;
  constexpr std::int64_t kBatches = 4;
  const auto store = InMemoryStore::create();
  const auto large = open(store, "large");
  const auto small = open(store, "small");
  const auto rowsIn = [](const Reader<Key, Reading>& reader, std::int64_t number) {
    return static_cast<std::int64_t>(reader.count(historyOf(number)).value());
  };
  const auto before = large.snapshot();

  std::atomic<bool> isTorn = false;
  std::thread reader([&] {
    for (std::int64_t seen = 0; seen < kBatches;) {
      const std::int64_t first = rowsIn(small, 0);
      const auto frozen = large.snapshot();
      seen = rowsIn(frozen, 0);
      if (seen < first || rowsIn(frozen, kKeys - 1) != seen || rowsIn(small, 0) < seen)
        isTorn = true;
    }
  });
  for (std::int64_t time = 0; time < kBatches; ++time) {
    // Only a mirror that is being read is worth copying.
    CHECK(rowsIn(large, 0) == time);
    Batch batch;
    for (std::int64_t number = 0; number < kKeys; ++number)
      batch.put(large, {"", number}, {.time = time});
    batch.put(small, {"", 0}, {.time = time});
    CHECK(batch.commit().ok());
  }
  reader.join();
  CHECK(!isTorn);
  CHECK(rowsIn(before, 0) == 0);
  CHECK(valueOf(large.count(Query::withNoBounds().over(kByTime))) == kKeys * kBatches);
}

TEST_CASE("readers: more threads than slots still see no half of a write") {
  constexpr std::size_t kThreads = detail::ThreadSlot::kCount + 8;
  SlottedMutex mutex;
  std::size_t left = 0;
  std::size_t right = 0;
  auto object = std::make_shared<const int>(7);
  const std::weak_ptr<const int> watched = object;
  std::atomic<bool> isWrong = false;
  {
    const detail::ThreadShares shares(object);
    const int& shared = *std::exchange(object, nullptr);
    std::vector<std::thread> threads;
    threads.reserve(kThreads);
    for (std::size_t n = 0; n < kThreads; ++n) {
      threads.emplace_back([&] {
        // No thread ends, and frees its slot, until all have one.
        for (bool hasWritten = false;; std::this_thread::yield()) {
          {
            const SlottedMutex::ReadLock lock(mutex);
            if (left != right || *shares.share(shared) != 7) isWrong = true;
            if (left == kThreads) return;
          }
          if (std::exchange(hasWritten, true)) continue;
          const std::lock_guard lock(mutex);
          ++left;
          std::this_thread::yield();
          ++right;
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
  }
  CHECK(!isWrong);
  CHECK(watched.expired());
}

}  // namespace
}  // namespace rangeline::testing::faults::readers_test
