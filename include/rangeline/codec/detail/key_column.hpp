#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/codec/detail/column.hpp"

namespace rangeline::detail {

/// Room for the bytes of a key that is held as a number.
using KeyBytes = std::array<char, kWordBytes>;

/// The encoded key of each of some rows, in ascending order. Keys that all have one size of at most
/// a word are held as big-endian numbers, which pack and compare as integers. Owns nothing.
struct KeyColumn {
  Column cells;
  std::size_t numberBytes = 0;  ///< the size of each key, or 0 if the cells are bytes

  static std::uint64_t numberOf(std::string_view key, std::size_t bytes) {
    return leadingWord(key) >> (64 - 8 * bytes);
  }

  /// The key of `row`, which may lie in `room`.
  [[gnu::always_inline]] std::string_view at(std::size_t row, KeyBytes& room) const {
    if (numberBytes == 0) return cells.bytes(row);
    room = std::bit_cast<KeyBytes>(__builtin_bswap64(cells.word(row) << (64 - 8 * numberBytes)));
    return {room.data(), numberBytes};
  }

  /// Compares the keys of two rows.
  [[gnu::always_inline]] int compare(std::size_t a, std::size_t b) const {
    if (numberBytes == 0) return compareBytes(cells.bytes(a), cells.bytes(b));
    return static_cast<int>(cells.word(a) > cells.word(b)) -
           static_cast<int>(cells.word(a) < cells.word(b));
  }

  /// The first row in [`begin`, `end`) whose key is not below `bound`, or else `end`.
  std::size_t lowerBound(std::size_t begin, std::size_t end, std::string_view bound) const {
    if (numberBytes == 0) {
      return search(begin, end,
                    [&](std::size_t row) { return compareBytes(cells.bytes(row), bound) < 0; });
    }
    std::uint64_t least = numberOf(bound, numberBytes);
    if (bound.size() > numberBytes && ++least == 0) return end;
    if (!cells.isPlain())
      return search(begin, end, [&](std::size_t row) { return cells.word(row) < least; });
    const std::size_t stride = cells.strideBits / 8;
    return search(begin, end,
                  [&](std::size_t row) { return loadWord(cells.bits + row * stride) < least; });
  }

  /// How many rows from `row` on have its key, going up or down through at most `most` rows.
  std::size_t countEqual(std::size_t row, std::size_t most, bool backward = false) const {
    std::size_t count = 1;
    while (count < most && compare(backward ? row - count : row + count, row) == 0) ++count;
    return count;
  }

 private:
  /// A binary search with no branch on the keys, which a processor could not predict.
  template <class IsBelow>
  [[gnu::always_inline]] static std::size_t search(std::size_t begin, std::size_t end,
                                                   IsBelow isBelow) {
    if (begin == end) return begin;
    for (std::size_t size = end - begin; size > 1; size -= size / 2)
      begin += (size / 2) & (0 - static_cast<std::size_t>(isBelow(begin + size / 2 - 1)));
    return begin + static_cast<std::size_t>(isBelow(begin));
  }
};

}  // namespace rangeline::detail
