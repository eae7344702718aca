#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/engine/catalog/stored_retention.hpp"
#include "rangeline/engine/format/tier_record.hpp"
#include "rangeline/engine/read/open_source.hpp"
#include "rangeline/engine/table/engine.hpp"
#include "rangeline/engine/table/write_lock.hpp"

namespace rangeline::detail {

inline constexpr double kLeastTime = 1e8;
inline constexpr double kMostTimeRatio = 100;

/// Whether `magnitude` looks like `time` in a smaller unit, as milliseconds do among seconds.
inline bool isSlipOfUnits(double magnitude, double time) {
  return time >= kLeastTime && magnitude > kMostTimeRatio * time;
}

/// Refuses a cutoff that is far above a whole index of times. It stops at the first key that is
/// near enough.
inline absl::Status checkNoSlipOfUnits(const TableView& view, const StoredIndex& index,
                                       const Cutoff& cutoff) {
  const double wanted = cutoff.magnitudeOf(cutoff.kept.from);
  double greatest = 0;
  RowStream rows = openLastRows(view, &index);
  for (std::string range; isSlipOfUnits(wanted, std::max(greatest, kLeastTime)); range.clear()) {
    RANGELINE_DETAIL_TRY(rows.next());
    if (rows.run().empty() && greatest < kLeastTime) break;
    if (rows.run().empty()) {
      return invalidArgument(
          "the cutoff, {:.0f}, is {:.0f} times the greatest value of index {}, {:.0f}; it may be "
          "in "
          "milliseconds, or another unit, where the index is in a longer one such as seconds",
          wanted, wanted / greatest, quote(index.spec.name), greatest);
    }
    appendRange(range, rows.run().place(0));
    greatest = std::max(greatest, cutoff.magnitudeOf(range));
  }
  return absl::OkStatus();
}

/// Refuses to change the retention of an index that rolls over. Needs the write lock.
inline absl::Status checkNotRealTime(Engine& engine, const std::string& index) {
  RANGELINE_DETAIL_ASSIGN(const auto tier,
                          TierRecord::read(*engine.store().snapshot(), engine.schema()));
  const TierLink& link = engine.tierLink();
  if (!(link.isPaired && link.index == index) &&
      !(tier && tier->realTime == engine.schema().instance && tier->index == index))
    return absl::OkStatus();
  return failedPrecondition(
      "index {} rolls over to a historical tier; trim Tiers::historical(), whose cutoff holds for "
      "both",
      quote(index));
}

/// The store key of the `kWholeFromKey` of each fold of `index`.
inline std::vector<std::string> wholeFromKeys(Engine& engine, const StoredIndex& index) {
  std::vector<std::string> keys;
  for (const FoldLink& fold : engine.folds()) {
    if (fold.index == &index)
      keys.push_back(engine.table().storedProcessor(fold.name())->space.storeKey(kWholeFromKey));
  }
  return keys;
}

/// Raises the cutoff of a range index, and its expiry if the cutoff `expires`.
inline absl::Status trimIndex(Engine& engine, const StoredIndex& index, const Cutoff& cutoff,
                              bool expires = false) {
  if (cutoff.kept.to) {
    return invalidArgument("the cutoff is above every value of index {}; pass a lower one",
                           quote(index.spec.name));
  }
  const WriteLock lock(engine);
  RANGELINE_DETAIL_TRY(lock.status());
  RANGELINE_DETAIL_TRY(checkNotRealTime(engine, index.spec.name));
  const Retention& before = engine.live().state().retentionOf(index.numberInKind);
  const std::string edge = canonicalEdge(cutoff.kept.from);
  if (edge <= (expires ? before.expiry : before.cutoff)) return absl::OkStatus();
  RANGELINE_DETAIL_TRY(checkNoSlipOfUnits(engine.view(), index, cutoff));

  Retention next = before;
  next.cutoff = std::max(before.cutoff, edge);
  if (expires) next.expiry = edge;
  StoreBatch batch;
  for (std::string& key : wholeFromKeys(engine, index)) {
    RANGELINE_DETAIL_ASSIGN(const auto whole, engine.store().snapshot()->get(key));
    // A gap that is forgotten below must still keep a window from being folded again.
    std::string least(whole ? *whole : before.cutoff);
    for (const Retention::Gap& gap : before.gaps) {
      if (gap.end <= next.cutoff) least = std::max(least, gap.lostBelow);
    }
    if (least != whole) batch.push_back({std::move(key), std::move(least)});
  }
  std::erase_if(next.gaps, [&](const Retention::Gap& gap) { return gap.end <= next.cutoff; });
  return engine.setRetention(index, std::move(next), std::move(batch));
}

/// Lowers the cutoff of a range index to at most `time`. What it has trimmed becomes a gap. Needs
/// the write lock.
inline absl::Status lowerCutoff(Engine& engine, const StoredIndex& index, const Cutoff& cutoff) {
  const std::string& time = cutoff.kept.from;
  const TableView view = engine.view();
  Retention next = view.state->retentionOf(index.numberInKind);
  const std::string before = std::exchange(next.cutoff, canonicalEdge(time));
  if (before <= next.cutoff) return absl::OkStatus();
  // The expiry stays set, since it also says that keys may have expired.
  if (next.expiry > time) next.expiry = time;

  Retention::Gap gap;
  const auto noteLost = [&](const std::string& edge) {
    gap.end = std::max(gap.end, std::min(edge, before));
    if (!isSlipOfUnits(cutoff.magnitudeOf(edge), cutoff.magnitudeOf(time)))
      gap.lostBelow = std::max(gap.lostBelow, std::min(edge, before));
  };
  RANGELINE_DETAIL_ASSIGN(
      const std::string expired,
      readExpired(*view.stored, engine.schema(), engine.schema().findIndex(index.spec.name)->part));
  noteLost(expired);
  Scan trimmed = scanOf(&index.spec);
  trimmed.range = {time, before};
  trimmed.reading = Reading::kStored;
  trimmed.showsDeletes = true;
  RANGELINE_DETAIL_TRY(RowStream(openSource(TableView(view), std::move(trimmed)), nullptr)
                           .forEachRun([&](const Run& run) {
                             for (std::size_t n = 0; n < run.size(); ++n) {
                               noteLost(edgeAbove(run.place(n)));
                               gap.sequence = std::max(gap.sequence, run.place(n).sequence);
                             }
                             return absl::OkStatus();
                           }));

  StoreBatch batch;
  for (std::string& key : wholeFromKeys(engine, index)) {
    RANGELINE_DETAIL_ASSIGN(const auto whole, view.stored->get(key));
    if (!whole || *whole <= before) batch.push_back({std::move(key), next.cutoff});
  }
  if (gap.end > time) next.gaps.push_back(std::move(gap));
  return engine.setRetention(index, std::move(next), std::move(batch));
}

}  // namespace rangeline::detail
