#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/index/detail/key_history.hpp"
#include "rangeline/query/detail/row_stream.hpp"

namespace rangeline::detail {

/// The rows of one tier, less those that the other tier has too.
class RowsWithout final : public RunSource {
 public:
  /// With `orReplaces`, also less those that a row of the other tier replaces. `index` is of
  /// `other`.
  RowsWithout(std::unique_ptr<RunSource> rows, TableView other, const StoredIndex& index,
              bool orReplaces)
      : rows_(std::move(rows)),
        other_(std::move(other)),
        chunks_(other_, index),
        replaces_(orReplaces && index.replacement.isOn()) {}

  absl::Status next(Run& run) override {
    while (kept_.empty()) {
      RANGELINE_DETAIL_TRY(rows_->next(run));
      if (run.empty()) return absl::OkStatus();
      RANGELINE_DETAIL_TRY(sift(run));
    }
    run = kept_.back();
    kept_.pop_back();
    return absl::OkStatus();
  }

 private:
  /// Leaves in `kept_` what remains of `run`, the first part last.
  absl::Status sift(Run run) {
    const bool backward = std::exchange(run.backward, false);
    if (run.key != key_) {
      key_ = run.key;
      history_.open(chunks_.index(), *key_, other_.findTail(*key_), true);
    }
    const PlaceView first = run.place(0);
    const PlaceView last = run.place(run.size() - 1);
    const Interval around{replaces_ ? beforeEquals(first) : first,
                          replaces_ ? afterEquals(last) : placeAfter(last)};
    history_.start(around, false);
    kept_ = {run};
    for (Run rivals;;) {
      RANGELINE_DETAIL_TRY(history_.next(chunks_, rivals));
      if (rivals.empty()) break;
      for (const Run& part : std::exchange(kept_, {})) keepUnmatched(part, rivals);
    }
    for (Run& part : kept_) part.backward = backward;
    if (!backward) std::reverse(kept_.begin(), kept_.end());
    return absl::OkStatus();
  }

  void keepUnmatched(const Run& part, const Run& rivals) {
    if (replaces_) return appendUnreplaced(part, rivals, chunks_.index().replacement, kept_);
    appendSpared(part, kept_, [&](std::size_t row) {
      const PlaceView place = placeOf(part.columns, row);
      const std::size_t at = lowerBound(rivals.columns, rivals.begin, rivals.end, place);
      return at < rivals.end && !isBefore(place, placeOf(rivals.columns, at));
    });
  }

  std::unique_ptr<RunSource> rows_;
  TableView other_;
  ChunkReader chunks_;
  bool replaces_;
  std::optional<std::string> key_;
  KeyHistory history_;
  Runs kept_;
};

}  // namespace rangeline::detail
