#pragma once

#include <memory>
#include <utility>

#include "rangeline/engine/read/history_source.hpp"
#include "rangeline/engine/read/interleaved_source.hpp"
#include "rangeline/engine/read/latest_source.hpp"
#include "rangeline/engine/read/secondary_source.hpp"
#include "rangeline/engine/read/unordered_source.hpp"

namespace rangeline::detail {

/// Whether a mirror has reached `bound`. Other mirrors' writes in it are no concern of this one.
inline bool hasReached(const Table& table, const CommitPoint& commitPoint, const Position& bound) {
  const Progress& wanted = Access::internals(bound);
  const auto writes = wanted.writes.find(table.identity);
  return (writes == wanted.writes.end() || writes->second <= commitPoint.writes) &&
         std::ranges::all_of(wanted.offsets.all(), [&](const Origin& origin) {
           return commitPoint.offsets.includes(origin);
         });
}

inline absl::Status checkBound(const TableView& view, const PositionBound* bound) {
  if (bound == nullptr || hasReached(*view.table, view.state->commitPoint, bound->position)) {
    return absl::OkStatus();
  }
  return unavailable(
      "mirror {} has not caught up: it is at {}, and the query demands {}; try again",
      quote(view.table->name), view.position(), bound->position);
}

inline absl::StatusOr<std::unique_ptr<RowSource>> chooseSource(TableView&& view, Scan&& scan) {
  RANGELINE_DETAIL_TRY(view.table->store->checkOpen());
  const StoredIndex* index = nullptr;
  if (scan.index) {
    RANGELINE_DETAIL_ASSIGN(index, view.table->findIndex(*scan.index));
  }
  RANGELINE_DETAIL_TRY(checkBound(view, scan.bound.get()));
  if (index == nullptr) return std::make_unique<LatestSource>(std::move(view), std::move(scan));
  if (!scan.isHistory())
    return std::make_unique<SecondarySource>(std::move(view), std::move(scan), *index);
  if (scan.order.byRange)
    return std::make_unique<InterleavedSource>(std::move(view), std::move(scan), *index);
  if (UnorderedSource::serves(scan, *index))
    return std::make_unique<UnorderedSource>(std::move(view), std::move(scan), *index);
  return std::make_unique<HistorySource>(std::move(view), std::move(scan), *index);
}

/// The source that answers `scan`.
inline absl::StatusOr<std::unique_ptr<RowSource>> openSource(TableView&& view, Scan&& scan) {
  return view.table->openSource(std::move(view), std::move(scan));
}

/// A scan of the whole point index or, if given, of a whole range index.
inline Scan scanOf(const StoredIndex* index) {
  Scan scan;
  if (index != nullptr) {
    const IndexSpec& spec = index->spec;
    scan.index =
        std::make_shared<IndexIdentity>(IndexIdentity{spec.kind, spec.name, spec.source.type});
  }
  return scan;
}

/// The rows of `scanOf(index)`, in the stored order.
inline RowStream openAll(TableView view, const StoredIndex* index,
                         std::uint64_t lastPerKey = kUnlimited) {
  Scan scan = scanOf(index);
  if (index != nullptr) scan.lastPerKey = lastPerKey;
  return {openSource(std::move(view), std::move(scan)), nullptr};
}

}  // namespace rangeline::detail
