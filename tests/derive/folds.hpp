#pragma once

// The targets that the tests of windows and groups share.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "mirror/ticks.hpp"

namespace rangeline::testing {

using WindowKey = std::tuple<std::string, std::int64_t, std::int64_t>;
using WindowCounts = Mirror<WindowKey, std::int64_t>;
using WindowQuery = RangeQuery<WindowKey, std::int64_t>;
using GroupCounts = Mirror<std::string, std::int64_t>;
using GroupQuery = RangeQuery<std::string, std::int64_t>;

/// What a tick adds to a total. One with no volume counts as 1.
inline std::int64_t weightOf(const Tick& tick) { return tick.volume.value_or(1); }

inline FoldProcessor<Tick> countInto(const WindowCounts& target, const Windows& windows) {
  return foldInto(
      target, kByTime, windows, [](std::int64_t& sum, const Tick& tick) { sum += weightOf(tick); },
      [](std::int64_t& sum, const std::int64_t& later) { sum += later; });
}

/// A tick with no name is in no group.
inline FoldProcessor<Tick> countByName(const GroupCounts& target) {
  return groupInto(
      target,
      [](const Tick& tick) { return tick.name.empty() ? std::nullopt : std::optional(tick.name); },
      [](std::int64_t& sum, const Tick& tick) { sum += weightOf(tick); },
      [](std::int64_t& sum, const Tick& tick) { sum -= weightOf(tick); });
}

template <class K, class V>
std::map<K, V> contentsOf(const Mirror<K, V>& mirror) {
  std::map<K, V> contents;
  for (const auto& [key, value] : mirror.query(RangeQuery<K, V>::withNoBounds()))
    contents[key] = value;
  return contents;
}

/// Each window as `start,end=total`.
inline std::string windowsOf(const Reader<WindowKey, std::int64_t>& target) {
  auto rows = target.query(WindowQuery::withNoBounds());
  return joined(rows, [](const WindowKey& key, std::int64_t total) {
    return fmt::format("{},{}={}", std::get<1>(key), std::get<2>(key), total);
  });
}

inline std::string groupsOf(const GroupCounts& target) {
  auto rows = target.query(GroupQuery::withNoBounds());
  return joined(rows, [](const std::string& group, std::int64_t total) {
    return fmt::format("{}={}", group, total);
  });
}

}  // namespace rangeline::testing
