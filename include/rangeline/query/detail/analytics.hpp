#pragma once

// The filters, folds and sampling that need no `K` or `V`. Like the engine, they are compiled once
// with RANGELINE_SEPARATE_COMPILATION. analytics_definitions.hpp holds the bodies.

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/query/detail/filter/field_condition.hpp"
#include "rangeline/query/detail/sample/sample_sink.hpp"
#include "rangeline/query/detail/totals/aggregation.hpp"

namespace rangeline::detail {

RANGELINE_DETAIL_BEGIN_MODE

/// `comparison` of a field, whose columns are `kinds`, with a constant.
RANGELINE_DETAIL_LINKAGE RowCondition compareField(std::span<const ColumnKind> kinds,
                                                   Comparison comparison,
                                                   const FittedConstant& constant);

/// A field equals one of the `encoded` constants, of which none is NaN.
RANGELINE_DETAIL_LINKAGE RowCondition fieldAmong(std::span<const ColumnKind> kinds,
                                                 std::vector<std::string> encoded);

/// A field filter as it would be written.
RANGELINE_DETAIL_LINKAGE std::string showCondition(const FieldCondition& condition,
                                                   NameOfField nameOf);

/// A field filter as a test of the columns of a value.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::shared_ptr<const RowCondition>> bindCondition(
    const FieldCondition& condition, ColumnOfField columnOf);

/// A field filter as a test of a decoded value, for one whose codec stores no member by itself.
RANGELINE_DETAIL_LINKAGE std::function<bool(const void* value)> testMembers(
    std::shared_ptr<const FieldCondition> condition);

/// The filter of the rows that meet `condition` and then pass `host`. Either may be null.
RANGELINE_DETAIL_LINKAGE std::unique_ptr<RowFilter> withCondition(
    std::shared_ptr<const RowCondition> condition, std::unique_ptr<RowFilter> host);

/// The buckets of `spec` on an index, or why they do not suit it.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<BucketRule> resolveBuckets(const BucketSpec& spec,
                                                                   const RangeScale& scale);

/// Refuses, before any row is read, more empty buckets than a result may have.
RANGELINE_DETAIL_LINKAGE absl::Status checkEmptyBuckets(const BucketRule& rule,
                                                        const GroupShape& shape);

/// Starts the totals of `plan`, for which `measure` gives any computed inputs. With `keysRecur`,
/// other keys' rows may come between those of one key. It fails once it takes over `capBytes`.
RANGELINE_DETAIL_LINKAGE std::unique_ptr<Aggregation> startAggregation(
    TotalsPlan plan, std::unique_ptr<Measure> measure, bool keysRecur, std::size_t capBytes);

/// Gives `sink` each key's row in force at each start of a bucket within the shape's range.
RANGELINE_DETAIL_LINKAGE absl::Status walkSamples(const BucketRule& rule, const QueryShape& shape,
                                                  SampleSink& sink);

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
#include "rangeline/query/detail/analytics_definitions.hpp"  // NOLINT(misc-header-include-cycle): it defines the above
#endif
