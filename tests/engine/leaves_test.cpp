#include "rangeline/engine/tail/leaves.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "engine/random_rows.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/format/stored_index.hpp"
#include "rangeline/engine/read/tail_runs.hpp"
#include "rangeline/engine/tail/tail.hpp"
#include "rangeline/rows/edge.hpp"
#include "rangeline/rows/merge.hpp"

namespace rangeline::detail::leaves_test {
namespace {

using namespace random_rows;

StoredIndex indexOf(Merging merging, std::size_t pageRows) {
  const Replacement replacement{merging == Merging::kReplaceByRange ? Duplicates::kReplace
                                                                    : Duplicates{}};
  return {{{}, KeySpace(1, 3)}, 1, merging, replacement, kKinds, nullptr, pageRows};
}

Rows read(const Tail& tail, const Span& span) {
  Rows rows;
  TailRuns runs(tail, 10);
  runs.start(span);
  for (runs.refill(); !runs.run().empty(); runs.refill())
    appendRows(runs.run().take(runs.run().size()), rows);
  if (span.backward) std::ranges::reverse(rows);
  return rows;
}

/// The leaves of a tail beside a map, both of which get the same changes.
struct Pair {
  Tail tail;
  Model model = {};

  void check() const {
    const Rows all(model.begin(), model.end());
    REQUIRE(tail.leaves().rowCount() == all.size());
    REQUIRE((read(tail, {}) == all));
    REQUIRE((read(tail, {.backward = true}) == all));

    std::size_t bytes = 0;
    Leaves::Tree::Iterator leaf(tail.leaves().tree());
    for (leaf.seek(""); leaf.valid(); leaf.next()) {
      REQUIRE(!leaf.value().empty());
      REQUIRE(leaf.value().size() <= 2 * tail.index().pageRows);
      RowBuffer::Room room;
      Rows rows;
      appendRows(leaf.value().rows(kKinds, room), rows);
      const auto isErased = [](const auto& row) { return row.second.sequence == kErased; };
      REQUIRE(leaf.value().notes().erased == std::ranges::count_if(rows, isErased));
      bytes += leaf.value().memoryBytes();
    }
    REQUIRE(tail.memoryBytes() >= bytes);
  }

  void put(const Where& where, const Row& row, std::vector<KeySpan>& urgent) {
    tail.put(where.key, cellsOf(where, row), urgent);
    model[where] = row;
  }
};

void change(Pair& pair, Dice& dice) {
  auto& [tail, model] = pair;
  const bool isHistory = tail.index().isHistory();
  const auto anywhere = [&] { return Where{dice.key(), isHistory ? dice.below(200) : 0}; };
  Where where = anywhere();
  const auto held = model.find(where);
  const bool isLive = held != model.end() && held->second.sequence != kErased;
  std::vector<KeySpan> urgent;
  const std::size_t kind = dice.below(200);
  if (kind < 10) {
    Where to = anywhere();
    if (to < where) std::swap(where, to);
    const Rows between(model.lower_bound(where), model.lower_bound(to));
    REQUIRE((read(tail, {where.edge(), to.edge(), kind % 2 == 0}) == between));
    if (kind > 0) return;
    Pair taken{Tail(tail.index()), {between.begin(), between.end()}};
    tail.editLeaves().take(where.edge(), to.edge(), &taken.tail.editLeaves());
    model.erase(model.lower_bound(where), model.lower_bound(to));
    taken.check();
  } else if (kind < 40) {
    const Leaves::Slot slot = tail.editLeaves().find(where.edge());
    REQUIRE(slot.isEqual == (held != model.end()));
    if (!isLive) return;
    REQUIRE(slot.holds(held->second.sequence));
    tail.editLeaves().erase(slot, where.edge());
    model.erase(held);
  } else if (kind < 60 && !isHistory) {
    if (isLive || held == model.end()) pair.put(where, {kErased, 0, ""}, urgent);
  } else {
    // Some keys gain many rows at once, and so outgrow their neighbours.
    for (std::size_t left = isHistory && kind < 43 ? 40 : 1; left > 0; --left, ++where.head)
      pair.put(where, dice.row(), urgent);
  }
}

TEST_CASE("leaves hold what a map does, and their copies never change") {
  for (unsigned seed = 0; seed < 16; ++seed) {
    CAPTURE(seed);
    const StoredIndex index = indexOf(seed < 8 ? Merging::kReplaceByKey : Merging::kReplaceByRange,
                                      seed % 3 == 0 ? 128 : 8);
    Dice dice(seed, index.isHistory() ? 40 : 700);
    Pair pair{Tail(index)};
    std::vector<Pair> copies;
    for (int step = 1; step <= 1500; ++step) {
      change(pair, dice);
      if (step % 150 != 0) continue;
      pair.check();
      copies.push_back(pair);
    }
    pair.tail.takeKeys("", pair.tail.lastKey(), nullptr);
    CHECK(pair.tail.empty());
    CHECK(pair.tail.memoryBytes() == 0);
    for (const Pair& copy : copies) copy.check();
  }
}

TEST_CASE("a leaf's erased keys become urgent once they are many") {
  const StoredIndex index = indexOf(Merging::kReplaceByKey, 128);
  Pair pair{Tail(index)};
  std::vector<KeySpan> urgent;
  for (int key = 100; key < 200; ++key) pair.put({std::to_string(key)}, {1, 0, ""}, urgent);
  for (int key = 110; key < 142; ++key) {
    CHECK(urgent.empty());
    pair.put({std::to_string(key)}, {kErased, 0, ""}, urgent);
  }
  REQUIRE(urgent.size() == 2);
  CHECK(urgent[0].first + urgent[0].last == "110125");
  CHECK(urgent[1].first + urgent[1].last == "126141");
}

TEST_CASE("a key that fills a leaf becomes urgent, unless its rows come at random") {
  for (const std::size_t pageRows : {16, 128}) {
    for (const std::uint64_t stride : {1, 617}) {
      const StoredIndex index = indexOf(Merging::kByPlace, pageRows);
      Pair pair{Tail(index)};
      std::vector<KeySpan> urgent;
      for (std::uint64_t n = 0; n < 2 * pageRows; ++n)
        pair.put({"key", n * stride % 1000}, {n + 1, 0, ""}, urgent);
      CHECK(urgent.size() == (stride == 1 ? 1 : 0));
      pair.check();
    }
  }
}

}  // namespace
}  // namespace rangeline::detail::leaves_test
