#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace rangeline::detail {

/// Numbers the running threads, so that each can write to a cache line of its own. A number is only
/// a hint: threads beyond `kCount` share them.
class ThreadSlot {
 public:
  static constexpr std::size_t kCount = 64;

  /// The calling thread's number, which is below `kCount`.
  static std::size_t current() {
    static constinit thread_local std::size_t number = kCount;
    if (number == kCount) [[unlikely]]
      number = take();
    return number;
  }

  ThreadSlot(const ThreadSlot&) = delete;
  ThreadSlot& operator=(const ThreadSlot&) = delete;

 private:
  /// Takes the least free number, if there is one.
  ThreadSlot() {
    std::uint64_t seen = taken().load(std::memory_order_relaxed);
    do {
      bit_ = ~seen & (seen + 1);
    } while (!taken().compare_exchange_weak(seen, seen | bit_, std::memory_order_relaxed));
  }
  ~ThreadSlot() { taken().fetch_and(~bit_, std::memory_order_relaxed); }

  [[gnu::cold]] static std::size_t take() {
    static thread_local const ThreadSlot held;
    static constinit std::atomic<std::size_t> sharers = 0;
    return held.bit_ != 0 ? std::countr_zero(held.bit_) : sharers++ % kCount;
  }

  /// A bit for each number that a running thread holds.
  static std::atomic<std::uint64_t>& taken() {
    static constinit std::atomic<std::uint64_t> bits = 0;
    return bits;
  }

  std::uint64_t bit_ = 0;
};

/// A `Slot` for each `ThreadSlot`.
template <class Slot>
struct PerThread : std::array<Slot, ThreadSlot::kCount> {
  /// The calling thread's.
  Slot& own() { return (*this)[ThreadSlot::current()]; }
};

}  // namespace rangeline::detail
