// The calls in tests/compile_errors are refused by deleted overloads. Generic code must still be
// able to ask whether a call is valid, and those overloads must never take a valid one.

#include <concepts>
#include <optional>
#include <string>

#include "rangeline/mirror/mirror.hpp"

namespace rangeline::refused_calls {

struct Item {
  int count = 0;
  std::string name;
};

using Items = Mirror<int, Item>;
using ItemQuery = RangeQuery<int, Item>;
using ByCount = RangeIndexProcessor<Item, int>;
using ByName = SecondaryIndexProcessor<Item, std::string>;

template <class Index>
concept TakenByOver = requires(ItemQuery query, Index index) { query.over(index); };
static_assert(TakenByOver<ByCount> && !TakenByOver<ByName> &&
              !TakenByOver<RangeIndexRef<int, int>>);

template <class Index>
concept TakenByBy = requires(ItemQuery query, Index index) { query.by(index); };
static_assert(TakenByBy<ByName> && !TakenByBy<ByCount>);

template <class Keep>
concept TakenByWhere = requires(ItemQuery query, Keep keep) { query.where(keep); };
static_assert(TakenByWhere<bool (*)(int, Item)> && !TakenByWhere<bool (*)(Item)>);

template <class Source>
concept Aggregated =
    requires(Items items, ItemQuery query, Source source) { items.aggregate(query, source); };
static_assert(Aggregated<int Item::*> && !Aggregated<std::string Item::*>);

template <class Change>
concept TakenByUpdate = requires(Items items, Change change) { items.update(1, change); };
static_assert(TakenByUpdate<bool (*)(std::optional<Item>&)> &&
              !TakenByUpdate<void (*)(std::optional<Item>&)>);

static_assert(std::convertible_to<decltype(ItemQuery::withKey(1)), ItemQuery>);
static_assert(!std::convertible_to<RangeQuery<int, int>, ItemQuery>);

// A generic lambda is a source once the index's types are named.
inline constexpr auto kCountOf = [](const auto& item) { return item.count; };
static_assert(std::constructible_from<ByCount, std::string, decltype(kCountOf)>);
static_assert(!std::constructible_from<ByName, std::string, decltype(kCountOf)>);

}  // namespace rangeline::refused_calls
