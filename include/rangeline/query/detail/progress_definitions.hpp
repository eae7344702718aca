#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/query/detail/progress.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

void Offsets::forget(std::string_view topic) {
  std::erase_if(origins_, [&](const Origin& origin) { return origin.topic == topic; });
}

void Offsets::appendTo(std::string& out) const {
  appendVarint(out, origins_.size());
  for (const Origin& origin : origins_) {
    appendSized(out, origin.topic);
    appendVarint(out, zigzag(origin.partition));
    appendVarint(out, zigzag(origin.offset));
  }
}

Offsets Offsets::read(ByteReader& in) {
  Offsets offsets;
  for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
    std::string topic(in.sized());
    const std::int64_t partition = unzigzag(in.varint());
    Origin origin{std::move(topic), static_cast<std::int32_t>(partition), unzigzag(in.varint())};
    if (origin.partition != partition) in.fail();
    if (offsets.lowerBound(origin.topic, origin.partition) != offsets.origins_.size()) in.fail();
    offsets.origins_.push_back(std::move(origin));
  }
  return offsets;
}

std::size_t Offsets::lowerBound(std::string_view topic, std::int32_t partition) const {
  const auto at = std::partition_point(origins_.begin(), origins_.end(), [&](const Origin& held) {
    const int order = held.topic.compare(topic);
    return order < 0 || (order == 0 && held.partition < partition);
  });
  return static_cast<std::size_t>(at - origins_.begin());
}

bool Offsets::holds(std::size_t at, std::string_view topic, std::int32_t partition) const {
  return at < origins_.size() && origins_[at].partition == partition && origins_[at].topic == topic;
}

void Progress::appendTo(std::string& out) const {
  offsets.appendTo(out);
  appendVarint(out, writes.size());
  for (const auto& [mirror, count] : writes) {
    appendSized(out, mirror);
    appendVarint(out, count);
  }
}

Progress Progress::read(ByteReader& in) {
  Progress progress{Offsets::read(in), {}};
  for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
    std::string mirror(in.sized());
    if (!progress.writes.emplace(std::move(mirror), in.varint()).second) in.fail();
  }
  return progress;
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
