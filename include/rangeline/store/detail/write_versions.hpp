#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// Numbers the writes to a store, from 1, and remembers roughly which one last changed each key.
/// One thread writes at a time, and any may read.
class WriteVersions {
 public:
  /// Call it before write `version` can be seen.
  void begin(std::uint64_t version, const StoreBatch& writes) {
    for (const StoreWrite& write : writes)
      lastWrites_[slotOf(write.key)].store(version, std::memory_order_relaxed);
  }
  void finish(std::uint64_t version) { finished_ = version; }

  bool isFinished(std::uint64_t version) const { return finished_ >= version; }

  /// False only if neither write `version` nor a later one has the key. Keys share slots, so that
  /// the memory is fixed.
  bool mayHaveChanged(std::string_view key, std::uint64_t version) const {
    return lastWrites_[slotOf(key)].load(std::memory_order_relaxed) >= version;
  }

 private:
  static constexpr std::size_t kSlots = std::size_t{1} << 16;

  static std::size_t slotOf(std::string_view key) {
    return std::hash<std::string_view>{}(key) % kSlots;
  }

  std::atomic<std::uint64_t> finished_ = 0;
  std::array<std::atomic<std::uint64_t>, kSlots> lastWrites_{};
};

}  // namespace rangeline::detail
