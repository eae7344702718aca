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
    for (const auto& [key, value] : writes) {
      (value ? lastPuts_ : lastDeletes_)[slotOf(key)].store(version, std::memory_order_relaxed);
      lastWritesByPrefix_[prefixSlotOf(key)].store(version, std::memory_order_relaxed);
    }
    begun_ = version;
  }
  void finish(std::uint64_t version) { finished_ = version; }

  bool isFinished(std::uint64_t version) const { return finished_ >= version; }

  /// Whether write `version` is known not to have the key, though it may still be under way.
  bool lacks(std::uint64_t version, std::string_view key) const {
    return begun_ >= version && !mayHavePut(key, version) && !mayHaveDeleted(key, version);
  }

  // These are false only if neither write `version` nor a later one has done that to the key. Keys
  // share slots, so that the memory is fixed.

  bool mayHavePut(std::string_view key, std::uint64_t version) const {
    return mayHaveWritten(lastPuts_, key, version);
  }
  bool mayHaveDeleted(std::string_view key, std::uint64_t version) const {
    return mayHaveWritten(lastDeletes_, key, version);
  }

 private:
  using Slots = std::array<std::atomic<std::uint64_t>, std::size_t{1} << 15>;
  using PrefixSlots = std::array<std::atomic<std::uint64_t>, std::size_t{1} << 10>;

  /// Each index of a mirror has a prefix of its own. So however many keys are written to the
  /// others, its keys are known not to have changed.
  static constexpr std::size_t kPrefixBytes = 6;

  static std::size_t slotOf(std::string_view key) {
    return std::hash<std::string_view>{}(key) % std::tuple_size_v<Slots>;
  }
  static std::size_t prefixSlotOf(std::string_view key) {
    return slotOf(key.substr(0, kPrefixBytes)) % std::tuple_size_v<PrefixSlots>;
  }

  bool mayHaveWritten(const Slots& slots, std::string_view key, std::uint64_t version) const {
    return lastWritesByPrefix_[prefixSlotOf(key)].load(std::memory_order_relaxed) >= version &&
           slots[slotOf(key)].load(std::memory_order_relaxed) >= version;
  }

  std::atomic<std::uint64_t> begun_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
  Slots lastPuts_{};
  Slots lastDeletes_{};
  PrefixSlots lastWritesByPrefix_{};
};

}  // namespace rangeline::detail
