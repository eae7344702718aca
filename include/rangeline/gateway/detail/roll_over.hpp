#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/gateway/detail/tier_pair.hpp"
#include "rangeline/mirror/detail/history_eraser.hpp"

namespace rangeline::detail {

/// Seals rows straight into another mirror's range index, with their sequence numbers, in bounded
/// steps.
class HistoryCopier {
 public:
  HistoryCopier(Engine& target, const StoredIndex& index) : target_(&target), index_(&index) {}

  /// The rows come key by key, in ascending places, and the target has none of them.
  absl::Status copy(RunSource& rows) {
    for (Run run;;) {
      RANGELINE_DETAIL_TRY(rows.next(run));
      if (run.empty()) return commitStep();
      add(run);
      if (bytes_ >= SealStep::kMostBytes || tails_.size() >= SealStep::kMostKeys)
        RANGELINE_DETAIL_TRY(commitStep());
    }
  }

 private:
  void add(const Run& run) {
    const RowLayouts& layouts = target_->table().layouts;
    const std::span<const ColumnKind> kinds = layouts.valueKinds(layouts.current());
    const Replacement& rule = index_->replacement;
    if (tails_.empty() || tails_.back().first != run.key) {
      tails_.emplace_back(run.key, KeyTail()).second.setIndexCount(target_->table().ranges.size());
    }
    for (std::size_t row = run.begin; row < run.end; ++row) {
      row_.clear();
      appendEncodedRow(row_, kinds, run.values(), row);
      ByteReader value(row_);
      tails_.back()
          .second.history(index_->slot)
          .append(placeOf(run.columns, row), kinds, value,
                  rule.hasIds() ? run.columns[rule.idColumn].bytes(row) : "", rule);
      bytes_ += row_.size() + index_->width * kWordBytes;
    }
  }

  absl::Status commitStep() {
    SealStep step;
    for (auto& [key, tail] : tails_) {
      if (HistoryTail& history = tail.history(index_->slot); !history.isSettled())
        history.settle(index_->replacement);
      step.add({key, &tail});
    }
    const WriteLock lock(*target_);
    RANGELINE_DETAIL_TRY(lock.status());
    // Sealing a key ends its own tail, so there must be none.
    RANGELINE_DETAIL_TRY(target_->flush());
    if (!step.keys.empty()) RANGELINE_DETAIL_TRY(target_->seal(step));
    tails_.clear();
    bytes_ = 0;
    return absl::OkStatus();
  }

  Engine* target_;
  const StoredIndex* index_;
  std::vector<std::pair<std::string, KeyTail>> tails_;
  std::size_t bytes_ = 0;
  std::string row_;
};

/// Moves the rows below `boundary`, or below the recorded one if that is higher, and counts them.
inline absl::StatusOr<std::uint64_t> rollOver(TierPair& tiers, const std::string& boundary) {
  const std::lock_guard lock(tiers.rollOverMutex());
  Engine& realTime = *tiers.realTime();
  Engine& historical = tiers.historical();
  TierMark mark = tiers.mark();
  mark.boundary = std::max(mark.boundary, boundary);
  Scan scan;
  TableView view = tiers.views(scan).realTime;
  scan.index = std::make_shared<IndexIdentity>(tiers.index());
  scan.range.to = mark.boundary;
  mark.sequence = view.state->tally.sequence;

  // A power loss must not take from the real-time mirror the records that gave these rows their
  // numbers.
  RANGELINE_DETAIL_TRY(realTime.store().sync());
  {
    const StoredIndex& target = **historical.table().findIndex(tiers.index());
    RANGELINE_DETAIL_ASSIGN(auto rows, openSource(TableView(view), Scan(scan)));
    RowsWithout uncopied(std::move(rows), historical.live().view(), target, false);
    RANGELINE_DETAIL_TRY(HistoryCopier(historical, target).copy(uncopied));
  }
  RANGELINE_DETAIL_TRY(mark.write(historical));
  RANGELINE_DETAIL_TRY(historical.store().sync());
  RANGELINE_DETAIL_TRY(tiers.record(std::move(mark)));
  return HistoryEraser::run(realTime, std::move(view), std::move(scan), nullptr, Spare::kNothing);
}

}  // namespace rangeline::detail
