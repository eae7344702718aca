#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include "rangeline/base/detail/random.hpp"
#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/engine/boundary/timelines.hpp"
#include "rangeline/engine/catalog/stored_retention.hpp"
#include "rangeline/engine/journal/journal.hpp"
#include "rangeline/engine/journal/sealed_spans.hpp"
#include "rangeline/engine/tail/tail_writer.hpp"

namespace rangeline::detail {

/// Reads the cutoffs and the newest version's time, which the journal does not hold.
[[gnu::cold]] inline absl::Status readTimes(const StoreSnapshot& stored, const Schema& schema,
                                            TableState& state) {
  std::size_t numberInKind = 0;
  for (const auto& [spec, part] : schema.indexes) {
    if (spec.kind != IndexKind::kRange) continue;
    RANGELINE_DETAIL_ASSIGN(Retention retention, readRetention(stored, schema, part));
    if (!retention.cutoff.empty() || retention.encodeRest())
      state.setRetention(numberInKind, std::move(retention));
    ++numberInKind;
    if (spec.duplicates != Duplicates::kVersioned) continue;
    RANGELINE_DETAIL_ASSIGN(const auto newest, stored.get(schema.newestKey()));
    state.newest = state.newestSealed = newest.value_or("");
  }
  return absl::OkStatus();
}

/// Rebuilds a mirror's `state` by replaying its journal from the checkpoint, and opens its
/// `timelines`. It writes nothing to the store.
[[gnu::cold]] inline absl::Status recoverState(const StoreSnapshot& stored, const Schema& schema,
                                               const TableFormat& table, Journal& journal,
                                               TailWriter& tail, TableState& state,
                                               Timelines& timelines) {
  RANGELINE_DETAIL_ASSIGN(state.commitPoint, journal.open(stored));
  RANGELINE_DETAIL_TRY(readTimes(stored, schema, state));
  for (const StoredIndex& index : table.indexes) {
    // Any error here is for the readers of that index.
    SpaceIterator pages(stored, index.space);
    state.tails[index.tail].setMayHavePages(!pages.seek("").ok() || pages.valid());
  }
  RANGELINE_DETAIL_ASSIGN(
      const auto sealed,
      SealedSpans::read(stored, journal.space(), journal.firstToReplay(), table.indexes));
  const auto apply = [&](const JournalEntry& entry) { return tail.apply(entry, state, sealed); };
  RANGELINE_DETAIL_TRY(journal.replay(stored, apply));
  RANGELINE_DETAIL_ASSIGN(const auto bytes, stored.get(schema.timelinesKey()));
  return timelines.open(bytes, schema.instance, state.commitPoint.sequence, randomWord());
}

}  // namespace rangeline::detail
