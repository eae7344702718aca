#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/journal/kept_entries.hpp"

namespace rangeline::detail {

/// A sealed entry with no trace of the sorted `keys`. Their records keep only their origins, so
/// that the numbering holds.
inline absl::StatusOr<std::string> redactEntry(std::string_view bytes,
                                               std::span<const std::string> keys) {
  RANGELINE_DETAIL_ASSIGN(JournalEntry entry, JournalEntry::parse(bytes));
  std::string records;
  const bool isWhole = entry.forEachRecord([&](std::uint64_t, JournalRecord record) {
    if (std::binary_search(keys.begin(), keys.end(), record.key)) {
      record = {.flags = JournalRecord::kIsRedacted | JournalRecord::kIsLogged,
                .origin = record.origin};
    }
    record.appendTo(records);
  });
  if (!isWhole) return damaged("the journal");
  if (records == entry.records && entry.sealed.empty()) return std::string(bytes);
  entry.records = records;
  entry.sealed = {};  // It names keys, and only recovery reads it.
  return entry.encode();
}

/// Redacts a journal's entries from `first` on, in bounded steps. Recovery must need none of them.
inline absl::Status redactJournal(Store& store, const KeySpace& space, std::uint64_t first,
                                  std::span<const std::string> keys) {
  constexpr std::size_t kStepBytes = std::size_t{4} << 20;
  const auto stored = store.snapshot();
  SpaceIterator entry(*stored, space);
  RANGELINE_DETAIL_TRY(entry.seek(journalKey(first)));
  while (entry.valid()) {
    StoreBatch batch;
    for (std::size_t bytes = 0; entry.valid() && bytes < kStepBytes;) {
      RANGELINE_DETAIL_ASSIGN(std::string redacted, redactEntry(entry.value(), keys));
      if (redacted != entry.value()) {
        bytes += redacted.size();
        batch.push_back({space.storeKey(entry.key()), std::move(redacted)});
      }
      RANGELINE_DETAIL_TRY(entry.step(false));
    }
    if (!batch.empty()) RANGELINE_DETAIL_TRY(store.write(std::move(batch)));
  }
  return absl::OkStatus();
}

}  // namespace rangeline::detail
