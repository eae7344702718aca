#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace rangeline {

/// The size of a mirror, from `Mirror::stats`.
struct MirrorStats {
  std::uint64_t keys = 0;                          ///< the keys that have a current value
  std::map<std::string, std::uint64_t> rows = {};  ///< the rows in each range index, by its name
  /// Roughly what the mirror takes in the store. LevelDB leaves out its last few megabytes of
  /// writes.
  std::uint64_t storedBytes = 0;
  std::uint64_t tailRows = 0;   ///< the rows of all range indexes that are not yet sealed
  std::uint64_t tailBytes = 0;  ///< the memory that the tail takes
  /// The records skipped since the mirror was opened, because their origins had been applied.
  std::uint64_t skippedRecords = 0;
};

}  // namespace rangeline
