#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>
#include "rangeline/derive/detail/timed_fold.hpp"

namespace rangeline::detail {

/// Keeps a total for each session of each key. It holds one session of a key at a time, since rows
/// that come in order extend the same one.
///
/// A session that grows leaves a deleted key behind in each commit, and a search of the target
/// would step over them all. So the fold has an entry for each key, with the span of its *newest*
/// session. That may since have been deleted, but no other starts later. A key that has expired, or
/// whose sessions a fill has kept, may have sessions and no entry.
class SessionWriter final : public TimedFold {
 public:
  SessionWriter(FoldParts parts, const WindowPlan& plan) : TimedFold(std::move(parts), plan) {}

 private:
  struct Held {
    Bucket span;
    std::optional<Bucket> stored;  ///< the span under which the target has it
    /// The start of the key's next session, or nothing if it has none. It may be too low.
    std::optional<Ordinal> next;
    bool isStale = false;
  };

  struct Newest {
    std::optional<Bucket> span;  ///< none if the key has had no session
    /// The sessions that start at or before this time have lost some of their rows.
    std::optional<Ordinal> lostThrough;
    bool isChanged = false;
  };

  absl::StatusOr<bool> add(const SourceChange& change, Ordinal time) override {
    RANGELINE_DETAIL_ASSIGN(const std::size_t number, numberOf(change.key));
    std::optional<Held>& held = held_[number];
    // A fill keeps such a session, which has the row already.
    if (change.isFill() && newest_[number].lostThrough >= time) return true;
    if (held && extendsAlone(*held, time)) {
      if (isClosed(std::max(held->span.last, time))) return false;
      held->span.last = std::max(held->span.last, time);
    } else {
      RANGELINE_DETAIL_TRY(release(number));
      RANGELINE_DETAIL_TRY(holdMerged(number, time));
      if (!held) return false;
    }
    if (!held->isStale) fold_.totals->add(number);
    return true;
  }

  /// Corrects the span of the session that holds `time` from the rows on either side, and leaves
  /// its total stale.
  absl::StatusOr<bool> foldAgain(std::string_view key, Ordinal time) override {
    RANGELINE_DETAIL_ASSIGN(const std::size_t number, numberOf(key));
    RANGELINE_DETAIL_ASSIGN(const std::optional<Bucket> span, sessionAt(number, time));
    if (!span || isClosed(span->last)) return false;
    RANGELINE_DETAIL_ASSIGN(const bool canFold, isWhole(number, *span));
    if (!canFold) return false;
    RANGELINE_DETAIL_ASSIGN(const auto earlier,
                            firstRow(key, {span->first, time}, /*backward=*/true));
    RANGELINE_DETAIL_ASSIGN(const auto later,
                            firstRow(key, {time, span->last}, /*backward=*/false));
    const bool keepsSpan = earlier && later && isWithinGap(*earlier, *later);

    std::optional<Held>& held = held_[number];
    noteStale(*span);
    if (!held || held->span != *span) {
      if (keepsSpan) {
        stale_.insert({number, span->first, span->last});
        return true;
      }
      RANGELINE_DETAIL_TRY(release(number));
      takeStale(number, *span);
      held = Held{*span, span, span->last};
    }
    held->isStale = true;
    if (keepsSpan) return true;
    if (earlier && later) {
      RANGELINE_DETAIL_TRY(split(number, {span->first, *earlier}, {*later, span->last}));
    } else if (earlier || later) {
      (earlier ? held->span.last : held->span.first) = earlier ? *earlier : *later;
    } else {
      RANGELINE_DETAIL_TRY(release(number));
    }
    if (held) noteStale(held->span);
    return true;
  }

  /// Writes the shorter part of the held session and keeps the longer, so that however many splits
  /// there are, a row is read only a few times.
  absl::Status split(std::size_t number, const Bucket& earlier, const Bucket& later) {
    std::optional<Held>& held = held_[number];
    const bool keepsLater = later.last - later.first > earlier.last - earlier.first;
    const Held kept{keepsLater ? later : earlier, {}, keepsLater ? held->next : later.first, true};
    held->span = keepsLater ? earlier : later;
    RANGELINE_DETAIL_TRY(release(number));
    held = kept;
    return absl::OkStatus();
  }

  absl::Status writeTotals() override {
    for (std::size_t number = 0; number < held_.size(); ++number)
      RANGELINE_DETAIL_TRY(release(number));
    for (const auto& [number, first, last] : std::exchange(stale_, {}))
      RANGELINE_DETAIL_TRY(refresh(number, {first, last}));
    for (std::size_t number = 0; number < held_.size(); ++number) {
      const Newest& newest = newest_[number];
      if (!newest.isChanged || !newest.span) continue;
      if (newest.lostThrough) fold_.source->needFoldFormat();
      const std::string lost = newest.lostThrough ? edges_.encode(*newest.lostThrough) : "";
      fold_.entries().write(entryOf(fold_.held.keyAt(number)), keys_.keyOf(lost, *newest.span));
    }
    held_.clear();
    newest_.clear();
    return absl::OkStatus();
  }

  void forgetKey(std::string_view key) override { fold_.entries().write(entryOf(key), {}); }

  absl::Status noteExpired(std::string_view key, Ordinal /*last*/) override {
    forgetKey(key);
    return absl::OkStatus();
  }

  static std::string entryOf(std::string_view key) { return std::string("s").append(key); }

  absl::StatusOr<std::size_t> numberOf(std::string_view key) {
    const std::size_t number = fold_.held.insert(key);
    if (number < held_.size()) return number;
    held_.emplace_back();
    newest_.emplace_back();
    RANGELINE_DETAIL_ASSIGN(const auto entry, fold_.entries().get(entryOf(key)));
    Newest& newest = newest_[number];
    if (entry) {
      RANGELINE_DETAIL_ASSIGN(newest.span, keys_.endsOf(*entry));
      if (entry->size() > 2 * edges_.bytes()) newest.lostThrough = keys_.timeOf(*entry);
      return number;
    }
    RANGELINE_DETAIL_ASSIGN(const std::string_view whole, wholeFrom());
    if (whole.empty() && !fold_.source->hasExpired()) return number;
    RANGELINE_DETAIL_ASSIGN(
        newest.span, windows_.findNearest(key, edges_.valuesIn({})->last, Side::kAtOrBefore));
    if (newest.span) newest = {newest.span, newest.span->last, true};
    return number;
  }

  /// Whether the source has all the rows of a key's session.
  absl::StatusOr<bool> isWhole(std::size_t number, const Bucket& span) {
    if (newest_[number].lostThrough >= span.first) return false;
    return isUntrimmed(span);
  }

  /// Whether a key's session that is stored can no longer change, though its partition's later rows
  /// may be near it.
  absl::StatusOr<bool> isFinal(std::string_view key, const Bucket& span) {
    if (!rule().isWhenClosed || isClosed(span.last)) return rule().isWhenClosed;
    RANGELINE_DETAIL_ASSIGN(const Column* total, windows_.find(keyOf(key, span)));
    return total == nullptr;
  }

  bool isWithinGap(Ordinal earlier, Ordinal later) const {
    return later <= edges_.moved(earlier, rule().length, /*isDown=*/false);
  }

  /// Whether a row at `time` joins `held` and no other session.
  bool extendsAlone(const Held& held, Ordinal time) const {
    if (rule().isWhenClosed && isClosed(held.span.last)) return false;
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
    for (std::optional<Bucket>* near : {&before, &after}) {
      RANGELINE_DETAIL_ASSIGN(const bool staysApart, *near ? isFinal(key, **near) : false);
      if (staysApart && (*near)->holds(time)) return absl::OkStatus();
      if (staysApart) near->reset();
    }
    if (before) merged.span = {before->first, std::max(before->last, time)};
    if (after) merged.span.last = after->last;
    if (isClosed(merged.span.last)) return absl::OkStatus();

    for (const std::optional<Bucket>& span : {before, after}) {
      if (!span) continue;
      RANGELINE_DETAIL_TRY(noteLoss(number, *span));
      if (!takeStale(number, *span)) continue;
      // The source has the row already, so a total that was read now would count it twice.
      merged.isStale |= span->holds(time);
      if (!span->holds(time)) RANGELINE_DETAIL_TRY(refresh(number, *span));
    }

    merged.stored = before ? before : after;
    const Column* total = nullptr;
    if (merged.stored) {
      RANGELINE_DETAIL_ASSIGN(total, windows_.find(keyOf(key, *merged.stored)));
    }
    RANGELINE_DETAIL_TRY(fold_.totals->load(number, total));
    if (before && after) {
      RANGELINE_DETAIL_ASSIGN(total, windows_.find(keyOf(key, *after)));
      if (total == nullptr) return damaged("a session");
      RANGELINE_DETAIL_TRY(fold_.totals->merge(number, total));
      RANGELINE_DETAIL_TRY(windows_.erase(keyOf(key, *after)));
    }
    held_[number] = merged;
    return absl::OkStatus();
  }

  /// A session that lies below the cutoff has lost its rows, also once it has grown past that.
  absl::Status noteLoss(std::size_t number, const Bucket& span) {
    if (retention().cutoff.empty()) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(const bool hasAllRows, isWhole(number, span));
    Newest& newest = newest_[number];
    if (!hasAllRows && newest.lostThrough < span.last) newest = {newest.span, span.last, true};
    return absl::OkStatus();
  }

  /// Writes the session that is held of a key, if any, in the place of the one that it grew from.
  absl::Status release(std::size_t number) {
    const std::optional<Held> held = std::exchange(held_[number], std::nullopt);
    if (!held) return absl::OkStatus();
    const std::string_view key = fold_.held.keyAt(number);
    bool hasRows = true;
    if (held->isStale) {
      RANGELINE_DETAIL_ASSIGN(hasRows, foldRows(number, key, held->span));
    }
    std::string dormantCells;
    if (held->stored && (held->stored != held->span || !hasRows)) {
      RANGELINE_DETAIL_ASSIGN(dormantCells, windows_.dormantCellsOf(keyOf(key, *held->stored)));
      RANGELINE_DETAIL_TRY(windows_.erase(keyOf(key, *held->stored)));
    }
    if (!hasRows) return absl::OkStatus();
    Newest& newest = newest_[number];
    if (!newest.span || (held->span.last >= newest.span->first && newest.span != held->span))
      newest = {held->span, newest.lostThrough, true};
    return windows_.write(number, keyOf(key, held->span), held->stored == held->span,
                          std::move(dormantCells));
  }

  /// Writes anew a stale session of a key of which none is held.
  absl::Status refresh(std::size_t number, const Bucket& span) {
    held_[number] = Held{span, span, {}, true};
    return release(number);
  }

  /// Whether a session that is not held was stale. It is then up to the caller.
  bool takeStale(std::size_t number, const Bucket& span) {
    return stale_.erase({number, span.first, span.last}) > 0;
  }

  /// The key's nearest session in the target that starts on that side of `time`.
  absl::StatusOr<std::optional<Bucket>> findSession(std::size_t number, Ordinal time, Side side) {
    const std::string_view key = fold_.held.keyAt(number);
    const std::optional<Bucket>& newest = newest_[number].span;
    if (!newest || time >= newest->first) {
      if (!newest || side == Side::kAfter) return std::nullopt;
      RANGELINE_DETAIL_ASSIGN(const Column* total, windows_.find(keyOf(key, *newest)));
      RANGELINE_DETAIL_ASSIGN(const bool exists,
                              total != nullptr ? true : windows_.isFinal(keyOf(key, *newest)));
      if (exists) return newest;
    }
    return windows_.findNearest(key, time, side,
                                edges_.moved(time, rule().length, /*isDown=*/true));
  }

  /// The key's session that holds `time`, whether that is the held one or not, unless it is final.
  absl::StatusOr<std::optional<Bucket>> sessionAt(std::size_t number, Ordinal time) {
    const std::optional<Held>& held = held_[number];
    if (held && held->span.holds(time)) return held->span;
    RANGELINE_DETAIL_ASSIGN(const auto found, findSession(number, time, Side::kAtOrBefore));
    if (!found || !found->holds(time) || (held && held->stored == found)) return std::nullopt;
    RANGELINE_DETAIL_ASSIGN(const bool staysAsItIs, isFinal(fold_.held.keyAt(number), *found));
    return staysAsItIs ? std::nullopt : found;
  }

  /// The time of the first or last of the source's rows of `key` within `span`.
  absl::StatusOr<std::optional<Ordinal>> firstRow(std::string_view key, const Bucket& span,
                                                  bool backward) const {
    RowStream rows = openRows(key, span, backward);
    RANGELINE_DETAIL_TRY(rows.next());
    if (rows.run().empty()) return std::nullopt;
    return edges_.ordinalOf(rows.run().place(0));
  }

  std::string keyOf(std::string_view key, const Bucket& span) const {
    return keys_.keyOf(key, span);
  }

  std::vector<std::optional<Held>> held_;  ///< by the numbers of the source's keys
  std::vector<Newest> newest_;             ///< likewise
  /// The stale sessions that are not held: the number of the key, and the span.
  std::set<std::tuple<std::size_t, Ordinal, Ordinal>> stale_;
};

}  // namespace rangeline::detail
