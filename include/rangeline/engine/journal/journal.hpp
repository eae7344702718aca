#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/format_version.hpp"
#include "rangeline/engine/format/journal_entry.hpp"
#include "rangeline/engine/format/row_layouts.hpp"
#include "rangeline/engine/format/schema.hpp"
#include "rangeline/engine/journal/kept_entries.hpp"

namespace rangeline::detail {

/// A moment between two entries of the journal.
struct JournalPoint {
  std::uint64_t entry = 0;  ///< the number of the next entry
  std::uint64_t bytes = 0;  ///< the size of all earlier entries
  CommitPoint commitPoint;
};

/// Where recovery starts. Everything before `replayFrom` is sealed.
struct Checkpoint {
  JournalPoint replayFrom;
  std::uint64_t oldest = 0;  ///< entries before this one are deleted
  std::uint64_t end = 0;     ///< entries from `replayFrom` up to this one must exist

  std::string encode() const {
    std::string out;
    const auto& [entry, bytes, commitPoint] = replayFrom;
    for (const std::uint64_t number :
         {oldest, end, entry, bytes, commitPoint.sequence, commitPoint.writes})
      appendVarint(out, number);
    commitPoint.offsets.appendTo(out);
    return out;
  }

  [[gnu::cold]] static absl::StatusOr<Checkpoint> parse(std::string_view bytes) {
    ByteReader in(bytes);
    Checkpoint checkpoint;
    checkpoint.oldest = in.varint();
    checkpoint.end = in.varint();
    checkpoint.replayFrom = {
        in.varint(), in.varint(), {in.varint(), in.varint(), Offsets::read(in)}};
    if (!in.finished() || checkpoint.oldest > checkpoint.replayFrom.entry)
      return damaged("the journal's checkpoint");
    return checkpoint;
  }
};

/// Numbers a mirror's commits, and deletes those that are no longer needed. It moves on as soon as
/// it has added to a batch: if that batch fails, the store takes no other. So nothing may unwind
/// between the two, not even for lack of memory.
class Journal {
 public:
  /// What an entry costs a replay beyond its length, counted in its bytes.
  static constexpr std::size_t kEntryOverheadBytes = 64;

  [[gnu::cold]] explicit Journal(const Schema& schema)
      : space_(schema.space(kJournalPart)),
        checkpointKey_(schema.space(kCheckpointPart).prefix()),
        packer_(RowLayouts(schema.fields, schema.layouts).valueKinds(schema.layouts.size() - 1)) {}

  const KeySpace& space() const { return space_; }
  std::uint64_t next() const { return next_; }
  std::uint64_t bytes() const { return bytes_; }
  std::uint64_t firstToReplay() const { return replayFrom_.entry; }
  std::uint64_t bytesToReplay() const { return bytes_ - replayFrom_.bytes; }

  /// What the journal held at the last `confirm`, so that readers never look for an entry whose
  /// write failed.
  JournalExtent extent(std::uint64_t sequence) const {
    return {oldest_, confirmedNext_, confirmedBytes_, sequence};
  }
  /// Says that every entry so far is in the store.
  void confirm() {
    confirmedNext_ = next_;
    confirmedBytes_ = bytes_;
  }

  /// Keeps the entries from `entry` on, although they are sealed.
  void keepFrom(std::uint64_t entry) { keptFrom_ = entry; }

  [[gnu::cold]] void create(StoreBatch& batch) const {
    space_.create(batch);
    batch.push_back({checkpointKey_, Checkpoint().encode()});
  }

  /// Reads the checkpoint, and returns the commit point from which `replay` goes on.
  [[gnu::cold]] absl::StatusOr<CommitPoint> open(const StoreSnapshot& stored) {
    RANGELINE_DETAIL_ASSIGN(const auto bytes, stored.get(checkpointKey_));
    RANGELINE_DETAIL_ASSIGN(Checkpoint checkpoint, Checkpoint::parse(bytes.value_or("")));
    replayFrom_ = std::move(checkpoint.replayFrom);
    next_ = checkpoint.end;
    bytes_ = replayFrom_.bytes;
    oldest_ = checkpoint.oldest;
    RANGELINE_DETAIL_TRY(skipMissing(stored));
    return replayFrom_.commitPoint;
  }

  absl::Status replay(const StoreSnapshot& stored,
                      absl::FunctionRef<absl::Status(const JournalEntry&)> apply) {
    const std::uint64_t promised = std::exchange(next_, replayFrom_.entry);
    SpaceIterator entries(stored, space_);
    RANGELINE_DETAIL_TRY(entries.seek(journalKey(next_)));
    while (entries.valid() && entries.key() == journalKey(next_)) {
      RANGELINE_DETAIL_ASSIGN(const JournalEntry entry, JournalEntry::parse(entries.value()));
      RANGELINE_DETAIL_TRY(apply(entry));
      ++next_;
      bytes_ +=
          (entry.unpacked ? entry.plainBytes() : entries.value().size()) + kEntryOverheadBytes;
      RANGELINE_DETAIL_TRY(entries.step(false));
    }
    confirm();
    if (!entries.valid() && next_ >= promised) return absl::OkStatus();
    return dataLoss(
        "entry {} of the journal is missing; restore the store from a backup or rebuild it", next_);
  }

  /// The format that a store must have before `append(entry)`.
  static std::uint64_t formatFor(const JournalEntry& entry) {
    return RecordPacker::suits(entry.recordCount, entry.records.size()) ? kPackedJournalFormat
                                                                        : kFirstFormat;
  }

  /// Adds `entry` to `batch`. A large one is cut into several, so that neither the store nor a
  /// reader of the changelog has to hold it in one piece.
  void append(JournalEntry& entry, StoreBatch& batch) {
    entry.bytesBefore = bytes_;
    const bool packs = formatFor(entry) == kPackedJournalFormat;
    if (fitsOnePiece(entry.recordCount, entry.records.size()))
      return appendPiece(entry, packs, batch);
    JournalEntry rest = entry;
    while (!fitsOnePiece(rest.recordCount, rest.records.size())) {
      appendPiece(takePiece(rest), packs, batch);
      rest.bytesBefore = bytes_;
    }
    appendPiece(rest, packs, batch);
  }

  void checkpoint(JournalPoint replayFrom, StoreBatch& batch) {
    replayFrom_ = std::move(replayFrom);
    batch.push_back({checkpointKey_, Checkpoint{replayFrom_, oldest_, next_}.encode()});
  }

  /// Deletes up to `most` obsolete entries.
  [[gnu::noinline]] void trim(std::uint64_t most, StoreBatch& batch) {
    for (; most > 0 && oldest_ < std::min(replayFrom_.entry, keptFrom_); --most) {
      batch.emplace_back().key = storeKeyOf(oldest_++);
    }
  }

  /// Lets `trim` pass over entries that do not exist. A damaged checkpoint can claim any number.
  absl::Status skipMissing(const StoreSnapshot& stored) {
    SpaceIterator entry(stored, space_);
    RANGELINE_DETAIL_TRY(entry.seek(journalKey(oldest_)));
    oldest_ =
        std::min(replayFrom_.entry, entry.valid() ? leadingWord(entry.key()) : replayFrom_.entry);
    return absl::OkStatus();
  }

 private:
  /// A store deletes neighbouring entries faster together.
  static constexpr std::uint64_t kLeastDeletes = 64;

  const std::string& storeKeyOf(std::uint64_t entry) {
    putBigEndian(&storeKey_[KeySpace::kPrefixBytes], entry);
    return storeKey_;
  }

  static bool fitsOnePiece(std::uint64_t count, std::size_t bytes) {
    return count <= 1 || (count <= kMostPackedRecords && bytes <= kMostPackedBytes);
  }

  /// Moves the first records of `rest`, which does not fit one piece, to an entry of their own.
  static JournalEntry takePiece(JournalEntry& rest) {
    JournalEntry piece{rest.layout, rest.sequenceBefore, rest.bytesBefore};
    for (ByteReader in(rest.records);; ++piece.recordCount) {
      JournalRecord::read(in);
      const std::size_t bytes = rest.records.size() - in.rest().size();
      if (!fitsOnePiece(piece.recordCount + 1, bytes)) break;
      piece.records = rest.records.substr(0, bytes);
    }
    rest.sequenceBefore += piece.recordCount;
    rest.recordCount -= piece.recordCount;
    rest.records.remove_prefix(piece.records.size());
    piece.writesAfter = rest.writesAfter - rest.recordCount;
    return piece;
  }

  /// Now and then it also deletes obsolete entries: more than it adds, so that they cannot pile up.
  [[gnu::flatten]] void appendPiece(const JournalEntry& entry, bool mayPack, StoreBatch& batch) {
    const bool packs = mayPack && RecordPacker::suits(entry.recordCount, entry.records.size());
    std::string bytes = packs ? entry.encode(packer_) : entry.encode();
    const std::size_t size = (packs ? entry.plainBytes() : bytes.size()) + kEntryOverheadBytes;
    batch.push_back({storeKeyOf(next_++), std::move(bytes)});
    bytes_ += size;
    owedDeletes_ += 1 + size / kEntryOverheadBytes;
    if (owedDeletes_ >= kLeastDeletes) trim(std::exchange(owedDeletes_, 0), batch);
  }

  KeySpace space_;
  std::string storeKey_ = space_.storeKey(journalKey(0));  ///< of the last entry asked for
  std::string checkpointKey_;
  RecordPacker packer_;
  std::uint64_t oldest_ = 0;
  std::uint64_t owedDeletes_ = 0;
  std::uint64_t keptFrom_ = std::numeric_limits<std::uint64_t>::max();
  JournalPoint replayFrom_;
  std::uint64_t next_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t confirmedNext_ = 0;
  std::uint64_t confirmedBytes_ = 0;
};

}  // namespace rangeline::detail
