#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/engine/boundary/clocks.hpp"
#include "rangeline/engine/boundary/fold_rule.hpp"
#include "rangeline/engine/maintenance/compaction.hpp"
#include "rangeline/engine/maintenance/trim.hpp"
#include "rangeline/engine/table/batch_commit.hpp"

namespace rangeline::detail {

/// The names of the folds with a grace that read a range index.
inline std::vector<std::string> foldsWithClocks(const TableSpec& spec, std::string_view index) {
  std::vector<std::string> names;
  for (const IndexSpec& fold : spec.indexes) {
    const FoldRule rule(fold.id.type);
    if (fold.kind == IndexKind::kFold && rule.reads(index) && rule.hasGrace())
      names.push_back(fold.name);
  }
  return names;
}

inline absl::Status checkHasClocks(const TableInfo& table, const IndexIdentity& index) {
  RANGELINE_DETAIL_TRY(table.checkIndex(index));
  if (!foldsWithClocks(table.spec, index.name).empty()) return absl::OkStatus();
  return failedPrecondition(
      "index {} has no stream time, since no fold with a grace reads it; give its windows "
      "withGrace()",
      quote(index.name));
}

/// The clocks of each of those folds. They differ only where a row is a leap for some.
inline absl::StatusOr<std::vector<Clocks>> readClocks(const TableView& view,
                                                      std::string_view index) {
  RANGELINE_DETAIL_TRY(view.table->store->checkOpen());
  std::vector<Clocks> all;
  for (const std::string& fold : foldsWithClocks(view.table->spec, index)) {
    const PendingEntries entries(view.stored, view.table->storedProcessor(fold)->space);
    RANGELINE_DETAIL_ASSIGN(all.emplace_back(),
                            Clocks::read(entries, view.state->commitPoint.offsets));
  }
  return all;
}

/// Moves each clock of `index` that is on the other side of `time` there. Needs the write lock.
inline absl::Status moveClocks(Engine& engine, RecordCoder& coder, const StoredIndex& index,
                               const std::string& time, bool isBack) {
  BatchEncoder batch(engine, coder);
  RANGELINE_DETAIL_TRY(batch.editClocks(&index, [&](Clocks& clocks) {
    clocks.forEach(
        [&](const std::string& topic, std::int32_t partition, const PartitionClock& clock) {
          if (isBack ? clock.time > time : clock.time < time)
            clocks.edit(topic, partition) = {time};
        });
  }));
  RANGELINE_DETAIL_TRY(commitBatch(batch));
  // A commit does not report an error in its later steps.
  return closeWindows(engine, coder);
}

inline absl::Status advanceClocks(Engine& engine, RecordCoder& coder, const IndexIdentity& index,
                                  const std::string& time) {
  RANGELINE_DETAIL_TRY(checkHasClocks(engine.table(), index));
  const WriteLock lock(engine);
  RANGELINE_DETAIL_TRY(lock.status());
  return moveClocks(engine, coder, *engine.table().storedIndex(index.name), time, /*isBack=*/false);
}

inline absl::Status rewindIndex(Engine& engine, RecordCoder& coder, const IndexIdentity& index,
                                const Cutoff& cutoff) {
  const std::string& time = cutoff.kept.from;
  RANGELINE_DETAIL_ASSIGN(const StoredIndex* stored, engine.table().findIndex(index));
  // No later sweep would free what lies above the new cutoff.
  if (engine.live().cutoffOf(index.name) > time) RANGELINE_DETAIL_TRY(finishSweeps(engine));
  const WriteLock lock(engine);
  RANGELINE_DETAIL_TRY(lock.status());
  RANGELINE_DETAIL_TRY(lowerCutoff(engine, *stored, cutoff));
  return moveClocks(engine, coder, *stored, time, /*isBack=*/true);
}

}  // namespace rangeline::detail
