#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/gateway/detail/protocol/call.hpp"
#include "rangeline/gateway/detail/route/routes_spec.hpp"
#include "rangeline/gateway/purview.hpp"
#include "rangeline/gateway/replica.hpp"
#include "rangeline/gateway/request_options.hpp"
#include "rangeline/gateway/response.hpp"

namespace rangeline::detail {

// The one way from a typed gateway to its routing, which deals in bytes. definitions.hpp has the
// bodies.

struct Routing;

/// A gateway without its types.
struct Routes {
  std::string name;
  std::shared_ptr<Routing> routing;
  std::shared_ptr<ThreadPool> pool;
};

/// `partitions` is none without a partitioner.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<Routes> createRoutes(
    RoutesSpec spec, std::optional<std::int32_t> partitions);

RANGELINE_DETAIL_LINKAGE absl::Status attachReplica(const Routes& routes,
                                                    const std::string& processor,
                                                    const PurviewParts& purview, Role role,
                                                    std::shared_ptr<Replica> replica);

RANGELINE_DETAIL_LINKAGE absl::Status detachReplica(const Routes& routes,
                                                    const std::string& processor);

/// If there are `tiers`, `table` is their real-time mirror.
RANGELINE_DETAIL_LINKAGE std::shared_ptr<Replica> createLocalReplica(
    std::shared_ptr<TableWriter> table, std::shared_ptr<const TierPair> tiers,
    std::map<std::string, MapRows> apis);

// The life of a request.

RANGELINE_DETAIL_LINKAGE Call beginCall(const Routes& routes, const RequestOptions& options);

/// Makes all its later waits share one timeout.
RANGELINE_DETAIL_LINKAGE void shareTimeout(const Call& call);

RANGELINE_DETAIL_LINKAGE void logOutcome(const Call& call, std::string_view what,
                                         const absl::Status& outcome);

RANGELINE_DETAIL_LINKAGE ResponseHeader headerOf(const Request& request,
                                                 const absl::Status& outcome);

// Its reads.

/// Makes `query` go on from a page token of the gateway of that name.
RANGELINE_DETAIL_LINKAGE absl::Status resumeGlobalScan(std::string_view gateway,
                                                       std::string_view token, GlobalScan& query);

/// Calls `read` with the current value of the query's one key, and says whether it has one.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<bool> gatherValue(
    const Call& call, const GlobalScan& query, absl::FunctionRef<absl::Status(const Run&)> read);

RANGELINE_DETAIL_LINKAGE RowStream gatherRows(const Call& call, GlobalScan&& query);

RANGELINE_DETAIL_LINKAGE absl::StatusOr<RowStream> gatherVersions(const Call& call,
                                                                  GlobalScan&& query);

RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::unique_ptr<ChangeSource>> gatherChanges(
    const Call& call, const ChangeRequest& request);

RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::uint64_t> gatherCount(const Call& call,
                                                                   const GlobalScan& query);

RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::unique_ptr<Aggregation>> gatherTotals(
    const Call& call, const GlobalScan& query, Task task);

RANGELINE_DETAIL_LINKAGE absl::Status gatherApi(const Call& call, const GlobalScan& query,
                                                Task task, ApiTotal total);

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/gateway/detail/definitions.hpp"
#endif
