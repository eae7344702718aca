#pragma once

// The bodies of the functions in analytics.hpp.

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/query/detail/analytics.hpp"  // NOLINT(misc-header-include-cycle): it declares these
#include "rangeline/query/detail/filter/condition_filter.hpp"
#include "rangeline/query/detail/filter/field_binding.hpp"
#include "rangeline/query/detail/filter/field_tests.hpp"
#include "rangeline/query/detail/sample/sample_walk.hpp"
#include "rangeline/query/detail/totals/fold_rows.hpp"

namespace rangeline::detail {

RANGELINE_DETAIL_BEGIN_MODE

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

RowCondition compareField(std::span<const ColumnKind> kinds, Comparison comparison,
                          const FittedConstant& constant) {
  return FieldTests(kinds).compare(comparison, constant);
}

RowCondition fieldAmong(std::span<const ColumnKind> kinds, std::vector<std::string> encoded) {
  return FieldTests(kinds).among(std::move(encoded));
}

std::string showCondition(const FieldCondition& condition, NameOfField nameOf) {
  return printCondition(condition, nameOf);
}

absl::StatusOr<std::shared_ptr<const RowCondition>> bindCondition(const FieldCondition& condition,
                                                                  ColumnOfField columnOf) {
  return bindFields(condition, columnOf);
}

std::function<bool(const void* value)> testMembers(
    std::shared_ptr<const FieldCondition> condition) {
  return MemberTest(std::move(condition));
}

std::unique_ptr<RowFilter> withCondition(std::shared_ptr<const RowCondition> condition,
                                         std::unique_ptr<RowFilter> host) {
  if (!condition) return host;
  return std::make_unique<ConditionFilter>(std::move(condition), std::move(host));
}

absl::StatusOr<BucketRule> resolveBuckets(const BucketSpec& spec, const RangeScale& scale) {
  return ruleFor(spec, scale);
}

absl::Status checkEmptyBuckets(const BucketRule& rule, const GroupShape& shape) {
  const BucketEdges edges(rule);
  const std::optional<Bucket> values = edges.valuesIn(shape.range);
  const bool isBounded = !shape.range.from.empty() && shape.hasUpperBound;
  return rule.keepsEmpty && isBounded && values && edges.areMoreThan(kMostGroups, *values)
             ? tooMany("groups, with its empty buckets")
             : absl::OkStatus();
}

std::unique_ptr<Aggregation> startAggregation(TotalsPlan plan, std::unique_ptr<Measure> measure,
                                              bool keysRecur, std::size_t capBytes) {
  return std::make_unique<RowAggregation>(std::move(plan), std::move(measure), keysRecur, capBytes);
}

absl::Status walkSamples(const BucketRule& rule, const QueryShape& shape, SampleSink& sink) {
  return SampleWalk::run(rule, shape, sink);
}

// NOLINTEND(misc-definitions-in-headers)

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline::detail
