#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "rangeline/base/detail/advice.hpp"
#include "rangeline/query/buckets.hpp"
#include "rangeline/query/detail/analytics.hpp"
#include "rangeline/query/detail/narrow.hpp"
#include "rangeline/query/detail/totals/measure.hpp"
#include "rangeline/query/range_query.hpp"
#include "rangeline/query/record.hpp"
#include "rangeline/query/statistics.hpp"

/// Declares the members by which a wrong call of an aggregate, on a `Reader` or a `Gateway`, is one
/// compile error that says what to write.
#define RANGELINE_DETAIL_REFUSE_WRONG_AGGREGATES                                                   \
  RANGELINE_DETAIL_REFUSE(                                                                         \
      auto aggregate(...) const,                                                                   \
      "write aggregate(query, projection), where projection is a member pointer such as "          \
      "&Price::amount, or a callable, that gives a number; to count rows, write count(query)");    \
  RANGELINE_DETAIL_REFUSE(auto aggregateByKey(...) const,                                          \
                          "write aggregateByKey(query, projection), where projection is a member " \
                          "pointer such as &Price::amount, or a callable, that gives a number");   \
  RANGELINE_DETAIL_REFUSE(                                                                         \
      auto aggregateByBucket(...) const,                                                           \
      "write aggregateByBucket(query, projection, index, width), where projection gives a "        \
      "number, index is a range index over numbers, times or durations, and width is a number or " \
      "a duration to match, or Buckets");                                                          \
  RANGELINE_DETAIL_REFUSE(                                                                         \
      auto aggregateByKeyAndBucket(...) const,                                                     \
      "write aggregateByKeyAndBucket(query, projection, index, width), where projection gives a "  \
      "number, index is a range index over numbers, times or durations, and width is a number or " \
      "a duration to match, or Buckets");                                                          \
  RANGELINE_DETAIL_REFUSE(                                                                         \
      auto sample(...) const,                                                                      \
      "write sample(query, index, width), where index is a range index over numbers, times or "    \
      "durations, and width is a number or a duration to match, or Buckets")

namespace rangeline::detail {

/// The aggregates that `Reader` and `Gateway` share. `fold(query, plan)` gives the `Aggregation` of
/// a query's rows, and is called once, after the last use of `asked`.
template <class K, class V, class Asked, class RowAggregation>
struct Aggregates {
  using Query = RangeQuery<K, V>;
  using Result = TotalOf<Asked, V>;
  template <class Name>
  using Results = absl::StatusOr<std::vector<Entry<Name, Result>>>;

  const RecordCodec<K, V>& codec;
  const Asked& asked;
  RowAggregation fold;

  absl::StatusOr<Result> whole(const Query& query) const {
    RANGELINE_DETAIL_ASSIGN(
        auto groups, grouped<bool>(query, {}, [](const auto&...) { return absl::OkStatus(); }));
    return groups.empty() ? Result() : std::move(groups.front().value);
  }

  Results<K> byKey(const Query& query) const {
    return grouped<K>(query, {.byKey = true},
                      [&](const GroupList& list, const ListedGroup& group, K& key) {
                        return codec.key->read(list.keys[group.key], key);
                      });
  }

  template <class R>
  Results<R> byBucket(const Query& query, const RangeIndexRef<V, R>& index,
                      const BucketSpec& buckets) const {
    RANGELINE_DETAIL_ASSIGN(const BucketRule rule, resolveBuckets(buckets, RangeScale::of<R>()));
    return grouped<R>(query.over(index), {.buckets = rule},
                      [](const GroupList& list, const ListedGroup& group, R& start) {
                        return DefaultKeyFormat<R>().read(list.start(group), start);
                      });
  }

  template <class R>
  Results<std::pair<K, R>> byKeyAndBucket(const Query& query, const RangeIndexRef<V, R>& index,
                                          const BucketSpec& buckets) const {
    RANGELINE_DETAIL_ASSIGN(const BucketRule rule, resolveBuckets(buckets, RangeScale::of<R>()));
    return grouped<std::pair<K, R>>(
        query.over(index), {.byKey = true, .buckets = rule},
        [&](const GroupList& list, const ListedGroup& group, std::pair<K, R>& name) {
          RANGELINE_DETAIL_TRY(codec.key->read(list.keys[group.key], name.first));
          return DefaultKeyFormat<R>().read(list.start(group), name.second);
        });
  }

  /// The result of each group, under the name that `readName(list, group, name)` gives it.
  template <class Name>
  Results<Name> grouped(const Query& query, const Grouping& grouping, const auto& readName) const {
    const QueryParts<K, V>& parts = partsOfQuery(query);
    RANGELINE_DETAIL_TRY(parts.firstError);
    GroupShape shape{parts.shape.order};
    if (grouping.keepsEmpty()) {
      shape.range = parts.shape.range;
      shape.isResumed = !parts.pageToken.empty();
      shape.hasLastRows = parts.shape.lastPerKey != kUnlimited;
      shape.hasUpperBound = parts.givenRange->isBounded(End::kUpper);
      RANGELINE_DETAIL_TRY(checkEmptyBuckets(*grouping.buckets, shape));
    }
    RANGELINE_DETAIL_ASSIGN(TotalsPlan plan, planTotals(*codec.value, asked, grouping));
    RANGELINE_DETAIL_ASSIGN(const std::unique_ptr<Aggregation> totals,
                            fold(query, std::move(plan)));
    RANGELINE_DETAIL_ASSIGN(const GroupList list, totals->list(shape));
    std::vector<Entry<Name, Result>> results;
    results.reserve(list.groups.size());
    for (const ListedGroup& group : list.groups)
      RANGELINE_DETAIL_TRY(readName(list, group, results.emplace_back().key));
    for (GroupNumber group = 0; group < list.places.size(); ++group) {
      if (list.places[group] == kNoGroup) continue;
      GroupResults from{*totals, group};
      RANGELINE_DETAIL_TRY(Totalling<Asked, V>::read(from, results[list.places[group]].value));
    }
    return results;
  }
};

template <class K, class V, class Asked, class RowAggregation>
Aggregates<K, V, Asked, RowAggregation> aggregatesOf(const RecordCodec<K, V>& codec,
                                                     const Asked& asked, RowAggregation fold) {
  return {codec, asked, std::move(fold)};
}

/// The totals of `plan` over the rows of a stream.
inline absl::StatusOr<std::unique_ptr<Aggregation>> foldRows(RowStream rows, TotalsPlan plan,
                                                             std::unique_ptr<Measure> measure,
                                                             std::size_t capBytes = kUnlimited) {
  RANGELINE_DETAIL_TRY(rows.error());
  std::unique_ptr<Aggregation> totals = startAggregation(
      std::move(plan), std::move(measure), rows.source()->scan().order.byRange, capBytes);
  RANGELINE_DETAIL_TRY(totals->addAll(rows));
  return totals;
}

}  // namespace rangeline::detail
