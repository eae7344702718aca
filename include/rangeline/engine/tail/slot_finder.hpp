#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "rangeline/engine/tail/tail.hpp"

namespace rangeline::detail {

/// Finds the slots of the next few writes to one tail. Each step of a search waits for the one
/// before, and mostly for memory, so it takes all the searches through one step at a time.
class SlotFinder {
 public:
  static constexpr std::size_t kMostWrites = 32;

  /// Starts the searches for `count` writes, of which the `n`th is at `edgeAt(n)`. `isCold` says
  /// that the tail is unlikely to be in the processor's cache.
  template <class EdgeAt>
  [[gnu::always_inline]] void start(Tail& tail, bool isCold, std::size_t count, EdgeAt edgeAt) {
    leaves_ = &tail.editLeaves();
    version_ = leaves_->version();
    for (std::size_t n = 0; n < count; ++n) {
      const Edge& edge = edgeAt(n);
      keys_[n] = edge.key;
      fences_[n] = leaves_->hasSplitKeys() ? edges_[n].emplace(edge).view() : keys_[n];
      guesses_[n] = Leaf::kNoGuess;
    }
    leaves_->findLeaves(std::span(fences_).first(count), found_);
    if (count > 1) guess(count, tail.index().isHistory(), isCold);
  }

  /// The slot of write `n`, whatever the earlier ones have changed.
  [[gnu::always_inline]] Leaves::Slot slotOf(std::size_t n, const Edge& edge) const {
    return leaves_->find(leaves_->version() == version_ ? found_[n] : leaves_->leafAt(edge), edge,
                         guesses_[n]);
  }

 private:
  [[gnu::noinline]] void guess(std::size_t count, bool isHistory, bool isCold) {
    for (std::size_t n = 0; isCold && n < count; ++n) {
      if (found_[n] != nullptr) found_[n]->prefetchKeys(kWordBytes);
    }
    std::array<WordSearch, kMostWrites> searches;
    std::array<std::size_t, kMostWrites> numbers;
    std::size_t searched = 0;
    std::size_t rows = 0;
    for (std::size_t n = 0; n < count; ++n) {
      const Leaf* leaf = found_[n];
      if (leaf == nullptr) continue;
      if (leaf->hasOneKey()) {
        if (isCold) leaf->prefetchEnd();
        continue;
      }
      searches[searched] = leaf->keys().searchFor(0, leaf->size(), keys_[n]);
      numbers[searched++] = n;
      rows = std::max(rows, leaf->size());
    }
    for (; rows > 1; rows -= rows / 2) {
      for (WordSearch& search : std::span(searches).first(searched)) search.halve();
    }
    for (std::size_t at = 0; at < searched; ++at) {
      const std::size_t n = numbers[at];
      guesses_[n] = searches[at].finish();
      if (isCold) found_[n]->prefetchSlot(guesses_[n], keys_[n], isHistory);
    }
  }

  template <class T>
  using EachWrite = std::array<T, kMostWrites>;

  Leaves* leaves_ = nullptr;
  std::uint64_t version_ = 0;  ///< of the leaves, when the searches started
  EachWrite<std::string_view> keys_;
  EachWrite<std::optional<EdgeBytes>> edges_;
  EachWrite<std::string_view> fences_;
  EachWrite<Leaf*> found_{};
  EachWrite<std::size_t> guesses_{};
};

}  // namespace rangeline::detail
