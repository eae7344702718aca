#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/recycled.hpp"
#include "rangeline/gateway/detail/gather/scatter.hpp"

namespace rangeline::detail {

/// Whether a write can move a key's rows from one side of a cursor to the other.
inline bool writesMoveKeys(const Scan& scan) {
  return scan.index && (!scan.isHistory() || (scan.order.byRange && scan.lastPerKey != kUnlimited));
}

inline absl::Status momentLost(std::string_view portion) {
  return failedPrecondition(
      "{} has changed since the last page, whose state is no longer held, so a key could come "
      "twice or not at all; start the query again",
      portion.empty() ? "the table" : portion);
}

/// `position` without its counts of writes, which hold only on the replica that made them.
inline Position offsetsOnly(const Position& position) {
  return Access::make<Position>(Progress{Access::internals(position).offsets, {}});
}

/// `bound`, which may be null, raised to the offsets of `reached`.
inline std::shared_ptr<const PositionBound> raisedTo(const PositionBound* bound,
                                                     const Position& reached) {
  PositionBound raised = bound != nullptr ? *bound : PositionBound();
  raised.position = raised.position.mergedWith(offsetsOnly(reached));
  return std::make_shared<const PositionBound>(std::move(raised));
}

/// One portion's rows, fetched a page at a time. Each page resumes after the last, on whichever
/// replica can serve it, and demands the offsets that the last had reached.
class PortionRows final : public RunSource, public Recycled<PortionRows> {
 public:
  /// `heldBytes` is shared by the portions of one request, and must outlive them.
  PortionRows(Call call, const PlannedPortion& portion, std::size_t number, std::size_t& heldBytes)
      : call_(std::move(call)), job_{portion, number, {}, {}}, heldBytes_(&heldBytes) {}

  Job& job() { return job_; }

  /// Who gave the page that is being read.
  const std::shared_ptr<const PageProvenance>& provenance() const { return provenance_; }

  /// Takes the reply to `job()`, and says how many bytes the request then holds.
  absl::StatusOr<std::size_t> load(Request::Served&& served) {
    Reply& reply = served.reply;
    Task& task = job_.task;
    if (!task.start.token.empty()) {
      if (provenance_ && !isSameMoment(reply.position, served.by->name))
        return momentLost(job_.portion.text);
      moment_ = reply.position;
      task.view = std::move(reply.view);
    }
    *heldBytes_ -= page_.memoryBytes();
    if (reply.copied.empty()) {
      RANGELINE_DETAIL_TRY(
          page_.load(std::move(reply.body), kinds(), task.scan.order.descendingRange));
    } else {
      page_.load(std::move(reply.copied));
    }
    next_ = 0;
    hasMore_ = reply.hasMore && !page_.runs().empty();
    if (hasMore_ && task.scan.lastPerKey != kUnlimited && !task.scan.order.byRange) endAtWholeKey();
    *heldBytes_ += page_.memoryBytes();
    const Offsets& offsets = Access::internals(reply.position).offsets;
    RowIdentity identity{reply.timeline, stampOf(offsets, reply.sequence), 0,
                         offsets.all().size() == 1 ? offsets.all().front() : Origin{"", -1}};
    provenance_ = std::make_shared<const PageProvenance>(
        PageProvenance{served.by->name, identity, reply.soughtSequence});
    if (!hasMore_) return *heldBytes_;

    const Run& last = page_.runs().back();
    job_.preferred = served.by->name;
    identity.feed.reset();
    if (task.sought) renumberSought(identity, last);
    identity.fingerprint = fingerprintOf(last, last.row(last.size() - 1), kinds());
    task.afterIdentity = std::move(identity);
    KeyBytes room;
    task.scan.after =
        Mark{std::string(last.keyOf(last.row(last.size() - 1), room)), last.place(last.size() - 1)};
    task.scan.bound = raisedTo(task.scan.bound.get(), reply.position);
    return *heldBytes_;
  }

  /// Whether it has given its last run.
  bool isDone() const { return unread_.empty() && next_ == page_.runs().size() && !hasMore_; }

  /// See `RowSource::allowManyKeys`.
  void allowManyKeys() { allowsManyKeys_ = true; }

  absl::Status next(Run& run) override {
    if (unread_.empty() && next_ == page_.runs().size() && hasMore_) {
      RANGELINE_DETAIL_TRY(scatter(call_, std::array{&std::as_const(job_)},
                                   call_.request->startTimer(),
                                   [&](std::size_t /*number*/, Request::Served&& served) {
                                     return load(std::move(served));
                                   }));
      call_.request->noteProgress();
    }
    if (unread_.empty() && next_ < page_.runs().size()) unread_ = page_.runs()[next_++];
    if (unread_.empty() || unread_.keys == nullptr || allowsManyKeys_) {
      run = std::exchange(unread_, {});
      return absl::OkStatus();
    }
    run = unread_.take(unread_.rowsOfFirstKey());
    run.key = std::exchange(run.keys, nullptr)->at(run.begin, keyRoom_);
    return absl::OkStatus();
  }

 private:
  const ColumnKinds& kinds() const { return call_.request->routing().kinds; }

  /// Whether `position` is that of the last page. Of another replica only the offsets can tell.
  bool isSameMoment(const Position& position, const std::string& servedBy) const {
    const Progress& before = Access::internals(moment_);
    const Progress& now = Access::internals(position);
    if (before.offsets != now.offsets) return false;
    return before.writes == now.writes ||
           (!now.offsets.all().empty() && provenance_->servedBy != servedBy);
  }

  /// Cuts the page back to the end of a key. Each page chooses a key's last rows afresh, so a write
  /// between two pages that share a key would give it too many or too few. Only a key that fills a
  /// page is left shared.
  void endAtWholeKey() {
    Scan& scan = job_.task.scan;
    const std::vector<Run>& runs = page_.runs();
    std::size_t first = runs.size();
    std::uint64_t rows = 0;
    while (first > 0 && runs[first - 1].key == runs.back().key) rows += runs[--first].size();
    if (rows < scan.lastPerKey) {
      if (first == 0) return;
      page_.keepFirstRuns(first);
    }
    const std::string done(runs.back().key);
    ByteRange ahead;
    scan.order.descendingKeys ? ahead.endBefore(done) : ahead.startAfter(done);
    scan.narrowKeys(ahead);
  }

  /// Gives the sought row this replica's sequence number, or forgets the row once all that have its
  /// key and range value are read.
  void renumberSought(RowIdentity identity, const Run& last) {
    std::optional<SoughtRow>& sought = job_.task.sought;
    Mark& mark = sought->mark;
    PlaceView reached = last.place(last.size() - 1);
    reached.sequence = mark.place.sequence =
        provenance_->soughtSequence.value_or(mark.place.sequence);
    identity.fingerprint = sought->identity.fingerprint;
    sought->identity = std::move(identity);
    if (job_.task.scan.order.precedes(mark.key, mark.place, last.key, reached)) sought.reset();
  }

  Call call_;
  Job job_;
  std::size_t* heldBytes_;
  ResultPage page_;
  std::size_t next_ = 0;
  Run unread_;  ///< the later keys of the page's last run
  KeyBytes keyRoom_{};
  bool allowsManyKeys_ = false;
  bool hasMore_ = false;
  Position moment_;  ///< the last page's position, if all pages must be of one moment
  std::shared_ptr<const PageProvenance> provenance_;
};

}  // namespace rangeline::detail
