#pragma once

#include <absl/time/time.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <utility>

namespace rangeline::detail {

/// Tells one reader that it may have something to read. Thread-safe.
///
/// The reader notes `notifications()`, looks, and if it finds nothing calls `wait` with what it
/// noted. So no notification is missed, and a busy reader costs a writer no call to the host.
class Wakeup {
 public:
  explicit Wakeup(std::function<void()> onReady) : onReady_(std::move(onReady)) {}

  std::uint64_t notifications() const { return notifications_; }
  bool isCancelled() const { return cancelled_; }

  /// Waits up to `timeout` for a notification since `noted`, and says whether there was one. If
  /// not, the next one calls the host.
  bool wait(std::uint64_t noted, absl::Duration timeout) {
    std::unique_lock lock(mutex_);
    const auto isNotified = [&] { return notifications_ != noted; };
    if (timeout > absl::ZeroDuration())
      notified_.wait_for(lock, absl::ToChronoNanoseconds(timeout), isNotified);
    isArmed_ = !isNotified();
    return isNotified();
  }

  /// Notifies the reader. Returns whether the caller must `callHost`, once it holds no lock.
  [[nodiscard]] bool notify() {
    const std::lock_guard lock(mutex_);
    ++notifications_;
    notified_.notify_all();
    return std::exchange(isArmed_, false) && onReady_;
  }

  void callHost() const noexcept {
    if (!silenced_) onReady_();
  }

  /// Notifies the reader, and calls the host if that is due. The caller must hold no lock.
  void wake() {
    if (notify()) callHost();
  }

  /// Calls the host, for a reader that stops although it has more to look at.
  void askAgain() const {
    if (onReady_) callHost();
  }

  void cancel() {
    if (!cancelled_.exchange(true)) wake();
  }

  /// Stops all calls to the host, once the reader is gone.
  void silence() { silenced_ = true; }

 private:
  std::function<void()> onReady_;
  std::mutex mutex_;
  std::condition_variable notified_;
  std::atomic<std::uint64_t> notifications_ = 0;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> silenced_ = false;
  bool isArmed_ = true;
};

}  // namespace rangeline::detail
