#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "rangeline/rows/column_totals.hpp"
#include "rangeline/rows/lanes.hpp"
#include "rangeline/rows/row_mask.hpp"

// The vector loops over the unpacked cells of a block.

namespace rangeline::detail {

using CellSpan = std::span<const std::uint64_t>;

/// The number in a cell of a numeric column.
template <class Number>
Number numberIn(ColumnKind kind, std::uint64_t cell) {
  if (kind == ColumnKind::kReal) return std::bit_cast<double>(cell);
  return kind == ColumnKind::kSigned ? static_cast<Number>(static_cast<std::int64_t>(cell))
                                     : static_cast<Number>(cell);
}

/// The rows, of the first `count`, whose numbers are from that of the cell `low` to that of `high`,
/// which is not below it. NaN is between no two numbers.
inline RowMask maskBetween(ColumnKind kind, const BlockCells& cells, std::size_t count,
                           std::uint64_t low, std::uint64_t high) {
  RowMask mask = vectorised([kind, &cells, count, low, high]() RANGELINE_DETAIL_KERNEL {
    RowMask found;
    // An integer is between the two if its distance above `low`, without sign, is at most theirs.
    const SignedLanes span = SignedLanes{} + static_cast<std::int64_t>((high - low) ^ kSignBit);
    for (std::size_t first = 0; first < count; first += RowMask::kWordRows) {
      WordLanes bits{};
      WordLanes bit{1, 2, 4, 8};
      const std::size_t end = std::min(count, first + RowMask::kWordRows);
      for (std::size_t row = first; row < end; row += kLanes, bit <<= kLanes) {
        WordLanes lanes;
        std::memcpy(&lanes, cells.data() + row, sizeof lanes);
        if (kind == ColumnKind::kReal) {
          const auto reals = reinterpret_cast<RealLanes>(lanes);
          bits |= bit & reinterpret_cast<WordLanes>(reals >= std::bit_cast<double>(low)) &
                  reinterpret_cast<WordLanes>(reals <= std::bit_cast<double>(high));
        } else {
          const auto above = reinterpret_cast<SignedLanes>((lanes - low) ^ kSignBit);
          bits |= bit & ~reinterpret_cast<WordLanes>(above > span);
        }
      }
      found.words[first / RowMask::kWordRows] = bits[0] | bits[1] | bits[2] | bits[3];
    }
    return found;
  });
  return mask &= RowMask::below(count);
}

/// Whether any of some reals is NaN.
inline bool hasNaN(CellSpan cells) {
  const auto isNaN = [](std::uint64_t cell) { return std::isnan(std::bit_cast<double>(cell)); };
  if (cells.size() < kLanes) return std::any_of(cells.begin(), cells.end(), isNaN);
  return vectorised([cells]() RANGELINE_DETAIL_KERNEL {
    SignedLanes found{};
    for (std::size_t row = 0; row < cells.size(); row += kLanes) {
      RealLanes reals;
      std::memcpy(&reals, cells.data() + std::min(row, cells.size() - kLanes), sizeof reals);
      found |= reals != reals;  // NOLINT(misc-redundant-expression): only NaN differs from itself
    }
    return (found[0] | found[1] | found[2] | found[3]) != 0;
  });
}

/// The totals of at least `kLanes` reals, of which none is NaN, less the last few that fill no
/// vector.
inline ColumnTotals totalsOfRealLanes(CellSpan cells) {
  return vectorised([cells]() RANGELINE_DETAIL_KERNEL {
    RealLanes sum;
    std::memcpy(&sum, cells.data(), sizeof sum);
    RealLanes least = sum;
    RealLanes greatest = sum;
    std::size_t row = kLanes;
    for (; row + kLanes <= cells.size(); row += kLanes) {
      RealLanes reals;
      std::memcpy(&reals, cells.data() + row, sizeof reals);
      least = reals < least ? reals : least;
      greatest = reals > greatest ? reals : greatest;
      sum += reals;
    }
    return ColumnTotals::ofReals(row, std::min({least[0], least[1], least[2], least[3]}),
                                 std::max({greatest[0], greatest[1], greatest[2], greatest[3]}),
                                 (sum[0] + sum[1]) + (sum[2] + sum[3]));
  });
}

/// As `totalsOfRealLanes`, for a block's integers.
inline ColumnTotals totalsOfIntegerLanes(ColumnKind kind, CellSpan cells) {
  return vectorised([kind, cells]() RANGELINE_DETAIL_KERNEL {
    // Each number is summed as its distance from the least of its kind, in halves that cannot
    // overflow. Vectors compare with sign only.
    const std::uint64_t bias = kind == ColumnKind::kSigned ? kSignBit : 0;
    WordLanes lows{};
    WordLanes highs{};
    SignedLanes least = SignedLanes{} + static_cast<std::int64_t>(cells[0] ^ bias ^ kSignBit);
    SignedLanes greatest = least;
    std::size_t row = 0;
    for (; row + kLanes <= cells.size(); row += kLanes) {
      WordLanes lanes;
      std::memcpy(&lanes, cells.data() + row, sizeof lanes);
      lanes ^= bias;
      lows += lanes & 0xffff'ffff;
      highs += lanes >> 32;
      const auto ordered = reinterpret_cast<SignedLanes>(lanes ^ kSignBit);
      least = ordered < least ? ordered : least;
      greatest = ordered > greatest ? ordered : greatest;
    }
    const auto cellOf = [bias](std::int64_t ordered) {
      return static_cast<std::uint64_t>(ordered) ^ kSignBit ^ bias;
    };
    const Uint128 sum = (Uint128{highs[0] + highs[1] + highs[2] + highs[3]} << 32) +
                        (lows[0] + lows[1] + lows[2] + lows[3]) - Uint128{bias} * row;
    return ColumnTotals::ofIntegers(
        kind, row, cellOf(std::min({least[0], least[1], least[2], least[3]})),
        cellOf(std::max({greatest[0], greatest[1], greatest[2], greatest[3]})), sum);
  });
}

/// The fewest cells for which a vector loop is quicker than a plain one.
inline constexpr std::size_t kLeastForLanes = 3 * kLanes;

/// The totals of one or more of a block's cells, of which none is NaN.
[[gnu::always_inline]] inline ColumnTotals totalsOfCells(ColumnKind kind, CellSpan cells) {
  if (kind == ColumnKind::kReal && cells.size() < kLeastForLanes) {
    auto sum = std::bit_cast<double>(cells[0]);
    double least = sum;
    double greatest = sum;
    for (const std::uint64_t cell : cells.subspan(1)) {
      least = std::min(least, std::bit_cast<double>(cell));
      greatest = std::max(greatest, std::bit_cast<double>(cell));
      sum += std::bit_cast<double>(cell);
    }
    return ColumnTotals::ofReals(cells.size(), least, greatest, sum);
  }
  ColumnTotals totals(kind);
  if (cells.size() >= kLeastForLanes) {
    totals =
        kind == ColumnKind::kReal ? totalsOfRealLanes(cells) : totalsOfIntegerLanes(kind, cells);
  }
  for (const std::uint64_t cell : cells.subspan(totals.count())) totals.add(cell);
  return totals;
}

/// Writes the cells of the reals that are nearest to some integers.
inline void convertToReals(ColumnKind kind, CellSpan integers, std::uint64_t* out) {
  std::size_t row = vectorised([kind, integers, out]() RANGELINE_DETAIL_KERNEL {
    // Each half of a number is added to a double by being put in its low bits. A signed number is
    // taken as its distance from the least.
    constexpr double kLowUnit = 0x1p52;
    constexpr double kHighUnit = 0x1p84;
    const std::uint64_t bias = kind == ColumnKind::kSigned ? kSignBit : 0;
    const double excess = kHighUnit + kLowUnit + static_cast<double>(bias);
    std::size_t done = 0;
    for (; done + kLanes <= integers.size(); done += kLanes) {
      WordLanes lanes;
      std::memcpy(&lanes, integers.data() + done, sizeof lanes);
      const WordLanes low = (lanes & 0xffff'ffff) | std::bit_cast<std::uint64_t>(kLowUnit);
      const WordLanes high = (lanes ^ bias) >> 32 | std::bit_cast<std::uint64_t>(kHighUnit);
      const RealLanes reals =
          (reinterpret_cast<RealLanes>(high) - excess) + reinterpret_cast<RealLanes>(low);
      std::memcpy(out + done, &reals, sizeof reals);
    }
    return done;
  });
  for (; row < integers.size(); ++row)
    out[row] = std::bit_cast<std::uint64_t>(numberIn<double>(kind, integers[row]));
}

/// The sum of some weights, and that of their products with some numbers.
template <class Real>
struct WeightedSums {
  Real weights = 0;
  Real products = 0;
};

/// Sums as many `weights` as there are `numbers`. Both are cells of reals.
inline WeightedSums<double> sumWeighted(CellSpan numbers, CellSpan weights) {
  return vectorised([numbers, weights]() RANGELINE_DETAIL_KERNEL {
    RealLanes summed{};
    RealLanes products{};
    std::size_t row = 0;
    for (; row + kLanes <= numbers.size(); row += kLanes) {
      RealLanes number;
      RealLanes weight;
      std::memcpy(&number, numbers.data() + row, sizeof number);
      std::memcpy(&weight, weights.data() + row, sizeof weight);
      summed += weight;
      products += number * weight;
    }
    WeightedSums<double> sums{(summed[0] + summed[1]) + (summed[2] + summed[3]),
                              (products[0] + products[1]) + (products[2] + products[3])};
    for (; row < numbers.size(); ++row) {
      sums.weights += std::bit_cast<double>(weights[row]);
      sums.products += std::bit_cast<double>(numbers[row]) * std::bit_cast<double>(weights[row]);
    }
    return sums;
  });
}

}  // namespace rangeline::detail
