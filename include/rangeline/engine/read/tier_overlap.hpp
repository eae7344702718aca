#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/engine/read/index_reader.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

using Runs = absl::InlinedVector<Run, 4>;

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
        pages_(other_, *other_.table->storedIndex(index.spec.name)),
        replaces_(match == Match::kReplacement && index.replacement.isOn()) {}
  TierOverlap(const TierOverlap&) = delete;
  TierOverlap& operator=(const TierOverlap&) = delete;
  ~TierOverlap() = default;

  /// Sets `parts` to the parts of `run` that match no row of the other tier, in ascending places.
  absl::Status findUnmatched(Run run, Runs& parts) {
    run.backward = false;
    const PlaceView first = run.place(0);
    const PlaceView last = run.place(run.size() - 1);
    rivals_.start({{run.key, replaces_ ? beforeEquals(first) : first},
                   Edge{run.key, replaces_ ? afterEquals(last) : placeAfter(last)}});
    parts = {run};
    for (Run rivals;;) {
      RANGELINE_DETAIL_TRY(rivals_.next(rivals));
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
  /// What two rows that match have in common.
  std::tuple<std::uint64_t, std::string_view, std::uint64_t, std::string_view> identityOf(
      const StoredIndex& index, const Run& run, std::size_t row) const {
    const PlaceView place = placeOf(run.columns, row);
    const Replacement& rule = index.replacement;
    return {place.head, place.rest, replaces_ ? 0 : place.sequence,
            replaces_ && rule.hasIds() ? run.columns[rule.lastColumn].bytes(row) : ""};
  }

  void appendUnmatched(Run part, const Run& rivals, Runs& out) const {
    const auto rivalAt = [&](std::size_t row) { return identityOf(pages_.index(), rivals, row); };
    std::vector<std::size_t> sorted(rivals.size());
    std::iota(sorted.begin(), sorted.end(), rivals.begin);
    if (index_->replacement.hasIds())
      sortBy(sorted, [&](std::size_t a, std::size_t b) { return rivalAt(a) < rivalAt(b); });
    for (std::size_t row = part.begin; row < part.end; ++row) {
      const auto own = identityOf(*index_, part, row);
      const auto rival = std::partition_point(sorted.begin(), sorted.end(),
                                              [&](std::size_t at) { return rivalAt(at) < own; });
      if (rival == sorted.end() || rivalAt(*rival) != own) continue;
      if (row > part.begin) out.push_back(part.take(row - part.begin));
      part.take(1);
    }
    if (!part.empty()) out.push_back(part);
  }

  const StoredIndex* index_;
  TableView other_;
  PageReader pages_;
  bool replaces_;
  IndexReader rivals_{pages_};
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
