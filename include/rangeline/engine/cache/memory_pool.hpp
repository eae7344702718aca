#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "rangeline/engine/cache/memory_ledger.hpp"

namespace rangeline::detail {

/// A mirror's part of the cache, as a `MemoryPool` sees it. Any thread may call it.
class CacheHolder {
 public:
  virtual ~CacheHolder() = default;

  /// Moves the clock's hand through its pages until that has freed `bytes`. False if the hand has
  /// passed them all.
  virtual bool sweep(std::size_t bytes) = 0;
};

/// A mirror's tails, as a `MemoryPool` sees them. Any thread may call these.
class TailHolder {
 public:
  virtual ~TailHolder() = default;

  /// The bytes that it could give back.
  virtual std::size_t heldBytes() const = 0;

  /// A count that grows as it is written.
  virtual std::uint64_t uses() const = 0;

  /// Takes the mirror's write lock, unless some thread has it, even this one.
  virtual bool tryLock() = 0;
  /// Gives back a little memory, or else holds none from then on. It ends the `tryLock`.
  virtual void shrinkAndUnlock() noexcept = 0;
};

/// Chooses who gives back memory, so that each holder comes to have a share in proportion to its
/// recent use. Not thread-safe.
class TailRanking {
 public:
  void add(TailHolder& holder) { entries_.push_back({&holder, holder.uses()}); }
  void remove(const TailHolder& holder) {
    std::erase_if(entries_, [&](const Entry& entry) { return entry.holder == &holder; });
  }

  /// Halves the weight of all use so far.
  void decay() {
    for (Entry& entry : entries_) entry.forgotten += (entry.holder->uses() - entry.forgotten) / 2;
  }

  /// Ranks the holders that have at least their share. There is one unless nothing is held.
  void rank() {
    double bytes = 0;
    double uses = 0;
    for (Entry& entry : entries_) {
      const auto held = static_cast<double>(entry.holder->heldBytes());
      const auto recent = static_cast<double>(entry.holder->uses() - entry.forgotten + 1);
      entry.bytesPerUse = held / recent;
      bytes += held;
      uses += recent;
    }
    constexpr double kRoundingMargin = 0.99;
    for (Entry& entry : entries_) {
      if (entry.bytesPerUse * uses < bytes * kRoundingMargin) entry.bytesPerUse = 0;
    }
  }

  /// The next of those that were ranked, from the most idle on, and then null.
  TailHolder* next() {
    Entry* idlest = nullptr;
    for (Entry& entry : entries_) {
      if (entry.bytesPerUse > (idlest == nullptr ? 0 : idlest->bytesPerUse)) idlest = &entry;
    }
    if (idlest == nullptr) return nullptr;
    idlest->bytesPerUse = 0;
    return idlest->holder;
  }

 private:
  struct Entry {
    TailHolder* holder = nullptr;
    std::uint64_t forgotten = 0;  ///< the uses that are no longer recent
    double bytesPerUse = 0;
  };

  std::vector<Entry> entries_;
};

/// The memory of a `MemoryBudget`, or of one mirror that has none. Whoever takes it over a limit
/// makes room, in whichever mirror uses its memory least. Thread-safe.
///
/// Its lock comes after the write locks, which it only tries, and before those of the caches.
class MemoryPool {
 public:
  explicit MemoryPool(std::size_t bytes) : bytes_(bytes), ledger_(MemoryShares::of(bytes)) {}

  std::size_t bytes() const { return bytes_; }
  MemoryLedger& ledger() { return ledger_; }
  const MemoryLedger& ledger() const { return ledger_; }

  [[gnu::cold]] void add(CacheHolder& cache) {
    const std::lock_guard lock(mutex_);
    caches_.push_back(&cache);
  }
  [[gnu::cold]] void add(TailHolder& tail) {
    const std::lock_guard lock(mutex_);
    tails_.add(tail);
  }
  [[gnu::cold]] void remove(const CacheHolder& cache) {
    const std::lock_guard lock(mutex_);
    std::erase(caches_, &cache);
  }

  /// A tail that was locked before this call may still be shrinking.
  [[gnu::cold]] void remove(const TailHolder& tail) {
    const std::lock_guard lock(mutex_);
    tails_.remove(tail);
  }

  /// Evicts until the caches fit in what the tails leave.
  void fitCaches() {
    if (ledger_.cache.get() > ledger_.cacheLimit()) [[unlikely]]
      evict();
  }

  /// The tail to shrink next. It is locked, unless it is `own`, whose lock the caller has. Null if
  /// all that have more than their share are being written, since their writers will come here too.
  TailHolder* chooseTail(const TailHolder* own) {
    const std::lock_guard lock(mutex_);
    tails_.rank();
    while (TailHolder* tail = tails_.next()) {
      if (tail == own || tail->tryLock()) return tail;
    }
    return nullptr;
  }

  /// Ages the use of all mirrors. Time here is the memory that has been given back.
  void noteFreed(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    freedBytes_ += bytes;
    if (freedBytes_ < bytes_ / 4) return;
    freedBytes_ = 0;
    tails_.decay();
  }

 private:
  /// One hand goes through the pages of all the mirrors in turn, so each keeps what it uses.
  [[gnu::noinline]] void evict() {
    // One round forgets each page's use, and two more drop it and its key. Readers may undo that.
    constexpr std::size_t kMostRounds = 4;
    const std::lock_guard lock(mutex_);
    for (std::size_t passed = 0; passed < kMostRounds * caches_.size();) {
      const std::size_t cached = ledger_.cache.get();
      const std::size_t limit = ledger_.cacheLimit();
      if (cached <= limit) return;
      // Freeing a little more spares the next many additions this lock.
      if (caches_[hand_ % caches_.size()]->sweep(cached - limit + bytes_ / 512)) continue;
      ++hand_;
      ++passed;
    }
  }

  std::size_t bytes_;
  MemoryLedger ledger_;
  std::mutex mutex_;
  std::vector<CacheHolder*> caches_;
  std::size_t hand_ = 0;
  TailRanking tails_;
  std::size_t freedBytes_ = 0;  ///< since the last decay
};

}  // namespace rangeline::detail
