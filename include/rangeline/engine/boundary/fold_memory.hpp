#pragma once

#include <string>

#include "rangeline/engine/boundary/clocks.hpp"

namespace rangeline::detail {

/// What a fold keeps in memory between commits, all of which its entries hold too.
struct FoldMemory {
  /// False from the time that a commit first uses it until that succeeds. It is then read again.
  bool isCurrent = false;
  Clocks clocks;
  std::string firstOpen;       ///< no open window lies before this place; see `OpenWindows`
  bool mayHaveAdopted = true;  ///< see `WindowStore::adopt`
};

}  // namespace rangeline::detail
