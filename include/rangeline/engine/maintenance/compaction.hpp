#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/base/progress_report.hpp"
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
    if (isFirst) engine.restartSweeps();
    if (!engine.hasSweep()) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(engine.sweepStep());
  }
}

/// Rewrites as pages the current values and secondary entries of older formats. Other writes go on
/// between its steps.
inline absl::Status repackOldEntries(Engine& engine) {
  for (const StoredIndex& index : engine.table().indexes) {
    for (std::optional<std::string> from = ""; from && !index.isHistory();) {
      const WriteLock lock(engine);
      RANGELINE_DETAIL_TRY(lock.status());
      RANGELINE_DETAIL_TRY(engine.repack(index, from));
    }
  }
  return absl::OkStatus();
}

/// Frees the trimmed rows and seals the tail, and then compacts the journal, the point index and
/// each other index. Each of those is one step of progress.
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
  RANGELINE_DETAIL_TRY(repackOldEntries(engine));
  finishStep();
  for (const auto& [first, last] : parts) {
    RANGELINE_DETAIL_TRY(
        engine.store().compact(schema.space(first).first(), schema.space(last).limit()));
    finishStep();
  }
  const WriteLock lock(engine);
  if (lock.status().ok()) engine.countStoreMemory();
  return absl::OkStatus();
}

}  // namespace rangeline::detail
