#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "fuzz/sample.hpp"
#include "rangeline/engine/format/chunk_encoder.hpp"
#include "rangeline/engine/journal/redaction.hpp"
#include "rangeline/engine/maintenance/journal_check.hpp"
#include "rangeline/engine/table/commit.hpp"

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

/// Touches every cell, in the current layout.
inline std::string encodeRows(const detail::Run& rows, bool hasIds) {
  const detail::RowLayouts& layouts = sampleTable().layouts;
  std::string bytes;
  for (std::size_t row = rows.begin; row < rows.end; ++row)
    detail::appendEncodedRow(bytes, layouts.rowKinds(layouts.current(), hasIds), rows.columns, row);
  return bytes;
}

/// The input is whether the index has ids, the chunk's key after its length, and its bytes.
inline bool runChunk(std::string_view input) {
  const detail::RowLayouts& layouts = sampleTable().layouts;
  const bool hasIds = takeChoice(input, 2) == 1;
  detail::ByteReader in(input);
  const std::string_view key = in.sized();
  const detail::KeySpace& space = sampleTable().ranges[0].space;
  const auto chunk = detail::Chunk::parse(space.storeKey(key), in.rest(), layouts, hasIds);
  if (!chunk.ok()) return false;
  for (std::size_t n = 0; n < (*chunk)->keyCount(); ++n)
    require((*chunk)->keysBefore((*chunk)->keyAt(n)) == n, "a chunk finds its keys");
  // A few bytes can stand for 65,536 equal rows.
  detail::Run rows = (*chunk)->rowsAt((*chunk)->keyCount() / 2);
  rows = rows.take(std::min<std::size_t>(rows.size(), 256));
  if (rows.empty()) return true;
  const detail::TotalsPlan plan{{{detail::ColumnKind::kReal, 3, true}}, {detail::Total()}, {}};
  requireOk(detail::startAggregation(plan, nullptr, false, detail::kUnlimited)
                ->add(rows, nullptr, nullptr));

  const std::string packed = detail::ChunkEncoder().encode(
      {.layout = layouts.current()}, layouts.rowKinds(layouts.current(), hasIds), {&rows, 1});
  const auto again = detail::Chunk::parse(space.storeKey("\1"), packed, layouts, hasIds);
  requireOk(again.status());
  require(encodeRows((*again)->rowsAt(0), hasIds) == encodeRows(rows, hasIds),
          "packing keeps rows");
  return true;
}

inline Seeds chunkSeeds() {
  Seeds seeds;
  for (const detail::StoredIndex& index : sampleTable().ranges) {
    forEachEntryOf(index.space, [&](std::string_view key, std::string_view bytes) {
      detail::appendSized(seeds.emplace_back(choosing(index.replacement.hasIds() ? 1 : 0, "")),
                          key);
      seeds.back().append(bytes);
    });
  }
  return seeds;
}

inline bool replayEntry(std::string_view bytes) {
  const absl::StatusOr<detail::JournalEntry> entry = detail::JournalEntry::parse(bytes);
  if (!entry.ok()) return false;
  const detail::Table& table = sampleTable();
  detail::hasWholeRecords(*entry, table.layouts);
  const std::array purged{encoded(KeyCodec<std::string>(), "a")};
  if (const auto redacted = detail::redactEntry(bytes, purged); redacted.ok())
    requireOk(detail::JournalEntry::parse(*redacted).status());

  detail::TableState state;
  state.commitPoint.sequence = entry->sequenceBefore;
  if (!detail::TailWriter(table, 16).apply(*entry, state).ok()) return false;
  detail::CowMap<detail::Cow<detail::KeyTail>>::Iterator key(state.tail);
  for (key.seek(""); key.valid(); key.next()) {
    for (const detail::StoredIndex& index : table.ranges) {
      detail::Columns columns(index.width);
      encodeRows(key.value()->history(index.slot).rows(key.key(), columns),
                 index.replacement.hasIds());
    }
  }
  return true;
}

inline bool readCheckpoint(std::string_view bytes) { return detail::Checkpoint::parse(bytes).ok(); }

inline bool readPointEntry(std::string_view bytes) {
  detail::LatestRow row;
  return row.parse(bytes, sampleTable().layouts).ok() && !encodeRows(row.run(""), false).empty();
}

/// The choice is the number of the part that the entry is from.
inline bool runJournal(std::string_view input) {
  constexpr std::array kReaders{readCheckpoint, replayEntry, readPointEntry};
  const auto read = kReaders[takeChoice(input, kReaders.size())];
  return read(input);
}

inline Seeds journalSeeds() {
  Seeds seeds;
  for (std::uint64_t part = 0; part <= detail::kPointPart; ++part) {
    forEachEntryOf({1, part}, [&](std::string_view key, std::string_view bytes) {
      if (key != "tier" && key != "timelines") seeds.push_back(choosing(part, bytes));
    });
  }
  return seeds;
}

inline bool runSchema(std::string_view input) {
  const absl::StatusOr<detail::Schema> schema = detail::decodeSchema(input);
  if (!schema.ok()) return false;
  require(detail::decodeSchema(detail::encodeSchema(*schema)).value() == *schema,
          "a schema survives its encoding");
  for (const detail::SchemaIndex& index : schema->indexes) detail::describe(index.spec);

  // A row of zeros in each layout, read as the current one with its stored defaults.
  const detail::TableFormat table(*schema, schema->spec());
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
