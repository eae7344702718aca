#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/slotted_mutex.hpp"

namespace rangeline::detail {

/// A key's entry in the point index as sealing writes it; empty if the key was deleted.
struct LatestChange {
  std::string_view key;
  std::string_view entry;
};

/// Entries of a mirror's point index. An empty one is a key that is known to be absent.
/// Thread-safe. Epochs are those of `SealedCache`.
class LatestCache {
 public:
  explicit LatestCache(std::size_t limitBytes) : shardBytes_(limitBytes / kShards) {}

  std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

  /// Sets `entry` to the key's cached entry. Returns false on a miss.
  bool find(std::string_view key, std::uint64_t epoch, std::string& entry) {
    const SlottedMutex::ReadLock lock(mutex_);
    Slot* const slot = Lookup(*this, key).find();
    if (slot == nullptr || slot->since > epoch) return false;
    const std::atomic_ref isUsed(slot->isUsed);
    if (!isUsed.load(std::memory_order_relaxed)) isUsed.store(true, std::memory_order_relaxed);
    entry.assign(slot->bytes.get() + slot->keyBytes, slot->entryBytes);
    return true;
  }

  /// Caches `entry`, if `epoch` is the newest.
  void add(std::string_view key, std::uint64_t epoch, std::string_view entry) {
    const Lookup lookup(*this, key);
    const std::lock_guard lock(mutex_);
    if (epoch == epoch_) hold(lookup, lookup.find(), entry, epoch);
  }

  /// Starts `epoch`.
  void advance(std::uint64_t epoch, std::span<const LatestChange> changes) {
    const std::lock_guard lock(mutex_);
    epoch_ = epoch;
    for (const auto& [key, entry] : changes) {
      const Lookup lookup(*this, key);
      if (Slot* const slot = lookup.find()) hold(lookup, slot, entry, epoch);
    }
  }

  /// Evicts down to a little under `limitBytes`, since that visits every shard.
  void shrinkTo(std::size_t limitBytes) {
    if (bytes() <= limitBytes) return;
    for (Shard& shard : shards_) {
      const std::lock_guard lock(mutex_);
      evict(shard, limitBytes / (kShards + 1));
      if (8 * (shard.count + 1) < shard.slots.size()) resize(shard);
    }
  }

 private:
  /// Each shard grows by itself, so readers never wait for the whole cache to be moved.
  static constexpr std::size_t kShards = 32;
  /// A key lies in one of so many neighbouring slots, so no choice of keys makes a search long.
  static constexpr std::size_t kWindow = 8;

  struct Slot {
    std::unique_ptr<char[]> bytes;  ///< the key and the entry; null for a free slot
    std::uint64_t since = 0;
    std::uint32_t hash = 0;
    std::uint32_t keyBytes = 0;
    std::uint32_t entryBytes = 0;
    bool isUsed = false;  ///< whether it was read since the clock hand last passed
  };

  struct Shard {
    std::vector<Slot> slots;  ///< a power of two, and at most half full
    std::size_t count = 0;
    std::size_t bytes = 0;
    std::size_t clockHand = 0;

    Slot& at(std::size_t place) { return slots[place & (slots.size() - 1)]; }

    /// The first free slot in the window of `hash`, or the last slot if the window is full.
    Slot& freeSlot(std::uint32_t hash) {
      std::size_t n = 0;
      while (n + 1 < kWindow && at(hash + n).bytes) ++n;
      return at(hash + n);
    }
  };

  /// A key, with its hash and its shard.
  struct Lookup {
    Lookup(LatestCache& cache, std::string_view wanted)
        : key(wanted),
          hash(std::hash<std::string_view>{}(key)),
          shard(&cache.shards_[(hash >> 32) % kShards]) {}

    Slot* find() const {
      for (std::size_t n = 0; n < kWindow && shard->count > 0; ++n) {
        Slot& slot = shard->at(hash + n);
        if (slot.hash == static_cast<std::uint32_t>(hash) && slot.bytes &&
            std::string_view(slot.bytes.get(), slot.keyBytes) == key) {
          return &slot;
        }
      }
      return nullptr;
    }

    std::string_view key;
    std::uint64_t hash;
    Shard* shard;
  };

  /// What an entry costs, with the allocator's header and the slots of a table that has just grown.
  static std::size_t bytesOf(std::size_t keyAndEntryBytes) {
    return keyAndEntryBytes + 16 + 4 * sizeof(Slot);
  }

  void hold(const Lookup& lookup, Slot* held, std::string_view entry, std::uint64_t epoch) {
    Shard& shard = *lookup.shard;
    const std::string_view key = lookup.key;
    if (held != nullptr) drop(shard, *held);
    const std::size_t bytes = bytesOf(key.size() + entry.size());
    // One key may not take over its shard.
    if (bytes > shardBytes_ / 4) return;
    evict(shard, shardBytes_ - bytes);
    if (2 * shard.count >= shard.slots.size() || 8 * (shard.count + 1) < shard.slots.size())
      resize(shard);

    const auto hash = static_cast<std::uint32_t>(lookup.hash);
    Slot added{std::make_unique_for_overwrite<char[]>(key.size() + entry.size()), epoch, hash,
               static_cast<std::uint32_t>(key.size()), static_cast<std::uint32_t>(entry.size())};
    entry.copy(added.bytes.get() + key.copy(added.bytes.get(), key.size()), entry.size());
    place(shard, std::move(added));
    ++shard.count;
    shard.bytes += bytes;
    bytes_ += bytes;
  }

  /// How far the clock hand moves. It is odd, so the hand meets every slot, and large, so the slots
  /// that it frees are spread evenly.
  static constexpr std::size_t kClockStride = 0x9e37'79b9;

  void evict(Shard& shard, std::size_t limitBytes) {
    while (shard.bytes > limitBytes) {
      Slot& slot = shard.at(shard.clockHand += kClockStride);
      if (!std::exchange(slot.isUsed, false)) drop(shard, slot);
    }
  }

  void place(Shard& shard, Slot added) {
    Slot& slot = shard.freeSlot(added.hash);
    drop(shard, slot);
    slot = std::move(added);
  }

  void drop(Shard& shard, Slot& slot) {
    if (!slot.bytes) return;
    const std::size_t bytes = bytesOf(std::size_t{slot.keyBytes} + slot.entryBytes);
    slot.bytes.reset();
    --shard.count;
    shard.bytes -= bytes;
    bytes_ -= bytes;
  }

  void resize(Shard& shard) {
    std::vector<Slot> old(std::bit_ceil(std::max(kWindow, 3 * shard.count)));
    old.swap(shard.slots);
    for (Slot& slot : old) {
      if (slot.bytes) place(shard, std::move(slot));
    }
  }

  std::size_t shardBytes_;
  std::uint64_t epoch_ = 0;
  std::atomic<std::size_t> bytes_ = 0;
  std::array<Shard, kShards> shards_;
  SlottedMutex mutex_;
};

}  // namespace rangeline::detail
