#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/engine/boundary/fold.hpp"
#include "rangeline/engine/read/open_source.hpp"
#include "rangeline/engine/table/host_values.hpp"
#include "rangeline/engine/table/pending_commit.hpp"
#include "rangeline/engine/table/record_encoder.hpp"
#include "rangeline/engine/table/retraction.hpp"

namespace rangeline::detail {

/// Takes the writes of one commit to one mirror. It adds their records to a `PendingCommit`, and
/// passes them on to the mirror's folds, for each of whose targets it has another `BatchEncoder`.
class BatchEncoder final : public PendingTable {
 public:
  /// Both must outlive it, and the engine's `WriteLock` must be held.
  BatchEncoder(Engine& engine, RecordCoder& coder)
      : table_(&engine.table()), coder_(&coder), pending_(engine), encoder_(pending_, coder) {
    for (const FoldLink& link : engine.folds()) {
      Fed& fed = folds_.emplace_back(Fed{&link, link.declared->makeTargetCoder()});
      fed.target = std::make_unique<BatchEncoder>(*link.target, *fed.coder);
      fed.writer = link.declared->start(*this, *fed.target);
    }
  }

  Engine& engine() const { return pending_.engine(); }
  RecordCoder& coder() const override { return *coder_; }

  std::size_t lookahead() const override {
    constexpr std::size_t kRecords = 8;
    const auto isLarge = [](const Fed& fed) { return fed.target->currentTail().isLarge(); };
    const bool looksUp = (encoder_.versioned() != nullptr && currentTail().isLarge()) ||
                         std::ranges::any_of(folds_, isLarge);
    return looksUp ? kRecords : 0;
  }

  void expect() override {
    JournalRecord record;
    if (!encoder_.start(record).ok()) return;
    if (encoder_.versioned() != nullptr) expectKey(record.key);
    for (const Fed& fed : folds_) fed.writer->expect(record.key);
  }

  void expectKey(std::string_view key) override { currentTail().expect(key); }

  absl::Status add(const Origin* origin) override {
    RANGELINE_DETAIL_ASSIGN(const bool isNew, admit(origin));
    if (!isNew) return absl::OkStatus();
    JournalRecord record;
    RANGELINE_DETAIL_TRY(encoder_.start(record));
    // The first record's leaf loads while the journal is written. Later ones load side by side.
    if (pending_.bytes() == 0) expectKey(record.key);
    RANGELINE_DETAIL_TRY(encodeHostWrite(/*isUpdate=*/false, record));
    return addRecord(record, origin);
  }

  absl::StatusOr<bool> update(const Origin* origin, absl::FunctionRef<bool()> change) override {
    RANGELINE_DETAIL_ASSIGN(const bool isNew, admit(origin));
    if (!isNew) return false;
    JournalRecord record;
    RANGELINE_DETAIL_TRY(encoder_.start(record));
    RANGELINE_DETAIL_ASSIGN(const Column* current, find(record.key));
    RANGELINE_DETAIL_TRY(coder_->decodePrevious(current));
    if (!change()) return false;
    RANGELINE_DETAIL_TRY(encodeHostWrite(/*isUpdate=*/true, record));
    RANGELINE_DETAIL_TRY(addRecord(record, origin));
    if (record.has(JournalRecord::kIsLatest)) return true;
    return failedPrecondition(
        "the update would lose to the {}; do not lower that field, or add a late record with put",
        encoder_.versioned() != nullptr ? "latest version" : "current value under withLatestBy");
  }

  absl::Status eraseAt(const IndexIdentity& index, std::string_view time,
                       const Origin* origin) override {
    RANGELINE_DETAIL_ASSIGN(const StoredIndex* stored, table_->findIndex(index));
    if (stored != encoder_.versioned()) {
      return invalidArgument(
          "eraseAt needs a versioned index, and {} is none; declare it with versioned(), or use "
          "erase",
          quote(index.name));
    }
    RANGELINE_DETAIL_ASSIGN(const bool isNew, admit(origin));
    if (!isNew) return absl::OkStatus();
    JournalRecord record;
    RANGELINE_DETAIL_TRY(encoder_.start(record));
    std::string& effects = pending_.buffers().effects;
    effects.clear();
    appendSized(effects, time);
    record.flags |= JournalRecord::kIsTimedDelete;
    record.effects = effects;
    if (time < cutoffOf(index.name)) pending_.countBelowCutoff();
    return addRecord(record, origin);
  }

  absl::StatusOr<bool> retract(const IndexIdentity& index, const Origin* origin) override {
    RANGELINE_DETAIL_ASSIGN(const StoredIndex* stored, table_->findIndex(index));
    RANGELINE_DETAIL_ASSIGN(const bool isNew, admit(origin));
    if (!isNew) return false;
    if (mayBeFed_) RANGELINE_DETAIL_TRY(checkNotFed(engine()));
    JournalRecord record;
    RANGELINE_DETAIL_TRY(encoder_.start(record));
    RANGELINE_DETAIL_ASSIGN(const bool isFound,
                            Retraction(pending_, encoder_, *coder_).encode(*stored, record));
    if (!isFound) return false;
    RANGELINE_DETAIL_TRY(admitValues());
    RANGELINE_DETAIL_TRY(addRecord(record, origin));
    return true;
  }

  absl::Status advanceTo(const Origin& origin) override { return pending_.admit(origin).status(); }
  absl::Status resetTopic(std::string_view topic) override { return pending_.resetTopic(topic); }

  absl::StatusOr<const Column*> find(std::string_view key) override {
    return encoder_.findValue(key);
  }

  absl::StatusOr<std::unique_ptr<RowSource>> open(Scan scan) override {
    PendingRecords& records = pending_.records();
    const bool isOneKey = scan.keyList && scan.keyList->size() == 1;
    TableView view = isOneKey ? records.viewOf(scan.keyList->front()) : records.viewOfAll();
    return openSource(std::move(view), std::move(scan));
  }

  absl::StatusOr<std::string> dormantCellsOf(std::string_view key) override {
    return encoder_.dormantCellsOf(key);
  }

  absl::Status write(std::string_view key, std::string_view dormantCells) override {
    JournalRecord record{JournalRecord::kIsLatest, key};
    RANGELINE_DETAIL_TRY(checkKeySize(key.size()));
    if (!table_->processors.empty() || !table_->secondaries.empty())
      RANGELINE_DETAIL_TRY(coder_->decodeKey(key));
    RANGELINE_DETAIL_TRY(encoder_.encodeValue(/*isUpdate=*/true, record, dormantCells));
    return addRecord(record, nullptr);
  }

  absl::Status erase(std::string_view key, bool isPurge) override {
    if (encoder_.versioned() != nullptr && !isPurge) return encoder_.lacksTime("delete");
    RANGELINE_DETAIL_TRY(coder_->decodeKey(key));
    RANGELINE_DETAIL_TRY(coder_->decodeValue(nullptr, 0));
    if (isPurge) purged_.emplace_back(key);
    JournalRecord record{JournalRecord::kIsLatest | (isPurge ? JournalRecord::kIsPurge : 0), key};
    return addRecord(record, nullptr);
  }

  std::string_view cutoffOf(std::string_view index) const override {
    return engine().live().state().cutoffOf(table_->storedIndex(index)->slot);
  }

  CustomEntries& entriesOf(std::string_view fold) override {
    return *encoder_.entriesOf(*table_->storedProcessor(fold));
  }

  std::size_t bytes() const override { return pending_.bytes(); }
  absl::Status charge(std::size_t bytes) override { return pending_.charge(bytes); }
  void countLate() override { pending_.countLate(); }

  /// The encoded keys that have been purged.
  const Scan::KeyList& purgedKeys() const { return purged_; }

  /// The writer of the fold into `target`, for filling it.
  FoldWriter& foldInto(const Engine& target) const {
    return *std::ranges::find(folds_, &target, [](const Fed& fed) {
              return fed.link->target;
            })->writer;
  }

  /// This encoder, and those of all the mirrors that its folds reach, each after its source.
  std::vector<BatchEncoder*> withTargets() {
    std::vector<BatchEncoder*> all{this};
    for (std::size_t next = 0; next < all.size(); ++next) {
      for (const Fed& fed : all[next]->folds_) all.push_back(fed.target.get());
    }
    return all;
  }

  /// Has the folds write what they hold back.
  absl::Status flushFolds() {
    for (const Fed& fed : folds_) {
      RANGELINE_DETAIL_TRY(inFold(fed, fed.writer->flush()));
      RANGELINE_DETAIL_TRY(fed.target->flushFolds());
    }
    return absl::OkStatus();
  }

  /// What the custom processors and the folds have written to their own entries. A commit takes
  /// it, unless the caller has.
  StoreBatch takeEntryWrites() { return encoder_.takeEntryWrites(); }

  /// Commits this mirror and its targets.
  absl::Status commit() {
    if (!folds_.empty()) {
      RANGELINE_DETAIL_TRY(flushFolds());
      return commitAll(withTargets());
    }
    RANGELINE_DETAIL_TRY(addEntryWrites());
    PendingCommit* const only = &pending_;
    return PendingCommit::commitAll({&only, 1});
  }

  /// Commits some encoders together. Their folds are flushed, and their targets come after them.
  /// A target takes its source's offsets only now, since the host's erases in it have their own.
  static absl::Status commitAll(const std::vector<BatchEncoder*>& batches) {
    std::vector<PendingCommit*> commits;
    for (BatchEncoder* batch : batches) {
      RANGELINE_DETAIL_TRY(batch->addEntryWrites());
      for (const Fed& fed : batch->folds_) fed.target->pending_.follow(batch->pending_);
      commits.push_back(&batch->pending_);
    }
    RANGELINE_DETAIL_TRY(checkBatchSize(bytesOf(batches)));
    std::ranges::sort(commits, {},
                      [](const PendingCommit* commit) { return commit->engine().schema().id; });
    return PendingCommit::commitAll(commits);
  }

  static std::size_t bytesOf(const std::vector<BatchEncoder*>& batches) {
    std::size_t bytes = 0;
    for (const BatchEncoder* batch : batches) bytes += batch->pending_.bytes();
    return bytes;
  }

 private:
  /// One fold, and the encoder of its target.
  struct Fed {
    const FoldLink* link = nullptr;
    std::unique_ptr<RecordCoder> coder;
    std::unique_ptr<BatchEncoder> target = {};
    std::unique_ptr<FoldWriter> writer = {};
    SourceChange change = {};  ///< of the record that is being added
  };

  const Tail& currentTail() const { return engine().live().state().tails.front(); }

  static absl::Status inFold(const Fed& fed, const absl::Status& status) {
    if (status.ok()) return status;
    return annotate(status, "the fold into " + quote(fed.link->target->table().name));
  }

  /// Whether a write with this origin is to be made. One that is not is counted.
  absl::StatusOr<bool> admit(const Origin* origin) {
    if (origin == nullptr) return true;
    RANGELINE_DETAIL_ASSIGN(const bool isNew, pending_.admit(*origin));
    if (!isNew) pending_.countSkipped();
    return isNew;
  }

  absl::Status encodeHostWrite(bool isUpdate, JournalRecord& record) {
    if (!coder_->hasValue())
      return encoder_.versioned() != nullptr ? encoder_.lacksTime("delete") : absl::OkStatus();
    RANGELINE_DETAIL_TRY(admitValues());
    return encoder_.encodeValue(isUpdate, record);
  }

  absl::Status admitValues() {
    if (!mayBeFed_) [[likely]]
      return absl::OkStatus();
    RANGELINE_DETAIL_TRY(admitHostValues(pending_));
    mayBeFed_ = false;
    return absl::OkStatus();
  }

  absl::Status addRecord(JournalRecord& record, const Origin* origin) {
    RANGELINE_DETAIL_TRY(encoder_.complete(record, origin));
    if (folds_.empty()) return pending_.add(record);
    const Edit& edit = encoder_.resolve(record);
    for (Fed& fed : folds_)
      RANGELINE_DETAIL_TRY(describeChange(edit, record.has(JournalRecord::kIsPurge), fed));
    RANGELINE_DETAIL_TRY(pending_.add(record));
    for (const Fed& fed : folds_) RANGELINE_DETAIL_TRY(inFold(fed, fed.writer->apply(fed.change)));
    return absl::OkStatus();
  }

  /// Sets `fed.change` to what `edit`, which is not yet added, does to the fold's source.
  absl::Status describeChange(const Edit& edit, bool isPurge, Fed& fed) const {
    using Rows = SourceChange::Rows;
    SourceChange& change = fed.change;
    change = {.key = edit.key,
              .isPurge = isPurge,
              .isLatest = edit.current != Edit::Current::kKept,
              .sequence = pending_.sequence() + 1};
    if (fed.link->index == nullptr) {
      change.previousSequence = encoder_.previous().sequence();
      return absl::OkStatus();
    }

    const StoredIndex& index = *fed.link->index;
    const Edit::History& history = edit.histories[index.slot];
    if (history.range.empty()) {
      change.range = history.retracted;
      if (history.removes)
        change.rows = history.retracted.empty() ? Rows::kPurged : Rows::kReplaced;
      return absl::OkStatus();
    }
    change.range = history.range;
    // Below the cutoff, the row that this one may replace is no longer known.
    bool replaces =
        index.replacement.isOn() && history.range < engine().live().state().cutoffOf(index.slot);
    if (!replaces && index.replacement.isOn()) {
      RANGELINE_DETAIL_ASSIGN(replaces, encoder_.replacesRow(edit, index));
    }
    if (replaces || edit.hasValue) change.rows = replaces ? Rows::kReplaced : Rows::kAdded;
    return absl::OkStatus();
  }

  absl::Status addEntryWrites() {
    for (StoreWrite& write : takeEntryWrites())
      RANGELINE_DETAIL_TRY(pending_.add(std::move(write)));
    return absl::OkStatus();
  }

  const Table* table_;
  RecordCoder* coder_;
  PendingCommit pending_;
  RecordEncoder encoder_;
  std::vector<Fed> folds_;
  Scan::KeyList purged_;
  bool mayBeFed_ = engine().mayBeFed();
};

}  // namespace rangeline::detail
