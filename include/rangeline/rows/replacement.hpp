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
};

}  // namespace rangeline::detail
