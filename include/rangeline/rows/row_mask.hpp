#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace rangeline::detail {

/// The most rows that a filter or a fold takes at once. A longer run is cut into such blocks.
inline constexpr std::size_t kBlockRows = 256;

/// One column of a block, unpacked.
using BlockCells = std::array<std::uint64_t, kBlockRows>;

/// A set of the rows of a block, which are numbered from 0.
struct RowMask {
  static constexpr std::size_t kWordRows = 64;

  std::array<std::uint64_t, kBlockRows / kWordRows> words{};

  /// The rows below `count`.
  static RowMask below(std::size_t count) {
    RowMask mask;
    std::size_t word = 0;
    for (; count >= kWordRows; count -= kWordRows) mask.words[word++] = ~std::uint64_t{0};
    if (count > 0) mask.words[word] = (std::uint64_t{1} << count) - 1;
    return mask;
  }

  bool has(std::size_t row) const { return (words[row / kWordRows] >> row % kWordRows & 1) != 0; }
  void add(std::size_t row) { words[row / kWordRows] |= std::uint64_t{1} << row % kWordRows; }

  std::size_t count() const {
    std::size_t rows = 0;
    for (const std::uint64_t word : words) rows += static_cast<std::size_t>(std::popcount(word));
    return rows;
  }

  /// The first row in the set that is not below `row`, or else `kBlockRows`.
  std::size_t firstFrom(std::size_t row) const {
    for (; row < kBlockRows; row += kWordRows - row % kWordRows) {
      if (const std::uint64_t rest = words[row / kWordRows] >> row % kWordRows; rest != 0)
        return row + static_cast<std::size_t>(std::countr_zero(rest));
    }
    return kBlockRows;
  }

  /// Calls `visit(row)` for the set's rows in [`begin`, `end`).
  template <class Visit>
  void forEach(std::size_t begin, std::size_t end, Visit visit) const {
    for (std::size_t row = firstFrom(begin); row < end; row = firstFrom(row + 1)) visit(row);
  }

  RowMask& operator&=(const RowMask& other) {
    for (std::size_t n = 0; n < words.size(); ++n) words[n] &= other.words[n];
    return *this;
  }
  RowMask& operator|=(const RowMask& other) {
    for (std::size_t n = 0; n < words.size(); ++n) words[n] |= other.words[n];
    return *this;
  }
  RowMask& operator^=(const RowMask& other) {
    for (std::size_t n = 0; n < words.size(); ++n) words[n] ^= other.words[n];
    return *this;
  }

  friend bool operator==(const RowMask&, const RowMask&) = default;
};

}  // namespace rangeline::detail
