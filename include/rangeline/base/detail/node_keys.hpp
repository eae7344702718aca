#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"

namespace rangeline::detail {

/// The sorted keys of one tree node. They share one buffer, so that a node is cheap to copy.
class NodeKeys {
 public:
  static constexpr std::size_t kCapacity = 32;
  /// How much of it a search mostly reads.
  static constexpr std::size_t kSearchedBytes = (9 + kCapacity) * kWordBytes;

  /// Where a key is, or would go, among the keys.
  struct Location {
    std::size_t below;  ///< how many keys are less
    bool found;
  };

  NodeKeys() { words_.fill(kNoWord); }

  std::size_t size() const { return size_; }
  std::string_view operator[](std::size_t i) const {
    return {bytes_.data() + offsets_[i], offsets_[i + 1] - offsets_[i]};
  }

  Location locate(std::string_view key) const {
    const std::uint64_t leading = leadingWord(key);
    if (const int side = comparePrefix(key, leading); side != 0)
      return {side < 0 ? 0 : size_, false};
    const std::uint64_t word = prefixBytes_ == 0 ? leading : wordOf(key);
    std::size_t low = countWords([&](std::uint64_t held) { return held < word; });

    // Equal words leave the order open. There is seldom more than one, so the first is tried first.
    for (std::size_t high = size_, probe = low; low < high; probe = (low + high) / 2) {
      const int order = words_[probe] == word ? compareBeyondWord(probe, key) : 1;
      if (order == 0) return {probe, true};
      if (order < 0) {
        low = probe + 1;
      } else {
        high = probe;
      }
    }
    return {low, false};
  }

  /// How many keys are not above `key`. Among numbers, which are the usual keys, it has no branch.
  [[gnu::always_inline]] std::size_t countUpTo(std::string_view key) const {
    if (longest_ > std::min(key.size(), kWordBytes)) {
      const Location location = locate(key);
      return location.below + (location.found ? 1 : 0);
    }
    const std::uint64_t word = leadingWord(key);
    return std::min(size_, countWords([&](std::uint64_t held) { return held <= word; }));
  }

  /// Inserts `key`, which must belong at `at`. The node must have room.
  void insert(std::size_t at, std::string_view key) {
    if (size_ == 0) bytes_.reserve(std::min(kCapacity * key.size(), kUsualBytes));
    bytes_.insert(offsets_[at], key);
    for (std::size_t i = ++size_; i > at; --i) offsets_[i] = offsets_[i - 1] + key.size();
    for (std::size_t i = size_ - 1; i > at; --i) words_[i] = words_[i - 1];
    const bool outgrowsWord = longest_ <= kWordBytes && key.size() > kWordBytes;
    longest_ = std::max(longest_, key.size());
    if (at == 0 || at == size_ - 1 || outgrowsWord) fitPrefix();
    words_[at] = wordOf((*this)[at]);
  }

  /// Appends the keys of `other` from `from` on, which follow these. The node must have room.
  void append(const NodeKeys& other, std::size_t from) {
    bytes_.reserve(std::min(2 * other.bytes_.size(), kUsualBytes));
    bytes_.append(other.bytes_, other.offsets_[from]);
    for (std::size_t i = from; i < other.size_; ++i, ++size_)
      offsets_[size_ + 1] = offsets_[size_] + other[i].size();
    prefixBytes_ = std::string::npos;
    refit();
  }

  /// Removes the keys at [`from`, `to`).
  void erase(std::size_t from, std::size_t to) {
    const std::size_t count = to - from;
    const std::size_t bytes = offsets_[to] - offsets_[from];
    bytes_.erase(offsets_[from], bytes);
    if (bytes_.size() + kUsualBytes < bytes_.capacity() / 4) bytes_.shrink_to_fit();
    size_ -= count;
    for (std::size_t i = from; i < size_; ++i) {
      offsets_[i + 1] = offsets_[i + 1 + count] - bytes;
      words_[i] = words_[i + count];
    }
    std::fill_n(words_.data() + size_, count, kNoWord);
    refit();
  }

  void replace(std::size_t at, std::string_view key) {
    erase(at, at + 1);
    insert(at, key);
  }

 private:
  static constexpr std::size_t kUsualBytes = kCapacity * 16;
  /// The word in unused slots. It is less than no word, so a search need not know the size.
  static constexpr std::uint64_t kNoWord = std::numeric_limits<std::uint64_t>::max();

  /// How many of the first words `isEarly` accepts. It takes three rounds of loads that do not wait
  /// for each other, where halving would take six.
  template <class IsEarly>
  [[gnu::always_inline]] std::size_t countWords(IsEarly isEarly) const {
    const auto early = [&](std::size_t at) __attribute__((always_inline)) {
      return static_cast<std::size_t>(isEarly(words_[at]));
    };
    static_assert(kCapacity == 32);
    std::size_t low = 8 * (early(7) + early(15) + early(23));
    low += 2 * (early(low + 1) + early(low + 3) + early(low + 5));
    return low + early(low) + early(low + 1);
  }

  std::uint64_t wordOf(std::string_view key) const {
    key.remove_prefix(prefixBytes_);
    return leadingWord(key);
  }

  int comparePrefix(std::string_view key, std::uint64_t leading) const {
    const auto order = [](std::uint64_t a, std::uint64_t b) {
      return static_cast<int>(a > b) - static_cast<int>(a < b);
    };
    if (prefixBytes_ > 2 * kWordBytes || key.size() < prefixBytes_)
      return key.substr(0, prefixBytes_).compare({bytes_.data(), prefixBytes_});
    if (prefixBytes_ < kWordBytes)
      return order(leading & ~(kNoWord >> (8 * prefixBytes_)), prefixWord_);
    if (leading != prefixWord_) return order(leading, prefixWord_);
    return order(lastWordOf(key.data(), prefixBytes_), prefixLastWord_);
  }

  /// The last 8 of `size` bytes, as a number that orders as they do.
  static std::uint64_t lastWordOf(const char* bytes, std::size_t size) {
    return leadingWord({bytes + size - kWordBytes, kWordBytes});
  }

  /// Compares key `at` with a key of the same prefix and word. Short keys need no look at the
  /// bytes.
  int compareBeyondWord(std::size_t at, std::string_view key) const {
    const std::string_view held = (*this)[at];
    return held.size() == key.size() && key.size() <= prefixBytes_ + kWordBytes
               ? 0
               : compareBytes(held, key);
  }

  void refit() {
    longest_ = 0;
    for (std::size_t i = 0; i < size_; ++i)
      longest_ = std::max(longest_, offsets_[i + 1] - offsets_[i]);
    fitPrefix();
  }

  /// Keys that fit in their words need no prefix.
  void fitPrefix() {
    std::size_t shared = 0;
    if (longest_ > kWordBytes) {
      const std::string_view first = (*this)[0];
      const std::string_view last = (*this)[size_ - 1];
      while (shared < first.size() && first[shared] == last[shared]) ++shared;
    }
    prefixWord_ = leadingWord({bytes_.data(), shared});
    if (shared >= kWordBytes) prefixLastWord_ = lastWordOf(bytes_.data(), shared);
    if (std::exchange(prefixBytes_, shared) == shared) return;
    for (std::size_t i = 0; i < size_; ++i) words_[i] = wordOf((*this)[i]);
  }

  std::size_t size_ = 0;
  std::size_t longest_ = 0;       ///< the size of the longest key
  std::size_t prefixBytes_ = 0;   ///< the length of the prefix that all keys share
  std::uint64_t prefixWord_ = 0;  ///< the prefix's `leadingWord`
  /// With `prefixWord_` it covers a prefix of up to 16 bytes, which spares a cache miss in
  /// `bytes_`.
  std::uint64_t prefixLastWord_ = 0;
  std::string bytes_;
  std::array<std::uint64_t, kCapacity> words_{};  ///< each key's `leadingWord` after the prefix
  std::array<std::size_t, kCapacity + 1> offsets_{};
};

}  // namespace rangeline::detail
