#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/format/tier_record.hpp"
#include "rangeline/engine/read/tier_overlap.hpp"
#include "rangeline/engine/rows/merged_runs.hpp"
#include "rangeline/engine/table/write_lock.hpp"
#include "rangeline/gateway/detail/protocol/span.hpp"
#include "rangeline/query/detail/last_rows.hpp"

// A row keeps its sequence number when it is copied to the historical mirror, and leaves the
// real-time one only afterwards. So at any moment, and after any crash, the history is the union of
// the two.

namespace rangeline::detail {

/// A real-time mirror and the historical one that takes its older rows. Thread-safe.
class TierPair {
 public:
  /// Both tiers at one moment.
  struct Views {
    TableView realTime;
    std::optional<TableView> historical;  ///< none if the scan has no need of it
  };

  static absl::StatusOr<std::shared_ptr<TierPair>> open(std::shared_ptr<Engine> realTime,
                                                        std::shared_ptr<Engine> historical,
                                                        const IndexIdentity& index) {
    if (realTime == historical) return invalidArgument("they are the same mirror");
    RANGELINE_DETAIL_ASSIGN(const StoredIndex* from, realTime->table().findIndex(index));
    RANGELINE_DETAIL_ASSIGN(const StoredIndex* to, historical->table().findIndex(index));
    if (from->spec != to->spec ||
        schemaHash(realTime->schema()) != schemaHash(historical->schema())) {
      return failedPrecondition("they differ in their codecs or in the options of index {}",
                                quote(index.name));
    }
    if (from->spec.purgeOnDelete)
      return failedPrecondition("index {} purges on delete, which cannot reach another tier",
                                quote(index.name));
    RANGELINE_DETAIL_TRY(WriteLock::checkNotHeld());
    TierLink& link = realTime->tierLink();
    const std::lock_guard lock(link.mutex);
    RANGELINE_DETAIL_ASSIGN(TierRecord mark, pairUp(*realTime, *historical, index.name));
    link.historical = historical;
    link.index = index.name;
    link.isPaired = true;
    return std::shared_ptr<TierPair>(
        new TierPair(std::move(realTime), std::move(historical), index, std::move(mark)));
  }

  const std::shared_ptr<Engine>& realTime() const { return realTime_; }
  Engine& historical() const { return *historical_; }
  const IndexIdentity& index() const { return index_; }

  TierRecord mark() const {
    const std::lock_guard lock(mutex_);
    return mark_;
  }

  absl::Status record(TierRecord mark) {
    RANGELINE_DETAIL_TRY(mark.write(*realTime_));
    const std::lock_guard lock(mutex_);
    mark_ = std::move(mark);
    return absl::OkStatus();
  }

  /// A roll-over takes its views here too. So a reader's historical view holds no row that is newer
  /// than its real-time view, and lacks none that has left that.
  Views views(const Scan& scan) const {
    const std::lock_guard lock(mutex_);
    Views views{realTime_->live().view(), {}};
    if (scan.index && *scan.index == index_ && scan.range.from < canonicalEdge(mark_.boundary))
      views.historical = historical_->live().view();
    return views;
  }

  /// Both tiers, whatever the boundary.
  Views bothViews() const {
    const std::lock_guard lock(mutex_);
    return {realTime_->live().view(), historical_->live().view()};
  }

  /// The historical rows of `scan` that a real-time row copies or replaces, or else the others.
  absl::StatusOr<std::unique_ptr<RunSource>> openHistorical(const Views& views, Scan scan,
                                                            OverlapSource::Find find) const {
    RANGELINE_DETAIL_ASSIGN(auto rows, openSource(TableView(*views.historical), std::move(scan)));
    return std::make_unique<OverlapSource>(std::move(rows), find,
                                           **historical_->table().findIndex(index_), views.realTime,
                                           TierOverlap::Match::kReplacement);
  }

  /// The union of both views.
  absl::StatusOr<std::unique_ptr<RunSource>> openBoth(const Views& views, const Scan& scan,
                                                      const ColumnKinds& kinds,
                                                      std::size_t capBytes) const {
    const bool choosesLast = scan.lastPerKey != kUnlimited;
    Scan each = choosesLast ? LastRows::scanOfTiers(scan) : scan;
    each.bound.reset();
    RANGELINE_DETAIL_ASSIGN(auto newer, openSource(TableView(views.realTime), Scan(each)));
    RANGELINE_DETAIL_ASSIGN(auto older, openHistorical(views, each, &TierOverlap::findUnmatched));
    auto merged = std::make_unique<MergedRuns>(each.order);
    merged->add(std::move(older));
    merged->add(std::move(newer));
    if (!choosesLast) return merged;
    return std::make_unique<LastRows>(std::move(merged), scan, nullptr, kinds, capBytes);
  }

 private:
  TierPair(std::shared_ptr<Engine> realTime, std::shared_ptr<Engine> historical,
           IndexIdentity index, TierRecord mark)
      : realTime_(std::move(realTime)),
        historical_(std::move(historical)),
        index_(std::move(index)),
        mark_(std::move(mark)) {}

  static absl::StatusOr<TierRecord> pairUp(Engine& realTime, Engine& historical,
                                           const std::string& index) {
    const TierRecord fresh{realTime.schema().instance, historical.schema().instance, index, {}, 0};
    RANGELINE_DETAIL_ASSIGN(const auto recorded, TierRecord::read(realTime));
    RANGELINE_DETAIL_ASSIGN(const auto held, TierRecord::read(historical));
    for (const std::optional<TierRecord>& mark : {recorded, held}) {
      if (mark && (mark->realTime != fresh.realTime || mark->historical != fresh.historical ||
                   mark->index != index)) {
        return failedPrecondition(
            "one of them has been a tier with another mirror, role or index; pass the same as "
            "before");
      }
    }
    if (recorded &&
        (!held || held->sequence < recorded->sequence || held->boundary < recorded->boundary)) {
      return dataLoss(
          "the historical mirror lacks rows that were rolled over to it; restore it from a later "
          "backup");
    }
    if (held && held->sequence > realTime.live().view().state->commitPoint.sequence) {
      return dataLoss(
          "the real-time mirror is older than the rows that it rolled over; restore it from a "
          "later backup");
    }
    if (!held) {
      if (historical.live().view().state->commitPoint.sequence > 0) {
        return failedPrecondition(
            "the historical mirror has records of its own; all writes must enter the real-time "
            "one");
      }
      RANGELINE_DETAIL_TRY(fresh.write(historical));
    }
    return recorded.value_or(fresh);
  }

  std::shared_ptr<Engine> realTime_;
  std::shared_ptr<Engine> historical_;
  IndexIdentity index_;
  mutable std::mutex mutex_;
  TierRecord mark_;
};

}  // namespace rangeline::detail
