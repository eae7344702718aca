#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/engine/cache/chunk_cache.hpp"
#include "rangeline/engine/cache/latest_cache.hpp"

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
class SealedCache {
 public:
  /// The budget also covers the tail. Current values may take `latestBytes` of it, and chunks get
  /// what those two leave.
  SealedCache(std::size_t budgetBytes, std::size_t latestBytes)
      : budgetBytes_(budgetBytes), latest_(latestBytes) {}

  void noteTailBytes(std::size_t bytes) {
    tailBytes_.store(bytes, std::memory_order_relaxed);
    chunks_.shrinkTo(chunkBytes());
  }

  const ChunkCache& chunks() const { return chunks_; }
  void addChunk(const FoundChunk& found, std::uint64_t epoch) {
    chunks_.add(found, epoch, chunkBytes());
  }
  /// Whether it has room to spare for the chunk at `target`, and lacks it.
  bool wants(std::string_view target, std::uint64_t epoch) const {
    return chunks_.bytes() < chunkBytes() / 2 && chunks_.lacks(target, epoch);
  }
  /// What one reader may add, so that a long scan does not push out its own start.
  std::size_t readerBytes() const { return chunkBytes() / 4 * 3; }

  bool findLatest(std::string_view key, std::uint64_t epoch, std::string& entry) {
    return latest_.find(key, epoch, entry);
  }
  void addLatest(std::string_view key, std::uint64_t epoch, std::string_view entry) {
    latest_.add(key, epoch, entry);
    chunks_.shrinkTo(chunkBytes());
  }

  /// Starts `epoch`, which no reader may have yet.
  void advance(std::uint64_t epoch, const SealedChanges& changes) {
    latest_.advance(epoch, changes.latest);
    chunks_.advance(epoch, changes.chunks, chunkBytes());
  }

 private:
  std::size_t chunkBytes() const {
    const std::size_t taken = tailBytes_.load(std::memory_order_relaxed) + latest_.bytes();
    return budgetBytes_ - std::min(budgetBytes_, taken);
  }

  std::size_t budgetBytes_;
  std::atomic<std::size_t> tailBytes_ = 0;
  LatestCache latest_;
  ChunkCache chunks_;
};

}  // namespace rangeline::detail
