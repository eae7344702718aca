#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "rangeline/base/detail/advice.hpp"
#include "rangeline/derive/as_of_cursor.hpp"
#include "rangeline/derive/detail/open_join.hpp"
#include "rangeline/mirror/reader.hpp"

namespace rangeline {

/// Says how a join finds the right key from a left row. `projection` is a member pointer, or a
/// callable of `(const Left&)` or of `(const K&, const Left&)`. An unset optional matches nothing.
template <class Projection>
detail::On<Projection> on(Projection projection) {
  return {std::move(projection)};
}

RANGELINE_DETAIL_BEGIN_MODE

/// Each row of `query` in `left`, in the query's order, with the current value in `right` of the
/// key that `by` gives, if there is one.
///
///     for (const auto& [id, order, rate] : join(orders, recent, rates, on(&Order::currency)))
///
/// Two mirrors of one store are read at one moment, and a `Snapshot` at its own. If the join is
/// wrong or cannot be opened, the cursor has failed.
template <class K, class Left, class RightKey, class Right,
          detail::JoinProjection<K, Left, RightKey> Projection>
AsOfCursor<K, Left, Right> join(const Reader<K, Left>& left,
                                const std::type_identity_t<RangeQuery<K, Left>>& query,
                                const Reader<RightKey, Right>& right, detail::On<Projection> by) {
  return detail::openJoin(left, query, right,
                          detail::rightKeyIn<K, Left>(right, std::move(by.projection)),
                          std::nullopt);
}

RANGELINE_DETAIL_REFUSE(
    auto join(detail::AnyReader, detail::AnyArgument, detail::AnyArgument, detail::AnyArgument = 0),
    "write join(left, query, right, on(projection)), where the query is of the left mirror, and "
    "projection gives the right mirror's key type from a left value");

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline
