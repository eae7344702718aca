#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>
#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/rows/order.hpp"

namespace rangeline::detail {

/// Merges sources that are each in one order. Of rows with equal key and range value, those of the
/// lower rank come first; within a rank they go by sequence.
class MergedRuns final : public RunSource {
 public:
  explicit MergedRuns(Order order) : order_(order) {}

  /// Call it before the first `next`.
  void add(std::unique_ptr<RunSource> source, std::size_t rank = 0) {
    lanes_.push_back({std::move(source), rank, {}});
  }

  /// Which source, in the order added, gave the last run.
  std::size_t current() const { return static_cast<std::size_t>(current_ - lanes_.data()); }

  absl::Status next(Run& run) override {
    if (!std::exchange(started_, true)) {
      for (Lane& lane : lanes_) RANGELINE_DETAIL_TRY(enqueue(lane));
    } else if (current_ != nullptr) {
      RANGELINE_DETAIL_TRY(enqueue(*std::exchange(current_, nullptr)));
    }
    run = {};
    if (waiting_.empty()) return absl::OkStatus();
    std::pop_heap(waiting_.begin(), waiting_.end(), ComesLater{this});
    current_ = waiting_.back();
    waiting_.pop_back();
    run = current_->run.take(waiting_.empty() ? current_->run.size()
                                              : rowsBefore(*current_, *waiting_.front()));
    return absl::OkStatus();
  }

 private:
  struct Lane {
    std::unique_ptr<RunSource> source;
    std::size_t rank;
    Run run;  ///< what is left of the source's last run
  };

  struct ComesLater {
    const MergedRuns* merge;
    bool operator()(const Lane* a, const Lane* b) const { return merge->precedes(*b, 0, *a); }
  };

  /// Whether row `n` of `a` comes before the next row of `b`.
  bool precedes(const Lane& a, std::size_t n, const Lane& b) const {
    const PlaceView first = a.run.place(n);
    const PlaceView second = b.run.place(0);
    if (a.rank != b.rank && std::is_eq(compareRanges(first, second)) && a.run.key == b.run.key)
      return a.rank < b.rank;
    return order_.precedes(a.run.key, first, b.run.key, second);
  }

  std::size_t rowsBefore(const Lane& lane, const Lane& rival) const {
    std::size_t before = 1;
    for (std::size_t after = lane.run.size() + 1, probe = lane.run.size(); before + 1 < after;
         probe = (before + after) / 2) {
      (precedes(lane, probe - 1, rival) ? before : after) = probe;
    }
    return before;
  }

  absl::Status enqueue(Lane& lane) {
    if (lane.run.empty()) RANGELINE_DETAIL_TRY(lane.source->next(lane.run));
    if (lane.run.empty()) return absl::OkStatus();
    waiting_.push_back(&lane);
    std::push_heap(waiting_.begin(), waiting_.end(), ComesLater{this});
    return absl::OkStatus();
  }

  Order order_;
  std::vector<Lane> lanes_;
  std::vector<Lane*> waiting_;  ///< a heap
  Lane* current_ = nullptr;
  bool started_ = false;
};

}  // namespace rangeline::detail
