#pragma once

// The rules of versions, retractions, cutoffs and windows, written plainly over standard
// containers.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "derive/folds.hpp"

namespace rangeline::testing::time_model {

enum class Equals : std::uint8_t { kKept, kReplaced, kVersioned };

/// A row, or with no tick a timed delete.
struct Row {
  std::int64_t time = 0;
  std::optional<Tick> tick;
};
using Rows = std::vector<Row>;
using Totals = std::map<WindowKey, std::int64_t>;

/// One fold. With no `advance` it makes sessions, whose gap is `size`.
struct WindowModel {
  std::int64_t size = 0;
  std::int64_t advance = 0;
  std::optional<std::int64_t> grace;
  Totals totals = {};
  std::int64_t streamTime = -1000;

  Windows windows() const {
    const Windows plain = advance == 0      ? Windows::sessions(size)
                          : advance == size ? Windows::tumbling(size)
                                            : Windows::hopping(size, advance);
    return grace ? plain.withGrace(*grace) : plain;
  }

  void add(const std::string& key, const Tick& tick) {
    streamTime = std::max(streamTime, tick.time);
    std::vector<WindowKey> joined = windowsNear(key, tick.time, size);
    if (advance > 0) {
      for (const WindowKey& window : joined) {
        if (!isClosed(std::get<2>(window))) totals[window] += weightOf(tick);
      }
      return;
    }
    WindowKey merged{key, tick.time, tick.time};
    for (const auto& [same, first, last] : joined)
      merged = {key, std::min(std::get<1>(merged), first), std::max(std::get<2>(merged), last)};
    if (isClosed(std::get<2>(merged))) return;
    std::int64_t total = weightOf(tick);
    for (const WindowKey& session : joined) total += totals.extract(session).mapped();
    totals[merged] = total;
  }

  void foldAgain(const std::string& key, std::int64_t time, const Rows& rows, std::int64_t cutoff) {
    streamTime = std::max(streamTime, time);
    for (const WindowKey& window : windowsNear(key, time, 0)) {
      const auto& [same, start, end] = window;
      if (isClosed(end) || start < cutoff) continue;
      totals.erase(window);
      WindowModel afresh{size, advance, {}};
      for (const Row& row : rows) {
        if (row.tick && row.time >= start && row.time < end + (advance == 0 ? 1 : 0))
          afresh.add(key, *row.tick);
      }
      for (const auto& [made, total] : afresh.totals) {
        if (advance == 0 || made == window) totals[made] = total;
      }
    }
  }

 private:
  bool isClosed(std::int64_t end) const {
    return grace && (advance > 0 ? end <= streamTime - *grace : end < streamTime - *grace - size);
  }

  /// The windows that hold `time`, or the sessions within `reach` of it.
  std::vector<WindowKey> windowsNear(const std::string& key, std::int64_t time,
                                     std::int64_t reach) const {
    std::vector<WindowKey> near;
    for (std::int64_t start = time - size + 1; advance > 0 && start <= time; ++start) {
      if (start % advance == 0) near.emplace_back(key, start, start + size);
    }
    for (const auto& [session, total] : advance == 0 ? totals : Totals()) {
      const auto& [of, first, last] = session;
      if (of == key && first - reach <= time && time <= last + reach) near.push_back(session);
    }
    return near;
  }
};

/// A mirror of ticks with one range index.
struct Model {
  Equals equals = Equals::kKept;
  std::vector<WindowModel> folds;
  std::map<std::string, Rows> history = {};
  std::map<std::string, Tick> current = {};
  std::int64_t cutoff = -1000;

  /// Adds a row, or a timed delete.
  void write(const std::string& key, const Row& row) {
    Rows& rows = history[key];
    const bool isLatest =
        equals != Equals::kVersioned || rows.empty() || rows.back().time <= row.time;
    if (isLatest) setCurrent(key, row.tick);
    bool replaces = equals != Equals::kKept && row.time < cutoff;
    std::erase_if(rows, [&](const Row& old) {
      const bool isRival = equals != Equals::kKept && old.time == row.time;
      replaces |= isRival && old.tick;
      return isRival;
    });
    rows.insert(std::ranges::upper_bound(rows, row.time, {}, &Row::time), row);
    for (WindowModel& fold : folds) {
      if (replaces) fold.foldAgain(key, row.time, rows, cutoff);
      if (!replaces && row.tick) fold.add(key, *row.tick);
    }
    trim(cutoff);
  }

  bool retract(const std::string& key, const Tick& tick) {
    Rows& rows = history[key];
    const auto found =
        std::ranges::find(rows.rbegin(), rows.rend(), std::optional(tick), &Row::tick);
    if (found == rows.rend()) return false;
    rows.erase(std::prev(found.base()));
    if (current.contains(key) && current[key] == tick)
      setCurrent(key, rows.empty() ? std::nullopt : rows.back().tick);
    for (WindowModel& fold : folds) fold.foldAgain(key, tick.time, rows, cutoff);
    return true;
  }

  void trim(std::int64_t wanted) {
    cutoff = std::max(cutoff, wanted);
    for (auto& [key, rows] : history) {
      while (rows.size() > 1 && rows[1].time < cutoff) rows.erase(rows.begin());
    }
  }

  void purge(const std::string& key) {
    history.erase(key);
    current.erase(key);
    for (WindowModel& fold : folds)
      std::erase_if(fold.totals,
                    [&](const auto& window) { return std::get<0>(window.first) == key; });
  }

  std::optional<Tick> asOf(const std::string& key, std::int64_t time) const {
    std::optional<Tick> inForce;
    for (const Row& row : history.contains(key) ? history.at(key) : Rows()) {
      if (row.time <= time) inForce = row.tick;
    }
    return inForce;
  }

  /// The versions that meet [`from`, `to`], by key and then by time.
  std::vector<Entry<std::string, Version<Tick, std::int64_t>>> versions(std::int64_t from,
                                                                        std::int64_t to) const {
    std::vector<Entry<std::string, Version<Tick, std::int64_t>>> found;
    for (const auto& [key, rows] : history) {
      for (std::size_t n = 0; n < rows.size(); ++n) {
        const auto next = n + 1 < rows.size() ? std::optional(rows[n + 1].time) : std::nullopt;
        if (rows[n].tick && rows[n].time <= to && next != rows[n].time && (!next || *next > from))
          found.push_back({key, {*rows[n].tick, rows[n].time, next}});
      }
    }
    return found;
  }

 private:
  void setCurrent(const std::string& key, const std::optional<Tick>& tick) {
    current.erase(key);
    if (tick) current[key] = *tick;
  }
};

}  // namespace rangeline::testing::time_model
