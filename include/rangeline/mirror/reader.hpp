#pragma once

#include <absl/status/statusor.h>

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
#include "rangeline/query/detail/aggregates.hpp"
#include "rangeline/query/range_query.hpp"
#include "rangeline/query/summary.hpp"

namespace rangeline {

RANGELINE_DETAIL_BEGIN_MODE

/// The reads that a `Mirror` and a `Snapshot` share; take one where either will do. A cheap handle
/// that any thread may use. Each call reads one state, and never sees half a batch.
template <class K, class V>
class Reader {
  template <class Source>
  using SummaryOf = Summary<detail::Measured<Source, V>>;

 public:
  /// The mirror's name.
  const std::string& name() const { return reads_.table->info().name; }

  /// The mirror's position: the offsets and writes that it has applied.
  Position position() const { return reads_.table->position(); }

  /// The key's current value.
  absl::StatusOr<std::optional<V>> get(const detail::KeyArgument<K>& key) const {
    return reads_.get(detail::exactKey<K>(key));
  }

  /// The rows that `query` selects. If it is wrong or cannot be opened, the cursor has failed.
  Cursor<K, V> query(const RangeQuery<K, V>& query) const {
    return detail::Access::make<Cursor<K, V>>(reads_.open(query), reads_.shareCodec());
  }

  /// The number of rows that the query returns, limit included.
  absl::StatusOr<std::uint64_t> count(const RangeQuery<K, V>& query) const {
    return detail::countRows(reads_.open(query, true));
  }

  /// A summary of a number over exactly the rows that the query returns, limit included.
  ///
  /// `source` is a member pointer or a callable that gives a number, or an optional one; leave it
  /// out when the value is itself the number. A member pointer is the fast form: it decodes no
  /// value, and whole chunks answer from their stored totals. `OutOfRange` if an integer sum does
  /// not fit 64 bits.
  template <detail::NumberSource<V> Source = std::identity>
  absl::StatusOr<SummaryOf<Source>> aggregate(const RangeQuery<K, V>& query,
                                              Source source = {}) const {
    return detail::aggregateWhole<detail::Measured<Source, V>>(foldOf(source), query);
  }

  /// A summary for each key that has a number, in the query's direction of keys. The rows and
  /// `source` are as in `aggregate`.
  template <detail::NumberSource<V> Source = std::identity>
  absl::StatusOr<std::vector<Entry<K, SummaryOf<Source>>>> aggregateByKey(
      const RangeQuery<K, V>& query, Source source = {}) const {
    return detail::aggregateByKey<detail::Measured<Source, V>>(foldOf(source), query,
                                                               *reads_.codec->key);
  }

  /// A summary for each bucket of `index` that has a number, under the bucket's start, in the
  /// query's direction of range. Buckets are half-open and aligned to zero. The index is over
  /// numbers, times or durations, and `width` is a number or a duration to match.
  ///
  ///     prices.aggregateByBucket(Query::withKey(123), &Price::amount, byTime, 3600)
  template <detail::NumberSource<V> Source, class R>
  absl::StatusOr<std::vector<Entry<R, SummaryOf<Source>>>> aggregateByBucket(
      const RangeQuery<K, V>& query, Source source, const RangeIndexRef<V, R>& index,
      detail::BucketWidth<R> width) const {
    return detail::aggregateByBucket<detail::Measured<Source, V>>(foldOf(source), query, index,
                                                                  width);
  }

  RANGELINE_DETAIL_REFUSE_WRONG_AGGREGATES;

 protected:
  explicit Reader(detail::TypedReads<K, V> reads) : reads_(std::move(reads)) {}
  const detail::TypedReads<K, V>& internals() const { return reads_; }

 private:
  friend struct detail::Access;

  /// The `fold` that an aggregate calls, once. It moves from `source`.
  template <class Source>
  auto foldOf(Source& source) const {
    return [this, &source](const RangeQuery<K, V>& query, const detail::Grouping& grouping) {
      return detail::foldRows(reads_.open(query, true),
                              *detail::makeMeasure(*reads_.codec->value, std::move(source)),
                              grouping);
    };
  }

  detail::TypedReads<K, V> reads_;
};

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline
