#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "rangeline/engine/read/chunk_reader.hpp"
#include "rangeline/engine/rows/merge.hpp"

namespace rangeline::detail {

/// The places in [`from`, `to`).
struct Interval {
  Place from;
  std::optional<Place> to;

  static Interval of(const ByteRange& range) {
    Interval interval{placeBefore(range.from), {}};
    if (range.to) interval.to = placeBefore(*range.to);
    return interval;
  }

  /// Nothing where it is unbounded.
  Fence begin() const {
    return from.head == 0 && from.sequence == 0 && from.rest.empty() ? Fence() : Fence(from);
  }
  Fence end() const { return to ? Fence(*to) : std::nullopt; }
  bool isEmpty() const { return to && !isBefore(from, *to); }

  void startAt(PlaceView place) {
    if (isBefore(from, place)) from = place;
  }
  void endBefore(PlaceView place) {
    if (!to || isBefore(place, *to)) to = place;
  }
};

/// The rows of `tail` that belong in a chunk with these fences.
inline Run rowsWithin(const Run& tail, const Fence& low, const Fence& high) {
  const auto after = [](const Fence& fence) { return fence ? Fence(placeAfter(*fence)) : fence; };
  return slice(tail, after(low), after(high));
}

/// Reads one key's history in either direction, merging its chunks and its tail. It holds one chunk
/// at a time, and reads none that lies outside the interval.
class KeyHistory {
 public:
  KeyHistory() = default;
  KeyHistory(const KeyHistory&) = delete;
  KeyHistory& operator=(const KeyHistory&) = delete;
  ~KeyHistory() = default;

  /// `key` and `tail` must outlive the reading. With `maybeSealed` false the store is not asked.
  void open(const StoredIndex& index, std::string_view key, const KeyTail* tail, bool maybeSealed) {
    history_ = tail == nullptr ? nullptr : &tail->history(index.slot);
    if (history_ != nullptr) {
      history_->prefetchEnds();
      tailColumns_.resize(index.width);
    }
    tail_ = history_ == nullptr ? Run{key} : history_->rows(key, tailColumns_);
    sealed_ = maybeSealed && (history_ == nullptr || !history_->isPurged());
    hasChunk_ = false;
  }

  /// Starts, or starts again, on `interval`, which must outlive the reading. For `isUnordered`, see
  /// `Scan`.
  void start(const Interval& interval, bool backward, bool isUnordered = false) {
    isUnordered_ = isUnordered;
    interval_ = &interval;
    backward_ = backward;
    runs_.clear();
    nextRun_ = 0;
    isAtStart_ = true;
    isFirstChunk_ = true;
    hasMoreChunks_ = !interval.isEmpty();
  }

  /// Sets `run`, which lasts until the next call. An empty run is the end.
  absl::Status next(ChunkReader& chunks, Run& run) {
    while (nextRun_ == runs_.size()) {
      if (!hasMoreChunks_) {
        run = {};
        return absl::OkStatus();
      }
      RANGELINE_DETAIL_TRY(readChunk(chunks));
    }
    run = runs_[backward_ ? runs_.size() - 1 - nextRun_ : nextRun_];
    run.backward = backward_;
    ++nextRun_;
    return absl::OkStatus();
  }

  std::size_t memoryBytes() const { return sizeof(*this) + (chunk_ ? chunk_->memoryBytes() : 0); }

 private:
  absl::Status readChunk(ChunkReader& chunks) {
    runs_.clear();
    nextRun_ = 0;
    if (std::exchange(isAtStart_, false) && startOnTail()) return absl::OkStatus();
    if (!std::exchange(isFirstChunk_, false)) {
      RANGELINE_DETAIL_TRY(findNeighbour(chunks));
    } else if (backward_) {
      RANGELINE_DETAIL_TRY(findFirst(chunks, interval_->end()));
    } else {
      RANGELINE_DETAIL_TRY(findFirst(chunks, interval_->from));
      // Only now, so that the tail's cache misses have overlapped the chunk's.
      unread_ = slice(tail_, interval_->begin(), interval_->end());
    }
    mergeChunk(chunks.index().replacement);
    return absl::OkStatus();
  }

  /// Whether the tail gives the first rows without a look at any chunk. They may be all that is
  /// wanted.
  bool startOnTail() {
    const bool isOnlyTail =
        !sealed_ || (history_ != nullptr && history_->isAfterSealed(interval_->from.head));
    if (!isOnlyTail && !backward_) return false;
    unread_ = slice(tail_, interval_->begin(), interval_->end());
    if (isOnlyTail) {
      hasMoreChunks_ = false;
      if (!unread_.empty()) runs_.push_back(unread_);
      return true;
    }
    if (unread_.empty() || !history_->isAfterSealed(unread_.place(unread_.size() - 1).head))
      return false;
    runs_.push_back(slice(unread_, PlaceView{history_->sealedBelow()}, {}));
    unread_.end = runs_[0].begin;
    return true;
  }

  void mergeChunk(const Replacement& rule) {
    const PlaceView from = interval_->from;
    const Fence to = interval_->end();
    const Fence& low = isOwnChunk_ ? chunk_->low() : kNoFence;
    const Fence& high = isOwnChunk_ ? chunk_->high() : kNoFence;
    const bool startsBefore = !low || isBefore(*low, from);
    const bool endsAfter = !high || (to && !isBefore(placeAfter(*high), *to));
    hasMoreChunks_ = backward_ ? !startsBefore : !endsAfter;
    const Run all = chunk_->rows(tail_.key);
    if (!high && history_ != nullptr && history_->sealedBelow() == 0) {
      history_->noteLastSealed(
          (all.empty() ? low.value_or(PlaceView()) : all.place(all.size() - 1)).head);
    }
    const Run sealed =
        slice(all, startsBefore ? interval_->begin() : Fence(), endsAfter ? to : Fence());

    if (isUnordered_ && !rule.isOn()) {
      if (!sealed.empty()) runs_.push_back(sealed);
      if (!hasMoreChunks_ && !unread_.empty()) runs_.push_back(unread_);
    } else {
      mergeRuns(sealed, rowsWithin(unread_, low, high), tail_, rule, runs_);
      if (backward_ && !high) cutAsStartOnTail();
    }
  }

  /// A sum of reals depends on where its runs end, which may not depend on what was read before.
  void cutAsStartOnTail() {
    if (runs_.empty() || runs_.back().columns != tail_.columns || history_->sealedBelow() == 0)
      return;
    const Run newest = slice(runs_.back(), PlaceView{history_->sealedBelow()}, {});
    if (newest.empty() || newest.size() == runs_.back().size()) return;
    runs_.back().end = newest.begin;
    runs_.push_back(newest);
  }

  absl::Status findFirst(ChunkReader& chunks, const Fence& place) {
    if (hasChunk_ && (!isOwnChunk_ || chunk_->covers(place))) return absl::OkStatus();
    return find(chunks, place);
  }

  absl::Status find(ChunkReader& chunks, const Fence& place) {
    RANGELINE_DETAIL_TRY(chunks.find(tail_.key, place));
    takeFound(chunks);
    return absl::OkStatus();
  }

  void takeFound(ChunkReader& chunks) {
    chunks.noteRead();
    if (chunk_.get() != chunks.chunk().get()) chunk_ = chunks.chunk();
    hasChunk_ = true;
    isOwnChunk_ = chunk_->key() == tail_.key;
  }

  absl::Status findNeighbour(ChunkReader& chunks) {
    if (!backward_ && chunk_.get() == chunks.chunk().get()) {
      RANGELINE_DETAIL_TRY(chunks.findNextInChain());
      takeFound(chunks);
      return absl::OkStatus();
    }
    const Place place = backward_ ? *chunk_->low() : placeAfter(*chunk_->high());
    RANGELINE_DETAIL_TRY(find(chunks, place));
    const Fence& shared = backward_ ? chunk_->high() : chunk_->low();
    const bool joins = isOwnChunk_ && shared &&
                       std::is_eq(compare(backward_ ? *shared : placeAfter(*shared), place));
    return joins ? absl::OkStatus() : chunks.brokenChain();
  }

  const HistoryTail* history_ = nullptr;
  Columns tailColumns_;
  Run tail_;
  Run unread_;  ///< the part of `tail_` in the interval, less what `startOnTail` gave
  ChunkPtr chunk_;
  const Interval* interval_ = nullptr;
  Runs runs_;
  std::size_t nextRun_ = 0;
  bool sealed_ = false;
  bool hasChunk_ = false;
  bool isOwnChunk_ = false;  ///< or else the key lodges in `chunk_`, or has no sealed rows
  bool backward_ = false;
  bool isUnordered_ = false;
  bool isAtStart_ = true;
  bool isFirstChunk_ = true;
  bool hasMoreChunks_ = false;
};

}  // namespace rangeline::detail
