// `transact`, and writes with an origin.

#include <doctest/doctest.h>

#include <cstdint>
#include <memory>
#include <rangeline/rangeline.hpp>
#include <stdexcept>
#include <thread>
#include <vector>

#include "derive/folds.hpp"
#include "mirror/ticks.hpp"
#include "support/failing_store.hpp"

namespace rangeline::testing::transaction_test {
namespace {

using Counts = Mirror<int, int>;

struct Shop {
  explicit Shop(const std::shared_ptr<Store>& store, const MirrorOptions& options = {})
      : stock(valueOf(Counts::open(store, "stock", options))),
        orders(valueOf(Counts::open(store, "orders", options))) {}

  absl::Status sell(Transaction& t, int id) const {
    const int left = t.get(stock, 1).value().value_or(0);
    t.put(orders, id, 1);
    if (left == 0) return absl::AbortedError("sold out");
    t.put(stock, 1, left - 1);
    return absl::OkStatus();
  }

  std::uint64_t sold() const { return valueOf(orders.count(RangeQuery<int, int>::withNoBounds())); }

  Counts stock;
  Counts orders;
};

MIRROR_TEST_CASE("two threads that name their mirrors in opposite orders sell the stock once") {
  const Shop shop(fixture.store(), fixture.options());
  REQUIRE_OK(shop.stock.put(1, 150));
  const auto seller = [&](int first, const Counts& a, const Counts& b) {
    for (int id = first; id < first + 100; ++id)
      transact([&](Transaction& t) { return shop.sell(t, id); }, a, b).IgnoreError();
  };
  std::thread other(seller, 0, shop.stock, shop.orders);
  seller(100, shop.orders, shop.stock);
  other.join();
  CHECK(shop.sold() == 150);
  CHECK(valueOf(shop.stock.get(1)) == 0);
}

MIRROR_TEST_CASE("a transaction reads its own writes, which nobody else does") {
  const Shop shop(fixture.store(), fixture.options());
  const auto change = [&](Transaction& t) {
    t.put(shop.stock, 1, 5).put(shop.stock, 2, 6).erase(shop.stock, 2);
    CHECK(valueOf(t.get(shop.stock, 1)) == 5);
    CHECK(!valueOf(t.get(shop.stock, 2)));
    CHECK(!valueOf(t.get(shop.stock, std::int64_t{1} << 40)));
    CHECK(!valueOf(shop.stock.contains(1)));
    CHECK_ERROR(shop.orders.put(1, 1), kFailedPrecondition, "cannot write");
    return absl::OkStatus();
  };
  REQUIRE_OK(transact(change, shop.stock, shop.stock));
  CHECK(valueOf(shop.stock.contains(1)));
}

MIRROR_TEST_CASE("admit skips each message that has been applied, also within its batch") {
  const Shop shop(fixture.store(), fixture.options());
  REQUIRE_OK(shop.stock.put(1, 10, Origin{"t", 0, 1}));
  auto changes = valueOf(subscribe(shop.orders, RangeQuery<int, int>::withNoBounds()));
  const auto consume = [&](const std::vector<int>& offsets) {
    const auto change = [&](Transaction& t) {
      for (const int offset : offsets) {
        if (t.admit({"t", 0, offset})) RANGELINE_DETAIL_TRY(shop.sell(t, offset));
      }
      return absl::OkStatus();
    };
    return transact(change, shop.stock, shop.orders);
  };
  REQUIRE_OK(consume({1, 2, 2, 1, 3}));
  REQUIRE_OK(consume({2, 3, 4}));
  // The stock had passed the first message, which only the orders lacked.
  CHECK(valueOf(shop.stock.get(1)) == 7);
  CHECK(valueOf(shop.orders.contains(1)));
  CHECK(shop.stock.position().offset("t", 0) == 4);
  CHECK(valueOf(changes.poll())->origin == Origin{"t", 0, 1});
  CHECK_ERROR(consume({5, -1}), kInvalidArgument, "offset -1");
  REQUIRE_OK(shop.stock.erase(1, Origin{"t", 0, 4}));
  REQUIRE_OK(transact(
      [&](Transaction& t) {
        CHECK(!t.admit({"t", 0, 4}));
        t.put(shop.stock, 1, 77);
        return absl::OkStatus();
      },
      shop.stock));
  CHECK(valueOf(shop.stock.get(1)) == 7);
}

TEST_CASE("a transaction that fails in any way leaves no trace") {
  const auto store = std::make_shared<FailingStore>(InMemoryStore::create());
  const Shop shop(store);
  const SecondaryIndexProcessor fussy(
      "fussy", [](const int& n) { return n < 0 ? throw std::runtime_error("negative") : n; });
  const Counts checked = valueOf(Counts::open(store, "checked", fussy));
  const auto after = [&](const auto& more) {
    const auto change = [&](Transaction& t) {
      CHECK(t.admit({"t", 0, 0}));
      more(t.put(shop.orders, 1, 1));
      return absl::OkStatus();
    };
    return transact(change, shop.orders, checked);
  };
  CHECK_ERROR(after([&](Transaction& t) { t.put(shop.stock, 1, 1); }), kInvalidArgument,
              "\"stock\" is not in the transaction");
  CHECK_ERROR(after([&](Transaction& t) { t.get(shop.stock, 1).IgnoreError(); }), kInvalidArgument,
              "not in");
  CHECK_ERROR(after([&](Transaction& t) { t.put(checked, std::int64_t{1} << 40, 1); }),
              kInvalidArgument, "does not fit");
  CHECK_THROWS_AS(after([&](Transaction& t) { t.put(checked, 1, -1); }).IgnoreError(),
                  std::runtime_error);
  const auto swallow = [&](Transaction& t) { CHECK_THROWS(t.put(checked, 1, -1)); };
  CHECK_ERROR(after(swallow), kAborted, "exception");
  const Counts elsewhere = valueOf(Counts::open(InMemoryStore::create(), "elsewhere"));
  CHECK_ERROR(transact([](Transaction&) { return absl::OkStatus(); }, checked, elsewhere),
              kInvalidArgument, "different stores");
  store->failWrite(1);
  CHECK(!after([](Transaction&) {}).ok());
  CHECK(shop.sold() == 0);
  CHECK(shop.orders.position() == Position());
}

TEST_CASE("a Transaction that was kept refuses all use") {
  const Shop shop(InMemoryStore::create());
  Transaction* kept = nullptr;
  const auto keep = [&](Transaction& t) {
    if (kept != nullptr) return kept->get(shop.stock, 1).status();
    kept = &t;
    std::thread([&] { CHECK_ERROR(t.get(shop.stock, 1), kFailedPrecondition, "thread"); }).join();
    return absl::OkStatus();
  };
  REQUIRE_OK(transact(keep, shop.stock));
  CHECK_ERROR(transact(keep, shop.stock), kFailedPrecondition, "within its call");
  CHECK_THROWS(kept->put(shop.stock, 1, 1));
}

MIRROR_TEST_CASE("a transaction sees the totals that its writes have changed") {
  const auto groups = valueOf(GroupCounts::open(fixture.store(), "groups"));
  const Ticks ticks = openTicks(fixture, countByName(groups));
  const auto change = [&](Transaction& t) {
    t.put(ticks, "a", {1, "x"}).put(ticks, "b", {2, "x"});
    CHECK(valueOf(t.get(groups, "x")) == 2);
    t.erase(ticks, "a");
    return absl::OkStatus();
  };
  REQUIRE_OK(transact(change, groups, ticks));
  CHECK(groupsOf(groups) == "x=1");
}

}  // namespace
}  // namespace rangeline::testing::transaction_test
