#include <absl/numeric/int128.h>
#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "mirror/ticks.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/engine/catalog/widened_range_value.hpp"
#include "rangeline/gateway/tiers.hpp"
#include "store/contents.hpp"
#include "support/failing_store.hpp"

namespace rangeline::testing::wider_fields_test {
namespace {

struct Spot {
  std::int16_t x = 0;
  std::string town;
};
RANGELINE_FIELDS(Spot, x, town);

struct Leg {
  std::uint32_t miles = 0;
};
RANGELINE_FIELDS(Leg, miles);

struct Trip {
  std::int64_t time = 0;
  std::int32_t fare = 0;
  std::uint32_t seats = 0;
  float tip = 0;
  double rating = 0;
  std::int64_t debt = 0;
  Spot from;
  std::vector<Leg> legs;
  std::optional<Leg> detour;
  std::variant<std::int8_t, std::string> payer;
};
RANGELINE_FIELDS(Trip, time, fare, seats, tip, rating, debt, from, legs, detour, payer);

struct WideLeg {
  std::string road = "unknown";
  std::int64_t miles = 0;
  std::optional<double> toll = 1.5;
};
RANGELINE_FIELDS(WideLeg, road, miles, toll);

/// `Trip` with every field but `time` widened.
struct WideTrip {
  std::int64_t time = 0;
  std::int64_t fare = 0;
  std::int64_t seats = 0;
  double tip = 0;
  std::optional<double> rating;
  absl::int128 debt = 0;
  std::optional<Spot> from;
  std::vector<WideLeg> legs;
  std::optional<WideLeg> detour;
  std::variant<int, std::string, WideLeg> payer;
};
RANGELINE_FIELDS(WideTrip, time, fare, seats, tip, rating, debt, from, legs, detour, payer);

/// `Trip` without most of its fields.
struct BareTrip {
  std::int64_t time = 0;
};
RANGELINE_FIELDS(BareTrip, time);

using WideTrips = Mirror<int, WideTrip>;
using Query = RangeQuery<int, WideTrip>;

template <class V>
const RangeIndexProcessor<V, std::int64_t> kTimes("by_time", &V::time);

template <class V, class... Parts>
absl::StatusOr<Mirror<int, V>> openTrips(const MirrorFixture& fixture, const Parts&... parts) {
  return Mirror<int, V>::open(fixture.store(), "trips", fixture.options(), kTimes<V>, Changelog(),
                              parts...);
}

Trip tripAt(int n) {
  Trip trip{2 * n,
            n % 7 == 0 ? std::numeric_limits<std::int32_t>::min() : n - 50,
            n % 5 == 0 ? std::numeric_limits<std::uint32_t>::max() : static_cast<std::uint32_t>(n),
            static_cast<float>(n) / 8,
            n / 4.0,
            (n - 100) * std::int64_t{1'000'000'007},
            {static_cast<std::int16_t>(-n), fmt::format("town{}", n % 3)}};
  for (int leg = 0; leg < n % 4; ++leg) trip.legs.push_back({trip.seats - leg});
  if (n % 2 == 0) trip.detour = Leg{trip.seats};
  trip.payer = static_cast<std::int8_t>(-n % 100);
  if (n % 3 == 0) trip.payer = "firm";
  return trip;
}

WideTrip widened(const Trip& trip) {
  WideTrip wide{trip.time, trip.fare, trip.seats, trip.tip, trip.rating, trip.debt, trip.from};
  for (const Leg& leg : trip.legs) wide.legs.push_back({.miles = leg.miles});
  if (trip.detour) wide.detour = WideLeg{.miles = trip.detour->miles};
  std::visit([&](const auto& payer) { wide.payer = payer; }, trip.payer);
  return wide;
}

/// A trip that no `Trip` holds.
WideTrip wideTripAt(int n) {
  return {2 * n + 1,
          std::int64_t{n} << 33,
          -n,
          0.5 + n,
          {},
          absl::Int128Max(),
          {},
          {{"A1", -n, {}}},
          WideLeg{"M4"},
          WideLeg{"toll road"}};
}

/// Writes a large batch, which the journal packs, and then single records. Key 0 has whole pages.
template <class V>
void writeTrips(const Mirror<int, V>& trips, V (*at)(int)) {
  std::vector<Record<int, V>> records(400);
  for (int n = 0; n < 400; ++n) records[n] = {n % 4 == 3 ? n % 40 : 0, at(n)};
  REQUIRE_OK(trips.apply(records));
  for (int n = 400; n < 405; ++n) REQUIRE_OK(trips.put(n % 2, at(n)));
}

/// A mirror that has had the wide type from the start, with the rows of `tripAt`.
WideTrips reference() {
  WideTrips trips =
      valueOf(WideTrips::open(InMemoryStore::create(), "trips", kTimes<WideTrip>, Changelog()));
  writeTrips<WideTrip>(trips, [](int n) { return widened(tripAt(n)); });
  return trips;
}

template <class V>
std::string entriesOf(Cursor<int, V>&& cursor) {
  return joined(cursor, [](int key, const V& value) { return textOf(Entry<int, V>{key, value}); });
}

std::string answersOf(const WideTrips& trips) {
  const Query history = Query::withNoBounds().over(kTimes<WideTrip>);
  std::string text =
      entriesOf(trips.query(Query::withNoBounds())) + entriesOf(trips.query(history));
  const auto addTotals = [&](const auto& summary) {
    text += fmt::format("\n{} {} {} {}", summary.count(), summary.sum(),
                        detail::show(summary.min()), detail::show(summary.max()));
  };
  for (const Query& query : std::vector<Query>{
           history, history.where(field(&WideTrip::fare) < 0),
           history.where(field(&WideTrip::seats) > std::numeric_limits<int>::max()),
           history.where(field(&WideTrip::seats) < 3 || field(&WideTrip::tip) >= 40),
           history.where(field(&WideTrip::rating) >= 70), history.where(field(&WideTrip::debt) < 0),
           history.where(field(&WideTrip::from).isSet())}) {
    REQUIRE(valueOf(trips.count(query)) > 0);
    for (const auto member : {&WideTrip::fare, &WideTrip::seats})
      addTotals(valueOf(trips.aggregate(query, member)));
    addTotals(valueOf(trips.aggregate(query, &WideTrip::tip)));
    addTotals(valueOf(trips.aggregate(query, &WideTrip::rating)));
  }
  auto changes = valueOf(subscribe(trips, Query::withNoBounds(), {.start = Start::oldest()}));
  while (const auto change = valueOf(changes.poll())) text += "\n" + textOf(*change);
  return text;
}

std::uint64_t formatOf(const Store& store) {
  return valueOf(detail::CatalogHeader::read(*store.snapshot())).format;
}

MIRROR_TEST_CASE("a widened mirror answers as one that was always wide") {
  {
    const auto trips = valueOf(openTrips<Trip>(fixture));
    writeTrips(trips, tripAt);
  }
  fixture.reopen();
  const WideTrips expected = reference();
  const auto check = [&](const WideTrips& trips) {
    CHECK(answersOf(trips) == answersOf(expected));
    CHECK_OK(trips.verify());
  };
  {
    const WideTrips trips = valueOf(openTrips<WideTrip>(fixture));
    check(trips);
    // These fall between the older rows, in the tail and then in the same pages.
    for (const WideTrips& each : {trips, expected}) {
      CHECK(valueOf(each.retract(0, widened(tripAt(201)), kTimes<WideTrip>)));
      writeTrips(each, wideTripAt);
    }
    check(trips);
  }
  fixture.reopen();
  const WideTrips trips = valueOf(openTrips<WideTrip>(fixture));
  check(trips);
  REQUIRE_OK(trips.compact());
  check(trips);
}

MIRROR_TEST_CASE("the narrower program is refused, also while the field lies dormant") {
  writeTrips(valueOf(openTrips<Trip>(fixture)), tripAt);
  REQUIRE_OK(openTrips<BareTrip>(fixture));
  const std::string expected = answersOf(reference());
  CHECK(answersOf(valueOf(openTrips<WideTrip>(fixture))) == expected);
  for (int round = 0; round < 2; ++round) {
    const Contents before = valueOf(contentsOf(*fixture.store()));
    CHECK_ERROR(openTrips<Trip>(fixture), kFailedPrecondition,
                "field \"fare\" is stored as int64, not int32");
    CHECK(valueOf(contentsOf(*fixture.store())) == before);
    REQUIRE_OK(valueOf(openTrips<BareTrip>(fixture)).compact());
  }
  CHECK(answersOf(valueOf(openTrips<WideTrip>(fixture))) == expected);
}

TEST_CASE("a widening that fails at any write leaves the mirror as it was, or widened") {
  const std::string expected = answersOf(reference());
  const auto open = []<class V>(const std::shared_ptr<Store>& store, const V& /*trip*/) {
    return Mirror<int, V>::open(store, "trips", kTimes<V>, Changelog());
  };
  for (std::uint64_t nth = 1;; ++nth) {
    const std::shared_ptr<Store> store = InMemoryStore::create();
    writeTrips(valueOf(open(store, Trip())), tripAt);
    const auto failing = std::make_shared<FailingStore>(store);
    failing->failWrite(nth);
    if (open(failing, WideTrip()).ok()) {
      CHECK(nth > 2);
      break;
    }
    CHECK_OK(valueOf(open(store, Trip())).verify());
    CHECK(answersOf(valueOf(open(store, WideTrip()))) == expected);
  }
}

template <class T>
struct Box {
  T item{};
};
template <class T>
constexpr auto rangelineFields(std::type_identity<Box<T>> /*type*/) {
  return std::tuple{detail::declareField("item", &Box<T>::item)};
}

template <class V, class... Parts>
absl::StatusOr<Mirror<int, V>> openBoxes(const std::shared_ptr<Store>& store,
                                         const Parts&... parts) {
  return Mirror<int, V>::open(store, "boxes", parts...);
}

TEST_CASE("a field that an index reads is widened only with that index") {
  using Narrow = Box<std::uint32_t>;
  using Wide = Box<std::optional<std::uint32_t>>;
  const std::shared_ptr<Store> store = InMemoryStore::create();
  REQUIRE_OK(valueOf(openBoxes<Narrow>(store, RangeIndexProcessor("items", &Narrow::item)))
                 .apply({{1, Narrow{9}}, {1, Narrow{4}}}));
  const RangeIndexProcessor items("items", &Wide::item);
  CHECK_ERROR(openBoxes<Wide>(store, items), kFailedPrecondition,
              R"(index "items" reads field "item", which is now wider)");
  CHECK(formatOf(*store) == 1);
  const Migration rebuild = Migration().dropIndex("items").fillFromHistory("items", "items");
  for (int opening = 0; opening < 2; ++opening) {
    const auto boxes = valueOf(openBoxes<Wide>(store, items, rebuild));
    CHECK(entriesOf(boxes.query(RangeQuery<int, Wide>::withKey(1).over(items))) ==
          "1: {item: 4} 1: {item: 9}");
    CHECK_OK(boxes.verify());
  }
  CHECK(formatOf(*store) == detail::kPageFormat);

  const std::shared_ptr<Store> ranked = InMemoryStore::create();
  REQUIRE_OK(openBoxes<Narrow>(ranked, PointIndexProcessor<Narrow>().withLatestBy(&Narrow::item)));
  CHECK_ERROR(openBoxes<Wide>(ranked, PointIndexProcessor<Wide>().withLatestBy(&Wide::item)),
              kFailedPrecondition, "the point index reads it");
}

TEST_CASE("a range value keeps its place in a wider type") {
  const auto check = []<class N, class W>(const N& narrow, const W& wide) {
    std::string from;
    std::string to;
    REQUIRE_OK(KeyCodec<N>::encode(narrow, from));
    REQUIRE_OK(KeyCodec<W>::encode(wide, to));
    const std::string narrower = detail::typeName<KeyCodec, N>();
    const std::string wider = detail::typeName<KeyCodec, W>();
    CHECK(detail::widenedRangeValue(detail::canonicalEdge(from), narrower, wider) == to);
    CHECK(detail::widenedRangeValue(to, wider, narrower) == std::nullopt);
  };
  check(-256, std::int64_t{-256});
  check(std::uint8_t{200}, std::int16_t{200});
  check(4'000'000'000U, std::uint64_t{4'000'000'000});
  check(std::int64_t{-7}, absl::int128(-7));
  check(-2.5F, -2.5);
  check(std::chrono::duration<int>(5), std::chrono::seconds(5));
}

TEST_CASE("a trimmed index keeps its cutoff and its rows in force when its field is widened") {
  using Narrow = Box<std::int32_t>;
  using Wide = Box<std::int64_t>;
  const std::shared_ptr<Store> store = InMemoryStore::create();
  {
    const RangeIndexProcessor items("items", &Narrow::item);
    const auto boxes = valueOf(openBoxes<Narrow>(store, items));
    REQUIRE_OK(boxes.apply({{1, Narrow{1}}, {1, Narrow{4}}, {1, Narrow{300}}}));
    REQUIRE_OK(boxes.trim(items, 256));
  }
  const RangeIndexProcessor items("items", &Wide::item);
  const auto boxes = valueOf(openBoxes<Wide>(
      store, items, Migration().dropIndex("items").fillFromHistory("items", "items")));
  const auto key = RangeQuery<int, Wide>::withKey(1);
  CHECK(entriesOf(boxes.query(key.over(items))) == "1: {item: 300}");
  CHECK(entriesOf(boxes.query(key.asOf(items, 256))) == "1: {item: 4}");
  CHECK(absl::IsOutOfRange(boxes.query(key.asOf(items, 255)).toVector().status()));
  CHECK_OK(boxes.verify());
}

template <class T, class... Parts>
absl::StatusOr<Tiers<int, Box<T>, T>> openBoxTiers(const std::shared_ptr<Store>& store,
                                                   const Parts&... parts) {
  using Boxes = Mirror<int, Box<T>>;
  const RangeIndexProcessor items("items", &Box<T>::item);
  RANGELINE_DETAIL_ASSIGN(const Boxes recent, Boxes::open(store, "recent", items, parts...));
  RANGELINE_DETAIL_ASSIGN(const Boxes past, Boxes::open(store, "past", items, parts...));
  return Tiers<int, Box<T>, T>::open(recent, past, items);
}

TEST_CASE("tiers keep their boundary when its field is widened") {
  using Narrow = Box<std::int32_t>;
  const Migration rebuild = Migration().dropIndex("items").fillFromHistory("items", "items");
  const std::shared_ptr<Store> store = InMemoryStore::create();
  {
    const auto tiers = valueOf(openBoxTiers<std::int32_t>(store));
    REQUIRE_OK(tiers.realTime().apply({{1, Narrow{4}}, {1, Narrow{15}}, {1, Narrow{30}}}));
    REQUIRE(valueOf(tiers.rollOver(10)) == 1);
  }
  const auto tiers = valueOf(openBoxTiers<std::int64_t>(store, rebuild));
  CHECK(tiers.boundary() == 10);
  CHECK(valueOf(tiers.rollOver(20)) == 1);

  const std::shared_ptr<Store> pairs = InMemoryStore::create();
  REQUIRE_OK(valueOf(openBoxTiers<std::pair<int, int>>(pairs)).rollOver({1, 2}));
  CHECK_ERROR((openBoxTiers<std::pair<std::int64_t, int>>(pairs, rebuild)), kFailedPrecondition,
              "the boundary of its tiers");
}

MIRROR_TEST_CASE("a widening that keeps the bytes needs no new layout") {
  using Narrow = Box<std::uint32_t>;
  using Wide = Box<std::uint64_t>;
  const auto byCallable = [](auto box) {
    return RangeIndexProcessor("all", [](const decltype(box)&) { return 0; });
  };
  {
    const auto boxes =
        valueOf(openBoxes<Narrow>(fixture.store(), byCallable(Narrow()), fixture.options()));
    for (int n = 0; n < 300; ++n)
      REQUIRE_OK(boxes.put(1, {std::numeric_limits<std::uint32_t>::max()}));
  }
  const auto index = byCallable(Wide());
  const auto boxes = valueOf(openBoxes<Wide>(fixture.store(), index, fixture.options()));
  REQUIRE_OK(boxes.put(1, {std::uint64_t{1} << 40}));
  CHECK(
      valueOf(boxes.aggregate(RangeQuery<int, Wide>::withKey(1).over(index), &Wide::item)).sum() ==
      300 * std::uint64_t{std::numeric_limits<std::uint32_t>::max()} + (std::uint64_t{1} << 40));
  CHECK_OK(boxes.verify());
  CHECK(valueOf(detail::readSchema(*fixture.store()->snapshot(), "boxes"))->layouts.size() == 1);
}

TEST_CASE("only a widening that changes the bytes raises the format") {
  const std::shared_ptr<Store> store = InMemoryStore::create();
  REQUIRE_OK(openBoxes<Box<std::uint32_t>>(store));
  REQUIRE_OK(openBoxes<Box<std::uint64_t>>(store));
  CHECK(formatOf(*store) == 1);
  REQUIRE_OK(openBoxes<Box<std::optional<std::uint64_t>>>(store));
  CHECK(formatOf(*store) == detail::kWideningFormat);
}

}  // namespace
}  // namespace rangeline::testing::wider_fields_test
