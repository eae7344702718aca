#pragma once

#include <algorithm>
#include <array>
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
#include "rangeline/engine/tail/slot_finder.hpp"
#include "rangeline/engine/tail/table_state.hpp"
#include "rangeline/rows/row_cells.hpp"

namespace rangeline::detail {

/// Applies journal entries to a mirror's state. Commits and recovery both go through it, which is
/// why a read returns the same before and after a reopen.
class TailWriter {
 public:
  /// `table` must outlive it.
  explicit TailWriter(const TableFormat& table)
      : table_(&table),
        valueKinds_(table.layouts.valueKinds(table.layouts.current())),
        entryRow_(1),
        urgent_(table.indexes.size()) {}

  /// The keys of a tail that should not wait for their turn. Some may have been sealed since.
  std::vector<KeySpan>& urgentKeys(const StoredIndex& index) { return urgent_[index.tail]; }

  /// An error leaves `state` unusable. Recovery passes what the journal's later entries have
  /// `sealed` of each tail, to leave out the records that those would drop.
  absl::Status apply(const JournalEntry& entry, TableState& state,
                     std::span<const SealedSpans> sealed = {}) {
    if (entry.layout != table_->layouts.current() ||
        entry.sequenceBefore != state.commitPoint.sequence ||
        (!entry.sealed.empty() && !dropSealed(entry, state)) || !addRecords(entry, state, sealed)) {
      return damaged("the journal");
    }
    if (entry.resetTopic) state.commitPoint.offsets.forget(*entry.resetTopic);
    state.commitPoint.offsets.advance(entry.offsets);
    state.commitPoint.writes = entry.writesAfter;
    return absl::OkStatus();
  }

 private:
  /// So many edits go into each tail in turn. Each may make two writes to a secondary index.
  static constexpr std::size_t kWindow = SlotFinder::kMostWrites / 2;

  /// An edit on its way into the tails.
  struct Pending {
    Pending(const TableFormat& table, std::size_t valueWidth) : edit(table), row(valueWidth) {}

    Edit edit;
    RowCells row;
    std::uint64_t sequence = 0;
  };

  /// A row that a secondary index gains or loses.
  struct Moved {
    std::string entry;
    std::size_t indexedBytes = 0;
    bool isGained = false;
  };

  /// The edits of a window that change one tail.
  using Chosen = std::span<Pending* const>;

  [[gnu::noinline]] bool dropSealed(const JournalEntry& entry, TableState& state) const {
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
    isCold_ = state.tailBytes() > Tail::kCachedBytes;
    for (std::uint64_t left = entry.recordCount; left > 0 && isWhole_;) {
      const std::span<Pending> window =
          readWindow(in, std::min<std::uint64_t>(left, kWindow), state);
      if (!isWhole_) break;
      left -= window.size();
      for (const StoredIndex& index : table_->indexes) {
        Tail& tail = state.tails[index.tail];
        sealed_ = sealed.empty() ? nullptr : &sealed[index.tail];
        if (index.isSecondary()) {
          applyMoves(window, tail);
        } else {
          index.isHistory() ? applyHistories(window, tail) : applyCurrent(window, tail);
        }
      }
    }
    return isWhole_ && in.finished();
  }

  /// Reads, numbers and resolves the next `count` records.
  [[gnu::noinline]] std::span<Pending> readWindow(ByteReader& in, std::size_t count,
                                                  TableState& state) {
    while (window_.size() < count) window_.emplace_back(*table_, valueKinds_.size());
    const std::span window(window_.data(), count);
    ByteReader local = in;  // A copy stays in registers.
    bool isWhole = true;
    for (Pending& pending : window) {
      isWhole &= pending.edit.resolve(JournalRecord::read(local));
      if (pending.edit.hasValue) {
        isWhole &= pending.row.setValue(valueKinds_, pending.edit.value);
      } else {
        pending.row.clearValue();
      }
      pending.sequence = ++state.commitPoint.sequence;
      if (table_->versioned != nullptr && compareBytes(pending.edit.rank, state.newest) > 0)
        state.newest = pending.edit.rank;
    }
    in = local;
    isWhole_ = isWhole && in.ok();
    return window;
  }

  bool isSealed(std::string_view key, std::uint64_t sequence) const {
    return sealed_ != nullptr && sealed_->hasSealed(key, sequence);
  }

  /// The edits of `window` that `changes` accepts and that are not sealed yet.
  template <class Changes>
  [[gnu::always_inline]] Chosen choose(std::span<Pending> window, Changes changes) {
    std::size_t count = 0;
    for (Pending& pending : window) {
      chosen_[count] = &pending;
      count += changes(pending.edit) && !isSealed(pending.edit.key, pending.sequence) ? 1 : 0;
    }
    return {chosen_.data(), count};
  }

  [[gnu::noinline]] void applyCurrent(std::span<Pending> window, Tail& tail) {
    const Chosen chosen =
        choose(window, [](const Edit& edit) { return edit.current != Edit::Current::kKept; });
    const auto edgeAt = [&](std::size_t n) { return Edge{chosen[n]->edit.key}; };
    slots_.start(tail, isCold_, chosen.size(), edgeAt);
    std::vector<KeySpan>& urgent = urgentKeys(tail.index());
    for (std::size_t n = 0; n < chosen.size(); ++n) {
      Pending& pending = *chosen[n];
      const Edge edge = edgeAt(n);
      const Leaves::Slot slot = slots_.slotOf(n, edge);
      if (pending.edit.current == Edit::Current::kSet) {
        pending.row.setPlace({.sequence = pending.sequence}, pending.edit.rank);
        tail.put(slot, edge, pending.row, urgent);
      } else {
        // In a mirror with versions, the tail's erased keys tell which records may be late.
        erase(slot, edge, tail, tail.mayHavePages() || table_->versioned != nullptr);
      }
    }
  }

  [[gnu::noinline]] void applyHistories(std::span<Pending> window, Tail& tail) {
    const StoredIndex& index = tail.index();
    const Chosen chosen = choose(window, [&](const Edit& edit) {
      return !edit.histories[index.numberInKind].range.empty() ||
             edit.histories[index.numberInKind].removes;
    });
    for (Pending* pending : chosen) {
      const Edit::History& history = pending->edit.histories[index.numberInKind];
      PlaceView place = placeBefore(history.range);
      place.sequence = pending->sequence;
      pending->row.setPlace(place, history.lastCell);
    }
    const auto edgeAt = [&](std::size_t n) __attribute__((always_inline)) {
      return tail.edgeOf(chosen[n]->edit.key, chosen[n]->row.place());
    };
    slots_.start(tail, isCold_, chosen.size(), edgeAt);
    std::vector<KeySpan>& urgent = urgentKeys(index);
    for (std::size_t n = 0; n < chosen.size(); ++n) {
      const Pending& pending = *chosen[n];
      const Edit::History& history = pending.edit.histories[index.numberInKind];
      if (history.removes) [[unlikely]]
        remove(pending.edit.key, history, tail);
      if (history.range.empty()) continue;
      if (index.replacement.hasIds()) tail.replaceById(pending.edit.key, pending.row);
      const Edge edge = edgeAt(n);
      tail.put(slots_.slotOf(n, edge), edge, pending.row, urgent);
    }
  }

  [[gnu::noinline]] static void remove(std::string_view key, const Edit::History& history,
                                       Tail& tail) {
    RemovedSpan span{std::string(key), {history.removedFrom, {}}};
    if (history.removedTo) span.places.to = *history.removedTo;
    tail.remove(std::move(span));
  }

  /// Erases a key of the point index or of a secondary one. A row stands for that if `isMarked`.
  [[gnu::noinline]] void erase(const Leaves::Slot& slot, const Edge& edge, Tail& tail,
                               bool isMarked) {
    if (slot.holds(kErased)) return;
    if (isMarked) {
      tail.put(slot, edge, erasedRow_, urgentKeys(tail.index()));
    } else if (slot.isEqual) {
      tail.editLeaves().erase(slot, edge);
    }
  }

  /// Applies edits to a secondary index. A key that comes and goes between two seals leaves no
  /// trace.
  [[gnu::noinline]] void applyMoves(std::span<const Pending> window, Tail& tail) {
    const std::span<const Moved> moved = listMoved(window, tail.index().numberInKind);
    slots_.start(tail, isCold_, moved.size(), [&](std::size_t n) { return Edge{moved[n].entry}; });
    for (std::size_t n = 0; n < moved.size(); ++n) {
      const Edge edge{moved[n].entry};
      const Leaves::Slot slot = slots_.slotOf(n, edge);
      if (!moved[n].isGained) {
        erase(slot, edge, tail, tail.mayHavePages() && !slot.holds(SecondaryEntry::kNew));
        continue;
      }
      entryRow_.setPlace(
          {.sequence = slot.isEqual ? SecondaryEntry::kMayBeSealed : SecondaryEntry::kNew});
      entryRow_.setValue(moved[n].indexedBytes);
      tail.put(slot, edge, entryRow_, urgentKeys(tail.index()));
    }
  }

  /// What `window` moves in a secondary index, and is not sealed yet.
  std::span<const Moved> listMoved(std::span<const Pending> window, std::size_t numberInKind) {
    moved_.resize(SlotFinder::kMostWrites);
    std::size_t count = 0;
    for (const Pending& pending : window) {
      const Edit::Move& move = pending.edit.moves[numberInKind];
      for (const bool isGained : {false, true}) {
        const SecondaryEntry entry{isGained ? move.to : move.from, pending.edit.key};
        if (entry.indexed.empty()) continue;
        Moved& moved = moved_[count];
        moved.indexedBytes = entry.encode(moved.entry);
        moved.isGained = isGained;
        if (!isSealed(moved.entry, pending.sequence)) ++count;
      }
    }
    return {moved_.data(), count};
  }

  const TableFormat* table_;
  RowKinds valueKinds_;
  const SealedSpans* sealed_ = nullptr;  ///< of the tail that is being written
  bool isWhole_ = true;                  ///< whether the entry has shown no damage
  bool isCold_ = false;  ///< whether the tails together are too large for a processor's cache
  std::vector<Pending> window_;
  std::array<Pending*, kWindow> chosen_{};
  RowCells erasedRow_{valueKinds_.size()};
  RowCells entryRow_;
  std::vector<Moved> moved_;
  SlotFinder slots_;
  std::vector<std::vector<KeySpan>> urgent_;  ///< by tail
};

}  // namespace rangeline::detail
