#pragma once

#include <cstddef>
#include <cstdint>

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
};

}  // namespace rangeline::detail
