// What one secondary index adds to ingest, when nearly every write moves its key in that index.

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "engines/mirror_by_time.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "keys/model.hpp"
#include "rangeline/store/leveldb_store.hpp"

namespace bench::secondary_bench {
namespace {

using Ticks = rangeline::Mirror<Key, Tick>;
using Query = rangeline::RangeQuery<Key, Tick>;
using Model = keys::Model<Key, Tick>;

constexpr keys::Load kHotKeys = {.keys = 10'000, .overwrites = 1'990'000};

Digest digestByPrice(const Model& model) {
  std::vector<std::pair<Key, Tick>> rows;
  rows.reserve(model.load().keys);
  for (std::size_t rank = 0; rank < model.load().keys; ++rank) {
    rows.emplace_back(model.keyAt(rank), model.valueAt(rank));
  }
  std::ranges::sort(rows, {},
                    [](const auto& row) { return std::pair(row.second.price, row.first); });
  return keys::digestOf(rows);
}

Measurement ingest(const Settings& settings, bool isIndexed) {
  const Model model(kHotKeys.scaled(settings));
  const ScratchFolder folder;
  const auto store = rangeline::LevelDbStore::open(folder.path()).value();
  const rangeline::SecondaryIndexProcessor byPrice("by_price", &Tick::price);
  const Ticks ticks =
      (isIndexed ? Ticks::open(store, "ticks", byPrice) : Ticks::open(store, "ticks")).value();

  Measurement measurement =
      model.ingest([&](std::span<const Model::Record> batch) { check(ticks.apply(batch)); });

  const Query all = Query::withNoBounds();
  expect(keys::digestOf(ticks.query(all)) == model.digest(0, model.load().keys));
  if (isIndexed) expect(keys::digestOf(ticks.query(all.by(byPrice))) == digestByPrice(model));
  return measurement;
}

void define(Suite& suite) {
  constexpr const char* kNone = "secondary/none";
  constexpr const char* kOne = "secondary/one";
  const Settings settings = suite.settings;
  suite.once.push_back({kNone, [=] { return ingest(settings, false); }});
  suite.once.push_back({kOne, [=] { return ingest(settings, true); }});
  suite.tables.push_back({"secondary: ingest on 10,000 hot keys",
                          {{"No index", "A record", nanosecondsEach(kNone), {}, " ns"},
                           {"One secondary index", "A record", nanosecondsEach(kOne), {}, " ns"},
                           {"One secondary index", "Cost ÷ none",
                            ratio(measured(kNone), measured(kOne)), atMost(4)}}});
}

const bool kAdded = addSuite(6, define);

}  // namespace
}  // namespace bench::secondary_bench
