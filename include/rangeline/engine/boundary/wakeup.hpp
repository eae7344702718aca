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
/// The reader notes `rings()`, looks, and if it finds nothing calls `wait` with what it noted. So
/// no ring is missed, and a busy reader costs a writer no call of the host's.
class Wakeup {
 public:
  explicit Wakeup(std::function<void()> onReady) : onReady_(std::move(onReady)) {}

  std::uint64_t rings() const { return rings_; }
  bool isCancelled() const { return cancelled_; }

  /// Whether it has rung since `noted`. If not, the next ring calls the host.
  bool wait(std::uint64_t noted, absl::Duration most) {
    std::unique_lock lock(mutex_);
    const auto hasRung = [&] { return rings_ != noted; };
    if (most > absl::ZeroDuration()) rung_.wait_for(lock, absl::ToChronoNanoseconds(most), hasRung);
    isArmed_ = !hasRung();
    return hasRung();
  }

  /// Whether the caller must `callHost`, which it does once it holds no lock.
  [[nodiscard]] bool ring() {
    const std::lock_guard lock(mutex_);
    ++rings_;
    rung_.notify_all();
    return std::exchange(isArmed_, false) && onReady_;
  }

  void callHost() const noexcept {
    if (!silenced_) onReady_();
  }

  /// Rings, for a caller that holds no lock.
  void wake() {
    if (ring()) callHost();
  }

  /// For a reader that stops although it has more to look at.
  void askAgain() const {
    if (onReady_) callHost();
  }

  void cancel() {
    if (!cancelled_.exchange(true)) wake();
  }

  /// For when the reader is gone.
  void silence() { silenced_ = true; }

 private:
  std::function<void()> onReady_;
  std::mutex mutex_;
  std::condition_variable rung_;
  std::atomic<std::uint64_t> rings_ = 0;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> silenced_ = false;
  bool isArmed_ = true;
};

}  // namespace rangeline::detail
