#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "rangeline/stream/subscribe_options.hpp"

namespace rangeline {

/// The options of `multiSubscribe`.
struct JoinOptions {
  /// Where every side starts.
  Start start = Start::now();
  /// As `SubscribeOptions::queueBytes`. Each side has its own queue.
  std::size_t queueBytes = SubscribeOptions::kDefaultQueueBytes;
  /// As `SubscribeOptions::onReady`.
  std::function<void()> onReady = {};

  /// The most entries in the cache that all sides share. An entry is one side's value for one key.
  std::size_t cacheEntries = 5000;
  /// The most bytes of keys and values in the cache.
  std::size_t cacheBytes = std::size_t{64} << 20;
};

/// Counts how often a join found another side's value in its cache, and how often in the mirror.
struct JoinStats {
  std::uint64_t cacheHits = 0;  ///< values that the cache had
  std::uint64_t lookups = 0;    ///< reads of a mirror, where the cache could not answer
};

}  // namespace rangeline
