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
    return fold_.isFull() ? flush() : absl::OkStatus();
  }

  absl::Status flush() final {
    if (std::exchange(isStreamTimeRaised_, false))
      fold_.entries().write(kStreamTimeKey, edges_.encode(*streamTime_));
    RANGELINE_DETAIL_TRY(writeTotals());
    fold_.held = {};
    return absl::OkStatus();
  }

 protected:
  /// `plan` must outlive it.
  TimedFold(FoldParts parts, const WindowPlan& plan)
      : fold_(std::move(parts)), edges_(plan.rule->starts), plan_(&plan) {}

  // These two return false if the row has come too late to change any window.
  virtual absl::StatusOr<bool> add(const SourceChange& change, Ordinal time) = 0;
  virtual absl::StatusOr<bool> foldAgain(std::string_view key, Ordinal time) = 0;

  /// Writes and forgets the totals that are held.
  virtual absl::Status writeTotals() = 0;
  /// Deletes any entry that the fold keeps for a key whose windows are all being deleted.
  virtual void notePurge(std::string_view /*key*/) {}

  const WindowRule& rule() const { return *plan_->rule; }

  /// The stream time less the grace, or nothing if no window ever closes.
  const std::optional<Ordinal>& closeTime() const { return closeTime_; }

  bool isBelowCutoff(Ordinal time) const {
    const std::string_view cutoff = fold_.source->cutoffOf(plan_->index->name);
    return !cutoff.empty() && edges_.encode(time) < cutoff;
  }

  /// The source's rows of `key` within `span`, in ascending order.
  RowStream openRows(std::string_view key, const Bucket& span) const {
    Scan scan;
    scan.index = plan_->index;
    scan.keyList.emplace().emplace_back(key);
    scan.range.startAt(edges_.encode(span.first));
    scan.range.endAt(edges_.encode(span.last));
    return {fold_.source->open(std::move(scan)), nullptr};
  }

  /// A scan of the target's windows of `key`.
  static Scan windowsOf(std::string_view key) {
    Scan scan;
    scan.keys.startAt(std::string(key));
    scan.keys.endAt(std::string(key));
    return scan;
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

  absl::Status eraseWindows(const SourceChange& change) {
    RANGELINE_DETAIL_TRY(flush());
    notePurge(change.key);
    std::vector<std::string> keys;
    RANGELINE_DETAIL_TRY(RowStream(fold_.target->open(windowsOf(change.key)), nullptr)
                             .forEachRun([&](const Run& window) {
                               keys.emplace_back(window.key);
                               return absl::OkStatus();
                             }));
    for (const std::string& key : keys)
      RANGELINE_DETAIL_TRY(fold_.target->erase(key, change.isPurge));
    return absl::OkStatus();
  }

  const WindowPlan* plan_;
  std::optional<Ordinal> streamTime_;  ///< the greatest time that the fold has seen, once read
  std::optional<Ordinal> closeTime_;
  bool isStreamTimeRaised_ = false;
};

}  // namespace rangeline::detail
