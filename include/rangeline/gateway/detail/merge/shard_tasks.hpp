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

/// The job that asks `portion` for its part of `query`, and for what `like` asks of those rows.
inline Job makeJob(const PlannedPortion& portion, std::size_t number, const GlobalScan& query,
                   Task&& like) {
  Job job{portion, number, std::move(like), {}};
  job.task.scan = portion.narrowed(query.scan);
  job.task.filter = query.filter;
  if (!query.after) return job;
  const GlobalMark& after = *query.after;
  if (const std::string shard = portion.shard.name(); shard != after.shard) {
    job.task.scan.after = after.edgeIn(shard, query.scan);
    return job;
  }
  job.task.scan.after = after.mark;
  std::string range;
  appendRange(range, after.mark.place);
  if (!portion.span || portion.span->contains(range)) {
    job.task.afterIdentity = after.identity;
    job.preferred = after.servedBy;
  }
  return job;
}

}  // namespace rangeline::detail
