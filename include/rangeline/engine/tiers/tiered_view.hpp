#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>
#include <utility>

#include "rangeline/engine/read/tier_overlap.hpp"
#include "rangeline/engine/read/view_reader.hpp"
#include "rangeline/engine/read/view_source.hpp"
#include "rangeline/query/detail/last_rows.hpp"
#include "rangeline/rows/merged_runs.hpp"

namespace rangeline::detail {

/// One moment of a real-time mirror and of its historical one. A scan of the index that rolls over
/// gives the union of their rows, and any other read is of the real-time mirror.
class TieredView final : public FrozenTable {
 public:
  /// Choosing each key's last rows may hold up to `capBytes`.
  TieredView(TableView realTime, TableView historical, IndexIdentity index, std::size_t capBytes)
      : FrozenTable(std::move(realTime)),
        historical_(std::move(historical)),
        index_(std::move(index)),
        capBytes_(capBytes) {}

  std::shared_ptr<const TableReader> view() const override {
    return std::make_shared<TieredView>(*this);
  }

  absl::StatusOr<std::unique_ptr<RowSource>> open(Scan&& scan) const override {
    if (!scan.index || *scan.index != index_) return FrozenTable::open(std::move(scan));
    RANGELINE_DETAIL_TRY(applyCutoff(*historical_.table, historical_.cutoffOf(index_.name), scan));
    scan.isUnordered = false;  // Merging the tiers needs the order of each.
    const bool choosesLast = scan.lastPerKey != kUnlimited;
    Scan each = choosesLast ? LastRows::scanOfTiers(scan) : scan;
    RANGELINE_DETAIL_ASSIGN(auto newer, openSource(tableView(), Scan(each)));
    each.bound.reset();
    RANGELINE_DETAIL_ASSIGN(auto older, openHistorical(each, &TierOverlap::findUnmatched));
    auto merged = std::make_unique<MergedRuns>(each.order);
    merged->add(std::move(older));
    merged->add(std::move(newer));
    std::unique_ptr<RunSource> rows = std::move(merged);
    if (choosesLast)
      rows = std::make_unique<LastRows>(std::move(rows), scan, nullptr, info().rowKinds, capBytes_);
    return std::make_unique<Union>(tableView(), std::move(scan), std::move(rows));
  }

  /// The historical rows of `scan` that a real-time row copies or replaces, or else the others.
  absl::StatusOr<std::unique_ptr<RunSource>> openHistorical(Scan scan,
                                                            OverlapSource::Find find) const {
    RANGELINE_DETAIL_ASSIGN(auto rows, openSource(TableView(historical_), std::move(scan)));
    return std::make_unique<OverlapSource>(std::move(rows), find,
                                           *historical_.table->storedIndex(index_.name),
                                           tableView(), TierOverlap::Match::kReplacement);
  }

 private:
  /// Gives the rows of both tiers the position of the real-time one.
  class Union final : public ViewSource {
   public:
    Union(TableView realTime, Scan wanted, std::unique_ptr<RunSource> rows)
        : ViewSource(share(std::move(realTime)), std::move(wanted)), rows_(std::move(rows)) {}

   private:
    absl::Status read(Run& run) override { return rows_->next(run); }

    std::unique_ptr<RunSource> rows_;
  };

  TableView historical_;
  IndexIdentity index_;
  std::size_t capBytes_;
};

}  // namespace rangeline::detail
