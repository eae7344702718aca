#pragma once

#include <absl/status/status.h>

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "rangeline/derive/as_of_cursor.hpp"
#include "rangeline/derive/as_of_options.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/mirror/reader.hpp"

namespace rangeline {

namespace detail {

/// How to turn the keys of one mirror into another's, or nothing if their codecs are the same.
template <class K, class Left, class Right>
AsOfMatcher::KeyTranslation keyTranslation(const TypedReads<K, Left>& left,
                                           const TypedReads<K, Right>& right) {
  if (left.table->info().spec.keyType == right.table->info().spec.keyType) return {};
  return [from = left.codec, to = right.codec](std::string_view bytes, std::string& out) {
    K key{};
    RANGELINE_DETAIL_TRY(from->key->read(bytes, key));
    return encodeKey(*to->key, key, out);
  };
}

}  // namespace detail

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
  using detail::Access;
  detail::TypedReads<K, Left> leftReads = Access::internals(left);
  const detail::TypedReads<K, Right>& rightReads = Access::internals(right);
  const auto cursorOf = [&](detail::RowStream rows, std::unique_ptr<detail::AsOfMatcher> matcher) {
    return Access::make<AsOfCursor<K, Left, Right>>(
        std::move(rows), std::move(matcher), leftReads.shareCodec(), rightReads.shareCodec());
  };

  const RangeQuery<K, Left> history = query.over(leftIndex);
  const detail::QueryShape& shape = detail::partsOfQuery(history).shape;
  const auto index = detail::identityOf(rightIndex);
  const detail::AsOfRule rule{options.direction, options.strict, options.tolerance.most,
                              detail::Metric::of<R>()};
  absl::Status status = detail::partsOfQuery(history).firstError;
  status.Update(rule.check(*index));
  status.Update(rightReads.table->info().checkIndex(*index));
  status.Update(rightReads.table->info().store->checkOpen());
  if (!status.ok()) return cursorOf(detail::RowStream(std::move(status)), nullptr);

  if (shape.bound) leftReads.table->waitFor(*shape.bound);
  auto views = detail::viewTogether(std::array{leftReads.table.get(), rightReads.table.get()});
  leftReads.table = std::move(views[0]);
  return cursorOf(leftReads.open(history), std::make_unique<detail::AsOfMatcher>(
                                               std::move(views[1]), index, rule, shape.order,
                                               detail::keyTranslation(leftReads, rightReads)));
}

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline
