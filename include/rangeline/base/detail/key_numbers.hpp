#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "rangeline/base/detail/bytes.hpp"

namespace rangeline::detail {

/// Numbers distinct strings from 0, in the order in which they come. Unlike a `StringMap` it
/// allocates nothing for each, which matters to a table that lives for one commit.
class KeyNumbers {
 public:
  std::size_t size() const { return ends_.size(); }
  std::size_t keyBytes() const { return bytes_.size(); }

  /// The key of a number. It lasts until the next `insert`.
  std::string_view keyAt(std::size_t number) const {
    const std::size_t start = number == 0 ? 0 : ends_[number - 1];
    return {bytes_.data() + start, ends_[number] - start};
  }

  std::optional<std::size_t> find(std::string_view key) const {
    const std::uint32_t held = slots_.empty() ? 0 : slots_[slotOf(key, hashOf(key))].numberPlusOne;
    return held == 0 ? std::nullopt : std::optional<std::size_t>(held - 1);
  }

  /// The number of `key`, which is `size()` if it is new.
  std::size_t insert(std::string_view key) {
    if (2 * size() >= slots_.size()) grow();
    const std::uint32_t hash = hashOf(key);
    Slot& slot = slots_[slotOf(key, hash)];
    if (slot.numberPlusOne == 0) {
      ends_.push_back(bytes_.append(key).size());
      slot = {hash, static_cast<std::uint32_t>(size())};
    }
    return slot.numberPlusOne - 1;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t numberPlusOne = 0;
  };

  static std::uint32_t hashOf(std::string_view key) {
    constexpr std::uint64_t kMixer = 0x9e37'79b9'7f4a'7c15;
    std::uint64_t mixed = key.size();
    for (; !key.empty(); key.remove_prefix(std::min(key.size(), kWordBytes))) {
      mixed = (mixed ^ leadingWord(key)) * kMixer;
      mixed ^= mixed >> 32;
    }
    return static_cast<std::uint32_t>(mixed * kMixer >> 32);
  }

  /// The slot that holds `key`, or else the free one for it.
  std::size_t slotOf(std::string_view key, std::uint32_t hash) const {
    for (std::size_t at = hash;; ++at) {
      const Slot& slot = slots_[at &= slots_.size() - 1];
      if (slot.numberPlusOne == 0 || (slot.hash == hash && keyAt(slot.numberPlusOne - 1) == key))
        return at;
    }
  }

  void grow() {
    std::vector<Slot> old(std::max<std::size_t>(16, 4 * slots_.size()));
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.numberPlusOne != 0) slots_[slotOf(keyAt(slot.numberPlusOne - 1), slot.hash)] = slot;
    }
  }

  std::vector<Slot> slots_;  ///< a power of two, at most half full
  std::string bytes_;
  std::vector<std::size_t> ends_;
};

}  // namespace rangeline::detail
