#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "rangeline/engine/read/chunk_reader.hpp"
#include "rangeline/engine/read/stored_keys.hpp"
#include "rangeline/rows/merge.hpp"
#include "rangeline/rows/removal.hpp"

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

  /// The bounds as fences, which are absent where the interval is unbounded.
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
  if (tail.empty() || (!low && !high)) return tail;
  const auto after = [](const Fence& fence) { return fence ? Fence(placeAfter(*fence)) : fence; };
  return slice(tail, after(low), after(high));
}

/// The order in which a `KeyHistory` gives its runs.
enum class RunOrder : std::uint8_t {
  kAscending,
  kDescending,
  kAny,  ///< see `Scan::isUnordered`
};

/// Reads one key's history from its chunks and its tail. Every read of a range index goes through
/// it. It holds one chunk at a time, and reads none that lies outside the interval.
class KeyHistory {
 public:
  KeyHistory() = default;
  KeyHistory(const KeyHistory&) = delete;
  KeyHistory& operator=(const KeyHistory&) = delete;
  ~KeyHistory() = default;

  /// `key` and `tail` must outlive the reading. With `maybeSealed` false the store is not asked.
  void open(const StoredIndex& index, std::string_view key, const KeyTail* tail, bool maybeSealed) {
    attach(index, tail, maybeSealed);
    tail_.key = key;
    retracted_ = tail == nullptr ? RemovedSpans() : tail->retracted(index.slot);
  }

  /// Spares the search for the key's chunk, for a caller that has all its sealed rows in the one
  /// that was last found. Call it after `open`. The rows must outlive the reading.
  void giveSealedRows(const Run& rows) {
    if (sealed_ == SealedRows::kNone) return;
    sealed_ = SealedRows::kGiven;
    given_ = rows;
  }

  /// Starts, or starts again, on `interval`, which must outlive the reading.
  void start(const Interval& interval, RunOrder order) {
    interval_ = &interval;
    order_ = order;
    runs_.clear();
    nextRun_ = 0;
    step_ = interval.isEmpty() ? Step::kEnd : Step::kStart;
    tail_ = rowsOfTail();
  }

  /// A shortcut for `open` and `start` that searches and merges nothing, for the whole history of
  /// the key that a walk has reached: its chunks as they are stored, and then its tail. Sets `run`
  /// to the rows of the first chunk, if there are any; `next` gives the rest. The last reading must
  /// be done, the tail must have no retractions, and `stored` is null if the store lacks the key.
  void startUnmerged(ChunkReader& chunks, std::string_view key, const KeyTail* tail,
                     const HistoryKeys* stored, Run& run) {
    attach(chunks.index(), tail, stored != nullptr);
    tail_.key = key;
    step_ = stepAfterUnmergedChunks();
    if (stored == nullptr || sealed_ == SealedRows::kNone) return;
    chunks.noteRead();
    run = stored->rows();
    if (!stored->hasAllRows()) step_ = Step::kUnmergedChunk;
  }

  /// Whether `next` is known to have no more rows.
  bool isDone() const { return step_ == Step::kEnd && nextRun_ == runs_.size(); }

  /// Sets `run`, which lasts until the next call. An empty run is the end.
  absl::Status next(ChunkReader& chunks, Run& run) {
    return step_ > Step::kEnd ? nextUnmerged(chunks, run) : nextMerged(chunks, run);
  }

  std::size_t memoryBytes() const { return sizeof(*this) + (chunk_ ? chunk_->memoryBytes() : 0); }

 private:
  /// What to read once `runs_` is used up. The steps of `startUnmerged` come after `kEnd`.
  enum class Step : std::uint8_t {
    kStart,
    kFirstChunk,
    kNextChunk,
    kEnd,
    kUnmergedChunk,
    kUnmergedTail,
  };

  /// What is known of the key's sealed rows.
  enum class SealedRows : std::uint8_t {
    kNone,
    kUnknown,     ///< no chunk has been looked for yet
    kOwnChunk,    ///< `chunk_` is part of the key's chain
    kOtherChunk,  ///< `chunk_` is a later key's, and has all the rows, if there are any
    kGiven,       ///< `given_` has all the rows
  };

  bool isBackward() const { return order_ == RunOrder::kDescending; }

  /// The rows of the tail, or none if they all follow the interval. They are then not even loaded.
  Run rowsOfTail() {
    if (history_ == nullptr || (interval_->to && history_->startsAfter(interval_->to->head)))
      return {tail_.key};
    history_->prefetchEnds();
    if (isBackward() && !interval_->to) history_->prefetchNewest();
    return history_->rows(tail_.key, tailColumns());
  }

  std::span<Column> tailColumns() {
    if (tailColumns_.size() != width_) tailColumns_.resize(width_);
    return tailColumns_;
  }

  void attach(const StoredIndex& index, const KeyTail* tail, bool maybeSealed) {
    history_ = tail == nullptr ? nullptr : &tail->history(index.slot);
    width_ = index.width;
    sealed_ = maybeSealed && keepsSealedRows(history_) ? SealedRows::kUnknown : SealedRows::kNone;
  }

  Step stepAfterUnmergedChunks() const {
    return history_ == nullptr ? Step::kEnd : Step::kUnmergedTail;
  }

  absl::Status nextUnmerged(ChunkReader& chunks, Run& run) {
    while (step_ == Step::kUnmergedChunk) {
      RANGELINE_DETAIL_TRY(chunks.findNextInChain());
      chunks.noteRead();
      if (chunks.chunk()->isOpen()) step_ = stepAfterUnmergedChunks();
      run = chunks.chunk()->rowsAt(0);
      if (!run.empty() || step_ == Step::kEnd) return absl::OkStatus();
    }
    step_ = Step::kEnd;
    run = history_->totalledRows(tail_.key, tailColumns(), tailTotals_);
    return absl::OkStatus();
  }

  absl::Status nextMerged(ChunkReader& chunks, Run& run) {
    while (nextRun_ == runs_.size()) {
      if (step_ == Step::kEnd) {
        run = {};
        return absl::OkStatus();
      }
      RANGELINE_DETAIL_TRY(fillRuns(chunks));
    }
    run = runs_[isBackward() ? runs_.size() - 1 - nextRun_ : nextRun_];
    run.backward = isBackward();
    ++nextRun_;
    return absl::OkStatus();
  }

  absl::Status fillRuns(ChunkReader& chunks) {
    runs_.clear();
    nextRun_ = 0;
    if (step_ != Step::kStart || !startOnTail()) RANGELINE_DETAIL_TRY(readChunk(chunks));
    if (!retracted_.empty()) dropRemoved(runs_, retracted_);
    return absl::OkStatus();
  }

  absl::Status readChunk(ChunkReader& chunks) {
    if (step_ == Step::kNextChunk) {
      RANGELINE_DETAIL_TRY(findNeighbour(chunks));
    } else if (isBackward()) {
      RANGELINE_DETAIL_TRY(findFirst(chunks, interval_->end()));
    } else {
      RANGELINE_DETAIL_TRY(findFirst(chunks, interval_->from));
      // The tail is searched only now, so that its cache misses have overlapped the chunk's.
      unread_ = slice(tail_, interval_->begin(), interval_->end());
    }
    mergeChunk(chunks.index().replacement);
    return absl::OkStatus();
  }

  /// Whether the tail gives the first rows without a look at any chunk. They may be all that is
  /// wanted.
  bool startOnTail() {
    const bool isOnlyTail = sealed_ == SealedRows::kNone ||
                            (history_ != nullptr && history_->isAfterSealed(interval_->from.head));
    step_ = isOnlyTail ? Step::kEnd : Step::kFirstChunk;
    if (!isOnlyTail && !isBackward()) return false;
    unread_ = slice(tail_, interval_->begin(), interval_->end());
    const Run first = isOnlyTail ? unread_ : takeRowsAfterSealed();
    if (!first.empty()) runs_.push_back(first);
    return isOnlyTail || !first.empty();
  }

  /// Removes from `unread_` the rows that are known to follow all sealed rows, and returns them.
  Run takeRowsAfterSealed() {
    if (unread_.empty() || !history_->isAfterSealed(unread_.head(unread_.size() - 1))) return {};
    const Run newest = slice(unread_, PlaceView{history_->sealedBelow()}, {});
    unread_.end = newest.begin;
    return newest;
  }

  void mergeChunk(const Replacement& rule) {
    const PlaceView from = interval_->from;
    const Fence to = interval_->end();
    const Fence& low = sealed_ == SealedRows::kOwnChunk ? chunk_->low() : kNoFence;
    const Fence& high = sealed_ == SealedRows::kOwnChunk ? chunk_->high() : kNoFence;
    const bool startsBefore = !low || isBefore(*low, from);
    const bool endsAfter = !high || (to && !isBefore(placeAfter(*high), *to));
    step_ = (isBackward() ? startsBefore : endsAfter) ? Step::kEnd : Step::kNextChunk;
    const Run all = sealed_ == SealedRows::kGiven ? given_ : chunk_->rows(tail_.key);
    if (!high && history_ != nullptr && history_->sealedBelow() == 0) {
      history_->noteLastSealed(all.empty() ? low.value_or(PlaceView()).head
                                           : all.head(all.size() - 1));
    }
    const Run sealed =
        slice(all, startsBefore ? interval_->begin() : Fence(), endsAfter ? to : Fence());

    if (order_ == RunOrder::kAny && !rule.isOn()) {
      if (!sealed.empty()) runs_.push_back(sealed);
      if (step_ == Step::kEnd && !unread_.empty()) runs_.push_back(unread_);
      return;
    }
    // A sum of reals depends on where its runs end. So the newest rows are a run of their own,
    // whether or not an earlier read has let `startOnTail` take them.
    const Run newest = isBackward() && !high ? takeRowsAfterSealed() : Run();
    mergeRuns(sealed, rowsWithin(unread_, low, high), tail_, rule, runs_);
    if (!newest.empty()) runs_.push_back(newest);
  }

  absl::Status findFirst(ChunkReader& chunks, const Fence& place) {
    if (sealed_ == SealedRows::kGiven) chunks.noteRead();
    const bool isHeld = sealed_ == SealedRows::kOtherChunk || sealed_ == SealedRows::kGiven ||
                        (sealed_ == SealedRows::kOwnChunk && chunk_->covers(place));
    return isHeld ? absl::OkStatus() : find(chunks, place);
  }

  absl::Status find(ChunkReader& chunks, const Fence& place) {
    RANGELINE_DETAIL_TRY(chunks.find(tail_.key, place));
    takeFound(chunks);
    return absl::OkStatus();
  }

  void takeFound(ChunkReader& chunks) {
    chunks.noteRead();
    if (chunk_.get() != chunks.chunk().get()) chunk_ = chunks.chunk();
    sealed_ = chunk_->key() == tail_.key ? SealedRows::kOwnChunk : SealedRows::kOtherChunk;
  }

  absl::Status findNeighbour(ChunkReader& chunks) {
    const bool backward = isBackward();
    if (!backward && chunk_.get() == chunks.chunk().get()) {
      RANGELINE_DETAIL_TRY(chunks.findNextInChain());
      takeFound(chunks);
      return absl::OkStatus();
    }
    const Place place = backward ? *chunk_->low() : placeAfter(*chunk_->high());
    RANGELINE_DETAIL_TRY(find(chunks, place));
    const Fence& shared = backward ? chunk_->high() : chunk_->low();
    const bool joins = sealed_ == SealedRows::kOwnChunk && shared &&
                       std::is_eq(compare(backward ? *shared : placeAfter(*shared), place));
    return joins ? absl::OkStatus() : chunks.brokenChain();
  }

  Step step_ = Step::kEnd;
  SealedRows sealed_ = SealedRows::kNone;
  RunOrder order_ = RunOrder::kAscending;
  const HistoryTail* history_ = nullptr;
  RemovedSpans retracted_;
  std::size_t width_ = 0;  ///< how many columns a row has
  Columns tailColumns_;
  RunTotals tailTotals_;
  Run tail_;
  Run unread_;  ///< the part of `tail_` in the interval, less what `takeRowsAfterSealed` took
  ChunkPtr chunk_;
  Run given_;
  const Interval* interval_ = nullptr;
  Runs runs_;
  std::size_t nextRun_ = 0;
};

}  // namespace rangeline::detail
