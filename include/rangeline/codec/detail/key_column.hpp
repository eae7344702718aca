#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/prefetch.hpp"
#include "rangeline/codec/detail/column.hpp"

namespace rangeline::detail {

/// Room for the bytes of a key that is held as a number.
using KeyBytes = std::array<char, kWordBytes>;

/// A binary search of some ascending rows for the first that is not below a bound. It has no branch
/// on them, which a processor could not predict.
template <class IsBelow>
struct Search {
  IsBelow isBelow;
  std::size_t begin;
  std::size_t size;  ///< at least 1

  /// It does nothing once one row is left.
  [[gnu::always_inline]] void halve() {
    const std::size_t half = size / 2;
    begin += half & -static_cast<std::size_t>(isBelow(begin + half));
    size -= half;
  }

  [[gnu::always_inline]] std::size_t finish() {
    while (size > 1) halve();
    return begin + static_cast<std::size_t>(isBelow(begin));
  }
};

/// Says whether a row's word is below `least`.
template <class Words>
struct WordIsBelow {
  Words words;
  std::uint64_t least;

  [[gnu::always_inline]] bool operator()(std::size_t row) const { return words.word(row) < least; }
};

/// Unpacked words, which are quicker to read than a `Column`.
struct PlainWords {
  const char* bits;

  [[gnu::always_inline]] std::uint64_t word(std::size_t at) const {
    return loadWord(bits + at * kWordBytes);
  }
};

using WordSearch = Search<WordIsBelow<PlainWords>>;
using PackedSearch = Search<WordIsBelow<Column>>;

/// The encoded key of each of some rows, in ascending order. Keys that all have one size of at most
/// a word are held as big-endian numbers, which pack and compare as integers. Owns nothing.
///
/// The cell of any other key may also have a *lead*: the 4 bytes after the prefix that all the keys
/// share. Leads settle most comparisons, and each string that is not read spares a cache miss.
struct KeyColumn {
  Column cells;
  std::size_t numberBytes = 0;  ///< the size of each key, or 0 if the cells are bytes
  bool hasLeads = false;
  std::string_view prefix = {};  ///< is set if it `hasLeads`

  /// A cell with a lead has 16 bits each for its key's place in the heap and for its length.
  static constexpr std::size_t kMostHeapWithLeads = 0xffff;

  [[gnu::always_inline]] static std::uint64_t cellWithLead(std::string_view key,
                                                           std::size_t prefixBytes,
                                                           std::uint64_t offset) {
    return leadAfter(key, prefixBytes) << 32 | offset << 16 | key.size();
  }

  /// Whether `key` starts with `shared`, at which a whole word can be read.
  [[gnu::always_inline]] static bool startsWith(std::string_view key, std::string_view shared) {
    if (shared.size() >= kWordBytes)
      return compareBytes(firstBytes(key, shared.size()), shared) == 0;
    const std::uint64_t differences = leadingWord(key) ^ __builtin_bswap64(loadWord(shared.data()));
    return (differences & ~(~std::uint64_t{0} >> (8 * shared.size()))) == 0 &&
           key.size() >= shared.size();
  }

  /// The keys of an array of such cells.
  [[gnu::always_inline]] static KeyColumn withLeads(Column words, std::string_view shared) {
    words.mask = 0xffff'ffff;
    words.lengthBits = 16;
    return {words, 0, true, shared};
  }

  [[gnu::always_inline]] static std::uint64_t numberOf(std::string_view key, std::size_t bytes) {
    return leadingWord(key) >> (64 - 8 * bytes);
  }

  /// The key of `row`, which may lie in `room`.
  [[gnu::always_inline]] std::string_view at(std::size_t row, KeyBytes& room) const {
    if (numberBytes == 0) return cells.bytes(row);
    room = std::bit_cast<KeyBytes>(__builtin_bswap64(cells.word(row) << (64 - 8 * numberBytes)));
    return {room.data(), numberBytes};
  }

  /// Compares the key of a row with `key`.
  [[gnu::always_inline]] int compare(std::size_t row, std::string_view key) const {
    if (hasLeads) {
      if (const std::int64_t wanted = leadOf(key); lead(row) != wanted)
        return lead(row) < wanted ? -1 : 1;
    }
    if (numberBytes == 0) return compareBytes(cells.bytes(row), key);
    const std::uint64_t held = cells.word(row);
    const std::uint64_t wanted = numberOf(key, numberBytes);
    if (held != wanted) return held < wanted ? -1 : 1;
    return static_cast<int>(numberBytes > key.size()) - static_cast<int>(numberBytes < key.size());
  }

  /// Compares the keys of two rows.
  [[gnu::always_inline]] int compare(std::size_t a, std::size_t b) const {
    if (hasLeads && lead(a) != lead(b)) return lead(a) < lead(b) ? -1 : 1;
    if (numberBytes == 0) return compareBytes(cells.bytes(a), cells.bytes(b));
    return static_cast<int>(cells.word(a) > cells.word(b)) -
           static_cast<int>(cells.word(a) < cells.word(b));
  }

  /// The first row in [`begin`, `end`) whose key is not below `bound`, or else `end`.
  std::size_t lowerBound(std::size_t begin, std::size_t end, std::string_view bound) const {
    if (begin == end) return begin;
    if (numberBytes == 0) return lowerBoundOfBytes(begin, end, bound);
    std::uint64_t least = numberOf(bound, numberBytes);
    if (bound.size() > numberBytes && ++least == 0) return end;
    if (cells.isWords()) return WordSearch{{{cells.bits}, least}, begin, end - begin}.finish();
    return PackedSearch{{cells, least}, begin, end - begin}.finish();
  }

  /// The bits of an unpacked cell that ascend with the keys.
  std::uint64_t orderedBits() const {
    return numberBytes != 0 ? ~std::uint64_t{0} : hasLeads ? ~cells.mask : 0;
  }

  /// A search of some unpacked cells alone. It finds `lowerBound`, or an earlier row.
  [[gnu::always_inline]] WordSearch searchFor(std::size_t begin, std::size_t end,
                                              std::string_view bound) const {
    const std::uint64_t least =
        numberBytes != 0 ? numberOf(bound, numberBytes)
        : hasLeads
            ? static_cast<std::uint64_t>(std::clamp<std::int64_t>(leadOf(bound), 0, 0xffff'ffff))
                  << 32
            : 0;
    return {{{cells.bits}, least}, begin, end - begin};
  }

  /// Where the rows end that may have `key`, from one that `searchFor` found on. It starts to load
  /// their strings.
  [[gnu::always_inline]] std::size_t endOfTies(std::size_t row, std::size_t end,
                                               std::string_view key) const {
    if (numberBytes != 0) return row + (row < end && compare(row, key) == 0 ? 1 : 0);
    if (!hasLeads) return end;
    for (const std::int64_t wanted = leadOf(key); row < end && lead(row) == wanted; ++row)
      prefetchLine(cells.bytes(row).data());
    return row;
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
  /// The lead of a key that has the prefix.
  [[gnu::always_inline]] static std::uint64_t leadAfter(std::string_view key,
                                                        std::size_t prefixBytes) {
    return leadingWord({key.data() + prefixBytes, key.size() - prefixBytes}) >> 32;
  }

  [[gnu::always_inline]] std::int64_t lead(std::size_t row) const {
    return static_cast<std::int64_t>(loadWord(cells.bits + row * kWordBytes) >> 32);
  }

  /// The lead of any key. One that lacks the prefix gets a number below all leads, or above them.
  [[gnu::always_inline]] std::int64_t leadOf(std::string_view key) const {
    if (!startsWith(key, prefix)) [[unlikely]]
      return key < prefix ? -1 : std::int64_t{1} << 32;
    return static_cast<std::int64_t>(leadAfter(key, prefix.size()));
  }

  std::size_t lowerBoundOfBytes(std::size_t begin, std::size_t end, std::string_view bound) const {
    if (hasLeads) {
      if (leadOf(bound) > lead(end - 1)) return end;
      begin = searchFor(begin, end, bound).finish();
      end = endOfTies(begin, end, bound);
      if (begin == end) return begin;
    }
    const Column column = cells;
    const std::uint64_t leading = leadingWord(bound);
    const auto isBelow = [&](std::size_t row) __attribute__((always_inline)) {
      const std::string_view key = column.bytes(row);
      const std::uint64_t word = leadingWord(key);
      return word != leading ? word < leading : compareLongBytes(key, bound) < 0;
    };
    return Search<decltype(isBelow)>{isBelow, begin, end - begin}.finish();
  }
};

}  // namespace rangeline::detail
