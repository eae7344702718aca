#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "rangeline/codec/detail/column.hpp"
#include "rangeline/rows/lanes.hpp"

// Unpacks a column into an array of cells, which the masks and folds then read.

namespace rangeline::detail {

/// Calls `convert(lanes)` on the packed numbers of each `kLanes` rows, and writes what it leaves.
template <class Convert>
[[gnu::always_inline]] inline void forEachLanes(const Column column, std::size_t begin,
                                                std::size_t count, std::uint64_t* out,
                                                Convert convert) {
  constexpr std::size_t kWidestOfFourInLoad = 14;
  const std::uint64_t width = column.strideBits;
  const WordLanes shifts{0, width, 2 * width, 3 * width};
  const auto put = [&](std::size_t row, WordLanes& cells) RANGELINE_DETAIL_KERNEL {
    cells &= column.mask;
    convert(cells);
    std::memcpy(out + row, &cells, sizeof cells);
  };
  std::size_t row = 0;
  std::uint64_t bit = begin * width;
  for (; width <= kWidestOfFourInLoad && row < count; row += kLanes, bit += kLanes * width) {
    WordLanes cells = (WordLanes{} + column.bitsFrom(bit)) >> shifts;
    put(row, cells);
  }
  for (; row < count; row += kLanes, bit += kLanes * width) {
    WordLanes cells{column.bitsFrom(bit), column.bitsFrom(bit + width),
                    column.bitsFrom(bit + 2 * width), column.bitsFrom(bit + 3 * width)};
    put(row, cells);
  }
}

/// Unpacks `count` rows, a multiple of `kLanes`, of a bit-packed column that has no exceptions.
inline void unpackLanes(const Column& packed, std::size_t begin, std::size_t count,
                        std::uint64_t* out) {
  vectorised([&packed, begin, count, out]() RANGELINE_DETAIL_KERNEL {
    const Column column = packed;
    if (column.decimals == 0) {
      return forEachLanes(column, begin, count, out, [&](WordLanes& cells) RANGELINE_DETAIL_KERNEL {
        if (column.step != 1) cells *= column.step;
        cells += column.base;
      });
    }
    const auto base = static_cast<double>(static_cast<std::int64_t>(column.base));
    const auto step = static_cast<double>(column.step);
    const auto toWholeReals = [&](WordLanes& cells) RANGELINE_DETAIL_KERNEL {
      // A number below 2^52, put in the low bits of this double, adds itself to it. The integers
      // are below 2^53, so each step is exact.
      constexpr double kUnitInLastPlace = 0x1p52;
      cells |= std::bit_cast<std::uint64_t>(kUnitInLastPlace);
      cells = reinterpret_cast<WordLanes>(
          (reinterpret_cast<RealLanes>(cells) - kUnitInLastPlace) * step + base);
    };
    if (column.decimals == 1) return forEachLanes(column, begin, count, out, toWholeReals);
    const double divisor = column.divisor();
    forEachLanes(column, begin, count, out, [&](WordLanes& cells) RANGELINE_DETAIL_KERNEL {
      toWholeReals(cells);
      cells = reinterpret_cast<WordLanes>(reinterpret_cast<RealLanes>(cells) / divisor);
    });
  });
}

/// Writes the cells of `count` rows from `begin` on, of any column but a bytes column.
inline void unpackCells(const Column& column, std::size_t begin, std::size_t count,
                        std::uint64_t* out) {
  constexpr std::size_t kWidestDecimal = 52;
  std::size_t row = 0;
  if (column.isPlain()) {
    const std::size_t rowBytes = column.strideBits / 8;
    const char* const words = column.bits + begin * rowBytes;
    if (rowBytes == kWordBytes) return void(std::memcpy(out, words, count * kWordBytes));
    for (; row < count; ++row) out[row] = loadWord(words + row * rowBytes);
  } else if (count >= 2 * kLanes && !column.hasExceptions() &&
             (column.decimals == 0 || column.strideBits <= kWidestDecimal)) {
    row = count - count % kLanes;
    unpackLanes(column, begin, row, out);
  }
  for (; row < count; ++row) out[row] = column.cell(begin + row);
}

}  // namespace rangeline::detail
