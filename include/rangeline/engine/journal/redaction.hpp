#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "rangeline/base/detail/string_map.hpp"
#include "rangeline/engine/format/current_row.hpp"
#include "rangeline/engine/format/journal_entry.hpp"
#include "rangeline/engine/format/schema.hpp"
#include "rangeline/engine/journal/kept_entries.hpp"

// Takes what is to be gone out of the sealed entries that a changelog keeps.

namespace rangeline::detail {

/// Changes the records of a sealed entry, and says whether it did.
using RedactEntry =
    absl::FunctionRef<absl::StatusOr<bool>(JournalEntry& entry, std::string& records)>;

/// Rewrites the entries from `first` on that `redact` changes, in bounded steps, each of which also
/// writes `beside`. Recovery must need none of those entries.
inline absl::Status redactJournal(Store& store, const Schema& schema, std::uint64_t first,
                                  RedactEntry redact, const StoreBatch& beside = {}) {
  constexpr std::size_t kStepBytes = std::size_t{4} << 20;
  const KeySpace space = schema.space(kJournalPart);
  const auto stored = store.snapshot();
  SpaceIterator entries(*stored, space);
  RANGELINE_DETAIL_TRY(entries.seek(journalKey(first)));
  while (entries.valid()) {
    StoreBatch batch = beside;
    for (std::size_t bytes = 0; entries.valid() && bytes < kStepBytes;) {
      RANGELINE_DETAIL_ASSIGN(JournalEntry entry, JournalEntry::parse(entries.value()));
      std::string records;
      RANGELINE_DETAIL_ASSIGN(const bool isChanged, redact(entry, records));
      if (isChanged) {
        entry.records = records;
        entry.sealed = {};  // It names keys and indexed values, and only recovery reads it.
        batch.push_back({space.storeKey(entries.key()), entry.encode()});
        bytes += batch.back().value->size();
      }
      RANGELINE_DETAIL_TRY(entries.step(false));
    }
    if (batch.size() > beside.size()) RANGELINE_DETAIL_TRY(store.write(std::move(batch)));
  }
  return absl::OkStatus();
}

/// How many purges have rewritten the mirror's journal.
inline absl::StatusOr<std::uint64_t> countPurges(const StoreSnapshot& stored,
                                                 const Schema& schema) {
  RANGELINE_DETAIL_ASSIGN(const auto bytes, stored.get(schema.purgesKey()));
  if (!bytes) return 0;
  ByteReader in(*bytes);
  const std::uint64_t count = in.varint();
  if (!in.finished()) return damaged("the count of purges");
  return count;
}

/// Leaves no trace of the keys that start with one of `prefixes`, which are sorted whole keys of
/// this mirror or of a source. Their records keep their origins, so that the numbering holds.
inline absl::Status redactKeys(Store& store, const Schema& schema, std::uint64_t first,
                               std::span<const std::string> prefixes) {
  RANGELINE_DETAIL_ASSIGN(const std::uint64_t earlier, countPurges(*store.snapshot(), schema));
  StringMap<std::uint64_t> liveSince;
  const auto blank = [&](std::uint64_t sequence, const JournalRecord& record, std::string& out) {
    std::string lost;
    const bool hadValue = !record.previous.empty();
    if (record.has(JournalRecord::kIsLatest) && record.has(JournalRecord::kHasValue) != hadValue) {
      const auto since = liveSince.try_emplace(std::string(record.key), 1).first;
      if (hadValue) {
        LostDelete{since->second, earlier + 1}.appendTo(lost);
        liveSince.erase(since);
      } else {
        since->second = sequence;
      }
    }
    JournalRecord{.flags = JournalRecord::kIsRedacted | JournalRecord::kIsLogged,
                  .previous = lost,
                  .origin = record.origin}
        .appendTo(out);
  };
  const auto redact = [&](JournalEntry& entry, std::string& records) -> absl::StatusOr<bool> {
    const bool isWhole = entry.forEachRecord([&](std::uint64_t at, const JournalRecord& record) {
      const auto after = std::upper_bound(prefixes.begin(), prefixes.end(), record.key);
      const bool isPurged = after != prefixes.begin() && record.key.starts_with(*(after - 1));
      isPurged ? blank(at, record, records) : record.appendTo(records);
    });
    if (!isWhole) return damaged("the journal");
    return records != entry.records || !entry.sealed.empty();
  };
  std::string count;
  appendVarint(count, earlier + 1);
  return redactJournal(store, schema, first, redact, {{schema.purgesKey(), count}});
}

/// Gives the current layout to the records that have a removed field. Their effects go, since an
/// index may have read that field.
inline absl::Status redactRemovedFields(Store& store, const Schema& schema, std::uint64_t first,
                                        const RowLayouts& layouts) {
  CurrentRow parsed;
  const auto upgrade = [&](std::uint64_t layout, JournalRecord record, std::string& out) {
    std::string row;
    std::string previous;
    if (record.has(JournalRecord::kHasValue)) {
      RANGELINE_DETAIL_TRY(parsed.hold(layouts, layout, 0, record.row, {}));
      appendEncodedRow(row, layouts.valueKinds(layouts.current()), parsed.values(), 0);
      record.row = row;
    }
    if (!record.previous.empty() && !record.has(JournalRecord::kIsRedacted)) {
      RANGELINE_DETAIL_TRY(parsed.parse(layouts, record.previous));
      parsed.appendTo(previous, layouts);
      record.previous = previous;
    }
    record.effects = {};
    record.appendTo(out);
    return absl::OkStatus();
  };
  const auto redact = [&](JournalEntry& entry, std::string& records) -> absl::StatusOr<bool> {
    if (!layouts.has(entry.layout)) return damaged("the journal");
    if (!layouts.holdsRemovedField(entry.layout)) return false;
    absl::Status status;
    const bool isWhole = entry.forEachRecord([&](std::uint64_t, const JournalRecord& record) {
      status.Update(upgrade(entry.layout, record, records));
    });
    RANGELINE_DETAIL_TRY(isWhole ? status : damaged("the journal"));
    entry.layout = layouts.current();
    return true;
  };
  return redactJournal(store, schema, first, redact);
}

}  // namespace rangeline::detail
