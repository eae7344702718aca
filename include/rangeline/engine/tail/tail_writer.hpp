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

#include "rangeline/engine/format/chunk_format.hpp"
#include "rangeline/engine/format/journal_entry.hpp"
#include "rangeline/engine/format/latest_row.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/engine/journal/sealed_spans.hpp"
#include "rangeline/engine/tail/recent_tails.hpp"
#include "rangeline/engine/tail/table_state.hpp"

namespace rangeline::detail {

/// Applies journal entries to a mirror's state. Commits and recovery both go through it, which is
/// why a read returns the same before and after a reopen.
class TailWriter {
 public:
  /// `table` must outlive it. A writer that `isShortLived` builds no hash table of the tails.
  TailWriter(const TableFormat& table, std::size_t chunkRows, bool isShortLived = false)
      : table_(&table),
        kinds_(table.layouts.valueKinds(table.layouts.current())),
        oversizedRows_(2 * chunkRows),
        isShortLived_(isShortLived) {
    if (versioned_ != nullptr)
      appendEncodedRow(zeroRow_, kinds_, std::vector<Column>(kinds_.size()).data(), 0);
  }

  /// Keys whose tails have grown too long to wait for their turn. Some may have been sealed since.
  std::vector<std::string>& oversizedKeys() { return oversized_; }

  /// The tail of `key` in the state that it last wrote, if it finds that by hash.
  const KeyTail* findRecent(std::string_view key) const { return recent_.find(key); }

  /// Whether the tail has so many keys that it finds them by hash.
  bool isHashing() const { return recent_.isOn(); }

  /// A hint that `findRecent` will soon be asked for `key`. It fetches the key's slot now and its
  /// tail a few hints later, so that the cache misses of several keys overlap.
  void expect(std::string_view key) {
    recent_.prefetch(key);
    std::string& earlier = expected_[expectedCount_++ % expected_.size()];
    if (const KeyTail* tail = recent_.find(earlier)) prefetch(tail, KeyTail::kWrittenBytes);
    earlier = key.substr(0, RecentTails::kKeyBytes);
  }

  /// A hint that the same keys are written again and again, however many the tail holds.
  void expectKeysToRecur() { keysRecur_ = true; }

  /// The memory that it keeps for reuse.
  std::size_t spareBytes() const { return spareTails_.size() * sizeof(KeyTail); }
  void releaseSpares() { std::exchange(spareTails_, {}); }

  /// An error leaves `state` unusable. Recovery passes `sealed`, to leave out the records that a
  /// later entry would drop.
  absl::Status apply(const JournalEntry& entry, TableState& state,
                     const SealedSpans* sealed = nullptr) {
    if (state.tail.isShared()) recent_.clear();
    if (entry.layout != table_->layouts.current() ||
        entry.sequenceBefore != state.commitPoint.sequence || !dropSealed(entry.sealed, state) ||
        !addRecords(entry, state, sealed)) {
      return damaged("the journal");
    }
    state.tailBytes -= recent_.memoryBytes();
    recent_.fit(isShortLived_ ? 0 : state.tail.size(), keysRecur_);
    state.tailBytes += recent_.memoryBytes();
    if (entry.resetTopic) state.commitPoint.offsets.forget(*entry.resetTopic);
    state.commitPoint.offsets.advance(entry.offsets);
    state.commitPoint.writes = entry.writesAfter;
    return absl::OkStatus();
  }

 private:
  /// A key's share of the tree's nodes and of the allocator's headers.
  static constexpr std::size_t kKeyOverheadBytes = 80;

  /// A tree of more keys than this does not stay in the CPU's cache.
  static constexpr std::size_t kMostCachedKeys = 20'000;

  static constexpr std::size_t kWindow = 32;
  static constexpr std::size_t kMostSpareTails = 2048;

  /// Sealing rows at random times rewrites a chunk for each, unless there are many for each chunk.
  /// So such a tail grows longer, but only in proportion to the batches that it must take in.
  static constexpr std::size_t kRowsPerScatter = 64;
  static constexpr std::size_t kMostScatteredRows = 65'536;

  struct Pending {
    JournalRecord record;
    std::uint64_t sequence = 0;
    Cow<KeyTail>* slot = nullptr;
    KeyTail* tail = nullptr;
  };

  bool dropSealed(std::string_view spans, TableState& state) {
    ByteReader in(spans);
    const std::size_t cleared = spareTails_.size();
    while (!in.rest().empty()) {
      const std::string_view first = in.sized();
      const std::string_view last = in.sized();
      state.tail.eraseSpan(first, last, [&](std::string_view key, const Cow<KeyTail>& tail) {
        recent_.set(key, nullptr);
        state.tailBytes -= tail->countedBytes;
        if (spareTails_.size() < kMostSpareTails) spareTails_.push_back(tail);
      });
    }
    for (Cow<KeyTail>& tail : std::span(spareTails_).subspan(cleared)) tail.reuse() = {};
    return in.ok();
  }

  KeyTail& startTail(Cow<KeyTail>& slot) {
    if (!spareTails_.empty()) {
      slot = std::move(spareTails_.back());
      spareTails_.pop_back();
    }
    KeyTail& tail = slot.edit();
    tail.setIndexCount(table_->ranges.size());
    return tail;
  }

  /// Reads and numbers the next `count` records, and returns those that are not in `sealed`.
  [[gnu::noinline]] std::span<Pending> readWindow(ByteReader& in, std::size_t count,
                                                  TableState& state, const SealedSpans* sealed) {
    ByteReader local = in;  // A copy stays in registers.
    Pending* next = window_.data();
    for (; count > 0; --count) {
      next->record = JournalRecord::read(local);
      next->sequence = ++state.commitPoint.sequence;
      if (sealed == nullptr || !sealed->hasSealed(next->record.key, next->sequence)) ++next;
    }
    in = local;
    return {window_.data(), next};
  }

  /// Each step of finding a key's tail is a cache miss. Taking a window of records through one step
  /// at a time lets their misses overlap.
  [[gnu::noinline]] void findTails(std::span<Pending> window, TableState& state) {
    if (recent_.isOn()) {
      for (const Pending& pending : window) recent_.prefetch(pending.record.key);
    }
    std::array<std::string_view, kWindow> missed;
    std::size_t missCount = 0;
    for (Pending& pending : window) {
      pending.tail = recent_.isOn() ? recent_.find(pending.record.key) : nullptr;
      if (pending.tail != nullptr) {
        prefetch(pending.tail, KeyTail::kWrittenBytes);
      } else {
        missed[missCount++] = pending.record.key;
      }
    }
    if (state.tail.size() > kMostCachedKeys) state.tail.prefetchLeaves(missed, missCount);
    if (missCount > 0) findInTree(window, state);
    for (const Pending& pending : window) {
      for (const StoredIndex& index : table_->ranges)
        pending.tail->history(index.slot).prefetchEnd();
    }
  }

  /// Finds or starts the tails that `window` still lacks.
  void findInTree(std::span<Pending> window, TableState& state) {
    const auto take = [&](Pending& pending, KeyTail& tail) {
      pending.tail = &tail;
      recent_.set(pending.record.key, &tail);
    };
    const Pending* lastInsert = window.data();
    for (Pending& pending : window) {
      if (pending.tail != nullptr) continue;
      pending.slot = &state.tail.edit(pending.record.key);
      if (*pending.slot) {
        pending.slot->prefetch(KeyTail::kWrittenBytes);
        continue;
      }
      take(pending, startTail(*pending.slot));
      lastInsert = &pending;
    }
    for (Pending& pending : window) {
      if (pending.tail != nullptr) continue;
      // An insert may have moved the slots that were found before it.
      take(pending,
           (&pending < lastInsert ? state.tail.edit(pending.record.key) : *pending.slot).edit());
    }
  }

  bool addRecords(const JournalEntry& entry, TableState& state, const SealedSpans* sealed) {
    ByteReader in(entry.records);
    unsorted_.clear();
    longTails_.clear();
    for (std::uint64_t left = entry.recordCount; left > 0 && in.ok();) {
      const std::size_t count = std::min<std::uint64_t>(left, window_.size());
      left -= count;
      const std::span<Pending> window = readWindow(in, count, state, sealed);
      findTails(window, state);
      for (const Pending& pending : window) {
        const JournalRecord& record = pending.record;
        const bool isPut = (record.flags & JournalRecord::kHasEffects) == JournalRecord::kHasValue;
        if (!(isPut ? put(record, pending.sequence, *pending.tail)
                    : remove(record, pending.sequence, *pending.tail)))
          return false;
        recount(record.key, *pending.tail, state);
      }
      if (versioned_ != nullptr) raiseNewest(window, state);
    }
    for (const auto& [history, index] : unsorted_) history->sort(index->replacement);
    for (const auto& [key, tail] : longTails_) {
      tail->isQueued = isOversized(*tail, kRowsPerScatter);
      if (tail->isQueued) oversized_.emplace_back(key);
    }
    return in.finished();
  }

  void raiseNewest(std::span<const Pending> window, TableState& state) const {
    std::string_view newest = state.newest;
    for (const Pending& pending : window) {
      const std::string_view time = table_->rankOf(pending.record);
      if (compareBytes(time, newest) > 0) newest = time;
    }
    if (newest.data() != state.newest.data()) state.newest = newest;
  }

  /// Applies a delete, a timed delete or a retraction.
  [[gnu::noinline]] bool remove(const JournalRecord& record, std::uint64_t sequence,
                                KeyTail& tail) {
    if (record.has(JournalRecord::kIsRetraction)) return retract(record, sequence, tail);
    const bool isTimed = record.has(JournalRecord::kIsTimedDelete);
    if (!isTimed || record.has(JournalRecord::kIsLatest)) {
      tail.eraseLatest();
      for (const StoredIndex& index : table_->ranges) {
        if (record.has(JournalRecord::kIsPurge) || index.spec.purgeOnDelete)
          tail.history(index.slot).purge();
      }
    }
    const std::string_view time = table_->rankOf(record);
    return !isTimed || (versioned_ != nullptr && !time.empty() &&
                        append(*versioned_, time, sequence, zeroRow_, kDeleteMarker, tail));
  }

  bool retract(const JournalRecord& record, std::uint64_t sequence, KeyTail& tail) const {
    ByteReader effects(record.effects);
    const std::string_view rank = effects.sized();
    if (record.has(JournalRecord::kHasValue)) {
      tail.setLatest({table_->layouts.current(), sequence, record.row, rank});
    } else if (record.has(JournalRecord::kIsLatest)) {
      tail.eraseLatest();
    }
    for (const StoredIndex& index : table_->ranges) {
      const RetractedRow row = RetractedRow::read(effects);
      if (row.range.empty()) continue;
      Place place = placeBefore(row.range);
      place.sequence = row.sequence;
      tail.retract(index.slot, {row.isBelowCutoff ? Place() : place, place, sequence});
    }
    return effects.finished();
  }

  [[gnu::flatten]] bool put(const JournalRecord& record, std::uint64_t sequence, KeyTail& tail) {
    ByteReader effects(record.effects);
    std::string_view rank = effects.sized();
    for (const StoredIndex& index : table_->ranges) {
      const std::string_view range = effects.sized();
      const std::string_view id = index.replacement.hasIds() ? effects.sized() : std::string_view();
      if (!range.empty() && !append(index, range, sequence, record.row, id, tail)) return false;
      if (&index == versioned_) rank = range;
    }
    if (record.has(JournalRecord::kIsLatest))
      tail.setLatest({table_->layouts.current(), sequence, record.row, rank});
    return effects.finished();
  }

  /// Adds a row to one of the key's histories. False if its bytes are damaged.
  bool append(const StoredIndex& index, std::string_view range, std::uint64_t sequence,
              std::string_view value, std::string_view lastCell, KeyTail& tail) {
    HistoryTail& history = tail.history(index.slot);
    PlaceView place = placeBefore(range);
    place.sequence = sequence;
    ByteReader row(value);
    const bool wasSorted = history.isSorted();
    history.append(place, kinds_, row, lastCell, index.replacement);
    if (wasSorted && !history.isSorted()) unsorted_.emplace_back(&history, &index);
    return row.finished();
  }

  bool isOversized(const KeyTail& tail, std::size_t rowsPerScatter) const {
    for (const StoredIndex& index : table_->ranges) {
      const HistoryTail& history = tail.history(index.slot);
      const std::size_t moreRows = std::min(rowsPerScatter * history.scatter(), kMostScatteredRows);
      const std::size_t times = moreRows < oversizedRows_ ? 1 : 1 + moreRows / oversizedRows_;
      if (history.size() >= times * oversizedRows_ ||
          history.dataBytes() >= times * 2 * kChunkDataBytes ||
          tail.retracted(index.slot).size() >= oversizedRows_)
        return true;
    }
    return false;
  }

  void recount(std::string_view key, KeyTail& tail, TableState& state) {
    const std::size_t bytes = kKeyOverheadBytes + key.size() + tail.memoryBytes();
    state.tailBytes += bytes - std::exchange(tail.countedBytes, bytes);
    if (!tail.isQueued && isOversized(tail, 0)) {
      tail.isQueued = true;
      longTails_.emplace_back(key, &tail);
    }
  }

  const TableFormat* table_;
  std::span<const ColumnKind> kinds_;
  std::size_t oversizedRows_;
  bool isShortLived_;
  bool keysRecur_ = false;
  const StoredIndex* versioned_ = table_->versionedIndex();
  std::string zeroRow_;  ///< the encoded value of a timed delete
  std::vector<std::string> oversized_;
  RecentTails recent_;
  std::array<std::string, 4> expected_;
  std::size_t expectedCount_ = 0;
  std::array<Pending, kWindow> window_;
  /// Tails that sealing has emptied, and that are still in the CPU's cache when new keys need them.
  std::vector<Cow<KeyTail>> spareTails_;

  std::vector<std::pair<HistoryTail*, const StoredIndex*>> unsorted_;
  std::vector<std::pair<std::string_view, KeyTail*>> longTails_;  ///< oversized, unless scattered
};

}  // namespace rangeline::detail
