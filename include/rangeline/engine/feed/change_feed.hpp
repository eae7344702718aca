#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary/resume_point.hpp"
#include "rangeline/engine/feed/subscriber_index.hpp"
#include "rangeline/engine/journal/kept_entries.hpp"

namespace rangeline::detail {

/// What a mirror's readers need of the records of one key.
struct Interest {
  bool isWatched = false;
  bool needsPrevious = false;
};

/// Hands each commit to the queues that want it. The writer never waits for a reader, and runs
/// none of its code. Readers share ownership, so the feed may outlive its mirror.
class ChangeFeed {
 public:
  using Wakeups = std::vector<std::shared_ptr<const Wakeup>>;

  /// What a reader finds in its queue.
  struct Delivery {
    std::optional<Segment> segment = {};
    /// With no segment: the reader has had all that it wants up to `point`, and has missed some of
    /// what follows, up to the sequence `missedUntil`, if that is later.
    FeedPoint point = {};
    std::uint64_t missedUntil = 0;
    bool isMirrorClosed = false;
  };

  // Readers call the members from here to `isMidCommit`, on any thread.

  Delivery collect(SubscriberQueue& queue) {
    const std::lock_guard lock(mutex_);
    if (!queue.segments.empty()) return {queue.pop()};
    if (!queue.droppedFrom)
      return {.point = FeedPoint::after(commitPoint_), .isMirrorClosed = isClosed_};
    return {.point = *std::exchange(queue.droppedFrom, {}), .missedUntil = commitPoint_.sequence};
  }

  void detach(SubscriberQueue& queue) {
    // Both are freed outside the lock: the wakeup holds the host's callback.
    std::list<Segment> dropped;
    std::shared_ptr<Wakeup> wakeup;
    const std::lock_guard lock(mutex_);
    dropped.swap(queue.segments);
    wakeup.swap(queue.wakeup);
    queue.isClosed = true;
    ++detached_;
  }

  // The partitions, commit point and extent are those of the last commit that had a reader, or of
  // the last `attach`.
  bool hasOnePartition() const {
    const std::lock_guard lock(mutex_);
    return commitPoint_.offsets.all().size() == 1;
  }
  CommitPoint commitPoint() const {
    const std::lock_guard lock(mutex_);
    return commitPoint_;
  }
  JournalExtent extent() const {
    const std::lock_guard lock(mutex_);
    return extent_;
  }

  /// Whether a commit may be readable in the mirror but not yet in the queues.
  bool isMidCommit() const { return isMidCommit_; }

  // The members from here on need the write lock.

  /// It follows the clock, since each shared library may have a counter of its own.
  static std::uint64_t nextCommitOrder() {
    static std::atomic<std::uint64_t> last = 0;
    const auto now =
        static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
    std::uint64_t seen = last;
    while (!last.compare_exchange_weak(seen, std::max(now, seen + 1))) {
    }
    return std::max(now, seen + 1);
  }

  bool hasSubscribers() const { return !subscribers_.all().empty(); }

  void attach(std::shared_ptr<SubscriberQueue> queue, const CommitPoint& commitPoint,
              const JournalExtent& extent) {
    SubscriberIndex former;
    const std::lock_guard lock(mutex_);
    pruneInto(former);
    subscribers_.add(std::move(queue));
    commitPoint_ = commitPoint;
    extent_ = extent;
  }

  Interest interestIn(std::string_view key) const {
    Interest interest{!subscribers_.ofEveryKey().empty(), subscribers_.everyKeyNeedsPrevious()};
    subscribers_.forEachChoosing(key, [&](const SubscriberQueue& queue) {
      interest = {true, interest.needsPrevious || queue.needsPrevious};
    });
    return interest;
  }

  void beginCommit() { isMidCommit_ = true; }

  /// Queues a commit's records. `entry` is null if none of them is watched. `commitPoint` and
  /// `extent` are those after the commit.
  void endCommit(const JournalEntry* entry, std::uint64_t commitOrder,
                 const CommitPoint& commitPoint, const JournalExtent& extent) noexcept {
    std::vector<std::pair<SubscriberQueue*, Segment>> deliveries;
    if (entry != nullptr) deliveries = makeSegments(*entry, commitOrder);
    SubscriberIndex former;
    const std::lock_guard lock(mutex_);
    for (auto& [queue, segment] : deliveries) {
      queue->push(std::move(segment), commitPoint_);
      notify(*queue);
    }
    commitPoint_ = commitPoint;
    extent_ = extent;
    isMidCommit_ = false;
    pruneInto(former);
  }

  /// The wakeups whose callbacks are to be run once the write lock is released.
  Wakeups takeWakeups() { return std::exchange(wakeups_, {}); }

  /// Tells every reader that the mirror has closed.
  [[gnu::cold]] void close() {
    {
      const std::lock_guard lock(mutex_);
      isClosed_ = true;
      for (const std::shared_ptr<SubscriberQueue>& queue : subscribers_.all()) notify(*queue);
    }
    for (const auto& wakeup : takeWakeups()) wakeup->callHost();
  }

 private:
  std::vector<std::pair<SubscriberQueue*, Segment>> makeSegments(const JournalEntry& entry,
                                                                 std::uint64_t commitOrder) const {
    std::vector<std::pair<SubscriberQueue*, Segment>> deliveries;
    std::string all;
    entry.forEachRecord([&](std::uint64_t sequence, const JournalRecord& record) {
      if (!record.has(JournalRecord::kIsLogged)) return;
      if (!subscribers_.ofEveryKey().empty()) appendToSegment(all, sequence, entry.layout, record);
      subscribers_.forEachChoosing(record.key, [&](SubscriberQueue& queue) {
        if (queue.pending.empty()) deliveries.emplace_back(&queue, Segment());
        appendToSegment(queue.pending, sequence, entry.layout, record);
      });
    });
    for (auto& [queue, segment] : deliveries)
      segment = {std::make_shared<std::string>(std::exchange(queue->pending, {})), commitOrder};
    const Segment shared{std::make_shared<std::string>(std::move(all)), commitOrder};
    for (SubscriberQueue* queue : subscribers_.ofEveryKey()) deliveries.emplace_back(queue, shared);
    return deliveries;
  }

  void notify(const SubscriberQueue& queue) {
    if (!queue.isClosed && queue.wakeup->notify()) wakeups_.push_back(queue.wakeup);
  }

  /// Rebuilds the subscriber index once enough subscribers have left. `former` is to be freed
  /// outside the lock.
  void pruneInto(SubscriberIndex& former) {
    if (detached_ == 0 || 8 * detached_ < subscribers_.all().size()) return;
    former = std::exchange(subscribers_, {});
    for (const std::shared_ptr<SubscriberQueue>& queue : former.all()) {
      if (!queue->isClosed) subscribers_.add(queue);
    }
    detached_ = 0;
  }

  SubscriberIndex subscribers_;
  Wakeups wakeups_;
  std::atomic<bool> isMidCommit_ = false;

  mutable std::mutex mutex_;
  CommitPoint commitPoint_;
  JournalExtent extent_;
  std::size_t detached_ = 0;
  bool isClosed_ = false;
};

}  // namespace rangeline::detail
