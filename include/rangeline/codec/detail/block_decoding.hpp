#pragma once

#include <absl/status/status.h>

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>

#include "rangeline/codec/detail/value_encoding.hpp"

// Decodes many rows a column at a time: each loop is short, has no branch, and overlaps its cache
// misses.

namespace rangeline::detail {

/// Some rows of a run, and the evenly spaced objects that they are to fill.
struct RowBlock {
  std::size_t first = 0;
  std::size_t step = 1;  ///< from row to row; -1, wrapped, to go backwards
  std::size_t count = 0;
  std::size_t strideBytes = 0;

  template <class T>
  T& target(T& firstTarget, std::size_t n) const {
    return *reinterpret_cast<T*>(reinterpret_cast<char*>(std::addressof(firstTarget)) +
                                 n * strideBytes);
  }
};

/// Fills a block of numbers from one column.
template <PlainNumber T>
void readNumbers(Column column, RowBlock block, T& first) {
  const auto fill = [&](auto convert) {
    for (std::size_t n = 0, row = block.first; n < block.count; ++n, row += block.step) {
      block.target(first, n) = static_cast<T>(convert(column.word(row)));
    }
  };
  if constexpr (std::integral<T>) {
    fill([](std::uint64_t word) { return word; });
  } else if (column.decimals == 0) {
    fill([](std::uint64_t word) { return std::bit_cast<double>(word); });
  } else {
    fill([&](std::uint64_t word) {
      return static_cast<double>(static_cast<std::int64_t>(word)) / column.divisor();
    });
  }
}

/// Fills a block of `T`s, from `first` on, and moves `columns` past the columns of `T`.
template <class T>
absl::Status readBlock(const Column*& columns, const RowBlock& block, T& first) {
  absl::Status status;
  if constexpr (PlainNumber<T>) {
    readNumbers(*columns++, block, first);
  } else if constexpr (Product<T> && !HostCoded<T, ValueCodec>) {
    std::apply(
        [&](auto&... part) {
          static_cast<void>(((status = readBlock(columns, block, part)).ok() && ...));
        },
        partsOf(first));
  } else {
    for (std::size_t n = 0, row = block.first; n < block.count; ++n, row += block.step) {
      ColumnCells cells(columns, row);
      RANGELINE_DETAIL_TRY(readValue(cells, block.target(first, n)));
    }
    columns += columnKindsOf<T>().size();
  }
  return status;
}

}  // namespace rangeline::detail
