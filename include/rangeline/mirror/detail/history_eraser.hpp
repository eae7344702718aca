#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/mirror/detail/erased_extent.hpp"
#include "rangeline/mirror/detail/write_lock.hpp"
#include "rangeline/mirror/spare.hpp"

namespace rangeline::detail {

/// Removes from one range index the rows that a scan gives of one view, in bounded steps. It holds
/// the write lock only to commit each, so the filter runs under no lock and writes go on between.
class HistoryEraser {
 public:
  static absl::StatusOr<std::uint64_t> run(Engine& engine, TableView view, Scan&& scan,
                                           std::unique_ptr<RowFilter> filter, Spare spare) {
    RANGELINE_DETAIL_ASSIGN(const StoredIndex* index, engine.table().findIndex(*scan.index));
    ErasedExtent erased;
    // The eraser's view ends with this statement; it would keep the rows from being compacted.
    RANGELINE_DETAIL_TRY(HistoryEraser(engine, std::move(view), *index, scan.range, spare)
                             .erase(std::move(scan), std::move(filter), erased));
    RANGELINE_DETAIL_ASSIGN(const bool compacts,
                            erased.isWorthCompacting(engine.store(), index->space));
    if (compacts) RANGELINE_DETAIL_TRY(erased.compact(engine.store(), index->space));
    return erased.rows();
  }

 private:
  static constexpr std::size_t kMostStepRows = 32'768;

  HistoryEraser(Engine& engine, TableView view, const StoredIndex& index, const ByteRange& range,
                Spare spare)
      : engine_(&engine), view_(std::move(view)), chunks_(view_, index) {
    if (spare != Spare::kNothing)
      sparedFrom_ = spare == Spare::kLastRow ? Interval() : Interval::of(range);
  }

  absl::Status erase(Scan&& scan, std::unique_ptr<RowFilter> filter, ErasedExtent& erased) {
    RowStream rows(openSource(TableView(view_), std::move(scan)), std::move(filter));
    while (rows.next().ok() && !rows.run().empty()) {
      Run run = rows.run();
      run.backward = false;
      if (sparedFrom_) RANGELINE_DETAIL_TRY(leaveOutSpared(run));
      if (run.empty()) continue;
      erased.add(run, view_.table->layouts);
      removals_[std::string(run.key)].spans.push_back({run.place(0), run.place(run.size() - 1)});
      stepRows_ += run.size();
      if (stepRows_ >= kMostStepRows || removals_.size() >= SealStep::kMostKeys)
        RANGELINE_DETAIL_TRY(commitStep());
    }
    RANGELINE_DETAIL_TRY(rows.error());
    return commitStep();
  }

  /// The spared row is the last of all that a run can hold.
  absl::Status leaveOutSpared(Run& run) {
    if (!spared_ || spared_->key != run.key) {
      KeyHistory history;
      history.open(chunks_.index(), run.key, view_.findTail(run.key), true);
      history.start(*sparedFrom_, true);
      Run last;
      RANGELINE_DETAIL_TRY(history.next(chunks_, last));
      if (last.empty()) return chunks_.brokenChain();
      spared_ = Mark{std::string(run.key), last.place(0)};
    }
    if (!isBefore(run.place(run.size() - 1), spared_->place)) --run.end;
    return absl::OkStatus();
  }

  absl::Status commitStep() {
    const WriteLock lock(*engine_);
    RANGELINE_DETAIL_TRY(lock.status());
    SealStep step;
    for (auto& [key, removal] : removals_) {
      removal.slot = chunks_.index().slot;
      removal.lastSequence = view_.state->tally.sequence;
      std::sort(removal.spans.begin(), removal.spans.end(),
                [](const Removal::Span& a, const Removal::Span& b) {
                  return isBefore(a.first, b.first);
                });
      const Cow<KeyTail>* tail = engine_->live().state().tail.find(key);
      step.add({key, tail == nullptr ? nullptr : &**tail, &removal});
    }
    if (!step.keys.empty()) RANGELINE_DETAIL_TRY(engine_->seal(step));
    removals_.clear();
    stepRows_ = 0;
    return absl::OkStatus();
  }

  Engine* engine_;
  TableView view_;
  ChunkReader chunks_;
  std::optional<Interval> sparedFrom_;
  std::optional<Mark> spared_;  ///< of the last key that was looked at
  std::map<std::string, Removal> removals_;
  std::size_t stepRows_ = 0;
};

}  // namespace rangeline::detail
