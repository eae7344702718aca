#include "rangeline/engine/format/chunk.hpp"
#include <cmath>
#include "rangeline/codec/detail/block_decoding.hpp"

#include <doctest/doctest.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/format/chunk_encoder.hpp"
#include "rangeline/engine/format/column_packing.hpp"
#include "rangeline/engine/format/row_layouts.hpp"
#include "rangeline/engine/tail/history_tail.hpp"
#include "support/status.hpp"

namespace rangeline::detail::chunk_test {
namespace {

using Cells = std::vector<std::uint64_t>;
using enum ColumnKind;

constexpr std::uint64_t kAllOnes = ~std::uint64_t{0};

std::string pack(ColumnKind kind, const Column& column, std::size_t rows) {
  const Run run{{}, &column, 0, rows};
  std::string bytes;
  ColumnPacker().append(bytes, {&run, 1}, 0, kind);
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

const std::vector<FieldSpec>& fields() {
  static const std::vector<FieldSpec> kFields = {{"number", "", {kSigned}, std::string(1, '\0')},
                                                 {"text", "", {kBytes}, std::string(1, '\0')},
                                                 {"added", "", {kUnsigned}, "\7"}};
  return kFields;
}

absl::StatusOr<ChunkPtr> parse(std::string_view chunkKey, std::string_view bytes,
                               const RowLayouts& layouts) {
  return Chunk::parse(KeySpace(1, 3).storeKey(chunkKey), bytes, layouts, false);
}

/// The open chunk of the key "k", with a number and a text in each row. It has a low fence, unless
/// it has packed keys.
struct Sample {
  static constexpr std::string_view kChunkKey = "k\1";

  explicit Sample(std::size_t rows, const std::vector<PackedKey>& packedKeys = {}) {
    using namespace std::string_literals;
    const std::vector<std::string> choices = {"", "\0"s, "a", "a\0\xff"s, std::string(130, 'x')};
    HistoryTail tail;
    for (std::size_t row = 0; row < rows; ++row) {
      std::string value;
      appendVarint(value, zigzag(numberAt(row)));
      appendSized(value, texts.emplace_back(choices[row * 3 % choices.size()]));
      ByteReader in(value);
      tail.append({10 + row, "rest", row + 1}, layouts.valueKinds(0), in, "", {});
    }
    const auto kinds = layouts.rowKinds(0, false);
    Columns columns(kinds.size());
    const Run run = tail.rows("k", columns);
    std::string encoded;
    for (const PackedKey& packed : packedKeys) packed.appendTo(encoded);
    const Fence low = packedKeys.empty() ? Fence({5, "", 1}) : std::nullopt;
    bytes = ChunkEncoder().encode(
        {.keyBytes = 1, .low = low, .packedKeyCount = packedKeys.size(), .packedKeys = encoded},
        kinds, {&run, rows == 0 ? 0U : 1U});
  }

  absl::StatusOr<ChunkPtr> chunk() const { return parse(kChunkKey, bytes, layouts); }

  static std::int64_t numberAt(std::size_t row) { return 3 * static_cast<std::int64_t>(row) - 9; }

  RowLayouts layouts{fields(), {{0, 1}}};
  std::vector<std::string> texts;
  std::string bytes;
};

/// The last has totals.
constexpr std::array<std::size_t, 4> kSizes = {0, 1, 15, 16};

TEST_CASE("a chunk gives back its fence and rows") {
  for (const std::size_t size : kSizes) {
    CAPTURE(size);
    const Sample sample(size);
    const ChunkPtr chunk = testing::valueOf(sample.chunk());
    CHECK(!chunk->covers(PlaceView{5, "", 1}));
    CHECK(chunk->covers(PlaceView{5, "", 2}));
    CHECK(chunk->covers(std::nullopt));
    const Run run = chunk->rows("k");
    REQUIRE(run.size() == size);
    for (std::size_t row = 0; row < size; ++row) {
      CHECK(std::is_eq(compare(run.place(row), {10 + row, "rest", row + 1})));
      CHECK(static_cast<std::int64_t>(run.values()[0].word(row)) == Sample::numberAt(row));
      CHECK(run.values()[1].bytes(row) == sample.texts[row]);
    }
  }
}

TEST_CASE("a chunk gives each packed key its rows, and its own key the rest") {
  const ChunkPtr chunk = testing::valueOf(Sample(16, {{"b", 2}, {"d", 3}}).chunk());
  const auto rowsOf = [&](std::string_view key) {
    const Run run = chunk->rows(key);
    CHECK(run.totals == nullptr);
    return std::pair(run.begin, run.end);
  };
  using Rows = std::pair<std::size_t, std::size_t>;
  CHECK(rowsOf("b") == Rows(0, 2));
  CHECK(rowsOf("d") == Rows(2, 5));
  CHECK(rowsOf("k") == Rows(5, 16));
  for (const std::string_view absent : {"a", "c", "e", "z"}) CHECK(chunk->rows(absent).empty());
}

TEST_CASE("packed keys that are out of order, or have no rows or too many, are DataLoss") {
  const std::vector<std::vector<PackedKey>> cases = {
      {{"b", 1}, {"a", 1}}, {{"a", 1}, {"a", 1}}, {{"k", 1}},
      {{"a", 0}},           {{"a", 4}},           {{"a", 1}, {"b", kAllOnes}}};
  for (const std::vector<PackedKey>& packedKeys : cases)
    CHECK_ERROR(Sample(4, packedKeys).chunk(), kDataLoss, "chunk");
}

TEST_CASE("a chunk of 16 rows stores its totals") {
  const Sample sample(16);
  const ChunkPtr chunk = testing::valueOf(sample.chunk());
  REQUIRE(chunk->rows("k").totals != nullptr);
  ByteReader in(chunk->rows("k").totals->of(0));
  const ColumnTotals totals = ColumnTotals::read(kSigned, in);
  CHECK(in.finished());
  CHECK(totals.count() == 16);
  CHECK(static_cast<std::int64_t>(totals.min()) == -9);
  CHECK(totals.max() == 36);
  CHECK(static_cast<std::int64_t>(totals.integerSum()) == 216);
}

TEST_CASE("stored totals keep a sum that is past 64 bits") {
  for (const ColumnKind kind : {kSigned, kUnsigned}) {
    for (const std::uint64_t cell : {kSignBit, kSignBit - 1, kAllOnes}) {
      ColumnTotals totals(kind);
      for (int row = 0; row < 5; ++row) totals.add(cell);
      std::string bytes;
      totals.appendTo(bytes);
      ByteReader in(bytes);
      const Int128 each = kind == kSigned ? Int128{static_cast<std::int64_t>(cell)} : Int128{cell};
      CHECK((ColumnTotals::read(kind, in).integerSum() == 5 * each));
    }
  }
}

TEST_CASE("a chunk of any size, even an empty one, is read under a later schema") {
  const RowLayouts later(fields(), {{0, 1}, {2, 1}});
  for (const std::size_t size : kSizes) {
    CAPTURE(size);
    const Sample sample(size);
    const ChunkPtr chunk = testing::valueOf(parse(Sample::kChunkKey, sample.bytes, later));
    const Run run = chunk->rows("k");
    REQUIRE(run.size() == size);
    CHECK(run.totals == nullptr);
    for (std::size_t row = 0; row < size; ++row) {
      CHECK(run.values()[0].word(row) == 7);
      CHECK(run.values()[1].bytes(row) == sample.texts[row]);
    }
  }
}

TEST_CASE("a chunk that is cut short, too long or under a bad key is DataLoss") {
  for (const std::size_t size : kSizes) {
    const Sample sample(size);
    const auto load = [&](std::string_view key, const std::string& bytes) {
      return parse(key, bytes, sample.layouts);
    };
    for (std::size_t kept = 0; kept < sample.bytes.size(); ++kept)
      CHECK_ERROR(load(Sample::kChunkKey, sample.bytes.substr(0, kept)), kDataLoss, "chunk");
    CHECK_ERROR(load(Sample::kChunkKey, sample.bytes + '\0'), kDataLoss, "chunk");
    for (const std::string_view key : {"", "k", "k\2", "k\1\1"})
      CHECK_ERROR(load(key, sample.bytes), kDataLoss, "chunk");
  }
}

TEST_CASE("a chunk with a fence that no place follows is DataLoss") {
  const RowLayouts layouts(fields(), {{0, 1}});
  const auto load = [&](const Fence& low, const Fence& high) {
    std::string key = "k";
    appendChunkKey(key, "", high);
    const std::string bytes =
        ChunkEncoder().encode({.keyBytes = 1, .low = low}, layouts.rowKinds(0, false), {});
    return parse(key, bytes, layouts);
  };
  CHECK_OK(load(PlaceView{1, "", kLastSequence}, PlaceView{2, "", kLastSequence}));
  CHECK_ERROR(load({}, PlaceView{2, "", kAllOnes}), kDataLoss, "chunk");
  CHECK_ERROR(load(PlaceView{1, "", kAllOnes}, {}), kDataLoss, "chunk");
}

/// Whether `bytes` are in the one allocation that holds all of the chunk.
bool liesWithin(std::string_view bytes, const Chunk& chunk) {
  const auto offset =
      reinterpret_cast<std::uintptr_t>(bytes.data()) - reinterpret_cast<std::uintptr_t>(&chunk);
  return offset <= chunk.memoryBytes() && bytes.size() <= chunk.memoryBytes() - offset;
}

// The store's checksums find a changed value. A chunk has only to keep its reads within itself.
TEST_CASE("a chunk with a flipped bit is DataLoss, or points only at its own bytes") {
  for (const Sample& sample : {Sample(0), Sample(1), Sample(16), Sample(6, {{"a", 2}, {"b", 3}})}) {
    for (std::size_t bit = 0; bit < 8 * sample.bytes.size(); ++bit) {
      std::string bytes = sample.bytes;
      bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << (bit % 8)));
      const absl::StatusOr<ChunkPtr> parsed = parse(Sample::kChunkKey, bytes, sample.layouts);
      REQUIRE((parsed.ok() || absl::IsDataLoss(parsed.status())));
      for (std::size_t n = 0; parsed.ok() && n < (*parsed)->keyCount(); ++n) {
        const Run run = (*parsed)->rowsAt(n);
        for (std::size_t row = run.begin; row < run.end; ++row) {
          REQUIRE(liesWithin(placeOf(run.columns, row).rest, **parsed));
          REQUIRE(liesWithin(run.values()[1].bytes(row), **parsed));
        }
      }
    }
  }
}

}  // namespace
}  // namespace rangeline::detail::chunk_test
