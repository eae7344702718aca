#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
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
  const Known* find(std::size_t side, std::string_view key) {
    const auto found = places_.find(nameOf(side, key));
    if (found == places_.end()) return nullptr;
    recent_.splice(recent_.begin(), recent_, found->second);
    return &found->second->second;
  }

  /// Caches `row`, unless the cache has the key's row as of a later record.
  void put(std::size_t side, std::string_view key, std::string_view row, std::uint64_t sequence) {
    if (find(side, key) == nullptr) {
      recent_.emplace_front(name_, Known());
      places_[name_] = recent_.begin();
      bytes_ += name_.size();
    }
    if (Known& known = recent_.front().second; known.sequence <= sequence) {
      bytes_ += row.size() - known.row.size();
      known = {std::string(row), sequence};
    }
    while (recent_.size() > mostEntries_ || bytes_ > mostBytes_) {
      const auto& [name, known] = recent_.back();
      bytes_ -= name.size() + known.row.size();
      places_.erase(name);
      recent_.pop_back();
    }
  }

  void clear() {
    places_.clear();
    recent_.clear();
    bytes_ = 0;
  }

 private:
  using Entries = std::list<std::pair<std::string, Known>>;

  const std::string& nameOf(std::size_t side, std::string_view key) {
    name_.clear();
    appendSized(name_, key);
    appendVarint(name_, side);
    return name_;
  }

  std::size_t mostEntries_;
  std::size_t mostBytes_;
  std::size_t bytes_ = 0;
  Entries recent_;
  StringMap<Entries::iterator> places_;
  std::string name_;
};

}  // namespace rangeline::detail
