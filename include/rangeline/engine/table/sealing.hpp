#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/seal/seal_schedule.hpp"
#include "rangeline/engine/seal/sealer.hpp"
#include "rangeline/engine/seal/trim_sweep.hpp"
#include "rangeline/engine/seal/urgent_keys.hpp"
#include "rangeline/engine/table/kept_rows.hpp"
#include "rangeline/engine/table/table_parts.hpp"

namespace rangeline::detail {

/// Takes the steps that move an open mirror's tails into pages and free its trimmed rows. Each step
/// is one commit. It needs the mirror's `WriteLock`.
class Sealing {
 public:
  /// `parts` must outlive it.
  explicit Sealing(TableParts& parts)
      : parts_(&parts), schedule_(parts.memory().own().shares(), !parts.table().ranges.empty()) {}

  SealSchedule& schedule() { return schedule_; }
  TrimSweep& sweep() { return sweep_; }

  /// Seals as much as this mirror's writes so far call for.
  absl::Status catchUp() {
    for (const StoredIndex& index : parts_->table().indexes) {
      while (!parts_->tailWriter().urgentKeys(index).empty())
        RANGELINE_DETAIL_TRY(sealUrgentKeys(index));
    }
    // Damage among trimmed rows stops no write. `compact` reports it.
    while (sweep_.isDue()) sweepStep().IgnoreError();
    while (schedule_.isDue() || parts_->memory().isTailOverLimit())
      RANGELINE_DETAIL_TRY(sealInTurn());
    return absl::OkStatus();
  }

  /// Takes the next step of the seal pass.
  absl::Status sealInTurn() {
    RANGELINE_DETAIL_TRY(parts_->store().checkOpen());
    return seal(schedule_.choose(parts_->live().state(), parts_->journal(), 0));
  }

  /// Asks for a sweep of every index that has a cutoff.
  void restartSweeps() {
    for (const StoredIndex& index : parts_->table().ranges) {
      if (!parts_->live().state().cutoffOf(index.numberInKind).empty())
        sweep_.start(index.numberInKind);
    }
  }

  /// Frees some trimmed rows. Needs `sweep().hasWork()`.
  absl::Status sweepStep() {
    RANGELINE_DETAIL_ASSIGN(
        const SealStep step,
        sweep_.choose(
            parts_->view(),
            keptFrom(parts_->view(), parts_->table().ranges[sweep_.nextIndex()], parts_->folds())));
    return step.spans.empty() ? absl::OkStatus() : seal(step);
  }

  /// Whether the journal is longer than writing ever leaves it. Processes that each end before a
  /// seal pass does can make it so.
  bool hasBacklog() const { return parts_->journal().bytesToReplay() / 3 > schedule_.passBytes(); }

  /// Seals the whole tail, and deletes the journal's obsolete entries.
  absl::Status flush() {
    while (parts_->journal().bytesToReplay() > 0) {
      RANGELINE_DETAIL_TRY(
          seal(schedule_.choose(parts_->live().state(), parts_->journal(), SealStep::kMostBytes)));
    }
    RANGELINE_DETAIL_TRY(parts_->moveHorizon());
    while (true) {
      StoreBatch batch;
      parts_->journal().trim(SealStep::kMostKeys, batch);
      if (batch.empty()) return absl::OkStatus();
      RANGELINE_DETAIL_TRY(parts_->write(std::move(batch)));
      RANGELINE_DETAIL_TRY(parts_->journal().skipMissing(*parts_->store().snapshot()));
    }
  }

  /// Moves the step's rows to the store, in one commit.
  absl::Status seal(const SealStep& step) {
    return commitSeal(step, [&](Sealer& sealer, StoreBatch& batch) {
      return sealer.seal(batch, step.mostWrittenBytes);
    });
  }

  /// Rewrites some outdated pages; see `Sealer::repack`.
  absl::Status repack(const StoredIndex& index, std::optional<Mark>& from) {
    return commitSeal(SealStep(Tail(index)), [&](Sealer& sealer, StoreBatch& batch) {
      return sealer.repack(from, batch);
    });
  }

 private:
  using MakePages =
      absl::FunctionRef<absl::StatusOr<std::optional<PageChanges>>(Sealer&, StoreBatch&)>;

  absl::Status sealUrgentKeys(const StoredIndex& index) {
    RANGELINE_DETAIL_ASSIGN(
        const SealStep step,
        takeUrgentStep(parts_->view(), index, parts_->tailWriter().urgentKeys(index)));
    return step.rows.empty() ? absl::OkStatus() : seal(step);
  }

  /// Writes the pages that `makePages` gives with the journal's entry for `step`, and then
  /// publishes both.
  absl::Status commitSeal(const SealStep& step, MakePages makePages) {
    const Stopwatch stopwatch(parts_->counters().sealNanoseconds);
    StoreBatch batch;
    RANGELINE_DETAIL_ASSIGN(const std::optional<PageChanges> changes,
                            makePages(*std::make_unique<Sealer>(parts_->view(), step.rows), batch));
    if (!changes) {
      schedule_.narrow();
      return absl::OkStatus();
    }
    if (batch.empty() && step.spans.empty() && !step.isInTurn) return absl::OkStatus();

    JournalEntry entry = parts_->nextEntry();
    entry.sealed = step.spans;
    if (!step.spans.empty()) entry.sealedTail = step.rows.index().tail;
    if (step.isErasure) ++entry.writesAfter;
    if (!batch.empty() || entry.sealedTail)
      RANGELINE_DETAIL_TRY(parts_->requireFormat(kPageFormat));
    if (const std::string& newest = parts_->live().state().newest; !newest.empty())
      batch.push_back({parts_->schema().newestKey(), newest});
    parts_->live().pin();
    prepareSeal(step, entry, batch);
    RANGELINE_DETAIL_TRY(parts_->write(std::move(batch)));
    finishSeal(step, entry, *changes);

    parts_->counters().sealSteps.addInTurn(1);
    parts_->memory().forgetMisses();
    if (step.endsPass || parts_->live().state().epoch % 256 == 0) parts_->countStoreMemory();
    parts_->recount();
    return step.endsPass ? parts_->moveHorizon() : absl::OkStatus();
  }

  void prepareSeal(const SealStep& step, JournalEntry& entry, StoreBatch& batch) noexcept {
    parts_->journal().append(entry, batch);
    if (!step.endsPass) return;
    parts_->journal().checkpoint(
        step.emptiesTails ? JournalPoint{parts_->journal().next(), parts_->journal().bytes(),
                                         parts_->live().state().commitPoint}
                          : *step.endsPass,
        batch);
  }

  void finishSeal(const SealStep& step, const JournalEntry& entry,
                  const PageChanges& changes) noexcept {
    parts_->journal().confirm();
    schedule_.finish(step);
    const std::uint64_t epoch = parts_->live().state().epoch + 1;
    parts_->table().cache->advance(epoch, changes);
    const std::lock_guard lock(parts_->live());
    TableState& state = parts_->live().edit();
    state.epoch = epoch;
    state.newestSealed = state.newest;
    if (!changes.written.empty()) state.tails[step.rows.index().tail].setMayHavePages(true);
    parts_->tailWriter().apply(entry, state).IgnoreError();
  }

  TableParts* parts_;
  SealSchedule schedule_;
  TrimSweep sweep_;
};

}  // namespace rangeline::detail
