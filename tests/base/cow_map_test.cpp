#include "rangeline/base/detail/cow_map.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace rangeline::detail::cow_map_test {
namespace {

using Map = CowMap<int>;
using Model = std::map<std::string, int>;

/// Few distinct bytes after a choice of prefixes, so that keys tie in their leading words, extend
/// one another, and differ only in trailing zeros.
std::string randomKey(std::mt19937& random) {
  const std::vector<std::string> prefixes = {"", std::string(9, '\0'), std::string(9, '\xff'),
                                             "tenant/one/", "tenant/one/and/a/longer/path/"};
  const std::string alphabet("\0a\x80\xff", 4);
  std::string key = prefixes[random() % prefixes.size()];
  for (auto length = random() % 9; length > 0; --length) key += alphabet[random() % 4];
  return key;
}

bool isAt(const Map::Iterator& actual, const Model& model, Model::const_iterator expected) {
  if (expected == model.end()) return !actual.valid();
  return actual.valid() && actual.key() == expected->first && actual.value() == expected->second;
}

void checkEqual(const Map& map, const Model& model) {
  REQUIRE(map.size() == model.size());
  REQUIRE(map.empty() == model.empty());
  Map::Iterator it(map);
  it.seek("");
  for (auto expected = model.begin(); expected != model.end(); ++expected, it.next()) {
    REQUIRE(isAt(it, model, expected));
  }
  REQUIRE_FALSE(it.valid());
  it.seekLast();
  for (auto expected = model.end(); expected != model.begin(); it.previous()) {
    REQUIRE(isAt(it, model, --expected));
  }
  REQUIRE_FALSE(it.valid());
}

void checkLookups(const Map& map, const Model& model, const std::string& key) {
  const int* found = map.find(key);
  REQUIRE((found != nullptr) == model.contains(key));
  if (found != nullptr) REQUIRE(*found == model.at(key));

  const auto bound = model.lower_bound(key);
  Map::Iterator it(map);
  it.seek(key);
  REQUIRE(isAt(it, model, bound));
  it.seekBefore(key);
  REQUIRE(isAt(it, model, bound == model.begin() ? model.end() : std::prev(bound)));
}

TEST_CASE("erasing a span takes exactly its keys, and leaves a copy alone") {
  std::mt19937 random(3);
  Map map;
  Model model;
  for (int round = 0; round < 30; ++round) {
    for (int n = 0; n < 300; ++n) {
      const std::string key = randomKey(random);
      map.edit(key) = model[key] = n;
    }
    const Map copy = map;
    const Model before = model;
    const std::string first = randomKey(random);
    const std::string last = randomKey(random);
    std::vector<int> visited;
    map.eraseSpan(first, last,
                  [&](std::string_view /*key*/, int value) { visited.push_back(value); });
    std::vector<int> expected;
    for (auto at = model.lower_bound(first); at != model.end() && at->first <= last;
         at = model.erase(at))
      expected.push_back(at->second);
    CHECK(visited == expected);
    checkEqual(map, model);
    checkEqual(copy, before);
  }
}

/// Counts its instances, which tells how many slots a map has allocated.
struct Counted {
  static inline std::size_t instances = 0;
  Counted() { ++instances; }
  Counted(const Counted& /*other*/) { ++instances; }
  Counted& operator=(const Counted&) = default;
  ~Counted() { --instances; }
};

TEST_CASE("CowMap: an empty map has no entry to find or erase") {
  Map map;
  checkEqual(map, {});
  checkLookups(map, {}, "");
  CHECK_FALSE(map.erase(""));
}

TEST_CASE("CowMap: it and its snapshots agree with std::map while it grows and shrinks") {
  for (const unsigned seed : {1U, 2U, 3U}) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Map map;
    Model model;
    std::vector<std::pair<Map, Model>> snapshots;
    for (const unsigned editPercent : {90U, 10U, 70U, 0U}) {
      for (int step = 0; step < 6000; ++step) {
        std::string key = randomKey(random);
        if (random() % 100 < editPercent) {
          REQUIRE((map.edit(key) += step) == (model[key] += step));
        } else {
          const auto present = model.lower_bound(key);
          if (present != model.end() && random() % 4 != 0) key = present->first;
          REQUIRE(map.erase(key) == (model.erase(key) == 1));
        }
        checkLookups(map, model, key);
        checkLookups(map, model, randomKey(random));
        if (random() % 1000 == 0) snapshots.emplace_back(map, model);
      }
      checkEqual(map, model);
    }
    for (const auto& [snapshot, expected] : snapshots) checkEqual(snapshot, expected);
  }
}

TEST_CASE("CowMap: keys may arrive in either order, and be erased through the map's own views") {
  for (const int direction : {1, -1}) {
    Map map;
    Model model;
    for (int i = 0; i < 20000; ++i) {
      const std::string key = std::to_string(500000 + direction * i);
      map.edit(key) = model[key] = i;
    }
    checkEqual(map, model);
    Map::Iterator it(map);
    for (it.seek(""); it.valid(); direction > 0 ? it.seek("") : it.seekLast()) {
      REQUIRE(map.erase(it.key()));
    }
    checkEqual(map, {});
  }
}

TEST_CASE("CowMap: only shared nodes are copied") {
  Map map;
  for (int i = 0; i < 1000; ++i) map.edit(std::to_string(i)) = i;
  const int* before = map.find("500");
  CHECK(&map.edit("500") == before);

  const Map snapshot = map;
  CHECK(&map.edit("500") != before);
  CHECK(snapshot.find("500") == before);
  CHECK(snapshot.find("999") == map.find("999"));
}

TEST_CASE("CowMap: erasing frees the value at once") {
  CowMap<std::shared_ptr<int>> map;
  const auto value = std::make_shared<int>();
  for (int i = 0; i < 200; ++i) map.edit(std::to_string(i)) = value;
  for (int i = 0; i < 200; ++i) {
    REQUIRE(value.use_count() == 201 - i);
    map.erase(std::to_string(i));
  }
}

TEST_CASE("CowMap: memory follows the size when few scattered keys remain") {
  CowMap<Counted> map;
  for (int i = 0; i < 20000; ++i) map.edit(std::to_string(100000 + i));
  for (int i = 0; i < 20000; ++i) {
    if (i % 50 != 0) map.erase(std::to_string(100000 + i));
  }
  CHECK(Counted::instances < 4 * map.size());
  for (int i = 0; i < 20000; i += 50) map.erase(std::to_string(100000 + i));
  CHECK(Counted::instances == 0);
}

TEST_CASE("CowMap: threads read and drop snapshots while the original changes") {
  std::mutex mutex;
  Map published;
  std::atomic<bool> done = false;
  std::thread reader([&] {
    while (!done) {
      std::unique_lock lock(mutex);
      const Map snapshot = std::exchange(published, {});
      lock.unlock();
      int sum = 0;
      Map::Iterator it(snapshot);
      for (it.seek(""); it.valid(); it.next()) sum += it.value();
      if (sum != 0) FAIL_CHECK("a snapshot holds half a transfer");
    }
  });

  std::mt19937 random(4);
  Map map;
  for (int step = 0; step < 5000; ++step) {
    const std::string from = std::to_string(random() % 500);
    const int moved = map.edit(from) + 1;
    map.erase(from);
    map.edit(std::to_string(random() % 500)) += moved;
    map.edit("source") -= 1;
    const std::lock_guard lock(mutex);
    published = map;
  }
  done = true;
  reader.join();
  CHECK(*map.find("source") == -5000);
}

}  // namespace
}  // namespace rangeline::detail::cow_map_test
