#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/derive/detail/fold_clock.hpp"
#include "rangeline/derive/detail/fold_parts.hpp"
#include "rangeline/derive/detail/window_keys.hpp"
#include "rangeline/derive/detail/window_store.hpp"
#include "rangeline/engine/boundary/clocks.hpp"
#include "rangeline/engine/boundary/fold_memory.hpp"
#include "rangeline/engine/boundary/open_windows.hpp"
#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/query/detail/buckets/bucket_edges.hpp"

namespace rangeline::detail {

/// What windows and sessions share: the clocks, closing, the cutoff, and reading the source's rows.
class TimedFold : public FoldWriter {
  using Rows = SourceChange::Rows;

 public:
  absl::Status prepare(const SourceChange& change) final {
    if (change.rows != Rows::kAdded && change.rows != Rows::kReplaced) return absl::OkStatus();
    const Ordinal time = keys_.timeOf(change.range);
    isFill_ = change.isFill();
    if (rule().grace) {
      RANGELINE_DETAIL_TRY(load());
      if (!clock_.tick(fold_.memory->clocks, change.origin, time) && !isFill_)
        fold_.source->countLeap();
      // A correction by hand must not reopen what the partitions have closed.
      const std::string_view streamTime = fold_.memory->clocks.streamTime();
      const bool isByHand =
          change.origin == nullptr && change.rows == Rows::kReplaced && !streamTime.empty();
      closedForAll_ = isByHand ? clock_.closedBelow(keys_.timeOf(streamTime)) : 0;
    }
    // The source also takes rows that a window refuses, so a stale one is read before that.
    if (!staleEnds_ || time > staleEnds_->last) return absl::OkStatus();
    return isClosed(staleEnds_->first) || liesBelowCutoff(staleEnds_->first) ? flush()
                                                                             : absl::OkStatus();
  }

  absl::Status apply(const SourceChange& change) final {
    if (change.rows == Rows::kUnchanged) return absl::OkStatus();
    if (change.rows == Rows::kPurged) {
      RANGELINE_DETAIL_TRY(flush());
      forgetKey(change.key);
      return windows_.eraseAll(change.key, change.isPurge);
    }
    const Ordinal time = keys_.timeOf(change.range);
    if (change.rows == Rows::kExpired) return noteExpired(change.key, time);
    RANGELINE_DETAIL_ASSIGN(const bool counts, change.rows == Rows::kAdded
                                                   ? add(change, time)
                                                   : foldAgain(change.key, time));
    if (!counts) fold_.source->countLate();
    return fold_.isFull() ? flush() : absl::OkStatus();
  }

  absl::Status flush() final {
    // The clock of format 2 must be shared out before the position moves on.
    if (rule().grace) RANGELINE_DETAIL_TRY(load());
    clock_.release();
    if (isLoaded_ && fold_.memory->clocks.write(fold_.entries())) fold_.source->needFoldFormat();
    RANGELINE_DETAIL_TRY(writeTotals());
    fold_.held = {};
    staleEnds_.reset();
    return absl::OkStatus();
  }

  absl::StatusOr<bool> close() final {
    const std::string_view streamTime = fold_.memory->clocks.streamTime();
    if (!rule().isWhenClosed) return false;
    RANGELINE_DETAIL_ASSIGN(const bool mustGoOn, windows_.withdrawAdopted());
    if (mustGoOn || streamTime.empty()) return mustGoOn;
    std::string end = edges_.encode(clock_.closedBelow(keys_.timeOf(streamTime)));
    // A session ends with its last range value, and any other window just after it.
    if (!rule().isOfSessions()) end += '\0';
    return windows_.close(end);
  }

  absl::StatusOr<Clocks*> editClocks() final {
    RANGELINE_DETAIL_TRY(load());
    clock_.release();
    return &fold_.memory->clocks;
  }

  absl::Status adopt(std::string_view window, const Column* total) final {
    RANGELINE_DETAIL_TRY(fold_.totals->load(0, total));
    return windows_.adopt(window, fold_.target->dormantCellsOf(total));
  }

  void noteCommitted() final { fold_.memory->isCurrent |= isLoaded_; }

 protected:
  /// `plan` must outlive it.
  TimedFold(FoldParts parts, const WindowPlan& plan)
      : fold_(std::move(parts)),
        edges_(plan.rule->starts),
        windows_(fold_, *plan.rule, edges_),
        plan_(&plan),
        clock_(*plan.rule, edges_) {}

  // These two return false if the row has come too late for any of its windows.
  virtual absl::StatusOr<bool> add(const SourceChange& change, Ordinal time) = 0;
  virtual absl::StatusOr<bool> foldAgain(std::string_view key, Ordinal time) = 0;

  /// Writes and forgets the totals that are held.
  virtual absl::Status writeTotals() = 0;

  /// Deletes any entry that the fold keeps for a key that has lost all its rows.
  virtual void forgetKey(std::string_view /*key*/) {}

  /// Sees to it that no window is folded again without the key's rows, which end at `last`.
  virtual absl::Status noteExpired(std::string_view key, Ordinal last) = 0;

  const WindowRule& rule() const { return *plan_->rule; }
  const Retention& retention() const { return fold_.source->retentionOf(plan_->index->name); }

  /// Whether a window whose last range value is `last` takes no row from the present partition. A
  /// fill reads key by key, so none is closed for that.
  bool isClosed(Ordinal last) const {
    return !isFill_ && (clock_.hasClosed(last) || last < closedForAll_);
  }

  /// Says that a window is *stale*: the flush is to fold it again from the source's rows, so that
  /// many corrections cost one reading.
  void noteStale(const Bucket& span) {
    const Bucket ends = staleEnds_.value_or(Bucket{span.last, span.last});
    staleEnds_ = {std::min(ends.first, span.last), std::max(ends.last, span.last)};
  }

  /// See `kWholeFromKey`. Without that entry, no row below the cutoff has been kept.
  absl::StatusOr<std::string_view> wholeFrom() {
    if (!wholeFrom_) {
      RANGELINE_DETAIL_ASSIGN(const auto stored, fold_.entries().get(kWholeFromKey));
      wholeFrom_ = std::max<std::string_view>(stored ? *stored : retention().cutoff,
                                              retention().lostInGaps());
    }
    return std::string_view(*wholeFrom_);
  }

  /// Whether no row from the cutoff on would join a window whose last range value is `last`.
  bool liesBelowCutoff(Ordinal last) const {
    if (rule().isOfSessions()) last = edges_.moved(last, rule().length, /*isDown=*/false);
    return edges_.encode(last) < retention().cutoff;
  }

  /// Whether trimming has left all the rows of a window.
  absl::StatusOr<bool> isUntrimmed(const Bucket& span) {
    RANGELINE_DETAIL_ASSIGN(const std::string_view whole, wholeFrom());
    return edges_.encode(span.first) >= whole && !liesBelowCutoff(span.last);
  }

  /// The source's rows of `key` within `span`, with those that are kept below the cutoff.
  RowStream openRows(std::string_view key, const Bucket& span, bool backward = false) const {
    Scan scan;
    scan.index = plan_->index;
    scan.reading = Reading::kStored;
    scan.keyList.emplace().emplace_back(key);
    scan.order.descendingRange = backward;
    scan.range.startAt(edges_.encode(span.first));
    scan.range.endAt(edges_.encode(span.last));
    return {fold_.source->open(std::move(scan)), nullptr};
  }

  /// Sets a total to that of the source's rows of `key` within `span`, and says if there are any.
  absl::StatusOr<bool> foldRows(std::size_t total, std::string_view key, const Bucket& span) const {
    bool hasRows = false;
    RANGELINE_DETAIL_TRY(fold_.totals->load(total, nullptr));
    RANGELINE_DETAIL_TRY(openRows(key, span).forEachRun([&](const Run& rows) {
      hasRows = true;
      return fold_.totals->addRows(total, rows);
    }));
    return hasRows;
  }

  FoldParts fold_;
  BucketEdges edges_;
  WindowKeys keys_{edges_};
  WindowStore windows_;

 private:
  /// Takes the fold's memory for this commit.
  absl::Status load() {
    FoldMemory& memory = *fold_.memory;
    if (!isLoaded_ && !std::exchange(memory.isCurrent, false)) {
      RANGELINE_DETAIL_ASSIGN(memory.clocks,
                              Clocks::read(fold_.entries(), fold_.source->offsets()));
      memory.firstOpen = OpenWindows::kFirst;
      memory.mayHaveAdopted = true;
    }
    isLoaded_ = true;
    return absl::OkStatus();
  }

  const WindowPlan* plan_;
  FoldClock clock_;
  std::optional<Bucket> staleEnds_;  ///< the least and greatest last value of a stale window
  std::optional<std::string> wholeFrom_;
  Ordinal closedForAll_ = 0;
  bool isLoaded_ = false;
  bool isFill_ = false;
};

}  // namespace rangeline::detail
