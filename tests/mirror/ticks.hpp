#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "rangeline/rangeline.hpp"
#include "support/mirror_fixture.hpp"

// The value that most mirror tests share, and their answers as short text.

namespace rangeline::testing {

struct Tick {
  std::int64_t time = 0;
  std::string name;
  double price = 0;
  std::optional<std::int64_t> volume;

  friend bool operator==(const Tick&, const Tick&) = default;
};
RANGELINE_FIELDS(Tick, time, name, price, volume);

using Ticks = Mirror<std::string, Tick>;
using TickQuery = RangeQuery<std::string, Tick>;
using TickRecord = Record<std::string, Tick>;

inline const RangeIndexProcessor kByTime("by_time", &Tick::time);
inline const SecondaryIndexProcessor kByName("by_name", &Tick::name);

template <class K = std::string, class... Parts>
Mirror<K, Tick> openTicks(const MirrorFixture& fixture, const Parts&... parts) {
  return valueOf(Mirror<K, Tick>::open(fixture.store(), "ticks", fixture.options(), parts...));
}

/// Puts one tick at each time.
template <class K>
void putAt(const Mirror<K, Tick>& ticks, const std::type_identity_t<K>& key,
           const std::vector<std::int64_t>& times) {
  for (const std::int64_t time : times) REQUIRE_OK(ticks.put(key, {time}));
}

std::string textOf(const auto& value) { return fmt::format("{}", value); }

/// The rest of a cursor, each row as `show` gives it, with spaces between.
template <class Rows, class Show>
std::string joined(Rows& cursor, Show show) {
  std::string text;
  for (const auto& [key, value] : valueOf(cursor.toVector())) {
    text += (text.empty() ? "" : " ") + show(key, value);
  }
  return text;
}

template <class K, class V>
std::string keysOf(Cursor<K, V>&& cursor) {
  return joined(cursor, [](const K& key, const V&) { return textOf(key); });
}

template <class K>
std::string namesOf(Cursor<K, Tick>&& cursor) {
  return joined(cursor, [](const K&, const Tick& tick) { return tick.name; });
}

/// `A@5` is key A at time 5.
template <class K>
std::string rowsOf(Cursor<K, Tick>&& cursor) {
  return joined(
      cursor, [](const K& key, const Tick& tick) { return fmt::format("{}@{}", key, tick.time); });
}

/// The rows of `query`, read through page tokens. `nextLimit()` gives the size of each page.
template <class K>
std::vector<std::pair<K, Tick>> readInPages(const Reader<K, Tick>& reader,
                                            const std::type_identity_t<RangeQuery<K, Tick>>& query,
                                            auto nextLimit) {
  std::vector<std::pair<K, Tick>> rows;
  std::optional<std::string> token;
  do {
    Cursor<K, Tick> page = reader.query(query.after(token).withLimit(nextLimit()));
    for (const auto& [key, tick] : page) rows.emplace_back(key, tick);
    token = page.pageToken();
  } while (token);
  return rows;
}

inline TickQuery everyKey() { return TickQuery::withNoBounds(); }
inline TickQuery everyRow() { return everyKey().over(kByTime); }

/// The name in the key's current value, or `none`.
inline std::string nameAt(const Reader<std::string, Tick>& ticks, const std::string& key) {
  const std::optional<Tick> tick = valueOf(ticks.get(key));
  return tick ? tick->name : "none";
}

}  // namespace rangeline::testing
