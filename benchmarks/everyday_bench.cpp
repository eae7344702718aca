// What the layers over a mirror cost beside the mirror itself: transactions, joins, an index by
// tenant, the gateway and the executor.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <rangeline/executor/query_executor.hpp>
#include <rangeline/gateway/gateway.hpp>
#include <rangeline/gateway/local_replica.hpp>
#include <rangeline/rangeline.hpp>
#include <rangeline/store/leveldb_store.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"

namespace bench::everyday_bench {

struct Order {
  std::int64_t customer = 0;
  std::int64_t amount = 0;
  double rate = 0;
};
RANGELINE_FIELDS(Order, customer, amount, rate);

namespace {

namespace rl = rangeline;
using Orders = rl::Mirror<std::int64_t, Order>;
using Query = rl::RangeQuery<std::int64_t, Order>;

constexpr std::int64_t kOrders = 1'000'000;
constexpr std::int64_t kCustomers = 100'000;

template <class K, class MakeKey>
void load(const rl::Mirror<K, Order>& mirror, std::int64_t count, MakeKey keyOf) {
  std::mt19937_64 random(1);
  std::vector<rl::Record<K, Order>> batch;
  for (std::int64_t id = 0; id < count; ++id) {
    batch.push_back({keyOf(id), Order{static_cast<std::int64_t>(random() % kCustomers), id, 1.25}});
    if (batch.size() == 1000 || id + 1 == count) check(mirror.apply(std::exchange(batch, {})));
  }
  check(mirror.compact());
}

/// Orders and their customers on LevelDB, and a gateway and an executor in front of the orders.
struct Shop {
  Shop() {
    load(orders, kOrders, std::identity());
    load(customers, kCustomers, std::identity());
    check(gateway.attach("orders", {}, rl::localReplica(orders)));
  }

  std::int64_t anyOrder() { return static_cast<std::int64_t>(random() % (kOrders - 1000)); }

  ScratchFolder folder;
  std::shared_ptr<rl::Store> store = rl::LevelDbStore::open(folder.path()).value();
  Orders orders = Orders::open(store, "orders").value();
  Orders customers = Orders::open(store, "customers").value();
  rl::Gateway<std::int64_t, Order> gateway =
      rl::Gateway<std::int64_t, Order>::create("orders").value();
  rl::QueryExecutor executor = rl::QueryExecutor::create().value();
  std::mt19937_64 random{2};
};

/// Repeats `work` for a while, after a round that warms the caches.
Measurement repeat(const std::function<void()>& work) {
  const auto some = [&](std::size_t /*round*/) {
    constexpr std::size_t kCalls = 50;
    return Measurement{secondsFor([&] {
                         for (std::size_t call = 0; call < kCalls; ++call) work();
                       }),
                       kCalls};
  };
  inRounds({}, some);
  return inRounds({.scale = 3}, some);
}

Query hundredFrom(std::int64_t first) { return Query::withRange(first, first + 99); }

void raiseInTransaction(Shop& shop) {
  const auto raise = [&](rl::Transaction& t) {
    for (int n = 0; n < 1000; ++n) {
      const std::int64_t id = shop.anyOrder();
      Order order = *t.get(shop.orders, id).value();
      ++order.amount;
      t.put(shop.orders, id, order);
    }
    return absl::OkStatus();
  };
  check(rl::transact(raise, shop.orders));
}

void raiseByHand(Shop& shop) {
  std::vector<rl::Record<std::int64_t, Order>> records(1000);
  for (auto& [id, order, origin] : records) {
    id = shop.anyOrder();
    order = shop.orders.get(id).value();
    ++order->amount;
  }
  check(shop.orders.apply(records));
}

void joinByField(Shop& shop) {
  const std::int64_t first = shop.anyOrder();
  for (const auto& [id, order, customer] :
       rl::join(shop.orders, Query::withRange(first, first + 999), shop.customers,
                rl::on(&Order::customer)))
    expect(customer->amount == order.customer);
}

void joinByHand(Shop& shop) {
  const std::int64_t first = shop.anyOrder();
  for (const auto& [id, order] : shop.orders.query(Query::withRange(first, first + 999)))
    expect(shop.customers.get(order.customer).value()->amount == order.customer);
}

/// The top ten of one of 100 tenants of 200 orders, beside `others` orders of other tenants.
Measurement topTen(std::int64_t others) {
  using Key = std::tuple<std::int64_t, std::int64_t>;
  const rl::SecondaryIndexProcessor byAmount("by_amount", [](const Key& key, const Order& order) {
    return Key(std::get<0>(key), order.customer);
  });
  const ScratchFolder folder;
  const auto orders = rl::Mirror<Key, Order>::open(rl::LevelDbStore::open(folder.path()).value(),
                                                   "orders", byAmount)
                          .value();
  load(orders, 20'000 + others, [](std::int64_t id) { return Key(id / 200, id); });
  const std::int64_t stride = (20'000 + others) / 20'000;
  std::int64_t turn = 0;
  return repeat([&] {
    const auto top = rl::RangeQuery<Key, Order>::withNoBounds()
                         .by(byAmount, turn++ % 100 * stride)
                         .withDescendingRange()
                         .withLimit(10);
    expect(orders.query(top).toVector().value().size() == 10);
  });
}

void define(Suite& suite) {
  const auto shop = std::make_shared<std::optional<Shop>>();
  suite.finish = [shop] { shop->reset(); };
  const auto add = [&](const std::string& name, void (*work)(Shop&)) {
    suite.once.push_back({"everyday/" + name, [=] {
                            if (!*shop) shop->emplace();
                            return repeat([&] { work(**shop); });
                          }});
    return measured("everyday/" + name);
  };
  const auto get =
      add("get/mirror", [](Shop& s) { expect(s.orders.get(s.anyOrder()).value().has_value()); });
  const auto gatewayGet = add("get/gateway", [](Shop& s) {
    expect(s.gateway.get(s.anyOrder()).result.value().has_value());
  });
  const auto executorGet = add("get/executor", [](Shop& s) {
    expect(s.executor.get(s.orders, s.anyOrder()).value().has_value());
  });
  const auto range = add("range/mirror", [](Shop& s) {
    expect(s.orders.query(hundredFrom(s.anyOrder())).toVector()->size() == 100);
  });
  const auto gatewayRange = add("range/gateway", [](Shop& s) {
    expect(s.gateway.query(hundredFrom(s.anyOrder())).toVector()->size() == 100);
  });
  const auto executorRange = add("range/executor", [](Shop& s) {
    expect(s.executor.execute(s.orders, hundredFrom(s.anyOrder()))->toVector()->size() == 100);
  });
  const auto joined = add("join/field", joinByField);
  const auto looped = add("join/loop", joinByHand);
  const auto applied = add("raise/apply", raiseByHand);
  const auto transacted = add("raise/transaction", raiseInTransaction);
  suite.once.push_back({"everyday/top/few", [] { return topTen(100'000); }});
  suite.once.push_back({"everyday/top/many", [] { return topTen(1'000'000); }});

  const char* cost = "Cost";
  suite.tables.push_back(
      {"the everyday table",
       {{"1,000 reads and writes in a transaction ÷ `get`s and one `apply`", cost,
         ratio(applied, transacted), atMost(1.5)},
        {"`join` ÷ a loop of `get`s", cost, ratio(looped, joined), atMost(1)},
        {"A tenant's top ten beside ten times the other tenants", cost,
         ratio(measured("everyday/top/few"), measured("everyday/top/many")), atMost(1.5)},
        {"`get` through a gateway ÷ on the mirror", cost, ratio(get, gatewayGet), atMost(15)},
        {"`get` through the executor", cost, ratio(get, executorGet)},
        {"A range of 100 through a gateway", cost, ratio(range, gatewayRange), atMost(3)},
        {"A range of 100 through the executor", cost, ratio(range, executorRange), atMost(3)}}});
}

const bool kAdded = addSuite(28, define);

}  // namespace
}  // namespace bench::everyday_bench
