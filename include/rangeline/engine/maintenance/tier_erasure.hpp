#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include "rangeline/engine/maintenance/history_eraser.hpp"
#include "rangeline/engine/maintenance/tier_pair.hpp"

namespace rangeline::detail {

/// Rows of both tiers as one source. They have the position of the real-time tier.
class BothTiers final : public ViewSource {
 public:
  BothTiers(TableView realTime, Scan wanted, std::unique_ptr<RunSource> rows)
      : ViewSource(std::move(realTime), std::move(wanted)), rows_(std::move(rows)) {}

 private:
  absl::Status read(Run& run) override { return rows_->next(run); }

  std::unique_ptr<RunSource> rows_;
};

/// Removes the historical rows within the bounds of `scan` that real-time rows hide. No query sees
/// a change, and any of those real-time rows can then be erased without uncovering one.
inline absl::Status eraseHiddenRows(TierPair& tiers, const TierPair::Views& views,
                                    const Scan& scan) {
  Scan bounds;
  bounds.index = scan.index;
  bounds.range = scan.range;
  bounds.keys = scan.keys;
  bounds.keyList = scan.keyList;
  RANGELINE_DETAIL_ASSIGN(
      const auto hidden, tiers.openHistorical(views, std::move(bounds), &TierOverlap::findMatched));
  Run run;
  RANGELINE_DETAIL_TRY(hidden->next(run));
  // An earlier erasure of a replaced row must be as durable as that of the row which replaced it.
  const bool replaces = (*tiers.historical().table().findIndex(tiers.index()))->replacement.isOn();
  if (run.empty()) return replaces ? tiers.historical().store().sync() : absl::OkStatus();
  // A power loss must keep the rows that hide these, and later must not bring these back.
  RANGELINE_DETAIL_TRY(tiers.realTime()->store().sync());
  HistoryEraser eraser({&tiers.historical()}, scan.index->name);
  while (!run.empty()) {
    RANGELINE_DETAIL_TRY(eraser.add(run));
    RANGELINE_DETAIL_TRY(hidden->next(run));
  }
  RANGELINE_DETAIL_TRY(eraser.finish().status());
  return tiers.historical().store().sync();
}

/// Erases what a scan of the index that rolls over gives of both tiers, and counts the rows.
inline absl::StatusOr<std::uint64_t> eraseInTiers(TierPair& tiers, Scan scan,
                                                  std::unique_ptr<RowFilter> filter, Spare spare) {
  RANGELINE_DETAIL_TRY(WriteLock::checkNotHeld());
  Engine& realTime = *tiers.realTime();
  if (scan.bound) realTime.live().waitFor(*scan.bound);
  const std::lock_guard lock(realTime.tierLink().mutex);
  TierPair::Views views = tiers.bothViews();
  RANGELINE_DETAIL_TRY(checkBound(views.realTime, scan.bound.get()));
  RANGELINE_DETAIL_TRY(eraseHiddenRows(tiers, views, scan));

  const std::span<const ColumnKind> kinds = realTime.table().layouts.declaredRowKinds();
  OpenRows open = [&tiers, views = std::move(views),
                   kinds = ColumnKinds(kinds.begin(), kinds.end())](
                      Scan wanted) -> absl::StatusOr<std::unique_ptr<RowSource>> {
    RANGELINE_DETAIL_ASSIGN(auto rows, tiers.openBoth(views, wanted, kinds, kUnlimited));
    return std::make_unique<BothTiers>(views.realTime, std::move(wanted), std::move(rows));
  };
  return HistoryEraser({&tiers.historical(), &realTime}, tiers.index().name)
      .erase(std::move(open), std::move(scan), std::move(filter), spare);
}

}  // namespace rangeline::detail
