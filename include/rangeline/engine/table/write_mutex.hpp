#pragma once

#include <mutex>

#include "rangeline/base/detail/relaxed.hpp"

namespace rangeline::detail {

/// The mutex of one mirror's writes. Unlike a `std::mutex`, it may be tried by the thread that has
/// it, as the writer of a batch over several mirrors of one budget does.
class WriteMutex {
 public:
  void lock() {
    mutex_.lock();
    isLocked_.set(true);
  }
  bool tryLock() {
    if (isLocked_.get() || !mutex_.try_lock()) return false;
    isLocked_.set(true);
    return true;
  }
  void unlock() {
    isLocked_.set(false);
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
  Relaxed<bool> isLocked_;
};

}  // namespace rangeline::detail
