#pragma once

#include <cstdint>

#include "rangeline/base/detail/prefetch.hpp"
#include "rangeline/base/detail/relaxed.hpp"
#include "rangeline/base/detail/thread_slot.hpp"

namespace rangeline::detail {

/// Counts a cache's hits and misses. Each thread counts on a cache line of its own.
class HitCounter {
 public:
  struct Totals {
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
  };

  void addHit() { slots_.own().hits.add(1); }
  void addMiss() { slots_.own().misses.add(1); }

  Totals totals() const {
    Totals sum;
    for (const Slot& slot : slots_) {
      sum.hits += slot.hits.get();
      sum.misses += slot.misses.get();
    }
    return sum;
  }

 private:
  struct alignas(kCacheLineBytes) Slot {
    Relaxed<std::uint64_t> hits;
    Relaxed<std::uint64_t> misses;
  };

  PerThread<Slot> slots_;
};

}  // namespace rangeline::detail
