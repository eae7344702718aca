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
#include "rangeline/engine/table/pending_commit.hpp"
#include "rangeline/engine/table/pending_entries.hpp"
#include "rangeline/engine/table/row_lookup.hpp"

namespace rangeline::detail {

/// Turns the record that a `RecordCoder` holds into a journal record, and into the entries of
/// custom processors. The record's bytes lie in the engine's `WriteBuffers`.
class RecordEncoder {
 public:
  using Input = RecordCoder::Input;

  /// Both must outlive it.
  RecordEncoder(PendingCommit& pending, RecordCoder& coder)
      : table_(&pending.engine().table()),
        coder_(&coder),
        pending_(&pending),
        versioned_(table_->versioned),
        numbersOrigins_(pending.engine().changelog() || pending.engine().feed()->hasSubscribers()),
        indexesNeedPrevious_(table_->isRankedByField()),
        decodesPrevious_(!table_->secondaries.empty()) {
    if (versioned_ != nullptr) newest_ = state().newest;
    for (const StoredPart& part : table_->processors)
      decodesPrevious_ |= part.spec.kind == IndexKind::kCustom;
    for (const FoldLink& fold : pending.engine().folds()) {
      decodesPrevious_ |= fold.index == nullptr;
      indexesNeedPrevious_ |= fold.index == versioned_;
    }
    indexesNeedPrevious_ |= decodesPrevious_;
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
  /// update keeps the key's dormant values, or takes `dormantCells` if there are any. Any other
  /// record has their defaults.
  absl::Status encodeValue(bool isUpdate, JournalRecord& record,
                           std::string_view dormantCells = {}) {
    WriteBuffers& buffers = pending_->buffers();
    if (isUpdate && dormantCells.empty() && table_->layouts.hasDormantFields()) [[unlikely]] {
      RANGELINE_DETAIL_ASSIGN(const Column* values, findValue(record.key));
      RANGELINE_DETAIL_TRY(encodeRow(dormantCellsOf(values)));
    } else {
      RANGELINE_DETAIL_TRY(encodeRow(dormantCells));
    }
    RANGELINE_DETAIL_TRY(startEffects(table_->isRankedByField(), TableSpec::kPointIndex));
    for (const StoredIndex& index : table_->ranges) {
      RANGELINE_DETAIL_TRY(addEffect(index.number, Input::kProjected, index.spec.name));
      if (&index == versioned_ && buffers.field.empty()) return lacksTime("put");
      if (state().retentions && !buffers.field.empty() &&
          buffers.field < state().cutoffOf(index.numberInKind))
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
    const bool isRanked = (versioned_ != nullptr || table_->isRankedByField()) &&
                          record.has(JournalRecord::kHasValue | JournalRecord::kIsTimedDelete) &&
                          !record.has(JournalRecord::kIsRetraction);
    const std::string_view rank = isRanked ? resolve(record).rank : std::string_view();
    const bool mayBeLate = isRanked && (versioned_ == nullptr || !takeNewest(rank));
    if (!mayBeLate && !indexesNeedPrevious_ && !interest.needsPrevious) return absl::OkStatus();
    return comparePrevious(record, mayBeLate ? std::optional(rank) : std::nullopt,
                           interest.needsPrevious);
  }

  /// What `record` does. It lasts until the next call.
  const Edit& resolve(const JournalRecord& record) {
    if (!edit_) edit_.emplace(*table_);
    edit_->resolve(record);
    return *edit_;
  }

  /// The value that the key of the last completed record had, if an index or a fold needs that.
  const CurrentRow& previous() const { return previous_; }

  /// The columns of the encoded key's current value, or null. They last until the next record.
  absl::StatusOr<const Column*> findValue(std::string_view key) {
    RANGELINE_DETAIL_TRY(pending_->records().findCurrent(key, previous_));
    return previous_.values();
  }

  /// See `PendingTable::dormantCellsOf`.
  std::string dormantCellsOf(const Column* values) const {
    std::string cells;
    if (values != nullptr) table_->layouts.appendDormantCells(cells, values);
    return cells;
  }

  /// Sets the buffer of the row to the coder's value, with these dormant cells or else the
  /// defaults.
  absl::Status encodeRow(std::string_view dormantCells) {
    std::string& row = pending_->buffers().row;
    row.clear();
    if (const absl::Status status = coder_->encodeValue(row); !status.ok())
      return annotate(status, "value");
    if (table_->layouts.hasDormantFields()) [[unlikely]]
      row += dormantCells.empty() ? dormantCellsOf(table_->layouts.defaults().data())
                                  : std::string(dormantCells);
    if (row.size() <= kMaxValueBytes) return absl::OkStatus();
    return invalidArgument("the value takes {} bytes encoded, and the limit is {}", row.size(),
                           kMaxValueBytes);
  }

  /// Makes `record` take the rows of its key's current value out of the range indexes. False if
  /// there are none.
  absl::StatusOr<bool> encodeWithdrawal(JournalRecord& record) {
    RANGELINE_DETAIL_ASSIGN(const Column* values, findValue(record.key));
    if (values == nullptr) return false;
    RANGELINE_DETAIL_TRY(coder_->decodePrevious(values));
    RANGELINE_DETAIL_TRY(startEffects(false, TableSpec::kPointIndex));
    WriteBuffers& buffers = pending_->buffers();
    for (const StoredIndex& index : table_->ranges) {
      RANGELINE_DETAIL_TRY(inIndex(
          coder_->encode(index.number, Input::kPreviousProjected, buffers.field), index.spec.name));
      RetractedRow{buffers.field, previous_.sequence()}.appendTo(buffers.effects);
    }
    record = {JournalRecord::kIsRetraction, record.key, {}, buffers.effects};
    return true;
  }

  /// Whether the row that the last completed record adds to `index` takes the place of another.
  absl::StatusOr<bool> replacesRow(const Edit& edit, const StoredIndex& index) const {
    const Edit::History& row = edit.histories[index.numberInKind];
    if (&index == versioned_ && edit.current != Edit::Current::kKept)
      return previous_.exists() && previous_.rank() == row.range;
    return RowLookup(pending_->records().viewOf(edit.key), index, edit.key)
        .hasRival(row.range, index.replacement.hasIds() ? row.lastCell : "");
  }

  /// The entries of a custom processor or a fold.
  const std::shared_ptr<CustomEntries>& entriesOf(const StoredPart& part) {
    if (entries_.empty()) {
      for (const StoredPart& other : table_->processors) {
        entries_.push_back(
            std::make_shared<PendingEntries>(pending_->records().before().stored, other.space));
      }
    }
    return entries_[part.numberInKind];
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

  /// Whether no version of any key is later than `time`.
  bool takeNewest(std::string_view time) {
    const int order = compareBytes(time, newest_);
    if (order > 0) newest_ = time;
    return order >= 0;
  }

  /// Sets the buffer of effects to a rank: what the index of that number takes, or else nothing.
  absl::Status startEffects(bool hasRank, std::size_t index) {
    std::string& effects = pending_->buffers().effects;
    effects.clear();
    if (hasRank) return addEffect(index, Input::kProjected, "");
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

  /// The work that depends on the key's current value. A record that may be late comes with its
  /// rank.
  [[gnu::noinline]] absl::Status comparePrevious(JournalRecord& record,
                                                 std::optional<std::string_view> rank,
                                                 bool logsPrevious) {
    if (!pending_->records().findUnsealed(record.key, previous_)) {
      if (versioned_ != nullptr && rank >= state().newestSealed) rank.reset();
      if (!rank && !indexesNeedPrevious_ && !logsPrevious) return absl::OkStatus();
      RANGELINE_DETAIL_TRY(pending_->records().findSealed(record.key, previous_));
    }
    if (logsPrevious && previous_.exists()) {
      std::string& previous = pending_->buffers().previous;
      previous.clear();
      previous_.appendTo(previous, table_->layouts);
      record.previous = previous;
    }
    if (rank) {
      RANGELINE_DETAIL_ASSIGN(const bool late, isLate(record.key, *rank));
      if (late) record.flags &= ~JournalRecord::kIsLatest;
    }
    // A late record with no value changes only range indexes.
    if (!decodesPrevious_ || !record.has(JournalRecord::kIsLatest | JournalRecord::kHasValue))
      return absl::OkStatus();

    RANGELINE_DETAIL_TRY(coder_->decodePrevious(previous_.values()));
    if (record.has(JournalRecord::kIsLatest)) RANGELINE_DETAIL_TRY(addMoves(record));
    for (const StoredPart& part : table_->processors) {
      if (part.spec.kind == IndexKind::kFold) continue;
      const absl::Status status =
          coder_->process(part.number, record.has(JournalRecord::kIsLatest),
                          record.has(JournalRecord::kIsPurge), entriesOf(part));
      if (!status.ok()) return inIndex(status, part.spec.name);
    }
    return absl::OkStatus();
  }

  /// Whether `rank` is below that of the key's current value or, if there is none, a timed delete.
  absl::StatusOr<bool> isLate(std::string_view key, std::string_view rank) {
    if (previous_.exists() && previous_.rank().empty() &&
        !table_->point().spec.projection.field.empty()) {
      // The value may be from before the mirror had `withLatestBy`.
      std::string own;
      RANGELINE_DETAIL_TRY(coder_->decodePrevious(previous_.values()));
      RANGELINE_DETAIL_TRY(coder_->encode(TableSpec::kPointIndex, Input::kPreviousProjected, own));
      return rank < own;
    }
    if (previous_.exists()) return compareBytes(rank, previous_.rank()) < 0;
    if (versioned_ == nullptr) return false;
    RANGELINE_DETAIL_ASSIGN(const auto last,
                            RowLookup(pending_->records().viewOf(key), *versioned_, key).last());
    return last && std::is_lt(compareRanges(placeBefore(rank), last->place));
  }

  /// Puts before the record's effects what it moves in the secondary indexes, if anything.
  absl::Status addMoves(JournalRecord& record) {
    WriteBuffers& buffers = pending_->buffers();
    buffers.moves.clear();
    bool movesAny = false;
    for (const StoredIndex& index : table_->secondaries) {
      absl::Status status = coder_->encode(index.number, Input::kPreviousProjected, movedFrom_);
      if (status.ok()) status = coder_->encode(index.number, Input::kProjected, buffers.field);
      if (!status.ok()) return inIndex(status, index.spec.name);
      const bool moves = movedFrom_ != buffers.field;
      appendSized(buffers.moves, moves ? movedFrom_ : std::string_view());
      appendSized(buffers.moves, moves ? buffers.field : std::string_view());
      movesAny |= moves;
    }
    if (!movesAny) return absl::OkStatus();
    record.effects = buffers.moves.append(record.effects);
    record.flags |= JournalRecord::kHasMoves;
    return absl::OkStatus();
  }

  const Table* table_;
  RecordCoder* coder_;
  PendingCommit* pending_;
  const StoredIndex* versioned_;
  bool numbersOrigins_;       ///< whether any reader of changes needs the records' origins
  bool indexesNeedPrevious_;  ///< whether every record needs its key's current value
  bool decodesPrevious_;
  std::string newest_;  ///< as `TableState::newest`, with the records so far
  std::string movedFrom_;
  std::optional<Edit> edit_;
  CurrentRow previous_;
  std::vector<std::shared_ptr<CustomEntries>> entries_;  ///< by `numberInKind`
};

}  // namespace rangeline::detail
