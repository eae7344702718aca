#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/sample.hpp"
#include "rangeline/engine/format/current_row.hpp"
#include "rangeline/engine/format/page.hpp"
#include "rangeline/engine/format/page_format.hpp"
#include "rangeline/engine/journal/redaction.hpp"
#include "rangeline/engine/legacy/old_entries.hpp"
#include "rangeline/engine/maintenance/journal_check.hpp"
#include "rangeline/engine/read/tail_runs.hpp"
#include "rangeline/engine/table/commit.hpp"
#include "rangeline/engine/tail/tail_writer.hpp"
#include "rangeline/rows/row_buffer.hpp"
#include "support/old_formats.hpp"

// Single entries of a store, each given to its decoder alone.

namespace rangeline::fuzz {

inline const detail::Table& sampleTable() {
  return detail::engineOf(*detail::tableOf(sample().ticks)).table();
}

/// Calls `add(key, value)` for the sample's entries in one space, without its prefix.
void forEachEntryOf(const detail::KeySpace& space, const auto& add) {
  for (const auto& [key, value] : sampleEntries()) {
    if (key.starts_with(space.prefix())) add(key.substr(space.prefix().size()), *value);
  }
}

/// Touches every key and cell.
inline std::string encodeRows(const detail::StoredIndex& index, const detail::Run& rows) {
  std::string bytes;
  detail::KeyBytes room;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    detail::appendSized(bytes, rows.keyOf(row, room));
    detail::appendEncodedRow(bytes, index.kinds, rows.columns, row);
  }
  return bytes;
}

/// Uses a page as readers and the sealer do.
inline void usePage(const detail::StoredIndex& index, const detail::Page& page) {
  // A few bytes can stand for 65,536 equal rows.
  const detail::Run rows =
      detail::Run(page.rows()).take(std::min<std::size_t>(page.rows().size(), 256));
  if (rows.empty()) return;
  detail::KeyBytes room;
  for (detail::Run rest = rows; !rest.empty(); rest.take(rest.rowsOfFirstKey())) {
    require(lowerBound(page.rows(), detail::Edge{rest.keyOf(rest.begin, room)}) == rest.begin,
            "a page finds its keys");
  }
  if (index.layouts != nullptr) {
    const detail::TotalsPlan plan{{{detail::ColumnKind::kReal, 3, true}}, {detail::Total()}, {}};
    requireOk(detail::startAggregation(plan, nullptr, false, detail::kUnlimited)
                  ->add(rows, nullptr, nullptr));
  }

  const detail::RowBuffer buffer(index.kinds, rows, 0);
  detail::RowBuffer::Room bufferRoom;
  const detail::Run unpacked = buffer.rows(index.kinds, bufferRoom);
  // Decimals beyond 2^53, which no writer makes, round differently when unpacked in lanes.
  const auto mayRound = [](const detail::Column& column) { return column.decimals != 0; };
  require(encodeRows(index, unpacked) == encodeRows(index, rows) ||
              std::any_of(rows.columns, rows.columns + index.kinds.size(), mayRound),
          "unpacking keeps rows");
  const std::string key(rows.keyOf(rows.end - 1, room));
  const auto again = detail::Page::parse(index, index.space.storeKey(key + '\1'),
                                         detail::PageEncoder().encode(index, key, {}, unpacked));
  requireOk(again.status());
  require(encodeRows(index, (*again)->rows()) == encodeRows(index, unpacked), "packing keeps rows");
}

/// The input is a choice of index, the entry's key after its length, and its bytes.
inline bool runEntry(std::string_view input, bool isOld) {
  const auto& indexes = sampleTable().indexes;
  const detail::StoredIndex& index = indexes[takeChoice(input, indexes.size())];
  detail::ByteReader in(input);
  const std::string storeKey = index.space.storeKey(in.sized());
  if (in.rest().starts_with(detail::PageHeader::kMagic) == isOld) return false;
  const auto page = detail::readPage(index, storeKey, in.rest());
  if (page.ok()) usePage(index, **page);
  return page.ok();
}

inline bool runPage(std::string_view input) { return runEntry(input, /*isOld=*/false); }
inline bool runOldEntry(std::string_view input) { return runEntry(input, /*isOld=*/true); }

inline std::string entrySeed(const detail::StoredIndex& index, std::string_view key,
                             std::string_view bytes) {
  std::string seed = choosing(index.tail, "");
  detail::appendSized(seed, key);
  return seed.append(bytes);
}

/// Calls `add(index, page, key, bytes)` for each page of the sample, and for each that has several
/// keys, again with keys that are numbers.
void forEachPage(const auto& add) {
  for (const detail::StoredIndex& index : sampleTable().indexes) {
    const auto parseAndAdd = [&](std::string_view key, std::string_view bytes) {
      detail::PagePtr page = detail::Page::parse(index, index.space.storeKey(key), bytes).value();
      add(index, *page, key, bytes);
      return page;
    };
    forEachEntryOf(index.space, [&](std::string_view key, std::string_view bytes) {
      const detail::PagePtr page = parseAndAdd(key, bytes);
      detail::Run rows = page->rows();
      if (rows.keys == nullptr) return;
      std::vector<std::uint64_t> numbers(rows.size());
      std::iota(numbers.begin(), numbers.end(), 0x1234);
      const detail::KeyColumn keys{detail::Column::strided(numbers.data(), 1, 0, nullptr), 4};
      rows.keys = &keys;
      detail::KeyBytes room;
      const std::string last(keys.at(rows.end - 1, room));
      parseAndAdd(last + '\1', detail::PageEncoder().encode(index, last, {}, rows));
    });
  }
}

inline Seeds pageSeeds() {
  Seeds seeds;
  forEachPage([&](const detail::StoredIndex& index, const detail::Page& /*page*/,
                  std::string_view key,
                  std::string_view bytes) { seeds.push_back(entrySeed(index, key, bytes)); });
  return seeds;
}

/// What formats 1 and 2 have for a row of the point index or of a secondary one.
inline std::string oldEntryOf(const detail::StoredIndex& index, const detail::Run& rows,
                              std::size_t row) {
  if (index.layouts == nullptr) return testing::oldSecondaryEntry(rows.values()->word(row));
  const std::uint64_t layout = index.layouts->current();
  std::string value;
  detail::appendEncodedRow(value, index.layouts->valueKinds(layout), rows.values(), row);
  return testing::oldPointEntry(layout, rows.columns[detail::kSequenceColumn].word(row), value);
}

/// What they have for a page of a range index.
inline std::string oldChunkOf(const detail::StoredIndex& index, const detail::Page& page) {
  const detail::Run& rows = page.rows();
  testing::OldChunk chunk{index.layouts->current(), page.lastKey().size(), page.low()};
  if (rows.keys == nullptr && rows.totals != nullptr) chunk.totals = rows.totals->encoded;
  detail::KeyBytes room;
  for (detail::Run rest = rows; !rest.empty() && rest.rowsOfFirstKey() < rest.size();) {
    const detail::Run key = rest.take(rest.rowsOfFirstKey());
    chunk.packedKeys.push_back({std::string(key.keyOf(key.begin, room)), key.size()});
  }
  return chunk.encode(index.kinds, rows);
}

inline Seeds oldEntrySeeds() {
  Seeds seeds;
  forEachPage([&](const detail::StoredIndex& index, const detail::Page& page, std::string_view key,
                  std::string_view /*bytes*/) {
    if (index.isHistory()) return seeds.push_back(entrySeed(index, key, oldChunkOf(index, page)));
    detail::KeyBytes room;
    for (std::size_t row = 0; row < page.rows().end; ++row)
      seeds.push_back(
          entrySeed(index, page.rows().keyOf(row, room), oldEntryOf(index, page.rows(), row)));
  });
  return seeds;
}

/// The sample's changelog has kept all of it.
inline const std::vector<detail::JournalEntry>& sampleJournal() {
  static const std::vector<detail::JournalEntry> kEntries = [] {
    std::vector<detail::JournalEntry> entries;
    forEachEntryOf({1, detail::kJournalPart},
                   [&](std::string_view /*key*/, std::string_view bytes) {
                     entries.push_back(detail::JournalEntry::parse(bytes).value());
                   });
    return entries;
  }();
  return kEntries;
}

inline bool replayEntry(std::string_view bytes) {
  const absl::StatusOr<detail::JournalEntry> entry = detail::JournalEntry::parse(bytes);
  if (!entry.ok()) return false;
  const detail::Table& table = sampleTable();
  detail::hasWholeRecords(*entry, table.layouts);
  const std::array purged{encoded(KeyCodec<std::string>(), "a")};
  const detail::Schema schema{.id = 1};
  const std::string key = schema.space(detail::kJournalPart).storeKey(detail::journalKey(0));
  const auto store = InMemoryStore::create();
  requireOk(store->write({{key, std::string(bytes)}}));
  if (detail::redactKeys(*store, schema, 0, purged).ok())
    requireOk(detail::JournalEntry::parse(**store->snapshot()->get(key)).status());

  detail::Cow<detail::TableState> state = detail::TableState::empty(table);
  detail::TailWriter writer(table);
  // What the entry seals, moves or removes is then there to be found.
  for (const detail::JournalEntry& earlier : sampleJournal()) {
    if (earlier.sequenceBefore >= entry->sequenceBefore) break;
    requireOk(writer.apply(earlier, state.edit()));
  }
  state.edit().commitPoint.sequence = entry->sequenceBefore;
  if (!writer.apply(*entry, state.edit()).ok()) return false;
  for (const detail::Tail& tail : state->tails) {
    const detail::Span all;
    detail::TailRuns runs(tail, detail::kUnlimited);
    runs.start(all);
    std::size_t rows = 0;
    for (runs.refill(); !runs.run().empty(); runs.refill()) {
      const detail::Run run = runs.run().take(runs.run().size());
      encodeRows(tail.index(), run);
      rows += run.size();
    }
    require(rows == tail.leaves().rowCount(), "a tail gives back each of its rows");
  }
  return true;
}

inline bool readCheckpoint(std::string_view bytes) { return detail::Checkpoint::parse(bytes).ok(); }

/// A logged record holds the previous value in this form.
inline bool readCurrentRow(std::string_view bytes) {
  detail::CurrentRow row;
  return row.parse(sampleTable().layouts, bytes).ok() &&
         !encodeRows(sampleTable().point(), row.run("")).empty();
}

inline bool runJournal(std::string_view input) {
  constexpr std::array kReaders{readCheckpoint, replayEntry, readCurrentRow};
  const auto read = kReaders[takeChoice(input, kReaders.size())];
  return read(input);
}

inline Seeds journalSeeds() {
  Seeds seeds;
  // The first two choices are the numbers of the parts that they are from.
  for (const std::uint64_t part : {detail::kCheckpointPart, detail::kJournalPart}) {
    forEachEntryOf({1, part}, [&](std::string_view key, std::string_view bytes) {
      if (key != "tier" && key != "timelines") seeds.push_back(choosing(part, bytes));
    });
  }
  bool hasMoves = false;
  bool sealsSecondary = false;
  for (const detail::JournalEntry& entry : sampleJournal()) {
    sealsSecondary |= entry.sealedTail == sampleTable().secondaries[0].tail;
    entry.forEachRecord([&](std::uint64_t /*sequence*/, const detail::JournalRecord& record) {
      hasMoves |= record.has(detail::JournalRecord::kHasMoves);
      if (!record.previous.empty()) seeds.push_back(choosing(2, record.previous));
    });
  }
  require(hasMoves && sealsSecondary, "the seeds have moves and a named tail");
  return seeds;
}

inline bool runSchema(std::string_view input) {
  const absl::StatusOr<detail::Schema> schema = detail::decodeSchema(input);
  if (!schema.ok()) return false;
  require(detail::decodeSchema(detail::encodeSchema(*schema)).value() == *schema,
          "a schema survives its encoding");
  for (const detail::SchemaIndex& index : schema->indexes) detail::describe(index.spec);

  // A row of zeros in each layout, read as the current one with its stored defaults.
  const detail::TableFormat table(*schema, schema->spec(), detail::Table::kUsualPageRows);
  const detail::RowLayouts& layouts = table.layouts;
  for (std::uint64_t layout = 0; layouts.has(layout); ++layout) {
    detail::Columns columns(layouts.rowKinds(layout, false).size());
    detail::WidenedCells widened;
    if (!layouts.upgrade(layout, columns, 1, widened).ok()) continue;
    std::string row;
    detail::appendEncodedRow(row, layouts.rowKinds(layouts.current(), false), columns.data(), 0);
  }
  return true;
}

inline Seeds schemaSeeds() {
  Seeds seeds;
  forEachEntryOf(detail::catalogSpace(), [&](std::string_view key, std::string_view bytes) {
    if (!key.empty()) seeds.emplace_back(bytes);
  });
  return seeds;
}

}  // namespace rangeline::fuzz
