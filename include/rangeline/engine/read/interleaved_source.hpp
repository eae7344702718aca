#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/read/key_selection.hpp"
#include "rangeline/engine/read/key_walk.hpp"
#include "rangeline/engine/read/view_source.hpp"
#include "rangeline/rows/merged_runs.hpp"

namespace rangeline::detail {

/// Reads a range index, by range value and then by key: a merge with one input for each key.
///
/// With a limit, a walk over the keys keeps only those whose rows start first. The merge is then
/// right up to the first row of the last one kept. If a filter lets it get that far, another walk
/// goes on from there, and keeps more.
class InterleavedSource : public ViewSource {
 public:
  InterleavedSource(SharedView&& tableView, Scan&& wanted, const StoredIndex& index)
      : ViewSource(std::move(tableView), std::move(wanted)), pages_(view(), index) {}

  std::uint64_t chunksRead() const override { return pages_.pagesRead(); }

 protected:
  absl::Status read(Run& run) override {
    run = {};
    if (std::exchange(needsWalk_, false)) RANGELINE_DETAIL_TRY(walkKeys());
    if (Input* const last = std::exchange(current_, nullptr)) {
      RANGELINE_DETAIL_TRY(advance(*last));
      if (last->run.empty()) {
        last->history.reset();
      } else {
        park(*last);
        heap_.push(*last);
      }
    }
    current_ = static_cast<Input*>(heap_.pop());
    if (current_ == nullptr) return absl::OkStatus();
    unpark(*current_);
    if (!current_->history) RANGELINE_DETAIL_TRY(reopen(*current_));
    if (current_ != lastKept_) {
      run = heap_.takeLeadingRows(*current_);
      return absl::OkStatus();
    }
    run = current_->run.take(1);
    reached_.emplace().assign(run.key, run.place(0));
    mostInputs_ *= kGrowth;
    needsWalk_ = true;
    return absl::OkStatus();
  }

 private:
  /// Inputs keep their pages up to this much in all. The others keep only their place.
  static constexpr std::size_t kHeldBytes = std::size_t{32} << 20;
  /// How many inputs a walk keeps beyond the limit, for a filter and for the look at the next page.
  static constexpr std::uint64_t kSpareInputs = 32;
  /// How many times as many inputs each walk keeps as the one before.
  static constexpr std::uint64_t kGrowth = 32;

  struct Input : MergeInput {
    std::string key;
    Interval interval;
    std::unique_ptr<IndexReader> history;
    std::string nextRest;  ///< what `next` points to while there is no `history`
    std::size_t heldBytes = 0;
  };

  /// Starts a merge of the keys whose rows start first.
  absl::Status walkKeys() {
    heap_ = MergeHeap(scan().order);
    inputs_.clear();
    heldBytes_ = 0;
    current_ = nullptr;
    lastKept_ = nullptr;
    MergeHeap lastFirst(scan().order.reversed());  // is filled once a key has to be left out
    KeyWalk keys(pages_, scan());
    absl::Status status;
    for (Input* spare = nullptr; keys.next(status);) {
      if (lastKept_ != nullptr && startsAfter(keys, *lastKept_)) continue;
      if (spare == nullptr) spare = inputs_.emplace_back(std::make_unique<Input>()).get();
      RANGELINE_DETAIL_TRY(open(*spare, keys));
      if (spare->run.empty()) continue;
      park(*spare);
      spare = inputs_.size() > mostInputs_ ? &leaveOutLast(*spare, lastFirst) : nullptr;
    }
    for (const std::unique_ptr<Input>& input : inputs_) {
      if (!input->run.empty()) heap_.push(*input);
    }
    pages_.cacheAll();
    return status;
  }

  /// Whether a glance shows that the rows of the walk's key all come after the first of `input`.
  bool startsAfter(const KeyWalk& keys, const Input& input) {
    const std::optional<PlaceView> earliest = keys.earliestPlace();
    if (!earliest) return false;
    if (keys.sides().pages) pages_.noteRead();
    return scan().order.precedes(input.key, input.next, keys.key(), *earliest);
  }

  /// Empties and returns the input that starts last, which may be the one just `added`.
  Input& leaveOutLast(Input& added, MergeHeap& lastFirst) {
    if (lastKept_ != nullptr) {
      lastFirst.push(added);
    } else {
      for (const std::unique_ptr<Input>& input : inputs_) lastFirst.push(*input);
    }
    Input& last = *static_cast<Input*>(lastFirst.pop());
    lastKept_ = static_cast<const Input*>(&lastFirst.first());
    unpark(last);
    last.run = {};
    return last;
  }

  /// Sets `input`, whose run is empty, to the first rows of the walk's key.
  absl::Status open(Input& input, const KeyWalk& keys) {
    input.key = keys.key();
    if (!input.history) input.history = newReader();
    RANGELINE_DETAIL_TRY(startOnKey(*input.history, view(), scan(),
                                    reached_ ? reached_ : scan().after, input.key, keys.sides(),
                                    input.interval));
    return advance(input);
  }

  std::unique_ptr<IndexReader> newReader() { return std::make_unique<IndexReader>(pages_, 1); }

  /// Reads more rows if the input has none. Its run stays empty at the end.
  static absl::Status advance(Input& input) {
    if (input.run.empty()) RANGELINE_DETAIL_TRY(input.history->next(input.run));
    if (!input.run.empty()) input.next = input.run.place(0);
    return absl::OkStatus();
  }

  /// Readies an input to wait in a heap.
  void park(Input& input) {
    if (const std::size_t bytes = input.history->memoryBytes(); heldBytes_ + bytes <= kHeldBytes) {
      heldBytes_ += input.heldBytes = bytes;
    } else {
      input.next.rest = input.nextRest = input.next.rest;
      input.history.reset();
    }
  }
  void unpark(Input& input) { heldBytes_ -= std::exchange(input.heldBytes, 0); }

  absl::Status reopen(Input& input) {
    scan().order.descendingRange ? input.interval.endBefore(placeAfter(input.next))
                                 : input.interval.startAt(input.next);
    input.history = newReader();
    input.history->start(input.interval.of(input.key, scan().order.descendingRange));
    RANGELINE_DETAIL_TRY(input.history->next(input.run));
    return input.run.empty() ? pages_.brokenChain() : absl::OkStatus();
  }

  PageReader pages_;
  std::vector<std::unique_ptr<Input>> inputs_;
  std::uint64_t mostInputs_ = std::min(scan().limit, kUnlimited - kSpareInputs) + kSpareInputs;
  const Input* lastKept_ = nullptr;  ///< the input that starts last, if any key was left out
  std::optional<Mark> reached_;      ///< the last row of the merge before this one
  bool needsWalk_ = true;
  MergeHeap heap_{scan().order};
  Input* current_ = nullptr;
  std::size_t heldBytes_ = 0;
};

}  // namespace rangeline::detail
