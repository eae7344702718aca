#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "rangeline/base/detail/log_corr.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/engine/boundary/resume_point.hpp"
#include "rangeline/executor/executor_options.hpp"
#include "rangeline/executor/query_info.hpp"
#include "rangeline/executor/query_options.hpp"
#include "rangeline/query/range_query.hpp"

// Works out what a query and its options ask for, before anything is opened.

namespace rangeline::detail {

struct QueryRequest {
  QueryKind kind = QueryKind::kTablePull;
  QueryPlan plan = QueryPlan::kKeyLookup;
  bool readsTable = true;  ///< whether it reads current rows, and not only changes
  std::string source;
  std::function<std::string()> text;  ///< prints the query, which few ever ask for
  std::string logCorr = {};
  absl::Status firstError;
  /// What the query and the consistency token demand together; null if neither does.
  std::shared_ptr<const PositionBound> bound;
  absl::Duration timeout = absl::InfiniteDuration();
};

inline bool isPull(QueryKind kind) {
  return kind == QueryKind::kTablePull || kind == QueryKind::kStreamPull;
}

inline bool startsAt(const QueryOptions& options, StartPoint::Kind kind) {
  return options.start && Access::internals(*options.start).kind == kind;
}

/// Whether a resume token, or any that it joins, was taken partway through the current rows.
inline bool hasRowsToDeliver(const std::string& token) {
  const auto parts = splitToken(token).value_or(std::vector{token});
  return std::ranges::any_of(parts, [](const std::string& part) {
    const absl::StatusOr<ResumePoint> known = ResumePoint::fromToken(part);
    return known.ok() && known->knownThrough;
  });
}

inline bool readsTable(const QueryOptions& options) {
  return options.emit == Emit::kRows || startsAt(options, StartPoint::Kind::kCurrentRows) ||
         (options.start && hasRowsToDeliver(Access::internals(*options.start).token));
}

inline QueryKind classify(const QueryOptions& options, const ExecutorOptions& executor) {
  if (options.emit == Emit::kRows) return QueryKind::kTablePull;
  if (options.emit == Emit::kKeptChanges) return QueryKind::kStreamPull;
  const bool canShare = executor.scalablePush && !startsAt(options, StartPoint::Kind::kOldest);
  return canShare ? QueryKind::kScalablePush : QueryKind::kTransientPush;
}

template <class K, class V>
QueryPlan planOf(const QueryParts<K, V>& query) {
  // A secondary index is walked within its own bounds, and keys only filter what that finds.
  if (query.shape.index && !query.shape.isHistory())
    return query.shape.range.isEverything() ? QueryPlan::kTableScan : QueryPlan::kRangeScan;
  if (query.isOneKey || query.keys) return QueryPlan::kKeyLookup;
  const bool isEverything = query.isPrefix ? Access::internals(query.lower)->parts == 0
                                           : !query.lower.isBounded() && !query.upper.isBounded();
  return isEverything ? QueryPlan::kTableScan : QueryPlan::kRangeScan;
}

/// Takes into `request` the options that can be wrong.
inline absl::Status takeOptions(const QueryOptions& options, QueryRequest& request) {
  RANGELINE_DETAIL_TRY(checkLogCorr(options.logCorr));
  request.logCorr = options.logCorr;
  if (options.emit == Emit::kRows && options.start) {
    return invalidArgument(
        "only a query for changes has a start; set emit, or page through rows with after(token)");
  }
  if (options.emit != Emit::kRows && options.timeout != absl::InfiniteDuration())
    return invalidArgument(
        "a query for changes has no timeout; give one to each poll, or cancel it");
  request.timeout = options.timeout;
  if (trimmed(options.consistencyToken).empty()) return absl::OkStatus();
  const absl::StatusOr<Position> token = Position::fromToken(options.consistencyToken);
  if (!token.ok()) return annotate(token.status(), "consistencyToken");
  const PositionBound own = request.bound ? *request.bound : PositionBound();
  request.bound = std::make_shared<const PositionBound>(
      PositionBound{own.position.mergedWith(*token), std::max(own.wait, options.consistencyWait)});
  return absl::OkStatus();
}

template <class K, class V>
QueryRequest makeRequest(const std::string& source, const RangeQuery<K, V>& query,
                         const QueryOptions& options, const ExecutorOptions& executor) {
  const QueryParts<K, V>& parts = partsOfQuery(query);
  QueryRequest request{.kind = classify(options, executor),
                       .plan = planOf(parts),
                       .readsTable = readsTable(options),
                       .source = source,
                       .text = [parts] { return showQuery(parts); },
                       .firstError = parts.firstError,
                       .bound = parts.shape.bound};
  request.firstError.Update(takeOptions(options, request));
  return request;
}

inline RequestOptions routingFor(const QueryRequest& request, const QueryOptions& options) {
  const auto& [labels, allowStandby, maxLag, timeout] = options.routing;
  return {.labels = labels,
          .allowStandby = allowStandby,
          .maxLag = maxLag,
          .timeout = std::min(timeout, request.timeout),
          .logCorr = request.logCorr};
}

/// The options of the subscription behind a query of any kind but a table pull.
inline SubscribeOptions subscribeOptionsFor(QueryKind kind, const QueryOptions& options,
                                            const ExecutorOptions& executor) {
  return {.start = options.start.value_or(isPull(kind) ? Start::oldest() : Start::now()),
          .queueBytes = kind == QueryKind::kScalablePush ? executor.pushQueueBytes : 0,
          .onReady = options.onReady};
}

}  // namespace rangeline::detail
