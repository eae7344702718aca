#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/rows/order.hpp"
#include "rangeline/rows/partition_point.hpp"

namespace rangeline::detail {

/// One of the sequences of rows that a `MergeHeap` merges.
struct MergeInput {
  std::size_t tieOrder = 0;  ///< of rows with equal key and range value, the lower goes first
  Run run = {};              ///< the rows that it has read and not yet given
  PlaceView next = {};       ///< the place of the first row of `run`
};

/// The inputs of a merge that have rows left, by their next rows. Of an input that waits in the
/// heap it reads only `run.key`, `next` and `tieOrder`, so the rows need not stay in memory.
class MergeHeap {
 public:
  explicit MergeHeap(Order order) : order_(order) {}

  /// `input` must stay where it is until `pop` returns it.
  void push(MergeInput& input) {
    waiting_.push_back(&input);
    std::push_heap(waiting_.begin(), waiting_.end(), ComesLater{this});
  }

  /// The input whose next row comes first. There must be one.
  const MergeInput& first() const { return *waiting_.front(); }

  /// Removes the input whose next row comes first. Returns null if there is none.
  MergeInput* pop() {
    if (waiting_.empty()) return nullptr;
    std::pop_heap(waiting_.begin(), waiting_.end(), ComesLater{this});
    MergeInput* const popped = waiting_.back();
    waiting_.pop_back();
    return popped;
  }

  /// Takes from the input that was just popped the rows that precede those of all the others.
  Run takeLeadingRows(MergeInput& input) const {
    const std::size_t size = input.run.size();
    if (waiting_.empty() || size == 1) return input.run.take(size);
    const auto leads = [&](std::size_t n) { return precedes(input, input.run.place(n), first()); };
    // Inputs mostly either alternate row by row or do not overlap at all.
    if (!leads(1)) return input.run.take(1);
    return input.run.take(leads(size - 1) ? size : partitionPoint<std::size_t>(2, size - 1, leads));
  }

 private:
  struct ComesLater {
    const MergeHeap* heap;
    bool operator()(const MergeInput* a, const MergeInput* b) const {
      return heap->precedes(*b, b->next, *a);
    }
  };

  /// Whether the row of `a` at `place` comes before the next row of `b`.
  bool precedes(const MergeInput& a, PlaceView place, const MergeInput& b) const {
    if (a.tieOrder != b.tieOrder && std::is_eq(compareRanges(place, b.next)) &&
        a.run.key == b.run.key)
      return a.tieOrder < b.tieOrder;
    return order_.precedes(a.run.key, place, b.run.key, b.next);
  }

  Order order_;
  std::vector<MergeInput*> waiting_;
};

/// Merges sources that are each in one order. Of rows with equal key and range value, those of the
/// lower `tieOrder` come first, and then those of the lower sequence.
class MergedRuns final : public RunSource {
 public:
  explicit MergedRuns(Order order) : heap_(order) {}

  /// Adds a source. Call it before the first `next`.
  void add(std::unique_ptr<RunSource> source, std::size_t tieOrder = 0) {
    inputs_.push_back({{tieOrder}, std::move(source)});
  }

  /// Which source, in the order added, gave the last run.
  std::size_t current() const { return static_cast<std::size_t>(current_ - inputs_.data()); }

  absl::Status next(Run& run) override {
    if (!std::exchange(started_, true)) {
      for (Input& input : inputs_) RANGELINE_DETAIL_TRY(enqueue(input));
    } else if (current_ != nullptr) {
      RANGELINE_DETAIL_TRY(enqueue(*std::exchange(current_, nullptr)));
    }
    current_ = static_cast<Input*>(heap_.pop());
    run = current_ == nullptr ? Run() : heap_.takeLeadingRows(*current_);
    return absl::OkStatus();
  }

 private:
  struct Input : MergeInput {
    std::unique_ptr<RunSource> source;
  };

  absl::Status enqueue(Input& input) {
    if (input.run.empty()) RANGELINE_DETAIL_TRY(input.source->next(input.run));
    if (input.run.empty()) return absl::OkStatus();
    input.next = input.run.place(0);
    heap_.push(input);
    return absl::OkStatus();
  }

  MergeHeap heap_;
  std::vector<Input> inputs_;
  Input* current_ = nullptr;
  bool started_ = false;
};

}  // namespace rangeline::detail
