#pragma once

#include <absl/status/status.h>
#include <absl/time/time.h>
#include "rangeline/query/detail/filter/typed_filter.hpp"
#include "rangeline/query/field_filter.hpp"

#include <concepts>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include "rangeline/base/detail/advice.hpp"
#include "rangeline/query/bound.hpp"
#include "rangeline/query/detail/arguments.hpp"
#include "rangeline/query/detail/query_parts.hpp"
#include "rangeline/query/detail/text/query_text.hpp"
#include "rangeline/query/index_ref.hpp"
#include "rangeline/query/position.hpp"

namespace rangeline {

template <class K, class V>
class RangeQuery;

namespace detail {
template <class K, class V>
class SelectedQuery;

/// A query whose key or value type differs from that of `Query`.
template <class T, class Query>
concept OtherQuery =
    (kIsInstance<T, RangeQuery> || kIsInstance<T, SelectedQuery>) && !std::is_base_of_v<Query, T>;
}  // namespace detail

/// What to read: some keys and, optionally, an index. An immutable value, so each call returns a
/// new query, which converts to `RangeQuery<K, V>`. An error in it, such as a NaN bound, is
/// reported when it runs.
///
///     RangeQuery<int, Price>::withRange(100, std::nullopt)
///     RangeQuery<int, Price>::withKey(123).over(byTime, 2, exclusive(9)).withLimit(10)
template <class K, class V>
class [[nodiscard]] RangeQuery {
  using Query = detail::SelectedQuery<K, V>;
  template <class R>
  using BoundOn = std::type_identity_t<Bound<R>>;

 public:
  // A query starts with exactly one of these key selectors.

  /// Selects the keys from `lower` to `upper`; see `Bound`. With `lower` above `upper` there are
  /// none.
  static Query withRange(Bound<K> lower, Bound<K> upper) {
    Query query = withNoBounds();
    query.parts_.hasNullRange = detail::isNull(lower) && detail::isNull(upper);
    query.parts_.lower = std::move(lower);
    query.parts_.upper = std::move(upper);
    return query;
  }
  /// Selects the keys from `lower` on.
  static Query withLowerBound(Bound<K> lower) { return withRange(std::move(lower), {}); }
  /// Selects the keys up to `upper`.
  static Query withUpperBound(Bound<K> upper) { return withRange({}, std::move(upper)); }
  /// Selects every key.
  static Query withNoBounds() { return Query(); }

  /// Selects one key.
  static Query withKey(const detail::KeyArgument<K>& key) {
    const K* exact = detail::exactKey<K>(key);
    if (exact == nullptr) return withKeys({});
    Query query = withRange(*exact, *exact);
    query.parts_.isOneKey = true;
    return query;
  }

  /// Selects the listed keys. Each is answered once, in key order.
  static Query withKeys(std::initializer_list<detail::KeyArgument<K>> keys) {
    return withKeys<decltype(keys)&>(keys);
  }
  /// Selects the keys in a container or other range. Each is answered once, in key order.
  template <std::ranges::input_range Keys>
    requires std::convertible_to<std::ranges::range_reference_t<Keys>, detail::KeyArgument<K>>
  static Query withKeys(Keys&& keys) {
    Query query = withNoBounds();
    query.parts_.keys =
        std::make_shared<const std::vector<K>>(detail::exactKeys<K>(std::forward<Keys>(keys)));
    return query;
  }

  /// Selects the string or byte keys that start with `prefix`, or the tuple or struct keys whose
  /// leading parts equal it: tenant `acme` never selects `acme2`.
  static Query withPrefix(const detail::PrefixArgument<K>& prefix) {
    const auto both = detail::Access::make<Bound<K>>(std::in_place, detail::Fit<K>(prefix));
    Query query = withRange(both, both);
    query.parts_.isPrefix = true;
    return query;
  }

  /// The lower bound on the key, if there is one and it is a whole `K`.
  std::optional<K> getLowerBound() const { return parts_.lower.value(); }
  /// The upper bound on the key, if there is one and it is a whole `K`.
  std::optional<K> getUpperBound() const { return parts_.upper.value(); }

  // Without `over`, `asOf` or `by`, a query reads the current value of each key.

  /// Reads the keys' history with range values from `from` to `to`, by key and then by range value.
  /// Naming the same index again narrows its bounds; naming another is `InvalidArgument`.
  template <class R>
  Query over(const RangeIndexRef<V, R>& index, const BoundOn<R>& from, const BoundOn<R>& to) const {
    return with([&](Parts& parts) { parts.useIndex(index, from, to); });
  }
  /// Reads the keys' whole history, by key and then by range value.
  template <class R>
  Query over(const RangeIndexRef<V, R>& index) const {
    return with(
        [&](Parts& parts) { parts.template useIndex<R>(index, {}, {}, detail::Ends::kNone); });
  }

  /// Reads each key's last row at or before `at`, unless a timed delete follows it by then.
  /// `OutOfRange` if `at` is below the cutoff of `Mirror::trim`.
  template <class R>
  Query asOf(const RangeIndexRef<V, R>& index, const BoundOn<R>& at) const {
    return with([&](Parts& parts) {
      parts.useIndex(index, Bound<R>(), at, detail::Ends::kMoment);
      if (parts.shape.lastPerKey == detail::kUnlimited) parts.shape.lastPerKey = 1;
      parts.shape.reading = detail::Reading::kMoment;
      parts.checkMoment();
    });
  }

  /// Reads the current values whose indexed value is from `from` to `to`, by that value and then by
  /// key. Naming the same index again narrows its bounds; naming another is `InvalidArgument`.
  template <class R>
  Query by(const SecondaryIndexRef<V, R>& index, const BoundOn<R>& from,
           const BoundOn<R>& to) const {
    return with([&](Parts& parts) { parts.useIndex(index, from, to); }).orderedByRange();
  }
  /// Reads the current values whose indexed value equals `value`, or has it as its leading parts.
  /// A null is `InvalidArgument`; for a filter that may be left out, write `by(index, x, x)`.
  template <class R>
  Query by(const SecondaryIndexRef<V, R>& index, const BoundOn<R>& value) const {
    Query query = by(index, value, value);
    if (detail::isNull(value)) {
      query.parts_.firstError.Update(detail::invalidArgument(
          "the value to look up in index {} is null; to read all when it is, write by(index, x, x)",
          detail::quote(index.name())));
    }
    return query;
  }
  /// Reads all the current values in the index, by indexed value and then by key.
  template <class R>
  Query by(const SecondaryIndexRef<V, R>& index) const {
    return with([&](Parts& parts) {
             parts.template useIndex<R>(index, {}, {}, detail::Ends::kNone);
           })
        .orderedByRange();
  }

  /// Keeps only the last `rows` rows of each key's history within the bounds. `where` applies
  /// afterwards. A negative count is `InvalidArgument`, as is any but 1 beside `asOf`.
  template <std::integral Count>
  Query withLastPerKey(Count rows) const {
    return with([&](Parts& parts) {
      parts.shape.lastPerKey = parts.rowCount("withLastPerKey", rows);
      parts.checkMoment();
    });
  }

  /// Returns the least key first, which is the default. The order of range values is unchanged.
  Query withAscendingKeys() const {
    return with([](Parts& parts) { parts.shape.order.descendingKeys = false; });
  }
  /// Returns the greatest key first. The order of range values is unchanged, and bounds stay
  /// (lower, upper).
  Query withDescendingKeys() const {
    return with([](Parts& parts) { parts.shape.order.descendingKeys = true; });
  }
  /// Returns the greatest indexed value first, and a key's equal rows last arrival first. The order
  /// of keys is unchanged, and bounds stay (from, to).
  Query withDescendingRange() const {
    return with([](Parts& parts) { parts.shape.order.descendingRange = true; });
  }
  /// Orders the rows by range value and then by key. The cursor holds a little memory for each key.
  Query orderedByRange() const {
    return with([](Parts& parts) { parts.shape.order.byRange = true; });
  }

  /// Returns only the rows that `keep(key, value)` accepts, and that any earlier `where` accepts.
  /// `keep` runs on the reading thread, under no lock, and may see a row that is then not returned.
  template <std::predicate<const K&, const V&> Keep>
  Query where(Keep keep) const {
    return with([&](Parts& parts) {
      parts.addFilter(std::move(keep));
      parts.filterFactory = detail::bindFilter<K, V>;
    });
  }

  /// Returns only the rows that meet `filter`, and any other `where`; see `field`. A field that is
  /// not stored is `InvalidArgument`.
  Query where(const FieldFilter<V>& filter) const {
    return with([&](Parts& parts) {
      parts.addFieldFilter(detail::Access::internals(filter));
      parts.filterFactory = detail::bindFilter<K, V>;
    });
  }

  /// Returns at most `rows` rows. A negative count is `InvalidArgument`.
  template <std::integral Count>
  Query withLimit(Count rows) const {
    return with([&](Parts& parts) { parts.shape.limit = parts.rowCount("withLimit", rows); });
  }

  /// Resumes after the row at which `Cursor::pageToken()` was taken. The bounds, filter and limit
  /// may differ from the last page's; the mirror and index may not. The exactly reversed order
  /// reads back from the same place, and so gives the page before. A missing or blank token starts
  /// at the beginning.
  Query after(detail::OptionalText pageToken) const {
    return with([&](Parts& parts) { parts.pageToken = detail::trimmed(pageToken.text); });
  }

  /// Demands a state at or past `position`. A mirror that is still behind after `wait` answers
  /// `Unavailable`, giving both positions.
  Query withPositionBound(Position position, absl::Duration wait = absl::ZeroDuration()) const {
    return with([&](Parts& parts) {
      parts.shape.bound = std::make_shared<const detail::PositionBound>(
          detail::PositionBound{std::move(position), wait});
    });
  }

  // Each likely slip is one compile error, which says what to write.

  RANGELINE_DETAIL_REFUSE(
      Query over(...) const,
      "write over(index) or over(index, from, to), with a range index of the same value type as "
      "the query, and std::nullopt for an open end; for a secondary index, write by(index, ...)");
  RANGELINE_DETAIL_REFUSE(Query asOf(...) const,
                          "write asOf(index, at), with a range index of the same value type as the "
                          "query, and a bound of the type that it orders by");
  RANGELINE_DETAIL_REFUSE(
      Query by(...) const,
      "write by(index), by(index, value) or by(index, from, to), with a secondary index of the "
      "same value type as the query; for a range index, write over(index, ...)");
  RANGELINE_DETAIL_REFUSE(Query where(...) const,
                          "where takes a callable of both key and value that returns bool: "
                          "where([](const K& key, const V& value) { return ...; }), or a filter on "
                          "fields of the same value type: where(field(&V::size) >= 10)");
  RANGELINE_DETAIL_REFUSE(RangeQuery(const detail::OtherQuery<RangeQuery> auto&),
                          "this query has another key or value type; build it from RangeQuery<K, "
                          "V> with the K and V of the mirror that it reads");

 private:
  friend struct detail::Access;
  friend Query;
  using Parts = detail::QueryParts<K, V>;

  RangeQuery() = default;
  const Parts& internals() const { return parts_; }
  Parts& internals() { return parts_; }

  template <class Change>
  Query with(Change change) const {
    Query changed(*this);
    change(changed.parts_);
    return changed;
  }

  Parts parts_;
};

namespace detail {

/// A query whose keys are chosen. The selectors are static, so calling a second one would silently
/// drop the first; here they are deleted.
template <class K, class V>
class [[nodiscard]] SelectedQuery : public RangeQuery<K, V> {
 public:
  SelectedQuery(const RangeQuery<K, V>& query) : RangeQuery<K, V>(query) {}
  SelectedQuery(RangeQuery<K, V>&& query) : RangeQuery<K, V>(std::move(query)) {}

#define RANGELINE_DETAIL_ADVICE \
  "a query has one key selector; write withRange(lower, upper) for two bounds, and where for more"
  RANGELINE_DETAIL_REFUSE(static SelectedQuery withRange(...), RANGELINE_DETAIL_ADVICE);
  RANGELINE_DETAIL_REFUSE(static SelectedQuery withLowerBound(...), RANGELINE_DETAIL_ADVICE);
  RANGELINE_DETAIL_REFUSE(static SelectedQuery withUpperBound(...), RANGELINE_DETAIL_ADVICE);
  RANGELINE_DETAIL_REFUSE(static SelectedQuery withNoBounds(...), RANGELINE_DETAIL_ADVICE);
  RANGELINE_DETAIL_REFUSE(static SelectedQuery withKey(...), RANGELINE_DETAIL_ADVICE);
  RANGELINE_DETAIL_REFUSE(static SelectedQuery withKeys(...), RANGELINE_DETAIL_ADVICE);
  RANGELINE_DETAIL_REFUSE(static SelectedQuery withPrefix(...), RANGELINE_DETAIL_ADVICE);
#undef RANGELINE_DETAIL_ADVICE

 private:
  friend RangeQuery<K, V>;

  SelectedQuery() {}  // NOLINT(modernize-use-equals-default): that would first clear every byte
};

template <class K, class V>
const QueryParts<K, V>& partsOfQuery(const RangeQuery<K, V>& query) {
  return Access::internals(query);
}

}  // namespace detail
}  // namespace rangeline

/// Prints much as it is written: `withKey(123).over("by_time", 2, exclusive(9)).withLimit(10)`.
template <class K, class V>
struct fmt::formatter<rangeline::RangeQuery<K, V>> : rangeline::detail::TextFormatter {
  auto format(const rangeline::RangeQuery<K, V>& query, auto& context) const {
    return write(rangeline::detail::showQuery(rangeline::detail::partsOfQuery(query)), context);
  }
};
template <class K, class V>
struct fmt::formatter<rangeline::detail::SelectedQuery<K, V>>
    : fmt::formatter<rangeline::RangeQuery<K, V>> {};
