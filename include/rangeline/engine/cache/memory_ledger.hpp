#pragma once

#include <algorithm>
#include <cstddef>

#include "rangeline/base/detail/relaxed.hpp"
#include "rangeline/engine/cache/memory_shares.hpp"

namespace rangeline::detail {

/// The memory that one mirror or one whole budget takes, against its shares. Thread-safe.
///
/// It also moves the limit of the tail: down to the short share while readers miss a full cache,
/// and back up to the long share once they have stopped.
class MemoryLedger {
 public:
  explicit MemoryLedger(MemoryShares shares) : shares_(shares), tailLimit_(shares.longTail) {}

  Relaxed<std::size_t> tail;
  Relaxed<std::size_t> spare;  ///< what writers keep for reuse, and give up along with a tail
  Relaxed<std::size_t> fixed;  ///< what open mirrors take however empty they are
  Relaxed<std::size_t> store;  ///< what their stores hold in memory for them
  Relaxed<std::size_t> cache;

  const MemoryShares& shares() const { return shares_; }
  std::size_t tailLimit() const { return tailLimit_.get(); }
  std::size_t usedBytes() const { return uncachedBytes() + cache.get(); }
  std::size_t cacheLimit() const {
    return less(shares_.tailAndCache, uncachedBytes() + cededBytes());
  }
  bool isNearlyFull() const { return usedBytes() + cededBytes() > shares_.tailAndCache / 16 * 15; }

  void noteMiss() {
    if (isNearlyFull()) isCacheShort_.set(true);
  }
  /// Forgets the misses since the last commit. Those of sealing are no reason for a shorter tail.
  void forgetMisses() { isCacheShort_.set(false); }

  /// Moves the tail's limit by no more than the commit's size, so that no write pays for much more
  /// sealing than its own.
  void noteCommit(std::size_t bytes) {
    const std::size_t claim = isCacheShort_.get() ? shares_.longTail : cacheClaim_.get();
    forgetMisses();
    cacheClaim_.set(less(claim, bytes));
    tailLimit_.set(claim > 0 ? std::max(shares_.shortTail, less(tailLimit(), bytes))
                             : std::min(shares_.longTail, tailLimit() + bytes));
  }

 private:
  static std::size_t less(std::size_t bytes, std::size_t taken) {
    return bytes - std::min(bytes, taken);
  }
  std::size_t uncachedBytes() const { return tail.get() + spare.get() + fixed.get(); }

  /// What the cache leaves to the stores: all that they hold beyond the usual, up to a third.
  std::size_t cededBytes() const {
    constexpr std::size_t kUsualStoreBytes = std::size_t{16} << 20;
    return std::min(less(store.get(), kUsualStoreBytes), shares_.tailAndCache / 3);
  }

  MemoryShares shares_;
  Relaxed<std::size_t> tailLimit_;
  Relaxed<bool> isCacheShort_;
  /// How many more bytes must be committed with no miss before the tail may grow again.
  Relaxed<std::size_t> cacheClaim_;
};

}  // namespace rangeline::detail
