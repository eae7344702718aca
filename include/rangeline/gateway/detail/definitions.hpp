#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "rangeline/gateway/detail/boundary.hpp"  // NOLINT(misc-header-include-cycle): it declares these
#include "rangeline/gateway/detail/merge/gateway_changes.hpp"
#include "rangeline/gateway/detail/merge/gateway_value.hpp"
#include "rangeline/gateway/detail/merge/gateway_versions.hpp"
#include "rangeline/gateway/detail/merge/reduction.hpp"
#include "rangeline/gateway/detail/replica/local_replica.hpp"

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::StatusOr<Routes> createRoutes(RoutesSpec spec, std::optional<std::int32_t> partitions) {
  constexpr std::int32_t kMostPartitions = 65'536;
  const GatewayOptions& options = spec.options;
  if (options.memoryBytes == 0 || options.pageRows == 0 ||
      options.pollInterval <= absl::ZeroDuration())
    return invalidArgument("memoryBytes, pageRows and pollInterval must be above zero");
  if (partitions && (*partitions <= 0 || *partitions > kMostPartitions))
    return invalidArgument("the partitioner has {} partitions, and may have from 1 to {}",
                           *partitions, kMostPartitions);
  auto pool = std::make_shared<ThreadPool>(
      options.threads > 0 ? options.threads
                          : 2 * std::max(1U, std::thread::hardware_concurrency()));
  // NOLINTNEXTLINE(modernize-make-shared): an aggregate that cannot be moved
  const std::shared_ptr<Routing> routing(
      new Routing{std::move(spec), Registry(partitions.value_or(0))});
  return Routes{routing->name, routing, std::move(pool)};
}

absl::Status attachReplica(const Routes& routes, const std::string& processor,
                           const PurviewParts& purview, Role role,
                           std::shared_ptr<Replica> replica) {
  return annotate(routes.routing->registry.attach({processor, purview, role, std::move(replica)}),
                  "cannot attach processor " + quote(processor));
}

absl::Status detachReplica(const Routes& routes, const std::string& processor) {
  return annotate(routes.routing->registry.detach(processor),
                  "cannot detach processor " + quote(processor));
}

std::shared_ptr<Replica> createLocalReplica(std::shared_ptr<TableWriter> table,
                                            std::shared_ptr<const TierPair> tiers,
                                            std::map<std::string, MapRows> apis) {
  return std::make_shared<LocalReplica>(std::move(table), std::move(tiers), std::move(apis));
}

Call beginCall(const Routes& routes, const RequestOptions& options) {
  return {std::make_shared<Request>(routes.routing, options), routes.pool};
}

void shareTimeout(const Call& call) { call.request->endByTimeout(); }

void logOutcome(const Call& call, std::string_view what, const absl::Status& outcome) {
  call.request->logOutcome(what, outcome);
}

ResponseHeader headerOf(const Request& request, const absl::Status& outcome) {
  return request.header(outcome);
}

absl::Status resumeGlobalScan(std::string_view gateway, std::string_view token, GlobalScan& query) {
  RANGELINE_DETAIL_ASSIGN(GlobalPage page,
                          GlobalPage::fromToken(pageOwner(gateway, query.scan), token));
  query.after = std::move(page.after);
  query.scan.bound = raisedTo(query.scan.bound.get(), page.position);
  return absl::OkStatus();
}

absl::StatusOr<bool> gatherValue(const Call& call, const GlobalScan& query,
                                 absl::FunctionRef<absl::Status(const Run&)> read) {
  const Timer timer = call.request->startTimer();
  bool isFound = false;
  const auto attempt = [&] { return lookUpValue(call, query, timer, read, isFound); };
  RANGELINE_DETAIL_TRY(replanWhileMoved(attempt(), attempt));
  return isFound;
}

RowStream gatherRows(const Call& call, GlobalScan&& query) {
  return GatewayRows::open(call, std::move(query));
}

absl::StatusOr<RowStream> gatherVersions(const Call& call, GlobalScan&& query) {
  return openGatewayVersions(call, std::move(query));
}

absl::StatusOr<std::unique_ptr<ChangeSource>> gatherChanges(const Call& call,
                                                            const ChangeRequest& request) {
  return GatewayChanges::open(call, request);
}

absl::StatusOr<std::uint64_t> gatherCount(const Call& call, const GlobalScan& query) {
  CountReduction rows;
  RANGELINE_DETAIL_TRY(rows.run(call, query));
  return rows.count;
}

absl::StatusOr<std::unique_ptr<Aggregation>> gatherTotals(const Call& call, const GlobalScan& query,
                                                          Task task) {
  TotalsReduction reduction(std::move(task));
  RANGELINE_DETAIL_TRY(reduction.run(call, query));
  return std::move(reduction.totals);
}

absl::Status gatherApi(const Call& call, const GlobalScan& query, Task task, ApiTotal total) {
  return ApiReduction(std::move(task), total).run(call, query);
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
