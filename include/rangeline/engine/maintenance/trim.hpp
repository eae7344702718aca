#pragma once

#include <absl/status/status.h>
#include <string>
#include <utility>
#include "rangeline/engine/format/tier_record.hpp"
#include "rangeline/engine/table/write_lock.hpp"

namespace rangeline::detail {

/// Raises the cutoff of a range index to the start of `kept`.
inline absl::Status trimIndex(Engine& engine, const IndexIdentity& index, const ByteRange& kept) {
  RANGELINE_DETAIL_ASSIGN(const StoredIndex* stored, engine.table().findIndex(index));
  if (kept.to) {
    return invalidArgument("the cutoff is above every value of index {}; to empty it, call clear()",
                           quote(index.name));
  }
  const WriteLock lock(engine);
  RANGELINE_DETAIL_TRY(lock.status());
  RANGELINE_DETAIL_ASSIGN(const auto tier,
                          TierRecord::read(*engine.store().snapshot(), engine.schema()));
  const TierLink& link = engine.tierLink();
  if ((link.isPaired && link.index == index.name) ||
      (tier && tier->realTime == engine.schema().instance && tier->index == index.name)) {
    return failedPrecondition(
        "index {} rolls over to a historical tier; trim Tiers::historical(), whose cutoff holds "
        "for both",
        quote(index.name));
  }
  std::string cutoff = canonicalEdge(kept.from);
  if (cutoff <= engine.live().state().cutoffOf(stored->slot)) return absl::OkStatus();
  return engine.trim(*stored, std::move(cutoff));
}

}  // namespace rangeline::detail
