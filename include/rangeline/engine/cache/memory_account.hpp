#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

#include "rangeline/engine/cache/memory_pool.hpp"

namespace rangeline::detail {

/// One mirror's memory, entered in its own ledger and in that of its pool. Thread-safe, but the
/// `note` functions for the tail and for commits need the mirror's write lock.
class MemoryAccount {
 public:
  /// With no `pool`, the mirror is a pool of its own.
  MemoryAccount(std::size_t memoryBytes, std::shared_ptr<MemoryPool> pool)
      : pool_(pool ? std::move(pool) : std::make_shared<MemoryPool>(memoryBytes)),
        own_(MemoryShares::of(std::min(memoryBytes, pool_->bytes()))) {}

  MemoryPool& pool() const { return *pool_; }
  const MemoryLedger& own() const { return own_; }

  bool isTailOverLimit() const { return own_.tail.get() > own_.tailLimit(); }
  /// Whether the pool's tails are over their limit. The mirror's own spare memory is left out, as
  /// its writer is using that.
  bool isPoolOverLimit() const {
    const MemoryLedger& all = pool_->ledger();
    return all.tail.get() + all.spare.get() > all.tailLimit() + own_.spare.get();
  }

  void noteTail(std::size_t bytes) { enter(&MemoryLedger::tail, bytes); }
  void noteSpare(std::size_t bytes) { enter(&MemoryLedger::spare, asOverhead(bytes)); }
  void noteFixed(std::size_t bytes) { enter(&MemoryLedger::fixed, asOverhead(bytes)); }
  void noteStore(std::size_t bytes) { enter(&MemoryLedger::store, bytes); }
  void noteCache(std::size_t bytes) { enter(&MemoryLedger::cache, bytes); }

  // See `MemoryLedger` for these.
  void noteMiss() {
    own_.noteMiss();
    pool_->ledger().noteMiss();
  }
  void forgetMisses() {
    own_.forgetMisses();
    pool_->ledger().forgetMisses();
  }
  void noteCommit(std::size_t bytes) {
    own_.noteCommit(bytes);
    pool_->ledger().noteCommit(bytes);
  }

 private:
  void enter(Relaxed<std::size_t> MemoryLedger::* item, std::size_t bytes) {
    if ((own_.*item).get() != bytes)
      (pool_->ledger().*item).add(bytes - (own_.*item).exchange(bytes));
  }

  /// Overheads would leave a very small mirror no cache, so past a point they count as the memory
  /// that `MemoryShares` leaves over.
  std::size_t asOverhead(std::size_t bytes) const {
    return std::min(bytes, own_.shares().tailAndCache / 16);
  }

  std::shared_ptr<MemoryPool> pool_;
  MemoryLedger own_;
};

}  // namespace rangeline::detail
