#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "rangeline/derive/as_of_join.hpp"
#include "rangeline/derive/join.hpp"
#include "rangeline/executor/detail/permit.hpp"
#include "rangeline/executor/detail/source.hpp"
#include "rangeline/executor/executor_metrics.hpp"
#include "rangeline/executor/executor_options.hpp"
#include "rangeline/executor/query_info.hpp"
#include "rangeline/executor/query_options.hpp"
#include "rangeline/executor/query_result.hpp"

namespace rangeline {

/// The one guarded entrance that a service puts in front of its mirrors, snapshots and gateways, of
/// whatever types. It classifies each query, applies switches and limits, and keeps count.
///
/// A cheap, copyable handle that any thread may use. It has no threads of its own, writes nothing
/// to any store, and may be dropped before its results.
class QueryExecutor {
  template <class Source>
  using Result = QueryResult<detail::SourceKey<Source>, detail::SourceValue<Source>>;
  template <class Source, class Projection>
  using TotalOf = detail::TotalOf<Projection, detail::SourceValue<Source>>;
  template <class Source, class R>
  using IndexOf = RangeIndexRef<detail::SourceValue<Source>, R>;
  template <class Source, class R>
  using KeyAndBucket = std::pair<detail::SourceKey<Source>, R>;

 public:
  /// Makes an executor. `InvalidArgument` names an option that is wrong.
  static absl::StatusOr<QueryExecutor> create(ExecutorOptions options = {}) {
    RANGELINE_DETAIL_TRY(detail::checkExecutorOptions(options));
    return QueryExecutor(std::make_shared<detail::Supervisor>(std::move(options)));
  }

  /// Opens the query, or says at once why not. A query for changes can have keys, a filter and a
  /// limit, as in `subscribe`.
  ///
  ///     executor.execute(prices, Query::withKey(123))
  ///     executor.execute(prices, Query::withKey(123), {.emit = Emit::kChanges})
  template <detail::QuerySource Source>
  absl::StatusOr<Result<Source>> execute(const Source& source,
                                         const detail::SourceQuery<Source>& query,
                                         const QueryOptions& options = {}) const {
    if (options.emit == Emit::kRows) {
      return pull<detail::CursorReader<detail::SourceKey<Source>, detail::SourceValue<Source>>>(
          describe(source, query, options), "", query,
          [&](const auto& asked, const detail::QueryRequest& request) {
            const auto read = [&](const auto&... arguments) { return source.query(arguments...); };
            return detail::SourceAdapter<Source>::open(read, asked, request, options);
          });
    }
    RANGELINE_DETAIL_ASSIGN(auto permit,
                            detail::Permit::take(supervisor_, describe(source, query, options)));
    auto reader = follow(source, permit->guard(query, false), options, *permit);
    if (!reader.ok()) return permit->fail(reader.status());
    return detail::Access::make<Result<Source>>(std::move(permit), *std::move(reader),
                                                detail::partsOfQuery(query).shape.limit);
  }

  /// The source's `get`, guarded as a table pull of that key.
  template <detail::QuerySource Source>
  absl::StatusOr<std::optional<detail::SourceValue<Source>>> get(
      const Source& source, const detail::KeyArgument<detail::SourceKey<Source>>& key,
      const QueryOptions& options = {}) const {
    const auto query = detail::SourceQuery<Source>::withKey(key);
    if (options.emit != Emit::kRows)
      return admitPull(describe(source, query, options), "gets").status();
    RANGELINE_DETAIL_ASSIGN(auto result, execute(source, query, options));
    RANGELINE_DETAIL_ASSIGN(auto rows, result.toVector());
    if (rows.size() > 1)
      return detail::invalidArgument(
          "the key has a value in several portions; name its labels, or use execute()");
    return rows.empty() ? std::nullopt : std::move(rows.front().value);
  }

  /// The source's `versions`, guarded as a table pull.
  template <detail::QuerySource Source, class R,
            class Versioned = Version<detail::SourceValue<Source>, R>>
  absl::StatusOr<QueryResult<detail::SourceKey<Source>, Versioned>> versions(
      const Source& source, const detail::SourceQuery<Source>& query,
      const IndexOf<Source, R>& index, const QueryOptions& options = {}) const {
    const detail::SourceQuery<Source> history = query.over(index);
    return pull<detail::CursorReader<detail::SourceKey<Source>, Versioned>>(
        describe(source, history, options), "versions", history,
        [&](const auto& asked, const detail::QueryRequest& request) {
          const auto read = [&](const auto& rows, const auto&... routing) {
            return source.versions(rows, index, routing...);
          };
          return detail::SourceAdapter<Source>::open(read, asked, request, options);
        });
  }

  /// The source's `count`, guarded as a table pull that delivers one row of no bytes.
  template <detail::QuerySource Source>
  absl::StatusOr<std::uint64_t> count(const Source& source,
                                      const detail::SourceQuery<Source>& query,
                                      const QueryOptions& options = {}) const {
    return total(source, query, options,
                 [&](const auto&... arguments) { return source.count(arguments...); });
  }

  /// The source's `aggregate`, guarded as a table pull that delivers one row of no bytes.
  template <detail::QuerySource Source,
            detail::Aggregable<detail::SourceValue<Source>> Projection = std::identity>
  absl::StatusOr<TotalOf<Source, Projection>> aggregate(const Source& source,
                                                        const detail::SourceQuery<Source>& query,
                                                        Projection projection = {},
                                                        const QueryOptions& options = {}) const {
    return total(source, query, options, [&](const auto& asked, const auto&... routing) {
      return source.aggregate(asked, std::move(projection), routing...);
    });
  }

  /// The source's `aggregateByKey`, guarded as a table pull. Each entry of the result is a row, and
  /// is charged its `sizeof`, here and below.
  template <detail::QuerySource Source,
            detail::Aggregable<detail::SourceValue<Source>> Projection = std::identity>
  absl::StatusOr<std::vector<Entry<detail::SourceKey<Source>, TotalOf<Source, Projection>>>>
  aggregateByKey(const Source& source, const detail::SourceQuery<Source>& query,
                 Projection projection = {}, const QueryOptions& options = {}) const {
    return total(source, query, options, [&](const auto& asked, const auto&... routing) {
      return source.aggregateByKey(asked, std::move(projection), routing...);
    });
  }

  /// The source's `aggregateByBucket`, guarded as a table pull.
  template <detail::QuerySource Source, detail::Aggregable<detail::SourceValue<Source>> Projection,
            detail::Measurable R>
  absl::StatusOr<std::vector<Entry<R, TotalOf<Source, Projection>>>> aggregateByBucket(
      const Source& source, const detail::SourceQuery<Source>& query, Projection projection,
      const IndexOf<Source, R>& index, const detail::BucketsArgument<R>& buckets,
      const QueryOptions& options = {}) const {
    return total(
        source, query.over(index), options, [&](const auto& asked, const auto&... routing) {
          return source.aggregateByBucket(asked, std::move(projection), index, buckets, routing...);
        });
  }

  /// The source's `aggregateByKeyAndBucket`, guarded as a table pull.
  template <detail::QuerySource Source, detail::Aggregable<detail::SourceValue<Source>> Projection,
            detail::Measurable R>
  absl::StatusOr<std::vector<Entry<KeyAndBucket<Source, R>, TotalOf<Source, Projection>>>>
  aggregateByKeyAndBucket(const Source& source, const detail::SourceQuery<Source>& query,
                          Projection projection, const IndexOf<Source, R>& index,
                          const detail::BucketsArgument<R>& buckets,
                          const QueryOptions& options = {}) const {
    return total(source, query.over(index), options,
                 [&](const auto& asked, const auto&... routing) {
                   return source.aggregateByKeyAndBucket(asked, std::move(projection), index,
                                                         buckets, routing...);
                 });
  }

  /// The source's `sample`, guarded as a table pull.
  template <detail::QuerySource Source, detail::Measurable R>
  absl::StatusOr<std::vector<Entry<KeyAndBucket<Source, R>, detail::SourceValue<Source>>>> sample(
      const Source& source, const detail::SourceQuery<Source>& query,
      const IndexOf<Source, R>& index, const detail::BucketsArgument<R>& buckets,
      const QueryOptions& options = {}) const {
    return total(source, query.over(index), options,
                 [&](const auto& asked, const auto&... routing) {
                   return source.sample(asked, index, buckets, routing...);
                 });
  }

  /// `join`, guarded as a table pull of `left`. Each row's value is a pair of the left row and the
  /// right one, if any, and is charged the bytes of both.
  template <class K, class Left, class RightKey, class Right,
            detail::JoinProjection<K, Left, RightKey> Projection>
  absl::StatusOr<QueryResult<K, std::pair<Left, std::optional<Right>>>> join(
      const Reader<K, Left>& left, const std::type_identity_t<RangeQuery<K, Left>>& query,
      const Reader<RightKey, Right>& right, detail::On<Projection> by,
      const QueryOptions& options = {}) const {
    return pullJoin(left, query, right, "", options, [&](const auto& asked) {
      return rangeline::join(left, asked, right, std::move(by));
    });
  }

  /// `asOfJoin`, guarded as `join` is.
  template <class K, class Left, class Right, class R>
  absl::StatusOr<QueryResult<K, std::pair<Left, std::optional<Right>>>> asOfJoin(
      const Reader<K, Left>& left, const std::type_identity_t<RangeQuery<K, Left>>& query,
      const RangeIndexRef<Left, R>& leftIndex, const Reader<K, Right>& right,
      const RangeIndexRef<Right, R>& rightIndex,
      const std::type_identity_t<AsOfOptions<R>>& choice = {},
      const QueryOptions& options = {}) const {
    return pullJoin(left, query.over(leftIndex), right, "as of ", options, [&](const auto& asked) {
      return rangeline::asOfJoin(left, asked, leftIndex, right, rightIndex, choice);
    });
  }

  /// `asOfJoin` by a field, guarded as `join` is.
  template <class K, class Left, class RightKey, class Right, class R,
            detail::JoinProjection<K, Left, RightKey> Projection>
  absl::StatusOr<QueryResult<K, std::pair<Left, std::optional<Right>>>> asOfJoin(
      const Reader<K, Left>& left, const std::type_identity_t<RangeQuery<K, Left>>& query,
      const RangeIndexRef<Left, R>& leftIndex, const Reader<RightKey, Right>& right,
      const RangeIndexRef<Right, R>& rightIndex, detail::On<Projection> by,
      const std::type_identity_t<AsOfOptions<R>>& choice = {},
      const QueryOptions& options = {}) const {
    return pullJoin(left, query.over(leftIndex), right, "as of ", options, [&](const auto& asked) {
      return rangeline::asOfJoin(left, asked, leftIndex, right, rightIndex, std::move(by), choice);
    });
  }

  /// The queries that have been admitted and have not ended, in order of id.
  std::vector<RunningQuery> running() const { return supervisor_->running(); }

  /// Cancels a query by its id, as `QueryResult::cancel` does. False if it is not running.
  bool cancel(std::uint64_t id) const { return supervisor_->end(id, Ending::kCancelled); }

  /// What the executor has done since it was made.
  ExecutorMetrics metrics() const { return supervisor_->metrics(); }

 private:
  explicit QueryExecutor(std::shared_ptr<detail::Supervisor> supervisor)
      : supervisor_(std::move(supervisor)) {}

  template <class Source>
  detail::QueryRequest describe(const Source& source, const detail::SourceQuery<Source>& query,
                                const QueryOptions& options) const {
    return detail::makeRequest(source.name(), query, options, supervisor_->options());
  }

  /// Admits a request for `what`, which only a table pull can give.
  absl::StatusOr<std::unique_ptr<detail::Permit>> admitPull(detail::QueryRequest asked,
                                                            std::string_view what) const {
    if (asked.kind != QueryKind::kTablePull) {
      asked.firstError.Update(
          detail::invalidArgument("{} are over rows; leave emit at kRows", what));
    }
    return detail::Permit::take(supervisor_, std::move(asked));
  }

  /// Admits a table pull, and gives a `RowReader` the cursor that `open(query, request)` gives.
  template <class RowReader, class K, class V>
  absl::StatusOr<QueryResult<K, typename RowReader::Value>> pull(detail::QueryRequest asked,
                                                                 std::string_view what,
                                                                 const RangeQuery<K, V>& query,
                                                                 const auto& open) const {
    RANGELINE_DETAIL_ASSIGN(auto permit, admitPull(std::move(asked), what));
    auto rows = open(permit->guard(query, false), permit->request());
    if (!rows.status().ok()) return permit->fail(rows.status());
    return detail::Access::make<QueryResult<K, typename RowReader::Value>>(
        std::move(permit), std::make_unique<RowReader>(std::move(rows)),
        detail::partsOfQuery(query).shape.limit);
  }

  template <class K, class Left, class RightKey, class Right>
  absl::StatusOr<QueryResult<K, detail::Joined<Left, Right>>> pullJoin(
      const Reader<K, Left>& left, const std::type_identity_t<RangeQuery<K, Left>>& query,
      const Reader<RightKey, Right>& right, const char* how, const QueryOptions& options,
      const auto& open) const {
    detail::QueryRequest asked = describe(left, query, options);
    asked.text = [text = std::move(asked.text), how, name = right.name()] {
      return fmt::format("{} joined {}to {}", text(), how, detail::quote(name));
    };
    return pull<detail::AsOfReader<K, Left, Right>>(
        std::move(asked), "joins", query,
        [&](const auto& guarded, const detail::QueryRequest& /*request*/) {
          return open(guarded);
        });
  }

  /// Runs a count, an aggregate or a sample as a table pull; see `SourceAdapter::total` for `read`.
  template <class Source, class Read>
  auto total(const Source& source, const detail::SourceQuery<Source>& query,
             const QueryOptions& options, const Read& read) const
      -> decltype(detail::SourceAdapter<Source>::total(read, query, {})) {
    RANGELINE_DETAIL_ASSIGN(const auto permit,
                            admitPull(describe(source, query, options), "totals"));
    return permit->finishWith(detail::SourceAdapter<Source>::total(
        read, permit->guard(query, true), detail::routingFor(permit->request(), options)));
  }

  template <class Source, class K, class V>
  absl::StatusOr<std::unique_ptr<detail::ResultReader<K, V>>> follow(const Source& source,
                                                                     const RangeQuery<K, V>& query,
                                                                     const QueryOptions& options,
                                                                     detail::Permit& permit) const {
    using Adapter = detail::SourceAdapter<Source>;
    const detail::QueryRequest& request = permit.request();
    // The result applies the limit, since it alone knows which changes it delivers.
    RANGELINE_DETAIL_ASSIGN(
        auto subscription,
        Adapter::subscribe(
            source, query.withLimit(detail::kUnlimited),
            detail::subscribeOptionsFor(request.kind, options, supervisor_->options()),
            request.kind == QueryKind::kStreamPull, detail::routingFor(request, options)));
    permit.watch(detail::Access::internals(subscription).wakeup);
    return std::make_unique<detail::SubscriptionReader<K, V>>(std::move(subscription),
                                                              options.excludeTombstones);
  }

  std::shared_ptr<detail::Supervisor> supervisor_;
};

}  // namespace rangeline
