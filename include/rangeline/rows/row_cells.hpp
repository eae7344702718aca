#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// One whole row, taken apart to be put into a `RowBuffer`. It points to its strings, and its other
/// columns are 0 or empty until they are set.
class RowCells {
 public:
  struct Cell {
    std::uint64_t word = 0;  ///< of a bytes column, the length
    const char* bytes = nullptr;
  };

  explicit RowCells(std::size_t width) : cells_(width) {}

  const Cell& operator[](std::size_t column) const { return cells_[column]; }
  PlaceView place() const {
    const Cell& rest = cells_[kRestColumn];
    return {cells_[kHeadColumn].word, {rest.bytes, rest.word}, cells_[kSequenceColumn].word};
  }
  std::string_view bytes(std::size_t column) const {
    return {cells_[column].bytes, cells_[column].word};
  }

  void set(std::size_t column, std::uint64_t word) { cells_[column].word = word; }
  void set(std::size_t column, std::string_view bytes) {
    cells_[column] = {bytes.size(), bytes.data()};
  }

  void clear() { std::fill(cells_.begin(), cells_.end(), Cell()); }

  void setPlace(PlaceView place) {
    set(kHeadColumn, place.head);
    set(kRestColumn, place.rest);
    set(kSequenceColumn, place.sequence);
  }

  /// Sets the value's columns from an encoded row. False if that is damaged.
  [[gnu::always_inline]] bool setValue(std::span<const ColumnKind> kinds,
                                       std::string_view encoded) {
    ByteReader in(encoded);
    Cell* cell = &cells_[kFirstValueColumn];
    for (const ColumnKind kind : kinds) {
      cell->word = EncodedCells(in).nextCell(kind);
      if (kind == ColumnKind::kBytes) cell->bytes = in.take(cell->word).data();
      ++cell;
    }
    return in.finished();
  }

 private:
  std::vector<Cell> cells_;
};

}  // namespace rangeline::detail
