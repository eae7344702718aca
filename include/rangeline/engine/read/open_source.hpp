#pragma once

#include <memory>
#include <utility>

#include <string>
#include <string_view>
#include "rangeline/engine/read/index_source.hpp"
#include "rangeline/engine/read/interleaved_source.hpp"
#include "rangeline/engine/read/secondary_source.hpp"
#include "rangeline/engine/read/visible_source.hpp"

namespace rangeline::detail {

/// Holds `scan` to the `cutoff` of its index; see `Reading`.
inline absl::Status applyCutoff(const TableInfo& table, std::string_view cutoff, Scan& scan) {
  if (cutoff.empty() || scan.reading == Reading::kStored) return absl::OkStatus();
  const ByteRange& range = scan.range;
  const bool endsBelow = range.to && canonicalEdge(*range.to) <= cutoff;
  const bool startsBelow = !range.from.empty() && range.from < cutoff;
  if ((scan.reading != Reading::kRange && endsBelow) ||
      (scan.reading == Reading::kVersions && startsBelow))
    return table.belowCutoff(scan.index->name);
  if (scan.reading != Reading::kMoment) scan.range.startAt(std::string(cutoff));
  return absl::OkStatus();
}

template <class Source>
std::unique_ptr<RowSource> openHistory(SharedView&& view, Scan&& scan, const StoredIndex& index) {
  if (index.replacement.isVersioned() || !view->state->retentionOf(index.numberInKind).gaps.empty())
    return std::make_unique<VisibleSource<Source>>(std::move(view), std::move(scan), index);
  return std::make_unique<Source>(std::move(view), std::move(scan), index);
}

/// Chooses the source that answers `scan`.
inline absl::StatusOr<std::unique_ptr<RowSource>> openSource(SharedView&& view, Scan&& scan) {
  RANGELINE_DETAIL_TRY(view->table->store->checkOpen());
  const StoredIndex* index = nullptr;
  if (scan.index) {
    RANGELINE_DETAIL_ASSIGN(index, view->table->findIndex(*scan.index));
  }
  RANGELINE_DETAIL_TRY(view->table->checkBound(view->state->commitPoint, scan.bound.get()));
  if (index == nullptr) {
    const StoredIndex& point = view->table->point();
    return std::make_unique<IndexSource>(std::move(view), std::move(scan), point);
  }
  if (!scan.isHistory())
    return std::make_unique<SecondarySource>(std::move(view), std::move(scan), *index);
  if (view->state->retentions)
    RANGELINE_DETAIL_TRY(
        applyCutoff(*view->table, view->state->cutoffOf(index->numberInKind), scan));
  if (scan.order.byRange)
    return openHistory<InterleavedSource>(std::move(view), std::move(scan), *index);
  return openHistory<IndexSource>(std::move(view), std::move(scan), *index);
}

inline absl::StatusOr<std::unique_ptr<RowSource>> openSource(TableView&& view, Scan&& scan) {
  return openSource(share(std::move(view)), std::move(scan));
}

/// The rows of a range index, or of the point index if there is none, in the stored order.
inline RowStream openAll(TableView view, const StoredIndex* index) {
  return {openSource(std::move(view), scanOf(index == nullptr ? nullptr : &index->spec)), nullptr};
}

/// One row for each key of that index: its last, even if that is a timed delete or is trimmed.
inline RowStream openLastRows(TableView view, const StoredIndex* index, ByteRange keys = {}) {
  Scan scan = scanOf(index == nullptr ? nullptr : &index->spec);
  scan.keys = std::move(keys);
  if (index != nullptr) {
    scan.reading = Reading::kStored;
    scan.showsDeletes = true;
    scan.lastPerKey = 1;
  }
  return {openSource(std::move(view), std::move(scan)), nullptr};
}

}  // namespace rangeline::detail
