#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <span>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/engine/table/batch_encoder.hpp"
#include "rangeline/engine/table/pending_commit.hpp"

// Commits what `BatchEncoder`s hold. In a list of them, targets come after their sources.

namespace rangeline::detail {

inline std::size_t pendingBytesOf(std::span<BatchEncoder* const> batches) {
  std::size_t bytes = 0;
  for (const BatchEncoder* batch : batches) bytes += batch->bytes();
  return bytes;
}

/// Makes one commit of encoders whose folds are flushed. A target takes its source's offsets only
/// now, since the host's erases in it have their own, and only once it has all that they have
/// closed.
inline absl::Status commitOnce(std::span<BatchEncoder* const> batches) {
  std::vector<PendingCommit*> commits;
  for (BatchEncoder* batch : batches) {
    RANGELINE_DETAIL_TRY(batch->finish());
    for (const BatchEncoder::Fed& fed : batch->folds())
      fed.target->pending().follow(batch->pending(), /*lags=*/fed.hasMoreToClose);
    commits.push_back(&batch->pending());
  }
  RANGELINE_DETAIL_TRY(checkBatchSize(pendingBytesOf(batches)));
  sortBy(commits, [](const PendingCommit* a, const PendingCommit* b) {
    return a->engine().schema().id < b->engine().schema().id;
  });
  RANGELINE_DETAIL_TRY(PendingCommit::commitAll(commits));
  for (const BatchEncoder* batch : batches) {
    for (const BatchEncoder::Fed& fed : batch->folds()) fed.writer->noteCommitted();
  }
  return absl::OkStatus();
}

/// Moves all the closed windows of a mirror's folds to their targets, in bounded commits.
inline absl::Status closeWindows(Engine& engine, RecordCoder& coder) {
  for (bool hasMore = true; hasMore;) {
    BatchEncoder step(engine, coder);
    for (const Origin& origin : step.offsets().all()) RANGELINE_DETAIL_TRY(step.advanceTo(origin));
    RANGELINE_DETAIL_TRY(step.flushFolds());
    const std::vector<BatchEncoder*> all = step.withTargets();
    RANGELINE_DETAIL_TRY(commitOnce(all));
    hasMore = std::ranges::any_of(all, &BatchEncoder::hasMoreToClose);
  }
  return absl::OkStatus();
}

/// `commitOnce`, and then any more windows that the encoders have closed.
inline absl::Status commitBatches(std::span<BatchEncoder* const> batches) {
  RANGELINE_DETAIL_TRY(commitOnce(batches));
  // The batch is in, whatever happens here. The next write meets any error again.
  for (const BatchEncoder* batch : batches) {
    if (batch->hasMoreToClose())
      succeeds([&] { return closeWindows(batch->engine(), batch->coder()); });
  }
  return absl::OkStatus();
}

/// Commits one mirror's batch, with its targets'.
inline absl::Status commitBatch(BatchEncoder& batch) {
  if (!batch.folds().empty()) {
    RANGELINE_DETAIL_TRY(batch.flushFolds());
    return commitBatches(batch.withTargets());
  }
  RANGELINE_DETAIL_TRY(batch.finish());
  PendingCommit* const only = &batch.pending();
  return PendingCommit::commitAll({&only, 1});
}

}  // namespace rangeline::detail
