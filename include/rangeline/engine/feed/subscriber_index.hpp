#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/string_map.hpp"
#include "rangeline/engine/feed/subscriber_queue.hpp"

namespace rangeline::detail {

/// A mirror's queues, arranged to find those that want a key. Any number that list their keys cost
/// one lookup; each that has a range of keys costs a comparison.
class SubscriberIndex {
 public:
  const std::vector<std::shared_ptr<SubscriberQueue>>& all() const { return all_; }
  const std::vector<SubscriberQueue*>& ofEveryKey() const { return everyKey_; }
  bool everyKeyNeedsPrevious() const { return everyKeyNeedsPrevious_; }

  void add(std::shared_ptr<SubscriberQueue> queue) {
    if (queue->wanted.keyList) {
      for (const std::string& key : *queue->wanted.keyList) listed_[key].push_back(queue.get());
    } else if (queue->wanted.keys.isEverything()) {
      everyKey_.push_back(queue.get());
      everyKeyNeedsPrevious_ |= queue->needsPrevious;
    } else {
      ranged_.push_back(queue.get());
    }
    all_.push_back(std::move(queue));
  }

  /// Visits the queues that want `key` but not every key.
  template <class Visit>
  void forEachChoosing(std::string_view key, Visit visit) const {
    for (SubscriberQueue* queue : ranged_) {
      if (queue->wanted.keys.contains(key)) visit(*queue);
    }
    if (listed_.empty()) return;
    if (const auto found = listed_.find(key); found != listed_.end()) {
      for (SubscriberQueue* queue : found->second) visit(*queue);
    }
  }

 private:
  std::vector<std::shared_ptr<SubscriberQueue>> all_;
  std::vector<SubscriberQueue*> everyKey_;
  std::vector<SubscriberQueue*> ranged_;
  StringMap<std::vector<SubscriberQueue*>> listed_;
  bool everyKeyNeedsPrevious_ = false;
};

}  // namespace rangeline::detail
