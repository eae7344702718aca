#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// One whole row, taken apart to be put into a `Leaf`. It points to its strings, and its
/// columns are 0 or empty until they are set.
class RowCells {
 public:
  struct Cell {
    std::uint64_t word = 0;  ///< of a bytes column, the length
    const char* bytes = nullptr;
  };

  /// A row whose value has so many columns. A last cell follows them.
  explicit RowCells(std::size_t valueWidth) : cells_(kFirstValueColumn + valueWidth + 1) {}

  const Cell& operator[](std::size_t column) const { return cells_[column]; }
  std::string_view bytes(std::size_t column) const {
    return {cells_[column].bytes, cells_[column].word};
  }
  PlaceView place() const {
    return {cells_[kHeadColumn].word, bytes(kRestColumn), cells_[kSequenceColumn].word};
  }

  /// A bit for each of the first 64 columns that is not 0 or empty.
  std::uint64_t usedColumns() const { return usedByValue_ | usedByPlace_; }
  std::size_t stringBytes() const { return valueBytes_ + placeBytes_; }

  /// Sets the columns around the value. `lastCell` must be empty if the row has none.
  [[gnu::always_inline]] void setPlace(PlaceView place, std::string_view lastCell = {}) {
    cells_[kHeadColumn].word = place.head;
    cells_[kRestColumn] = {place.rest.size(), place.rest.data()};
    cells_[kSequenceColumn].word = place.sequence;
    usedByPlace_ = bitOf(kHeadColumn) | bitOf(kRestColumn) | bitOf(kSequenceColumn);
    placeBytes_ = place.rest.size() + lastCell.size();
    cells_[lastColumn_] = {lastCell.size(), lastCell.data()};
    usedByPlace_ |= bitOf(lastColumn_);
  }

  /// Sets the value's columns from an encoded row. If that is damaged, it clears them and says so.
  [[gnu::always_inline]] bool setValue(std::span<const ColumnKind> kinds,
                                       std::string_view encoded) {
    ByteReader in(encoded);
    Cell* cell = &cells_[kFirstValueColumn];
    std::uint64_t used = 0;
    std::uint64_t bit = 1U << kFirstValueColumn;
    std::size_t bytes = 0;
    for (const ColumnKind kind : kinds) {
      const std::uint64_t word = cell->word = EncodedCells(in).nextCell(kind);
      if (kind == ColumnKind::kBytes) {
        cell->bytes = in.take(word).data();
        bytes += word;
      }
      used |= word != 0 ? bit : 0;
      bit <<= 1;
      ++cell;
    }
    usedByValue_ = used;
    valueBytes_ = bytes;
    if (!in.finished()) [[unlikely]]
      clearValue();
    return in.finished();
  }

  /// Gives it a value of one number.
  void setValue(std::uint64_t word) {
    cells_[kFirstValueColumn].word = word;
    usedByValue_ = bitOf(kFirstValueColumn);
  }

  void clearValue() {
    std::fill(cells_.begin() + kFirstValueColumn, cells_.end(), Cell());
    usedByValue_ = valueBytes_ = 0;
  }

 private:
  std::uint64_t bitOf(std::size_t column) const {
    return column < 64 && cells_[column].word != 0 ? std::uint64_t{1} << column : 0;
  }

  std::vector<Cell> cells_;
  std::size_t lastColumn_ = cells_.size() - 1;
  std::uint64_t usedByValue_ = 0;
  std::uint64_t usedByPlace_ = 0;
  std::size_t valueBytes_ = 0;
  std::size_t placeBytes_ = 0;
};

}  // namespace rangeline::detail
