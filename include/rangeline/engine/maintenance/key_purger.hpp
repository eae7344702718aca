#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/engine/catalog/garbage.hpp"
#include "rangeline/engine/journal/redaction.hpp"
#include "rangeline/engine/maintenance/key_eraser.hpp"
#include "rangeline/engine/maintenance/tier_guard.hpp"
#include "rangeline/engine/seal/tail_loader.hpp"

// Removing keys so that no trace of them is left, and emptying a mirror.

namespace rangeline::detail {

/// Purges each key in `keys` that has a current value or a history. Needs the write lock.
inline absl::Status purgeRange(Engine& engine, RecordCoder& coder, const ByteRange& keys,
                               AfterCommit after = ignoreCommit) {
  for (const StoredIndex& index : engine.table().indexes) {
    if (index.isSecondary()) continue;
    RowStream rows = openLastRows(engine.view(), index.isHistory() ? &index : nullptr, keys);
    for (ErasedExtent seen;;) {
      RANGELINE_DETAIL_ASSIGN(const KeyStep step,
                              KeyStep::read(rows, engine.table().layouts, seen));
      if (step.keys.empty()) break;
      RANGELINE_DETAIL_TRY(deleteKeys(engine, coder, step.keys, /*isPurge=*/true, after));
    }
  }
  return absl::OkStatus();
}

/// Follows some keys from a mirror into its targets and journals, under the write lock.
class KeyPurger {
 public:
  /// One commit takes the keys from every index, with their windows as far as those fit, and the
  /// groups that they leave empty. All else goes in steps.
  absl::Status purge(Engine& engine, RecordCoder& coder, std::span<const std::string> keys) {
    RANGELINE_DETAIL_TRY(deleteKeys(engine, coder, keys, /*isPurge=*/true, note_, kUnlimited));
    return removeTraces(engine, takePurged(engine));
  }

 private:
  Scan::KeyList takePurged(const Engine& engine) {
    Scan::KeyList keys = std::exchange(purged_[&engine], {});
    sortDistinct(keys);
    return keys;
  }

  /// The key of a window starts with that of its source. One that was deleted earlier, as a
  /// session is when it grows, may still be in the target's histories and changelog.
  absl::Status removeTraces(Engine& engine, const Scan::KeyList& prefixes) {
    if (prefixes.empty()) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(engine.flush());
    RANGELINE_DETAIL_TRY(
        redactKeys(engine.store(), engine.schema(), engine.extent().oldest, prefixes));
    for (const FoldLink& fold : engine.folds()) {
      const bool isOfGroups = fold.index == nullptr;
      if (!isOfGroups) RANGELINE_DETAIL_TRY(purgeWindows(fold, prefixes));
      RANGELINE_DETAIL_TRY(
          removeTraces(*fold.target, isOfGroups ? takePurged(*fold.target) : prefixes));
    }
    return absl::OkStatus();
  }

  absl::Status purgeWindows(const FoldLink& fold, const Scan::KeyList& prefixes) {
    const std::unique_ptr<RecordCoder> coder = fold.declared->makeTargetCoder();
    for (const std::string& prefix : prefixes) {
      ByteRange windows{prefix, {}};
      windows.endAt(prefix);
      RANGELINE_DETAIL_TRY(purgeRange(*fold.target, *coder, windows, note_));
      purged_.erase(fold.target);
    }
    return absl::OkStatus();
  }

  /// What the commits have purged from each mirror. The keys of groups are known in no other way.
  std::map<const Engine*, Scan::KeyList> purged_;
  std::function<void(BatchEncoder&)> note_ = [this](BatchEncoder& batch) {
    for (const BatchEncoder* each : batch.withTargets()) {
      Scan::KeyList& keys = purged_[&each->engine()];
      keys.insert(keys.end(), each->purgedKeys().begin(), each->purgedKeys().end());
    }
  };
};

/// Removes the encoded keys from every index, target and journal.
inline absl::Status purgeKeys(Engine& engine, RecordCoder& coder,
                              std::span<const std::string> keys) {
  Scan::KeyList sorted(keys.begin(), keys.end());
  sortDistinct(sorted);
  RANGELINE_DETAIL_ASSIGN(TierGuard guard, TierGuard::take(engine));
  const WriteLock lock(engine);
  RANGELINE_DETAIL_TRY(lock.status());
  RANGELINE_DETAIL_TRY(guard.checkHistories(engine.view(), std::move(sorted)));
  return KeyPurger().purge(engine, coder, keys);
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
      RANGELINE_DETAIL_TRY(engine.sealing().seal(*step));
    if (run.empty()) return absl::OkStatus();
  }
}

/// Purges every key, and deletes the entries of secondary indexes, custom processors and folds. It
/// then does the same to the targets. Needs the write lock.
inline absl::Status purgeEverything(Engine& engine, RecordCoder& coder) {
  RANGELINE_DETAIL_TRY(purgeRange(engine, coder, {}));
  for (const StoredIndex& index : engine.table().secondaries)
    RANGELINE_DETAIL_TRY(eraseStrayEntries(engine, index));
  for (const FoldLink& fold : engine.folds()) fold.memory->isCurrent = false;
  for (const StoredPart& part : engine.table().processors)
    RANGELINE_DETAIL_TRY(
        deleteEntries(engine.store(), part.space.prefix(), part.space.last()).status());
  for (const FoldLink& fold : engine.folds())
    RANGELINE_DETAIL_TRY(purgeEverything(*fold.target, *fold.declared->makeTargetCoder()));
  return absl::OkStatus();
}

/// Empties the mirror and its targets, and compacts them.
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
