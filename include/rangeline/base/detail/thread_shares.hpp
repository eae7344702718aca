#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/base/detail/prefetch.hpp"
#include "rangeline/base/detail/thread_slot.hpp"

namespace rangeline::detail {

/// Hands out shares in an object that every query holds, with a count of references for each
/// thread. With a single count, threads would pass its cache line to and fro. Thread-safe.
class ThreadShares {
 public:
  explicit ThreadShares(std::shared_ptr<const void> owner) : owner_(std::move(owner)) {}
  ThreadShares(const ThreadShares&) = delete;
  ThreadShares& operator=(const ThreadShares&) = delete;
  ~ThreadShares() {
    for (const std::atomic<const Share*>& share : shares_)
      delete share.load(std::memory_order_relaxed);
  }

  /// A pointer to `object` that keeps the owner alive, also after this is gone.
  template <class T>
  std::shared_ptr<T> share(T& object) const {
    std::atomic<const Share*>& slot = shares_.own();
    const Share* held = slot.load(std::memory_order_acquire);
    return {held != nullptr ? *held : fill(slot), &object};
  }

 private:
  using Share = std::shared_ptr<const void>;

  /// Aligned, so that the count that is allocated with it has a cache line to itself.
  struct alignas(kCacheLineBytes) Counted {
    Share owner;
  };

  [[gnu::noinline]] RANGELINE_DETAIL_LINKAGE const Share& fill(
      std::atomic<const Share*>& slot) const;

  Share owner_;
  mutable PerThread<std::atomic<const Share*>> shares_{};
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/base/detail/thread_shares_definitions.hpp"
#endif
