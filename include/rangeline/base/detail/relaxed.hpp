#pragma once

#include <atomic>

namespace rangeline::detail {

/// A count or a flag that any thread may read, and that orders no other memory.
template <class T>
class Relaxed {
 public:
  explicit Relaxed(T value = {}) : value_(value) {}

  T get() const { return value_.load(std::memory_order_relaxed); }
  /// Leaves the cache line shared if the value is already so.
  void set(T value) {
    if (get() != value) value_.store(value, std::memory_order_relaxed);
  }
  T exchange(T value) { return value_.exchange(value, std::memory_order_relaxed); }

  /// Adds `amount`, which may be a wrapped negative.
  void add(T amount) {
    if (amount != 0) value_.fetch_add(amount, std::memory_order_relaxed);
  }
  /// As `add`, and cheaper, where the threads that change the value take turns.
  void addInTurn(T amount) { set(get() + amount); }

 private:
  std::atomic<T> value_;
};

}  // namespace rangeline::detail
