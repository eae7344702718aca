#pragma once

#include <absl/time/time.h>
#include <fmt/format.h>
#include "rangeline/query/detail/analytics.hpp"
#include "rangeline/query/detail/filter/typed_field.hpp"
#include "rangeline/query/detail/narrow.hpp"

#include <algorithm>
#include <cstddef>
#include <string>

#include "rangeline/query/detail/given_range.hpp"
#include "rangeline/query/detail/query_parts.hpp"

namespace rangeline::detail {

template <class K, class V>
std::string showSelector(const QueryParts<K, V>& query) {
  if (query.keys) {
    constexpr std::size_t kShownKeys = 10;
    std::string keys;
    for (std::size_t i = 0; i < std::min(query.keys->size(), kShownKeys); ++i) {
      keys += (i > 0 ? ", " : "") + show<K>((*query.keys)[i]);
    }
    if (query.keys->size() > kShownKeys)
      keys += fmt::format(" and {} more", query.keys->size() - kShownKeys);
    return "withKeys({" + keys + "})";
  }
  if (query.isOneKey || query.isPrefix) {
    return fmt::format("{}({})", query.isOneKey ? "withKey" : "withPrefix",
                       showBound(query.lower, End::kLower));
  }
  if (!query.lower.isBounded() && !query.upper.isBounded()) return "withNoBounds()";
  return "withRange(" + showBounds(query.lower, query.upper) + ")";
}

template <class K, class V>
std::string showQuery(const QueryParts<K, V>& query) {
  const QueryShape& shape = query.shape;
  std::string text = showSelector(query);
  if (shape.index) text += query.givenRange->calls(*shape.index);
  if (shape.lastPerKey != kUnlimited && shape.reading != Reading::kMoment)
    text += fmt::format(".withLastPerKey({})", shape.lastPerKey);
  if (shape.order.byRange && (!shape.index || shape.isHistory())) text += ".orderedByRange()";
  if (shape.order.descendingKeys) text += ".withDescendingKeys()";
  if (shape.order.descendingRange) text += ".withDescendingRange()";
  if (query.fieldFilter)
    text += ".where(" + showCondition(*query.fieldFilter, nameOfField<V>) + ")";
  if (query.filter) text += ".where(...)";
  if (shape.limit != kUnlimited) text += fmt::format(".withLimit({})", shape.limit);
  if (!query.pageToken.empty()) text += ".after(" + quote(query.pageToken) + ")";
  if (shape.bound) {
    const absl::Duration wait = shape.bound->wait;
    text += fmt::format(".withPositionBound({}{})", shape.bound->position,
                        wait > absl::ZeroDuration() ? ", " + show(wait) : "");
  }
  return text;
}

}  // namespace rangeline::detail
