#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/format/tier_record.hpp"
#include "rangeline/engine/read/open_source.hpp"
#include "rangeline/engine/read/tier_overlap.hpp"
#include "rangeline/engine/table/write_lock.hpp"

namespace rangeline::detail {

/// Takes the lock of a pair of tiers, which comes before any write lock.
inline absl::StatusOr<std::unique_lock<std::recursive_mutex>> lockTiers(Engine& realTime) {
  RANGELINE_DETAIL_TRY(WriteLock::checkNotHeld(realTime));
  return std::unique_lock(realTime.tierLink().mutex);
}

/// Refuses an erasure in a real-time tier alone that would uncover a row of the historical one: a
/// row that an erased one had replaced, or a copy that an interrupted roll-over left. No roll-over
/// runs while it lives. In any other mirror it refuses nothing.
class TierGuard {
 public:
  /// Makes the guard for an erasure in `engine`. Call it before taking the write lock.
  static absl::StatusOr<TierGuard> take(Engine& engine) {
    TierGuard guard;
    std::string index;
    if (TierLink& link = engine.tierLink(); link.isPaired) {
      RANGELINE_DETAIL_ASSIGN(guard.lock_, lockTiers(engine));
      guard.historical_ = link.historical.lock();
      index = link.index;
    }
    if (!guard.historical_ || !guard.historical_->store().checkOpen().ok()) {
      guard.historical_.reset();
      RANGELINE_DETAIL_ASSIGN(const auto record,
                              TierRecord::read(*engine.store().snapshot(), engine.schema()));
      if (!record || record->realTime != engine.schema().instance) return guard;
      index = record->index;
      guard.boundary_ = record->boundary;
    }
    if (engine.table().checkIndex(IndexKind::kRange, index).ok())
      guard.index_ = engine.table().storedIndex(index);
    return guard;
  }

  /// Checks rows of `index` that are about to be erased.
  absl::Status check(const StoredIndex& index, const Run& run) {
    if (&index != index_) return absl::OkStatus();
    if (!historical_) {
      const bool mayReplace = index.replacement.isOn() &&
                              isBefore(placeOf(run.columns, run.begin), placeBefore(boundary_));
      return mayReplace ? refusal() : absl::OkStatus();
    }
    if (!overlap_) {
      overlap_ = std::make_unique<TierOverlap>(index, historical_->view(),
                                               TierOverlap::Match::kReplacement);
    }
    Runs matched;
    RANGELINE_DETAIL_TRY(overlap_->findMatched(run, matched));
    return matched.empty() ? absl::OkStatus() : refusal();
  }

  /// Checks the whole histories of these sorted keys, or of all keys, which are about to be purged.
  absl::Status checkHistories(TableView view, std::optional<Scan::KeyList> keys) {
    if (index_ == nullptr) return absl::OkStatus();
    Scan scan = scanOf(&index_->spec);
    scan.keyList = std::move(keys);
    RowStream rows(openSource(std::move(view), std::move(scan)), nullptr);
    return rows.forEachRun([&](const Run& run) { return check(*index_, run); });
  }

 private:
  TierGuard() = default;

  absl::Status refusal() const {
    return failedPrecondition(
        "erasing in the real-time tier alone could bring back a row of index {} that has rolled "
        "over; use Tiers::eraseAll or Tiers::purge, or call Tiers::rollOver first",
        quote(index_->spec.name));
  }

  std::unique_lock<std::recursive_mutex> lock_;
  const StoredIndex* index_ = nullptr;  ///< the one that rolls over, if any
  std::shared_ptr<Engine> historical_;  ///< null unless it is open and paired
  std::unique_ptr<TierOverlap> overlap_;
  std::string boundary_;  ///< all that is known without `historical_`
};

}  // namespace rangeline::detail
