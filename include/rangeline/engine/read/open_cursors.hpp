#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>

#include "rangeline/base/detail/coarse_clock.hpp"
#include "rangeline/base/detail/prefetch.hpp"
#include "rangeline/base/detail/thread_slot.hpp"

namespace rangeline::detail {

/// The cursors that are open on one mirror. Each thread lists those that it opens on a cache line
/// of its own, from the oldest on. Thread-safe.
class OpenCursors {
  /// A member of a circular list.
  struct Link {
    Link* older = this;
    Link* newer = this;
    std::int64_t openedAt = 0;
  };

  /// Its lock is held for a few instructions, and nearly always by the one thread. A `std::mutex`
  /// would take twice as long.
  struct alignas(kCacheLineBytes) Slot {
    Link ends;
    std::uint64_t count = 0;
    std::atomic<bool> isLocked = false;

    void lock() {
      while (isLocked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
    }
    void unlock() { isLocked.store(false, std::memory_order_release); }
  };

 public:
  /// Counts as one open cursor for as long as it lasts. Any thread may drop it.
  class Entry {
   public:
    /// `cursors` must outlive it.
    explicit Entry(OpenCursors& cursors) : slot_(&cursors.slots_.own()) {
      const std::int64_t now = coarseNanoseconds();
      const std::lock_guard lock(*slot_);
      link_ = {slot_->ends.older, &slot_->ends, now};
      link_.older->newer = link_.newer->older = &link_;
      ++slot_->count;
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() {
      const std::lock_guard lock(*slot_);
      link_.older->newer = link_.newer;
      link_.newer->older = link_.older;
      --slot_->count;
    }

   private:
    Slot* slot_;
    Link link_;
  };

  struct Totals {
    std::uint64_t count = 0;
    std::int64_t oldestNanoseconds = 0;
  };

  Totals totals() {
    const std::int64_t now = coarseNanoseconds();
    Totals sum;
    for (Slot& slot : slots_) {
      const std::lock_guard lock(slot);
      if (slot.count == 0) continue;
      sum.count += slot.count;
      sum.oldestNanoseconds = std::max(sum.oldestNanoseconds, now - slot.ends.newer->openedAt);
    }
    return sum;
  }

 private:
  PerThread<Slot> slots_;
};

}  // namespace rangeline::detail
