#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/cache/chunk_cache.hpp"
#include "rangeline/engine/cache/hit_counter.hpp"
#include "rangeline/engine/cache/latest_cache.hpp"
#include "rangeline/engine/cache/memory_account.hpp"

namespace rangeline::detail {

/// What one step of sealing changes.
struct SealedChanges {
  std::vector<LatestChange> latest = {};
  std::vector<ChunkChange> chunks = {};
};

/// A bounded cache of one mirror's sealed data, shared by readers of every age. Thread-safe.
///
/// The sealed data changes in numbered epochs. The cache holds only what is true in the newest,
/// each item tagged with an epoch since which it has been. So a reader may use the items that are
/// no newer than it is, and may add items only while it is of the newest epoch.
class SealedCache final : private CacheHolder {
 public:
  /// It has what the tail leaves of `memoryBytes`, and of `pool` if there is one. Current values
  /// may take half of that, or all of it without `hasChunks`.
  [[gnu::cold]] SealedCache(std::size_t memoryBytes, std::shared_ptr<MemoryPool> pool,
                            bool hasChunks)
      : memory_(memoryBytes, std::move(pool)),
        latest_((shares().tailAndCache - shares().shortTail) / (hasChunks ? 2 : 1)) {
    memory_.pool().add(*this);
  }
  SealedCache(const SealedCache&) = delete;
  SealedCache& operator=(const SealedCache&) = delete;
  [[gnu::cold]] ~SealedCache() override {
    memory_.pool().remove(*this);
    memory_.noteCache(0);
  }

  /// The mirror's account. It lies here because cursors keep the cache after the mirror has closed.
  MemoryAccount& memory() { return memory_; }

  /// Evicts what has no room, here and in the pool. Call it when anything has grown.
  void fit() {
    shrinkTo(memory_.own().cacheLimit());
    memory_.pool().fitCaches();
  }

  const ChunkCache& chunks() const { return chunks_; }
  void addChunk(const FoundChunk& found, std::uint64_t epoch) {
    chunks_.add(found, epoch, chunkBytes());
    fit();
  }
  /// Whether it has room to spare for the chunk at `target`, and lacks it.
  bool wants(std::string_view target, std::uint64_t epoch) const {
    return chunks_.bytes() < chunkBytes() / 2 && !memory_.pool().ledger().isNearlyFull() &&
           chunks_.lacks(target, epoch);
  }
  /// What one reader may add, so that a long scan does not push out its own start.
  std::size_t readerBytes() const { return chunkBytes() / 4 * 3; }

  bool findLatest(std::string_view key, std::uint64_t epoch, std::string& entry) {
    const bool isHit = latest_.find(key, epoch, entry);
    isHit ? countHit() : countMiss();
    return isHit;
  }
  void addLatest(std::string_view key, std::uint64_t epoch, std::string_view entry) {
    latest_.add(key, epoch, entry);
    fit();
  }

  // A reader of chunks counts those that it uses, as it takes more from the cache than that.
  void countHit() { lookups_.addHit(); }
  void countMiss() {
    lookups_.addMiss();
    memory_.noteMiss();
  }
  HitCounter::Totals lookups() const { return lookups_.totals(); }

  /// Starts `epoch`, which no reader may have yet. Call `fit` once the tail has been counted anew.
  void advance(std::uint64_t epoch, const SealedChanges& changes) {
    latest_.advance(epoch, changes.latest);
    chunks_.advance(epoch, changes.chunks, chunkBytes());
  }

 private:
  const MemoryShares& shares() const { return memory_.own().shares(); }
  std::size_t chunkBytes() const {
    const std::size_t limit = memory_.own().cacheLimit();
    return limit - std::min(limit, latest_.bytes());
  }

  std::size_t heldBytes() const override { return latest_.bytes() + chunks_.bytes(); }
  std::uint64_t uses() const override {
    const HitCounter::Totals totals = lookups();
    return totals.hits + totals.misses;
  }

  /// Chunks give way first, down to half of `bytes`.
  void shrinkTo(std::size_t bytes) override {
    if (heldBytes() > bytes) {
      latest_.shrinkTo(bytes - std::min(bytes / 2, chunks_.bytes()));
      chunks_.shrinkTo(bytes - std::min(bytes, latest_.bytes()));
    }
    memory_.noteCache(heldBytes());
  }

  MemoryAccount memory_;
  LatestCache latest_;
  ChunkCache chunks_;
  HitCounter lookups_;
};

}  // namespace rangeline::detail
