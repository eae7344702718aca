// Joins whose right key is taken from the left row.

#include <doctest/doctest.h>

#include <cstdint>
#include <optional>
#include <random>
#include <rangeline/rangeline.hpp>
#include <string>
#include <string_view>

#include "mirror/ticks.hpp"

namespace rangeline::testing::field_join_test {
namespace {

using Orders = Mirror<int, Tick>;
using Query = RangeQuery<int, Tick>;

template <class Rows>
std::string pricesOf(Rows&& rows) {
  std::string text;
  for (const auto& [id, order, rate] : rows)
    text += fmt::format("{}={} ", id, rate ? textOf(rate->price) : "none");
  return text;
}

MIRROR_TEST_CASE("orders are joined to rates by their currency") {
  const Ticks rates = openTicks(fixture, kByTime);
  REQUIRE_OK(
      rates.apply({{"eur", Tick{0, "", 2}}, {"eur", Tick{10, "", 3}}, {"usd", Tick{20, "", 7}}}));
  const Orders orders =
      valueOf(Orders::open(fixture.store(), "orders", fixture.options(), kByTime));
  REQUIRE_OK(orders.apply({{1, Tick{5, "eur"}}, {2, Tick{15, "eur"}}, {3, Tick{15, "usd"}}}));
  const Query all = Query::withNoBounds();
  CHECK(pricesOf(asOfJoin(orders, all, kByTime, rates, kByTime, on(&Tick::name))) ==
        "1=2 2=3 3=none ");
  CHECK(pricesOf(asOfJoin(orders, all, kByTime, rates, kByTime, on(&Tick::name),
                          {.direction = Direction::kForward})) == "1=3 2=none 3=7 ");
  auto before = join(orders, all, rates, on(&Tick::name));
  REQUIRE_OK(rates.erase("usd"));
  CHECK(pricesOf(before) == "1=3 2=3 3=7 ");

  const auto odd = [](int id, const Tick& tick) {
    return id % 2 == 1 ? std::optional<std::string_view>(tick.name) : std::nullopt;
  };
  CHECK(pricesOf(join(orders, all.withDescendingKeys(), rates, on(odd))) == "3=none 2=none 1=3 ");
  auto page = join(orders, all.where(field(&Tick::time) > 5).withLimit(1), rates, on(&Tick::name));
  CHECK(pricesOf(page) == "2=3 ");
  CHECK(pricesOf(join(orders, all.after(page.pageToken()), rates, on(&Tick::name))) == "3=none ");
  const auto wraps = [](const Tick&) { return (std::int64_t{1} << 32) + 1; };
  CHECK(pricesOf(join(orders, Query::withKey(1), orders, on(wraps))) == "1=none ");
}

MIRROR_TEST_CASE("an as-of join by a field agrees with asOf, in whatever order the times come") {
  std::mt19937_64 random(1);
  const auto tickAt = [&](int number) {
    return Tick{static_cast<std::int64_t>(random() % 50), textOf(random() % 3),
                static_cast<double>(number)};
  };
  const Ticks rates = openTicks(fixture, kByTime);
  const Orders orders =
      valueOf(Orders::open(fixture.store(), "orders", fixture.options(), kByTime));
  for (int n = 0; n < 60; ++n) {
    REQUIRE_OK(rates.put(textOf(n % 2), tickAt(n)));
    REQUIRE_OK(orders.put(n / 3, tickAt(n)));
  }
  const Query all = Query::withNoBounds();
  for (const Query& query : {all, Query(all.withDescendingRange()), Query(all.orderedByRange())}) {
    const auto rows =
        valueOf(asOfJoin(orders, query, kByTime, rates, kByTime, on(&Tick::name)).toVector());
    CHECK(rows.size() == 60);
    for (const auto& [id, order, rate] : rows) {
      const auto inForce =
          valueOf(rates.query(TickQuery::withKey(order.name).asOf(kByTime, order.time)).toVector());
      REQUIRE(rate == (inForce.empty() ? std::nullopt : std::optional(inForce[0].value)));
    }
  }
}

}  // namespace
}  // namespace rangeline::testing::field_join_test
