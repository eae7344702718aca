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
  bool isWhenClosed = false;
  Totals totals = {};
  std::int64_t streamTime = -1000;
  std::int64_t cutoff = -1000;
  /// The sessions of each key that start at or before this have lost rows.
  std::map<std::string, std::int64_t> lostThrough = {};

  Windows windows() const {
    const Windows plain = advance == 0      ? Windows::sessions(size)
                          : advance == size ? Windows::tumbling(size)
                                            : Windows::hopping(size, advance);
    const Windows graced = grace ? plain.withGrace(*grace) : plain;
    return isWhenClosed ? graced.whenClosed() : graced;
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
    if (isWhenClosed && !leaveOutClosed(joined, tick.time)) return;
    WindowKey merged{key, tick.time, tick.time};
    for (const auto& [same, first, last] : joined)
      merged = {key, std::min(std::get<1>(merged), first), std::max(std::get<2>(merged), last)};
    if (isClosed(std::get<2>(merged))) return;
    std::int64_t total = weightOf(tick);
    for (const WindowKey& session : joined) {
      if (!isWhole(session)) lostThrough[key] = std::max(lostUpTo(key), std::get<2>(session));
      total += totals.extract(session).mapped();
    }
    totals[merged] = total;
  }

  void foldAgain(const std::string& key, std::int64_t time, const Rows& rows) {
    streamTime = std::max(streamTime, time);
    for (const WindowKey& window : windowsNear(key, time, 0)) {
      const auto& [same, start, end] = window;
      if (isClosed(end) || !isWhole(window)) continue;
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

  /// The start of the key's earliest window that spans the cutoff, or else the cutoff.
  std::int64_t keptFrom(const std::string& key) const {
    const std::vector<WindowKey> near = windowsNear(key, cutoff, size);
    return near.empty() ? cutoff : std::min(cutoff, std::get<1>(near.front()));
  }

 private:
  /// False if one of the closed sessions holds `time`.
  bool leaveOutClosed(std::vector<WindowKey>& sessions, std::int64_t time) const {
    bool isOutside = true;
    std::erase_if(sessions, [&](const WindowKey& session) {
      const auto& [key, first, last] = session;
      isOutside &= !isClosed(last) || time > last;
      return isClosed(last);
    });
    return isOutside;
  }

  std::int64_t lostUpTo(const std::string& key) const {
    return lostThrough.contains(key) ? lostThrough.at(key) : -1000;
  }

  bool isWhole(const WindowKey& window) const {
    const auto& [key, start, end] = window;
    return advance > 0 ? end > cutoff : end + size >= cutoff && start > lostUpTo(key);
  }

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
  std::map<std::string, std::int64_t> keptFrom = {};  ///< as of the last commit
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
      if (replaces) fold.foldAgain(key, row.time, rows);
      if (!replaces && row.tick) fold.add(key, *row.tick);
    }
    dropTrimmed();
  }

  bool retract(const std::string& key, const Tick& tick) {
    Rows& rows = history[key];
    const auto found =
        std::ranges::find(rows.rbegin(), rows.rend(), std::optional(tick), &Row::tick);
    if (found == rows.rend()) return false;
    rows.erase(std::prev(found.base()));
    if (current.contains(key) && current[key] == tick)
      setCurrent(key, rows.empty() ? std::nullopt : rows.back().tick);
    for (WindowModel& fold : folds) fold.foldAgain(key, tick.time, rows);
    return true;
  }

  void trim(std::int64_t wanted) {
    cutoff = std::max(cutoff, wanted);
    for (WindowModel& fold : folds) fold.cutoff = cutoff;
  }

  void commit() {
    for (const char* key : {"a", "b", "c"}) {
      keptFrom[key] = cutoff;
      for (const WindowModel& fold : folds)
        keptFrom[key] = std::min(keptFrom[key], fold.keptFrom(key));
    }
    dropTrimmed();
  }

  void purge(const std::string& key) {
    history.erase(key);
    current.erase(key);
    for (WindowModel& fold : folds) {
      fold.lostThrough.erase(key);
      std::erase_if(fold.totals,
                    [&](const auto& window) { return std::get<0>(window.first) == key; });
    }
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
  void dropTrimmed() {
    for (const auto& [key, from] : keptFrom) {
      Rows& rows = history[key];
      while (rows.size() > 1 && rows[1].time < from) rows.erase(rows.begin());
    }
  }

  void setCurrent(const std::string& key, const std::optional<Tick>& tick) {
    current.erase(key);
    if (tick) current[key] = *tick;
  }
};

}  // namespace rangeline::testing::time_model
