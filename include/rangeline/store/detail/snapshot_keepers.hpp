#pragma once

#include <atomic>
#include <mutex>

namespace rangeline::detail {

/// Keeps snapshots of a store for reads that have not begun yet.
class SnapshotKeeper {
 public:
  virtual ~SnapshotKeeper() = default;

  virtual void dropSnapshots() = 0;

 private:
  friend class SnapshotKeepers;

  SnapshotKeeper* next_ = nullptr;
};

/// The keepers of one store's snapshots. The store has them drop those around each write, whoever
/// makes it, so that an idle mirror neither holds old data nor makes a writer copy it. Thread-safe.
class SnapshotKeepers {
 public:
  /// `keeper` must be removed before it is destroyed.
  void add(SnapshotKeeper& keeper) {
    const std::lock_guard lock(mutex_);
    keeper.next_ = first_;
    first_ = &keeper;
  }

  void remove(SnapshotKeeper& keeper) {
    const std::lock_guard lock(mutex_);
    SnapshotKeeper** link = &first_;
    while (*link != &keeper) link = &(*link)->next_;
    *link = keeper.next_;
  }

  /// A keeper calls this before it takes a snapshot to keep.
  void noteKept() { isAnyKept_.exchange(true); }

  void dropSnapshots() {
    if (!isAnyKept_ || !isAnyKept_.exchange(false)) return;
    const std::lock_guard lock(mutex_);
    for (SnapshotKeeper* keeper = first_; keeper != nullptr; keeper = keeper->next_)
      keeper->dropSnapshots();
  }

 private:
  std::mutex mutex_;
  SnapshotKeeper* first_ = nullptr;
  std::atomic<bool> isAnyKept_ = false;
};

}  // namespace rangeline::detail
