#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <string_view>
#include "rangeline/engine/catalog/source_record.hpp"
#include "rangeline/engine/maintenance/compaction.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "rangeline/engine/boundary/tier_pair.hpp"
#include "rangeline/engine/format/tier_record.hpp"
#include "rangeline/engine/maintenance/history_eraser.hpp"
#include "rangeline/engine/maintenance/key_purger.hpp"
#include "rangeline/engine/maintenance/tier_guard.hpp"
#include "rangeline/engine/tiers/history_copier.hpp"
#include "rangeline/engine/tiers/tiered_view.hpp"

namespace rangeline::detail {

/// Rolls rows over from a real-time mirror to a historical one, and erases from both.
///
/// A row keeps its sequence number when it is copied to the historical mirror, and leaves the
/// real-time one only afterwards. So at any moment, and after any crash, the history is the union
/// of the two.
class PairedTiers final : public TierPair {
 public:
  static absl::StatusOr<std::shared_ptr<TierPair>> open(std::shared_ptr<Engine> realTime,
                                                        std::shared_ptr<Engine> historical,
                                                        const IndexIdentity& index) {
    if (realTime == historical) return invalidArgument("they are the same mirror");
    RANGELINE_DETAIL_ASSIGN(const StoredIndex* from, realTime->table().findIndex(index));
    RANGELINE_DETAIL_ASSIGN(const StoredIndex* to, historical->table().findIndex(index));
    const auto hashOf = [](const TableSpec& spec) { return schemaHash(spec.keyType, spec.fields); };
    if (from->spec != to->spec ||
        hashOf(realTime->table().spec) != hashOf(historical->table().spec)) {
      return failedPrecondition("they differ in their codecs or in the options of index {}",
                                quote(index.name));
    }
    RANGELINE_DETAIL_TRY(checkFeatures(*realTime, *historical, *from));
    RANGELINE_DETAIL_ASSIGN(const auto lock, lockTiers(*realTime));
    RANGELINE_DETAIL_TRY(pairUp(*realTime, historical, index.name));
    return std::shared_ptr<TierPair>(
        new PairedTiers(std::move(realTime), std::move(historical), index));
  }

  const IndexIdentity& index() const override { return index_; }

  std::string boundary() const override {
    const std::lock_guard lock(link_->viewMutex);
    return link_->record.boundary;
  }

  /// Every view is taken under `viewMutex`, a roll-over's too. So a reader's historical view holds
  /// no row that is newer than its real-time view, and lacks none that has left that.
  std::shared_ptr<const TableReader> view(const Scan& scan, std::size_t capBytes) const override {
    const std::lock_guard lock(link_->viewMutex);
    const bool needsBoth = scan.index && *scan.index == index_ &&
                           (scan.range.from < canonicalEdge(link_->record.boundary) ||
                            scan.range.from < historical_->live().cutoffOf(index_.name));
    return needsBoth ? bothViews(capBytes) : realTime_->live().view();
  }

  absl::StatusOr<std::uint64_t> rollOver(const std::string& wanted) override {
    RANGELINE_DETAIL_ASSIGN(const auto lock, lockTiers(*realTime_));
    std::unique_lock viewLock(link_->viewMutex);
    TableView view = realTime_->view();
    TierRecord record = link_->record;
    viewLock.unlock();
    record.boundary = std::max(record.boundary, wanted);
    record.sequence = view.state->commitPoint.sequence;
    Scan scan;
    scan.index = std::make_shared<IndexIdentity>(index_);
    scan.range.to = record.boundary;

    // A power loss must not take from the real-time mirror the records that gave these rows their
    // numbers.
    RANGELINE_DETAIL_TRY(realTime_->store().sync());
    RANGELINE_DETAIL_TRY(copy(view, scan));
    RANGELINE_DETAIL_TRY(record.write(historical_->store(), historical_->schema()));
    RANGELINE_DETAIL_TRY(historical_->store().sync());
    RANGELINE_DETAIL_TRY(record.write(realTime_->store(), realTime_->schema()));
    viewLock.lock();
    link_->record = std::move(record);
    viewLock.unlock();
    RANGELINE_DETAIL_TRY(finishSweeps(*historical_));
    return HistoryEraser({realTime_.get()}, index_.name)
        .erase(rowsOf(std::move(view)), {std::move(scan), nullptr, {}});
  }

  absl::StatusOr<std::uint64_t> eraseAll(Erasure erasure) override {
    RANGELINE_DETAIL_TRY(checkNotFolded(*realTime_, index_.name));
    const PositionBound* bound = erasure.scan.bound.get();
    if (bound != nullptr) realTime_->live().waitFor(*bound);
    RANGELINE_DETAIL_ASSIGN(const auto lock, lockTiers(*realTime_));
    std::unique_lock viewLock(link_->viewMutex);
    std::shared_ptr<const TieredView> both = bothViews(kUnlimited);
    viewLock.unlock();
    RANGELINE_DETAIL_TRY(both->info().checkBound(both->commitPoint(), bound));
    RANGELINE_DETAIL_TRY(eraseHiddenRows(*both, erasure.scan));
    OpenRows open = [both = std::move(both)](Scan scan) { return both->open(std::move(scan)); };
    return HistoryEraser({historical_.get(), realTime_.get()}, index_.name)
        .erase(std::move(open), std::move(erasure));
  }

  absl::Status purge(RecordCoder& realTime, RecordCoder& historical,
                     std::span<const std::string> keys) override {
    RANGELINE_DETAIL_ASSIGN(const auto lock, lockTiers(*realTime_));
    RANGELINE_DETAIL_TRY(purgeKeys(*historical_, historical, keys));
    // A power loss must not undo this half alone, which would bring back replaced rows.
    RANGELINE_DETAIL_TRY(historical_->store().sync());
    return purgeKeys(*realTime_, realTime, keys);
  }

 private:
  PairedTiers(std::shared_ptr<Engine> realTime, std::shared_ptr<Engine> historical,
              IndexIdentity index)
      : realTime_(std::move(realTime)),
        historical_(std::move(historical)),
        index_(std::move(index)) {}

  /// Refuses what would need the rows of both tiers in one commit.
  static absl::Status checkFeatures(Engine& realTime, Engine& historical,
                                    const StoredIndex& index) {
    const auto refuse = [&](std::string_view why) {
      return failedPrecondition("index {} {}", quote(index.spec.name), why);
    };
    if (index.spec.purgeOnDelete)
      return refuse("purges on delete, which cannot reach another tier");
    if (index.replacement.isVersioned())
      return refuse("is versioned, and a key's versions must stay in one mirror; use trim instead");

    if (!historical.folds().empty())
      return refuse("rolls over to a mirror that has a fold; give the fold to the real-time one");
    for (const FoldLink& fold : realTime.folds()) {
      if (fold.index == &index && index.replacement.isOn())
        return refuse("replaces rows and is folded, so its windows need rows that would roll over");
    }
    return absl::OkStatus();
  }

  /// Checks that the two mirrors belong together, and returns their record.
  static absl::StatusOr<TierRecord> readRecord(Engine& realTime, Engine& historical,
                                               const std::string& index) {
    const TierRecord fresh{realTime.schema().instance, historical.schema().instance, index, {}, 0};
    RANGELINE_DETAIL_ASSIGN(const auto recorded,
                            TierRecord::read(*realTime.store().snapshot(), realTime.schema()));
    RANGELINE_DETAIL_ASSIGN(const auto held,
                            TierRecord::read(*historical.store().snapshot(), historical.schema()));
    for (const std::optional<TierRecord>& record : {recorded, held}) {
      if (record && (record->realTime != fresh.realTime || record->historical != fresh.historical ||
                     record->index != index)) {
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
    if (held && held->sequence > realTime.view().state->commitPoint.sequence) {
      return dataLoss(
          "the real-time mirror is older than the rows that it rolled over; restore it from a "
          "later backup");
    }
    return recorded.value_or(fresh);
  }

  /// Links the real-time mirror, and then claims the historical one. Each step holds that mirror's
  /// write lock, so no trim, retraction or put comes between its check and its effect.
  static absl::Status pairUp(Engine& realTime, const std::shared_ptr<Engine>& historical,
                             const std::string& index) {
    RANGELINE_DETAIL_ASSIGN(TierRecord record, readRecord(realTime, *historical, index));
    TierLink& link = realTime.tierLink();
    if (const auto other = link.historical.lock();
        other && other != historical && other->store().checkOpen().ok()) {
      return failedPrecondition(
          "the real-time mirror is a tier with another mirror, which is open");
    }

    const bool wasPaired = link.isPaired;
    {
      const WriteLock lock(realTime);
      RANGELINE_DETAIL_TRY(lock.statusForReading());
      if (!realTime.view().cutoffOf(index).empty()) {
        return failedPrecondition(
            "index {} is trimmed in the real-time mirror; only a historical one may have a cutoff",
            quote(index));
      }
      link.index = index;
      link.isPaired = true;
    }
    if (absl::Status claimed = claim(*historical, record); !claimed.ok()) {
      link.isPaired = wasPaired;
      return claimed;
    }
    link.historical = historical;
    const std::lock_guard viewLock(link.viewMutex);
    link.record = std::move(record);
    return absl::OkStatus();
  }

  /// Gives the historical mirror its first record, unless it has one.
  static absl::Status claim(Engine& historical, const TierRecord& first) {
    const WriteLock lock(historical);
    RANGELINE_DETAIL_TRY(lock.statusForReading());
    const TableView view = historical.view();
    RANGELINE_DETAIL_ASSIGN(const auto held, TierRecord::read(*view.stored, historical.schema()));
    if (held) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(
        const auto source,
        SourceRecord::readLive(*view.stored, historical.schema(), view.table->name));
    if (source || view.state->commitPoint.sequence > 0) {
      return failedPrecondition(
          "the historical mirror has records of its own, or a fold gives it some; all writes must "
          "enter the real-time one");
    }
    historical.mayBeFed() = true;
    return first.write(historical.store(), historical.schema());
  }

  /// Needs `viewMutex`.
  std::shared_ptr<const TieredView> bothViews(std::size_t capBytes) const {
    TableView realTime = realTime_->view();
    return std::make_shared<TieredView>(std::move(realTime), historical_->view(), index_, capBytes);
  }

  /// Copies the rows of `scan` that the historical mirror lacks.
  absl::Status copy(const TableView& view, const Scan& scan) const {
    RANGELINE_DETAIL_ASSIGN(auto rows, openSource(TableView(view), Scan(scan)));
    const StoredIndex& source = *realTime_->table().storedIndex(index_.name);
    OverlapSource uncopied(std::move(rows), &TierOverlap::findUnmatched, source,
                           historical_->view(), TierOverlap::Match::kCopy);
    return HistoryCopier(*realTime_, source, *historical_,
                         *historical_->table().storedIndex(index_.name))
        .copy(uncopied);
  }

  /// Removes the historical rows within the bounds of `scan` that real-time rows hide. No query
  /// sees a change, and any of those real-time rows can then be erased without uncovering one.
  absl::Status eraseHiddenRows(const TieredView& both, const Scan& scan) const {
    Scan bounds;
    bounds.index = scan.index;
    bounds.range = scan.range;
    bounds.keys = scan.keys;
    bounds.keyList = scan.keyList;
    RANGELINE_DETAIL_ASSIGN(const auto hidden,
                            both.openHistorical(std::move(bounds), &TierOverlap::findMatched));
    Run run;
    RANGELINE_DETAIL_TRY(hidden->next(run));
    // An earlier erasure of a replaced row must be as durable as that of the row which replaced it.
    const bool replaces = historical_->table().storedIndex(index_.name)->replacement.isOn();
    if (run.empty()) return replaces ? historical_->store().sync() : absl::OkStatus();
    // A power loss must keep the rows that hide these, and later must not bring these back.
    RANGELINE_DETAIL_TRY(realTime_->store().sync());
    HistoryEraser eraser({historical_.get()}, index_.name);
    while (!run.empty()) {
      RANGELINE_DETAIL_TRY(eraser.add(run));
      RANGELINE_DETAIL_TRY(hidden->next(run));
    }
    RANGELINE_DETAIL_TRY(eraser.finish().status());
    return historical_->store().sync();
  }

  std::shared_ptr<Engine> realTime_;
  std::shared_ptr<Engine> historical_;
  IndexIdentity index_;
  TierLink* link_ = &realTime_->tierLink();
};

}  // namespace rangeline::detail
