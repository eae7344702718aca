#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include "rangeline/base/detail/prefetch.hpp"
#include "rangeline/base/detail/thread_slot.hpp"

namespace rangeline::detail {

/// A readers-writer lock whose readers write to no memory that they share. A reader locks only its
/// thread's slot, while that is open. A writer locks the gate and closes the open slots, and a
/// reader opens its slot again through the gate. So a writer pays only for the threads that have
/// read since the last one, and no number of readers keeps it out. It is not recursive.
class SlottedMutex {
  struct alignas(kCacheLineBytes) Slot {
    std::mutex mutex;
    std::shared_ptr<const void> kept;
  };

 public:
  /// Keeps writers out for as long as it lasts.
  class ReadLock {
   public:
    explicit ReadLock(SlottedMutex& mutex) : slot_(&mutex.lockSlot()) {}
    ReadLock(const ReadLock&) = delete;
    ReadLock& operator=(const ReadLock&) = delete;
    ~ReadLock() { slot_->mutex.unlock(); }

    /// What the thread keeps from one read to the next. The next writer drops it.
    std::shared_ptr<const void>& kept() const { return slot_->kept; }

   private:
    Slot* slot_;
  };

  void lock() {
    gate_.lock();
    if (hasOpenSlots()) closeSlots();
  }
  void unlock() { gate_.unlock(); }

  /// A plain mutex that keeps writers out too, for a rare read or for a condition variable.
  std::mutex& gate() { return gate_; }

  /// Whether a `ReadLock` has been taken since the last `lock`.
  bool hasOpenSlots() const { return openSlots_.load(std::memory_order_relaxed) != 0; }

 private:
  Slot& lockSlot() {
    const std::size_t number = ThreadSlot::current();
    slots_[number].mutex.lock();
    if ((openSlots_.load(std::memory_order_relaxed) >> number & 1) == 0) [[unlikely]]
      openSlot(number);
    return slots_[number];
  }

  /// Opens a slot that the caller has locked, and leaves it locked.
  [[gnu::noinline]] void openSlot(std::size_t number) {
    slots_[number].mutex.unlock();
    const std::lock_guard gate(gate_);
    slots_[number].mutex.lock();
    openSlots_.fetch_or(std::uint64_t{1} << number, std::memory_order_relaxed);
  }

  /// Waits for each reader that found its slot open. The slot's mutex shows later ones that it is
  /// closed.
  [[gnu::noinline]] void closeSlots() {
    for (std::uint64_t left = openSlots_.exchange(0, std::memory_order_relaxed); left != 0;
         left &= left - 1) {
      Slot& slot = slots_[std::countr_zero(left)];
      const std::lock_guard lock(slot.mutex);
      slot.kept.reset();
    }
  }

  std::mutex gate_;
  /// A bit for each slot. It changes only under the gate, and lies apart from that.
  alignas(kCacheLineBytes) std::atomic<std::uint64_t> openSlots_ = 0;
  PerThread<Slot> slots_;
};

}  // namespace rangeline::detail
