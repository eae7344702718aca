#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include "rangeline/query/detail/sample/samples.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "rangeline/gateway/detail/router.hpp"
#include "rangeline/gateway/gateway_cursor.hpp"
#include "rangeline/gateway/gateway_options.hpp"
#include "rangeline/gateway/local_replica.hpp"
#include "rangeline/gateway/map_reduce.hpp"
#include "rangeline/gateway/partitioner.hpp"
#include "rangeline/gateway/purview.hpp"
#include "rangeline/gateway/request_options.hpp"
#include "rangeline/gateway/response.hpp"
#include "rangeline/query/detail/totals/aggregates.hpp"

namespace rangeline {

/// Many mirrors as one table. It cuts each request into portions by label, partition and time, runs
/// them in parallel on the replicas that can serve them, and merges the answers. It opens no
/// socket.
///
/// The reads are those of `Reader`, in one global order, with one page token and one position bound
/// for all portions. Each label set is a table of its own, so a key that is in several has rows
/// from each.
///
/// A cheap, copyable handle that any thread may use.
template <class K, class V>
class Gateway {
  using Query = RangeQuery<K, V>;
  template <class Projection>
  using TotalOf = detail::TotalOf<Projection, V>;

 public:
  /// Creates a gateway. `parts` are at most one each of `Partitioner<K>`, `GatewayOptions`, and the
  /// `useKeyCodec` and `useValueCodec` that the mirrors have. Page tokens belong to `name`, so they
  /// move between gateways that share it.
  template <class... Parts>
  static absl::StatusOr<Gateway> create(const std::string& name, const Parts&... parts) {
    static_assert((detail::kIsGatewayPart<Parts, K, V> && ...),
                  "after the name, Gateway<K, V>::create takes a Partitioner<K>, GatewayOptions, "
                  "useKeyCodec() and useValueCodec()");
    auto router = detail::Router<K, V>::create(name, parts...);
    if (!router.ok())
      return detail::annotate(router.status(), "cannot create gateway " + detail::quote(name));
    return Gateway(*std::move(router));
  }

  /// The name that was given to `create`.
  const std::string& name() const { return router_.routes().name; }

  /// Adds a data access processor, or changes the one of that name. Requests that are running
  /// follow. To move rows by hand, widen the new purview first, narrow the old one next, and erase
  /// last.
  absl::Status attach(const std::string& processor, const Purview& purview,
                      std::shared_ptr<Replica> replica, Role role = Role::kActive) const {
    return detail::attachReplica(router_.routes(), processor, detail::Access::internals(purview),
                                 role, std::move(replica));
  }

  /// Removes a data access processor. `NotFound` if none has that name.
  absl::Status detach(const std::string& processor) const {
    return detail::detachReplica(router_.routes(), processor);
  }

  /// The key's current value, read from its partition alone. `InvalidArgument` if several of the
  /// label sets asked have the key.
  Response<std::optional<V>> get(const detail::KeyArgument<K>& key,
                                 const RequestOptions& options = {}) const {
    return router_.respond("get", options, [&](const detail::Call& call) {
      return router_.get(call, Query::withKey(key));
    });
  }

  /// As `Reader::query`. It returns once every portion has given its first page.
  GatewayCursor<K, V> query(const Query& query, const RequestOptions& options = {}) const {
    const detail::Call call = detail::beginCall(router_.routes(), options);
    Cursor<K, V> rows = cursorOf(call, query);
    detail::logOutcome(call, "query", rows.status());
    return detail::Access::make<GatewayCursor<K, V>>(std::move(rows), call.request);
  }

  /// As `Reader::versions`, across partitions and tiers. To find where a key's last version within
  /// a page ends, it asks that key's replicas once more.
  template <class R>
  GatewayCursor<K, Version<V, R>> versions(const Query& query, const RangeIndexRef<V, R>& index,
                                           const RequestOptions& options = {}) const {
    const detail::Call call = detail::beginCall(router_.routes(), options);
    auto rows =
        detail::cursorOfVersions<R>(router_.openVersions(call, query.over(index)), router_.codec());
    detail::logOutcome(call, "versions", rows.status());
    return detail::Access::make<GatewayCursor<K, Version<V, R>>>(std::move(rows), call.request);
  }

  /// As `Reader::count`. Each replica counts its own portion. With a limit, or with last rows to
  /// choose among tiers, the rows come to the gateway instead.
  Response<std::uint64_t> count(const Query& query, const RequestOptions& options = {}) const {
    return router_.respond("count", options,
                           [&](const detail::Call& call) { return router_.count(call, query); });
  }

  /// As `Reader::aggregate`. The rows are reduced where `count` would count them, here and below. A
  /// quantile's numbers all come to the gateway, within `GatewayOptions::memoryBytes`.
  template <detail::Aggregable<V> Projection = std::identity>
  Response<TotalOf<Projection>> aggregate(const Query& query, Projection projection = {},
                                          const RequestOptions& options = {}) const {
    return router_.respond("aggregate", options, [&](const detail::Call& call) {
      return router_.aggregatesOf(call, projection).whole(query);
    });
  }

  /// As `Reader::aggregateByKey`.
  template <detail::Aggregable<V> Projection = std::identity>
  Response<std::vector<Entry<K, TotalOf<Projection>>>> aggregateByKey(
      const Query& query, Projection projection = {}, const RequestOptions& options = {}) const {
    return router_.respond("aggregateByKey", options, [&](const detail::Call& call) {
      return router_.aggregatesOf(call, projection).byKey(query);
    });
  }

  /// As `Reader::aggregateByBucket`. A replica in another process loads a time zone by its name.
  template <detail::Aggregable<V> Projection, detail::Measurable R>
  Response<std::vector<Entry<R, TotalOf<Projection>>>> aggregateByBucket(
      const Query& query, Projection projection, const RangeIndexRef<V, R>& index,
      const detail::BucketsArgument<R>& buckets, const RequestOptions& options = {}) const {
    return router_.respond("aggregateByBucket", options, [&](const detail::Call& call) {
      return router_.aggregatesOf(call, projection).byBucket(query, index, buckets.spec);
    });
  }

  /// As `Reader::aggregateByKeyAndBucket`.
  template <detail::Aggregable<V> Projection, detail::Measurable R>
  Response<std::vector<Entry<std::pair<K, R>, TotalOf<Projection>>>> aggregateByKeyAndBucket(
      const Query& query, Projection projection, const RangeIndexRef<V, R>& index,
      const detail::BucketsArgument<R>& buckets, const RequestOptions& options = {}) const {
    return router_.respond("aggregateByKeyAndBucket", options, [&](const detail::Call& call) {
      return router_.aggregatesOf(call, projection).byKeyAndBucket(query, index, buckets.spec);
    });
  }

  /// As `Reader::sample`. The rows within the bounds come to the gateway, a page at a time, and a
  /// key that is in several label sets is sampled as one history.
  template <detail::Measurable R>
  Response<std::vector<Entry<std::pair<K, R>, V>>> sample(
      const Query& query, const RangeIndexRef<V, R>& index,
      const detail::BucketsArgument<R>& buckets, const RequestOptions& options = {}) const {
    return router_.respond("sample", options, [&](const detail::Call& call) {
      detail::shareTimeout(call);
      return detail::Samples<K, V, R>::of(
          router_.codec(), [&](const Query& rows) { return router_.openRows(call, rows); },
          query.over(index), buckets.spec);
    });
  }

  RANGELINE_DETAIL_REFUSE_WRONG_AGGREGATES;

  /// Maps each portion of the query's rows with the host's own API, and reduces the results.
  template <class Result>
  Response<Result> call(const MapReduce<K, V, Result>& api, const Query& query,
                        const RequestOptions& options = {}) const {
    return router_.callApi(api, query, detail::NoArguments(), options);
  }

  /// Calls an API whose map function takes `arguments` after each portion's rows.
  template <class Result, class Arguments>
    requires(!std::is_void_v<Arguments>)
  Response<Result> call(const MapReduce<K, V, Result, Arguments>& api, const Query& query,
                        const std::type_identity_t<Arguments>& arguments,
                        const RequestOptions& options = {}) const {
    return router_.callApi(api, query, arguments, options);
  }

 private:
  friend struct detail::Access;

  explicit Gateway(detail::Router<K, V> router) : router_(std::move(router)) {}
  const detail::Router<K, V>& internals() const { return router_; }

  Cursor<K, V> cursorOf(const detail::Call& call, const Query& query) const {
    return detail::Access::make<Cursor<K, V>>(router_.openRows(call, query), router_.codec());
  }

  detail::Router<K, V> router_;
};

/// As `subscribe` on a mirror, fanned in from the label sets and partitions that are covered now.
/// Each key's changes stay in order, one token spans them all, and the filter runs in `poll`.
///
/// When a replica is lost, or `routing` comes to rule it out, the subscription goes on from another
/// that the same topic partition feeds and that keeps a `Changelog`. A replica in another process
/// needs one in any case. It is asked from `poll`, every `GatewayOptions::pollInterval`, and cannot
/// call `onReady`. That is called for a local replica's changes, when its store closes, and after
/// each `attach` and `detach`.
template <class K, class V>
Response<Subscription<K, V>> subscribe(const Gateway<K, V>& gateway,
                                       const std::type_identity_t<RangeQuery<K, V>>& query,
                                       const SubscribeOptions& options = {},
                                       const RequestOptions& routing = {}) {
  return detail::Access::internals(gateway).subscribe(query, options, routing, false);
}

}  // namespace rangeline
