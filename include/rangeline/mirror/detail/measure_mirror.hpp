#pragma once

#include <absl/status/statusor.h>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/mirror/mirror_stats.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// Counts the keys and rows of one moment of a mirror.
inline absl::StatusOr<MirrorStats> measureMirror(const TableReader& view) {
  RANGELINE_DETAIL_ASSIGN(const TableUsage usage, measureUsage(view));
  MirrorStats stats{
      .storedBytes = usage.storedBytes, .tailRows = usage.tailRows, .tailBytes = usage.tailBytes};
  RANGELINE_DETAIL_ASSIGN(stats.keys, countRows({view.open(scanOf(nullptr)), nullptr}));
  for (const IndexSpec& index : view.info().spec.indexes) {
    if (index.kind != IndexKind::kRange) continue;
    RANGELINE_DETAIL_ASSIGN(stats.rows[index.name],
                            countRows({view.open(scanOf(&index)), nullptr}));
  }
  return stats;
}

}  // namespace rangeline::detail
