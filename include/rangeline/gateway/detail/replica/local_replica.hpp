#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "rangeline/base/detail/random.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/engine/boundary/resume_point.hpp"
#include "rangeline/engine/boundary/timelines.hpp"
#include "rangeline/gateway/detail/protocol/codes.hpp"
#include "rangeline/gateway/detail/protocol/span.hpp"
#include "rangeline/gateway/detail/protocol/wire.hpp"
#include "rangeline/gateway/detail/replica/held_views.hpp"
#include "rangeline/gateway/detail/replica/portion_source.hpp"
#include "rangeline/gateway/replica.hpp"
#include "rangeline/query/detail/totals/aggregates.hpp"
#include "rangeline/rows/result_page.hpp"

namespace rangeline::detail {

/// Answers tasks from a mirror, or from a pair of tiers, in this process.
class LocalReplica final : public Replica {
 public:
  using Apis = std::map<std::string, MapRows>;

  /// If there are `tiers`, `table` is their real-time mirror.
  LocalReplica(std::shared_ptr<TableWriter> table, std::shared_ptr<const TierPair> tiers, Apis apis)
      : table_(std::move(table)),
        info_(&table_->info()),
        tiers_(std::move(tiers)),
        apis_(std::move(apis)),
        schemaHash_(schemaHash(info_->spec.keyType, info_->spec.fields)) {
    markAsLocal({});
  }

  ReplicaStatus status() const override {
    heldViews_.dropUnused();
    const bool isOpen = info_->store->checkOpen().ok();
    return {isOpen, isOpen ? "" : kClosed, table_->reader().position(),
            tiers_ ? encodeTierBoundary(tiers_->index().name, tiers_->boundary()) : ""};
  }

  absl::StatusOr<PartialResult> execute(const PortionRequest& request) override {
    const Task& task = Access::internals(request);
    if (task.schemaHash != schemaHash_) {
      return withCodes(
          failedPrecondition("mirror {} has another key type or other fields than the gateway",
                             quote(info_->name)),
          kUnknownTable);
    }
    Reply reply;
    const absl::Status served = guarded([&] {
      return task.kind == Task::Kind::kChanges ? serveChanges(task, reply) : serveRows(task, reply);
    });
    // A gateway elsewhere asks until its next heartbeat, and must then fare as it would after it.
    if (!info_->store->checkOpen().ok()) return absl::UnavailableError(kClosed);
    RANGELINE_DETAIL_TRY(served);
    return Access::make<PartialResult>(std::move(reply));
  }

 private:
  /// A page that is smaller could not hold a few whole runs.
  static constexpr std::size_t kLeastCopiedPageBytes = std::size_t{64} << 10;
  static constexpr const char* kClosed = "its store is closed";

  absl::Status serveRows(const Task& task, Reply& reply) const {
    if (!readsOwnColumns(task)) return badMessage("request");
    RANGELINE_DETAIL_ASSIGN(RowStream rows, open(task, reply));
    reply.position = rows.source()->position();
    if (task.kind == Task::Kind::kRows) {
      RANGELINE_DETAIL_TRY(fillPage(task, rows, reply));
      holdView(task, rows, reply);
    } else if (task.kind == Task::Kind::kCount) {
      RANGELINE_DETAIL_ASSIGN(reply.count, countRows(std::move(rows)));
    } else if (task.kind == Task::Kind::kTotals) {
      RANGELINE_DETAIL_ASSIGN(
          const std::unique_ptr<Aggregation> totals,
          foldRows(std::move(rows), task.totals, task.measure(), task.capBytes));
      reply.body = totals->encode();
      reply.hasMore = totals->unread.isPastLimit;
    } else {
      const auto known = apis_.find(task.api);
      if (!task.map && known == apis_.end()) {
        return withCodes(notFound("it has no API {}; pass the MapReduce to localReplica", task.api),
                         kUnknownTable);
      }
      RANGELINE_DETAIL_ASSIGN(
          reply.body, (task.map ? task.map : known->second)(std::move(rows), task.arguments));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<RowStream> open(const Task& task, Reply& reply) const {
    Scan scan = task.scan;
    if (scan.index) {
      if (const absl::Status known = info_->checkIndex(*scan.index); !known.ok())
        return withCodes(known, kUnknownTable);
    }
    if (scan.bound)
      table_->reader().waitFor({scan.bound->position, std::min(scan.bound->wait, task.timeout)});
    const std::shared_ptr<const HeldView> view = viewFor(task);
    const TableReader& table = *view->table;
    const CommitPoint point = table.commitPoint();
    if (task.kind == Task::Kind::kRows && !task.start.token.empty()) reply.view = view;
    reply.sequence = point.sequence;
    reply.timeline = timelinesOf(*table_).idFor(reply.sequence);
    if (task.afterIdentity) {
      RANGELINE_DETAIL_ASSIGN(scan.after->place.sequence,
                              findSequence(table, task, *scan.after, *task.afterIdentity));
    }
    if (task.sought) {
      RANGELINE_DETAIL_ASSIGN(reply.soughtSequence,
                              findSequence(table, task, task.sought->mark, task.sought->identity));
    }
    RANGELINE_DETAIL_TRY(info_->checkBound(point, scan.bound.get()));
    const bool addsUp = task.kind == Task::Kind::kCount || task.kind == Task::Kind::kTotals;
    if (addsUp) scan.waiveOrder();
    RANGELINE_DETAIL_ASSIGN(std::unique_ptr<RowSource> rows, table.open(std::move(scan)));
    if (rows->cutoff() > task.scan.range.from) reply.cutoff = rows->cutoff();
    if (task.flags && task.hasHostCode()) task.flags->runsHostCode = true;
    if (task.isAbandoned()) return portionAbandoned();
    return RowStream(
        std::make_unique<PortionSource>(std::move(rows), info_->positionAt(point), task),
        task.filter.make());
  }

  /// The view of the read's last page if this replica has it, or else the present one.
  std::shared_ptr<const HeldView> viewFor(const Task& task) const {
    if (task.view && task.view->replica == id_) return task.view;
    if (!task.start.token.empty()) {
      heldViews_.dropUnused();
      if (auto held = heldViews_.take(task.start.token)) return held;
    }
    return std::make_shared<const HeldView>(
        HeldView{id_, tiers_ ? tiers_->view(task.scan, task.capBytes) : table_->reader().view()});
  }

  /// Keeps the view of a read that will ask for another page. A gateway in this process keeps it
  /// itself, from the reply.
  void holdView(const Task& task, const RowStream& rows, Reply& reply) const {
    if (!reply.hasMore) reply.view.reset();
    if (!reply.view || task.flags || task.takesCopiedRuns) return;
    const bool endsAtLimit = task.start.kind != StartPoint::Kind::kCurrentRows;
    if (!endsAtLimit || !rows.reachedLimit() || reply.bytes() > task.pageBytes)
      heldViews_.keep(task.start.token, std::move(reply.view));
  }

  static absl::Status checkFeed(const RowIdentity& identity, const CommitPoint& commitPoint) {
    const std::optional<Origin>& feed = identity.feed;
    if (!feed || (commitPoint.offsets.all().size() == 1 &&
                  commitPoint.offsets.find(feed->topic, feed->partition)))
      return absl::OkStatus();
    return failedPrecondition(
        "the page token is another replica's, or is of writes that this one has lost; a token "
        "moves only between mirrors that one and the same topic partition feeds");
  }

  /// This mirror's sequence number for a marked row.
  absl::StatusOr<std::uint64_t> findSequence(const TableReader& table, const Task& task,
                                             const Mark& mark, const RowIdentity& identity) const {
    const Timelines& timelines = timelinesOf(*table_);
    const CommitPoint commitPoint = table.commitPoint();
    // The rows of a historical mirror have numbers beyond its own last record.
    const Timelines::Match match =
        timelines.match(identity.timeline, std::min(mark.place.sequence, commitPoint.sequence));
    if (match == Timelines::Match::kSame) return mark.place.sequence;
    const bool isPresumed = match == Timelines::Match::kPresumed;
    if (!isPresumed) RANGELINE_DETAIL_TRY(checkFeed(identity, commitPoint));
    RANGELINE_DETAIL_TRY(info_->checkBound(commitPoint, task.scan.bound.get()));
    if (!task.scan.isHistory()) return mark.place.sequence;

    Scan equals;
    equals.index = task.scan.index;
    equals.reading = Reading::kStored;
    equals.showsDeletes = true;
    equals.keyList = {mark.key};
    appendRange(equals.range.from, mark.place);
    equals.range.endAt(equals.range.from);
    RANGELINE_DETAIL_ASSIGN(const std::unique_ptr<RunSource> rows, table.open(std::move(equals)));
    MarkFinder finder(mark, identity.fingerprint, info_->rowKinds);
    Run run;
    do {
      RANGELINE_DETAIL_TRY(rows->next(run));
      finder.examine(run);
    } while (!run.empty());
    // Equal stamps prove nothing if this mirror has a record that the other may have elsewhere.
    const bool numbersAreAlike =
        isPresumed || (identity.stamp == stampOf(commitPoint.offsets, commitPoint.sequence) &&
                       !timelines.hasRecordWithoutOrigin());
    if (const auto found = finder.sequence(numbersAreAlike)) return *found;
    if (isPresumed) return mark.place.sequence;
    return failedPrecondition(
        "it cannot tell which of some equal rows another replica had reached; start again");
  }

  absl::Status fillPage(const Task& task, RowStream& rows, Reply& reply) const {
    if (task.takesCopiedRuns && hasLongRuns(task)) return copyPage(task, rows, reply);
    // Rows are added a few at a time, and fewer when they are large, so that a page ends near its
    // size.
    constexpr std::size_t kMostStrideRows = 1 << 16;
    std::size_t stride = 1;
    while (rows.next().ok() && !rows.run().empty()) {
      for (Run run = rows.run(); !run.empty();) {
        reply.hasMore = reply.body.size() > task.pageBytes;
        if (reply.hasMore) return absl::OkStatus();
        const std::size_t before = reply.body.size();
        appendToPage(reply.body, info_->rowKinds, run.take(std::min(run.size(), stride)));
        stride = reply.body.size() - before < task.pageBytes / 16
                     ? std::min<std::size_t>(2 * stride, kMostStrideRows)
                     : 1;
      }
    }
    reply.hasMore = rows.reachedLimit();
    return rows.error();
  }

  /// Whether a task's rows mostly come in runs of many, which are cheaper to copy than to encode.
  static bool hasLongRuns(const Task& task) {
    return !task.scan.order.byRange && task.scan.lastPerKey == kUnlimited &&
           !task.filter.condition && !task.filter.makeHost &&
           task.pageBytes >= kLeastCopiedPageBytes;
  }

  absl::Status copyPage(const Task& task, RowStream& rows, Reply& reply) const {
    rows.allowManyKeys();
    while (rows.next().ok() && !rows.run().empty()) {
      reply.hasMore = reply.copiedBytes > task.pageBytes;
      if (reply.hasMore) return absl::OkStatus();
      reply.copied.push_back(std::make_shared<const CopiedRun>(info_->rowKinds, rows.run()));
      reply.copiedBytes += reply.copied.back()->memoryBytes();
    }
    reply.hasMore = rows.reachedLimit();
    return rows.error();
  }

  /// Whether the mirror has each column that the task's filter and totals read.
  bool readsOwnColumns(const Task& task) const {
    const std::span<const ColumnKind> kinds = info_->valueKinds();
    const auto isOwn = [&](const NumericInput& input) {
      return input.isComputed || (input.column < kinds.size() && kinds[input.column] == input.kind);
    };
    return (!task.filter.condition || task.filter.condition->fits(kinds)) &&
           std::ranges::all_of(task.totals.inputs, isOwn);
  }

  absl::Status serveChanges(const Task& task, Reply& reply) const {
    ChangeRequest request{
        task.scan,          task.start,
        task.needsPrevious, task.stopsAtEnd || !task.wakeup,
        task.queueBytes,    task.wakeup ? task.wakeup : std::make_shared<Wakeup>(nullptr)};
    reply.timeline = timelinesOf(*table_).current();
    // To have seen nothing is the same on every replica.
    if (auto known = ResumePoint::fromToken(task.start.token);
        known.ok() && known->point.sequence == 0) {
      known->timeline = reply.timeline;
      request.start.token = known->token();
    }
    RANGELINE_DETAIL_ASSIGN(std::shared_ptr<LocalChanges> changes,
                            openChanges(*table_, std::move(request)));
    reply.sequence = changes->lastSequence();
    for (std::uint64_t count = 0; !task.wakeup; ++count) {
      RANGELINE_DETAIL_ASSIGN(const RawChange* change, changes->peek());
      reply.hasMore = change != nullptr;
      if (!reply.hasMore || count == task.scan.limit || reply.body.size() > task.pageBytes) break;
      appendChange(reply.body, *change);
      changes->pop();
      appendSized(reply.body, changes->token());
    }
    reply.token = changes->token();
    reply.position = changes->position();
    if (task.wakeup) reply.live = std::move(changes);
    return absl::OkStatus();
  }

  std::shared_ptr<TableWriter> table_;
  const TableInfo* info_;
  std::shared_ptr<const TierPair> tiers_;
  Apis apis_;
  std::uint64_t schemaHash_;
  std::uint64_t id_ = randomWord();
  mutable HeldViews heldViews_;
};

}  // namespace rangeline::detail
