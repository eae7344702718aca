#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/read/key_history.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// Finds the rows of one tier that the other tier has too.
class TierOverlap {
 public:
  /// What counts as the same row.
  enum class Match : bool {
    kCopy,         ///< the very row, which a roll-over has copied
    kReplacement,  ///< also a row that replaces it, or that it replaces
  };

  /// `index` is that of the rows to be looked up, and `other` has the same one.
  TierOverlap(const StoredIndex& index, TableView other, Match match)
      : index_(&index),
        other_(std::move(other)),
        chunks_(other_, *other_.table->storedIndex(index.spec.name)),
        replaces_(match == Match::kReplacement && index.replacement.isOn()) {}
  TierOverlap(const TierOverlap&) = delete;
  TierOverlap& operator=(const TierOverlap&) = delete;
  ~TierOverlap() = default;

  /// Sets `parts` to the parts of `run` that match no row of the other tier, in ascending places.
  absl::Status findUnmatched(Run run, Runs& parts) {
    run.backward = false;
    if (run.key != key_) {
      key_ = run.key;
      history_.open(chunks_.index(), *key_, other_.findTail(*key_), true);
    }
    const PlaceView first = run.place(0);
    const PlaceView last = run.place(run.size() - 1);
    const Interval around{replaces_ ? beforeEquals(first) : first,
                          replaces_ ? afterEquals(last) : placeAfter(last)};
    history_.start(around, RunOrder::kAscending);
    parts = {run};
    for (Run rivals;;) {
      RANGELINE_DETAIL_TRY(history_.next(chunks_, rivals));
      if (rivals.empty()) return absl::OkStatus();
      const Runs earlier(parts.begin(), parts.end());
      parts.clear();
      for (const Run& part : earlier) appendUnmatched(part, rivals, parts);
    }
  }

  /// Sets `parts` to the parts of `run` that match a row of the other tier, in ascending places.
  absl::Status findMatched(Run run, Runs& parts) {
    Runs unmatched;
    RANGELINE_DETAIL_TRY(findUnmatched(run, unmatched));
    parts.clear();
    run.backward = false;
    for (const Run& gap : unmatched) {
      if (gap.begin > run.begin) parts.push_back(run.take(gap.begin - run.begin));
      run.take(gap.size());
    }
    if (!run.empty()) parts.push_back(run);
    return absl::OkStatus();
  }

 private:
  void appendUnmatched(const Run& part, Run rivals, Runs& out) const {
    if (!replaces_) {
      return appendSpared(part, out, [&](std::size_t row) {
        const PlaceView place = placeOf(part.columns, row);
        const std::size_t at = lowerBound(rivals.columns, rivals.begin, rivals.end, place);
        return at < rivals.end && !isBefore(place, placeOf(rivals.columns, at));
      });
    }
    // The id is the last column, and the tiers may differ in their dormant fields.
    Columns columns(rivals.columns, rivals.columns + kFirstValueColumn);
    columns.resize(index_->width, rivals.columns[chunks_.index().width - 1]);
    rivals.columns = columns.data();
    appendUnreplaced(part, rivals, index_->replacement, out);
  }

  const StoredIndex* index_;
  TableView other_;
  ChunkReader chunks_;
  bool replaces_;
  std::optional<std::string> key_;
  KeyHistory history_;
};

/// The rows of one tier that the other tier has too, or else those that it lacks.
class OverlapSource final : public RunSource {
 public:
  /// `TierOverlap::findMatched` or `findUnmatched`.
  using Find = absl::Status (TierOverlap::*)(Run, Runs&);

  OverlapSource(std::unique_ptr<RunSource> rows, Find find, const StoredIndex& index,
                TableView other, TierOverlap::Match match)
      : rows_(std::move(rows)), find_(find), overlap_(index, std::move(other), match) {}

  absl::Status next(Run& run) override {
    while (parts_.empty()) {
      RANGELINE_DETAIL_TRY(rows_->next(run));
      if (run.empty()) return absl::OkStatus();
      RANGELINE_DETAIL_TRY((overlap_.*find_)(run, parts_));
      for (Run& part : parts_) part.backward = run.backward;
      if (!run.backward) std::reverse(parts_.begin(), parts_.end());
    }
    run = parts_.back();
    parts_.pop_back();
    return absl::OkStatus();
  }

 private:
  std::unique_ptr<RunSource> rows_;
  Find find_;
  TierOverlap overlap_;
  Runs parts_;  ///< what is left of the last run, with the next part at the back
};

}  // namespace rangeline::detail
