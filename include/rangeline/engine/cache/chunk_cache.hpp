#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/cow_map.hpp"
#include "rangeline/base/detail/prefetch.hpp"
#include "rangeline/base/detail/slotted_mutex.hpp"
#include "rangeline/engine/format/chunk.hpp"

namespace rangeline::detail {

/// What a seek in a range index found.
struct FoundChunk {
  ChunkPtr chunk;
  /// If not empty, a store key before the chunk's start from which a seek is known to find it.
  std::string gap = {};
  std::size_t memoryBytes = 0;  ///< the chunk's size, for prefetching it without reading it

  static FoundChunk bySeek(std::string_view target, ChunkPtr found) {
    const bool endsGap = found->isFirst() && target < found->start();
    const std::size_t bytes = found->memoryBytes();
    return {std::move(found), std::string(endsGap ? target : ""), bytes};
  }

  std::string_view from() const { return gap.empty() ? chunk->start() : gap; }
  bool answers(std::string_view target) const {
    return chunk && target <= chunk->storeKey() && target >= from();
  }
  void prefetch(std::size_t mostBytes) const {
    detail::prefetch(chunk.get(), std::min(memoryBytes, mostBytes));
  }
};

/// A chunk that sealing writes or, without one, the store key of one that it deletes.
struct ChunkChange {
  ChunkPtr written;
  std::string deleted = {};
};

/// The chunks of a mirror's range indexes, in the store's order. It also knows where there are
/// none, so a walk over cached keys, or a search for an absent one, leaves the store alone.
/// Thread-safe. Epochs are those of `SealedCache`.
class ChunkCache {
 public:
  /// What a seek for `target` finds. False on a miss. Up to `most` cached chunks that come later
  /// are added to `ahead`. `beyond` gets the addresses of those that follow them, or nulls, which
  /// are good only for prefetching.
  bool find(std::string_view target, std::uint64_t epoch, std::size_t prefetchBytes,
            FoundChunk& found, std::size_t most, std::vector<FoundChunk>& ahead,
            std::span<const void*> beyond = {}) const {
    const SlottedMutex::ReadLock lock(mutex_);
    Items::Iterator item(items_);
    item.seek(target);
    if (!item.valid() || item.value().since > epoch) return false;
    item.value().found.prefetch(prefetchBytes);
    if (target < item.value().found.from()) return false;
    found = item.value().use();
    if (most == 0) return true;

    // Taking a share of a chunk waits for its memory, so all are asked for first.
    Items::Iterator later = item;
    std::size_t count = 0;
    for (later.next(); count < most && later.valid() && later.value().since <= epoch;
         later.next()) {
      later.value().found.prefetch(kHeaderBytes);
      ++count;
    }
    for (; count > 0; --count) {
      item.next();
      ahead.push_back(item.value().use());
    }
    for (const void*& address : beyond) {
      address = later.valid() ? later.value().found.chunk.get() : nullptr;
      if (later.valid()) later.next();
    }
    return true;
  }

  /// Starts to load the part of the tree that a `find` of `target` ends in.
  void prefetchPlace(std::string_view target) const {
    const SlottedMutex::ReadLock lock(mutex_);
    items_.prefetchLeaf(target);
  }

  /// The last chunk before the store key `limit`, or null on a miss.
  ChunkPtr findBefore(std::string_view limit, std::uint64_t epoch) const {
    const SlottedMutex::ReadLock lock(mutex_);
    Items::Iterator item(items_);
    item.seekBefore(limit);
    if (!item.valid() || item.value().since > epoch) return {};
    const Item& before = item.value();
    const Chunk& chunk = *before.found.chunk;
    item.next();
    if (chunk.keyCount() == 0 || !item.valid() || item.value().since > epoch ||
        item.value().found.from() > chunk.limit()) {
      return {};
    }
    return before.use().chunk;
  }

  /// Whether a reader of `epoch` can add what a seek for `target` finds, and has need to.
  bool lacks(std::string_view target, std::uint64_t epoch) const {
    const SlottedMutex::ReadLock lock(mutex_);
    Items::Iterator item(items_);
    item.seek(target);
    return epoch == epoch_ && (!item.valid() || target < item.value().found.from());
  }

  std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

  /// Caches `found`, if `epoch` is the newest.
  void add(const FoundChunk& found, std::uint64_t epoch, std::size_t limitBytes) {
    const std::lock_guard lock(mutex_);
    const Item* held = items_.find(found.chunk->storeKey());
    if (epoch != epoch_ || (held != nullptr && held->found.from() <= found.from())) return;
    hold(found, limitBytes);
    evict(limitBytes);
  }

  /// Starts `epoch`. The chunks that are written to each index ascend.
  void advance(std::uint64_t epoch, std::span<const ChunkChange> changes, std::size_t limitBytes) {
    const std::lock_guard lock(mutex_);
    epoch_ = epoch;
    for (const ChunkChange& change : changes) {
      if (change.written) {
        hold({change.written, takeGap(*change.written), change.written->memoryBytes()}, limitBytes);
      } else {
        drop(change.deleted);
      }
    }
    evict(limitBytes);
  }

  void shrinkTo(std::size_t limitBytes) {
    if (bytes() <= limitBytes) return;
    const std::lock_guard lock(mutex_);
    evict(limitBytes);
  }

  /// How much of the start of a chunk a reader of its totals needs.
  static constexpr std::size_t kHeaderBytes = sizeof(Chunk) + 3 * kCacheLineBytes;

 private:
  struct Item {
    FoundChunk found;
    std::uint64_t since = 0;
    mutable std::uint8_t isUsed = 0;  ///< whether it was read since the clock hand last passed

    const FoundChunk& use() const {
      const std::atomic_ref used(isUsed);
      if (used.load(std::memory_order_relaxed) == 0) used.store(1, std::memory_order_relaxed);
      return found;
    }

    /// The item's size, with its key and its share of the tree, whose nodes may be half full.
    std::size_t memoryBytes() const {
      constexpr std::size_t kOverheadBytes = 256;
      if (!found.chunk) return 0;
      return kOverheadBytes + found.memoryBytes + found.chunk->storeKey().size() + found.gap.size();
    }
  };
  using Items = CowMap<Item>;

  /// A new chunk divides the gap that it falls in, and takes the first part.
  std::string takeGap(const Chunk& chunk) {
    Items::Iterator item(items_);
    item.seek(chunk.storeKey());
    if (!item.valid() || item.value().found.from() > chunk.storeKey()) return {};
    std::string gap(item.value().found.from());
    if (item.key() != chunk.storeKey()) {
      std::string& rest = items_.edit(item.key()).found.gap;
      bytes_ -= rest.size();
      rest = chunk.limit();
      bytes_ += rest.size();
    }
    if (gap >= chunk.start()) gap.clear();
    return gap;
  }

  void hold(FoundChunk found, std::size_t limitBytes) {
    Item item{std::move(found), epoch_, 1};
    const std::string_view storeKey = item.found.chunk->storeKey();
    // One chunk may not take over the cache.
    if (item.memoryBytes() > limitBytes / 4) return drop(storeKey);
    Item& held = items_.edit(storeKey);
    bytes_ += item.memoryBytes() - held.memoryBytes();
    held = std::move(item);
  }

  void drop(std::string_view storeKey) {
    const Item* item = items_.find(storeKey);
    if (item == nullptr) return;
    bytes_ -= item->memoryBytes();
    items_.erase(storeKey);
  }

  /// A clock hand goes round the chunks, and drops those that were not used since it last passed.
  void evict(std::size_t limitBytes) {
    while (bytes_ > limitBytes) {
      Items::Iterator item(items_);
      item.seek(clockHand_);
      while (item.valid() && std::exchange(item.value().isUsed, 0) != 0) item.next();
      clockHand_ = item.valid() ? item.key() : "";
      if (item.valid()) drop(clockHand_);
    }
  }

  mutable SlottedMutex mutex_;
  Items items_;
  std::uint64_t epoch_ = 0;
  std::atomic<std::size_t> bytes_ = 0;
  std::string clockHand_;
};

}  // namespace rangeline::detail
