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
#include "rangeline/engine/boundary/clocks.hpp"
#include "rangeline/engine/boundary/fold.hpp"
#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/engine/read/open_source.hpp"
#include "rangeline/engine/table/host_values.hpp"
#include "rangeline/engine/table/pending_commit.hpp"
#include "rangeline/engine/table/record_encoder.hpp"
#include "rangeline/engine/table/retraction.hpp"
#include "rangeline/engine/table/source_change.hpp"

namespace rangeline::detail {

/// Takes the writes of one commit to one mirror. It adds their records to a `PendingCommit`, and
/// passes them on to the mirror's folds, for each of whose targets it has another `BatchEncoder`.
class BatchEncoder final : public PendingTable {
 public:
  using Cause = ChangeDescriber::Cause;

  /// One fold, and the encoder of its target.
  struct Fed {
    const FoldLink* link = nullptr;
    std::unique_ptr<RecordCoder> coder;
    std::unique_ptr<BatchEncoder> target = {};
    std::unique_ptr<FoldWriter> writer = {};
    SourceChange change = {};  ///< of the record that is being added
    bool hasMoreToClose = false;
  };

  /// Both must outlive it, and the engine's `WriteLock` must be held.
  BatchEncoder(Engine& engine, RecordCoder& coder)
      : table_(&engine.table()), coder_(&coder), pending_(engine), encoder_(pending_, coder) {
    for (const FoldLink& link : engine.folds()) {
      Fed& fed = folds_.emplace_back(Fed{&link, link.declared->makeTargetCoder()});
      fed.target = std::make_unique<BatchEncoder>(*link.target, *fed.coder);
      fed.writer = link.declared->start(*this, *fed.target, *link.memory);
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
    // The first record's leaf loads in two steps: its keys while the value is encoded, and its row
    // while the journal is written. Later ones load side by side.
    const Leaf* leaf = pending_.bytes() == 0 ? currentTail().expect(record.key) : nullptr;
    RANGELINE_DETAIL_TRY(encodeHostWrite(/*isUpdate=*/false, record));
    if (leaf != nullptr) leaf->prefetchCurrent(record.key);
    return addUnlessExpired(record, origin).status();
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
    RANGELINE_DETAIL_ASSIGN(const bool isAdded, addUnlessExpired(record, origin));
    if (!isAdded || record.has(JournalRecord::kIsLatest)) return isAdded;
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
    if (time < state().cutoffOf(stored->numberInKind)) pending_.countBelowCutoff();
    return addUnlessExpired(record, origin).status();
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

  bool hasPassed(const Origin& origin) const override { return pending_.hasPassed(origin); }
  absl::Status advanceTo(const Origin& origin) override { return pending_.admit(origin).status(); }
  absl::Status resetTopic(std::string_view topic) override {
    RANGELINE_DETAIL_TRY(pending_.resetTopic(topic));
    return editClocks(nullptr, [&](Clocks& clocks) { clocks.forget(topic); });
  }

  absl::StatusOr<const Column*> find(std::string_view key) override {
    return encoder_.findValue(key);
  }

  absl::StatusOr<std::unique_ptr<RowSource>> open(Scan scan) override {
    PendingRecords& records = pending_.records();
    const bool isOneKey = scan.keyList && scan.keyList->size() == 1;
    TableView view = isOneKey ? records.viewOf(scan.keyList->front()) : records.viewOfAll();
    return openSource(std::move(view), std::move(scan));
  }

  bool hasDormantFields() const override { return table_->layouts.hasDormantFields(); }

  std::string dormantCellsOf(const Column* values) const override {
    return encoder_.dormantCellsOf(values);
  }

  absl::StatusOr<std::string> encodeTotal(std::string_view dormantCells) override {
    RANGELINE_DETAIL_TRY(encoder_.encodeRow(dormantCells));
    std::string bytes;
    appendVarint(bytes, table_->layouts.current());
    return bytes.append(pending_.buffers().row);
  }

  absl::StatusOr<const Column*> decodeTotal(std::string_view bytes) override {
    if (!decoded_) decoded_ = std::make_unique<CurrentRow>();
    ByteReader in(bytes);
    const std::uint64_t layout = in.varint();
    RANGELINE_DETAIL_TRY(decoded_->hold(table_->layouts, layout, 0, in.rest(), {}));
    return decoded_->values();
  }

  absl::Status write(std::string_view key, std::string_view dormantCells) override {
    JournalRecord record{JournalRecord::kIsLatest, key};
    RANGELINE_DETAIL_TRY(checkKeySize(key.size()));
    if (!table_->processors.empty() || !table_->secondaries.empty())
      RANGELINE_DETAIL_TRY(coder_->decodeKey(key));
    RANGELINE_DETAIL_TRY(withdrawRows(key));
    RANGELINE_DETAIL_TRY(encoder_.encodeValue(/*isUpdate=*/true, record, dormantCells));
    return addRecord(record, nullptr, Cause::kNewTotal);
  }

  absl::Status erase(std::string_view key, bool isPurge) override {
    if (!isPurge) RANGELINE_DETAIL_TRY(withdrawRows(key));
    return eraseKey(key, isPurge);
  }

  /// Adds a delete, or a purge, of an encoded key.
  absl::Status eraseKey(std::string_view key, bool isPurge, Cause cause = Cause::kOther) {
    if (encoder_.versioned() != nullptr && !isPurge) return encoder_.lacksTime("delete");
    RANGELINE_DETAIL_TRY(coder_->decodeKey(key));
    RANGELINE_DETAIL_TRY(coder_->decodeValue(nullptr, 0));
    if (isPurge) purged_.emplace_back(key);
    JournalRecord record{JournalRecord::kIsLatest | (isPurge ? JournalRecord::kIsPurge : 0), key};
    return addRecord(record, nullptr, cause);
  }

  const Retention& retentionOf(std::string_view index) const override {
    return state().retentionOf(table_->storedIndex(index)->numberInKind);
  }
  bool hasExpired() const override { return hasExpiry_; }
  const Offsets& offsets() const override { return state().commitPoint.offsets; }
  void needFoldFormat() override { pending_.needFormat(kFoldFormat); }

  CustomEntries& entriesOf(std::string_view fold) override {
    return *encoder_.entriesOf(*table_->storedProcessor(fold));
  }

  std::size_t bytes() const override { return pending_.bytes(); }
  absl::Status charge(std::size_t bytes) override { return pending_.charge(bytes); }
  void countLate() override { isLate_ = true; }
  void countLeap() override { isLeap_ = true; }

  /// Adds a write of one of the mirror's own entries.
  absl::Status addEntry(StoreWrite write) { return pending_.add(std::move(write)); }

  /// The encoded keys that have been purged.
  const Scan::KeyList& purgedKeys() const { return purged_; }

  std::span<const Fed> folds() const { return folds_; }

  /// Has `edit` change the clocks of each fold of `index`, or of any index if that is null.
  absl::Status editClocks(const StoredIndex* index, absl::FunctionRef<void(Clocks&)> edit) {
    for (const Fed& fed : folds_) {
      if (index != nullptr && fed.link->index != index) continue;
      RANGELINE_DETAIL_ASSIGN(Clocks * clocks, fed.writer->editClocks());
      if (clocks != nullptr) edit(*clocks);
    }
    return absl::OkStatus();
  }

  /// This encoder, and those of all the mirrors that its folds reach, each after its source.
  std::vector<BatchEncoder*> withTargets() {
    std::vector<BatchEncoder*> all{this};
    for (std::size_t next = 0; next < all.size(); ++next) {
      for (const Fed& fed : all[next]->folds_) all.push_back(fed.target.get());
    }
    return all;
  }

  /// Has the folds write what they hold back, and some of the windows that have closed.
  absl::Status flushFolds() {
    for (Fed& fed : folds_) {
      RANGELINE_DETAIL_TRY(inFold(fed, fed.writer->flush()));
      const absl::StatusOr<bool> hasMore = fed.writer->close();
      RANGELINE_DETAIL_TRY(inFold(fed, hasMore.status()));
      fed.hasMoreToClose = *hasMore;
      RANGELINE_DETAIL_TRY(fed.target->flushFolds());
    }
    return absl::OkStatus();
  }

  /// What the custom processors and the folds have written to their own entries. A commit takes
  /// it, unless the caller has.
  StoreBatch takeEntryWrites() { return encoder_.takeEntryWrites(); }

  /// Passes those writes on to the commit, which is then complete but for the targets' offsets.
  absl::Status finish() {
    for (StoreWrite& write : takeEntryWrites())
      RANGELINE_DETAIL_TRY(pending_.add(std::move(write)));
    return absl::OkStatus();
  }

  PendingCommit& pending() { return pending_; }
  bool hasMoreToClose() const { return std::ranges::any_of(folds_, &Fed::hasMoreToClose); }

 private:
  const TableState& state() const { return engine().live().state(); }
  const Tail& currentTail() const { return state().tails.front(); }

  static absl::Status inFold(const Fed& fed, const absl::Status& status) {
    if (status.ok()) return status;
    return annotate(status, "the fold into " + quote(fed.link->name()));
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

  /// Takes the rows of a total out of the range indexes, which are to hold no earlier ones.
  absl::Status withdrawRows(std::string_view key) {
    if (table_->ranges.empty()) return absl::OkStatus();
    JournalRecord record{0, key};
    RANGELINE_DETAIL_ASSIGN(const bool hasRows, encoder_.encodeWithdrawal(record));
    return hasRows ? addRecord(record, nullptr) : absl::OkStatus();
  }

  /// Adds a record of the host's, unless it would bring back a key that is due to have expired.
  absl::StatusOr<bool> addUnlessExpired(JournalRecord& record, const Origin* origin) {
    if (hasExpiry_) [[unlikely]] {
      RANGELINE_DETAIL_ASSIGN(const StoredIndex* index, describer().findExpiryOf(record));
      const auto misses = [&](const Fed& fed) { return fed.link->index == index; };
      if (index != nullptr && std::ranges::any_of(folds_, misses)) pending_.countLate();
      if (index != nullptr) return false;
    }
    RANGELINE_DETAIL_TRY(addRecord(record, origin));
    return true;
  }

  ChangeDescriber describer() { return {pending_, encoder_}; }

  absl::Status addRecord(JournalRecord& record, const Origin* origin, Cause cause = Cause::kOther) {
    RANGELINE_DETAIL_TRY(encoder_.complete(record, origin));
    if (folds_.empty()) return pending_.add(record);
    const Edit& edit = encoder_.resolve(record);
    for (Fed& fed : folds_) {
      fed.change = {.origin = origin,
                    .isPurge = record.has(JournalRecord::kIsPurge) && cause != Cause::kExpiry};
      RANGELINE_DETAIL_TRY(describer().describe(edit, cause, *fed.link, fed.change));
    }
    for (const Fed& fed : folds_)
      RANGELINE_DETAIL_TRY(inFold(fed, fed.writer->prepare(fed.change)));
    RANGELINE_DETAIL_TRY(pending_.add(record));
    for (const Fed& fed : folds_) RANGELINE_DETAIL_TRY(inFold(fed, fed.writer->apply(fed.change)));
    if (std::exchange(isLate_, false)) pending_.countLate();
    if (std::exchange(isLeap_, false)) pending_.countLeap();
    return absl::OkStatus();
  }

  const Table* table_;
  RecordCoder* coder_;
  PendingCommit pending_;
  RecordEncoder encoder_;
  std::vector<Fed> folds_;
  Scan::KeyList purged_;
  std::unique_ptr<CurrentRow> decoded_;
  bool mayBeFed_ = engine().mayBeFed();
  bool hasExpiry_ = state().hasExpiry();
  bool isLate_ = false;  ///< this and the next are of the record that is being added
  bool isLeap_ = false;
};

}  // namespace rangeline::detail
