#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary/change_source.hpp"
#include "rangeline/engine/boundary/originless_run.hpp"
#include "rangeline/engine/boundary/resume_point.hpp"
#include "rangeline/engine/boundary/timelines.hpp"
#include "rangeline/engine/feed/changelog_view.hpp"
#include "rangeline/engine/feed/segment_reader.hpp"
#include "rangeline/engine/journal/redaction.hpp"
#include "rangeline/engine/table/write_lock.hpp"

namespace rangeline::detail {

/// One mirror's changes. It reads in turn what it has missed, from the changelog; the current rows,
/// if any are still to be delivered; and its queue, going back to the changelog whenever that has
/// overflowed. It does not keep the mirror open.
class TableChanges final : public LocalChanges {
 public:
  static absl::StatusOr<std::unique_ptr<TableChanges>> open(Engine& engine, ChangeRequest request) {
    if (request.scan.bound) engine.live().waitFor(*request.scan.bound);
    std::unique_ptr<TableChanges> changes(new TableChanges(engine, request));
    changes->onClose_ = Access::internals(engine.store()).onClose.add([wakeup = request.wakeup] {
      wakeup->wake();
    });
    changes->queue_->wakeup = std::move(request.wakeup);
    RANGELINE_DETAIL_ASSIGN(TableView view, changes->attach(engine));
    RANGELINE_DETAIL_TRY(view.table->checkBound(view.state->commitPoint, request.scan.bound.get()));
    RANGELINE_DETAIL_ASSIGN(const std::uint64_t purges, countPurges(*view.stored, engine.schema()));
    RANGELINE_DETAIL_TRY(changes->start(request.start, std::move(view), purges));
    return changes;
  }

  TableChanges(const TableChanges&) = delete;
  TableChanges& operator=(const TableChanges&) = delete;
  ~TableChanges() override {
    if (isAttached_) feed_->detach(*queue_);
  }

  absl::StatusOr<const RawChange*> peek() override {
    RANGELINE_DETAIL_TRY(table_->store->checkOpen());
    for (bool mayHaveMore = true; !hasChange_ && mayHaveMore;) {
      RANGELINE_DETAIL_ASSIGN(mayHaveMore, step());
    }
    return hasChange_ ? &change_ : nullptr;
  }

  void pop() override {
    hasChange_ = false;
    if (isRow_) {
      known_.knownThrough = change_.key;
      return;
    }
    passRecord();
  }

  bool isComplete() const override { return stopsAtEnd_; }
  /// The timeout is long, since all that a reader waits for notifies the wakeup.
  absl::Duration pollTimeout() const override { return absl::Hours(1); }
  /// The token has an origin only if one partition is the whole feed: only then is that a place.
  std::string token() const override {
    ResumePoint known = known_;
    known.timeline = timelines_->idFor(known.point.sequence);
    if (!feed_->hasOnePartition()) known.point.origin.clear();
    if (known.point.sequence >= missedUntil_.sequence) known.knownPurges = 0;
    return known.token();
  }
  Position position() const override { return table_->positionAt(feed_->commitPoint()); }

  const Scan& wanted() const override { return queue_->wanted; }
  std::uint64_t lastSequence() const override { return feed_->extent().sequence; }
  bool isMidCommit() const override { return feed_->isMidCommit(); }
  bool takeMissedPurge() override { return std::exchange(hasMissedPurge_, false); }

 private:
  TableChanges(Engine& engine, const ChangeRequest& request)
      : table_(engine.view().table),
        feed_(engine.feed()),
        timelines_(engine.timelines()),
        journal_(engine.schema().space(kJournalPart)),
        limits_(engine.changelog()),
        stopsAtEnd_(request.stopsAtEnd),
        needsDeletes_(request.needsDeletes),
        segments_(table_->layouts, request.needsPrevious) {
    queue_->wanted.keys = request.scan.keys;
    queue_->wanted.keyList = request.scan.keyList;
    queue_->needsPrevious = request.needsPrevious;
    queue_->limitBytes = stopsAtEnd_ ? 0 : request.queueBytes;
  }

  /// Attaches the queue to the feed, and returns a view of the moment from which it is filled.
  absl::StatusOr<TableView> attach(Engine& engine) {
    const WriteLock lock(engine);
    RANGELINE_DETAIL_TRY(lock.statusForReading());
    TableView view = engine.view();
    feed_->attach(queue_, view.state->commitPoint, engine.extent());
    isAttached_ = true;
    return view;
  }

  absl::Status start(const StartPoint& from, TableView view, std::uint64_t purges) {
    const CommitPoint& commitPoint = view.state->commitPoint;
    known_.point = missedUntil_ = FeedPoint::after(commitPoint);
    const bool isOldest = from.token.empty() && from.kind == StartPoint::Kind::kOldest;
    if (!limits_ && (isOldest || queue_->limitBytes == 0)) {
      return failedPrecondition("mirror {} keeps no changes; pass a Changelog to Mirror::open",
                                quote(table_->name));
    }
    if (!from.token.empty()) {
      RANGELINE_DETAIL_TRY(resume(from.token, commitPoint));
      if (purges > known_.knownPurges) RANGELINE_DETAIL_TRY(checkMissesNoDelete());
    } else if (isOldest) {
      RANGELINE_DETAIL_ASSIGN(log_, openLog());
      known_.point = {std::min(log_->horizon(), commitPoint.sequence), {}};
    } else if (from.kind == StartPoint::Kind::kCurrentRows) {
      known_.knownThrough.emplace();
    }
    known_.knownPurges = purges;
    if (from.token.empty() && !isOldest) RANGELINE_DETAIL_TRY(passEarlierRun());
    if (known_.knownThrough) {
      Scan scan = wanted();
      if (!known_.knownThrough->empty())
        scan.after = Mark{*known_.knownThrough, {.sequence = kLastSequence}};
      rows_.emplace(openSource(std::move(view), std::move(scan)), nullptr);
    }
    return absl::OkStatus();
  }

  /// The records from before the start count as passed, so that no other replica gives them.
  absl::Status passEarlierRun() {
    if (!limits_ || known_.point.origin.empty() || !timelines_->hasRecordWithoutOrigin())
      return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(const ChangelogView log, openLog());
    RANGELINE_DETAIL_ASSIGN(known_.originless, log.runEndingAt(known_.point.sequence, wanted()));
    return absl::OkStatus();
  }

  void passRecord() {
    known_.point.sequence = change_.sequence;
    if (!change_.origin.empty()) {
      known_.point.origin = change_.origin;
      known_.originless = {};
    } else if (!known_.point.origin.empty()) {
      known_.originless.add(OriginlessRun::hashOf(change_.key, change_.row));
    }
  }

  [[gnu::cold]] absl::Status resume(const std::string& token, const CommitPoint& commitPoint) {
    RANGELINE_DETAIL_ASSIGN(const ResumePoint given, ResumePoint::fromToken(token));
    known_.knownThrough = given.knownThrough;
    if (given.knownThrough == "") return passEarlierRun();  // It knows nothing yet.
    const std::uint64_t sequence = given.point.sequence;
    if (sequence > commitPoint.sequence ||
        timelines_->match(given.timeline, sequence) == Timelines::Match::kDifferent)
      return translate(given, commitPoint);
    const bool isAtEnd = sequence == commitPoint.sequence;
    if (limits_ && !(isAtEnd && given.point.origin == known_.point.origin)) {
      RANGELINE_DETAIL_ASSIGN(log_, openLog());
      // Release 1.0.0 starts no timeline, so copies that it has written to can differ within one.
      if (const std::optional<RecordOrigin> origin = RecordOrigin::parse(given.point.origin)) {
        RANGELINE_DETAIL_ASSIGN(const bool isElsewhere, log_->contradicts(sequence, *origin));
        if (isElsewhere) return translate(given, commitPoint);
      }
    }
    known_.point = given.point;
    known_.originless = given.originless;
    known_.knownPurges = given.knownPurges;
    return isAtEnd || (log_ && log_->horizon() <= sequence) ? absl::OkStatus() : tokenTooOld();
  }

  /// Finds here, by its origin, a place among other records of the same partition.
  [[gnu::cold]] absl::Status translate(const ResumePoint& given, const CommitPoint& commitPoint) {
    const std::optional<RecordOrigin> origin = RecordOrigin::parse(given.point.origin);
    const std::vector<Origin>& fed = commitPoint.offsets.all();
    if (!origin || fed.size() > 1 ||
        (fed.empty() ? commitPoint.sequence > 0
                     : !commitPoint.offsets.find(origin->topic, origin->partition))) {
      return failedPrecondition(
          "the resume token belongs to another mirror than {}, or to writes that it has lost or "
          "was "
          "restored without; a token moves only between mirrors that one and the same topic "
          "partition feeds, so start again from the current rows",
          quote(table_->name));
    }
    if (fed.empty() || fed.front().offset < origin->offset) {
      return unavailable(
          "mirror {} has not caught up with the resume token, which is at offset {}; try again",
          quote(table_->name), origin->offset);
    }
    std::optional<std::uint64_t> found;
    if (limits_) {
      RANGELINE_DETAIL_ASSIGN(log_, openLog());
      RANGELINE_DETAIL_ASSIGN(found, log_->locate(*origin));
    }
    if (!found && fed.front().offset == origin->offset &&
        origin->nth == RecordOrigin::kLastOfMessage)
      found = commitPoint.sequence;
    if (!found) return tokenTooOld();
    known_.point = {*found, given.point.origin};
    if (!log_ || given.originless.count == 0) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(const auto end, log_->endOfRun(*found, given.originless, wanted()));
    // Records later than the commit point are in the queue too, and come from there in any case.
    if (!end || *end > commitPoint.sequence) return absl::OkStatus();
    known_.point.sequence = *end;
    known_.originless = given.originless;
    return absl::OkStatus();
  }

  [[gnu::cold]] absl::Status checkMissesNoDelete() const {
    if (!needsDeletes_ || !log_) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(const bool misses,
                            log_->missesDelete(known_.point.sequence, known_.knownPurges));
    return misses ? missedDelete() : absl::OkStatus();
  }

  [[gnu::cold]] absl::Status missedDelete() const {
    return outOfRange(
        "a key of mirror {} was purged before the subscription had read its delete; start again "
        "from the current rows",
        quote(table_->name));
  }

  [[gnu::cold]] absl::Status tokenTooOld() const {
    return outOfRange(
        "the resume token is older than the changelog of mirror {}{}; start again from the current "
        "rows",
        quote(table_->name), limits_ ? "" : ", which keeps none");
  }

  [[gnu::cold]] absl::Status overflow() const {
    return resourceExhausted(
        "overflow: the subscription to mirror {} fell behind its {}; start again from the current "
        "rows, or from its token on a mirror that still keeps those changes",
        quote(table_->name), limits_ ? "changelog" : "queue, and the mirror keeps no changelog");
  }

  absl::StatusOr<ChangelogView> openLog() const {
    const JournalExtent extent = feed_->extent();
    return ChangelogView::open(table_->store->snapshot(), journal_, extent, *limits_);
  }

  /// Moves on by one record, row or batch of records. Returns false if there is nothing more for
  /// now.
  absl::StatusOr<bool> step() {
    if (segments_.hasNext()) {
      RANGELINE_DETAIL_TRY(segments_.next(change_));
      isRow_ = false;
      hasChange_ = !known_.knownThrough || change_.key <= *known_.knownThrough;
      if (!hasChange_) passRecord();
    } else if (stretchEnd_) {
      known_.point = *std::exchange(stretchEnd_, {});
    } else if (known_.point.sequence < missedUntil_.sequence) {
      RANGELINE_DETAIL_TRY(readLog());
    } else if (rows_) {
      RANGELINE_DETAIL_TRY(readRow());
    } else {
      log_.reset();
      if (stopsAtEnd_) return false;
      return readQueue();
    }
    return true;
  }

  /// Reads the next stretch of the changelog. A reader that stops at the end keeps the changelog as
  /// it found it. Any other would hold back compaction while it lags, so it looks afresh each time.
  absl::Status readLog() {
    if (!limits_) return overflow();
    if (!log_) {
      RANGELINE_DETAIL_ASSIGN(log_, openLog());
    }
    if (log_->horizon() > known_.point.sequence) return overflow();
    RANGELINE_DETAIL_ASSIGN(auto stretch, log_->read(known_.point, missedUntil_.sequence, wanted(),
                                                     known_.knownPurges));
    if (stretch.missesDelete && needsDeletes_) return missedDelete();
    if (!stopsAtEnd_) log_.reset();
    hasMissedPurge_ |= stretch.skipsPurged;
    segments_.start({std::make_shared<std::string>(std::move(stretch.records))});
    const bool isLast =
        stretch.end.sequence >= missedUntil_.sequence && !missedUntil_.origin.empty();
    stretchEnd_ = isLast ? missedUntil_ : std::move(stretch.end);
    return absl::OkStatus();
  }

  absl::Status readRow() {
    RANGELINE_DETAIL_TRY(rows_->next());
    const Run& run = rows_->run();
    if (run.empty()) {
      rows_.reset();
      known_.knownThrough.reset();
      return absl::OkStatus();
    }
    row_.clear();
    appendEncodedRow(row_, table_->layouts.declaredKinds(), run.values(), run.begin);
    change_ = {.key = run.key, .row = row_, .sequence = run.place(0).sequence};
    hasChange_ = isRow_ = true;
    return absl::OkStatus();
  }

  absl::StatusOr<bool> readQueue() {
    ChangeFeed::Delivery delivery = feed_->collect(*queue_);
    if (delivery.segment) {
      segments_.start(*std::move(delivery.segment));
      return true;
    }
    known_.point = std::move(delivery.point);
    missedUntil_ = {delivery.missedUntil, {}};
    if (!delivery.isMirrorClosed) return known_.point.sequence < missedUntil_.sequence;
    return failedPrecondition(
        "mirror {} was closed; open it again, and resume from the subscription's token",
        quote(table_->name));
  }

  std::shared_ptr<const Table> table_;
  std::shared_ptr<ChangeFeed> feed_;
  std::shared_ptr<const Timelines> timelines_;
  KeySpace journal_;
  std::optional<ChangelogLimits> limits_;
  bool stopsAtEnd_;
  bool needsDeletes_;
  std::shared_ptr<SubscriberQueue> queue_ = std::make_shared<SubscriberQueue>();
  bool isAttached_ = false;
  Listeners::Registration onClose_;

  ResumePoint known_;  ///< without its timeline
  FeedPoint missedUntil_;
  std::optional<ChangelogView> log_;
  std::optional<FeedPoint> stretchEnd_;
  bool hasMissedPurge_ = false;
  SegmentReader segments_;
  std::optional<RowStream> rows_;
  std::string row_;

  RawChange change_;
  bool hasChange_ = false;
  bool isRow_ = false;
};

}  // namespace rangeline::detail
