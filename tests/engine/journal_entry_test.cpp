#include "rangeline/engine/format/journal_entry.hpp"

#include <doctest/doctest.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <string>

#include "support/noise.hpp"
#include "support/status.hpp"

namespace rangeline::testing::journal_entry_test {
namespace {

using detail::ColumnKind;
using detail::JournalEntry;
using detail::JournalRecord;

const detail::ColumnKinds kKinds = {ColumnKind::kSigned, ColumnKind::kBytes, ColumnKind::kReal};

std::string rowOf(std::int64_t number, const std::string& text, double real) {
  std::string row;
  detail::appendVarint(row, detail::zigzag(number));
  detail::appendSized(row, text);
  detail::appendLittleEndian(row, std::bit_cast<std::uint64_t>(real));
  return row;
}

std::string packed(const std::string& records, std::uint64_t count) {
  detail::RecordPacker packer(kKinds);
  return JournalEntry{.layout = 3, .recordCount = count, .records = records}.encode(packer);
}

/// Records with any flags, and with parts of every short length, which often start or end in zeros.
std::string randomRecords(std::uint64_t seed, std::uint64_t count) {
  std::mt19937_64 random(seed);
  const auto bytes = [&] {
    const std::size_t size = random() % (1 + seed % 20);
    return random() % 4 == 0 ? std::string(size, '\0') : noiseOf(random() % 8, size);
  };
  std::string records;
  for (std::uint64_t n = 0; n < count; ++n) {
    const auto flags = static_cast<unsigned>(random() % (seed % 2 == 0 ? 256 : 8));
    const double real = random() % 200 == 0 ? std::numeric_limits<double>::quiet_NaN()
                                            : static_cast<double>(random() % 1000) / 100;
    const std::string row = rowOf(static_cast<std::int64_t>(random() >> seed % 64), bytes(), real);
    JournalRecord{flags, bytes(), row, bytes(), bytes(), bytes()}.appendTo(records);
  }
  return records;
}

TEST_CASE("packed records come back byte for byte") {
  for (std::uint64_t seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    const std::uint64_t count = 1 + seed * 37 % 150;
    const std::string records = randomRecords(seed, count);
    const std::string bytes = packed(records, count);
    const JournalEntry entry = valueOf(JournalEntry::parse(bytes));
    CHECK(entry.layout == 3);
    CHECK(entry.recordCount == count);
    REQUIRE(entry.records == records);
    CHECK(entry.plainBytes() == entry.encode().size());
  }
}

TEST_CASE("an entry keeps the tail that it names, even the first") {
  for (const std::optional<std::uint64_t> tail : {std::optional<std::uint64_t>(), {0}, {300}}) {
    const std::string bytes = JournalEntry{.sealed = "\1a\1b", .sealedTail = tail}.encode();
    const JournalEntry entry = valueOf(JournalEntry::parse(bytes));
    CHECK(entry.sealed == "\1a\1b");
    CHECK(entry.sealedTail == tail);
  }
}

TEST_CASE("the usual records pack to under a fifth") {
  std::string records;
  for (std::int64_t n = 0; n < 1000; ++n) {
    const std::int64_t time = 1'700'000'000'000 + n;
    std::string key;
    detail::appendBigEndian(key, detail::kSignBit + n * 7919 % 10'000);
    std::string effects("\0\10", 2);
    detail::appendBigEndian(effects, detail::kSignBit + time);
    const std::string row = rowOf(time, "London", static_cast<double>(n * 31 % 500) / 100);
    JournalRecord{JournalRecord::kHasValue, key, row, effects}.appendTo(records);
  }
  CHECK(packed(records, 1000).size() < records.size() / 5);
}

TEST_CASE("a packed entry that is cut short, or runs on, is damaged") {
  const std::string bytes = packed(randomRecords(10, 20), 20);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    CHECK_ERROR(JournalEntry::parse(bytes.substr(0, size)), kDataLoss, "journal");
  CHECK_ERROR(JournalEntry::parse(bytes + "x"), kDataLoss, "journal");
}

}  // namespace
}  // namespace rangeline::testing::journal_entry_test
