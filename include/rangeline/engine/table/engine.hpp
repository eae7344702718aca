#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/engine/table/pooled_tail.hpp"
#include "rangeline/engine/table/recovery.hpp"
#include "rangeline/engine/table/sealing.hpp"
#include "rangeline/engine/table/table_parts.hpp"

namespace rangeline::detail {

/// An open mirror, without its types. It recovers its parts, and applies each commit to them.
class Engine final : public TableParts, private PooledTail::Owner {
 public:
  [[gnu::cold]] static absl::StatusOr<std::unique_ptr<Engine>> recover(
      std::shared_ptr<const NameClaim> claim, Schema schema, const TableDeclaration& declared) {
    auto engine = std::make_unique<Engine>(std::move(claim), std::move(schema), declared);
    RANGELINE_DETAIL_TRY(recoverState(*engine->store().snapshot(), engine->schema(),
                                      engine->table(), engine->journal(), engine->tailWriter(),
                                      engine->live().edit(), *engine->timelines()));
    RANGELINE_DETAIL_TRY(engine->moveHorizon());
    engine->sealing_.schedule().noteCommit(
        engine->journal(), 0, 0, engine->live().state().tails.front().leaves().rowCount());
    engine->countStoreMemory();
    engine->recount();
    engine->sealing_.restartSweeps();
    return engine;
  }

  using TableParts::TableParts;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  [[gnu::cold]] ~Engine() override { feed()->close(); }

  /// Lets the writers of other mirrors seal this one. It ends the opening, which holds no lock, and
  /// calls for a `close`.
  void joinPool() {
    if (!isReadOnly()) pooled_.join();
  }

  /// Seals a long tail, which the next opening would otherwise have to replay. Call it last.
  [[gnu::cold]] void close() noexcept {
    constexpr std::size_t kLongJournalBytes = std::size_t{2} << 20;
    pooled_.leave();
    if (journal().bytesToReplay() >= kLongJournalBytes && !isReadOnly() && store().checkOpen().ok())
      succeeds([&] { return flush(); });
  }

  /// A commit is `requireFormat`, `prepare`, a write of the batch, `stage`, and
  /// `publish` with `live()` locked.
  void prepare(JournalEntry& entry, StoreBatch& batch) { journal().append(entry, batch); }

  /// Applies a large entry to a copy of the state, while readers go on with the state itself.
  void stage(const JournalEntry& entry) noexcept {
    retired_ = {};
    if (!isWorthCopying(entry)) return;
    staged_ = live().copy();
    apply(entry, staged_.edit());
  }

  void publish(const JournalEntry& entry) noexcept {
    if (!staged_) return apply(entry, live().edit());
    live().swap(staged_);
    retired_ = std::move(staged_);
  }

  /// Frees the state that `publish` replaced, unless a reader still has it. It then stays until the
  /// next write, since freeing it would hold up that reader.
  void freeRetiredState() {
    if (retired_ && !retired_.isShared()) retired_ = {};
  }

  Sealing& sealing() { return sealing_; }

  /// See `Sealing::flush`.
  absl::Status flush() {
    retired_ = {};
    return sealing_.flush();
  }

  /// Seals what the opening, or a failure after the last commit, has left due.
  absl::Status sealWhatIsOverdue() { return mayBeOverdue_ ? sealWhatIsDue() : absl::OkStatus(); }

  /// Seals as much as the writes so far call for.
  absl::Status sealWhatIsDue() {
    mayBeOverdue_ = true;
    recount();
    RANGELINE_DETAIL_TRY(sealing_.catchUp());
    RANGELINE_DETAIL_TRY(pooled_.makeRoom());
    mayBeOverdue_ = false;
    return absl::OkStatus();
  }

  /// Changes the retention of a range index, in one write with `batch`.
  absl::Status setRetention(const StoredIndex& index, Retention retention, StoreBatch batch) {
    RANGELINE_DETAIL_TRY(
        requireFormat(batch.empty() && !retention.encodeRest() ? kTimeFormat : kFoldFormat));
    for (StoreWrite& each :
         writesOf(retention, schema(), schema().findIndex(index.spec.name)->part))
      batch.push_back(std::move(each));
    TableState next;
    next.retentions = live().state().retentions;
    next.setRetention(index.numberInKind, std::move(retention));
    JournalEntry entry = nextEntry();
    ++entry.writesAfter;
    prepare(entry, batch);
    RANGELINE_DETAIL_TRY(write(std::move(batch)));
    {
      const std::lock_guard lock(live());
      apply(entry, live().edit());
      live().edit().retentions = std::move(next.retentions);
    }
    sealing_.sweep().noteTrim(index.numberInKind);
    sealWhatIsDue().IgnoreError();  // The next write meets any error again.
    return absl::OkStatus();
  }

 private:
  /// A copy of the state costs a copy of each leaf that the entry touches, which only a very large
  /// entry dwarfs. One that is merely large is worth that while the mirror has readers.
  bool isWorthCopying(const JournalEntry& entry) {
    constexpr std::size_t kLargeRecords = 4096;
    constexpr std::size_t kBytesOfRecord = 256;  // take about as long to apply as one record does
    const std::size_t records = entry.recordCount + entry.records.size() / kBytesOfRecord;
    return records > kLargeRecords && (live().takeWasRead() || records > 32 * kLargeRecords);
  }

  // The entry is in the store, so running out of memory must not unwind from half of it.
  [[gnu::flatten]] void apply(const JournalEntry& entry, TableState& state) noexcept {
    journal().confirm();
    const Leaves& keys = state.tails.front().leaves();
    const std::size_t keysBefore = keys.rowCount();
    const std::size_t before = state.tailBytes();
    tailWriter().apply(entry, state).IgnoreError();  // Only stored bytes can be damaged.

    sealing_.sweep().noteCommit(entry.recordCount);
    const std::size_t entryBytes = journal().bytes() - entry.bytesBefore;
    sealing_.schedule().noteCommit(journal(), entryBytes,
                                   std::max(state.tailBytes(), before) - before,
                                   std::max(keys.rowCount(), keysBefore) - keysBefore);
    pooled_.noteCommit(entryBytes);
    counters().recordsApplied.addInTurn(entry.recordCount);
  }

  absl::Status sealInTurn() override { return sealing_.sealInTurn(); }

  void releaseSpares() override {
    std::exchange(buffers(), {});
    retired_ = {};
    memory().noteSpare(0);
  }

  Cow<TableState> staged_;   ///< the next state, from `stage` to `publish`
  Cow<TableState> retired_;  ///< the state that a staged one replaced
  Sealing sealing_{*this};
  bool mayBeOverdue_ = true;
  PooledTail pooled_{*this, writeMutex(), memory()};
};

}  // namespace rangeline::detail
