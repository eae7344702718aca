// What a table of tenants needs: bounds on a part, sources that see the key, and the page before.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <rangeline/rangeline.hpp>
#include <string>
#include <tuple>
#include <utility>

#include "derive/folds.hpp"
#include "mirror/ticks.hpp"

namespace rangeline::testing::everyday_test {
namespace {

using Key = std::tuple<std::string, std::int64_t>;
using Orders = Mirror<Key, Tick>;
using Query = RangeQuery<Key, Tick>;
constexpr std::optional<std::int64_t> kUnset;

template <class... Parts>
Orders ordersOf(const MirrorFixture& fixture, const Parts&... parts) {
  Orders orders = openTicks<Key>(fixture, parts...);
  REQUIRE_OK(orders.apply({{{"acme", 1}, Tick{7, "apple"}},
                           {{"acme", 5}, Tick{9, "apricot"}},
                           {{"acme", 9}, Tick{8, "banana"}},
                           {{"acme2", 2}, Tick{99, "ap"}}}));
  return orders;
}

template <class K>
std::string idsOf(Cursor<K, Tick>&& rows) {
  return joined(rows, [](const K& key, const Tick&) { return detail::show(std::get<1>(key)); });
}

MIRROR_TEST_CASE("the last part of a braced bound is any bound on that part") {
  const Orders orders = ordersOf(fixture);
  const auto ids = [&](const Bound<Key>& from, const Bound<Key>& to) {
    return idsOf(orders.query(Query::withRange(from, to)));
  };
  const auto text = [](const char* given) {
    return valueOf(parseBound<std::int64_t>("id", given));
  };
  CHECK(ids({"acme", kUnset}, {"acme", 5}) == "1 5");
  CHECK(ids({"acme", exclusive(1)}, {"acme", text(" ")}) == "5 9");
  CHECK(ids({"acme", text("99999999999999999999")}, {"acme", kUnset}) == "");
  CHECK(ids({"acme", exclusive(kUnset)}, {"acme", exclusive(std::optional(9))}) == "1 5");
  CHECK(ids(exclusive(Bound<Key>{"acme", std::nullopt}), {"acme", nullptr}) == "1 5 9");
  CHECK(ids(prefix("acme"), prefix("acme")) == "1 5 9 2");
  CHECK(ids({}, exclusive(prefix("acme2"))) == "1 5 9");
}

TEST_CASE("a part that is itself an optional, or a tuple, takes bounds too") {
  using Odd = std::tuple<int, std::optional<std::string>>;
  const auto odd = valueOf(Mirror<Odd, Tick>::open(InMemoryStore::create(), "odd"));
  REQUIRE_OK(odd.apply({{{1, std::nullopt}, Tick{}}, {{1, "ab"}, Tick{}}, {{1, "b"}, Tick{}}}));
  const auto upTo = [&](const Bound<Odd>& to) {
    return idsOf(odd.query(RangeQuery<Odd, Tick>::withUpperBound(to)));
  };
  CHECK(upTo({1, std::nullopt}) == "null");
  CHECK(upTo({1, Bound<std::string>()}) == R"(null "ab" "b")");
  CHECK(upTo({1, prefix("a")}) == R"(null "ab")");

  using Deep = std::tuple<int, Key>;
  const auto deep = valueOf(Mirror<Deep, int>::open(InMemoryStore::create(), "deep"));
  REQUIRE_OK(deep.apply({{{1, {"a", 1}}, 0}, {{1, {"a", 2}}, 0}, {{1, {"ab", 1}}, 0}}));
  CHECK(valueOf(deep.count(RangeQuery<Deep, int>::withRange({1, "a"}, {1, "a"}))) == 2);
}

MIRROR_TEST_CASE("a null part widens neither a lookup nor an erasure") {
  const SecondaryIndexProcessor byBoth("both",
                                       [](const Tick& tick) { return Key(tick.name, tick.time); });
  const Orders orders = ordersOf(fixture, byBoth);
  CHECK_ERROR(orders.count(Query::withNoBounds().by(byBoth, {"apple", kUnset})), kInvalidArgument,
              "null");
  CHECK_ERROR(orders.eraseAll(Query::withRange({"acme", kUnset}, {"acme", kUnset})),
              kInvalidArgument, "null");
  CHECK(valueOf(orders.eraseAll(Query::withRange({"acme", kUnset}, {"acme", 1}))) == 1);
}

MIRROR_TEST_CASE("a prefix stands for every string that starts so") {
  const Orders orders = ordersOf(fixture, kByName);
  const Query starting = Query::withNoBounds().by(kByName, prefix("ap"));
  CHECK(namesOf(orders.query(starting)) == "ap apple apricot");
  CHECK(textOf(starting) == R"(withNoBounds().by("by_name", prefix("ap"), prefix("ap")))");
}

MIRROR_TEST_CASE("a secondary index and a group may see the key") {
  const SecondaryIndexProcessor byTime("of_tenant", [](const Key& key, const Tick& tick) {
    return Key(std::get<0>(key), tick.time);
  });
  const auto tenants = valueOf(GroupCounts::open(fixture.store(), "tenants"));
  const auto count = groupInto(
      tenants, [](const Key& key, const Tick&) { return std::get<0>(key); },
      [](std::int64_t& n, const Tick&) { ++n; }, [](std::int64_t& n, const Tick&) { --n; });
  ordersOf(fixture);
  const auto orders = openTicks<Key>(
      fixture, byTime, count, Migration().fillFromLatest("of_tenant").fillFromLatest("tenants"));
  REQUIRE_OK(
      orders.apply({{{"acme", 1}, Tick{10}}, {{"acme", 9}, std::nullopt}, {{"zed", 3}, Tick{1}}}));
  CHECK(idsOf(orders.query(Query::withNoBounds().by(byTime, "acme").withDescendingRange())) ==
        "1 5");
  CHECK(groupsOf(tenants) == "acme=2 acme2=1 zed=1");
  CHECK_OK(orders.verify());
  CHECK_ERROR(Ticks::open(fixture.store(), "other", count), kInvalidArgument, "another key");
}

MIRROR_TEST_CASE("a token serves the reversed order, from the same place") {
  const Ticks ticks = openTicks(fixture, kByTime, kByName);
  for (int n = 0; n < 12; ++n)
    REQUIRE_OK(ticks.put(textOf(n % 5), {n / 7, textOf(n % 2), static_cast<double>(n)}));
  const auto both = [](const TickQuery& query) {
    return std::pair<TickQuery, TickQuery>(query, query.withDescendingKeys().withDescendingRange());
  };
  for (const auto& [forth, back] :
       {std::pair<TickQuery, TickQuery>(everyKey(), everyKey().withDescendingKeys()),
        both(everyRow()), both(everyRow().orderedByRange()), both(everyKey().by(kByName))}) {
    const auto all = valueOf(ticks.query(forth).toVector());
    for (std::size_t count = 0; count < all.size(); ++count) {
      INFO(textOf(forth), " after ", count);
      auto page = ticks.query(forth.withLimit(count));
      auto before = valueOf(page.toVector());
      std::ranges::reverse(before);
      CHECK(valueOf(ticks.query(back.after(page.pageToken())).toVector()) == before);
      if (count < 2) continue;
      auto one = ticks.query(back.after(page.pageToken()).withLimit(1));
      REQUIRE_OK(one.toVector());
      CHECK(valueOf(ticks.query(forth.after(one.pageToken())).toVector()).front() ==
            all[count - 1]);
    }
  }
}

MIRROR_TEST_CASE("a mirror that has data gains withLatestBy, and keeps its values") {
  putAt(openTicks(fixture), "a", {9, 5});
  fixture.reopen();
  const Ticks ticks = openTicks(fixture, PointIndexProcessor<Tick>().withLatestBy(&Tick::time));
  CHECK_OK(ticks.verify());
  putAt(ticks, "a", {4});
  CHECK(valueOf(ticks.get("a"))->time == 5);
  putAt(ticks, "a", {7, 6});
  CHECK(valueOf(ticks.get("a"))->time == 7);
}

MIRROR_TEST_CASE("the target of a fold cannot gain withLatestBy") {
  const auto keep = [](Tick& total, const Tick& tick) { total = tick; };
  const auto openBoth = [&] {
    const Ticks target = valueOf(Ticks::open(fixture.store(), "target"));
    return Ticks::open(fixture.store(), "source", groupInto(target, &Tick::name, keep, keep))
        .status();
  };
  REQUIRE_OK(openBoth());
  CHECK_ERROR(
      Ticks::open(fixture.store(), "target", PointIndexProcessor<Tick>().withLatestBy(&Tick::time)),
      kFailedPrecondition, "target of a fold");
  CHECK_OK(openBoth());
}

TEST_CASE("rows, changes, positions and summaries print to a stream") {
  CHECK(doctest::toString(Entry<int, std::string>{1, "a"}) == R"(1: "a")");
  CHECK(doctest::toString(Change<int, int>{ChangeKind::kRemove, 1, {}}) == "remove 1");
  CHECK(doctest::toString(Position()) == "{0 writes}");
  CHECK(doctest::toString(Summary<int>()) == "{count: 0, sum: 0}");
}

}  // namespace
}  // namespace rangeline::testing::everyday_test
