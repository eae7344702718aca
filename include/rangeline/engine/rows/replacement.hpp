#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "rangeline/engine/rows/run.hpp"

namespace rangeline::detail {

/// What a range index does with rows of equal key and range value. Stored in the schema.
enum class Duplicates : std::uint8_t { kKeepAll, kReplace, kReplaceSameId };

/// The rule by which a row replaces an older one.
struct Replacement {
  Duplicates duplicates = Duplicates::kKeepAll;
  std::size_t idColumn = 0;

  bool isOn() const { return duplicates != Duplicates::kKeepAll; }
  bool hasIds() const { return duplicates == Duplicates::kReplaceSameId; }

  /// Orders rows so that those which replace each other are equal.
  std::strong_ordering compare(const Column* a, std::size_t rowA, const Column* b,
                               std::size_t rowB) const {
    const std::strong_ordering order = compareRanges(placeOf(a, rowA), placeOf(b, rowB));
    if (std::is_neq(order) || !hasIds()) return order;
    return a[idColumn].bytes(rowA) <=> b[idColumn].bytes(rowB);
  }
};

}  // namespace rangeline::detail
