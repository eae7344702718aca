#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "mirror/ticks.hpp"
#include "support/counting_store.hpp"

// Reads beside many erased keys, which must cost them neither rows nor time.

namespace rangeline::testing::erased_keys_test {
namespace {

using Model = std::map<std::string, Tick>;
using Keys = std::vector<std::string>;

std::string keyOf(std::size_t queue, std::int64_t place) {
  return fmt::format("{:02}/{:07}", queue, place);
}

Keys keysIn(const Reader<std::string, Tick>& ticks, const TickQuery& query) {
  Keys keys;
  for (const auto& [key, tick] : ticks.query(query)) keys.push_back(key);
  return keys;
}

/// Checks a few rows from `bound` on in each direction, by key and by name.
void checkAround(const Reader<std::string, Tick>& ticks, const Model& model,
                 const std::string& bound, std::size_t limit) {
  Keys up;
  Keys down;
  for (auto at = model.lower_bound(bound); at != model.end() && up.size() < limit; ++at)
    up.push_back(at->first);
  for (auto at = model.upper_bound(bound); at != model.begin() && down.size() < limit;)
    down.push_back((--at)->first);
  REQUIRE(keysIn(ticks, TickQuery::withLowerBound(bound).withLimit(limit)) == up);
  REQUIRE(keysIn(ticks, TickQuery::withUpperBound(bound).withDescendingKeys().withLimit(limit)) ==
          down);

  // Each name is its key, so the secondary index has the same order.
  REQUIRE(keysIn(ticks, everyKey().by(kByName, bound, std::nullopt).withLimit(limit)) == up);
  const TickQuery below = everyKey().by(kByName, std::nullopt, bound).withDescendingRange();
  REQUIRE(keysIn(ticks, below.withLimit(limit)) == down);
  REQUIRE(keysIn(ticks, below.withDescendingKeys().withLimit(limit)) == down);
}

/// Queues that grow, drain and are refilled from either end, in a mirror and in a model.
class Queues {
 public:
  Queues(std::uint64_t seed, std::size_t count) : random_(seed), ends_(count, {kMiddle, kMiddle}) {}

  const Model& model() const { return model_; }
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  std::string anyKey() {
    const std::size_t queue = random_() % ends_.size();
    return keyOf(queue, kMiddle - 300 + below(ends_[queue][1] - kMiddle + 900));
  }

  /// A burst of one kind of change, as one batch or as single writes.
  void change(const Ticks& ticks) {
    const std::size_t queue = random_() % ends_.size();
    auto& [head, end] = ends_[queue];
    const std::int64_t kind = below(8);
    const std::string hot = anyKey();
    for (std::int64_t left = 1 + below(below(20) == 0 ? 2500 : 200); left > 0; --left) {
      if (kind <= 2) add(keyOf(queue, end++), true);
      if (kind >= 2 && kind <= 4 && head < end) add(keyOf(queue, head++), false);
      if (kind == 5 && head > kMiddle - 200) add(keyOf(queue, --head), true);
      if (kind == 6) add(hot, below(2) == 0);
      if (kind == 7) add(anyKey(), below(8) == 0);
    }
    if (below(2) == 0) {
      REQUIRE_OK(ticks.apply(records_));
    } else {
      for (const TickRecord& record : records_) REQUIRE_OK(ticks.apply({record}));
    }
    records_.clear();
  }

 private:
  static constexpr std::int64_t kMiddle = 1000;

  void add(const std::string& key, bool isPut) {
    records_.push_back({key, std::nullopt});
    model_.erase(key);
    if (isPut) records_.back().value = model_[key] = Tick{0, key};
  }

  std::mt19937_64 random_;
  std::vector<std::array<std::int64_t, 2>> ends_;
  Model model_;
  std::vector<TickRecord> records_;
};

TEST_CASE_TEMPLATE("queues read as a std::map does", Fixture, RANGELINE_STORES) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    Fixture fixture;
    const MirrorOptions options{.memoryBytes = std::size_t{64} << 10 << (3 * (seed % 3))};
    const auto open = [&] {
      return valueOf(Ticks::open(fixture.store(), "ticks", kByName, options));
    };
    std::optional<Ticks> ticks = open();
    Queues queues(seed, std::array<std::size_t, 4>{1, 3, 2, 40}[seed]);
    for (int round = 0; round < 8; ++round) {
      {
        const auto earlier = ticks->snapshot();
        const Model earlierModel = queues.model();
        for (int burst = 0; burst < 12; ++burst) {
          queues.change(*ticks);
          for (int read = 0; read < 3; ++read)
            checkAround(*ticks, queues.model(), queues.anyKey(), 1 + queues.below(20));
        }
        checkAround(earlier, earlierModel, queues.anyKey(), 50);
      }
      checkAround(*ticks, queues.model(), "", queues.model().size() + 1);
      checkAround(*ticks, queues.model(), "~", queues.model().size() + 1);
      if (round != 4) continue;
      ticks.reset();
      fixture.reopen();
      ticks = open();
    }
    CHECK_OK(ticks->verify());
    REQUIRE_OK(ticks->clear());
    REQUIRE_OK(ticks->put("k", {0, "k"}));
    checkAround(*ticks, {{"k", {}}}, "k", 2);
  }
}

TEST_CASE("the erased keys of short queues pile up neither in the tail nor in the store") {
  const auto store = std::make_shared<CountingStore>();
  const Ticks ticks = valueOf(Ticks::open(store, "ticks"));
  for (std::int64_t place = 0; place < 5000; ++place) {
    for (std::size_t queue = 0; queue < 3; ++queue) {
      REQUIRE_OK(ticks.put(keyOf(queue, place), {}));
      if (place >= 10) REQUIRE_OK(ticks.erase(keyOf(queue, place - 10)));
    }
  }
  CHECK(keysIn(ticks, everyKey()).size() == 30);
  CHECK(ticks.metrics().tailBytes < 500'000);
  CHECK(store->take().deletes < 1000);
}

TEST_CASE("the head of a worn queue takes few moves of the store, also after a reopen") {
  constexpr std::size_t kQueues = 3;
  constexpr std::int64_t kErasedKeys = 8000;
  constexpr std::int64_t kLiveKeys = 2000;
  const auto store = std::make_shared<CountingStore>();
  const auto open = [&] {
    return valueOf(Ticks::open(store, "ticks", kByName, MirrorOptions{.memoryBytes = 1 << 20}));
  };
  std::optional<Ticks> ticks = open();
  for (std::int64_t first = 0; first < kErasedKeys + kLiveKeys; first += 50) {
    std::vector<TickRecord> records;
    for (std::size_t queue = 0; queue < kQueues; ++queue) {
      for (std::int64_t place = first; place < first + 50; ++place) {
        records.push_back({keyOf(queue, place), Tick{place, keyOf(queue, place)}});
        if (place >= kLiveKeys) records.push_back({keyOf(queue, place - kLiveKeys), std::nullopt});
      }
    }
    REQUIRE_OK(ticks->apply(records));
  }

  // Each name is its key, so the secondary index is worn in the same way.
  const auto readHeads = [&] {
    store->take();
    for (std::size_t queue = 0; queue < kQueues; ++queue) {
      const std::string start = keyOf(queue, 0);
      for (const TickQuery& query :
           {TickQuery::withLowerBound(start), everyKey().by(kByName, start, std::nullopt)}) {
        auto head = ticks->query(query.withLimit(1));
        CHECK(valueOf(head.toVector()).at(0).key == keyOf(queue, kErasedKeys));
        CHECK(head.stats().chunksRead <= 2);
      }
    }
    return store->take();
  };
  for (const bool reopens : {false, true}) {
    CAPTURE(reopens);
    if (reopens) {
      ticks.reset();
      ticks = open();
    }
    const CountingStore::Counts first = readHeads();
    // Each of the six seeks may bring in the pages that follow it.
    CHECK(first.moves <= 2 * kQueues * 20);
    CHECK(first.deletedPassed <= 2 * kQueues * kErasedKeys / 20);
    CHECK(readHeads().moves == 0);
  }
}

TEST_CASE("a secondary index whose entries come and go stays small, and cheap to read") {
  const auto store = std::make_shared<CountingStore>();
  const auto open = [&] {
    return valueOf(Ticks::open(store, "ticks", kByName, MirrorOptions{.memoryBytes = 1 << 20}));
  };
  std::optional<Ticks> ticks = open();
  constexpr std::int64_t kKeys = 500;
  constexpr std::size_t kRounds = 40;
  for (std::size_t round = 0; round < kRounds; ++round) {
    std::vector<TickRecord> records;
    records.reserve(kKeys);
    for (std::int64_t key = 0; key < kKeys; ++key)
      records.push_back({keyOf(0, key), Tick{0, keyOf(round, key)}});
    REQUIRE_OK(ticks->apply(records));
    if (round % 10 == 0) REQUIRE_OK(ticks->compact());
  }
  CHECK(ticks->metrics().tailBytes < 2 * kKeys * 200);

  for (const bool reopens : {false, true}) {
    CAPTURE(reopens);
    if (reopens) {
      ticks.reset();
      ticks = open();
    }
    const TickQuery least = everyKey().by(kByName, std::nullopt, std::nullopt).withLimit(1);
    store->take();
    CHECK(namesOf(ticks->query(least)) == keyOf(kRounds - 1, 0));
    const CountingStore::Counts first = store->take();
    CHECK(first.moves <= 20);
    CHECK(first.deletedPassed <= kRounds * kKeys / 100);
    CHECK(namesOf(ticks->query(least)) == keyOf(kRounds - 1, 0));
    CHECK(store->take().moves == 0);
  }
}

}  // namespace
}  // namespace rangeline::testing::erased_keys_test
