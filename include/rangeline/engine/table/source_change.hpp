#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <string_view>

#include "rangeline/engine/boundary/fold.hpp"
#include "rangeline/engine/table/pending_commit.hpp"
#include "rangeline/engine/table/record_encoder.hpp"
#include "rangeline/engine/table/row_lookup.hpp"

namespace rangeline::detail {

/// Tells the folds of one mirror what its records do, before those are added to a commit.
class ChangeDescriber {
 public:
  /// Why a record is written, where a fold needs to know more than the record says.
  enum class Cause : std::uint8_t { kOther, kNewTotal, kExpiry };

  /// Both must outlive it.
  ChangeDescriber(PendingCommit& pending, RecordEncoder& encoder)
      : pending_(&pending), encoder_(&encoder) {}

  /// `edit` is that of the last record that the encoder has completed.
  absl::Status describe(const Edit& edit, Cause cause, const FoldLink& fold,
                        SourceChange& change) const {
    using Rows = SourceChange::Rows;
    change.key = edit.key;
    change.isLatest = edit.current != Edit::Current::kKept;
    change.sequence = pending_->sequence() + 1;
    if (fold.index == nullptr) {
      change.previousSequence = encoder_->previous().sequence();
      return absl::OkStatus();
    }
    const StoredIndex& index = *fold.index;
    const Edit::History& history = edit.histories[index.numberInKind];
    if (history.range.empty()) {
      change.range = history.retracted;
      if (cause == Cause::kExpiry) return absl::OkStatus();
      if (history.removes)
        change.rows = history.retracted.empty() ? Rows::kPurged : Rows::kReplaced;
      return absl::OkStatus();
    }
    change.range = history.range;
    // Where rows were trimmed, the row that this one may replace is no longer known.
    bool replaces = (index.replacement.isOn() || cause == Cause::kNewTotal) &&
                    history.range < state().retentionOf(index.numberInKind).wholeFrom();
    if (!replaces && index.replacement.isOn()) {
      RANGELINE_DETAIL_ASSIGN(replaces, encoder_->replacesRow(edit, index));
    }
    if (replaces || edit.hasValue) change.rows = replaces ? Rows::kReplaced : Rows::kAdded;
    return absl::OkStatus();
  }

  /// The index whose expiry `record` lies below, if its key has neither a value nor a row there.
  absl::StatusOr<const StoredIndex*> findExpiryOf(const JournalRecord& record) const {
    const Edit& edit = encoder_->resolve(record);
    for (const StoredIndex& index : pending_->engine().table().ranges) {
      const std::string_view range = edit.histories[index.numberInKind].range;
      if (range.empty() || range >= state().retentionOf(index.numberInKind).expiry) continue;
      RANGELINE_DETAIL_ASSIGN(const Column* current, encoder_->findValue(record.key));
      if (current != nullptr) break;
      RANGELINE_DETAIL_ASSIGN(
          const auto last,
          RowLookup(pending_->records().viewOf(record.key), index, record.key).last());
      if (!last) return &index;
    }
    return nullptr;
  }

 private:
  const TableState& state() const { return pending_->engine().live().state(); }

  PendingCommit* pending_;
  RecordEncoder* encoder_;
};

}  // namespace rangeline::detail
