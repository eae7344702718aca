#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/derive/detail/window_spec.hpp"
#include "rangeline/engine/boundary/clocks.hpp"
#include "rangeline/engine/boundary/fold.hpp"
#include "rangeline/query/detail/buckets/bucket_edges.hpp"

namespace rangeline::detail {

/// Moves the clocks of one fold with a grace, and says which windows they have closed.
class FoldClock {
 public:
  /// Both must outlive it.
  FoldClock(const WindowRule& rule, const BucketEdges& edges) : rule_(&rule), edges_(&edges) {}

  /// Moves the clock of a row's partition. Returns false if the row is a leap, and leaves it.
  bool tick(Clocks& clocks, const Origin* origin, Ordinal time) {
    const std::int32_t partition = origin == nullptr ? Clocks::kNoOrigin : origin->partition;
    const std::string_view topic = origin == nullptr ? std::string_view() : origin->topic;
    if (clock_ == nullptr || partition != partition_ || topic != topic_) {
      clock_ = &clocks.edit(topic_ = topic, partition_ = partition);
      moveTo(clock_->time.empty() ? time : edges_->ordinalOf(placeBefore(clock_->time)));
      nearUntil_ = time_;
    }
    if (time > nearUntil_) nearUntil_ = edges_->moved(time_, rule_->leap, /*isDown=*/false);
    if (time > nearUntil_) {
      countLeap(edges_->encode(time));
      return false;
    }
    clock_->leaps = 0;
    clock_->leastLeap.clear();
    if (time > time_) moveTo(time);
    return true;
  }

  /// Call it before anything else changes the clocks, or writes them.
  void release() { clock_ = nullptr; }

  /// Whether the clock that last ticked has closed a window whose last range value is `last`.
  bool hasClosed(Ordinal last) const { return last < closedBelow_; }

  /// The windows whose last range value is below this are closed at `time`.
  Ordinal closedBelow(Ordinal time) const {
    const Ordinal graced = edges_->moved(time, *rule_->grace, /*isDown=*/true);
    return rule_->isOfSessions() ? edges_->moved(graced, rule_->length, /*isDown=*/true) : graced;
  }

 private:
  /// So many leaps in a row are no mistake.
  static constexpr std::uint64_t kMostLeaps = 100;

  void moveTo(Ordinal time) {
    time_ = time;
    clock_->time.resize(edges_->bytes());
    edges_->encode(time, clock_->time.data());
    closedBelow_ = closedBelow(time);
  }

  void countLeap(std::string time) {
    if (clock_->leaps++ == 0 || time < clock_->leastLeap) clock_->leastLeap = std::move(time);
    if (clock_->leaps < kMostLeaps) return;
    moveTo(edges_->ordinalOf(placeBefore(std::exchange(clock_->leastLeap, {}))));
    clock_->leaps = 0;
  }

  const WindowRule* rule_;
  const BucketEdges* edges_;
  PartitionClock* clock_ = nullptr;  ///< that of the last row's partition
  std::string topic_;
  std::int32_t partition_ = 0;
  Ordinal time_ = 0;
  Ordinal nearUntil_ = 0;  ///< no time up to this is a leap
  Ordinal closedBelow_ = 0;
};

}  // namespace rangeline::detail
