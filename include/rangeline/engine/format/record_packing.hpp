#pragma once

// The records of a journal entry, packed by column as a page's rows are. They then take about a
// fifth of the room, and a store that rewrites what it holds has that much less to rewrite.
// docs/file-format.md gives the bytes.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/engine/format/column_packing.hpp"
#include "rangeline/engine/format/journal_record.hpp"

namespace rangeline::detail {

/// The most records that are packed together, and the most bytes that they take unpacked.
inline constexpr std::size_t kMostPackedRecords = 2048;
inline constexpr std::size_t kMostPackedBytes = std::size_t{1} << 20;

/// The columns of a packed record. The effects come first, since they end with a range value whose
/// bits its field can then share.
struct RecordColumns {
  enum : std::size_t { kEffects, kFlags = 2, kKey, kPrevious = 5, kOrigin, kFirstValue };

  static ColumnKinds kinds(std::span<const ColumnKind> valueKinds) {
    using enum ColumnKind;
    ColumnKinds all{kUnsigned, kBytes, kUnsigned, kUnsigned, kBytes, kBytes, kBytes};
    for (const ColumnKind kind : valueKinds) all.push_back(kind);
    return all;
  }

  // A key, and the effects, each take two cells: their last 7 bytes as a big-endian number after a
  // 1 bit, and the bytes before those. Encoded numbers then pack as numbers.

  [[gnu::always_inline]] static void split(std::string_view bytes, const char* heap,
                                           std::uint64_t* cells) {
    const std::size_t size = std::min(bytes.size(), kWordBytes - 1);
    const std::size_t loaded = std::min(bytes.size(), kWordBytes);
    const std::uint64_t word = leadingWord({bytes.data() + bytes.size() - loaded, loaded});
    const std::uint64_t marker = std::uint64_t{1} << (8 * size);
    cells[0] = size == 0 ? marker : marker | (word >> (64 - 8 * loaded) & (marker - 1));
    cells[1] = bytesCell(static_cast<std::size_t>(bytes.data() - heap), bytes.size() - size);
  }

  static void join(const Column* columns, std::size_t row, std::string& bytes) {
    const std::uint64_t number = columns[0].word(row);
    bytes = columns[1].bytes(row);
    if (number > 0xff) appendBigEndian(bytes, number, (std::bit_width(number) - 1) / 8);
  }
};

/// Packs records whose rows have the given columns. Reuses its buffers from one entry to the next.
class RecordPacker {
 public:
  explicit RecordPacker(std::span<const ColumnKind> valueKinds)
      : kinds_(RecordColumns::kinds(valueKinds)) {}

  /// Whether packing so many records of so many bytes pays. A few do not make up for the columns'
  /// headers, and long ones are mostly strings.
  static bool suits(std::uint64_t count, std::size_t bytes) {
    return count >= 64 && bytes <= 512 * count;
  }

  /// Appends `count` records, which must be whole and within the limits above.
  void append(std::string& out, std::string_view records, std::size_t count) {
    const std::size_t width = kinds_.size();
    const std::span<const ColumnKind> valueKinds =
        std::span(kinds_).subspan(RecordColumns::kFirstValue);
    appendVarint(out, valueKinds.size());
    for (const ColumnKind kind : valueKinds) appendByte(out, static_cast<unsigned>(kind));

    cells_.resize(std::max(cells_.size(), count * width));
    const Variety variety = readCells(records, count, valueKinds);
    std::vector<Column> columns;
    columns.reserve(width);
    for (std::size_t index = 0; index < width; ++index)
      columns.push_back(Column::strided(cells_.data(), width, index, records.data()));
    const auto makeConstant = [&](std::size_t index) {
      columns[index] = {.base = cells_[index], .heap = records.data()};
    };
    if (!variety.inEffects) makeConstant(RecordColumns::kEffects + 1);
    if (!variety.inKeys) makeConstant(RecordColumns::kKey + 1);
    if (!variety.isLogged) columns[RecordColumns::kPrevious] = columns[RecordColumns::kOrigin] = {};
    packer_.append(out, kinds_, {{}, columns.data(), 0, count});
    out.append(kWordBytes, '\0');
  }

 private:
  /// Which of the bytes columns may differ between the records. Mostly none does.
  struct Variety {
    bool inEffects = false;
    bool inKeys = false;
    bool isLogged = false;
  };

  /// Fills `cells_`.
  [[gnu::flatten]] Variety readCells(std::string_view records, std::size_t count,
                                     std::span<const ColumnKind> valueKinds) {
    const std::size_t width = kinds_.size();
    const char* const heap = records.data();
    const auto cellOf = [&](std::string_view bytes) {
      return bytes.empty() ? 0
                           : bytesCell(static_cast<std::size_t>(bytes.data() - heap), bytes.size());
    };
    const auto differsFromFirst = [&](const std::uint64_t* cells, std::size_t index) {
      // The first bytes of a key or of the effects are followed by 7 more.
      const std::uint64_t first = cells_[index];
      const auto size = static_cast<std::uint32_t>(first);
      if (size != static_cast<std::uint32_t>(cells[index]) || size >= kWordBytes) return true;
      return size > 0 && (loadWord(heap + (first >> kCellLengthBits)) ^
                          loadWord(heap + (cells[index] >> kCellLengthBits)))
                                 << (64 - 8 * size) !=
                             0;
    };
    Variety variety;
    ByteReader in(records);
    std::uint64_t* cells = cells_.data();
    for (std::size_t n = 0; n < count; ++n, cells += width) {
      const JournalRecord record = JournalRecord::read(in);
      if (record.has(JournalRecord::kHasValue)) {
        ByteReader row(record.row);
        readEncodedRow(row, valueKinds, heap, cells + RecordColumns::kFirstValue);
      } else if (n > 0) {
        std::copy_n(cells - width, width, cells);  // A repeat widens no column.
      } else {
        std::fill_n(cells, width, 0);
      }
      if (record.has(JournalRecord::kHasEffects))
        RecordColumns::split(record.effects, heap, cells + RecordColumns::kEffects);
      cells[RecordColumns::kFlags] = record.flags;

      RecordColumns::split(record.key, heap, cells + RecordColumns::kKey);
      cells[RecordColumns::kPrevious] = cellOf(record.previous);
      cells[RecordColumns::kOrigin] = cellOf(record.origin);
      variety.inEffects |= differsFromFirst(cells, RecordColumns::kEffects + 1);
      variety.inKeys |= differsFromFirst(cells, RecordColumns::kKey + 1);
      variety.isLogged |= record.has(JournalRecord::kIsLogged);
    }
    return variety;
  }

  ColumnKinds kinds_;
  ColumnPacker packer_;
  std::vector<std::uint64_t> cells_;  ///< row after row
};

/// The `count` records that `RecordPacker` appended, as they were. Bad bytes fail `in`.
inline std::string unpackRecords(ByteReader& in, std::uint64_t count) {
  ColumnKinds valueKinds;
  for (const char kind : in.sized()) {
    valueKinds.push_back(static_cast<ColumnKind>(kind));
    if (valueKinds.back() > ColumnKind::kPresence) in.fail();
  }
  if (count == 0 || count > kMostPackedRecords || in.rest().size() < kWordBytes) in.fail();
  if (!in.ok()) return {};
  in = ByteReader(in.rest().substr(0, in.rest().size() - kWordBytes));  // The last word is padding.
  std::vector<Column> columns;
  ColumnUnpacker unpacker(in, count);
  for (const ColumnKind kind : RecordColumns::kinds(valueKinds))
    columns.push_back(unpacker.next(kind));
  if (!in.finished()) in.fail();

  std::string records;
  std::string key;
  std::string row;
  std::string effects;
  for (std::size_t n = 0; n < count && in.ok(); ++n) {
    RecordColumns::join(&columns[RecordColumns::kKey], n, key);
    RecordColumns::join(&columns[RecordColumns::kEffects], n, effects);
    row.clear();
    appendEncodedRow(row, valueKinds, columns.data() + RecordColumns::kFirstValue, n);
    JournalRecord{static_cast<std::uint8_t>(columns[RecordColumns::kFlags].word(n)),
                  key,
                  row,
                  effects,
                  columns[RecordColumns::kPrevious].bytes(n),
                  columns[RecordColumns::kOrigin].bytes(n)}
        .appendTo(records);
    if (records.size() > kMostPackedBytes) in.fail();
  }
  return records;
}

}  // namespace rangeline::detail
