#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>

#include "rangeline/engine/boundary/record_origin.hpp"
#include "rangeline/engine/format/current_row.hpp"
#include "rangeline/engine/table/stored_mirror.hpp"

namespace rangeline::detail {

inline bool hasWholeRecords(const JournalEntry& entry, const RowLayouts& layouts) {
  if (!layouts.has(entry.layout)) return false;
  Columns columns(layouts.valueKinds(entry.layout).size());
  CurrentRow previous;
  bool allParse = true;
  const bool isWhole = entry.forEachRecord([&](std::uint64_t, const JournalRecord& record) {
    ByteReader row(record.row);
    if (record.has(JournalRecord::kHasValue))
      holdEncodedRow(row, layouts.valueKinds(entry.layout), columns.data());
    allParse = allParse && row.finished() &&
               (record.origin.empty() || RecordOrigin::parse(record.origin)) &&
               (record.previous.empty() || record.has(JournalRecord::kIsRedacted) ||
                previous.parse(layouts, record.previous).ok());
  });
  return isWhole && allParse;
}

/// Checks that the kept entries, the changelog's among them, are whole and leave no gap up to the
/// last.
inline absl::Status checkJournal(const StoredMirror& mirror) {
  const auto fault = [](std::uint64_t number) {
    return damaged(fmt::format("entry {} of the journal", number));
  };
  const KeySpace space = mirror.schema.space(kJournalPart);
  SpaceIterator stored(*mirror.view.stored, space);
  RANGELINE_DETAIL_TRY(stored.seek(""));
  if (!stored.valid()) return absl::OkStatus();
  std::optional<std::uint64_t> sequence;
  std::uint64_t leastBytes = 0;
  for (std::uint64_t number = leadingWord(stored.key());; ++number) {
    if (!stored.valid()) {
      if (number != mirror.nextEntry) return fault(number);
      return sequence == mirror.view.state->commitPoint.sequence ? absl::OkStatus()
                                                                 : fault(number - 1);
    }
    const absl::StatusOr<JournalEntry> entry = JournalEntry::parse(stored.value());
    if (stored.key() != journalKey(number) || !entry.ok() || entry->bytesBefore < leastBytes ||
        (sequence && entry->sequenceBefore != *sequence) ||
        !hasWholeRecords(*entry, mirror.view.table->layouts))
      return fault(number);
    sequence = entry->sequenceAfter();
    leastBytes = entry->bytesBefore + 1;
    RANGELINE_DETAIL_TRY(stored.step(false));
  }
}

}  // namespace rangeline::detail
