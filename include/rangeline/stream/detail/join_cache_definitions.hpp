#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/stream/detail/join_cache.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

const JoinCache::Known* JoinCache::find(std::size_t side, std::string_view key) {
  const auto found = places_.find(nameOf(side, key));
  if (found == places_.end()) return nullptr;
  recent_.splice(recent_.begin(), recent_, found->second);
  return &found->second->second;
}

void JoinCache::put(std::size_t side, std::string_view key, std::string_view row,
                    std::uint64_t sequence) {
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

void JoinCache::clear() {
  places_.clear();
  recent_.clear();
  bytes_ = 0;
}

const std::string& JoinCache::nameOf(std::size_t side, std::string_view key) {
  name_.clear();
  appendSized(name_, key);
  appendVarint(name_, side);
  return name_;
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
