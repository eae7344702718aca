#pragma once

#include <absl/status/status.h>

#include "rangeline/base/detail/random.hpp"
#include "rangeline/engine/boundary/timelines.hpp"
#include "rangeline/engine/journal/journal.hpp"
#include "rangeline/engine/journal/sealed_spans.hpp"
#include "rangeline/engine/tail/tail_writer.hpp"

namespace rangeline::detail {

/// Rebuilds a mirror's `state` by replaying its journal from the checkpoint, and opens its
/// `timelines`. It writes nothing to the store.
[[gnu::cold]] inline absl::Status recoverState(const StoreSnapshot& stored, const Schema& schema,
                                               Journal& journal, TailWriter& tail,
                                               TableState& state, Timelines& timelines) {
  RANGELINE_DETAIL_ASSIGN(state.commitPoint, journal.open(stored));
  SealedSpans sealed;
  RANGELINE_DETAIL_TRY(sealed.read(stored, journal.space(), journal.firstToReplay()));
  const auto apply = [&](const JournalEntry& entry) { return tail.apply(entry, state, &sealed); };
  RANGELINE_DETAIL_TRY(journal.replay(stored, apply));
  RANGELINE_DETAIL_ASSIGN(const auto bytes, stored.get(schema.timelinesKey()));
  return timelines.open(bytes, schema.instance, state.commitPoint.sequence, randomWord());
}

}  // namespace rangeline::detail
