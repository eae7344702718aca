#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include <string_view>
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// What a range index does with rows of equal key and range value. Stored in the schema.
enum class Duplicates : std::uint8_t { kKeepAll, kReplace, kReplaceSameId, kVersioned };

inline constexpr std::string_view kDeleteMarker = "\1";

/// The rule by which a row replaces an older one.
struct Replacement {
  Duplicates duplicates = Duplicates::kKeepAll;
  std::size_t lastColumn = 0;

  bool isOn() const { return duplicates != Duplicates::kKeepAll; }
  bool hasIds() const { return duplicates == Duplicates::kReplaceSameId; }
  bool isVersioned() const { return duplicates == Duplicates::kVersioned; }

  /// Whether rows end with a bytes cell: their id or, in a versioned index, `kDeleteMarker` or
  /// nothing.
  bool hasLastCell() const { return duplicates >= Duplicates::kReplaceSameId; }

  /// Whether a row stands for a timed delete. Its value's cells are then all zero.
  bool isDelete(const Column* columns, std::size_t row) const {
    return isVersioned() && !columns[lastColumn].bytes(row).empty();
  }

  /// Orders rows so that those which replace each other are equal.
  std::strong_ordering compare(const Column* a, std::size_t rowA, const Column* b,
                               std::size_t rowB) const {
    const std::strong_ordering order = compareRanges(placeOf(a, rowA), placeOf(b, rowB));
    if (std::is_neq(order) || !hasIds()) return order;
    return a[lastColumn].bytes(rowA) <=> b[lastColumn].bytes(rowB);
  }
};

}  // namespace rangeline::detail
