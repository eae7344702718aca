#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "rangeline/engine/boundary/table_spec.hpp"
#include "rangeline/engine/format/journal_entry.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/rows/partition_point.hpp"

namespace rangeline::detail {

inline std::string journalKey(std::uint64_t entry) {
  std::string key;
  appendBigEndian(key, entry);
  return key;
}

/// How much a journal holds.
struct JournalExtent {
  std::uint64_t oldest = 0;  ///< entries before this one are deleted, and perhaps some after it
  std::uint64_t next = 0;
  std::uint64_t bytes = 0;     ///< the size of all entries ever written
  std::uint64_t sequence = 0;  ///< the number of the last record
};

/// Searches the entries of a journal, whose headers all ascend. All that it is given must outlive
/// it.
class KeptEntries {
 public:
  /// Where a changelog starts.
  struct Horizon {
    std::uint64_t entry = 0;
    std::uint64_t sequence = 0;  ///< the number of the last record that is not kept
  };

  KeptEntries(const StoreSnapshot& stored, const KeySpace& space, const JournalExtent& extent)
      : stored_(&stored), space_(&space), extent_(&extent) {}

  absl::StatusOr<Horizon> horizon(const ChangelogLimits& limits) const {
    const std::uint64_t bytes = extent_->bytes - std::min(extent_->bytes, limits.maxBytes);
    const std::uint64_t sequence =
        extent_->sequence - std::min(extent_->sequence, limits.maxChanges);
    RANGELINE_DETAIL_ASSIGN(Horizon found, lastWhere([&](const JournalEntry& entry) {
                              return entry.bytesBefore <= bytes || entry.sequenceBefore <= sequence;
                            }));
    found.sequence = std::max(found.sequence, sequence);
    return found;
  }

  /// The entry that holds the record after `sequence`, or the oldest if that one is deleted.
  absl::StatusOr<std::uint64_t> entryAfter(std::uint64_t sequence) const {
    RANGELINE_DETAIL_ASSIGN(const Horizon found, lastWhere([&](const JournalEntry& entry) {
                              return entry.sequenceBefore <= sequence;
                            }));
    return found.entry;
  }

 private:
  /// The last entry that `isEarly`, or else the oldest, or else the end.
  absl::StatusOr<Horizon> lastWhere(absl::FunctionRef<bool(const JournalEntry&)> isEarly) const {
    std::optional<Horizon> early;
    Horizon late{extent_->next, extent_->sequence};
    const auto probe = [&](std::uint64_t number) -> absl::Status {
      RANGELINE_DETAIL_ASSIGN(const auto bytes, stored_->get(space_->storeKey(journalKey(number))));
      if (!bytes) return absl::OkStatus();  // Entries are deleted oldest first, so it is early.
      ByteReader in(*bytes);
      JournalEntry entry;
      entry.readHeader(in);
      if (!in.ok()) return damaged("the journal");
      (isEarly(entry) ? early.emplace() : late) = {number, entry.sequenceBefore};
      return absl::OkStatus();
    };
    absl::Status status;
    partitionPoint(extent_->oldest, extent_->next, [&](std::uint64_t number) {
      if (status.ok()) status = probe(number);
      return late.entry != number;
    });
    RANGELINE_DETAIL_TRY(status);
    return early.value_or(late);
  }

  const StoreSnapshot* stored_;
  const KeySpace* space_;
  const JournalExtent* extent_;
};

}  // namespace rangeline::detail
