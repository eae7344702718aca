#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "rangeline/engine/catalog/stored_retention.hpp"
#include "rangeline/engine/maintenance/key_eraser.hpp"
#include "rangeline/engine/maintenance/trim.hpp"
#include "rangeline/engine/table/batch_commit.hpp"

namespace rangeline::detail {

/// Removes the keys whose newest row in one index is below its expiry, in bounded steps. Each finds
/// its keys under the write lock, so a key that has just been written stays.
class Expiry {
 public:
  /// All three must outlive it.
  Expiry(Engine& engine, RecordCoder& coder, const StoredIndex& index)
      : engine_(&engine), coder_(&coder), index_(&index) {}

  /// Returns how many keys went.
  absl::StatusOr<std::uint64_t> run(const Cutoff& cutoff) {
    RANGELINE_DETAIL_ASSIGN(const auto tier,
                            TierRecord::read(*engine_->store().snapshot(), engine_->schema()));
    if (tier || engine_->tierLink().isPaired) {
      return failedPrecondition(
          "a tier cannot expire keys, since a key's newest row may lie in the other tier; use trim "
          "and Tiers::eraseAll");
    }
    RANGELINE_DETAIL_TRY(trimIndex(*engine_, *index_, cutoff, /*expires=*/true));
    for (bool hasMore = !cutoff.kept.from.empty(); hasMore;) {
      const WriteLock lock(*engine_);
      RANGELINE_DETAIL_TRY(lock.status());
      BatchEncoder batch(*engine_, *coder_);
      RANGELINE_DETAIL_ASSIGN(hasMore,
                              unseen_.isEmpty() ? forgetEarlier(batch) : expireSome(batch));
      RANGELINE_DETAIL_TRY(commitBatch(batch));
    }
    return count_;
  }

 private:
  static constexpr std::size_t kMostSeenKeys = 16'384;

  absl::StatusOr<bool> expireSome(BatchEncoder& batch) {
    const TableView view = engine_->view();
    const PlaceView expiry = placeBefore(view.state->retentionOf(index_->numberInKind).expiry);
    const std::vector<BatchEncoder*> all = batch.withTargets();
    std::vector<std::string> edges(view.table->ranges.size());
    RowStream rows = openLastRows(view, index_, unseen_);
    for (std::size_t seen = 0; seen < kMostSeenKeys && pendingBytesOf(all) < KeyStep::kMostBytes;
         ++seen) {
      RANGELINE_DETAIL_TRY(rows.next());
      const Run& last = rows.run();
      if (last.empty()) {
        unseen_.endBefore("");
        break;
      }
      if (isBefore(last.place(0), expiry)) RANGELINE_DETAIL_TRY(expire(last, view, batch, edges));
      unseen_.startAfter(std::string(last.key));
    }
    for (const StoredIndex& index : view.table->ranges) {
      const std::uint64_t part = engine_->schema().findIndex(index.spec.name)->part;
      RANGELINE_DETAIL_ASSIGN(const auto before,
                              readExpired(*view.stored, engine_->schema(), part));
      if (edges[index.numberInKind] > before)
        RANGELINE_DETAIL_TRY(
            batch.addEntry({engine_->schema().expiredKey(part), edges[index.numberInKind]}));
    }
    return true;
  }

  /// Removes the key of `last`, and raises each index's edge above the rows that go with it.
  absl::Status expire(const Run& last, const TableView& view, BatchEncoder& batch,
                      std::vector<std::string>& edges) {
    for (const StoredIndex& index : view.table->ranges) {
      Place newest = last.place(0);
      if (&index != index_) {
        RANGELINE_DETAIL_ASSIGN(const auto found, RowLookup(view, index, last.key).last());
        if (!found) continue;
        newest = found->place;
      }
      const std::string edge = edgeAbove(newest);
      edges[index.numberInKind] = std::max(edges[index.numberInKind], edge);
      for (const BatchEncoder::Fed& fed : batch.folds()) {
        if (fed.link->index != &index) continue;
        RANGELINE_DETAIL_TRY(fed.writer->apply(
            {.key = last.key, .rows = SourceChange::Rows::kExpired, .range = edge}));
      }
    }
    ++count_;
    return batch.eraseKey(last.key, /*isPurge=*/true, BatchEncoder::Cause::kExpiry);
  }

  static absl::StatusOr<bool> forgetEarlier(const BatchEncoder& batch) {
    bool hasMore = false;
    for (const BatchEncoder::Fed& fed : batch.folds()) {
      RANGELINE_DETAIL_ASSIGN(const bool isLeft, fed.writer->forgetExpired());
      hasMore |= isLeft;
    }
    return hasMore;
  }

  Engine* engine_;
  RecordCoder* coder_;
  const StoredIndex* index_;
  ByteRange unseen_;  ///< the keys that are yet to be looked at
  std::uint64_t count_ = 0;
};

}  // namespace rangeline::detail
