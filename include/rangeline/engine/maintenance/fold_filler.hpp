#pragma once

#include <absl/status/status.h>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include "rangeline/engine/maintenance/key_purger.hpp"
#include "rangeline/engine/table/batch_encoder.hpp"

namespace rangeline::detail {

/// Empties the target of a new fold, and folds the source's stored rows into it in bounded steps.
class FoldFiller {
 public:
  /// All must outlive it. `source` has the new schema, and its targets are locked.
  FoldFiller(Engine& source, RecordCoder& coder, const std::string& target)
      : source_(&source),
        coder_(&coder),
        fold_(&*std::ranges::find(source.folds(), target,
                                  [](const FoldLink& fold) { return fold.target->table().name; })) {
  }

  absl::Status run(const ProgressCallback& onProgress) {
    RANGELINE_DETAIL_TRY(purgeEverything(*fold_->target, *fold_->declared->makeTargetCoder()));
    report_.subject = fold_->target->table().name;
    RANGELINE_DETAIL_ASSIGN(report_.total, countRows(openAll(source_->view(), fold_->index)));
    RowStream rows = openAll(source_->view(), fold_->index);
    do {
      RANGELINE_DETAIL_TRY(step(rows));
      if (onProgress) onProgress(report_);
    } while (!unread_.empty());
    return absl::OkStatus();
  }

 private:
  static constexpr std::uint64_t kMostStepRows = 16'384;
  static constexpr std::size_t kMostStepBytes = std::size_t{4} << 20;

  /// Folds some rows, and leaves `unread_` empty only after the last.
  absl::Status step(RowStream& rows) {
    BatchEncoder batch(*source_, *coder_);
    const std::vector<BatchEncoder*> all = batch.withTargets();
    FoldWriter& writer = batch.foldInto(*fold_->target);
    for (const std::uint64_t end = report_.done + kMostStepRows;; ++report_.done) {
      if (unread_.empty()) {
        RANGELINE_DETAIL_TRY(rows.next());
        unread_ = rows.run();
      }
      if (unread_.empty() || report_.done == end || BatchEncoder::bytesOf(all) > kMostStepBytes)
        break;
      RANGELINE_DETAIL_TRY(fold(unread_.take(1), writer));
    }
    // Only the whole target may meet a position bound.
    for (const Origin& origin : source_->live().state().commitPoint.offsets.all()) {
      if (unread_.empty()) RANGELINE_DETAIL_TRY(batch.advanceTo(origin));
    }
    RANGELINE_DETAIL_TRY(batch.flushFolds());
    // The source has no record to commit, and its new part counts as garbage until the end.
    RANGELINE_DETAIL_TRY(source_->store().write(batch.takeEntryWrites()));
    return batch.commit();
  }

  absl::Status fold(const Run& row, FoldWriter& writer) {
    RANGELINE_DETAIL_TRY(coder_->decodeValue(row.values(), row.begin));
    range_.clear();
    appendRange(range_, row.place(0));
    return writer.apply(
        {.key = row.key, .rows = SourceChange::Rows::kAdded, .range = range_, .isLatest = true});
  }

  Engine* source_;
  RecordCoder* coder_;
  const FoldLink* fold_;
  Run unread_;
  std::string range_;
  ProgressReport report_;
};

/// A `FillIndex` for a fold.
inline absl::Status fillFold(const TableDeclaration& declared, RecordCoder& coder, Engine& engine,
                             const std::string& target) {
  return annotate(FoldFiller(engine, coder, target).run(declared.migration.onProgress),
                  "filling the target " + quote(target));
}

}  // namespace rangeline::detail
