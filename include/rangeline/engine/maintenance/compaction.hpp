#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "rangeline/base/progress_report.hpp"
#include "rangeline/engine/journal/redaction.hpp"
#include "rangeline/engine/table/write_lock.hpp"

namespace rangeline::detail {

/// Seals the whole tail, under the write lock.
inline absl::Status flushMirror(Engine& engine) {
  const WriteLock lock(engine);
  RANGELINE_DETAIL_TRY(lock.status());
  return engine.flush();
}

/// Frees the trimmed rows. Other writes go on between its steps.
inline absl::Status finishSweeps(Engine& engine) {
  for (bool isFirst = true;; isFirst = false) {
    const WriteLock lock(engine);
    RANGELINE_DETAIL_TRY(lock.status());
    // Rows may have arrived below a cutoff since its sweep.
    if (isFirst) engine.sealing().restartSweeps();
    if (!engine.sealing().sweep().hasWork()) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(engine.sealing().sweepStep());
  }
}

/// Rewrites what is of an older format, or has a removed field. Other writes go on between its
/// steps. Histories of an older format read as fast as any, so they are no reason to look there.
inline absl::Status rewriteOutdated(Engine& engine) {
  const Table& table = engine.table();
  const bool hasRemovedField = table.layouts.hasRemovedField();
  for (const StoredIndex& index : table.indexes) {
    if (index.isHistory() && !hasRemovedField) continue;
    for (std::optional<Mark> from = Mark(); from;) {
      const WriteLock lock(engine);
      RANGELINE_DETAIL_TRY(lock.status());
      RANGELINE_DETAIL_TRY(engine.sealing().repack(index, from));
    }
  }
  if (!hasRemovedField) return absl::OkStatus();
  const WriteLock lock(engine);
  RANGELINE_DETAIL_TRY(lock.status());
  return redactRemovedFields(engine.store(), engine.schema(), engine.extent().oldest,
                             table.layouts);
}

/// Frees the trimmed rows and seals the tail, and then compacts the journal, the point index and
/// each other index. Each of those is one step of progress. The step of a fold includes its target.
inline absl::Status compactMirror(Engine& engine, const ProgressCallback& onProgress) {
  const Schema& schema = engine.schema();
  std::vector<std::pair<std::uint64_t, std::uint64_t>> parts{{kCheckpointPart, kJournalPart},
                                                             {kPointPart, kPointPart}};
  for (const SchemaIndex& index : schema.indexes) parts.emplace_back(index.part, index.part);
  ProgressReport report{engine.table().name, 0, 1 + parts.size()};
  const auto finishStep = [&] {
    ++report.done;
    if (onProgress) onProgress(report);
  };
  RANGELINE_DETAIL_TRY(finishSweeps(engine));
  RANGELINE_DETAIL_TRY(flushMirror(engine));
  RANGELINE_DETAIL_TRY(rewriteOutdated(engine));
  finishStep();
  for (const auto& [first, last] : parts) {
    RANGELINE_DETAIL_TRY(
        engine.store().compact(schema.space(first).first(), schema.space(last).limit()));
    for (const FoldLink& fold : engine.folds()) {
      if (schema.findIndex(fold.target->table().name)->part == first)
        RANGELINE_DETAIL_TRY(compactMirror(*fold.target, {}));
    }
    finishStep();
  }
  const WriteLock lock(engine);
  if (lock.status().ok()) engine.countStoreMemory();
  return absl::OkStatus();
}

}  // namespace rangeline::detail
