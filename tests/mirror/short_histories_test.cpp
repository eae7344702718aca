// Keys with few rows share pages. Nothing but the size of the store may show it.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "mirror/ticks.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "store/contents.hpp"

namespace rangeline::testing::short_histories_test {
namespace {

using Histories = std::map<std::string, std::multiset<std::int64_t>>;

std::string keyAt(std::size_t number) { return fmt::format("key{:03}", number); }

std::size_t countPages(const Store& store) {
  const detail::KeySpace space(1, 3);
  return static_cast<std::size_t>(std::ranges::count_if(
      valueOf(contentsOf(store)),
      [&](const auto& entry) { return entry.first.starts_with(space.prefix()); }));
}

TEST_CASE("short histories share pages, and one that grows moves out") {
  const std::shared_ptr<Store> store = InMemoryStore::create();
  const Ticks ticks = valueOf(Ticks::open(store, "ticks", kByTime));
  for (std::size_t key = 0; key < 320; ++key) putAt(ticks, keyAt(key), {1, 2});
  REQUIRE_OK(ticks.compact());
  const std::size_t shared = countPages(*store);
  CHECK(shared <= 12);

  for (std::int64_t time = 3; time <= 16; ++time) putAt(ticks, keyAt(100), {time});
  REQUIRE_OK(ticks.compact());
  CHECK(countPages(*store) == shared + 2);
  CHECK(valueOf(ticks.count(everyRow())) == 320 * 2 + 14);
  CHECK_OK(ticks.verify());

  CHECK(valueOf(ticks.eraseAll(everyKey().over(kByTime, 0, 16))) == 320 * 2 + 14);
  CHECK(countPages(*store) == 0);
}

TEST_CASE("a merge by range value keeps its order when it cannot hold every key's page") {
  const RangeIndexProcessor byLabel("by_label",
                                    [](const Tick& tick) { return tick.name.substr(0, 20); });
  const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks", byLabel));
  constexpr std::int64_t kRows = 80;
  std::vector<std::int64_t> times;
  for (std::int64_t time = 0; time < kRows; ++time) {
    std::string name = fmt::format("a long label {:03}", time);
    name.resize(1 << 20, 'x');
    REQUIRE_OK(ticks.put(keyAt(time * 7 % (kRows / 2)), {time, name}));
    times.push_back(time);
  }
  REQUIRE_OK(ticks.compact());
  const TickQuery ascending = everyKey().over(byLabel).orderedByRange();
  const TickQuery descending = ascending.withDescendingRange();
  for (const TickQuery& query : {ascending, descending}) {
    std::vector<std::int64_t> read;
    for (const auto& [key, tick] : ticks.query(query)) read.push_back(tick.time);
    CHECK(read == times);
    std::ranges::reverse(times);
  }
}

TEST_CASE("large values get pages of their own") {
  const std::shared_ptr<Store> store = InMemoryStore::create();
  const Ticks ticks = valueOf(Ticks::open(store, "ticks", kByTime));
  for (std::size_t key = 0; key < 20; ++key)
    REQUIRE_OK(ticks.put(keyAt(key), {1, std::string(1100, 'x')}));
  REQUIRE_OK(ticks.compact());
  CHECK(countPages(*store) == 20);
}

TEST_CASE("a purge leaves no trace of a key in the page that it shared") {
  for (const char* purged : {"first", "middle", "own"}) {
    CAPTURE(purged);
    const std::shared_ptr<Store> store = InMemoryStore::create();
    const Ticks ticks = valueOf(Ticks::open(store, "ticks", kByTime));
    for (const char* key : {"first", "middle", "own"}) putAt(ticks, key, {1});
    REQUIRE_OK(ticks.compact());
    REQUIRE(countPages(*store) == 1);
    REQUIRE_OK(ticks.purge({purged}));
    CHECK(valueOf(ticks.count(everyRow())) == 2);
    for (const auto& [key, value] : valueOf(contentsOf(*store)))
      CHECK((key + value).find(purged) == std::string::npos);
  }
}

/// Random writes to some hundred keys, a few of them busy, and random reads of old and new states.
class Trial {
 public:
  explicit Trial(unsigned seed)
      : random_(seed),
        options_{.memoryBytes = std::size_t{8} << 10 << (2 * (seed % 4)),
                 .chunkRows = std::size_t{4} << (seed / 4 % 3 * 2)} {
    reopen();
  }

  void run() {
    for (int step = 0; step < 250; ++step) {
      CAPTURE(step);
      change();
      check(*ticks_, model_);
      if (old_) check(old_->first, old_->second);
    }
    REQUIRE_OK(ticks_->verify());
  }

 private:
  static constexpr std::size_t kKeys = 150;

  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::int64_t anyTime() { return static_cast<std::int64_t>(below(40)); }
  std::string anyKey() { return keyAt(below(3) == 0 ? below(5) * 31 : below(kKeys)); }

  void reopen() {
    old_.reset();
    ticks_.reset();
    ticks_ = valueOf(Ticks::open(store_, "ticks", options_, kByTime.withPurgeOnDelete()));
  }

  void change() {
    switch (below(16)) {
      case 0:
        return eraseSome();
      case 1:
        old_.emplace(ticks_->snapshot(), model_);
        return;
      case 2:
      case 3:
        REQUIRE_OK(ticks_->compact());
        return;
      case 4:
        if (below(3) == 0) reopen();
        return;
      default:
        return writeSome();
    }
  }

  void writeSome() {
    std::vector<TickRecord> records(1 + below(20));
    for (auto& [key, value, origin] : records) {
      key = anyKey();
      if (below(30) == 0) {
        model_.erase(key);
      } else {
        value = Tick{anyTime(), std::string(below(20) == 0 ? 300 : 2, 'n')};
        model_[key].insert(value->time);
      }
    }
    REQUIRE_OK(ticks_->apply(records));
  }

  void eraseSome() {
    const std::size_t first = below(kKeys);
    const std::string from = keyAt(first);
    const std::string to = keyAt(first + below(40));
    const std::int64_t last = anyTime() + 10;
    REQUIRE_OK(ticks_->eraseAll(TickQuery::withRange(from, to).over(kByTime, 0, last)));
    for (auto& [key, times] : model_) {
      if (key >= from && key <= to) times.erase(times.begin(), times.upper_bound(last));
    }
  }

  void check(const Reader<std::string, Tick>& reader, const Histories& model) {
    const std::size_t first = below(kKeys);
    const std::string from = keyAt(first);
    const std::string to = keyAt(first + (below(3) == 0 ? 0 : below(kKeys)));
    const bool isWhole = below(2) == 0;
    const std::int64_t start = isWhole ? 0 : anyTime();
    std::vector<std::string> rows;
    std::int64_t sum = 0;
    for (auto key = model.lower_bound(from); key != model.upper_bound(to); ++key) {
      for (auto time = key->second.lower_bound(start); time != key->second.end(); ++time) {
        rows.push_back(fmt::format("{}@{}", key->first, *time));
        sum += *time;
      }
    }
    const TickQuery keys = from == to ? TickQuery::withKey(from) : TickQuery::withRange(from, to);
    TickQuery query = isWhole ? keys.over(kByTime) : keys.over(kByTime, start, std::nullopt);
    if (below(2) == 0) {
      query = query.withDescendingKeys().withDescendingRange();
      std::ranges::reverse(rows);
    }
    REQUIRE(readInPages(reader, query) == rows);
    const Summary<std::int64_t> totals = valueOf(reader.aggregate(query, &Tick::time));
    REQUIRE(totals.count() == rows.size());
    REQUIRE(totals.sum() == sum);
  }

  std::vector<std::string> readInPages(const Reader<std::string, Tick>& reader,
                                       const TickQuery& query) {
    std::vector<std::string> rows;
    for (const auto& [key, tick] :
         testing::readInPages(reader, query, [&] { return 1 + below(300); }))
      rows.push_back(fmt::format("{}@{}", key, tick.time));
    return rows;
  }

  std::mt19937 random_;
  MirrorOptions options_;
  std::shared_ptr<Store> store_ = InMemoryStore::create();
  std::optional<Ticks> ticks_;
  Histories model_;
  std::optional<std::pair<Snapshot<std::string, Tick>, Histories>> old_;
};

TEST_CASE("many short histories read as a map does, whatever the cache holds") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Trial(seed).run();
  }
}

}  // namespace
}  // namespace rangeline::testing::short_histories_test
