#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// The order of the rows in a result.
struct Order {
  bool descendingKeys = false;
  bool descendingRange = false;
  bool byRange = false;  ///< range value first, then key

  unsigned bits() const {
    return (descendingKeys ? 1U : 0U) | (descendingRange ? 2U : 0U) | (byRange ? 4U : 0U);
  }

  Order reversed() const { return {!descendingKeys, !descendingRange, byRange}; }

  /// Whether one row comes before another in a result.
  bool precedes(std::string_view keyA, PlaceView a, std::string_view keyB, PlaceView b) const {
    const auto ranges = descendingRange ? compareRanges(b, a) : compareRanges(a, b);
    if (byRange && std::is_neq(ranges)) return std::is_lt(ranges);
    if (const int keys = compareBytes(keyA, keyB); keys != 0) return descendingKeys == (keys > 0);
    return descendingRange ? isBefore(b, a) : isBefore(a, b);
  }
};

/// A row's place in a whole result.
struct Mark {
  std::string key;
  Place place;

  void assign(std::string_view rowKey, PlaceView rowPlace) {
    if (key.size() != rowKey.size()) key.resize(rowKey.size());
    putBytes(key.data(), rowKey);
    place.head = rowPlace.head;
    if (!place.rest.empty() || !rowPlace.rest.empty()) place.rest = rowPlace.rest;
    place.sequence = rowPlace.sequence;
  }
};

}  // namespace rangeline::detail
