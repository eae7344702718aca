#pragma once

#include <cstddef>
#include <cstdint>

#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/base/detail/cow.hpp"
#include "rangeline/base/detail/cow_map.hpp"
#include "rangeline/engine/tail/key_gaps.hpp"
#include "rangeline/engine/tail/key_tail.hpp"
#include "rangeline/query/detail/progress.hpp"

namespace rangeline::detail {

/// What each commit changes in memory: the unsealed rows of each key, and the position.
struct TableState {
  CowMap<Cow<KeyTail>> tail;
  std::size_t tailBytes = 0;
  std::uint64_t epoch = 0;  ///< see `SealedCache`
  CommitPoint commitPoint;
  KeyGaps gaps;  ///< of the store as it is at this state

  /// The greatest encoded time in the versioned index. A later record needs no look at its key.
  std::string newest;
  std::string newestSealed;  ///< `newest` at the last step of sealing

  Cow<std::vector<std::string>> cutoffs;  ///< by slot; it ends with the last that is set

  const KeyTail* findTail(std::string_view key) const {
    const Cow<KeyTail>* found = tail.find(key);
    if (found == nullptr) return nullptr;
    found->prefetch();
    return &**found;
  }

  /// The encoded cutoff of the range index in `slot`, or empty.
  std::string_view cutoffOf(std::size_t slot) const {
    return cutoffs && slot < cutoffs->size() ? std::string_view((*cutoffs)[slot])
                                             : std::string_view();
  }

  void setCutoff(std::size_t slot, std::string cutoff) {
    std::vector<std::string>& all = cutoffs.edit();
    if (slot >= all.size()) all.resize(slot + 1);
    all[slot] = std::move(cutoff);
  }
};

}  // namespace rangeline::detail
