#pragma once

#include <cstdint>

namespace rangeline {

/// The work that a cursor has done so far.
struct CursorStats {
  std::uint64_t rowsReturned = 0;  ///< the rows that it has given
  std::uint64_t rowsExamined = 0;  ///< the rows returned, and those that the filter refused
  std::uint64_t chunksRead = 0;    ///< the pages read from the store or the cache
};

}  // namespace rangeline
