#pragma once

#include <absl/status/statusor.h>
#include "rangeline/mirror/detail/typed_times.hpp"
#include "rangeline/mirror/detail/typed_versions.hpp"
#include "rangeline/query/detail/sample/samples.hpp"
#include "rangeline/query/version.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/mirror/detail/typed_reads.hpp"
#include "rangeline/query/cursor.hpp"
#include "rangeline/query/detail/totals/aggregates.hpp"
#include "rangeline/query/range_query.hpp"
#include "rangeline/query/summary.hpp"

namespace rangeline {

RANGELINE_DETAIL_BEGIN_MODE

/// The reads that a `Mirror` and a `Snapshot` share; take one where either will do. A cheap handle
/// that any thread may use. Each call reads one state, and never sees half a batch.
template <class K, class V>
class Reader {
  /// A `Summary` for a projection, an optional number for a statistic, and a tuple for `columns`.
  template <class Projection>
  using TotalOf = detail::TotalOf<Projection, V>;

 public:
  /// The mirror's name.
  const std::string& name() const { return reads_.table->info().name; }

  /// The mirror's position: the offsets and writes that it has applied.
  Position position() const { return reads_.table->position(); }

  /// The least value that `trim` or `expire` has left in `index`, or nothing if there is no cutoff.
  template <class R>
  absl::StatusOr<std::optional<R>> cutoff(const RangeIndexRef<V, R>& index) const {
    const detail::TableInfo& info = reads_.table->info();
    RANGELINE_DETAIL_TRY(info.store->checkOpen());
    RANGELINE_DETAIL_TRY(info.checkIndex(*detail::identityOf(index)));
    return detail::decodeTime<R>(reads_.table->cutoffOf(index.name()));
  }

  /// The key's current value.
  absl::StatusOr<std::optional<V>> get(const detail::KeyArgument<K>& key) const {
    return reads_.get(detail::exactKey<K>(key));
  }

  /// Whether the key has a current value. It decodes nothing.
  absl::StatusOr<bool> contains(const detail::KeyArgument<K>& key) const {
    bool isFound = false;
    RANGELINE_DETAIL_TRY(reads_.find(detail::exactKey<K>(key), [&](const detail::Run& /*row*/) {
      isFound = true;
      return absl::OkStatus();
    }));
    return isFound;
  }

  /// The rows that `query` selects. If it is wrong or cannot be opened, the cursor has failed.
  Cursor<K, V> query(const RangeQuery<K, V>& query) const {
    return detail::Access::make<Cursor<K, V>>(reads_.open(query), reads_.shareCodec());
  }

  /// The versions in `index` whose span meets the query's bounds, so also the one in force at the
  /// lower bound. Of rows with equal times only the last is a version. `validTo` ignores the bounds
  /// and `where`. A bound below the index's cutoff is `OutOfRange`, and `withLastPerKey` is
  /// `InvalidArgument`.
  template <class R>
  Cursor<K, Version<V, R>> versions(const RangeQuery<K, V>& query,
                                    const RangeIndexRef<V, R>& index) const {
    return detail::openVersions<R>(reads_, query.over(index));
  }

  /// The number of rows that the query returns, limit included.
  absl::StatusOr<std::uint64_t> count(const RangeQuery<K, V>& query) const {
    return detail::countRows(reads_.open(query, true));
  }

  /// A `Summary` of a number over exactly the rows that the query returns, limit included.
  ///
  /// `projection` is a member pointer or a callable that gives a number, or an optional one; leave
  /// it out when the value is itself the number. A member pointer is the fast form: it decodes no
  /// value, and whole pages answer from their stored totals. `OutOfRange` if an integer sum does
  /// not fit 64 bits.
  ///
  /// In its place may stand one of the `stats`, which gives an optional number, or `columns`, which
  /// gives a tuple.
  template <detail::Aggregable<V> Projection = std::identity>
  absl::StatusOr<TotalOf<Projection>> aggregate(const RangeQuery<K, V>& query,
                                                Projection projection = {}) const {
    return aggregatesOf(projection).whole(query);
  }

  /// A total for each key that has a number, in the query's direction of keys. The rows and
  /// `projection` are as in `aggregate`. Over 10,000,000 groups are `ResourceExhausted`, here and
  /// below.
  template <detail::Aggregable<V> Projection = std::identity>
  absl::StatusOr<std::vector<Entry<K, TotalOf<Projection>>>> aggregateByKey(
      const RangeQuery<K, V>& query, Projection projection = {}) const {
    return aggregatesOf(projection).byKey(query);
  }

  /// A total for each bucket of `index` that has a number, under the bucket's start, in the query's
  /// direction of range. The index is over numbers, times, dates or durations. `buckets` is a
  /// `Buckets`, or a width as for `Buckets::every`.
  ///
  ///     prices.aggregateByBucket(Query::withKey(123), &Price::amount, byTime, 3600)
  template <detail::Aggregable<V> Projection, detail::Measurable R>
  absl::StatusOr<std::vector<Entry<R, TotalOf<Projection>>>> aggregateByBucket(
      const RangeQuery<K, V>& query, Projection projection, const RangeIndexRef<V, R>& index,
      const detail::BucketsArgument<R>& buckets) const {
    return aggregatesOf(projection).byBucket(query, index, buckets.spec);
  }

  /// As `aggregateByBucket`, for each key apart. The groups go by key and then by bucket, or with
  /// `orderedByRange()` by bucket and then by key, in the query's directions.
  template <detail::Aggregable<V> Projection, detail::Measurable R>
  absl::StatusOr<std::vector<Entry<std::pair<K, R>, TotalOf<Projection>>>> aggregateByKeyAndBucket(
      const RangeQuery<K, V>& query, Projection projection, const RangeIndexRef<V, R>& index,
      const detail::BucketsArgument<R>& buckets) const {
    return aggregatesOf(projection).byKeyAndBucket(query, index, buckets.spec);
  }

  /// Each key's row in force at each start of a bucket within the query's bounds, even a row from
  /// before them. Where none is in force there is no sample. `where` applies after that choice, and
  /// the limit counts samples. The order is that of `aggregateByKeyAndBucket`.
  ///
  /// A missing bound, `withLastPerKey` or a page token is `InvalidArgument`.
  template <detail::Measurable R>
  absl::StatusOr<std::vector<Entry<std::pair<K, R>, V>>> sample(
      const RangeQuery<K, V>& query, const RangeIndexRef<V, R>& index,
      const detail::BucketsArgument<R>& buckets) const {
    const detail::TypedReads<K, V> moment =
        reads_.at(detail::partsOfQuery(query).shape.bound.get());
    return detail::Samples<K, V, R>::of(
        reads_.codec, [&](const RangeQuery<K, V>& rows) { return moment.open(rows); },
        query.over(index), buckets.spec);
  }

  RANGELINE_DETAIL_REFUSE_WRONG_AGGREGATES;

 protected:
  /// For the library's own derived classes.
  explicit Reader(detail::TypedReads<K, V> reads) : reads_(std::move(reads)) {}
  /// For the library's own use.
  const detail::TypedReads<K, V>& internals() const { return reads_; }

 private:
  friend struct detail::Access;

  /// The aggregates of `projection`, for one call. It moves from `projection`.
  template <class Projection>
  auto aggregatesOf(Projection& projection) const {
    return detail::aggregatesOf(
        *reads_.codec, projection,
        [this, &projection](const RangeQuery<K, V>& query, detail::TotalsPlan plan) {
          auto measure = detail::makeMeasure(*reads_.codec->value, std::move(projection), plan);
          return detail::foldRows(reads_.open(query, true), std::move(plan), std::move(measure));
        });
  }

  detail::TypedReads<K, V> reads_;
};

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline
