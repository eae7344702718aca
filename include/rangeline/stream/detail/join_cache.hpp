#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/base/detail/string_map.hpp"

namespace rangeline::detail {

/// The last known rows of some keys, on any side of a join. The least recently used go first.
class JoinCache {
 public:
  struct Known {
    std::string row;             ///< encoded; empty if the key has no value
    std::uint64_t sequence = 0;  ///< the row is true as of this record
  };

  JoinCache(std::size_t mostEntries, std::size_t mostBytes)
      : mostEntries_(mostEntries), mostBytes_(mostBytes) {}

  /// The cached row, or null on a miss. The pointer lasts until the next `put`.
  RANGELINE_DETAIL_LINKAGE const Known* find(std::size_t side, std::string_view key);

  /// Caches `row`, unless the cache has the key's row as of a later record.
  RANGELINE_DETAIL_LINKAGE void put(std::size_t side, std::string_view key, std::string_view row,
                                    std::uint64_t sequence);

  RANGELINE_DETAIL_LINKAGE void clear();

 private:
  using Entries = std::list<std::pair<std::string, Known>>;

  RANGELINE_DETAIL_LINKAGE const std::string& nameOf(std::size_t side, std::string_view key);

  std::size_t mostEntries_;
  std::size_t mostBytes_;
  std::size_t bytes_ = 0;
  Entries recent_;
  StringMap<Entries::iterator> places_;
  std::string name_;
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/stream/detail/join_cache_definitions.hpp"
#endif
