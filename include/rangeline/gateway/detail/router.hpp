#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include "rangeline/gateway/detail/boundary.hpp"
#include "rangeline/query/detail/totals/aggregates.hpp"

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "rangeline/gateway/map_reduce.hpp"
#include "rangeline/gateway/partitioner.hpp"
#include "rangeline/mirror/detail/definition.hpp"
#include "rangeline/query/detail/filter/typed_filter.hpp"
#include "rangeline/stream/subscription.hpp"

namespace rangeline::detail {

template <class Part, class K, class V>
inline constexpr bool kIsGatewayPart =
    std::same_as<Part, GatewayOptions> || std::same_as<Part, Partitioner<K>> ||
    ((kIsInstance<Part, KeyCodecChoice> || kIsInstance<Part, ValueCodecChoice>) &&
     kIsMirrorPart<Part, K, V>);

/// Joins a gateway's types to its byte-level requests.
template <class K, class V>
class Router {
 public:
  template <class... Parts>
  static absl::StatusOr<Router> create(std::string name, const Parts&... parts) {
    Router router;
    router.codec_ = makeRecordCodec<K, V>(parts...);
    GatewayOptions options;
    std::optional<Partitioner<K>> partitioner;
    [[maybe_unused]] const auto take = [&]<class Part>(const Part& part) {
      if constexpr (std::same_as<Part, GatewayOptions>) options = part;
      if constexpr (std::same_as<Part, Partitioner<K>>) partitioner = part;
    };
    (take(parts), ...);
    const RecordCodec<K, V>& codec = *router.codec_;
    RANGELINE_DETAIL_ASSIGN(
        router.routes_,
        createRoutes({std::move(name), std::move(options),
                      schemaHash(codec.key->typeName(), codec.value->fields()),
                      rowKindsOf(codec.value->kinds()), router.bind(partitioner)},
                     partitioner ? std::optional(partitioner->count()) : std::nullopt));
    return router;
  }

  const std::shared_ptr<const RecordCodec<K, V>>& codec() const { return codec_; }
  const Routes& routes() const { return routes_; }

  /// Runs the request that the log calls `what`, and answers with what `work(call)` returns.
  template <class Work, class T = typename std::invoke_result_t<Work, const Call&>::value_type>
  Response<T> respond(std::string_view what, const RequestOptions& options,
                      const Work& work) const {
    const Call call = beginCall(routes_, options);
    absl::StatusOr<T> result = guardedResult([&] { return work(call); });
    logOutcome(call, what, result.status());
    return {headerOf(*call.request, result.status()), std::move(result)};
  }
  absl::StatusOr<std::optional<V>> get(const Call& call, const RangeQuery<K, V>& key) const {
    RANGELINE_DETAIL_ASSIGN(const GlobalScan scan, encode(key));
    std::optional<V> value;
    RANGELINE_DETAIL_ASSIGN(const bool isFound, gatherValue(call, scan, [&](const Run& row) {
                              return codec_->value->read(row.values(), row.begin, value.emplace());
                            }));
    if (!isFound) value.reset();
    return value;
  }

  RowStream openRows(const Call& call, const RangeQuery<K, V>& query) const {
    RowStream rows(absl::OkStatus());
    const absl::Status opened = guarded([&]() -> absl::Status {
      RANGELINE_DETAIL_ASSIGN(GlobalScan scan, encode(query));
      rows = gatherRows(call, std::move(scan));
      return rows.error();
    });
    return opened.ok() ? std::move(rows) : RowStream(opened);
  }

  absl::StatusOr<RowStream> openVersions(const Call& call, const RangeQuery<K, V>& query) const {
    return guardedResult([&]() -> absl::StatusOr<RowStream> {
      RANGELINE_DETAIL_ASSIGN(GlobalScan scan, encode(query));
      return gatherVersions(call, std::move(scan));
    });
  }

  absl::StatusOr<std::uint64_t> count(const Call& call, const RangeQuery<K, V>& query) const {
    RANGELINE_DETAIL_ASSIGN(const GlobalScan scan, encode(query));
    return gatherCount(call, scan);
  }

  /// The aggregates of `projection`, for one call. `call` and `projection` must outlive them.
  template <class Projection>
  auto aggregatesOf(const Call& call, const Projection& projection) const {
    const auto fold = [this, &call, &projection](
                          const RangeQuery<K, V>& query,
                          TotalsPlan plan) -> absl::StatusOr<std::unique_ptr<Aggregation>> {
      Task task{.kind = Task::Kind::kTotals, .totals = std::move(plan)};
      if (task.totals.hasComputedInput()) {
        task.makeMeasure = [codec = codec_, projection](const TotalsPlan& asked) {
          return makeMeasure(*codec->value, projection, asked);
        };
      }
      RANGELINE_DETAIL_ASSIGN(const GlobalScan scan, encode(query));
      return gatherTotals(call, scan, std::move(task));
    };
    return detail::aggregatesOf(*codec_, projection, fold);
  }

  template <class Result, class Arguments>
  Response<Result> callApi(const MapReduce<K, V, Result, Arguments>& api,
                           const RangeQuery<K, V>& query,
                           const typename MapOf<K, V, Result, Arguments>::Given& arguments,
                           const RequestOptions& options) const {
    return respond(quote(api.name()), options, [&](const Call& call) -> absl::StatusOr<Result> {
      RANGELINE_DETAIL_ASSIGN(std::string encoded,
                              MapOf<K, V, Result, Arguments>::encode(arguments));
      const auto functions = Access::internals(api);
      RANGELINE_DETAIL_ASSIGN(const GlobalScan scan, encode(query));
      std::optional<Result> total;
      const auto reset = [&] { total.reset(); };
      const auto add = [&](std::string_view part) { return functions.reduce(total, part); };
      RANGELINE_DETAIL_TRY(gatherApi(call, scan,
                                     {.kind = Task::Kind::kApi,
                                      .api = functions.signature(),
                                      .arguments = std::move(encoded),
                                      .map = functions.bind(codec_)},
                                     {reset, add}));
      return std::move(total).value_or(Result());
    });
  }

  /// Opens a subscription. With `stopsAtEnd`, it is complete at the changelogs' present ends.
  Response<Subscription<K, V>> subscribe(const RangeQuery<K, V>& query,
                                         const SubscribeOptions& subscribing,
                                         const RequestOptions& options, bool stopsAtEnd) const {
    return respond("subscribe", options, [&](const Call& call) {
      return openSubscription<K, V>(
          routes_.name, codec_, query, subscribing, stopsAtEnd,
          [&](const ChangeRequest& request) { return gatherChanges(call, request); });
    });
  }

 private:
  Router() = default;

  PartitionOf bind(const std::optional<Partitioner<K>>& partitioner) const {
    return [codec = codec_,
            partitioner](std::string_view bytes) -> absl::StatusOr<std::optional<std::int32_t>> {
      K key{};
      RANGELINE_DETAIL_TRY(codec->key->read(bytes, key));
      return partitioner->partitionOf(key);
    };
  }

  absl::StatusOr<GlobalScan> encode(const RangeQuery<K, V>& query) const {
    QueryParts<K, V> parts = partsOfQuery(query);
    const std::string token = std::exchange(parts.pageToken, {});
    GlobalScan global{.showRange = parts.givenRange ? parts.givenRange->edgePrinter() : nullptr};
    RANGELINE_DETAIL_TRY(parts.encode(routes_.name, *codec_->key, global.scan));
    RANGELINE_DETAIL_ASSIGN(const auto bound, BoundFilter<K, V>::of(*codec_->value, parts));
    global.filter.condition = bound.condition;
    if (bound.keep)
      global.filter.makeHost = [codec = codec_, bound] { return bound.hostFilter(codec); };
    if (!token.empty()) RANGELINE_DETAIL_TRY(resumeGlobalScan(routes_.name, token, global));
    return global;
  }

  std::shared_ptr<const RecordCodec<K, V>> codec_;
  Routes routes_;
};

}  // namespace rangeline::detail
