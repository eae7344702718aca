#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <array>
#include "rangeline/engine/read/chunk_reader.hpp"
#include "rangeline/engine/read/key_history.hpp"
#include "rangeline/engine/seal/chunk_writer.hpp"
#include "rangeline/rows/removal.hpp"

namespace rangeline::detail {

/// Rows of one key to remove from one range index as the key is sealed.
struct Removal {
  std::size_t slot = 0;
  std::vector<RemovedSpan> spans;  ///< ascending and apart
};

/// Works out the writes that move some keys' tails into one range index.
class HistorySealer {
 public:
  /// `view` must be the newest, and outlive the sealer.
  HistorySealer(const TableView& view, const StoredIndex& index, std::size_t chunkRows)
      : view_(&view),
        index_(&index),
        chunks_(view, index),
        writer_(view.table->layouts, index, chunkRows) {
    tailColumns_.reserve(kMostWaitingTails * index.width);
  }

  /// Keys come in ascending order, and they and their tails last until `finish`.
  absl::Status seal(std::string_view key, const HistoryTail& history, RemovedSpans retracted,
                    RemovedSpans erased) {
    const bool keepsSealed = keepsSealedRows(&history);
    if (history.size() == 0 && keepsSealed && retracted.empty() && erased.empty())
      return absl::OkStatus();
    removed_ = {retracted, erased};

    if (!next_ || next_->keyCount() < 2 || compareBytes(key, next_->key()) > 0)
      RANGELINE_DETAIL_TRY(findChunk(key));
    const Run tail = rowsOf(key, history);
    if (next_->isWhole() || next_->key() != key) {
      sealWhole(tail, keepsSealed);
      return absl::OkStatus();
    }
    if (keepsSealed) return sealChain(tail);
    RANGELINE_DETAIL_TRY(deleteChain(key));
    merge({}, tail, tail);
    if (!runs_.empty()) writer_.writeWhole(key, runs_);
    return absl::OkStatus();
  }

  StoreBatch& finish() {
    leaveChunk();
    return writer_.writes();
  }

 private:
  static constexpr std::size_t kMostWaitingTails = 128;

  /// Sets `next_` to the key's open chunk, which is nearly always the only one touched.
  absl::Status findChunk(std::string_view key) {
    RANGELINE_DETAIL_TRY(chunks_.find(key, std::nullopt));
    if (!next_ || next_->storeKey() != chunks_.chunk()->storeKey()) {
      leaveChunk();
      next_ = chunks_.chunk();
    }
    return absl::OkStatus();
  }

  /// The tail's rows, as a run that lasts while the writer may need it.
  Run rowsOf(std::string_view key, const HistoryTail& history) {
    if (tailColumns_.size() == kMostWaitingTails * index_->width) {
      writer_.flush();
      tailColumns_.clear();
    }
    tailColumns_.resize(tailColumns_.size() + index_->width);
    return history.rows(key, std::span(tailColumns_).last(index_->width));
  }

  /// Seals a key whose sealed rows, if it has any, are all in `next_`.
  void sealWhole(const Run& tail, bool keepsSealed) {
    const Chunk& next = *next_;
    std::size_t position = copied_;
    while (position < next.keyCount() && compareBytes(next.keyAt(position), tail.key) < 0)
      ++position;
    const bool isHeld = position < next.keyCount() && next.keyAt(position) == tail.key;
    if (!isHeld && tail.empty()) return;
    // A new key is packed into the next key's chunk, unless that has a chunk's worth of its own.
    isRewriting_ = isRewriting_ || isHeld || next.keyCount() > 1 ||
                   (next.keyCount() == 1 && next.isWhole() && writer_.isShort(next.rowsAt(0)));
    copyKeysUpTo(position);
    if (isHeld) ++copied_;
    merge(isHeld && keepsSealed ? next.rowsAt(position) : Run(), tail, tail);
    if (!runs_.empty()) {
      writer_.writeWhole(tail.key, runs_);
    } else if (isHeld && copied_ == next.keyCount()) {
      writer_.erase(tail.key, std::nullopt);
    }
  }

  void copyKeysUpTo(std::size_t end) {
    if (copied_ < end) writer_.copyKeys(*next_, std::exchange(copied_, end), end);
  }

  void leaveChunk() {
    if (std::exchange(isRewriting_, false)) copyKeysUpTo(next_->keyCount());
    writer_.flush();
    tailColumns_.clear();
    copied_ = 0;
  }

  absl::Status deleteChain(std::string_view key) {
    writer_.flush();
    SpaceIterator stored(*view_->stored, index_->space);
    RANGELINE_DETAIL_TRY(stored.seek(key));
    while (stored.valid() && stored.key().starts_with(key)) {
      writer_.writes().push_back({std::string(stored.storeKey()), std::nullopt});
      if (stored.key().substr(key.size()) == "\1") break;
      RANGELINE_DETAIL_TRY(stored.step(false));
    }
    return absl::OkStatus();
  }

  /// Visits, in order, each chunk that the tail or the removal touches.
  absl::Status sealChain(const Run& tail) {
    const std::string_view key = tail.key;
    Run pending = tail;
    Place done;  // all chunks before this place have been visited
    // While chunks are being emptied, the first of them, whose low fence the next chunk takes over.
    ChunkPtr emptied;
    while (const Fence target = emptied ? Fence(done) : nextTarget(pending, done)) {
      ChunkPtr chunk = next_;
      if (!chunk->covers(target)) {
        RANGELINE_DETAIL_TRY(chunks_.find(key, target));
        chunk = chunks_.chunk();
      }
      const Run sealed = chunk->rows(key);
      const Run inserted = pending.take(rowsWithin(pending, chunk->low(), chunk->high()).size());
      merge(sealed, inserted, tail);

      const Fence& high = chunk->high();
      if (emptied || !inserted.empty() || countRows(runs_) != sealed.size()) {
        replace(key, (emptied ? emptied : chunk)->low(), high);
        if (!runs_.empty()) {
          emptied = {};
        } else if (!emptied) {
          emptied = chunk;
        }
      }
      if (!high) break;
      done = placeAfter(*high);
    }
    return absl::OkStatus();
  }

  /// The first place from `done` on that a row of `pending` or a removal touches, if there is one.
  Fence nextTarget(const Run& pending, PlaceView done) const {
    Fence target;
    if (!pending.empty())
      target = index_->replacement.isOn() ? beforeEquals(pending.place(0)) : pending.place(0);
    for (const RemovedSpans all : removed_) {
      const RemovedSpans spans = spansFrom(all, done);
      if (!spans.empty() && (!target || isBefore(spans[0].first, *target))) target = spans[0].first;
    }
    return target && isBefore(*target, done) ? done : target;
  }

  /// Sets `runs_` as `mergeRuns` would, less the rows that are removed.
  void merge(const Run& sealed, const Run& inserted, const Run& tail) {
    runs_.clear();
    mergeRuns(sealed, inserted, tail, index_->replacement, runs_);
    for (const RemovedSpans spans : removed_) {
      if (!spans.empty()) dropRemoved(runs_, spans);
    }
  }

  /// Writes `runs_` in the place of a chunk. An open chunk stays, even empty, while others do.
  void replace(std::string_view key, const Fence& low, const Fence& high) {
    if (runs_.empty() && (high || !low)) return writer_.erase(key, high);
    writer_.write(key, low, high, runs_);
  }

  const TableView* view_;
  const StoredIndex* index_;
  ChunkReader chunks_;
  ChunkWriter writer_;
  std::vector<Column> tailColumns_;  ///< never outgrows what was reserved
  Runs runs_;
  std::array<RemovedSpans, 2> removed_;  ///< of the key that is being sealed

  ChunkPtr next_;             ///< the last key's open chunk, or else the chunk after that key
  bool isRewriting_ = false;  ///< whether `next_` is being written anew, key by key
  std::size_t copied_ = 0;    ///< how many keys of `next_` have been written anew
};

}  // namespace rangeline::detail
