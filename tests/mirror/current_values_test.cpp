// Current values and a secondary index over thousands of keys, with pages of the default size.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "mirror/ticks.hpp"
#include "support/noise.hpp"
#include "support/sorting.hpp"

namespace rangeline::testing::current_values_test {
namespace {

/// Random writes, and random reads of old and new states. Integer keys pack as numbers, and these
/// strings as bytes.
template <class K>
class Trial {
 public:
  Trial(unsigned seed, std::size_t memoryBytes)
      : random_(seed), options_{.memoryBytes = memoryBytes} {
    reopen();
  }

  void run() {
    write(0, kKeys, 1, /*erasedPercent=*/20);
    for (int step = 0; step < 40; ++step) {
      CAPTURE(step);
      change(step);
      check(*ticks_, model_);
      if (old_ && step % 2 == 0) check(old_->first, old_->second);
    }
    REQUIRE_OK(ticks_->verify());
    REQUIRE(
        (readInPages(*ticks_, Query::withNoBounds(), kKeys) == Rows(model_.begin(), model_.end())));
  }

 private:
  using Query = RangeQuery<K, Tick>;
  using Model = std::map<K, Tick>;
  using Rows = std::vector<std::pair<K, Tick>>;

  static constexpr std::size_t kKeys = 4000;

  static K keyAt(std::size_t number) {
    if constexpr (std::is_integral_v<K>) {
      return 3 * static_cast<K>(number) - 500;
    } else {
      return fmt::format("{:05}{}", number, std::string(number % 11, '.'));
    }
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::string anyName() { return fmt::format("{:02}", below(40)); }

  void reopen() {
    old_.reset();
    ticks_.reset();
    ticks_ = valueOf(Mirror<K, Tick>::open(store_, "ticks", options_, kByName));
  }

  void change(int step) {
    if (step % 16 == 2) REQUIRE_OK(ticks_->compact());
    if (step % 16 == 9) reopen();
    if (step % 8 == 3) old_.emplace(ticks_->snapshot(), model_);
    const std::size_t first = below(kKeys);
    switch (below(6)) {
      case 0:
        return write(first, below(400), 1, 100);
      case 1:
        return write(first, below(400), 1, 0);
      case 2: {
        const K last = keyAt(first + below(200));
        REQUIRE_OK(ticks_->eraseAll(Query::withRange(keyAt(first), last)));
        model_.erase(model_.lower_bound(keyAt(first)), model_.upper_bound(last));
        return;
      }
      case 3:
        // The same few keys come, move and go between two seals.
        for (int round = 0; round < 4; ++round) write(first, 20, 2, 40);
        return;
      default:
        return write(first, 150, 1 + below(30), 30);
    }
  }

  void write(std::size_t first, std::size_t count, std::size_t stride, std::size_t erasedPercent) {
    std::vector<Record<K, Tick>> records;
    for (std::size_t n = 0; n < count; ++n) {
      const K key = keyAt((first + n * stride) % kKeys);
      records.push_back({key, std::nullopt});
      model_.erase(key);
      if (below(100) < erasedPercent) continue;
      Tick tick{static_cast<std::int64_t>(below(1000)), anyName(),
                static_cast<double>(below(400)) / 4};
      if (below(200) == 0) tick.name += noiseOf(n, 3000);
      if (below(3) != 0) tick.volume = below(50);
      records.back().value = model_[key] = tick;
    }
    REQUIRE_OK(ticks_->apply(records));
  }

  void check(const Reader<K, Tick>& reader, const Model& model) {
    for (int n = 0; n < 20; ++n) {
      const K key = keyAt(below(kKeys));
      const auto at = model.find(key);
      REQUIRE((valueOf(reader.get(key)) ==
               (at == model.end() ? std::nullopt : std::optional(at->second))));
    }
    checkByKey(reader, model);
    checkByName(reader, model);
  }

  void checkByKey(const Reader<K, Tick>& reader, const Model& model) {
    const std::size_t first = below(kKeys);
    const K from = keyAt(first);
    const K to = keyAt(first + below(below(4) == 0 ? kKeys : 500));
    Query query = Query::withRange(from, to);
    Rows rows(model.lower_bound(from), model.upper_bound(to));
    if (const auto least = static_cast<std::int64_t>(below(1000)); below(2) == 0) {
      query = below(2) == 0 ? query.where(field(&Tick::time) >= least)
                            : query.where([least](const K& key, const Tick& tick) {
                                return key >= keyAt(0) && tick.time >= least;
                              });
      std::erase_if(rows, [&](const auto& row) { return row.second.time < least; });
    }
    checkSums(reader, query, rows);

    const bool descends = below(2) == 0;
    if (descends) {
      query = query.withDescendingKeys();
      std::ranges::reverse(rows);
    }
    REQUIRE((readInPages(reader, query, 300) == rows));
    const std::size_t limit = 1 + below(200);
    rows.resize(std::min(rows.size(), limit));
    if (descends) std::ranges::reverse(rows);
    checkSums(reader, query.withLimit(limit), rows);
  }

  /// The keys of `rows` ascend.
  static void checkSums(const Reader<K, Tick>& reader, const Query& query, const Rows& rows) {
    std::vector<std::int64_t> volumes;
    std::int64_t sum = 0;
    for (const auto& [key, tick] : rows) {
      if (tick.volume) sum += volumes.emplace_back(*tick.volume);
    }
    REQUIRE(valueOf(reader.count(query)) == rows.size());
    const auto totals = valueOf(reader.aggregate(query, &Tick::volume));
    REQUIRE(totals.count() == volumes.size());
    REQUIRE(totals.sum() == sum);
    if (volumes.empty()) return;
    REQUIRE(totals.max().value() == std::ranges::max(volumes));
    REQUIRE(totals.first().value() == volumes.front());
    REQUIRE(totals.last().value() == volumes.back());
  }

  void checkByName(const Reader<K, Tick>& reader, const Model& model) {
    const std::size_t first = below(40);
    const std::string from = fmt::format("{:02}", first);
    const std::string to = fmt::format("{:02}", first + below(4));
    Query query = Query::withNoBounds().by(kByName, from, to);
    Rows rows;
    for (const auto& row : model) {
      if (row.second.name >= from && row.second.name <= to) rows.push_back(row);
    }
    if (below(2) == 0) {
      query = query.withDescendingKeys();
      std::ranges::reverse(rows);
    }
    const bool descends = below(2) == 0;
    if (descends) query = query.withDescendingRange();
    // Reversing before and after keeps the order of the keys of one name.
    if (descends) std::ranges::reverse(rows);
    sortStably(rows, [](const auto& row) { return row.second.name; });
    if (descends) std::ranges::reverse(rows);
    REQUIRE((readInPages(reader, query, 100) == rows));
  }

  Rows readInPages(const Reader<K, Tick>& reader, const Query& query, std::size_t mostRows) {
    return testing::readInPages(reader, query, [&] { return 1 + below(mostRows); });
  }

  std::mt19937 random_;
  MirrorOptions options_;
  std::shared_ptr<Store> store_ = InMemoryStore::create();
  std::optional<Mirror<K, Tick>> ticks_;
  Model model_;
  std::optional<std::pair<Snapshot<K, Tick>, Model>> old_;
};

TEST_CASE_TEMPLATE("current values and their secondary index read as a map does", K, int,
                   std::string) {
  // The last leaves the cache no room for a page, but only for store keys.
  for (const unsigned kibibytes : {65'536, 1024, 128, 6}) {
    CAPTURE(kibibytes);
    Trial<K>(kibibytes + (std::is_integral_v<K> ? 1 : 0), std::size_t{kibibytes} << 10).run();
  }
}

}  // namespace
}  // namespace rangeline::testing::current_values_test
