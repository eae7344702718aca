#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/engine/format/secondary_entry.hpp"
#include "rangeline/engine/table/pending_commit.hpp"
#include "rangeline/engine/table/pending_entries.hpp"
#include "rangeline/engine/table/row_lookup.hpp"

namespace rangeline::detail {

/// Turns the record that a `RecordCoder` holds into a journal record, and into the entries of
/// secondary indexes and custom processors. The record's bytes lie in the engine's `WriteBuffers`.
class RecordEncoder {
 public:
  using Input = RecordCoder::Input;

  /// Both must outlive it.
  RecordEncoder(PendingCommit& pending, RecordCoder& coder)
      : table_(&pending.engine().table()),
        coder_(&coder),
        pending_(&pending),
        versioned_(table_->versionedIndex()),
        numbersOrigins_(pending.engine().changelog() || pending.engine().feed()->hasSubscribers()),
        needsPrevious_(isRankedByField()) {
    if (versioned_ != nullptr) newest_ = state().newest;
    for (const StoredIndex& index : table_->others)
      decodesPrevious_ |= index.spec.kind != IndexKind::kFold;
    for (const FoldLink& fold : pending.engine().folds()) {
      decodesPrevious_ |= fold.index == nullptr;
      needsPrevious_ |= fold.index == versioned_;
    }
    needsPrevious_ |= decodesPrevious_;
  }

  const StoredIndex* versioned() const { return versioned_; }

  /// A delete of the coder's key, to which the members below add.
  absl::Status start(JournalRecord& record) const {
    std::string& key = pending_->buffers().key;
    key.clear();
    RANGELINE_DETAIL_TRY(coder_->encodeKey(key));
    record = {JournalRecord::kIsLatest, key};
    return absl::OkStatus();
  }

  /// Gives `record` its row, and what the point index and each range index take from that. An
  /// update keeps the key's dormant values, and any other record has their defaults.
  absl::Status encodeValue(bool isUpdate, JournalRecord& record) {
    WriteBuffers& buffers = pending_->buffers();
    buffers.row.clear();
    if (const absl::Status status = coder_->encodeValue(buffers.row); !status.ok())
      return annotate(status, "value");
    if (table_->layouts.hasDormantFields())
      RANGELINE_DETAIL_TRY(addDormantCells(isUpdate, record.key));
    if (buffers.row.size() > kMaxValueBytes) {
      return invalidArgument("the value takes {} bytes encoded, and the limit is {}",
                             buffers.row.size(), kMaxValueBytes);
    }
    RANGELINE_DETAIL_TRY(startEffects(isRankedByField(), TableSpec::kPointIndex));
    for (const StoredIndex& index : table_->ranges) {
      RANGELINE_DETAIL_TRY(addEffect(index.number, Input::kSource, index.spec.name));
      if (&index == versioned_ && buffers.field.empty()) return lacksTime("put");
      if (state().cutoffs && !buffers.field.empty() && buffers.field < state().cutoffOf(index.slot))
        pending_->countBelowCutoff();
      if (index.replacement.hasIds())
        RANGELINE_DETAIL_TRY(addEffect(index.number, Input::kId, index.spec.name));
    }
    record.flags |= JournalRecord::kHasValue;
    record.row = buffers.row;
    record.effects = buffers.effects;
    return absl::OkStatus();
  }

  /// Sets the buffer of effects to the rank of the coder's value, as a retraction has it.
  absl::Status encodeRank() {
    return startEffects(true, versioned_ != nullptr ? versioned_->number : TableSpec::kPointIndex);
  }

  [[gnu::cold]] absl::Status lacksTime(std::string_view write) const {
    return invalidArgument(
        "index {} is versioned, and this {} has no time; put a value that has one, or delete with "
        "eraseAt(key, index, time)",
        quote(versioned_->spec.name), write);
  }

  /// The last step for any record: it finds whether the record is late, adds what the readers of
  /// changes need, and runs the secondary indexes and custom processors.
  absl::Status complete(JournalRecord& record, const Origin* origin) {
    if (origin == nullptr) pending_->noteRecordWithoutOrigin();
    const Interest interest = pending_->interestIn(record.key);
    if (origin != nullptr && numbersOrigins_) encodeOrigin(*origin, record);
    if (interest.isWatched) record.flags |= JournalRecord::kIsLogged;
    const bool mayBeLate =
        record.has(JournalRecord::kHasValue | JournalRecord::kIsTimedDelete) &&
        !record.has(JournalRecord::kIsRetraction) &&
        (versioned_ == nullptr ? isRankedByField() : !takeNewest(table_->rankOf(record)));
    const bool needsPrevious = needsPrevious_ || interest.needsPrevious;
    return mayBeLate || needsPrevious ? comparePrevious(record, mayBeLate, needsPrevious)
                                      : absl::OkStatus();
  }

  /// The columns of the encoded key's current value, or null. They last until the next record.
  absl::StatusOr<const Column*> findValue(std::string_view key) {
    RANGELINE_DETAIL_ASSIGN(const std::string_view entry, pending_->records().findLatest(key));
    if (entry.empty()) return nullptr;
    RANGELINE_DETAIL_TRY(previous_.parse(entry, table_->layouts));
    return previous_.values();
  }

  /// Whether the completed `record` takes the place of a row of `index`, given that its own has
  /// that range value and id.
  absl::StatusOr<bool> replacesRow(const JournalRecord& record, const StoredIndex& index,
                                   std::string_view range, std::string_view id) const {
    if (&index == versioned_ && record.has(JournalRecord::kIsLatest))
      return !record.previous.empty() && previous_.rank() == range;
    return RowLookup(pending_->records().viewOf(record.key), index, record.key).hasRival(range, id);
  }

  /// The entries of a custom processor or a fold.
  const std::shared_ptr<CustomEntries>& entriesOf(const StoredIndex& index) {
    if (entries_.empty()) {
      for (const StoredIndex& other : table_->others) {
        entries_.push_back(
            std::make_shared<PendingEntries>(pending_->records().before().stored, other.space));
      }
    }
    return entries_[index.slot];
  }

  /// What has been written to those entries.
  StoreBatch takeEntryWrites() {
    StoreBatch writes;
    for (const std::shared_ptr<CustomEntries>& entries : std::exchange(entries_, {})) {
      for (StoreWrite& write : static_cast<PendingEntries&>(*entries).takeWrites())
        writes.push_back(std::move(write));
    }
    return writes;
  }

  [[gnu::cold]] static absl::Status inIndex(const absl::Status& status, std::string_view index) {
    return annotate(status, index.empty() ? "the point index" : "index " + quote(index));
  }

 private:
  const TableState& state() const { return pending_->engine().live().state(); }
  bool isRankedByField() const { return !table_->spec.point.source.type.empty(); }

  /// Whether no version of any key is later than `time`.
  bool takeNewest(std::string_view time) {
    const int order = compareBytes(time, newest_);
    if (order > 0) newest_ = time;
    return order >= 0;
  }

  [[gnu::cold]] absl::Status addDormantCells(bool isUpdate, std::string_view key) {
    const Column* values = nullptr;
    if (isUpdate) {
      RANGELINE_DETAIL_ASSIGN(values, findValue(key));
    }
    table_->layouts.appendDormantCells(
        pending_->buffers().row, values != nullptr ? values : table_->layouts.defaults().data());
    return absl::OkStatus();
  }

  /// Sets the buffer of effects to a rank: what the index of that number takes, or else nothing.
  absl::Status startEffects(bool hasRank, std::size_t index) {
    std::string& effects = pending_->buffers().effects;
    effects.clear();
    if (hasRank) return addEffect(index, Input::kSource, "");
    appendByte(effects, 0);
    return absl::OkStatus();
  }

  absl::Status addEffect(std::size_t index, Input input, std::string_view name) {
    WriteBuffers& buffers = pending_->buffers();
    if (const absl::Status status = coder_->encode(index, input, buffers.field); !status.ok())
      return inIndex(status, name);
    appendSized(buffers.effects, buffers.field);
    return absl::OkStatus();
  }

  void encodeOrigin(const Origin& origin, JournalRecord& record) {
    std::string& bytes = pending_->buffers().origin;
    bytes.clear();
    RecordOrigin::of(origin, pending_->numberInMessage(origin)).appendTo(bytes);
    record.origin = bytes;
  }

  /// The work that depends on the key's current value.
  [[gnu::noinline]] absl::Status comparePrevious(JournalRecord& record, bool mayBeLate,
                                                 bool needsPrevious) {
    if (const auto unsealed = pending_->records().findUnsealed(record.key)) {
      record.previous = *unsealed;
    } else {
      if (versioned_ != nullptr && table_->rankOf(record) >= state().newestSealed)
        mayBeLate = false;
      if (!mayBeLate && !needsPrevious) return absl::OkStatus();
      RANGELINE_DETAIL_ASSIGN(record.previous, pending_->records().findSealed(record.key));
    }
    if (!mayBeLate && !needsPrevious_) return absl::OkStatus();
    if (!record.previous.empty())
      RANGELINE_DETAIL_TRY(previous_.parse(record.previous, table_->layouts));
    if (mayBeLate) {
      RANGELINE_DETAIL_ASSIGN(const bool late, isLate(record));
      if (late) record.flags &= ~JournalRecord::kIsLatest;
    }
    // A late record with no value changes only range indexes.
    if (!decodesPrevious_ || !record.has(JournalRecord::kIsLatest | JournalRecord::kHasValue))
      return absl::OkStatus();
    RANGELINE_DETAIL_TRY(
        coder_->decodePrevious(record.previous.empty() ? nullptr : previous_.values()));
    for (const StoredIndex& index : table_->others) {
      if (index.spec.kind == IndexKind::kFold) continue;
      const absl::Status status =
          index.spec.kind == IndexKind::kSecondary
              ? moveSecondaryEntry(index, record)
              : coder_->process(index.number, record.has(JournalRecord::kIsLatest),
                                record.has(JournalRecord::kIsPurge), entriesOf(index));
      if (!status.ok()) return inIndex(status, index.spec.name);
    }
    return absl::OkStatus();
  }

  /// Whether the record ranks below the current value or, if there is none, a timed delete.
  absl::StatusOr<bool> isLate(const JournalRecord& record) const {
    const std::string_view rank = table_->rankOf(record);
    if (!record.previous.empty()) return compareBytes(rank, previous_.rank()) < 0;
    if (versioned_ == nullptr) return false;
    RANGELINE_DETAIL_ASSIGN(
        const auto last,
        RowLookup(pending_->records().viewOf(record.key), *versioned_, record.key).last());
    return last && std::is_lt(compareRanges(placeBefore(rank), last->place));
  }

  absl::Status moveSecondaryEntry(const StoredIndex& index, const JournalRecord& record) {
    if (!record.has(JournalRecord::kIsLatest)) return absl::OkStatus();
    std::string from;
    std::string to;
    RANGELINE_DETAIL_TRY(coder_->encode(index.number, Input::kPreviousSource, from));
    RANGELINE_DETAIL_TRY(coder_->encode(index.number, Input::kSource, to));
    if (from == to) return absl::OkStatus();
    if (!from.empty())
      RANGELINE_DETAIL_TRY(pending_->add({secondaryEntry(index.space, from, record.key).key, {}}));
    return to.empty() ? absl::OkStatus()
                      : pending_->add(secondaryEntry(index.space, to, record.key));
  }

  const Table* table_;
  RecordCoder* coder_;
  PendingCommit* pending_;
  const StoredIndex* versioned_;
  bool numbersOrigins_;  ///< whether any reader of changes needs the records' origins
  bool needsPrevious_;   ///< whether every record needs its key's current value
  bool decodesPrevious_ = false;
  std::string newest_;  ///< as `TableState::newest`, with the records so far
  LatestRow previous_;
  std::vector<std::shared_ptr<CustomEntries>> entries_;  ///< by slot
};

}  // namespace rangeline::detail
