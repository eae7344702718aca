#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary/clocks.hpp"
#include "rangeline/engine/boundary/fold_rule.hpp"
#include "rangeline/engine/boundary/open_windows.hpp"
#include "rangeline/engine/maintenance/kept_windows.hpp"
#include "rangeline/engine/maintenance/key_purger.hpp"
#include "rangeline/engine/table/batch_commit.hpp"

namespace rangeline::detail {

/// Folds the source's stored rows into the target of a new fold, in bounded steps. It first removes
/// from the target all that it can make again.
class FoldFiller {
 public:
  /// All must outlive it. `source` has the new schema, and its targets are locked.
  FoldFiller(Engine& source, RecordCoder& coder, const std::string& target)
      : source_(&source),
        coder_(&coder),
        fold_(&*std::ranges::find(source.folds(), target, &FoldLink::name)) {}

  absl::Status run(const MigrationPlan& plan) {
    const bool isOfWindows = fold_->index != nullptr;
    if (isOfWindows) RANGELINE_DETAIL_TRY(findKept(plan));
    RANGELINE_DETAIL_TRY(kept_.below.empty()
                             ? purgeEverything(*fold_->target, *fold_->declared->makeTargetCoder())
                             : removeUnkept());
    if (former_) RANGELINE_DETAIL_TRY(adoptOpenWindows());
    if (FoldRule(part().spec.id.type).hasGrace()) RANGELINE_DETAIL_TRY(startClock());
    RANGELINE_DETAIL_TRY(foldRows(plan.onProgress));
    return step([&](const Fed& fed) {
      if (isOfWindows) RANGELINE_DETAIL_TRY(setClocks(*fed.writer));
      // Only the whole target may meet a position bound.
      for (const Origin& origin : position().all())
        RANGELINE_DETAIL_TRY(fed.target->advanceTo(origin));
      return absl::OkStatus();
    });
  }

 private:
  using Fed = BatchEncoder::Fed;

  static constexpr std::uint64_t kMostStepRows = 16'384;
  static constexpr std::size_t kMostStepBytes = std::size_t{4} << 20;

  const Offsets& position() const { return source_->live().state().commitPoint.offsets; }
  const StoredPart& part() const { return *source_->table().storedProcessor(fold_->name()); }

  /// Commits what `work` does to the fold and its target.
  absl::Status step(absl::FunctionRef<absl::Status(const Fed&)> work) {
    BatchEncoder batch(*source_, *coder_);
    const Fed& fed = *std::ranges::find(batch.folds(), fold_, &Fed::link);
    RANGELINE_DETAIL_TRY(work(fed));
    RANGELINE_DETAIL_TRY(fed.writer->flush());
    // The source has no record to commit, and its new part counts as garbage until the end.
    RANGELINE_DETAIL_TRY(source_->store().write(batch.takeEntryWrites()));
    return commitBatch(*fed.target);
  }

  /// Calls `work` for each row of `rows`, so many to a step.
  absl::Status inSteps(RowStream rows, absl::FunctionRef<absl::Status(const Run&, const Fed&)> work,
                       const ProgressCallback& onProgress = {}) {
    Run unread;
    const auto takeSome = [&](const Fed& fed) {
      const std::vector<BatchEncoder*> all = fed.target->withTargets();
      for (std::uint64_t count = 0;; ++count) {
        if (unread.empty()) {
          RANGELINE_DETAIL_TRY(rows.next());
          unread = rows.run();
        }
        if (unread.empty() || count == kMostStepRows || pendingBytesOf(all) > kMostStepBytes)
          return absl::OkStatus();
        RANGELINE_DETAIL_TRY(work(unread.take(1), fed));
      }
    };
    do {
      RANGELINE_DETAIL_TRY(step(takeSome));
      if (onProgress) onProgress(report_);
    } while (!unread.empty());
    return absl::OkStatus();
  }

  absl::Status findKept(const MigrationPlan& plan) {
    const TableView view = source_->view();
    RANGELINE_DETAIL_ASSIGN(const auto stored, readSchema(*view.stored, view.table->name));
    RANGELINE_DETAIL_ASSIGN(kept_,
                            KeptWindows::find(*view.stored, *stored, *fold_->declared, plan));
    kept_.below =
        std::max(kept_.below, std::string(view.state->cutoffOf(fold_->index->numberInKind)));
    if (kept_.former) former_.emplace(view.stored, stored->space(kept_.former->part));
    return source_->store().write({{part().space.storeKey(kWholeFromKey), kept_.below}});
  }

  /// A window that spans the cutoff may still change, so a fold that starts to hold windows back
  /// takes it over.
  absl::Status removeUnkept() {
    const bool adopts = FoldRule(part().spec.id.type).isWhenClosed() && kept_.former &&
                        !FoldRule(kept_.former->spec.id.type).isWhenClosed();
    return inSteps(openAll(fold_->target->view(), nullptr), [&](const Run& window, const Fed& fed) {
      if (!kept_.has(window.key)) return fed.target->eraseKey(window.key, /*isPurge=*/true);
      if (!adopts || kept_.hasWholly(window.key)) return absl::OkStatus();
      RANGELINE_DETAIL_ASSIGN(const Column* total, fed.target->find(window.key));
      return fed.writer->adopt(window.key, total);
    });
  }

  absl::Status adoptOpenWindows() {
    const OpenWindows open(*former_, kept_.timeBytes);
    std::string from = OpenWindows::kFirst;
    const auto adoptSome = [&](const Fed& fed) {
      absl::Status status;
      std::uint64_t count = 0;
      std::size_t bytes = 0;
      status.Update(open.walk(from, [&](const std::string& window, std::string_view stored) {
        if (count++ == kMostStepRows || bytes > kMostStepBytes) return false;
        if (!kept_.has(window)) return true;
        bytes += window.size() + stored.size();
        const absl::StatusOr<const Column*> total = fed.target->decodeTotal(stored);
        status = total.ok() ? fed.writer->adopt(window, *total) : total.status();
        return status.ok();
      }));
      return status;
    };
    while (from != OpenWindows::kEnd) RANGELINE_DETAIL_TRY(step(adoptSome));
    return absl::OkStatus();
  }

  /// The rows are to move the clock of no origin. It starts at a time that every key has reached,
  /// so that a wrong one is a leap.
  absl::Status startClock() {
    RowStream newest = openLastRows(source_->view(), fold_->index);
    RANGELINE_DETAIL_TRY(newest.forEachRun([&](const Run& last) {
      const std::string time = edgeAbove(last.place(0)).substr(0, kept_.timeBytes);
      if (leastNewest_.empty() || time < leastNewest_) leastNewest_ = time;
      return absl::OkStatus();
    }));
    return step([&](const Fed& fed) {
      RANGELINE_DETAIL_ASSIGN(Clocks * clocks, fed.writer->editClocks());
      clocks->edit("", Clocks::kNoOrigin) = {leastNewest_};
      return absl::OkStatus();
    });
  }

  absl::Status foldRows(const ProgressCallback& onProgress) {
    report_.subject = fold_->name();
    RANGELINE_DETAIL_ASSIGN(report_.total, countRows(openAll(source_->view(), fold_->index)));
    std::string range;
    const auto fold = [&](const Run& row, const Fed& fed) {
      if (fold_->index == nullptr) RANGELINE_DETAIL_TRY(coder_->decodeKey(row.key));
      RANGELINE_DETAIL_TRY(coder_->decodeValue(row.values(), row.begin));
      range.clear();
      appendRange(range, row.place(0));
      ++report_.done;
      const SourceChange change{
          .key = row.key, .rows = SourceChange::Rows::kAdded, .range = range, .isLatest = true};
      RANGELINE_DETAIL_TRY(fed.writer->prepare(change));
      return fed.writer->apply(change);
    };
    return inSteps(openAll(source_->view(), fold_->index), fold, onProgress);
  }

  /// The former fold knows the clocks best, if it had any.
  /// Otherwise, of several partitions it is only known that each has got as far as some key has.
  absl::Status setClocks(FoldWriter& writer) {
    RANGELINE_DETAIL_ASSIGN(Clocks * clocks, writer.editClocks());
    Clocks known;
    if (former_) {
      RANGELINE_DETAIL_ASSIGN(known, Clocks::read(*former_, position()));
    }
    if (clocks->find("", Clocks::kNoOrigin) != nullptr) {
      const std::string time = std::exchange(clocks->edit("", Clocks::kNoOrigin), {}).time;

      if (known.streamTime().empty())
        known.startAll(position(), position().all().size() > 1 ? leastNewest_ : time);
    }
    known.forEach([&](const std::string& topic, std::int32_t partition,
                      const PartitionClock& clock) { clocks->edit(topic, partition) = clock; });
    return absl::OkStatus();
  }

  Engine* source_;
  RecordCoder* coder_;
  const FoldLink* fold_;
  KeptWindows kept_;
  std::optional<PendingEntries> former_;  ///< the entries of the fold that this one replaces
  std::string leastNewest_;
  ProgressReport report_;
};

/// A `FillIndex` for a fold.
inline absl::Status fillFold(const TableDeclaration& declared, RecordCoder& coder, Engine& engine,
                             const std::string& target) {
  return annotate(FoldFiller(engine, coder, target).run(declared.migration),
                  "filling the target " + quote(target));
}

}  // namespace rangeline::detail
