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
#include <utility>
#include <vector>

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

/// With neither set, all rows are one group, whose name is empty.
struct Grouping {
  bool byKey = false;
  std::optional<Buckets> buckets = {};
};

/// By encoded key, or encoded start of bucket. None is empty.
using Groups = std::map<std::string, Totals, std::less<>>;

/// Removes the rows of the first bucket from the ascending `run`, and returns them.
inline Run takeBucket(Run& run, const Buckets& buckets, std::string_view start) {
  std::size_t inside = 1;
  for (std::size_t outside = run.size() + 1, probe = run.size(); inside + 1 < outside;
       probe = (inside + outside) / 2) {
    (buckets.startOf(run.place(probe - 1)) == start ? inside : outside) = probe;
  }
  return run.take(inside);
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

template <Number T>
absl::StatusOr<Summary<T>> summariseWhole(Groups groups) {
  return groups.empty() ? Summary<T>() : summarise<T>(std::move(groups.begin()->second));
}

/// `names` decodes the groups' names.
template <Number T, class Name>
absl::StatusOr<std::vector<Entry<Name, Summary<T>>>> summariseEach(Groups groups,
                                                                   const KeyFormat<Name>& names,
                                                                   bool descending) {
  std::vector<Entry<Name, Summary<T>>> summaries(groups.size());
  auto entry = summaries.begin();
  for (auto& [name, totals] : groups) {
    RANGELINE_DETAIL_TRY(names.read(name, entry->key));
    RANGELINE_DETAIL_ASSIGN(entry++->value, summarise<T>(std::move(totals)));
  }
  if (descending) std::reverse(summaries.begin(), summaries.end());
  return summaries;
}

}  // namespace rangeline::detail
