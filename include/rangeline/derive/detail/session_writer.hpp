#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/derive/detail/timed_fold.hpp"

namespace rangeline::detail {

/// Keeps a total for each session of each key. It holds one session of a key at a time, since rows
/// that come in order extend the same one.
///
/// A session that grows leaves a deleted key behind in each commit, and a search of the target
/// would step over them all. So the fold has an entry for each key, with the span of its *newest*
/// session. That may since have been deleted, but no other starts later.
class SessionWriter final : public TimedFold {
 public:
  SessionWriter(FoldParts parts, const WindowPlan& plan) : TimedFold(std::move(parts), plan) {}

 private:
  struct Held {
    Bucket span;
    std::optional<Bucket> stored;  ///< the span under which the target has it
    /// The start of the key's next session, or nothing if it has none. It may be too low.
    std::optional<Ordinal> next;
  };

  struct Newest {
    std::optional<Bucket> span;  ///< none if the key has had no session
    bool isChanged = false;
  };

  absl::StatusOr<bool> add(const SourceChange& change, Ordinal time) override {
    RANGELINE_DETAIL_ASSIGN(const std::size_t number, numberOf(change.key));
    std::optional<Held>& held = held_[number];
    if (held && extendsAlone(*held, time)) {
      if (isClosed(std::max(held->span.last, time))) return false;
      held->span.last = std::max(held->span.last, time);
    } else {
      RANGELINE_DETAIL_TRY(release(number));
      RANGELINE_DETAIL_TRY(holdMerged(number, time));
      if (!held) return false;
    }
    fold_.totals->add(number);
    return true;
  }

  /// Replaces the session that holds `time` with the sessions of its remaining rows.
  absl::StatusOr<bool> foldAgain(std::string_view key, Ordinal time) override {
    RANGELINE_DETAIL_ASSIGN(const std::size_t number, numberOf(key));
    RANGELINE_DETAIL_TRY(release(number));
    RANGELINE_DETAIL_ASSIGN(const auto old, findSession(number, time, Side::kAtOrBefore));
    if (!old || old->last < time || isClosed(old->last) || isBelowCutoff(old->first)) return false;
    // A session whose span stays is written over, so that subscribers see no delete.
    bool keepsSpan = false;
    std::optional<Held>& held = held_[number];
    const auto addRows = [&](Run rows) -> absl::Status {
      while (!rows.empty()) {
        const Ordinal at = edges_.ordinalOf(rows.place(0));
        if (!held || !isWithinGap(held->span.last, at)) {
          RANGELINE_DETAIL_TRY(release(number));
          RANGELINE_DETAIL_TRY(fold_.totals->load(number, nullptr));
          held = Held{{at, at}, {}, {}};
        }
        held->span.last = at;
        keepsSpan = held->span == *old;
        RANGELINE_DETAIL_TRY(fold_.totals->addRows(number, rows.take(1)));
      }
      return absl::OkStatus();
    };
    RANGELINE_DETAIL_TRY(openRows(key, *old).forEachRun(addRows));
    RANGELINE_DETAIL_TRY(release(number));
    if (!keepsSpan) RANGELINE_DETAIL_TRY(erase(key, *old));
    return true;
  }

  absl::Status writeTotals() override {
    for (std::size_t number = 0; number < held_.size(); ++number) {
      RANGELINE_DETAIL_TRY(release(number));
      if (const Newest& newest = newest_[number]; newest.isChanged)
        fold_.entries().write(entryOf(fold_.held.keyAt(number)), keyOf({}, *newest.span));
    }
    held_.clear();
    newest_.clear();
    return absl::OkStatus();
  }

  void notePurge(std::string_view key) override { fold_.entries().write(entryOf(key), {}); }

  static std::string entryOf(std::string_view key) { return std::string("s").append(key); }

  absl::StatusOr<std::size_t> numberOf(std::string_view key) {
    const std::size_t number = fold_.held.insert(key);
    if (number < held_.size()) return number;
    held_.emplace_back();
    newest_.emplace_back();
    RANGELINE_DETAIL_ASSIGN(const auto entry, fold_.entries().get(entryOf(key)));
    if (entry) {
      RANGELINE_DETAIL_ASSIGN(newest_[number].span, decodeSpan(*entry));
    }
    return number;
  }

  bool isWithinGap(Ordinal earlier, Ordinal later) const {
    return later <= edges_.moved(earlier, rule().length, /*isDown=*/false);
  }

  bool isClosed(Ordinal last) const {
    return closeTime() && last < edges_.moved(*closeTime(), rule().length, /*isDown=*/true);
  }

  /// Whether a row at `time` joins `held` and no other session.
  bool extendsAlone(const Held& held, Ordinal time) const {
    if (time <= held.span.last) return time >= held.span.first;
    return isWithinGap(held.span.last, time) && !(held.next && isWithinGap(time, *held.next));
  }

  /// Holds the session that a row at `time` makes with its neighbours, unless that is closed.
  absl::Status holdMerged(std::size_t number, Ordinal time) {
    const std::string_view key = fold_.held.keyAt(number);
    RANGELINE_DETAIL_ASSIGN(auto before, findSession(number, time, Side::kAtOrBefore));
    RANGELINE_DETAIL_ASSIGN(auto after, findSession(number, time, Side::kAfter));
    Held merged{{time, time}, {}, after ? std::optional(after->first) : std::nullopt};
    if (before && !isWithinGap(before->last, time)) before.reset();
    if (after && !isWithinGap(time, after->first)) after.reset();
    if (before) merged.span = {before->first, std::max(before->last, time)};
    if (after) merged.span.last = after->last;
    if (isClosed(merged.span.last)) return absl::OkStatus();

    merged.stored = before ? before : after;
    const Column* total = nullptr;
    if (merged.stored) {
      RANGELINE_DETAIL_ASSIGN(total, fold_.target->find(keyOf(key, *merged.stored)));
    }
    RANGELINE_DETAIL_TRY(fold_.totals->load(number, total));
    if (before && after) {
      RANGELINE_DETAIL_ASSIGN(total, fold_.target->find(keyOf(key, *after)));
      if (total == nullptr) return damaged("a session");
      RANGELINE_DETAIL_TRY(fold_.totals->merge(number, total));
      RANGELINE_DETAIL_TRY(erase(key, *after));
    }
    held_[number] = merged;
    return absl::OkStatus();
  }

  /// Writes the session that is held of a key, if any, in the place of the one that it grew from.
  absl::Status release(std::size_t number) {
    const std::optional<Held> held = std::exchange(held_[number], std::nullopt);
    if (!held) return absl::OkStatus();
    const std::string_view key = fold_.held.keyAt(number);
    if (held->stored && held->stored != held->span) RANGELINE_DETAIL_TRY(erase(key, *held->stored));
    Newest& newest = newest_[number];
    if (!newest.span || (held->span.last >= newest.span->first && newest.span != held->span))
      newest = {held->span, true};
    return fold_.write(number, keyOf(key, held->span));
  }

  enum class Side : bool { kAtOrBefore, kAfter };

  /// The key's nearest session that starts on that side of `time`.
  absl::StatusOr<std::optional<Bucket>> findSession(std::size_t number, Ordinal time,
                                                    Side side) const {
    const std::string_view key = fold_.held.keyAt(number);
    const std::optional<Bucket>& newest = newest_[number].span;
    if (!newest || time >= newest->first) {
      if (!newest || side == Side::kAfter) return std::nullopt;
      RANGELINE_DETAIL_ASSIGN(const Column* total, fold_.target->find(keyOf(key, *newest)));
      if (total != nullptr) return newest;
    }
    Scan scan = windowsOf(key);
    std::string start = std::string(key) + edges_.encode(time);
    scan.order.descendingKeys = side == Side::kAtOrBefore;
    side == Side::kAfter ? scan.keys.startAfter(std::move(start))
                         : scan.keys.endAt(std::move(start));
    RowStream sessions(fold_.target->open(std::move(scan)), nullptr);
    RANGELINE_DETAIL_TRY(sessions.next());
    if (sessions.run().empty()) return std::nullopt;
    return decodeSpan(sessions.run().key.substr(key.size()));
  }

  absl::StatusOr<std::optional<Bucket>> decodeSpan(std::string_view ends) const {
    if (ends.size() != 2 * edges_.bytes()) return damaged("the span of a session");
    return Bucket{edges_.ordinalOf(placeBefore(ends.substr(0, edges_.bytes()))),
                  edges_.ordinalOf(placeBefore(ends.substr(edges_.bytes())))};
  }

  std::string keyOf(std::string_view key, const Bucket& span) const {
    return std::string(key) + edges_.encode(span.first) + edges_.encode(span.last);
  }

  absl::Status erase(std::string_view key, const Bucket& span) const {
    return fold_.target->erase(keyOf(key, span), /*isPurge=*/false);
  }

  std::vector<std::optional<Held>> held_;  ///< by the numbers of the source's keys
  std::vector<Newest> newest_;             ///< likewise
};

}  // namespace rangeline::detail
