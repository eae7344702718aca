#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/engine/format/secondary_entry.hpp"
#include "rangeline/engine/table/pending_commit.hpp"
#include "rangeline/engine/table/pending_entries.hpp"

namespace rangeline::detail {

/// Turns records into one mirror's journal records and index entries. It calls the program's code
/// through a `RecordCoder`, and adds the results to a `PendingCommit`.
class BatchEncoder final : public BatchBuilder {
 public:
  /// Both must outlive it, and the engine's `WriteLock` must be held.
  BatchEncoder(Engine& engine, RecordCoder& coder)
      : table_(&engine.table()),
        coder_(&coder),
        pending_(engine),
        numbersOrigins_(engine.changelog() || engine.feed()->hasSubscribers()) {}

  PendingCommit& pending() { return pending_; }

  absl::Status add(const Origin* origin) override {
    if (origin != nullptr) {
      RANGELINE_DETAIL_ASSIGN(const bool isNew, pending_.admit(*origin));
      if (!isNew) {
        pending_.countSkipped();
        return absl::OkStatus();
      }
    }
    return addRecord(Write::kPlain, origin);
  }

  absl::Status update() override { return addRecord(Write::kUpdate, nullptr); }
  absl::Status advanceTo(const Origin& origin) override { return pending_.admit(origin).status(); }
  absl::Status resetTopic(std::string_view topic) override { return pending_.resetTopic(topic); }

  /// Adds a delete, or a purge, of each encoded key.
  absl::Status erase(std::span<const std::string> keys, bool isPurge) {
    for (const std::string& key : keys) {
      RANGELINE_DETAIL_TRY(coder_->decodeKey(key));
      RANGELINE_DETAIL_TRY(addRecord(isPurge ? Write::kPurge : Write::kPlain, nullptr));
    }
    return absl::OkStatus();
  }

  /// Adds what the custom processors wrote. Call it once, after the last record.
  absl::Status finish() {
    for (const std::shared_ptr<CustomEntries>& entries : std::exchange(entries_, {})) {
      for (StoreWrite& write : static_cast<PendingEntries&>(*entries).takeWrites())
        RANGELINE_DETAIL_TRY(pending_.add(std::move(write)));
    }
    return absl::OkStatus();
  }

  /// Finishes the batch, and commits it by itself.
  absl::Status commit() {
    RANGELINE_DETAIL_TRY(finish());
    PendingCommit* const only = &pending_;
    return PendingCommit::commitAll({&only, 1});
  }

 private:
  enum class Write : std::uint8_t { kPlain, kUpdate, kPurge };
  using Input = RecordCoder::Input;

  [[gnu::cold]] static absl::Status inIndex(const absl::Status& status, std::string_view index) {
    return annotate(status, index.empty() ? "the point index" : "index " + quote(index));
  }

  bool isRanked() const { return !table_->spec.point.source.type.empty(); }

  absl::Status addRecord(Write write, const Origin* origin) {
    if (origin == nullptr) pending_.noteRecordWithoutOrigin();
    WriteBuffers& buffers = pending_.buffers();
    buffers.key.clear();
    RANGELINE_DETAIL_TRY(coder_->encodeKey(buffers.key));
    JournalRecord record{JournalRecord::kIsLatest, buffers.key};
    if (write == Write::kPurge) record.flags |= JournalRecord::kIsPurge;
    if (coder_->hasValue()) RANGELINE_DETAIL_TRY(encodeValue(write, record));
    const Interest interest = pending_.interestIn(record.key);
    if (origin != nullptr && numbersOrigins_) encodeOrigin(*origin, record);
    if (interest.isWatched) record.flags |= JournalRecord::kIsLogged;
    const bool needsPrevious = interest.needsPrevious || isRanked() || !table_->others.empty();
    if (needsPrevious) RANGELINE_DETAIL_TRY(comparePrevious(record));
    if (write == Write::kUpdate && !record.has(JournalRecord::kIsLatest)) {
      return failedPrecondition(
          "the update would lose to the current value under withLatestBy; do not lower that field, "
          "or add a late record with put");
    }
    return pending_.add(record, needsPrevious);
  }

  /// Gives `record` its row, and what the point index and each range index take from that.
  absl::Status encodeValue(Write write, JournalRecord& record) {
    WriteBuffers& buffers = pending_.buffers();
    buffers.row.clear();
    if (const absl::Status status = coder_->encodeValue(buffers.row); !status.ok())
      return annotate(status, "value");
    if (table_->layouts.hasDormantFields())
      RANGELINE_DETAIL_TRY(addDormantCells(write, record.key));
    if (buffers.row.size() > kMaxValueBytes) {
      return invalidArgument("the value takes {} bytes encoded, and the limit is {}",
                             buffers.row.size(), kMaxValueBytes);
    }
    buffers.effects.clear();
    if (isRanked()) {
      RANGELINE_DETAIL_TRY(addEffect(TableSpec::kPointIndex, Input::kSource, ""));
    } else {
      appendByte(buffers.effects, 0);
    }
    for (const StoredIndex& index : table_->ranges) {
      RANGELINE_DETAIL_TRY(addEffect(index.number, Input::kSource, index.spec.name));
      if (index.replacement.hasIds())
        RANGELINE_DETAIL_TRY(addEffect(index.number, Input::kId, index.spec.name));
    }
    record.flags |= JournalRecord::kHasValue;
    record.row = buffers.row;
    record.effects = buffers.effects;
    return absl::OkStatus();
  }

  /// An update keeps the key's dormant values, and any other record has their defaults.
  [[gnu::cold]] absl::Status addDormantCells(Write write, std::string_view key) {
    const Column* values = table_->layouts.defaults().data();
    if (write == Write::kUpdate) {
      RANGELINE_DETAIL_ASSIGN(const std::string_view entry, pending_.findLatest(key));
      if (!entry.empty()) {
        RANGELINE_DETAIL_TRY(previous_.parse(entry, table_->layouts));
        values = previous_.values();
      }
    }
    table_->layouts.appendDormantCells(pending_.buffers().row, values);
    return absl::OkStatus();
  }

  absl::Status addEffect(std::size_t index, Input input, std::string_view name) {
    WriteBuffers& buffers = pending_.buffers();
    if (const absl::Status status = coder_->encode(index, input, buffers.field); !status.ok())
      return inIndex(status, name);
    appendSized(buffers.effects, buffers.field);
    return absl::OkStatus();
  }

  void encodeOrigin(const Origin& origin, JournalRecord& record) {
    std::string& bytes = pending_.buffers().origin;
    bytes.clear();
    RecordOrigin::of(origin, pending_.numberInMessage(origin)).appendTo(bytes);
    record.origin = bytes;
  }

  /// The work that depends on the key's current value: whether the record is late, and the entries
  /// of secondary indexes and custom processors.
  [[gnu::noinline]] absl::Status comparePrevious(JournalRecord& record) {
    RANGELINE_DETAIL_ASSIGN(record.previous, pending_.findLatest(record.key));
    if (!isRanked() && table_->others.empty()) return absl::OkStatus();
    if (!record.previous.empty()) {
      RANGELINE_DETAIL_TRY(previous_.parse(record.previous, table_->layouts));
      if (record.has(JournalRecord::kHasValue) &&
          ByteReader(record.effects).sized() < previous_.rank())
        record.flags &= ~JournalRecord::kIsLatest;
    }
    if (table_->others.empty()) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(
        coder_->decodePrevious(record.previous.empty() ? nullptr : previous_.values()));
    for (const StoredIndex& index : table_->others) {
      const absl::Status status =
          index.spec.kind == IndexKind::kSecondary
              ? moveSecondaryEntry(index, record)
              : coder_->process(index.number, record.has(JournalRecord::kIsLatest),
                                record.has(JournalRecord::kIsPurge), entriesOf(index));
      if (!status.ok()) return inIndex(status, index.spec.name);
    }
    return absl::OkStatus();
  }

  absl::Status moveSecondaryEntry(const StoredIndex& index, const JournalRecord& record) {
    if (!record.has(JournalRecord::kIsLatest)) return absl::OkStatus();
    std::string from;
    std::string to;
    RANGELINE_DETAIL_TRY(coder_->encode(index.number, Input::kPreviousSource, from));
    RANGELINE_DETAIL_TRY(coder_->encode(index.number, Input::kSource, to));
    if (from == to) return absl::OkStatus();
    if (!from.empty())
      RANGELINE_DETAIL_TRY(pending_.add({secondaryEntry(index.space, from, record.key).key, {}}));
    return to.empty() ? absl::OkStatus()
                      : pending_.add(secondaryEntry(index.space, to, record.key));
  }

  const std::shared_ptr<CustomEntries>& entriesOf(const StoredIndex& index) {
    if (entries_.empty()) {
      for (const StoredIndex& other : table_->others)
        entries_.push_back(std::make_shared<PendingEntries>(pending_.view().stored, other.space));
    }
    return entries_[index.slot];
  }

  const Table* table_;
  RecordCoder* coder_;
  PendingCommit pending_;
  bool numbersOrigins_;  ///< whether any reader of changes needs the records' origins
  LatestRow previous_;
  std::vector<std::shared_ptr<CustomEntries>> entries_;  ///< by slot
};

}  // namespace rangeline::detail
