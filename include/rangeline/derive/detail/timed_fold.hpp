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
#include "rangeline/base/limits.hpp"
#include "rangeline/derive/detail/fold_parts.hpp"
#include "rangeline/query/detail/bucket_edges.hpp"

namespace rangeline::detail {

/// What windows and sessions share: the stream time and the grace, the cutoff, purges, and reading
/// the source's rows. A target's key is the source's key, and then two encoded range values.
class TimedFold : public FoldWriter {
 public:
  absl::Status apply(const SourceChange& change) final {
    using Rows = SourceChange::Rows;
    if (change.rows == Rows::kUnchanged) return absl::OkStatus();
    if (change.rows == Rows::kPurged) return eraseWindows(change);
    const Ordinal time = edges_.ordinalOf(placeBefore(change.range));
    if (rule().grace) RANGELINE_DETAIL_TRY(advanceStreamTime(time, change.isFill()));
    RANGELINE_DETAIL_ASSIGN(const bool counts, change.rows == Rows::kAdded
                                                   ? add(change, time)
                                                   : foldAgain(change.key, time));
    if (!counts) fold_.source->countLate();
    // The source goes on taking rows for a closed window, so a stale one is read before that.
    return fold_.isFull() || (staleUntil_ && isClosed(*staleUntil_)) ? flush() : absl::OkStatus();
  }

  absl::Status flush() final {
    if (std::exchange(isStreamTimeRaised_, false))
      fold_.entries().write(kStreamTimeKey, edges_.encode(*streamTime_));
    RANGELINE_DETAIL_TRY(writeTotals());
    fold_.held = {};
    staleUntil_.reset();
    return absl::OkStatus();
  }

 protected:
  /// `plan` must outlive it.
  TimedFold(FoldParts parts, const WindowPlan& plan)
      : fold_(std::move(parts)), edges_(plan.rule->starts), plan_(&plan) {}

  // These two return false if the row has come too late to change any window.
  virtual absl::StatusOr<bool> add(const SourceChange& change, Ordinal time) = 0;
  virtual absl::StatusOr<bool> foldAgain(std::string_view key, Ordinal time) = 0;

  /// Whether a window whose last range value is `last` no longer changes.
  virtual bool isClosed(Ordinal last) const = 0;

  /// Writes and forgets the totals that are held.
  virtual absl::Status writeTotals() = 0;
  /// Deletes any entry that the fold keeps for a key whose windows are all being deleted.
  virtual void notePurge(std::string_view /*key*/) {}

  const WindowRule& rule() const { return *plan_->rule; }

  /// The stream time less the grace, or nothing if no window ever closes.
  const std::optional<Ordinal>& closeTime() const { return closeTime_; }

  /// Says that a window is *stale*: the flush is to fold it again from the source's rows, so that
  /// many corrections cost one reading.
  void noteStale(const Bucket& span) {
    staleUntil_ = std::min(staleUntil_.value_or(span.last), span.last);
  }

  bool isBelowCutoff(Ordinal time) const {
    const std::string_view cutoff = fold_.source->cutoffOf(plan_->index->name);
    return !cutoff.empty() && edges_.encode(time) < cutoff;
  }

  /// The source's rows of `key` within `span`.
  RowStream openRows(std::string_view key, const Bucket& span, bool backward = false) const {
    Scan scan;
    scan.index = plan_->index;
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

  enum class Side : bool { kAtOrBefore, kAfter };

  /// The two ends of the key's nearest window in the target that starts on that side of `time`.
  absl::StatusOr<std::optional<Bucket>> findWindow(std::string_view key, Ordinal time,
                                                   Side side) const {
    Scan scan = windowsOf(key);
    std::string start = std::string(key) + edges_.encode(time);
    scan.order.descendingKeys = side == Side::kAtOrBefore;
    side == Side::kAfter ? scan.keys.startAfter(std::move(start))
                         : scan.keys.endAt(std::move(start));
    RowStream windows(fold_.target->open(std::move(scan)), nullptr);
    RANGELINE_DETAIL_TRY(windows.next());
    if (windows.run().empty()) return std::nullopt;
    return decodeEnds(windows.run().key.substr(key.size()));
  }

  absl::StatusOr<std::optional<Bucket>> decodeEnds(std::string_view ends) const {
    if (ends.size() != 2 * edges_.bytes()) return damaged("the ends of a window");
    return Bucket{edges_.ordinalOf(placeBefore(ends.substr(0, edges_.bytes()))),
                  edges_.ordinalOf(placeBefore(ends.substr(edges_.bytes())))};
  }

  FoldParts fold_;
  BucketEdges edges_;

 private:
  static constexpr const char* kStreamTimeKey = "time";

  /// A fill reads key by key, so it closes no window.
  absl::Status advanceStreamTime(Ordinal time, bool isFill) {
    if (!streamTime_) {
      RANGELINE_DETAIL_ASSIGN(const auto stored, fold_.entries().get(kStreamTimeKey));
      if (stored && stored->size() != edges_.bytes()) return damaged("the stream time");
      streamTime_ = stored ? edges_.ordinalOf(placeBefore(*stored)) : time;
      isStreamTimeRaised_ = !stored;
    } else if (time <= *streamTime_) {
      return absl::OkStatus();
    }
    isStreamTimeRaised_ |= time > *streamTime_;
    streamTime_ = std::max(*streamTime_, time);
    if (!isFill) closeTime_ = edges_.moved(*streamTime_, *rule().grace, /*isDown=*/true);
    return absl::OkStatus();
  }

  /// A scan of the target's windows of `key`.
  static Scan windowsOf(std::string_view key) {
    Scan scan;
    scan.keys.startAt(std::string(key));
    scan.keys.endAt(std::string(key));
    return scan;
  }

  /// A purge takes only so many windows in its commit, and goes on with the others in steps. A
  /// delete takes them all, or else passes the limit on a batch.
  absl::Status eraseWindows(const SourceChange& change) {
    constexpr std::size_t kMostPurgedBytes = std::size_t{16} << 20;
    const std::size_t mostBytes = change.isPurge ? kMostPurgedBytes : kMaxBatchBytes;
    RANGELINE_DETAIL_TRY(flush());
    notePurge(change.key);
    std::vector<std::string> keys;
    {
      RowStream windows(fold_.target->open(windowsOf(change.key)), nullptr);
      for (std::size_t bytes = fold_.target->bytes();
           bytes <= mostBytes && windows.next().ok() && !windows.run().empty();)
        bytes += keys.emplace_back(windows.run().key).size();
      RANGELINE_DETAIL_TRY(windows.error());
    }
    for (const std::string& key : keys) {
      if (fold_.target->bytes() > mostBytes) break;
      RANGELINE_DETAIL_TRY(fold_.target->erase(key, change.isPurge));
    }
    return absl::OkStatus();
  }

  const WindowPlan* plan_;
  std::optional<Ordinal> streamTime_;  ///< the greatest time that the fold has seen, once read
  std::optional<Ordinal> closeTime_;
  std::optional<Ordinal> staleUntil_;  ///< the earliest end of a stale window
  bool isStreamTimeRaised_ = false;
};

}  // namespace rangeline::detail
