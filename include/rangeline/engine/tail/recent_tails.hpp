#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/prefetch.hpp"
#include "rangeline/engine/tail/key_tail.hpp"

namespace rangeline::detail {

/// A hash table of the tails that the writer may change in place, because it has reached them
/// through the tree since that was last shared. A hit costs one cache miss where the tree takes
/// five. It holds only short keys, and may drop any.
class RecentTails {
 public:
  /// A key in two words, with its length in the last byte. One that does not fit is all zeros.
  struct Key {
    std::uint64_t first = 0;
    std::uint64_t second = 0;

    [[gnu::always_inline]] static Key of(std::string_view key) {
      if (key.size() >= 2 * kWordBytes) return {};
      const std::uint64_t rest = key.size() > kWordBytes ? leadingWord(key.substr(kWordBytes)) : 0;
      return {leadingWord(key), rest | key.size()};
    }
    friend bool operator==(const Key&, const Key&) = default;
  };

  bool isOn() const { return lineCount_ > 0; }
  std::size_t memoryBytes() const { return lineCount_ * sizeof(Line); }

  /// Sizes the table for a tree of so many keys. A small tree is as fast without it, and in a huge
  /// one most keys are new.
  void fit(std::size_t keys) {
    const std::size_t wanted = keys < kLeastKeys || keys > kMostKeys ? 0 : std::bit_ceil(keys);
    if (wanted <= lineCount_ && lineCount_ <= 2 * wanted) return;
    lines_ = wanted == 0 ? nullptr : std::make_unique<Line[]>(wanted);
    lineCount_ = wanted;
  }

  void clear() { ++generation_; }

  // The members below need `isOn()`.

  void prefetch(Key key) const { detail::prefetch(&lineOf(key)); }

  KeyTail* find(Key key) const {
    const Line& line = lineOf(key);
    const Slot& slot = line.slots[line.slots[1].key == key ? 1 : 0];
    return slot.key == key && slot.generation == generation_ ? slot.tail : nullptr;
  }

  /// A null `tail` forgets the key.
  void set(Key key, KeyTail* tail) {
    if (key == Key()) return;
    auto& [newer, older] = lineOf(key).slots;
    if (older.key == key) {
      older = {key, generation_, tail};
    } else if (newer.key == key || tail != nullptr) {
      if (newer.key != key && newer.generation == generation_ && newer.tail != nullptr)
        older = newer;
      newer = {key, generation_, tail};
    }
  }

 private:
  static constexpr std::size_t kLeastKeys = 512;
  static constexpr std::size_t kMostKeys = 65'536;

  struct Slot {
    Key key;
    std::uint64_t generation = 0;
    KeyTail* tail = nullptr;
  };
  struct alignas(kCacheLineBytes) Line {
    std::array<Slot, 2> slots;
  };

  Line& lineOf(Key key) const {
    constexpr std::uint64_t kMixer = 0x9e37'79b9'7f4a'7c15;
    const std::uint64_t mixed = (key.first ^ std::rotl(key.second, 29)) * kMixer;
    return lines_[((mixed ^ mixed >> 32) * kMixer >> 40) & (lineCount_ - 1)];
  }

  std::unique_ptr<Line[]> lines_;
  std::size_t lineCount_ = 0;
  std::uint64_t generation_ = 1;
};

}  // namespace rangeline::detail
