#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>

#include "mirror/ticks.hpp"
#include "store/contents.hpp"

namespace rangeline::testing::dormant_fields_test {

namespace {

/// A later version of `Tick`.
struct Order {
  int quantity = 1;
  std::int64_t time = 0;
  std::string name;
  std::string venue = "unknown";
  double price = 0;
  std::optional<std::int64_t> volume;
};
RANGELINE_FIELDS(Order, quantity, time, name, venue, price, volume);

/// A version after one that lacked `quantity` and `venue`. It uses the first name for another type.
struct Relabelled {
  std::int64_t time = 0;
  std::string name;
  double price = 0;
  std::optional<std::int64_t> volume;
  std::string quantity = "some";
  std::string market;
};
RANGELINE_FIELDS(Relabelled, time, name, price, volume, quantity, market);

using Orders = Mirror<std::string, Order>;
using OrderQuery = RangeQuery<std::string, Order>;

const RangeIndexProcessor kOrdersByTime("by_time", &Order::time);

template <class... Parts>
Orders openOrders(const MirrorFixture& fixture, const Parts&... parts) {
  return valueOf(Orders::open(fixture.store(), "ticks", fixture.options(), parts...));
}

/// Leaves a closed mirror whose last program had `quantity` and `venue`.
void storeOrders(MirrorFixture& fixture) {
  putAt(openTicks(fixture, kByTime), "A", {1});
  REQUIRE_OK(openOrders(fixture, kOrdersByTime)
                 .apply({{"A", Order{500, 3, "a", "Oslo"}}, {"B", Order{7, 3, "b", "Rome"}}}));
  fixture.reopen();
}

std::string quantitiesOf(const MirrorFixture& fixture) {
  const Orders orders = openOrders(fixture, kOrdersByTime, Migration().dropChangelog());
  REQUIRE_OK(orders.verify());
  auto rows = orders.query(OrderQuery::withNoBounds().over(kOrdersByTime));
  return joined(rows, [](const std::string& key, const Order& order) {
    return fmt::format("{}@{}={},{}", key, order.time, order.quantity, order.venue);
  });
}

constexpr const char* kStored = "A@1=1,unknown A@3=500,Oslo B@3=7,Rome";

MIRROR_TEST_CASE("starting an older program loses no field") {
  storeOrders(fixture);
  for (int rollback = 0; rollback < 2; ++rollback) {
    CHECK(rowsOf(openTicks(fixture, kByTime).query(everyRow())) == "A@1 A@3 B@3");
    const Contents once = valueOf(contentsOf(*fixture.store()));
    REQUIRE_OK(openTicks(fixture, kByTime).verify());
    CHECK(valueOf(contentsOf(*fixture.store())) == once);
    CHECK(valueOf(describeMirror(fixture.store(), "ticks")).fields.size() == 4);
    CHECK(quantitiesOf(fixture) == kStored);
  }
}

MIRROR_TEST_CASE("an older program's writes, erasures and new indexes keep the dormant values") {
  storeOrders(fixture);
  const RangeIndexProcessor byPrice("by_price", &Tick::price);
  {
    const Ticks ticks = openTicks(fixture, kByTime, byPrice, Changelog(),
                                  Migration().fillFromHistory("by_price", "by_time"));
    auto changes = valueOf(subscribe(ticks, everyKey(), {.start = Start::currentRows()}));
    for (const char* name : {"a", "b"}) CHECK(valueOf(changes.poll())->value->name == name);
    REQUIRE_OK(ticks.put("A", {2, "late"}));
    REQUIRE_OK(ticks.update("B", [](std::optional<Tick>& tick) { return ++tick->time > 0; }));
    for (const char* name : {"late", "b"}) CHECK(valueOf(changes.poll())->value->name == name);
    CHECK(valueOf(ticks.eraseAll(everyKey().over(kByTime, 1, 1))) == 1);
    CHECK(valueOf(ticks.aggregate(everyRow(), &Tick::time)).sum() == 12);
    REQUIRE_OK(ticks.compact());
    REQUIRE_OK(ticks.verify());
  }
  fixture.reopen();
  {
    const RangeIndexProcessor ordersByPrice("by_price", &Order::price);
    const Orders orders = openOrders(fixture, kOrdersByTime, ordersByPrice, Changelog());
    CHECK(valueOf(orders.get("B"))->quantity == 7);
    const OrderQuery filled = OrderQuery::withNoBounds().over(ordersByPrice);
    CHECK(valueOf(orders.aggregate(filled, &Order::quantity)).sum() == 1 + 500 + 1 + 7 + 7);
  }
  openOrders(fixture, kOrdersByTime, Changelog(), Migration().dropIndex("by_price"));
  CHECK(quantitiesOf(fixture) == "A@2=1,unknown A@3=500,Oslo B@3=7,Rome B@4=7,Rome");
}

MIRROR_TEST_CASE("only removeField discards a field, whether or not it is dormant yet") {
  storeOrders(fixture);
  if (fixture.folder() != nullptr) openTicks(fixture, kByTime);
  openTicks(fixture, kByTime, Migration().removeField("quantity"));
  CHECK(quantitiesOf(fixture) == "A@1=1,unknown A@3=1,Oslo B@3=1,Rome");
}

MIRROR_TEST_CASE("a later program may add fields beside dormant ones, and rename those") {
  storeOrders(fixture);
  openTicks(fixture, kByTime);
  const RangeIndexProcessor byTime("by_time", &Relabelled::time);
  const auto currentOf = [&](const Migration& migration) {
    const auto mirror =
        valueOf(Mirror<std::string, Relabelled>::open(fixture.store(), "ticks", byTime, migration));
    const Relabelled current = valueOf(mirror.get("A")).value();
    return current.quantity + "," + current.market;
  };
  if (fixture.folder() != nullptr) {
    CHECK(currentOf(Migration().renameField("venue", "market")) == "some,Oslo");
  } else {
    CHECK(currentOf(Migration()) == "some,");
    CHECK(quantitiesOf(fixture) == kStored);
  }
}

struct Town {
  std::string city;
};
RANGELINE_FIELDS(Town, city);
struct Priced {
  std::string city;
  int cost = 0;
};
RANGELINE_FIELDS(Priced, city, cost);
struct Zipped {
  std::string city;
  int zip = 0;
};
RANGELINE_FIELDS(Zipped, city, zip);
struct OldUser {
  Town address;
};
RANGELINE_FIELDS(OldUser, address);
struct NewUser {
  Zipped home;
};
RANGELINE_FIELDS(NewUser, home);

template <class V>
absl::StatusOr<Mirror<int, V>> openAs(const std::shared_ptr<Store>& store,
                                      const Migration& migration = {}) {
  return Mirror<int, V>::open(store, "m", migration);
}

TEST_CASE("a struct that is renamed takes its dormant fields along") {
  const auto store = InMemoryStore::create();
  const Migration forward = Migration().renameField("address", "home");
  REQUIRE_OK(valueOf(openAs<NewUser>(store, forward)).put(1, {{"Oslo", 500}}));
  REQUIRE_OK(openAs<OldUser>(store, Migration().renameField("home", "address")));
  CHECK(valueOf(valueOf(openAs<NewUser>(store, forward)).get(1))->home.zip == 500);
}

TEST_CASE("a rename is refused where it would hide a dormant field's values") {
  const auto store = InMemoryStore::create();
  const Migration rename = Migration().renameField("cost", "zip");
  REQUIRE_OK(valueOf(openAs<Zipped>(store, rename)).put(1, {"Oslo", 500}));
  REQUIRE_OK(openAs<Town>(store));
  REQUIRE_OK(openAs<Priced>(store));
  CHECK_ERROR(openAs<Zipped>(store, rename), kFailedPrecondition, "which is stored too");
  CHECK(valueOf(valueOf(openAs<Zipped>(store)).get(1))->zip == 500);
  CHECK_ERROR(openAs<Zipped>(store, rename), kFailedPrecondition, "which is stored too");
}

MIRROR_TEST_CASE("a rollback across an added index drops it, and the next upgrade fills it again") {
  storeOrders(fixture);
  const SecondaryIndexProcessor byVenue("by_venue", &Order::venue);
  const Migration upgrade = Migration().fillFromLatest("by_venue");
  openOrders(fixture, kOrdersByTime, byVenue, upgrade);
  CHECK_ERROR(Ticks::open(fixture.store(), "ticks", kByTime), kFailedPrecondition, "dropIndex");
  putAt(openTicks(fixture, kByTime, Migration().dropIndex("by_venue")), "C", {9});
  const Orders orders = openOrders(fixture, kOrdersByTime, byVenue, upgrade);
  CHECK(keysOf(orders.query(OrderQuery::withNoBounds().by(byVenue, "Oslo", "Rome"))) == R"(A B)");
}

}  // namespace

}  // namespace rangeline::testing::dormant_fields_test
