#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/maintenance/compaction.hpp"
#include "rangeline/engine/maintenance/erased_extent.hpp"
#include "rangeline/engine/table/batch_commit.hpp"

// Deleting many keys, in bounded steps that are each an ordinary batch.

namespace rangeline::detail {

/// Some keys, and the sequence number of the row in which each was seen.
struct KeyStep {
  static constexpr std::size_t kMostKeys = 1000;
  /// The limit on the bytes of a step's values, since a logged delete carries the old value.
  static constexpr std::size_t kMostBytes = std::size_t{16} << 20;

  std::vector<std::string> keys;
  std::vector<std::uint64_t> sequences;

  /// Reads the next step's keys, and none after the last. Each run of `rows` must be one row.
  static absl::StatusOr<KeyStep> read(RowStream& rows, const RowLayouts& layouts,
                                      ErasedExtent& seen) {
    KeyStep step;
    const std::uint64_t fullAt = seen.bytes() + kMostBytes;
    while (step.keys.size() < kMostKeys && seen.bytes() < fullAt && rows.next().ok() &&
           !rows.run().empty()) {
      step.keys.emplace_back(rows.run().key);
      step.sequences.push_back(rows.run().place(0).sequence);
      seen.add(rows.run(), layouts);
    }
    RANGELINE_DETAIL_TRY(rows.error());
    return step;
  }

  /// The keys whose current value is still the one that was seen.
  absl::StatusOr<std::vector<std::string>> unchanged(const LiveTable& live) && {
    std::vector<std::string> kept;
    CurrentRow current;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      RANGELINE_DETAIL_TRY(live.findCurrent(keys[i], current));
      if (current.sequence() == sequences[i]) kept.push_back(std::move(keys[i]));
    }
    return kept;
  }
};

/// Sees a batch once it has committed.
using AfterCommit = absl::FunctionRef<void(BatchEncoder&)>;
inline void ignoreCommit(BatchEncoder& /*batch*/) {}

/// Commits a delete, or a purge, of each encoded key. It starts another batch once one takes
/// `mostBytes`, with all that the folds add. Needs the write lock.
inline absl::Status deleteKeys(Engine& engine, RecordCoder& coder,
                               std::span<const std::string> keys, bool isPurge,
                               AfterCommit after = ignoreCommit,
                               std::size_t mostBytes = KeyStep::kMostBytes) {
  while (!keys.empty()) {
    BatchEncoder batch(engine, coder);
    const std::vector<BatchEncoder*> all = batch.withTargets();
    for (; !keys.empty() && pendingBytesOf(all) < mostBytes; keys = keys.subspan(1))
      RANGELINE_DETAIL_TRY(batch.eraseKey(keys.front(), isPurge));
    RANGELINE_DETAIL_TRY(commitBatch(batch));
    after(batch);
  }
  return absl::OkStatus();
}

/// Compacts the indexes that deleting those keys has changed, if that pays. It rewrites the whole
/// of the tail, of the journal and of each index that does not lie by key.
inline absl::Status compactAfterDeletes(Engine& engine, const ErasedExtent& erased) {
  Store& store = engine.store();
  const Table& table = engine.table();
  std::vector<KeySpace> whole{engine.schema().space(kJournalPart)};
  for (const StoredIndex& index : table.secondaries) whole.push_back(index.space);
  for (const StoredPart& part : table.processors) whole.push_back(part.space);
  RANGELINE_DETAIL_ASSIGN(const bool compacts,
                          erased.isWorthCompacting(store, table.point().space, whole));
  if (!compacts) return absl::OkStatus();

  RANGELINE_DETAIL_TRY(flushMirror(engine));
  for (const KeySpace& space : whole)
    RANGELINE_DETAIL_TRY(store.compact(space.first(), space.limit()));
  for (const StoredIndex& index : table.ranges) {
    if (index.spec.purgeOnDelete) RANGELINE_DETAIL_TRY(erased.compact(store, index.space));
  }
  return erased.compact(store, table.point().space);
}

/// Deletes the keys of `rows`, but for any that are written meanwhile.
inline absl::StatusOr<std::uint64_t> eraseKeys(Engine& engine, RecordCoder& coder, RowStream rows) {
  ErasedExtent seen;
  std::uint64_t erased = 0;
  while (true) {
    RANGELINE_DETAIL_ASSIGN(KeyStep step, KeyStep::read(rows, engine.table().layouts, seen));
    const WriteLock lock(engine);
    RANGELINE_DETAIL_TRY(lock.status());
    if (step.keys.empty()) break;
    RANGELINE_DETAIL_ASSIGN(const auto keys, std::move(step).unchanged(engine.live()));
    RANGELINE_DETAIL_TRY(deleteKeys(engine, coder, keys, /*isPurge=*/false));
    erased += keys.size();
  }
  rows = RowStream(absl::OkStatus());  // Its view would keep the keys from being compacted.
  RANGELINE_DETAIL_TRY(compactAfterDeletes(engine, seen));
  return erased;
}

}  // namespace rangeline::detail
