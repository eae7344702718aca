#include "rangeline/engine/tail/leaf.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <vector>

#include "engine/random_rows.hpp"
#include "rangeline/rows/edge.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail::leaf_test {
namespace {

using namespace random_rows;

/// A leaf beside a map, both of which get the same changes.
struct Pair {
  Leaf leaf;
  Model model;

  void check() const {
    REQUIRE(leaf.size() == model.size());
    if (model.empty()) return;
    Leaf::Room room;
    Rows rows;
    appendRows(leaf.rows(kKinds, room), rows);
    REQUIRE((rows == Rows(model.begin(), model.end())));
  }

  void put(const Where& where, const Row& row) {
    const auto [at, isNew] = model.insert_or_assign(where, row);
    const auto number = static_cast<std::size_t>(std::distance(model.begin(), at));
    if (isNew) {
      leaf.insert(kKinds, number, where.key, cellsOf(where, row), 200);
    } else {
      leaf.overwrite(kKinds, number, where.key, cellsOf(where, row));
    }
  }

  Model::const_iterator nth(std::size_t number) const {
    return std::next(model.begin(), static_cast<std::ptrdiff_t>(number));
  }
};

void change(Pair& pair, Dice& dice) {
  auto& [leaf, model] = pair;
  const std::size_t kind = model.empty() ? 99 : dice.below(40);
  if (kind > 3) return pair.put({dice.key(), dice.below(3)}, dice.row());

  const std::size_t begin = dice.below(model.size());
  const std::size_t end = begin + 1 + dice.below(model.size() - begin);
  if (kind == 0) {
    leaf.erase(begin, end);
    model.erase(pair.nth(begin), pair.nth(end));
  } else if (kind == 1) {
    // Some of the rows, in two runs, in a new leaf or in one that had others.
    const Leaf whole = leaf;
    Leaf::Room room;
    Run rows = whole.rows(kKinds, room);
    rows.begin = begin;
    const Run first = rows.take(end - begin);
    if (dice.below(2) == 0) {
      leaf = Leaf(kKinds, first, dice.below(20));
    } else {
      leaf.clear();
      leaf.append(kKinds, first);
    }
    if (!rows.empty()) leaf.append(kKinds, rows);
    model.erase(model.begin(), pair.nth(begin));
  } else if (kind == 2) {
    std::array<std::uint16_t, 1024> picks{};
    std::size_t count = 0;
    std::uint16_t number = 0;
    for (auto at = model.begin(); at != model.end(); ++number) {
      const bool stays = dice.below(8) != 0;
      if (stays) picks.at(count++) = number;
      at = stays ? std::next(at) : model.erase(at);
    }
    leaf.select(picks, count);
  } else {
    Leaf::Room room;
    const Where where{dice.key(), dice.below(4)};
    const std::size_t found = lowerBound(leaf.rows(kKinds, room), where.edge());
    REQUIRE((pair.nth(found) == model.lower_bound(where)));
    const auto first = model.lower_bound({where.key});
    const auto [row, isEqual] = leaf.find(where.key, dice.below(model.size() + 2));
    REQUIRE((pair.nth(row) == first));
    REQUIRE(isEqual == (first != model.end() && first->first.key == where.key));
  }
}

TEST_CASE("a leaf of rows holds what a map does, and its copies never change") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Dice dice(seed, seed % 3 == 0 ? 2 : 60);
    Pair pair;
    std::vector<Pair> copies;
    for (int step = 0; step < 300; ++step) {
      if (dice.below(10) == 0) copies.push_back(pair);
      change(pair, dice);
      pair.check();
    }
    for (const Pair& copy : copies) copy.check();
  }
}

TEST_CASE(
    "a leaf finds keys whatever they share, and also once its strings are too many for leads") {
  const std::string site = "https://example.org/";
  Pair pair;
  const auto check = [&] {
    for (const std::string& key : std::vector<std::string>{
             "", "http", site, site + "a/0005", site + "a/0005/x.", site + "a/0007/item-3.",
             site + "a/\xff\xff\xff\xff\xff", site + "b", "z"}) {
      CAPTURE(key);
      REQUIRE((pair.nth(pair.leaf.find(key).first) == pair.model.lower_bound({key})));
    }
    for (const auto& [where, row] : pair.model) REQUIRE(pair.leaf.find(where.key).second);
  };
  for (int n = 0; n < 60; ++n) {
    pair.put({site + "a/000" + std::to_string(n % 10) + "/item-" + std::to_string(n / 10) + "."},
             {1, 1, ""});
    check();
  }
  CHECK(pair.leaf.keys().prefix == site + "a/000");
  pair.put({"mailto:."}, {1, 1, ""});
  CHECK(pair.leaf.keys().prefix.empty());
  check();
  pair.put({site + "c."}, {1, 1, std::string(70'000, 'x')});
  CHECK_FALSE(pair.leaf.keys().hasLeads);
  check();
  pair.check();
}

TEST_CASE("a leaf spends nothing on one key, on columns of zeros or on strings that have gone") {
  Pair oneKey;
  Pair full;
  for (std::uint64_t n = 1; n <= 200; ++n) {
    oneKey.put({"key", n}, {1, 0, ""});
    full.put({std::to_string(1000 + n), n}, {1, n, ""});
  }
  CHECK(oneKey.leaf.memoryBytes() < 200 * 2 * kWordBytes + 100);
  CHECK(full.leaf.memoryBytes() >= 200 * 4 * kWordBytes);
  CHECK(full.leaf.heapBytes() == 0);

  for (int n = 0; n < 1000; ++n) oneKey.put({"key", 7}, {1, 0, std::string(100, 'x')});
  oneKey.check();
  CHECK(oneKey.leaf.heapBytes() < 2000);
}

TEST_CASE("a leaf that has held many small rows takes little more than a few large ones need") {
  Pair pair;
  for (std::uint64_t n = 1; n <= 200; ++n) pair.put({"key", n}, {1, n, ""});
  pair.leaf.clear();
  pair.model.clear();
  for (std::uint64_t n = 1; n <= 2; ++n) pair.put({"key", n}, {1, n, std::string(100'000, 'x')});
  pair.check();
  CHECK(pair.leaf.memoryBytes() < 600'000);
}

}  // namespace
}  // namespace rangeline::detail::leaf_test
