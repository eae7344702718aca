#pragma once

#include <absl/status/status.h>

#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "rangeline/derive/as_of_cursor.hpp"
#include "rangeline/derive/as_of_options.hpp"
#include "rangeline/derive/detail/right_key.hpp"
#include "rangeline/mirror/reader.hpp"

namespace rangeline::detail {

/// What an as-of join asks of the right mirror.
struct AsOfSearch {
  std::shared_ptr<const IndexIdentity> index;
  AsOfRule rule;
  bool isOnLeftKey = false;

  template <class Right, class R>
  static AsOfSearch of(const RangeIndexRef<Right, R>& index, const AsOfOptions<R>& options) {
    AsOfRule rule{options.direction, options.strict, options.tolerance.most, std::nullopt};
    if constexpr (HasDistance<R>) rule.scale = RangeScale::of<R>();
    return {identityOf(index), rule};
  }
};

RANGELINE_DETAIL_BEGIN_MODE

/// Takes a mirror or a snapshot, as `AnyArgument` takes anything.
struct AnyReader {
  template <class K, class V>
  AnyReader(const Reader<K, V>& /*reader*/) {}
};

/// Opens a join of two mirrors at one moment. With no `search` it gives the right one's current
/// values.
template <class K, class Left, class RightKey, class Right>
AsOfCursor<K, Left, Right> openJoin(const Reader<K, Left>& left, const RangeQuery<K, Left>& query,
                                    const Reader<RightKey, Right>& right, RightKeyOf<K, Left> keyOf,
                                    const std::optional<AsOfSearch>& search) {
  TypedReads<K, Left> leftReads = Access::internals(left);
  const TypedReads<RightKey, Right>& rightReads = Access::internals(right);
  RightSide<K, Left, Right> side{{rightReads.shareCodec(), rightReads.codec->value.get()}};
  const auto cursorOf = [&](RowStream rows) {
    return Access::make<AsOfCursor<K, Left, Right>>(std::move(rows), leftReads.shareCodec(),
                                                    std::move(side));
  };

  absl::Status status = partsOfQuery(query).firstError;
  if (search) status.Update(search->rule.check(*search->index));
  if (search) status.Update(rightReads.table->info().checkIndex(*search->index));
  status.Update(rightReads.table->info().store->checkOpen());
  if (!status.ok()) return cursorOf(RowStream(std::move(status)));

  const QueryShape& shape = partsOfQuery(query).shape;
  if (shape.bound) leftReads.table->waitFor(*shape.bound);
  auto views = viewTogether(std::array{leftReads.table.get(), rightReads.table.get()});
  leftReads.table = std::move(views[0]);
  side.keyOf = std::move(keyOf);
  if (search) {
    side.matcher = std::make_unique<AsOfMatcher>(views[1], search->index, search->rule, shape.order,
                                                 /*mayTurnBack=*/!search->isOnLeftKey);
  } else {
    side.lookups = openLookups(*views[1]);
  }
  return cursorOf(leftReads.open(query));
}

template <class K, class Left, class RightKey, class Right, class Projection>
RightKeyOf<K, Left> rightKeyIn(const Reader<RightKey, Right>& right, Projection projection) {
  return rightKeyOf<K, Left, RightKey>(Access::internals(right).codec->key, std::move(projection));
}

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline::detail
