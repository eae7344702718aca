#pragma once

#include <algorithm>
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

/// A hash table of tails whose keys are shorter than `kWords` words. It may drop any.
template <std::size_t kWords>
class TailsByKey {
 public:
  static constexpr std::size_t kKeyBytes = kWords * kWordBytes;

  std::size_t memoryBytes() const { return lineCount_ * sizeof(Line); }

  /// Sizes the table at about one cache line for each of so many keys, or frees it for none.
  void fit(std::size_t keys) {
    const std::size_t wanted = keys == 0 ? 0 : std::bit_ceil(keys) * kCacheLineBytes / sizeof(Line);
    if (wanted <= lineCount_ && lineCount_ <= 2 * wanted) return;
    lines_ = wanted == 0 ? nullptr : std::make_unique<Line[]>(wanted);
    lineCount_ = wanted;
  }

  void clear() { ++generation_; }

  void prefetch(std::string_view key) const {
    if (lineCount_ > 0) detail::prefetch(&lineOf(wordsOf(key)), sizeof(Line));
  }

  KeyTail* find(std::string_view bytes) const {
    if (lineCount_ == 0) return nullptr;
    const Key key = wordsOf(bytes);
    const Line& line = lineOf(key);
    const Slot& slot = line.slots[line.slots[1].has(key) ? 1 : 0];
    return slot.has(key) && slot.generation == generation_ ? slot.tail : nullptr;
  }

  /// A null `tail` forgets the key.
  void set(std::string_view bytes, KeyTail* tail) {
    if (lineCount_ == 0) return;
    const Key key = wordsOf(bytes);
    auto& [newer, older] = lineOf(key).slots;
    if (older.has(key)) {
      older = {key, generation_, tail};
    } else if (newer.has(key) || tail != nullptr) {
      if (!newer.has(key) && newer.generation == generation_ && newer.tail != nullptr)
        older = newer;
      newer = {key, generation_, tail};
    }
  }

 private:
  /// A key's bytes, with its length in the last.
  using Key = std::array<std::uint64_t, kWords>;

  struct Slot {
    Key key{};
    std::uint64_t generation = 0;
    KeyTail* tail = nullptr;

    [[gnu::always_inline]] bool has(const Key& other) const {
      std::uint64_t differs = 0;
#pragma GCC unroll 8
      for (std::size_t n = 0; n < kWords; ++n) differs |= key[n] ^ other[n];
      return differs == 0;
    }
  };
  struct alignas(kCacheLineBytes) Line {
    std::array<Slot, 2> slots;
  };

  [[gnu::always_inline]] static Key wordsOf(std::string_view key) {
    Key words{};
#pragma GCC unroll 8
    for (std::size_t n = 0; n < kWords; ++n) {
      if (key.size() > n * kWordBytes) words[n] = leadingWord(key.substr(n * kWordBytes));
    }
    words.back() |= key.size();
    return words;
  }

  [[gnu::always_inline]] Line& lineOf(const Key& key) const {
    constexpr std::uint64_t kMixer = 0x9e37'79b9'7f4a'7c15;
    std::uint64_t mixed = 0;
#pragma GCC unroll 8
    for (const std::uint64_t word : key) mixed = (std::rotl(mixed, 29) ^ word) * kMixer;
    return lines_[((mixed ^ mixed >> 32) * kMixer >> 40) & (lineCount_ - 1)];
  }

  std::unique_ptr<Line[]> lines_;
  std::size_t lineCount_ = 0;
  std::uint64_t generation_ = 1;
};

/// The tails that the writer may change in place, because it has reached them through the tree
/// since that was last shared. A hit costs one cache miss where the tree takes five. It holds keys
/// of under `kKeyBytes`, and may drop any.
class RecentTails {
 public:
  static constexpr std::size_t kKeyBytes = 48;

  bool isOn() const { return isOn_; }
  std::size_t memoryBytes() const { return short_.memoryBytes() + long_.memoryBytes(); }

  /// Sizes it for a tree of so many keys. A small tree is as fast without it, and in a huge one
  /// most keys are new, unless `keysRecur`.
  void fit(std::size_t keys, bool keysRecur) {
    isOn_ = keys >= kLeastKeys && (keys <= kMostKeys || keysRecur);
    const std::size_t room = isOn_ ? std::min(keys, kMostKeys) : 0;
    short_.fit(hasShortKeys_ ? room : 0);
    long_.fit(hasLongKeys_ ? room : 0);
  }

  void clear() {
    short_.clear();
    long_.clear();
  }

  void prefetch(std::string_view key) const {
    if (key.size() < Short::kKeyBytes) return short_.prefetch(key);
    if (key.size() < Long::kKeyBytes) long_.prefetch(key);
  }

  KeyTail* find(std::string_view key) const {
    if (key.size() < Short::kKeyBytes) return short_.find(key);
    return key.size() < Long::kKeyBytes ? long_.find(key) : nullptr;
  }

  /// A null `tail` forgets the key.
  void set(std::string_view key, KeyTail* tail) {
    if (key.size() < Short::kKeyBytes) {
      hasShortKeys_ = true;
      short_.set(key, tail);
    } else if (key.size() < Long::kKeyBytes) {
      hasLongKeys_ = true;
      long_.set(key, tail);
    }
  }

 private:
  using Short = TailsByKey<2>;
  using Long = TailsByKey<kKeyBytes / kWordBytes>;

  static constexpr std::size_t kLeastKeys = 512;
  static constexpr std::size_t kMostKeys = 65'536;

  Short short_;
  Long long_;
  bool isOn_ = false;
  bool hasShortKeys_ = false;
  bool hasLongKeys_ = false;
};

}  // namespace rangeline::detail
