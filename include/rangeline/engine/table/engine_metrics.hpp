#pragma once

#include <absl/time/time.h>

#include "rangeline/base/mirror_metrics.hpp"
#include "rangeline/engine/table/engine.hpp"

namespace rangeline::detail {

/// Gathers an open mirror's counters. It needs no write lock.
inline MirrorMetrics gatherMetrics(Engine& engine) {
  const Table& table = engine.table();
  const WriteCounters& written = engine.counters();
  const MemoryLedger& memory = table.cache->memory().own();
  const HitCounter::Totals lookups = table.cache->lookups();
  const OpenCursors::Totals cursors = table.cursors->totals();
  return {.mirror = table.name,
          .recordsApplied = written.recordsApplied.get(),
          .recordsSkipped = written.recordsSkipped.get(),
          .rowsBelowCutoff = written.rowsBelowCutoff.get(),
          .rowsDroppedAsLate = written.rowsDroppedAsLate.get(),
          .tailBytes = memory.tail.get(),
          .cacheBytes = memory.cache.get(),
          .cacheHits = lookups.hits,
          .cacheMisses = lookups.misses,
          .sealSteps = written.sealSteps.get(),
          .sealTime = absl::Nanoseconds(written.sealNanoseconds.get()),
          .writeStallTime = absl::Nanoseconds(written.stallNanoseconds.get()),
          .journalBytes = written.journalBytes.get(),
          .openCursors = cursors.count,
          .oldestCursorAge = absl::Nanoseconds(cursors.oldestNanoseconds),
          .leaps = written.leaps.get()};
}

}  // namespace rangeline::detail
