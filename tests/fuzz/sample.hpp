#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/target.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/gateway/tiers.hpp"
#include "rangeline/rangeline.hpp"

// The store that seeds are taken from, and that inputs are tried against.

namespace rangeline::fuzz {

struct Tick {
  std::int64_t time = 0;
  std::string name;
  std::optional<double> price;
};
RANGELINE_FIELDS(Tick, time, name, price);

using Ticks = Mirror<std::string, Tick>;
using Query = RangeQuery<std::string, Tick>;

inline const RangeIndexProcessor kByTime("by_time", &Tick::time);
inline const auto kByName =
    RangeIndexProcessor("by_name", &Tick::name).withReplacement(&Tick::time);
inline const SecondaryIndexProcessor kByPrice("by_price", &Tick::price);

/// A real-time mirror, and a historical one with its oldest rows.
struct Sample {
  Ticks ticks;
  Ticks history;
  Tiers<std::string, Tick, std::int64_t> tiers;

  static absl::StatusOr<Ticks> openMirror(const std::shared_ptr<Store>& store, const char* name) {
    return Ticks::open(store, name, MirrorOptions{.chunkRows = 16}, kByTime, kByName, kByPrice,
                       Changelog());
  }

  static absl::StatusOr<Sample> open(const std::shared_ptr<Store>& store) {
    RANGELINE_DETAIL_ASSIGN(const Ticks realTime, openMirror(store, "ticks"));
    RANGELINE_DETAIL_ASSIGN(const Ticks historical, openMirror(store, "history"));
    RANGELINE_DETAIL_ASSIGN(const auto pair, decltype(tiers)::open(realTime, historical, kByTime));
    return Sample{realTime, historical, pair};
  }
};

/// Fixes the mirror's random instance, so that an input means the same in every run. It also gives
/// it an older layout, without the first field.
inline void createMirror(const std::shared_ptr<Store>& store, const char* name) {
  requireOk(Sample::openMirror(store, name).status());
  detail::Schema schema = detail::readSchema(*store->snapshot(), name).value().value();
  schema.instance = schema.id;
  schema.layouts.insert(schema.layouts.begin(), {2, 1});
  requireOk(store->write({{detail::schemaKey(name), detail::encodeSchema(schema)}}));
}

inline StoreBatch writeSample() {
  const std::shared_ptr<Store> store = InMemoryStore::create();
  createMirror(store, "ticks");
  createMirror(store, "history");
  const Sample sample = Sample::open(store).value();
  std::int64_t offset = 0;
  const auto put = [&](const char* key, std::int64_t first, std::int64_t last) {
    std::vector<Record<std::string, Tick>> records;
    for (std::int64_t time = first; time <= last; ++time) {
      Tick tick{time, fmt::format("long name {}", time % 3), static_cast<double>(time) / 4};
      if (time % 5 == 0) tick.price.reset();
      records.push_back({key, std::move(tick), Origin{"t", 0, offset++}});
    }
    requireOk(sample.ticks.apply(records));
  };
  put("a", -2, 19);
  put("a", 20, 35);
  put("ab", 1, 1);
  put("b", 1, 2);
  requireOk(sample.tiers.rollOver(0).status());
  requireOk(sample.ticks.compact());
  put("a", 7, 8);
  put("c", 3, 3);
  requireOk(sample.ticks.apply({{"b", std::nullopt, Origin{"t", 0, offset}}}));

  StoreBatch entries;
  const std::unique_ptr<StoreIterator> entry = store->snapshot()->iterator();
  for (requireOk(entry->seek("")); entry->valid(); requireOk(entry->next()))
    entries.push_back({std::string(entry->key()), std::string(entry->value())});
  return entries;
}

inline const StoreBatch& sampleEntries() {
  static const StoreBatch kEntries = writeSample();
  return kEntries;
}

inline std::shared_ptr<Store> copyOfSample() {
  const std::shared_ptr<Store> store = InMemoryStore::create();
  requireOk(store->write(sampleEntries()));
  return store;
}

/// For the targets that only read.
inline const Sample& sample() {
  static const Sample kSample = Sample::open(copyOfSample()).value();
  return kSample;
}

/// One query for each way of walking a mirror.
inline const std::vector<Query>& queries() {
  static const std::vector<Query> kQueries = [] {
    const Query all = Query::withNoBounds();
    const Query priced = all.by(kByPrice, std::nullopt, std::nullopt);
    return std::vector<Query>{all,
                              all.over(kByTime),
                              all.over(kByTime).withDescendingKeys().withDescendingRange(),
                              all.over(kByName).orderedByRange(),
                              Query::withKeys({"a", "b"}).over(kByTime, -1, 20),
                              all.asOf(kByTime, 9),
                              priced,
                              priced.withDescendingRange()};
  }();
  return kQueries;
}

/// Reads what a subscription has now. An endless one would time out.
inline absl::Status drain(absl::StatusOr<Subscription<std::string, Tick>> changes) {
  RANGELINE_DETAIL_TRY(changes.status());
  while (true) {
    RANGELINE_DETAIL_ASSIGN(const auto change, changes->poll());
    if (!change) return absl::OkStatus();
  }
}

}  // namespace rangeline::fuzz
