#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "rangeline/base/detail/advice.hpp"
#include "rangeline/query/detail/fold.hpp"
#include "rangeline/query/range_query.hpp"

// The aggregates that `Reader` and `Gateway` share. Each takes a `fold(query, grouping)` that gives
// the `Groups` of a query's rows, and summarises them as numbers of type `T`.

/// Declares the members by which a wrong call of an aggregate, on a `Reader` or a `Gateway`, is one
/// compile error that says what to write.
#define RANGELINE_DETAIL_REFUSE_WRONG_AGGREGATES                                                   \
  RANGELINE_DETAIL_REFUSE(                                                                         \
      auto aggregate(...) const,                                                                   \
      "write aggregate(query, source), where source is a member pointer such as &Price::amount, "  \
      "or a callable, that gives a number; to count rows, write count(query)");                    \
  RANGELINE_DETAIL_REFUSE(auto aggregateByKey(...) const,                                          \
                          "write aggregateByKey(query, source), where source is a member pointer " \
                          "such as &Price::amount, or a callable, that gives a number");           \
  RANGELINE_DETAIL_REFUSE(auto aggregateByBucket(...) const,                                       \
                          "write aggregateByBucket(query, source, index, width), where source "    \
                          "gives a number, index is a range index over numbers, times or "         \
                          "durations, and width is a number or a duration to match")

namespace rangeline::detail {

/// One summary for each group, under its name as `names` decodes it.
template <Number T, class Name>
absl::StatusOr<std::vector<Entry<Name, Summary<T>>>> summariseEach(absl::StatusOr<Groups> groups,
                                                                   const KeyFormat<Name>& names,
                                                                   bool descending) {
  RANGELINE_DETAIL_TRY(groups.status());
  std::vector<Entry<Name, Summary<T>>> summaries(groups->size());
  auto entry = summaries.begin();
  for (auto& [name, totals] : *groups) {
    RANGELINE_DETAIL_TRY(names.read(name, entry->key));
    RANGELINE_DETAIL_ASSIGN(entry++->value, summarise<T>(std::move(totals)));
  }
  if (descending) std::reverse(summaries.begin(), summaries.end());
  return summaries;
}

template <Number T, class K, class V>
absl::StatusOr<Summary<T>> aggregateWhole(const auto& fold, const RangeQuery<K, V>& query) {
  RANGELINE_DETAIL_ASSIGN(Groups groups, fold(query, Grouping()));
  return groups.empty() ? Summary<T>() : summarise<T>(std::move(groups.begin()->second));
}

template <Number T, class K, class V>
auto aggregateByKey(const auto& fold, const RangeQuery<K, V>& query, const KeyFormat<K>& keys) {
  return summariseEach<T>(fold(query, Grouping{.byKey = true}), keys,
                          partsOfQuery(query).shape.order.descendingKeys);
}

template <Number T, class K, class V, class R>
absl::StatusOr<std::vector<Entry<R, Summary<T>>>> aggregateByBucket(
    const auto& fold, const RangeQuery<K, V>& query, const RangeIndexRef<V, R>& index,
    BucketWidth<R> width) {
  RANGELINE_DETAIL_ASSIGN(const Buckets buckets, Buckets::of<R>(width));
  return summariseEach<T>(fold(query.over(index), Grouping{.buckets = buckets}),
                          DefaultKeyFormat<R>(), partsOfQuery(query).shape.order.descendingRange);
}

}  // namespace rangeline::detail
