#pragma once

#include <absl/status/statusor.h>

#include "rangeline/mirror/detail/measure_mirror.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::StatusOr<MirrorStats> measureMirror(const TableReader& view) {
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

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
