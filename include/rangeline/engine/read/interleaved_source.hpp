#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/read/history_source.hpp"

namespace rangeline::detail {

/// A range index, by range value and then by key: a merge of one lane for each key.
class InterleavedSource final : public ViewSource {
 public:
  InterleavedSource(TableView&& tableView, Scan&& wanted, const StoredIndex& index)
      : ViewSource(std::move(tableView), std::move(wanted)),
        walked_(view(), index),
        chunks_(view(), index) {
    chunks_.cacheAll();
  }

  std::uint64_t chunksRead() const override { return walked_.chunksRead() + chunks_.chunksRead(); }

 private:
  /// Lanes keep their chunks up to this much in all. The others keep only their place.
  static constexpr std::size_t kHeldBytes = std::size_t{32} << 20;

  struct Lane {
    std::string key;
    Interval interval;
    Place next;  ///< of its next row
    std::unique_ptr<KeyHistory> history;
    Run run;  ///< what is left of the history's last run
    std::size_t heldBytes = 0;
  };

  auto comesLater() const {
    return [order = scan().order](const std::unique_ptr<Lane>& a, const std::unique_ptr<Lane>& b) {
      return order.precedes(b->key, b->next, a->key, a->next);
    };
  }

  absl::Status read(Run& run) override {
    if (!std::exchange(started_, true)) RANGELINE_DETAIL_TRY(openLanes());
    if (current_) RANGELINE_DETAIL_TRY(enqueue(std::move(current_), chunks_));
    if (waiting_.empty()) return absl::OkStatus();
    std::pop_heap(waiting_.begin(), waiting_.end(), comesLater());
    current_ = std::move(waiting_.back());
    waiting_.pop_back();

    Lane& lane = *current_;
    heldBytes_ -= std::exchange(lane.heldBytes, 0);
    if (!lane.history) RANGELINE_DETAIL_TRY(reopen(lane));
    std::size_t rows = waiting_.empty() ? lane.run.size() : 1;
    while (rows < lane.run.size() && scan().order.precedes(lane.key, lane.run.place(rows),
                                                           waiting_[0]->key, waiting_[0]->next)) {
      ++rows;
    }
    run = lane.run.take(rows);
    return absl::OkStatus();
  }

  absl::Status openLanes() {
    KeyWalk keys(view(), scan(), HistoryKeys(walked_));
    absl::Status status;
    while (keys.next(status)) {
      auto lane = std::make_unique<Lane>();
      lane->key = keys.key();
      lane->history = std::make_unique<KeyHistory>();
      lane->history->open(walked_.index(), lane->key, keys.tail(), keys.maybeStored());
      RANGELINE_DETAIL_TRY(startOnScan(*lane->history, walked_, scan(), lane->key, lane->interval));
      RANGELINE_DETAIL_TRY(enqueue(std::move(lane), walked_));
    }
    return status;
  }

  /// Drops a lane that has no more rows.
  absl::Status enqueue(std::unique_ptr<Lane> lane, ChunkReader& chunks) {
    if (lane->run.empty()) RANGELINE_DETAIL_TRY(lane->history->next(chunks, lane->run));
    if (lane->run.empty()) return absl::OkStatus();
    lane->next = lane->run.place(0);
    if (const std::size_t bytes = lane->history->memoryBytes(); heldBytes_ + bytes <= kHeldBytes) {
      heldBytes_ += lane->heldBytes = bytes;
    } else {
      lane->history.reset();
    }
    waiting_.push_back(std::move(lane));
    std::push_heap(waiting_.begin(), waiting_.end(), comesLater());
    return absl::OkStatus();
  }

  absl::Status reopen(Lane& lane) {
    const bool backward = scan().order.descendingRange;
    backward ? lane.interval.endBefore(placeAfter(lane.next)) : lane.interval.startAt(lane.next);
    lane.history = std::make_unique<KeyHistory>();
    lane.history->open(chunks_.index(), lane.key, view().findTail(lane.key), true);
    lane.history->start(lane.interval, backward);
    RANGELINE_DETAIL_TRY(lane.history->next(chunks_, lane.run));
    return lane.run.empty() ? chunks_.brokenChain() : absl::OkStatus();
  }

  ChunkReader walked_;
  ChunkReader chunks_;
  std::vector<std::unique_ptr<Lane>> waiting_;  ///< a heap
  std::unique_ptr<Lane> current_;
  std::size_t heldBytes_ = 0;
  bool started_ = false;
};

}  // namespace rangeline::detail
