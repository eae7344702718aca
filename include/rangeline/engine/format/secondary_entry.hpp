#pragma once

#include <string_view>

#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// An entry of a secondary index is the indexed value, padded as a range value is, and then the
/// key. It holds the length of the first.
inline StoreWrite secondaryEntry(const KeySpace& space, std::string_view indexed,
                                 std::string_view key) {
  StoreWrite entry{space.prefix(), ""};
  appendRange(entry.key, placeBefore(indexed));
  appendVarint(*entry.value, entry.key.size() - KeySpace::kPrefixBytes);
  entry.key.append(key);
  return entry;
}

}  // namespace rangeline::detail
