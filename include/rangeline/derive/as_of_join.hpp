#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "rangeline/derive/as_of_cursor.hpp"
#include "rangeline/derive/as_of_options.hpp"
#include "rangeline/derive/detail/open_join.hpp"
#include "rangeline/derive/join.hpp"
#include "rangeline/mirror/reader.hpp"

namespace rangeline {

RANGELINE_DETAIL_BEGIN_MODE

/// Each row of `query.over(leftIndex)` in `left`, in the query's order, with the row of the same
/// key in `rightIndex` that `options` choose: by default the last at or before the left row.
///
///     for (const auto& [symbol, trade, quote] :
///          asOfJoin(trades, day, byTime, quotes, quotesByTime))
///
/// The query's bounds, filter, limit and position bound apply to the left rows alone, so a right
/// row may lie outside the bounds. Two mirrors of one store are read at one moment, and a
/// `Snapshot` at its own. If the join is wrong or cannot be opened, the cursor has failed.
template <class K, class Left, class Right, class R>
AsOfCursor<K, Left, Right> asOfJoin(const Reader<K, Left>& left,
                                    const std::type_identity_t<RangeQuery<K, Left>>& query,
                                    const RangeIndexRef<Left, R>& leftIndex,
                                    const Reader<K, Right>& right,
                                    const RangeIndexRef<Right, R>& rightIndex,
                                    const std::type_identity_t<AsOfOptions<R>>& options = {}) {
  detail::RightKeyOf<K, Left> keyOf;
  const auto keyTypeOf = [](const auto& reader) -> const std::string& {
    return detail::Access::internals(reader).table->info().spec.keyType;
  };
  if (keyTypeOf(left) != keyTypeOf(right))
    keyOf =
        detail::rightKeyIn<K, Left>(right, [](const K& key, const Left& /*left*/) { return key; });
  detail::AsOfSearch search = detail::AsOfSearch::of(rightIndex, options);
  search.isOnLeftKey = true;
  return detail::openJoin<K, Left>(left, query.over(leftIndex), right, std::move(keyOf), search);
}

/// As above, with the rows of the right key that `by` gives; see `on`.
///
///     asOfJoin(orders, day, byTime, rates, ratesByTime, on(&Order::currency))
template <class K, class Left, class RightKey, class Right, class R,
          detail::JoinProjection<K, Left, RightKey> Projection>
AsOfCursor<K, Left, Right> asOfJoin(const Reader<K, Left>& left,
                                    const std::type_identity_t<RangeQuery<K, Left>>& query,
                                    const RangeIndexRef<Left, R>& leftIndex,
                                    const Reader<RightKey, Right>& right,
                                    const RangeIndexRef<Right, R>& rightIndex,
                                    detail::On<Projection> by,
                                    const std::type_identity_t<AsOfOptions<R>>& options = {}) {
  return detail::openJoin<K, Left>(left, query.over(leftIndex), right,
                                   detail::rightKeyIn<K, Left>(right, std::move(by.projection)),
                                   detail::AsOfSearch::of(rightIndex, options));
}

RANGELINE_DETAIL_REFUSE(
    auto asOfJoin(detail::AnyReader, detail::AnyArgument, detail::AnyArgument, detail::AnyArgument,
                  detail::AnyArgument, detail::AnyArgument = 0, detail::AnyArgument = 0),
    "write asOfJoin(left, query, leftIndex, right, rightIndex), with indexes of one type; if the "
    "keys differ, add on(projection), which gives the right mirror's key type from a left value");

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline
