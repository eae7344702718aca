#pragma once

// What one open mirror knows of others.

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "rangeline/engine/boundary/fold.hpp"
#include "rangeline/engine/boundary/fold_memory.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/engine/format/tier_record.hpp"

namespace rangeline::detail {

class Engine;

/// What the real-time mirror of a pair of tiers knows of the pair. All its handles share this.
struct TierLink {
  /// Held throughout a roll-over, and throughout an erasure of the rows that one moves. It comes
  /// before any write lock. A filter or an `onReady` may erase in turn.
  std::recursive_mutex mutex;
  std::atomic<bool> isPaired = false;  ///< whether `Tiers::open` has set the members below
  std::weak_ptr<Engine> historical;
  std::string index;

  std::mutex viewMutex;  ///< guards `record`, and is held to take views of both tiers
  TierRecord record;
};

/// One of a mirror's folds.
struct FoldLink {
  std::shared_ptr<const FoldDeclaration> declared;  ///< it keeps the target open
  Engine* target = nullptr;
  const StoredIndex* index = nullptr;  ///< the range index that it folds, if any
  std::unique_ptr<FoldMemory> memory = std::make_unique<FoldMemory>();

  const std::string& name() const { return declared->target()->info().name; }
};

}  // namespace rangeline::detail
