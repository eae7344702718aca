#pragma once

#include <absl/status/status.h>

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include "rangeline/codec/detail/value_encoding.hpp"

// Decodes many rows a column at a time: each loop is short, has no branch, and overlaps its cache
// misses.

namespace rangeline::detail {

/// Some neighbouring rows, and the evenly spaced objects that they are to fill.
struct RowBlock {
  static constexpr std::size_t kMostRows = 64;

  std::size_t first = 0;
  std::size_t count = 0;
  std::ptrdiff_t strideBytes = 0;  ///< negative to fill the objects backwards

  template <class T>
  T& target(T& firstTarget, std::size_t n) const {
    return *reinterpret_cast<T*>(reinterpret_cast<char*>(std::addressof(firstTarget)) +
                                 static_cast<std::ptrdiff_t>(n) * strideBytes);
  }
};

/// Two reals, which one instruction divides.
using RealPair = double __attribute__((vector_size(2 * sizeof(double))));

/// Fills a block with the cells of a column. `convert` makes two numbers of two words.
template <class T, class Convert>
[[gnu::always_inline]] inline void fillInPairs(const Column column, const RowBlock block, T& first,
                                               Convert convert) {
  constexpr std::size_t kWidestOfFourInLoad = 14;
  const std::size_t width = column.strideBits;
  const auto cell = [&](std::uint64_t bits) {
    return column.base + (bits & column.mask) * column.step;
  };
  const auto fillTwo = [&](std::size_t n, std::uint64_t a, std::uint64_t b) {
    const auto numbers = convert(cell(a), cell(b));
    block.target(first, n) = static_cast<T>(numbers[0]);
    block.target(first, n + 1) = static_cast<T>(numbers[1]);
  };
  std::size_t n = 0;
  std::uint64_t bit = block.first * width;
  for (; width <= kWidestOfFourInLoad && n + 4 <= block.count; n += 4, bit += 4 * width) {
    const std::uint64_t bits = column.bitsFrom(bit);
    fillTwo(n, bits, bits >> width);
    fillTwo(n + 2, bits >> 2 * width, bits >> 3 * width);
  }
  for (; n + 2 <= block.count; n += 2, bit += 2 * width)
    fillTwo(n, column.bitsFrom(bit), column.bitsFrom(bit + width));
  if (n < block.count)
    block.target(first, n) = static_cast<T>(convert(cell(column.bitsFrom(bit)), 0)[0]);
}

/// Fills a block of numbers from one column.
template <class T>
  requires std::is_arithmetic_v<T>
void readNumbers(const Column& column, const RowBlock block, T& first) {
  using Word = std::conditional_t<std::integral<T>, std::uint64_t, double>;
  if (column.mask == ~std::uint64_t{0} && column.step == 1 && column.decimals == 0) {
    const std::size_t rowBytes = column.strideBits / 8;
    const char* const words = column.bits + block.first * rowBytes;
    const std::uint64_t base = column.base;
#pragma GCC unroll 4
    for (std::size_t n = 0; n < block.count; ++n)
      block.target(first, n) =
          static_cast<T>(std::bit_cast<Word>(base + loadWord(words + n * rowBytes)));
  } else if (std::integral<T> || column.decimals == 0) {
    fillInPairs(column, block, first, [](std::uint64_t a, std::uint64_t b) {
      return std::array{std::bit_cast<Word>(a), std::bit_cast<Word>(b)};
    });
  } else if (column.hasExceptions()) {
    for (std::size_t n = 0; n < block.count; ++n)
      block.target(first, n) = static_cast<T>(column.real(block.first + n));
  } else if constexpr (!std::integral<T>) {
    if (column.decimals == 1) {
      return fillInPairs(column, block, first, [](std::int64_t a, std::int64_t b) {
        return std::array{static_cast<double>(a), static_cast<double>(b)};
      });
    }
    fillInPairs(column, block, first, [by = column.divisor()](std::int64_t a, std::int64_t b) {
      return RealPair{static_cast<double>(a), static_cast<double>(b)} / by;
    });
  }
}

/// How many numbers a `T` has, if it is nothing else, and otherwise more than any row has.
template <class T>
consteval std::size_t countNumbers() {
  if constexpr (PlainNumber<T>) {
    return 1;
  } else if constexpr (Product<T> && !HostCoded<T, ValueCodec>) {
    return []<class... Part>(std::type_identity<std::tuple<Part...>> /*parts*/) {
      return (countNumbers<std::remove_cvref_t<Part>>() + ... + 0);
    }(std::type_identity<decltype(partsOf(std::declval<T&>()))>());
  } else {
    return std::size_t{1} << 32;
  }
}

/// Reads one row of some arrays of words, left to right.
struct WordCells {
  static constexpr bool kChecksCells = false;

  const char* const* next;
  std::size_t offset;

  std::uint64_t nextUnsigned() { return loadWord(*next++ + offset); }
  std::int64_t nextSigned() { return static_cast<std::int64_t>(nextUnsigned()); }
  double nextReal() { return std::bit_cast<double>(nextUnsigned()); }
};

/// Fills a block of `T`s from unpacked columns, which need no loop of their own. False if some
/// column is packed.
template <class T, std::size_t kWidth = countNumbers<T>()>
[[gnu::flatten]] bool readWords(const Column* columns, const RowBlock block, T& first) {
  static constexpr std::array<char, RowBlock::kMostRows * kWordBytes> kZeros{};
  std::array<const char*, kWidth> words{};
#pragma GCC unroll 16
  for (std::size_t n = 0; n < kWidth; ++n) {
    const bool isZero = columns[n].isZero() && block.count <= RowBlock::kMostRows;
    if (!isZero && !columns[n].isWords()) return false;
    words[n] = isZero ? kZeros.data() : columns[n].bits + block.first * kWordBytes;
  }
  for (std::size_t n = 0; n < block.count; ++n) {
    WordCells cells{words.data(), n * kWordBytes};
    readValue(cells, block.target(first, n)).IgnoreError();
  }
  return true;
}

/// Fills a block of `T`s, from `first` on, and moves `columns` past the columns of `T`.
template <class T>
absl::Status readBlock(const Column*& columns, const RowBlock& block, T& first) {
  absl::Status status;
  if constexpr (countNumbers<T>() > 1 && countNumbers<T>() <= 16) {
    if (readWords(columns, block, first)) {
      columns += countNumbers<T>();
      return status;
    }
  }
  if constexpr (PlainNumber<T>) {
    readNumbers(*columns++, block, first);
  } else if constexpr (Product<T> && !HostCoded<T, ValueCodec>) {
    std::apply(
        [&](auto&... part) {
          static_cast<void>(((status = readBlock(columns, block, part)).ok() && ...));
        },
        partsOf(first));
  } else {
    for (std::size_t n = 0; n < block.count; ++n) {
      ColumnCells cells(columns, block.first + n);
      RANGELINE_DETAIL_TRY(readValue(cells, block.target(first, n)));
    }
    columns += columnKindsOf<T>().size();
  }
  return status;
}

}  // namespace rangeline::detail
