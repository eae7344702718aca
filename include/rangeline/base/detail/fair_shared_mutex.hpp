#pragma once

#include <atomic>
#include <mutex>
#include <shared_mutex>

namespace rangeline::detail {

/// A `std::shared_mutex` whose new readers wait behind a writer. With glibc's alone, enough busy
/// readers keep a writer out for good.
class FairSharedMutex {
 public:
  void lock() {
    const std::lock_guard turn(turn_);
    isWanted_.store(true, std::memory_order_relaxed);
    mutex_.lock();
    isWanted_.store(false, std::memory_order_relaxed);
  }
  void unlock() { mutex_.unlock(); }

  // NOLINTBEGIN(readability-identifier-naming): `std::shared_lock` calls these.
  void lock_shared() {
    if (isWanted_.load(std::memory_order_relaxed)) [[unlikely]] {
      const std::lock_guard turn(turn_);
    }
    mutex_.lock_shared();
  }
  void unlock_shared() { mutex_.unlock_shared(); }
  // NOLINTEND(readability-identifier-naming)

 private:
  std::shared_mutex mutex_;
  std::mutex turn_;  ///< held by the writer that waits for `mutex_`
  std::atomic<bool> isWanted_ = false;
};

}  // namespace rangeline::detail
