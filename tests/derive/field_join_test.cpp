// Joins whose right key is taken from the left row.

#include <doctest/doctest.h>

#include <cstdint>
#include <optional>
#include <random>
#include <rangeline/rangeline.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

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

MIRROR_TEST_CASE("a join of left values with strings gives the rows of its query, in order") {
  const Ticks rates = openTicks(fixture, kByTime);
  const Orders orders =
      valueOf(Orders::open(fixture.store(), "orders", fixture.options(), kByTime));
  for (int n = 0; n < 200; ++n) {
    REQUIRE_OK(rates.put(textOf(n % 7), {n, "rate"}));
    REQUIRE_OK(orders.put(n < 50 ? 0 : n, {n, textOf(n % 9)}));
  }
  const Query all = Query::withNoBounds();
  const auto mostRows = [](int /*id*/, const Tick& tick) { return tick.time % 30 != 0; };
  for (const Query& query :
       {all, Query(all.withDescendingKeys()), Query(all.where(mostRows)), Query(all.over(kByTime)),
        Query(all.over(kByTime).withDescendingRange())}) {
    auto rows = join(orders, query, rates, on(&Tick::name));
    for (const auto& [id, order] : valueOf(orders.query(query).toVector())) {
      const auto* row = valueOf(rows.next());
      REQUIRE(row != nullptr);
      CHECK((row->key == id && row->left == order && row->right == valueOf(rates.get(order.name))));
    }
    CHECK(valueOf(rows.next()) == nullptr);
  }
}

using Numbers = Mirror<int, int>;
using NumberQuery = RangeQuery<int, int>;

MIRROR_TEST_CASE("a join agrees with get, whether the right rows are new, cached or only stored") {
  std::mt19937_64 random(1);
  const auto anyKey = [&] { return static_cast<int>(random() % 900) - 300; };
  const auto open = [&](const char* name) {
    return valueOf(Numbers::open(fixture.store(), name, fixture.options()));
  };
  const auto check = [](const Numbers& left, const Numbers& right) {
    const auto unlessTens = [](int key) {
      return key % 10 == 0 ? std::nullopt : std::optional(key);
    };
    const auto rows =
        valueOf(join(left, NumberQuery::withNoBounds(), right, on(unlessTens)).toVector());
    CHECK(rows.size() == 1000);
    for (const auto& [id, key, found] : rows)
      REQUIRE(found == (key % 10 == 0 ? std::nullopt : valueOf(right.get(key))));
  };
  {
    const Numbers left = open("left");
    const Numbers right = open("right");
    for (int n = 0; n < 1000; ++n) REQUIRE_OK(left.put(n, anyKey()));
    for (int n = 0; n < 600; ++n) REQUIRE_OK(right.put(anyKey() / 2, n));
    check(left, right);
    REQUIRE_OK(right.compact());
    check(left, right);
    for (int n = 0; n < 60; ++n)
      REQUIRE_OK(n % 2 == 0 ? right.put(anyKey(), n) : right.erase(anyKey()));
    check(left, right);
  }
  fixture.reopen();
  check(open("left"), open("right"));
}

/// Throws at every `period`th call.
struct Flaky {
  void operator()() const {
    if (++*calls % period == 0) throw std::runtime_error("flaky");
  }
  int* calls = nullptr;
  int period = 1;
};

struct FlakyCodec {
  static std::string name() { return "flaky"; }
  static int version() { return 1; }
  static absl::Status encode(int number, std::string& out) {
    out += textOf(number);
    return absl::OkStatus();
  }
  absl::StatusOr<int> decode(std::string_view bytes) const {
    flaky();
    return std::stoi(std::string(bytes));
  }
  Flaky flaky;
};

/// The right value of each left key, read on after every exception.
template <class Rows>
std::vector<int> readThroughExceptions(Rows rows) {
  std::vector<int> found;
  int thrown = 0;
  for (bool isDone = false; !isDone;) {
    try {
      const auto* row = valueOf(rows.next());
      isDone = row == nullptr;
      if (isDone) continue;
      REQUIRE(row->key == static_cast<int>(found.size()));
      found.push_back(row->right.value_or(-1));
    } catch (const std::runtime_error&) {
      ++thrown;
    }
  }
  CHECK(thrown > 0);
  return found;
}

TEST_CASE("a join stays at its row when the projection or the right codec throws") {
  int decoded = 0;
  int projected = 0;
  const RangeIndexProcessor<int, int> byTime("by_time", [](int /*number*/) { return 0; });
  const auto store = InMemoryStore::create();
  const Numbers left = valueOf(Numbers::open(store, "left", byTime));
  const Numbers right =
      valueOf(Numbers::open(store, "right", byTime, useValueCodec(FlakyCodec{{&decoded, 3}})));
  std::vector<int> expected;
  for (int n = 0; n < 100; ++n) {
    REQUIRE_OK(left.put(n, n));
    if (n % 7 != 0) REQUIRE_OK(right.put(n, 2 * n));
    expected.push_back(n % 7 != 0 ? 2 * n : -1);
  }
  const auto same = [flaky = Flaky{&projected, 5}](int number) {
    flaky();
    return number;
  };
  const NumberQuery all = NumberQuery::withNoBounds();
  CHECK(readThroughExceptions(join(left, all, right, on(same))) == expected);
  CHECK(readThroughExceptions(asOfJoin(left, all, byTime, right, byTime, on(same))) == expected);
  CHECK(readThroughExceptions(asOfJoin(left, all, byTime, right, byTime)) == expected);
}

MIRROR_TEST_CASE("a join gives every row before one that always throws, also after a move") {
  const Numbers left = valueOf(Numbers::open(fixture.store(), "left", fixture.options()));
  const auto right =
      valueOf(Mirror<std::string, std::string>::open(fixture.store(), "right", fixture.options()));
  const auto textFor = [](int n) { return std::string(n % 4 == 0 ? 20'000 : n, 'x'); };
  for (int n = 0; n < 40; ++n) {
    REQUIRE_OK(left.put(n, n));
    REQUIRE_OK(right.put(textOf(n), textFor(n)));
  }
  REQUIRE_OK(right.compact());
  const auto unlessTwenty = [](int n) {
    if (n == 20) throw std::runtime_error("twenty");
    return textOf(n);
  };
  auto first = join(left, NumberQuery::withNoBounds(), right, on(unlessTwenty));
  CHECK(valueOf(first.next())->right == textFor(0));
  auto rows = std::move(first);
  for (int n = 1; n < 20; ++n) CHECK(valueOf(rows.next())->right == textFor(n));
  for (int attempt = 0; attempt < 2; ++attempt)
    CHECK_THROWS_AS(static_cast<void>(rows.next()), std::runtime_error);
  CHECK(
      valueOf(left.query(NumberQuery::withNoBounds().after(rows.pageToken())).toVector())[0].key ==
      20);
}

struct CodecThatThrowsAtTwenty : FlakyCodec {
  static absl::StatusOr<int> decode(std::string_view bytes) {
    if (bytes == "20") throw std::runtime_error("twenty");
    return std::stoi(std::string(bytes));
  }
};

TEST_CASE("a join that decodes left rows ahead gives every row before one whose codec throws") {
  const auto store = InMemoryStore::create();
  const Numbers left =
      valueOf(Numbers::open(store, "left", useValueCodec(CodecThatThrowsAtTwenty())));
  const Numbers right = valueOf(Numbers::open(store, "right"));
  for (int n = 0; n < 40; ++n) {
    REQUIRE_OK(left.put(n, n));
    REQUIRE_OK(right.put(n, 2 * n));
  }
  auto rows = join(left, NumberQuery::withNoBounds(), right, on([](int n) { return n; }));
  for (int n = 0; n < 20; ++n) CHECK(valueOf(rows.next())->right == 2 * n);
  for (int attempt = 0; attempt < 2; ++attempt)
    CHECK_THROWS_AS(static_cast<void>(rows.next()), std::runtime_error);
}

TEST_CASE("a join counts one cache hit for each right row, however large its page") {
  for (const std::size_t bytes : {10, 20'000}) {
    CAPTURE(bytes);
    const std::shared_ptr<Store> store = InMemoryStore::create();
    const Numbers left = valueOf(Numbers::open(store, "left"));
    const auto right = valueOf(Mirror<std::string, std::string>::open(store, "right"));
    for (int n = 0; n < 40; ++n) {
      REQUIRE_OK(left.put(n, n));
      REQUIRE_OK(right.put(textOf(n), std::string(bytes, 'x')));
    }
    REQUIRE_OK(right.compact());
    const auto hitsAfterJoin = [&] {
      const auto text = [](int n) { return textOf(n); };
      CHECK(valueOf(join(left, NumberQuery::withNoBounds(), right, on(text)).toVector()).size() ==
            40);
      return right.metrics().cacheHits;
    };
    const std::uint64_t warm = hitsAfterJoin();
    CHECK(hitsAfterJoin() == warm + 40);
  }
}

}  // namespace
}  // namespace rangeline::testing::field_join_test
