#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "rangeline/gateway/detail/merge/gateway_rows.hpp"
#include "rangeline/mirror/detail/version_source.hpp"

namespace rangeline::detail {

/// The versions among the rows of all portions. A key's next row may lie in another tier, so where
/// a page does not show it, the gateway asks.
inline absl::StatusOr<RowStream> openGatewayVersions(const Call& call, GlobalScan query) {
  RANGELINE_DETAIL_TRY(VersionSource::prepare(query.scan));
  std::unique_ptr<RowFilter> filter = std::exchange(query.filter, {}).make();
  if (filter)
    filter = std::make_unique<VersionFilter>(std::make_unique<GuardedFilter>(std::move(filter)));
  RANGELINE_DETAIL_ASSIGN(auto rows,
                          GatewayRows::openSource(call, std::move(query), filter != nullptr));
  const Scan& scan = rows->scan();
  if (!scan.range.from.empty() && scan.range.from < rows->cutoff()) {
    return outOfRange("the moment is below the cutoff of index {}, whose earlier rows are trimmed",
                      quote(scan.index->name));
  }
  const auto openLater =
      [all = rows.get()](const Run& row, Scan later) -> absl::StatusOr<std::unique_ptr<RowSource>> {
    return all->openAfter(row, std::move(later));
  };
  return RowStream(std::unique_ptr<RowSource>(std::make_unique<VersionSource>(
                       std::move(rows), call.request->routing().kinds.size(), openLater)),
                   std::move(filter));
}

}  // namespace rangeline::detail
