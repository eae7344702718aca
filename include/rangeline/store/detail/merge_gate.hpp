#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>

namespace rangeline::detail {

/// Holds back the writes that could crash LevelDB 1.23 while `CompactRange` runs.
///
/// That call returns at any background error, and leaves its compaction running on freed memory if
/// the error is not the compaction's own. Only two can be: the flush of a memtable that has filled
/// meanwhile, and the sync of a log. The writer's mutex guards all of this.
class MergeGate {
 public:
  using Lock = std::unique_lock<std::mutex>;

  /// Writes may take so much of the memtable during one merge. With 0, all wait.
  explicit MergeGate(std::size_t roomBytes) : roomBytes_(roomBytes) {}

  /// One merge, which starts with an empty memtable. `lock` may be released meanwhile.
  class Merge {
   public:
    Merge(MergeGate& gate, Lock& lock) : gate_(&gate), lock_(&lock) {
      // The last merge's writers go first, or a series of merges would starve them.
      gate.changed_.wait(lock, [&] { return gate.waiting_ == 0; });
      gate.leftBytes_ = gate.roomBytes_;
    }

    Merge(const Merge&) = delete;
    Merge& operator=(const Merge&) = delete;

    ~Merge() {
      if (!lock_->owns_lock()) lock_->lock();
      gate_->leftBytes_.reset();
      gate_->changed_.notify_all();
    }

   private:
    MergeGate* gate_;
    Lock* lock_;
  };

  /// Returns once a batch of that size may be written.
  void admit(Lock& lock, std::size_t bytes, std::size_t entries) {
    if (!leftBytes_) return;

    constexpr std::size_t kNodeBytes = 48;  // of the memtable, for each entry
    if (const std::size_t taken = bytes + entries * kNodeBytes; taken <= *leftBytes_) {
      *leftBytes_ -= taken;
      return;
    }
    ++waiting_;
    changed_.wait(lock, [&] { return !leftBytes_; });
    --waiting_;
    changed_.notify_all();
  }

 private:
  std::size_t roomBytes_;
  std::optional<std::size_t> leftBytes_;  ///< none between merges
  std::size_t waiting_ = 0;
  std::condition_variable changed_;
};

}  // namespace rangeline::detail
