#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/format/edit.hpp"
#include "rangeline/engine/format/journal_entry.hpp"
#include "rangeline/engine/journal/sealed_spans.hpp"
#include "rangeline/engine/tail/table_state.hpp"
#include "rangeline/rows/row_cells.hpp"

namespace rangeline::detail {

/// Applies journal entries to a mirror's state. Commits and recovery both go through it, which is
/// why a read returns the same before and after a reopen.
class TailWriter {
 public:
  /// `table` must outlive it.
  explicit TailWriter(const TableFormat& table)
      : table_(&table), row_(table.point().kinds.size()), urgent_(table.indexes.size()) {}

  /// The keys of a tail that should not wait for their turn. Some may have been sealed since.
  std::vector<KeySpan>& urgentKeys(const StoredIndex& index) { return urgent_[index.tail]; }

  /// An error leaves `state` unusable. Recovery passes what the journal's later entries have
  /// `sealed` of each tail, to leave out the records that those would drop.
  absl::Status apply(const JournalEntry& entry, TableState& state,
                     std::span<const SealedSpans> sealed = {}) {
    if (entry.layout != table_->layouts.current() ||
        entry.sequenceBefore != state.commitPoint.sequence || !dropSealed(entry, state) ||
        !addRecords(entry, state, sealed)) {
      return damaged("the journal");
    }
    if (entry.resetTopic) state.commitPoint.offsets.forget(*entry.resetTopic);
    state.commitPoint.offsets.advance(entry.offsets);
    state.commitPoint.writes = entry.writesAfter;
    return absl::OkStatus();
  }

 private:
  /// Each step of finding a row's slot is a cache miss. Taking so many edits through one step at a
  /// time lets their misses overlap.
  static constexpr std::size_t kWindow = 16;

  /// An edit on its way into one tail.
  struct Pending {
    explicit Pending(const TableFormat& table) : edit(table) {}

    Edit edit;
    std::uint64_t sequence = 0;
    bool applies = false;
    Edge edge;
    RowBuffer* leaf = nullptr;
  };

  bool dropSealed(const JournalEntry& entry, TableState& state) const {
    if (entry.sealed.empty()) return true;
    for (const StoredIndex& index : table_->indexes) {
      if (!SealedSpans::areOf(entry, index)) continue;
      for (ByteReader in(entry.sealed); !in.rest().empty();) {
        const std::string_view first = in.sized();
        const std::string_view last = in.sized();
        if (!in.ok()) return false;
        state.tails[index.tail].takeKeys(first, last, nullptr);
      }
    }
    return entry.sealedTail.value_or(0) < state.tails.size();
  }

  bool addRecords(const JournalEntry& entry, TableState& state,
                  std::span<const SealedSpans> sealed) {
    ByteReader in(entry.records);
    isWhole_ = true;
    for (std::uint64_t left = entry.recordCount; left > 0 && isWhole_;) {
      const std::span<Pending> window =
          readWindow(in, std::min<std::uint64_t>(left, kWindow), state);
      if (!isWhole_) break;
      left -= window.size();
      for (const StoredIndex& index : table_->indexes) {
        Tail& tail = state.tails[index.tail];
        sealed_ = sealed.empty() ? nullptr : &sealed[index.tail];
        index.layouts != nullptr ? applyRows(window, tail) : applyMoves(window, tail);
      }
    }
    return isWhole_ && in.finished();
  }

  /// Reads, numbers and resolves the next `count` records.
  [[gnu::noinline]] std::span<Pending> readWindow(ByteReader& in, std::size_t count,
                                                  TableState& state) {
    while (window_.size() < count) window_.emplace_back(*table_);
    const std::span window(window_.data(), count);
    ByteReader local = in;  // A copy stays in registers.
    for (Pending& pending : window) {
      isWhole_ &= pending.edit.resolve(JournalRecord::read(local));
      pending.sequence = ++state.commitPoint.sequence;
      if (table_->versioned != nullptr && compareBytes(pending.edit.rank, state.newest) > 0)
        state.newest = pending.edit.rank;
    }
    in = local;
    isWhole_ &= in.ok();
    return window;
  }

  bool isSealed(std::string_view key, std::uint64_t sequence) const {
    return sealed_ != nullptr && sealed_->hasSealed(key, sequence);
  }

  /// Applies edits to the point index or to a range index.
  void applyRows(std::span<Pending> window, Tail& tail) {
    const StoredIndex& index = tail.index();
    Leaves& leaves = tail.editLeaves();
    for (Pending& pending : window) {
      const Edit& edit = pending.edit;
      const Edit::History* history = index.isHistory() ? &edit.histories[index.slot] : nullptr;
      pending.applies = (history != nullptr ? !history->range.empty() || history->removes
                                            : edit.current != Edit::Current::kKept) &&
                        !isSealed(edit.key, pending.sequence);
      if (!pending.applies) continue;
      pending.edge = tail.edgeOf(edit.key, placeOf(pending, index));
      pending.leaf = leaves.leafAt(pending.edge);
      if (pending.leaf != nullptr) tail.prefetchKeys(*pending.leaf);
    }
    if (tail.isLarge() && window.size() > 1) prefetchSlots(window, leaves);

    const std::uint64_t version = leaves.version();
    for (const Pending& pending : window) {
      if (!pending.applies) continue;
      if (index.isHistory() && !prepareHistory(pending, tail)) continue;
      const Leaves::Slot slot = leaves.find(
          leaves.version() == version ? pending.leaf : leaves.leafAt(pending.edge), pending.edge);
      if (index.isHistory()) {
        tail.put(slot, pending.edge, row_, urgentKeys(index));
      } else if (pending.edit.current == Edit::Current::kSet) {
        setRow(pending, index, pending.edit.rank);
        tail.put(slot, pending.edge, row_, urgentKeys(index));
      } else {
        // In a mirror with versions, the tail's erased keys tell which records may be late.
        erase(slot, pending.edge, tail, tail.mayHavePages() || table_->versioned != nullptr);
      }
    }
  }

  static PlaceView placeOf(const Pending& pending, const StoredIndex& index) {
    PlaceView place =
        index.isHistory() ? placeBefore(pending.edit.histories[index.slot].range) : PlaceView();
    place.sequence = pending.sequence;
    return place;
  }

  static void prefetchSlots(std::span<const Pending> window, const Leaves& leaves) {
    for (const Pending& pending : window) {
      if (!pending.applies || pending.leaf == nullptr) continue;
      const RowBuffer& leaf = *pending.leaf;
      if (leaf.hasOneKey()) {
        leaf.prefetchRows(leaf.size() - 1, leaf.size() + 1);
      } else if (leaf.keys().numberBytes == 0) {
        leaf.prefetchStrings(4096);
      } else {
        const Leaves::Slot slot = leaves.find(pending.leaf, {pending.edge.key});
        leaf.prefetchRows(slot.row, (slot.equal ? slot.row : leaf.size()) + 1);
      }
    }
  }

  /// Makes an edit's removal from a history. Returns whether `row_` is still to be put there.
  bool prepareHistory(const Pending& pending, Tail& tail) {
    const StoredIndex& index = tail.index();
    const Edit::History& history = pending.edit.histories[index.slot];
    if (history.removes) [[unlikely]] {
      RemovedSpan span{std::string(pending.edit.key), {history.removedFrom, {}}};
      if (history.removedTo) span.places.to = *history.removedTo;
      tail.remove(std::move(span));
    }
    if (history.range.empty()) return false;
    setRow(pending, index, history.lastCell);
    if (!index.replacement.hasIds()) return true;
    tail.put(pending.edit.key, row_, urgentKeys(index));
    return false;
  }

  [[gnu::always_inline]] void setRow(const Pending& pending, const StoredIndex& index,
                                     std::string_view lastCell) {
    const RowKinds kinds = table_->point().kinds;
    const Edit& edit = pending.edit;
    if (!edit.hasValue ||
        !row_.setValue(kinds.subspan(kFirstValueColumn, kinds.size() - kFirstValueColumn - 1),
                       edit.value)) {
      isWhole_ &= !edit.hasValue;
      row_.clear();
    }
    row_.setPlace(placeOf(pending, index));
    row_.set(kinds.size() - 1, lastCell);
  }

  /// Erases a key of the point index or of a secondary one. A row stands for that if `isMarked`.
  void erase(const Leaves::Slot& slot, const Edge& edge, Tail& tail, bool isMarked) {
    if (slot.equal == kErased) return;
    if (isMarked) {
      row_.clear();
      tail.put(slot, edge, row_, urgentKeys(tail.index()));
    } else if (slot.equal) {
      tail.editLeaves().erase(slot, edge);
    }
  }

  /// Applies edits to a secondary index. A key that comes and goes between two seals leaves no
  /// trace.
  void applyMoves(std::span<const Pending> window, Tail& tail) {
    for (const Pending& pending : window) {
      const Edit::Move& move = pending.edit.moves[tail.index().slot];
      for (const std::string_view* indexed : {&move.from, &move.to}) {
        if (indexed->empty()) continue;
        const std::size_t indexedBytes = SecondaryEntry{*indexed, pending.edit.key}.encode(entry_);
        if (isSealed(entry_, pending.sequence)) continue;
        const Edge edge{entry_};
        const Leaves::Slot slot = tail.editLeaves().find(edge);
        if (indexed == &move.from) {
          erase(slot, edge, tail, tail.mayHavePages() && slot.equal != SecondaryEntry::kNew);
          continue;
        }
        row_.setPlace(
            {.sequence = slot.equal ? SecondaryEntry::kMayBeSealed : SecondaryEntry::kNew});
        row_.set(kFirstValueColumn, indexedBytes);
        tail.put(slot, edge, row_, urgentKeys(tail.index()));
      }
    }
  }

  const TableFormat* table_;
  const SealedSpans* sealed_ = nullptr;  ///< of the tail that is being written
  bool isWhole_ = true;                  ///< whether the entry has shown no damage
  std::vector<Pending> window_;
  RowCells row_;
  std::string entry_;
  std::vector<std::vector<KeySpan>> urgent_;  ///< by tail
};

}  // namespace rangeline::detail
