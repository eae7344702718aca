#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/engine/maintenance/erased_extent.hpp"
#include "rangeline/engine/maintenance/tier_guard.hpp"
#include "rangeline/engine/table/write_lock.hpp"

namespace rangeline::detail {

/// Opens a scan of some fixed state of a history.
using OpenRows = std::function<absl::StatusOr<std::unique_ptr<RowSource>>(Scan)>;

/// Removes rows from one range index, in bounded steps. It holds the write lock only to commit
/// each, so a filter runs under no lock and writes go on between.
class HistoryEraser {
 public:
  /// The rows leave each of `engines` in turn, and all of those have the index. `guard` may be
  /// null.
  HistoryEraser(std::vector<Engine*> engines, std::string index, TierGuard* guard = nullptr)
      : engines_(std::move(engines)), index_(std::move(index)), guard_(guard) {}

  /// Removes the rows that `erasure` selects of those that `open` gives, and counts them.
  absl::StatusOr<std::uint64_t> erase(OpenRows open, Erasure erasure) {
    Scan& scan = erasure.scan;
    // Where the order chooses no rows, the stored order is the cheapest.
    if (scan.limit == kUnlimited && !scan.after) scan.order = {};
    Scan last;
    last.index = scan.index;
    last.order.descendingRange = true;
    if (scan.reading != Reading::kRange) {
      last.reading = Reading::kStored;
      for (Engine* engine : engines_) cutoff_ = std::max(cutoff_, engine->live().cutoffOf(index_));
    }
    last.range = erasure.sparedWithin.value_or(ByteRange());
    const auto addUnspared = [&](Run run) {
      run.backward = false;
      if (erasure.sparedWithin) RANGELINE_DETAIL_TRY(leaveOutSpared(open, last, run));
      return add(run);
    };
    RANGELINE_DETAIL_TRY(
        RowStream(open(std::move(scan)), std::move(erasure.filter)).forEachRun(addUnspared));
    open = nullptr;  // Its views would keep the rows from being compacted.
    return finish();
  }

  /// Adds rows that lie next to each other in the history, in ascending places.
  absl::Status add(const Run& run) {
    if (run.empty()) return absl::OkStatus();
    if (guard_ != nullptr) RANGELINE_DETAIL_TRY(guard_->check(indexOf(*engines_.back()), run));
    erased_.add(run, engines_.back()->table().layouts);
    Selected selected{
        {std::string(run.key), {run.place(0), placeAfter(run.place(run.size() - 1))}}};
    for (std::size_t row = run.begin; row < run.end; ++row)
      selected.lastSequence =
          std::max(selected.lastSequence, run.columns[kSequenceColumn].word(row));
    // The rows before the one in force at the cutoff are trimmed, and must not take its place.
    if (isBefore(run.place(0), placeBefore(cutoff_))) {
      selected.span.places.from = {};
      selected.lastSequence = kLastSequence;
    }
    if (selected_.empty() || selected_.back().span.key != run.key) ++stepKeys_;
    selected_.push_back(std::move(selected));
    stepRows_ += run.size();
    const bool isFull = stepRows_ >= kMostStepRows || stepKeys_ >= SealStep::kMostKeys;
    return isFull ? commitStep() : absl::OkStatus();
  }

  /// Removes the last rows added, compacts if that pays, and counts all the rows.
  absl::StatusOr<std::uint64_t> finish() {
    RANGELINE_DETAIL_TRY(commitStep());
    for (Engine* engine : engines_) {
      const KeySpace& space = indexOf(*engine).space;
      RANGELINE_DETAIL_ASSIGN(const bool compacts,
                              erased_.isWorthCompacting(engine->store(), space));
      if (compacts) RANGELINE_DETAIL_TRY(erased_.compact(engine->store(), space));
    }
    return erased_.rows();
  }

 private:
  static constexpr std::size_t kMostStepRows = 32'768;

  /// Rows to remove. One that lands among them later has a higher number than all of them, and
  /// stays.
  struct Selected {
    RemovedSpan span;
    std::uint64_t lastSequence = 0;
  };

  const StoredIndex& indexOf(const Engine& engine) const {
    return *engine.table().storedIndex(index_);
  }

  /// The spared row is the first that `last` gives of the key, so it can only end a run.
  absl::Status leaveOutSpared(const OpenRows& open, Scan& last, Run& run) {
    if (!spared_ || spared_->key != run.key) {
      last.keyList = {std::string(run.key)};
      RANGELINE_DETAIL_ASSIGN(const std::unique_ptr<RowSource> rows, open(last));
      Run first;
      RANGELINE_DETAIL_TRY(rows->next(first));
      if (first.empty()) return damaged("index " + quote(index_));
      spared_ = Mark{std::string(run.key), first.place(0)};
    }
    if (!isBefore(run.place(run.size() - 1), spared_->place)) --run.end;
    return absl::OkStatus();
  }

  absl::Status commitStep() {
    sortBy(selected_, [](const Selected& a, const Selected& b) {
      return isBefore(a.span.from(), b.span.from());
    });
    for (Engine* engine : engines_) RANGELINE_DETAIL_TRY(commitStepTo(*engine));
    selected_.clear();
    stepRows_ = stepKeys_ = 0;
    return absl::OkStatus();
  }

  absl::Status commitStepTo(Engine& engine) {
    const WriteLock lock(engine);
    RANGELINE_DETAIL_TRY(lock.status());
    const StoredIndex& index = indexOf(engine);
    RANGELINE_DETAIL_ASSIGN(const auto removed, spareNewcomers(engine.view(), index));
    SealStep step = SealStep::removing(engine.live().state().tails[index.tail], removed);
    step.isErasure = true;
    return engine.sealing().seal(step);
  }

  /// The selected spans, cut around the rows that have landed in them since.
  absl::StatusOr<std::vector<RemovedSpan>> spareNewcomers(const TableView& view,
                                                          const StoredIndex& index) const {
    std::vector<RemovedSpan> removed;
    PageReader pages(view, index);
    IndexReader rows(pages);
    for (const auto& [span, lastSequence] : selected_) {
      removed.push_back(span);
      if (lastSequence == kLastSequence) continue;
      rows.start({span.from(), span.to()});
      Run run;
      do {
        RANGELINE_DETAIL_TRY(rows.next(run));
        for (std::size_t n = 0; n < run.size(); ++n) {
          if (run.columns[kSequenceColumn].word(run.row(n)) <= lastSequence) continue;
          removed.back().places.to = run.place(n);
          // A span takes in all the rows of its first range value if those replace each other.
          const bool isUnique = index.merging == Merging::kReplaceByRange;
          removed.push_back(
              {span.key,
               {isUnique ? afterEquals(run.place(n)) : placeAfter(run.place(n)), span.places.to}});
        }
      } while (!run.empty());
    }
    return removed;
  }

  std::vector<Engine*> engines_;
  std::string index_;
  std::string cutoff_;  ///< the index's, if the rows are those of a moment
  TierGuard* guard_;
  ErasedExtent erased_;
  std::optional<Mark> spared_;  ///< the spared row of the last key that was looked at
  std::vector<Selected> selected_;
  std::size_t stepKeys_ = 0;
  std::size_t stepRows_ = 0;
};

/// Opens scans of one view of a mirror.
inline OpenRows rowsOf(TableView view) {
  return
      [view = std::move(view)](Scan scan) { return openSource(TableView(view), std::move(scan)); };
}

/// Refuses to erase rows that have been folded, since their windows would not follow.
inline absl::Status checkNotFolded(Engine& engine, const std::string& index) {
  for (const FoldLink& fold : engine.folds()) {
    if (fold.index == nullptr || fold.index->spec.name != index) continue;
    return failedPrecondition(
        "index {} is folded into {}, whose windows eraseAll would not change; use retract, purge "
        "or trim",
        quote(index), quote(fold.target->table().name));
  }
  return absl::OkStatus();
}

/// Erases rows of a range index from one mirror.
inline absl::StatusOr<std::uint64_t> eraseHistory(Engine& engine, Erasure erasure) {
  RANGELINE_DETAIL_TRY(checkNotFolded(engine, erasure.scan.index->name));
  if (erasure.scan.bound) engine.live().waitFor(*erasure.scan.bound);
  RANGELINE_DETAIL_ASSIGN(TierGuard guard, TierGuard::take(engine));
  HistoryEraser eraser({&engine}, erasure.scan.index->name, &guard);
  return eraser.erase(rowsOf(engine.view()), std::move(erasure));
}

}  // namespace rangeline::detail
