#pragma once

#include <memory>
#include <utility>

#include "rangeline/engine/read/history_source.hpp"
#include "rangeline/engine/read/interleaved_source.hpp"
#include "rangeline/engine/read/latest_source.hpp"
#include "rangeline/engine/read/secondary_source.hpp"

namespace rangeline::detail {

/// Chooses the source that answers `scan`.
inline absl::StatusOr<std::unique_ptr<RowSource>> openSource(SharedView&& view, Scan&& scan) {
  RANGELINE_DETAIL_TRY(view->table->store->checkOpen());
  const StoredIndex* index = nullptr;
  if (scan.index) {
    RANGELINE_DETAIL_ASSIGN(index, view->table->findIndex(*scan.index));
  }
  RANGELINE_DETAIL_TRY(view->table->checkBound(view->state->commitPoint, scan.bound.get()));
  if (index == nullptr) return std::make_unique<LatestSource>(std::move(view), std::move(scan));
  if (!scan.isHistory())
    return std::make_unique<SecondarySource>(std::move(view), std::move(scan), *index);
  if (scan.order.byRange)
    return std::make_unique<InterleavedSource>(std::move(view), std::move(scan), *index);
  return std::make_unique<HistorySource>(std::move(view), std::move(scan), *index);
}

inline absl::StatusOr<std::unique_ptr<RowSource>> openSource(TableView&& view, Scan&& scan) {
  return openSource(share(std::move(view)), std::move(scan));
}

/// The rows of a range index, or of the point index if there is none, in the stored order.
inline RowStream openAll(TableView view, const StoredIndex* index,
                         std::uint64_t lastPerKey = kUnlimited) {
  Scan scan = scanOf(index == nullptr ? nullptr : &index->spec);
  if (index != nullptr) scan.lastPerKey = lastPerKey;
  return {openSource(std::move(view), std::move(scan)), nullptr};
}

}  // namespace rangeline::detail
