#include "rangeline/engine/format/column_packing.hpp"

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/codec/detail/block_decoding.hpp"

namespace rangeline::detail::column_packing_test {
namespace {

using Cells = std::vector<std::uint64_t>;
using enum ColumnKind;

constexpr std::uint64_t kAllOnes = ~std::uint64_t{0};

std::string pack(ColumnKind kind, const Column& column, std::size_t rows) {
  std::string bytes;
  ColumnPacker().append(bytes, kind, column, 0, rows);
  return bytes;
}

/// Requires that the cells come back bit for bit, by every way of reading them, and returns their
/// packed size.
std::size_t roundTrip(ColumnKind kind, const Cells& cells) {
  const std::string bytes = pack(kind, Column::strided(cells.data(), 1, 0, nullptr), cells.size());
  const std::string padded = bytes + std::string(kWordBytes, '\xff');

  ByteReader in(std::string_view(padded).substr(0, bytes.size()));
  const Column packed = ColumnUnpacker(in, cells.size()).next(kind);
  REQUIRE(in.finished());
  Cells unpacked;
  for (std::size_t row = 0; row < cells.size(); ++row) unpacked.push_back(packed.cell(row));
  REQUIRE(unpacked == cells);
  REQUIRE(pack(kind, packed, cells.size()) == bytes);
  if (kind == kReal) {
    std::vector<double> block(cells.size());
    readNumbers(packed, {1, cells.size() - 1, sizeof(double)}, block[1]);
    for (std::size_t row = 1; row < cells.size(); ++row)
      unpacked[row] = std::bit_cast<std::uint64_t>(block[row]);
    REQUIRE(unpacked == cells);
  }
  return bytes.size();
}

Cells cellsOf(const std::vector<double>& reals) {
  Cells cells;
  for (const double real : reals) cells.push_back(std::bit_cast<std::uint64_t>(real));
  return cells;
}

TEST_CASE("integers of every width, base and step are packed exactly") {
  std::mt19937_64 random(1);
  for (const ColumnKind kind : {kUnsigned, kSigned}) {
    roundTrip(kind, {0, kAllOnes, kSignBit, kSignBit - 1, 1});
    roundTrip(kind, {0, kAllOnes});
    roundTrip(kind, {kSignBit, kSignBit - 1});
    for (unsigned width = 1; width <= 64; ++width) {
      for (const std::uint64_t step : {1U, 1000U}) {
        const std::uint64_t base = width % 2 == 0 ? random() : kSignBit - 2;
        Cells cells(1 + random() % 40);
        for (std::uint64_t& cell : cells) cell = base + (random() >> (64 - width)) * step;
        roundTrip(kind, cells);
      }
    }
  }
}

TEST_CASE("reals keep their bits, whatever their neighbours") {
  using Limits = std::numeric_limits<double>;
  const std::vector<double> reals = {0.0,
                                     -0.0,
                                     19.99,
                                     -0.001,
                                     1e-9,
                                     1e-10,
                                     0.1 + 0.2,
                                     1.0 / 3,
                                     0x1p52 - 1,
                                     0x1p52,
                                     -0x1p63,
                                     Limits::max(),
                                     Limits::lowest(),
                                     Limits::denorm_min(),
                                     Limits::infinity(),
                                     -Limits::infinity(),
                                     Limits::quiet_NaN(),
                                     -Limits::quiet_NaN(),
                                     Limits::signaling_NaN()};
  for (const double a : reals) {
    for (const double b : reals) {
      roundTrip(kReal, cellsOf({a, b, a}));
      std::vector<double> many(16, a);
      many[0] = many[9] = b;
      many[15] = 2.5;
      roundTrip(kReal, cellsOf(many));
    }
  }
}

/// 128 prices, whose cents take 7 bits and leave 28 numbers over.
std::vector<double> somePrices() {
  std::vector<double> prices(128);
  for (std::size_t row = 0; row < prices.size(); ++row)
    prices[row] = static_cast<double>(1950 + row % 100) / 100;
  return prices;
}

TEST_CASE("an odd real among decimals costs its own 8 bytes, however often it comes") {
  std::vector<double> prices = somePrices();
  const std::size_t plain = roundTrip(kReal, cellsOf(prices));
  for (const double odd : {std::nan(""), -HUGE_VAL, -0.0, 1.0 / 3, 0.1 + 0.2, 1e300}) {
    prices = somePrices();
    prices[127] = odd;
    CHECK(roundTrip(kReal, cellsOf(prices)) == plain + 1 + 8);
    for (std::size_t row = 2; row < 90; ++row) prices[row] = odd;
    CHECK(roundTrip(kReal, cellsOf(prices)) == plain + 1 + 8);
  }
  // Beside an exception, a rare long decimal is one too, and widens no other row.
  prices = somePrices();
  prices[5] = std::nan("");
  prices[6] = 19.123456789;
  CHECK(roundTrip(kReal, cellsOf(prices)) == plain + 1 + 2 * 8);
}

TEST_CASE("a column stays packed with up to one distinct exception in 8 rows") {
  std::vector<double> prices = somePrices();
  for (std::size_t odd = 1; odd <= 17; ++odd) {
    prices[7 * odd] = 1e20 / static_cast<double>(odd);
    const std::size_t size = roundTrip(kReal, cellsOf(prices));
    CHECK((size < 128 + 8 * odd) == (odd <= 16));
  }
}

TEST_CASE("decimals of any width, step and places keep their bits beside exceptions") {
  std::mt19937_64 random(2);
  for (int round = 0; round < 400; ++round) {
    const auto width = 1 + random() % 53;
    const double power = kPowersOfTen[random() % kPowersOfTen.size()];
    const double step = round % 3 == 0 ? 25 : 1;
    std::vector<double> reals(8 + random() % (round % 40 == 0 ? 2000 : 60));
    for (double& real : reals)
      real =
          static_cast<double>(static_cast<std::int64_t>(random()) >> (64 - width)) * step / power;
    Cells cells = cellsOf(reals);
    for (std::size_t odd = 1 + random() % (cells.size() / 8); odd > 0; --odd)
      cells[random() % cells.size()] = random();
    roundTrip(kReal, cells);
  }
}

TEST_CASE("exceptions are read as the file format says, and bad ones fail") {
  using namespace std::string_literals;
  const auto read = [](const std::string& bytes, ColumnKind kind = kReal) {
    const std::string padded = bytes + std::string(kWordBytes, '\0');
    ByteReader in(std::string_view(padded).substr(0, bytes.size()));
    const Column column = ColumnUnpacker(in, 4).next(kind);
    std::vector<double> reals;
    for (std::size_t row = 0; row < 4 && in.finished(); ++row) reals.push_back(column.real(row));
    return reals;
  };
  // One place, 2 bits, base 15, step 5, and the numbers 0, 3, 1 and 2.
  const std::string cells = "\x02\x1e\x05\x9c";
  const std::string two = "\0\0\0\0\0\0\xf0\x7f\0\0\0\0\0\0\xf0\xff"s;
  const std::string form(1, kHasExceptions | 2);
  const std::string good = form + cells + '\2' + two;
  CHECK(read(good) == std::vector<double>{1.5, HUGE_VAL, 2, -HUGE_VAL});

  for (std::size_t kept = 0; kept < good.size(); ++kept) CHECK(read(good.substr(0, kept)).empty());
  CHECK(read(form + cells + '\0').empty());
  CHECK(read(form + cells + '\4' + two + two).empty());
  for (const ColumnKind kind : {kReal, kSigned, kBytes})
    CHECK(read(static_cast<char>(kHasExceptions) + good.substr(1), kind).empty());
  CHECK(read(static_cast<char>(2 * kHasExceptions | 2) + cells).empty());
}

TEST_CASE("constants, even steps and decimals take few bits") {
  Cells minutes;
  std::vector<double> prices;
  for (int row = 0; row < 128; ++row) {
    minutes.push_back(1'700'000'000'000 + 60'000 * static_cast<std::uint64_t>(row));
    prices.push_back((row - 50) / 100.0);
  }
  constexpr std::size_t kMostHeaderBytes = 12;
  constexpr std::size_t kSevenBitsEach = 128 * 7 / 8;
  CHECK(roundTrip(kSigned, Cells(128, 7)) <= kMostHeaderBytes);
  CHECK(roundTrip(kSigned, minutes) <= kMostHeaderBytes + kSevenBitsEach);
  CHECK(roundTrip(kReal, cellsOf(prices)) <= kMostHeaderBytes + kSevenBitsEach);
}

}  // namespace
}  // namespace rangeline::detail::column_packing_test
