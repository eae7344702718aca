#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/slotted_mutex.hpp"
#include "rangeline/engine/cache/hit_counter.hpp"
#include "rangeline/engine/cache/memory_account.hpp"
#include "rangeline/engine/cache/page_map.hpp"

namespace rangeline::detail {

/// One mirror's part of its pool's cache, shared by readers of every age. Thread-safe.
///
/// The pages change in numbered epochs. The cache holds only what is true in the newest, each item
/// tagged with an epoch since which it has been. So a reader may use the items that are no newer
/// than it is, and may add items only while it is of the newest epoch.
class PageCache final : private CacheHolder {
 public:
  using Iterator = PageMap::Items::Iterator;

  /// It has what the tail leaves of `memoryBytes`, and of `pool` if there is one.
  [[gnu::cold]] PageCache(std::size_t memoryBytes, std::shared_ptr<MemoryPool> pool)
      : memory_(memoryBytes, std::move(pool)) {
    memory_.pool().add(*this);
  }

  PageCache(const PageCache&) = delete;
  PageCache& operator=(const PageCache&) = delete;

  [[gnu::cold]] ~PageCache() override {
    memory_.pool().remove(*this);
    memory_.noteCache(0);
  }

  /// The mirror's account. It lies here because cursors keep the cache after the mirror has closed.
  MemoryAccount& memory() { return memory_; }

  /// If it knows what a seek for `target` finds in `epoch`, it calls `visit` with an iterator on
  /// that item, under a lock, and returns the result. Otherwise false. It starts to load
  /// `prefetchBytes` of the page.
  template <class Visit>
  [[gnu::always_inline]] bool find(std::string_view target, std::uint64_t epoch,
                                   std::size_t prefetchBytes, Visit visit) const {
    const SlottedMutex::ReadLock lock(mutex_);
    Iterator item(pages_.items());
    item.seek(target);
    if (!item.valid() || item.value().since > epoch) return false;
    item.value().found.prefetch(prefetchBytes);
    return target >= item.value().found.from() && visit(item);
  }

  /// Caches `found`, if `epoch` is the newest. It says whether that is so.
  bool add(const FoundPage& found, std::uint64_t epoch) {
    {
      const std::lock_guard lock(mutex_);
      if (epoch != epoch_) return false;
      pages_.add(found, epoch, mostPageBytes());
      settle();
    }
    memory_.pool().fitCaches();
    return true;
  }

  /// Starts `epoch`, which no reader may have yet. Call `fit` once the tail has been counted anew.
  void advance(std::uint64_t epoch, const PageChanges& changes) {
    const std::lock_guard lock(mutex_);
    epoch_ = epoch;
    pages_.apply(changes, epoch, mostPageBytes());
    settle();
  }

  /// Evicts what has no room, here and in the pool. Call it when the tail has grown.
  void fit() {
    if (memory_.own().cache.get() > limitBytes()) [[unlikely]] {
      const std::lock_guard lock(mutex_);
      settle();
    }
    memory_.pool().fitCaches();
  }

  /// Whether it has room to spare for pages that nobody has asked for.
  bool isRoomy() const {
    return memory_.own().cache.get() < limitBytes() / 2 && !memory_.pool().ledger().isNearlyFull();
  }

  /// Whether a reader that has missed so many bytes may add more. A long scan fills what is free
  /// and evicts little, since it would push out the pages that it or the next scan comes to.
  bool admits(std::size_t missedBytes) const {
    return missedBytes <= limitBytes() / 16 ||
           !(memory_.own().isNearlyFull() || memory_.pool().ledger().isNearlyFull());
  }

  // A reader counts the pages that it uses, as it takes more from the cache than that.
  void countHit() { lookups_.addHit(); }
  void countMiss() {
    lookups_.addMiss();
    memory_.noteMiss();
  }
  HitCounter::Totals lookups() const { return lookups_.totals(); }

 private:
  std::size_t limitBytes() const { return memory_.own().cacheLimit(); }

  /// One page may not take over the cache.
  std::size_t mostPageBytes() const { return limitBytes() / 4; }

  /// Keeps to the mirror's own limit, and enters what it holds. Needs the lock.
  void settle() {
    for (const std::size_t limit = limitBytes(); !pages_.sweep(limit);) {
    }
    memory_.noteCache(pages_.bytes());
  }

  bool sweep(std::size_t bytes) override {
    if (memory_.own().cache.get() == 0) return false;
    const std::lock_guard lock(mutex_);
    const bool isWithin = pages_.sweep(pages_.bytes() - std::min(bytes, pages_.bytes()));
    memory_.noteCache(pages_.bytes());
    return isWithin && pages_.bytes() > 0;
  }

  MemoryAccount memory_;
  mutable SlottedMutex mutex_;
  PageMap pages_;
  std::uint64_t epoch_ = 0;
  HitCounter lookups_;
};

}  // namespace rangeline::detail
