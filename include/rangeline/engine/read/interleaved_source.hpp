#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/read/history_source.hpp"
#include "rangeline/engine/rows/merged_runs.hpp"

namespace rangeline::detail {

/// Reads a range index, by range value and then by key: a merge with one input for each key.
class InterleavedSource final : public ViewSource {
 public:
  InterleavedSource(SharedView&& tableView, Scan&& wanted, const StoredIndex& index)
      : ViewSource(std::move(tableView), std::move(wanted)),
        walked_(view(), index),
        chunks_(view(), index) {
    chunks_.cacheAll();
  }

  std::uint64_t chunksRead() const override { return walked_.chunksRead() + chunks_.chunksRead(); }

 private:
  /// Inputs keep their chunks up to this much in all. The others keep only their place.
  static constexpr std::size_t kHeldBytes = std::size_t{32} << 20;

  struct Input : MergeInput {
    std::string key;
    Interval interval;
    std::unique_ptr<KeyHistory> history;
    std::string nextRest;  ///< what `next` points to while there is no `history`
    std::size_t heldBytes = 0;
  };

  absl::Status read(Run& run) override {
    if (!std::exchange(started_, true)) RANGELINE_DETAIL_TRY(openInputs());
    if (current_ != nullptr)
      RANGELINE_DETAIL_TRY(enqueue(*std::exchange(current_, nullptr), chunks_));
    current_ = static_cast<Input*>(heap_.pop());
    if (current_ == nullptr) return absl::OkStatus();
    heldBytes_ -= std::exchange(current_->heldBytes, 0);
    if (!current_->history) RANGELINE_DETAIL_TRY(reopen(*current_));
    run = heap_.takeLeadingRows(*current_);
    return absl::OkStatus();
  }

  absl::Status openInputs() {
    KeyWalk keys(view(), scan(), HistoryKeys(walked_));
    absl::Status status;
    while (keys.next(status)) {
      Input& input = *inputs_.emplace_back(std::make_unique<Input>());
      input.key = keys.key();
      input.history = std::make_unique<KeyHistory>();
      input.history->open(walked_.index(), input.key, keys.tail(), keys.maybeStored());
      RANGELINE_DETAIL_TRY(startOnScan(*input.history, walked_, scan(), input.key, input.interval));
      RANGELINE_DETAIL_TRY(enqueue(input, walked_));
      if (input.run.empty()) inputs_.pop_back();
    }
    return status;
  }

  /// Puts an input in the heap, unless it has no more rows.
  absl::Status enqueue(Input& input, ChunkReader& chunks) {
    if (input.run.empty()) RANGELINE_DETAIL_TRY(input.history->next(chunks, input.run));
    if (input.run.empty()) {
      input.history.reset();
      return absl::OkStatus();
    }
    input.next = input.run.place(0);
    if (const std::size_t bytes = input.history->memoryBytes(); heldBytes_ + bytes <= kHeldBytes) {
      heldBytes_ += input.heldBytes = bytes;
    } else {
      input.next.rest = input.nextRest = input.next.rest;
      input.history.reset();
    }
    heap_.push(input);
    return absl::OkStatus();
  }

  absl::Status reopen(Input& input) {
    scan().order.descendingRange ? input.interval.endBefore(placeAfter(input.next))
                                 : input.interval.startAt(input.next);
    input.history = std::make_unique<KeyHistory>();
    input.history->open(chunks_.index(), input.key, view().findTail(input.key), true);
    input.history->start(input.interval, runOrderOf(scan()));
    RANGELINE_DETAIL_TRY(input.history->next(chunks_, input.run));
    return input.run.empty() ? chunks_.brokenChain() : absl::OkStatus();
  }

  ChunkReader walked_;
  ChunkReader chunks_;
  std::vector<std::unique_ptr<Input>> inputs_;
  MergeHeap heap_{scan().order};
  Input* current_ = nullptr;
  std::size_t heldBytes_ = 0;
  bool started_ = false;
};

}  // namespace rangeline::detail
