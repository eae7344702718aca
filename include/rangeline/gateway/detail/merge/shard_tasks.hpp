#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/gateway/detail/gather/scatter.hpp"
#include "rangeline/gateway/detail/protocol/global_page.hpp"

namespace rangeline::detail {

/// Whether some key's last rows must be chosen among several portions.
inline bool choosesAmongTiers(const Scan& scan, const std::vector<PlannedPortion>& portions) {
  return scan.lastPerKey != kUnlimited &&
         std::ranges::adjacent_find(portions, {}, &PlannedPortion::shard) != portions.end();
}

/// Makes `job` ask its portion for its part of `query`.
inline void aimJob(Job& job, const GlobalScan& query) {
  const PlannedPortion& portion = job.portion;
  job.task.scan = portion.narrowed(query.scan);
  job.task.filter = query.filter;
  if (!query.after) return;
  const GlobalMark& after = *query.after;
  if (const std::string shard = portion.shard.name(); shard != after.shard) {
    job.task.scan.after = after.edgeIn(shard, query.scan);
    return;
  }
  job.task.scan.after = after.mark;
  std::string range;
  appendRange(range, after.mark.place);
  if (!portion.span || portion.span->contains(range)) {
    job.task.afterIdentity = after.identity;
    job.preferred = after.servedBy;
  }
}

}  // namespace rangeline::detail
