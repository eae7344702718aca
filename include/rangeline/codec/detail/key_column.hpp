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

  [[gnu::always_inline]] static std::uint64_t numberOf(std::string_view key, std::size_t bytes) {
    return leadingWord(key) >> (64 - 8 * bytes);
  }

  /// The key of `row`, which may lie in `room`.
  [[gnu::always_inline]] std::string_view at(std::size_t row, KeyBytes& room) const {
    if (numberBytes == 0) return cells.bytes(row);
    room = std::bit_cast<KeyBytes>(__builtin_bswap64(cells.word(row) << (64 - 8 * numberBytes)));
    return {room.data(), numberBytes};
  }

  [[gnu::always_inline]] bool has(std::size_t row, std::string_view key) const {
    if (numberBytes == 0) return compareBytes(cells.bytes(row), key) == 0;
    return key.size() == numberBytes && cells.word(row) == numberOf(key, numberBytes);
  }

  /// Compares the keys of two rows.
  [[gnu::always_inline]] int compare(std::size_t a, std::size_t b) const {
    if (numberBytes == 0) return compareBytes(cells.bytes(a), cells.bytes(b));
    return static_cast<int>(cells.word(a) > cells.word(b)) -
           static_cast<int>(cells.word(a) < cells.word(b));
  }

  /// The first row in [`begin`, `end`) whose key is not below `bound`, or else `end`.
  std::size_t lowerBound(std::size_t begin, std::size_t end, std::string_view bound) const {
    // Given unpacked cells as a column of constants, the compiler drops the unpacking.
    const auto* words = reinterpret_cast<const std::uint64_t*>(cells.bits);
    return cells.isWords() && cells.lengthBits == kCellLengthBits
               ? lowerBoundIn(Column::strided(words, 1, 0, cells.heap), begin, end, bound)
               : lowerBoundIn(cells, begin, end, bound);
  }

  /// How many rows from `row` on have its key, going up or down through at most `most` rows.
  std::size_t countEqual(std::size_t row, std::size_t most, bool backward = false) const {
    std::size_t count = 1;
    while (count < most && compare(backward ? row - count : row + count, row) == 0) ++count;
    return count;
  }

  /// Whether the keys of the first `rows` rows are in order, as all else here assumes.
  bool ascends(std::size_t rows, bool mayRepeat) const {
    const auto isSorted = [&](auto keyAt) {
      auto last = keyAt(0);
      for (std::size_t row = 1; row < rows; ++row) {
        const auto key = keyAt(row);
        if (key <= last && !(mayRepeat && key == last)) return false;
        last = key;
      }
      return true;
    };
    const Column column = cells;
    if (numberBytes == 0) return isSorted([&](std::size_t row) { return column.bytes(row); });
    return isSorted([&](std::size_t row) { return column.word(row); });
  }

 private:
  [[gnu::always_inline]] std::size_t lowerBoundIn(const Column column, std::size_t begin,
                                                  std::size_t end, std::string_view bound) const {
    if (numberBytes == 0) {
      const std::uint64_t leading = leadingWord(bound);
      return search(begin, end, [&](std::size_t row) __attribute__((always_inline)) {
        const std::string_view key = column.bytes(row);
        const std::uint64_t word = leadingWord(key);
        return word != leading ? word < leading : compareBytes(key, bound) < 0;
      });
    }
    std::uint64_t least = numberOf(bound, numberBytes);
    if (bound.size() > numberBytes && ++least == 0) return end;
    return search(begin, end, [&](std::size_t row) __attribute__((always_inline)) {
      return column.word(row) < least;
    });
  }

  /// A search with no branch on the keys, which a processor could not predict. The three probes of
  /// a round do not wait for each other.
  template <class IsBelow>
  [[gnu::always_inline]] static std::size_t search(std::size_t begin, std::size_t end,
                                                   IsBelow isBelow) {
    const auto below = [&](std::size_t row) __attribute__((always_inline)) {
      return static_cast<std::size_t>(isBelow(row));
    };
    std::size_t size = end - begin;
    for (; size >= 4; size -= 3 * (size / 4)) {
      const std::size_t quarter = size / 4;
      begin += quarter * (below(begin + quarter - 1) + below(begin + 2 * quarter - 1) +
                          below(begin + 3 * quarter - 1));
    }
    std::size_t found = begin;
    for (std::size_t row = begin; row < begin + size; ++row) found += below(row);
    return found;
  }
};

}  // namespace rangeline::detail
