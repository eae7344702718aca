#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/engine/boundary/timelines.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/engine/feed/change_feed.hpp"
#include "rangeline/engine/journal/journal.hpp"
#include "rangeline/engine/seal/seal_schedule.hpp"
#include "rangeline/engine/seal/sealer.hpp"
#include "rangeline/engine/seal/trim_sweep.hpp"
#include "rangeline/engine/seal/urgent_keys.hpp"
#include "rangeline/engine/table/kept_rows.hpp"
#include "rangeline/engine/table/links.hpp"
#include "rangeline/engine/table/live_table.hpp"
#include "rangeline/engine/table/pooled_tail.hpp"
#include "rangeline/engine/table/recovery.hpp"
#include "rangeline/engine/table/write_buffers.hpp"
#include "rangeline/engine/table/write_counters.hpp"
#include "rangeline/engine/table/write_mutex.hpp"
#include "rangeline/engine/tail/tail_writer.hpp"

namespace rangeline::detail {

/// An open mirror, without its types: it recovers, commits and seals. Readers use `live()`. All
/// else needs a `WriteLock`.
class Engine final : private PooledTail::Owner {
 public:
  [[gnu::cold]] static absl::StatusOr<std::unique_ptr<Engine>> recover(
      std::shared_ptr<const NameClaim> claim, Schema schema, const TableDeclaration& declared) {
    std::unique_ptr<Engine> engine(new Engine(std::move(claim), std::move(schema), declared));
    RANGELINE_DETAIL_TRY(recoverState(*engine->store().snapshot(), engine->schema_, engine->table(),
                                      engine->journal_, engine->tailWriter_, engine->live_.edit(),
                                      *engine->timelines_));
    RANGELINE_DETAIL_TRY(engine->moveHorizon());
    engine->schedule_.noteCommit(engine->journal_, 0, 0,
                                 engine->live_.state().tails.front().leaves().rowCount());
    engine->countStoreMemory();
    engine->recount();
    engine->restartSweeps();
    return engine;
  }

  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  [[gnu::cold]] ~Engine() override { feed_->close(); }

  /// Lets the writers of other mirrors seal this one. It ends the opening, which holds no lock, and
  /// calls for a `close`.
  void joinPool() {
    if (!isReadOnly()) pooled_.join();
  }

  /// Seals a long tail, which the next opening would otherwise have to replay. Call it last.
  [[gnu::cold]] void close() noexcept {
    constexpr std::size_t kLongJournalBytes = std::size_t{2} << 20;
    pooled_.leave();
    if (journal_.bytesToReplay() >= kLongJournalBytes && !isReadOnly() && store().checkOpen().ok())
      succeeds([&] { return flush(); });
  }

  const Schema& schema() const { return schema_; }
  const Table& table() const { return live_.table(); }
  Store& store() const { return *table().store; }
  bool isReadOnly() const { return Access::internals(store()).isReadOnly; }
  TableView view() const { return live_.tableView(); }
  LiveTable& live() { return live_; }
  TierLink& tierLink() { return tierLink_; }

  /// The mirror's folds, which are set while it opens.
  std::vector<FoldLink>& folds() { return folds_; }

  /// False once the mirror is known to be neither the target of a fold nor a historical tier.
  bool& mayBeFed() { return mayBeFed_; }

  WriteMutex& writeMutex() { return writeMutex_; }
  WriteCounters& counters() { return counters_; }
  WriteBuffers& buffers() { return buffers_; }
  const std::optional<ChangelogLimits>& changelog() const { return table().spec.changelog; }
  const std::shared_ptr<ChangeFeed>& feed() const { return feed_; }
  const std::shared_ptr<Timelines>& timelines() const { return timelines_; }
  JournalExtent extent() const { return journal_.extent(live_.state().commitPoint.sequence); }

  /// An entry that follows the last and changes nothing.
  JournalEntry nextEntry() const {
    const CommitPoint& commitPoint = live_.state().commitPoint;
    return {.layout = table().layouts.current(),
            .sequenceBefore = commitPoint.sequence,
            .writesAfter = commitPoint.writes};
  }

  /// Raises the store to at least `format`.
  absl::Status requireFormat(std::uint64_t format) {
    if (format > knownFormat_) [[unlikely]] {
      RANGELINE_DETAIL_TRY(raiseFormat(store(), format));
      knownFormat_ = format;
    }
    return absl::OkStatus();
  }

  /// A commit is `requireFormat`, `prepare`, a write of the batch, `stage`, and
  /// `publish` with `live()` locked.
  void prepare(JournalEntry& entry, StoreBatch& batch) { journal_.append(entry, batch); }

  /// Applies a large entry to a copy of the state, while readers go on with the state itself.
  void stage(const JournalEntry& entry) noexcept {
    retired_ = {};
    if (!isWorthCopying(entry)) return;
    staged_ = live_.copy();
    apply(entry, staged_.edit());
  }

  void publish(const JournalEntry& entry) noexcept {
    if (!staged_) return apply(entry, live_.edit());
    live_.swap(staged_);
    retired_ = std::move(staged_);
  }

  /// Frees the state that `publish` replaced, unless a reader still has it. It then stays until the
  /// next write, since freeing it would hold up that reader.
  void freeRetiredState() {
    if (retired_ && !retired_.isShared()) retired_ = {};
  }

  /// Seals what the opening, or a failure after the last commit, has left due.
  absl::Status sealWhatIsOverdue() { return mayBeOverdue_ ? sealWhatIsDue() : absl::OkStatus(); }

  /// Seals as much as the writes so far call for.
  absl::Status sealWhatIsDue() {
    mayBeOverdue_ = true;
    recount();
    for (const StoredIndex& index : table().indexes) {
      while (!tailWriter_.urgentKeys(index).empty()) RANGELINE_DETAIL_TRY(sealUrgentKeys(index));
    }
    // Damage among trimmed rows stops no write. `compact` reports it.
    while (sweep_.isDue()) sweepStep().IgnoreError();
    while (schedule_.isDue() || memory().isTailOverLimit()) RANGELINE_DETAIL_TRY(sealInTurn());
    RANGELINE_DETAIL_TRY(pooled_.makeRoom());
    mayBeOverdue_ = false;
    return absl::OkStatus();
  }

  /// Changes the retention of a range index, in one write with `batch`.
  absl::Status setRetention(const StoredIndex& index, Retention retention, StoreBatch batch) {
    RANGELINE_DETAIL_TRY(
        requireFormat(batch.empty() && !retention.encodeRest() ? kTimeFormat : kFoldFormat));
    for (StoreWrite& each : writesOf(retention, schema_, schema_.findIndex(index.spec.name)->part))
      batch.push_back(std::move(each));
    TableState next;
    next.retentions = live_.state().retentions;
    next.setRetention(index.slot, std::move(retention));
    JournalEntry entry = nextEntry();
    ++entry.writesAfter;
    prepare(entry, batch);
    RANGELINE_DETAIL_TRY(write(std::move(batch)));
    {
      const std::lock_guard lock(live_);
      apply(entry, live_.edit());
      live_.edit().retentions = std::move(next.retentions);
    }
    sweep_.noteTrim(index.slot);
    sealWhatIsDue().IgnoreError();  // The next write meets any error again.
    return absl::OkStatus();
  }

  /// Asks for a sweep of every index that has a cutoff.
  void restartSweeps() {
    for (const StoredIndex& index : table().ranges) {
      if (!live_.state().cutoffOf(index.slot).empty()) sweep_.start(index.slot);
    }
  }

  bool hasSweep() const { return sweep_.hasWork(); }

  /// Frees some trimmed rows. Needs `hasSweep()`.
  absl::Status sweepStep() {
    RANGELINE_DETAIL_ASSIGN(
        const SealStep step,
        sweep_.choose(view(), keptFrom(view(), table().ranges[sweep_.slot()], folds_)));
    return step.spans.empty() ? absl::OkStatus() : seal(step);
  }

  /// Whether the journal is longer than writing ever leaves it. Processes that each end before a
  /// seal pass does can make it so.
  bool hasBacklog() const { return journal_.bytesToReplay() / 3 > schedule_.passBytes(); }

  /// Seals the whole tail, and deletes the journal's obsolete entries.
  absl::Status flush() {
    retired_ = {};
    while (journal_.bytesToReplay() > 0) {
      RANGELINE_DETAIL_TRY(seal(schedule_.choose(live_.state(), journal_, SealStep::kMostBytes)));
    }
    RANGELINE_DETAIL_TRY(moveHorizon());
    while (true) {
      StoreBatch batch;
      journal_.trim(SealStep::kMostKeys, batch);
      if (batch.empty()) return absl::OkStatus();
      RANGELINE_DETAIL_TRY(write(std::move(batch)));
      RANGELINE_DETAIL_TRY(journal_.skipMissing(*store().snapshot()));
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

  /// Enters what the store holds in memory for the mirror, which grows with its pages.
  void countStoreMemory() {
    const std::uint64_t ratio = Access::internals(store()).storedBytesPerHeldByte;
    if (ratio == 0) return;
    memory().noteStore(
        store().approximateBytes(table().point().space.first(), table().limitKey).value_or(0) /
        ratio);
  }

 private:
  using MakePages =
      absl::FunctionRef<absl::StatusOr<std::optional<PageChanges>>(Sealer&, StoreBatch&)>;

  [[gnu::cold]] Engine(std::shared_ptr<const NameClaim> claim, Schema schema,
                       const TableDeclaration& declared)
      : claim_(std::move(claim)),
        schema_(std::move(schema)),
        live_(std::make_shared<const Table>(claim_->store(), claim_->name(), schema_, declared.spec,
                                            declared.chunkRows, declared.memoryBytes,
                                            declared.pool)),
        schedule_(memory().own().shares(), !table().ranges.empty()),
        journal_(schema_),
        tailWriter_(table()) {}

  /// A copy of the state costs a copy of each leaf that the entry touches, which only a very large
  /// entry dwarfs. One that is merely large is worth that while the mirror has readers.
  bool isWorthCopying(const JournalEntry& entry) {
    constexpr std::size_t kLargeRecords = 4096;
    constexpr std::size_t kBytesOfRecord = 256;  // take about as long to apply as one record does
    const std::size_t records = entry.recordCount + entry.records.size() / kBytesOfRecord;
    return records > kLargeRecords && (live_.takeWasRead() || records > 32 * kLargeRecords);
  }

  // The entry is in the store, so running out of memory must not unwind from half of it.
  [[gnu::flatten]] void apply(const JournalEntry& entry, TableState& state) noexcept {
    journal_.confirm();
    const Leaves& keys = state.tails.front().leaves();
    const std::size_t keysBefore = keys.rowCount();
    const std::size_t before = state.tailBytes();
    tailWriter_.apply(entry, state).IgnoreError();  // Only stored bytes can be damaged.

    sweep_.noteCommit(entry.recordCount);
    const std::size_t entryBytes = journal_.bytes() - entry.bytesBefore;
    schedule_.noteCommit(journal_, entryBytes, std::max(state.tailBytes(), before) - before,
                         std::max(keys.rowCount(), keysBefore) - keysBefore);
    pooled_.noteCommit(entryBytes);
    counters_.recordsApplied.addInTurn(entry.recordCount);
  }

  MemoryAccount& memory() const { return table().cache->memory(); }

  absl::Status write(StoreBatch batch) {
    const Stopwatch stopwatch(counters_.stallNanoseconds);
    return store().write(std::move(batch));
  }

  /// Brings the gauges up to date, and has the caches give way.
  void recount() {
    counters_.journalBytes.set(journal_.bytesToReplay());
    memory().noteTail(live_.state().tailBytes());
    memory().noteSpare(buffers_.capacity());
    table().cache->fit();
  }

  absl::Status sealInTurn() override {
    RANGELINE_DETAIL_TRY(store().checkOpen());
    return seal(schedule_.choose(live_.state(), journal_, 0));
  }

  void releaseSpares() override {
    std::exchange(buffers_, {});
    retired_ = {};
    memory().noteSpare(0);
  }

  /// Lets the journal delete what has left the changelog.
  absl::Status moveHorizon() {
    if (!changelog()) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(
        const auto horizon,
        KeptEntries(*store().snapshot(), journal_.space(), extent()).horizon(*changelog()));
    journal_.keepFrom(horizon.entry);
    return absl::OkStatus();
  }

  absl::Status sealUrgentKeys(const StoredIndex& index) {
    RANGELINE_DETAIL_ASSIGN(const SealStep step,
                            takeUrgentStep(view(), index, tailWriter_.urgentKeys(index)));
    return step.rows.empty() ? absl::OkStatus() : seal(step);
  }

  /// Writes the pages that `makePages` gives with the journal's entry for `step`, and then
  /// publishes both.
  absl::Status commitSeal(const SealStep& step, MakePages makePages) {
    const Stopwatch stopwatch(counters_.sealNanoseconds);
    StoreBatch batch;
    RANGELINE_DETAIL_ASSIGN(const std::optional<PageChanges> changes,
                            makePages(*std::make_unique<Sealer>(view(), step.rows), batch));
    if (!changes) {
      schedule_.narrow();
      return absl::OkStatus();
    }
    if (batch.empty() && step.spans.empty() && !step.isInTurn) return absl::OkStatus();

    JournalEntry entry = nextEntry();
    entry.sealed = step.spans;
    if (!step.spans.empty()) entry.sealedTail = step.rows.index().tail;
    if (step.isErasure) ++entry.writesAfter;
    if (!batch.empty() || entry.sealedTail) RANGELINE_DETAIL_TRY(requireFormat(kPageFormat));
    if (const std::string& newest = live_.state().newest; !newest.empty())
      batch.push_back({schema_.newestKey(), newest});
    live_.pin();
    prepareSeal(step, entry, batch);
    RANGELINE_DETAIL_TRY(write(std::move(batch)));
    finishSeal(step, entry, *changes);

    counters_.sealSteps.addInTurn(1);
    memory().forgetMisses();
    if (step.endsPass || live_.state().epoch % 256 == 0) countStoreMemory();
    recount();
    return step.endsPass ? moveHorizon() : absl::OkStatus();
  }

  void prepareSeal(const SealStep& step, JournalEntry& entry, StoreBatch& batch) noexcept {
    journal_.append(entry, batch);
    if (!step.endsPass) return;
    journal_.checkpoint(step.emptiesTails ? JournalPoint{journal_.next(), journal_.bytes(),
                                                         live_.state().commitPoint}
                                          : *step.endsPass,
                        batch);
  }

  void finishSeal(const SealStep& step, const JournalEntry& entry,
                  const PageChanges& changes) noexcept {
    journal_.confirm();
    schedule_.finish(step);
    const std::uint64_t epoch = live_.state().epoch + 1;
    table().cache->advance(epoch, changes);
    const std::lock_guard lock(live_);
    TableState& state = live_.edit();
    state.epoch = epoch;
    state.newestSealed = state.newest;
    if (!changes.written.empty()) state.tails[step.rows.index().tail].setMayHavePages(true);
    tailWriter_.apply(entry, state).IgnoreError();
  }

  std::shared_ptr<const NameClaim> claim_;
  Schema schema_;

  std::uint64_t knownFormat_ = kFirstFormat;  ///< the store has this format or a later one
  std::shared_ptr<ChangeFeed> feed_ = std::make_shared<ChangeFeed>();
  std::shared_ptr<Timelines> timelines_ = std::make_shared<Timelines>();
  LiveTable live_;
  Cow<TableState> staged_;   ///< the next state, from `stage` to `publish`
  Cow<TableState> retired_;  ///< the state that a staged one replaced
  SealSchedule schedule_;
  Journal journal_;
  TailWriter tailWriter_;
  TrimSweep sweep_;

  WriteBuffers buffers_;
  TierLink tierLink_;
  std::vector<FoldLink> folds_;
  bool mayBeFed_ = true;
  bool mayBeOverdue_ = true;
  WriteMutex writeMutex_;
  WriteCounters counters_;
  PooledTail pooled_{*this, writeMutex_, memory()};
};

}  // namespace rangeline::detail
