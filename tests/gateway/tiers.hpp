#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/checks.hpp"
#include "rangeline/gateway/gateway.hpp"
#include "rangeline/gateway/tiers.hpp"
#include "support/status.hpp"

namespace rangeline::testing::tiers {

using model::Key;
using model::Query;
using model::Question;
using model::Reading;
using model::Readings;
using model::Rules;
using model::Write;
using Pair = Tiers<Key, Reading, std::int64_t>;
using Notes = std::vector<std::string>;

inline RangeIndexRef<Reading, std::int64_t> byTime() {
  return RangeIndexRef<Reading, std::int64_t>(model::historyName(model::kTime));
}
inline Query history() { return Query::withNoBounds().over(byTime()); }

inline Rules rulesOf(Rules::Equals equals, bool purgeOnDelete = false) {
  Rules rules;
  rules.histories[model::kTime] = {equals, purgeOnDelete};
  return rules;
}

inline Readings openMirror(const std::shared_ptr<Store>& store, const Rules& rules = {},
                           const MirrorOptions& options = {}) {
  return valueOf(Readings::open(store, "readings", options,
                                historyProcessor(rules, model::kTime, &Reading::time)));
}

inline Write row(std::int64_t key, std::int64_t time, std::string note, std::uint8_t id = 0) {
  return {{"acme", key}, Reading{.time = time, .id = id, .note = std::move(note)}};
}

inline Notes notesOf(Cursor<Key, Reading> rows) {
  Notes notes;
  for (const auto& [key, reading] : rows) notes.push_back(reading.note);
  return notes;
}

struct Stores {
  std::shared_ptr<Store> realTime = InMemoryStore::create();
  std::shared_ptr<Store> historical = InMemoryStore::create();
};

/// A pair of tiers behind a gateway.
struct Database {
  explicit Database(const Stores& stores = {}, const Rules& rules = {},
                    const MirrorOptions& options = {})
      : realTime(openMirror(stores.realTime, rules, options)),
        historical(openMirror(stores.historical, rules, options)),
        tiers(valueOf(Pair::open(realTime, historical, byTime()))) {
    REQUIRE_OK(gateway.attach("both", {}, localReplica(tiers)));
  }

  Notes notes(const Query& query = history()) const { return notesOf(gateway.query(query)); }

  Readings realTime;
  Readings historical;
  Pair tiers;
  // With no thread of its own, nothing holds the mirrors open once it is dropped.
  Gateway<Key, Reading> gateway = valueOf(Gateway<Key, Reading>::create(
      "readings", GatewayOptions{.run = [](const auto& portion) { portion(); }}));
};

}  // namespace rangeline::testing::tiers
