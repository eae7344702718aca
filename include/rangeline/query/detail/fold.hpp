#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/engine/rows/partition_point.hpp"
#include "rangeline/query/detail/buckets.hpp"
#include "rangeline/query/detail/measure.hpp"
#include "rangeline/query/detail/row_stream.hpp"
#include "rangeline/query/record.hpp"

// Reduces a query's rows to counts and totals.

namespace rangeline::detail {

inline absl::StatusOr<std::uint64_t> countRows(RowStream rows) {
  std::uint64_t count = 0;
  RANGELINE_DETAIL_TRY(rows.forEachRun([&](const Run& run) {
    count += run.size();
    return absl::OkStatus();
  }));
  return count;
}

/// How rows are grouped. With neither member set, all rows are one group, whose name is empty.
struct Grouping {
  bool byKey = false;
  std::optional<Buckets> buckets = {};
};

/// The totals of each group that is not empty, under its encoded key or start of bucket.
using Groups = std::map<std::string, Totals, std::less<>>;

/// Removes the rows of the first bucket from the ascending `run`, and returns them.
inline Run takeBucket(Run& run, const Buckets& buckets, std::string_view start) {
  const auto isInside = [&](std::size_t row) { return buckets.startOf(run.place(row)) == start; };
  // Most runs lie in one bucket, so the last row is tried before any search.
  if (run.size() == 1 || isInside(run.size() - 1)) return run.take(run.size());
  return run.take(partitionPoint<std::size_t>(1, run.size() - 1, isInside));
}

[[gnu::cold]] inline absl::Status overMemoryCap(std::size_t capBytes) {
  return resourceExhausted(
      "the request needs more than its memory cap of {} bytes; narrow it, or raise "
      "GatewayOptions::memoryBytes",
      capBytes);
}

inline absl::StatusOr<Groups> foldRows(RowStream rows, Measure& measure, const Grouping& grouping,
                                       std::size_t capBytes = kUnlimited) {
  Groups groups;
  auto group = groups.end();
  const auto add = [&](std::string_view name, const Run& run) {
    if (group == groups.end() || group->first != name) {
      group = groups.try_emplace(groups.end(), std::string(name), measure.kind());
      if (groups.size() * (sizeof(*group) + name.size()) > capBytes) return overMemoryCap(capBytes);
    }
    return measure.add(run, group->second);
  };
  const auto addByGroup = [&](const Run& whole) {
    if (!grouping.buckets) return add(grouping.byKey ? whole.key : "", whole);
    Run run = whole;
    run.backward = false;
    while (!run.empty()) {
      const std::string start = grouping.buckets->startOf(run.place(0));
      RANGELINE_DETAIL_TRY(add(start, takeBucket(run, *grouping.buckets, start)));
    }
    return absl::OkStatus();
  };
  RANGELINE_DETAIL_TRY(rows.forEachRun(addByGroup));
  std::erase_if(groups, [](const auto& named) { return named.second.column.count() == 0; });
  return groups;
}

}  // namespace rangeline::detail
