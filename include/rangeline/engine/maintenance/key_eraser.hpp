#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/catalog/garbage.hpp"
#include "rangeline/engine/journal/redaction.hpp"
#include "rangeline/engine/maintenance/compaction.hpp"
#include "rangeline/engine/maintenance/erased_extent.hpp"
#include "rangeline/engine/maintenance/tier_guard.hpp"
#include "rangeline/engine/seal/tail_loader.hpp"
#include "rangeline/engine/table/batch_encoder.hpp"

// Deleting many keys, in bounded steps that are each an ordinary batch.

namespace rangeline::detail {

/// Commits a delete, or a purge, of each encoded key. Needs the write lock.
inline absl::Status deleteKeys(BatchEncoder& batch, std::span<const std::string> keys,
                               bool isPurge) {
  for (const std::string& key : keys) RANGELINE_DETAIL_TRY(batch.erase(key, isPurge));
  return batch.commit();
}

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

/// Compacts the indexes that deleting those keys has changed, if that pays.
inline absl::Status compactAfterDeletes(Engine& engine, const ErasedExtent& erased) {
  Store& store = engine.store();
  const Table& table = engine.table();
  RANGELINE_DETAIL_ASSIGN(const bool compacts,
                          erased.isWorthCompacting(store, table.point().space));
  if (!compacts) return absl::OkStatus();
  RANGELINE_DETAIL_TRY(flushMirror(engine));
  const KeySpace journal = engine.schema().space(kJournalPart);
  RANGELINE_DETAIL_TRY(store.compact(journal.first(), journal.limit()));
  for (const StoredIndex& index : table.ranges) {
    if (index.spec.purgeOnDelete) RANGELINE_DETAIL_TRY(erased.compact(store, index.space));
  }
  const auto compactAll = [&](const StoredPart& part) {
    return store.compact(part.space.first(), part.space.limit());
  };
  for (const StoredIndex& index : table.secondaries) RANGELINE_DETAIL_TRY(compactAll(index));
  for (const StoredPart& part : table.processors) RANGELINE_DETAIL_TRY(compactAll(part));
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
    BatchEncoder batch(engine, coder);
    RANGELINE_DETAIL_TRY(deleteKeys(batch, keys, /*isPurge=*/false));
    erased += keys.size();
  }
  rows = RowStream(absl::OkStatus());  // Its view would keep the keys from being compacted.
  RANGELINE_DETAIL_TRY(compactAfterDeletes(engine, seen));
  return erased;
}

/// Purges the keys that the point index has or, if given, a range index. Needs the write lock.
inline absl::Status purgeKeysOf(Engine& engine, RecordCoder& coder, const StoredIndex* index) {
  RowStream rows = openLastRows(engine.view(), index);
  for (ErasedExtent seen;;) {
    RANGELINE_DETAIL_ASSIGN(const KeyStep step, KeyStep::read(rows, engine.table().layouts, seen));
    if (step.keys.empty()) return absl::OkStatus();
    BatchEncoder batch(engine, coder);
    RANGELINE_DETAIL_TRY(deleteKeys(batch, step.keys, /*isPurge=*/true));
  }
}

/// Removes the encoded keys from every index, and their windows from every target, and then both
/// from the journals.
inline absl::Status purgeKeys(Engine& engine, RecordCoder& coder,
                              std::span<const std::string> keys) {
  Scan::KeyList sorted(keys.begin(), keys.end());
  sortDistinct(sorted);
  RANGELINE_DETAIL_ASSIGN(TierGuard guard, TierGuard::take(engine));
  const WriteLock lock(engine);
  RANGELINE_DETAIL_TRY(lock.status());
  RANGELINE_DETAIL_TRY(guard.checkHistories(engine.view(), sorted));
  BatchEncoder batch(engine, coder);
  RANGELINE_DETAIL_TRY(deleteKeys(batch, keys, /*isPurge=*/true));
  for (const BatchEncoder* each : batch.withTargets()) {
    Engine& purged = each->engine();
    sorted = each->purgedKeys();
    sortDistinct(sorted);
    RANGELINE_DETAIL_TRY(purged.flush());
    RANGELINE_DETAIL_TRY(redactJournal(purged.store(), purged.schema().space(kJournalPart),
                                       purged.extent().oldest, sorted));
  }
  return absl::OkStatus();
}

/// Erases what a secondary index has after its keys are gone, as it may if its source has changed.
inline absl::Status eraseStrayEntries(Engine& engine, const StoredIndex& index) {
  RANGELINE_DETAIL_TRY(engine.flush());
  const TableView view = engine.view();
  PageReader pages(view, index);
  IndexReader entries(pages);
  entries.start({});
  TailLoader erased(index);
  for (Run run;;) {
    RANGELINE_DETAIL_TRY(entries.next(run));
    KeyBytes room;
    for (std::size_t row = run.begin; row < run.end; ++row) erased.erase(run.keyOf(row, room));
    if (!run.empty() && erased.memoryBytes() < SealStep::kMostBytes) continue;
    while (const std::optional<SealStep> step = erased.takeStep())
      RANGELINE_DETAIL_TRY(engine.seal(*step));
    if (run.empty()) return absl::OkStatus();
  }
}

/// Purges every key, and deletes the entries of secondary indexes, custom processors and folds. It
/// then does the same to the targets. Needs the write lock.
inline absl::Status purgeEverything(Engine& engine, RecordCoder& coder) {
  RANGELINE_DETAIL_TRY(purgeKeysOf(engine, coder, nullptr));
  for (const StoredIndex& index : engine.table().ranges)
    RANGELINE_DETAIL_TRY(purgeKeysOf(engine, coder, &index));
  for (const StoredIndex& index : engine.table().secondaries)
    RANGELINE_DETAIL_TRY(eraseStrayEntries(engine, index));
  for (const StoredPart& part : engine.table().processors)
    RANGELINE_DETAIL_TRY(
        deleteEntries(engine.store(), part.space.prefix(), part.space.last()).status());
  for (const FoldLink& fold : engine.folds())
    RANGELINE_DETAIL_TRY(purgeEverything(*fold.target, *fold.declared->makeTargetCoder()));
  return absl::OkStatus();
}

/// Empties the mirror and its targets, and compacts the mirror.
inline absl::Status clearMirror(Engine& engine, RecordCoder& coder) {
  {
    RANGELINE_DETAIL_ASSIGN(TierGuard guard, TierGuard::take(engine));
    const WriteLock lock(engine);
    RANGELINE_DETAIL_TRY(lock.status());
    RANGELINE_DETAIL_TRY(guard.checkHistories(engine.view(), std::nullopt));
    RANGELINE_DETAIL_TRY(purgeEverything(engine, coder));
  }
  return compactMirror(engine, {});
}

}  // namespace rangeline::detail
