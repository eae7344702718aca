#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/index/detail/chunk_cache.hpp"
#include "rangeline/index/detail/latest_cache.hpp"

namespace rangeline::detail {

/// What one step of sealing changes.
struct SealedChanges {
  std::vector<LatestChange> latest = {};
  std::vector<ChunkChange> chunks = {};
};

/// A bounded cache of one mirror's sealed data, shared by readers of every age. Thread-safe.
///
/// The sealed data changes in numbered epochs. The cache holds only what is true in the newest,
/// each item marked with an epoch since which it has been. So a reader may use the items that are
/// no newer than it is, and may add items only while it is of the newest epoch.
class SealedCache {
 public:
  /// Current values may take half of the budget, or all if there are no chunks. Chunks get what
  /// they leave.
  SealedCache(std::size_t budgetBytes, bool hasChunks)
      : budgetBytes_(budgetBytes), latest_(hasChunks ? budgetBytes / 2 : budgetBytes) {}

  const ChunkCache& chunks() const { return chunks_; }
  void addChunk(const FoundChunk& found, std::uint64_t epoch) {
    chunks_.add(found, epoch, chunkBytes());
  }
  /// What one reader may add, so that a long scan does not push out its own start.
  std::size_t readerBytes() const { return chunkBytes() / 2; }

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
  std::size_t chunkBytes() const { return budgetBytes_ - latest_.bytes(); }

  std::size_t budgetBytes_;
  LatestCache latest_;
  ChunkCache chunks_;
};

}  // namespace rangeline::detail
