#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <thread>
#include <type_traits>
#include <vector>

#include "derive/joins.hpp"

// A host's own codec for a built-in number, which no other test of this folder uses.
template <>
struct rangeline::KeyCodec<long long> {
  static std::string name() { return "digit"; }
  static int version() { return 1; }
  static absl::Status encode(long long digit, std::string& out) {
    out += static_cast<char>('0' + digit);
    return absl::OkStatus();
  }
  static absl::StatusOr<long long> decode(std::string_view bytes) { return bytes[0] - '0'; }
};

namespace rangeline::testing::as_of_join_test {
namespace {

constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kGreatest = std::numeric_limits<std::int64_t>::max();

static_assert(std::ranges::input_range<TickJoin> && std::movable<TickJoin>);
static_assert(!std::is_convertible_v<double, decltype(AsOfOptions<std::int64_t>::tolerance)>);
static_assert(!std::is_convertible_v<int, decltype(AsOfOptions<absl::Time>::tolerance)>);
static_assert(!std::is_convertible_v<int, decltype(AsOfOptions<std::string>::tolerance)>);

MIRROR_TEST_CASE("each trade gets its key's last quote, as in kdb's aj") {
  const TradesAndQuotes both(fixture, kByTime);
  REQUIRE_OK(both.quotes.apply({{"ibm", Tick{0, "", 100}},
                                {"msft", Tick{0, "", 99}},
                                {"msft", Tick{0, "", 101}},
                                {"ibm", Tick{2, "", 98}}}));
  REQUIRE_OK(both.trades.apply({{"msft", Tick{1}}, {"ibm", Tick{3}}, {"ge", Tick{4}}}));
  std::string text;
  for (const auto& [key, trade, quote] : both.join({}, everyKey().orderedByRange()))
    text += fmt::format("{}@{}={} ", key, trade.time, quote ? textOf(quote->price) : "none");
  CHECK(text == "msft@1=101 ibm@3=98 ge@4=none ");
  CHECK(textOf(valueOf(both.join().toVector()).front()) ==
        R"("ge": {time: 4, name: "", price: 0, volume: null}, null)");
}

MIRROR_TEST_CASE("direction, strictness and tolerance are those of pandas") {
  const TradesAndQuotes both(fixture, kByTime);
  putAt(both.quotes, "a", {1, 3, 4, 6, 11});
  putAt(both.trades, "a", {1, 5, 10});
  CHECK(rightTimesOf(both.join({Direction::kForward, true, 1})) == "none 6 11");
  CHECK(rightTimesOf(both.join({.direction = Direction::kForward})) == "1 6 11");
  CHECK(rightTimesOf(both.join({.strict = true})) == "none 4 6");
  CHECK(rightTimesOf(both.join({.tolerance = 0})) == "1 none none");
  CHECK(rightTimesOf(both.join({.tolerance = std::optional<int>()})) == "1 4 6");
  CHECK(rightTimesOf(both.join({}, everyKey().over(kByTime, 5, 5))) == "4");

  putAt(both.quotes, "b", {2, 4});
  putAt(both.trades, "b", {3});
  CHECK(rightTimesOf(both.join({.direction = Direction::kNearest}, TickQuery::withKey("b"))) ==
        "2");
}

MIRROR_TEST_CASE("no distance overflows") {
  const TradesAndQuotes both(fixture, kByTime);
  putAt(both.quotes, "a", {kLeast});
  putAt(both.trades, "a", {kGreatest});
  CHECK(rightTimesOf(both.join({.tolerance = 1})) == "none");
  CHECK(rightTimesOf(both.join({.tolerance = kGreatest})) == "none");
  CHECK(rightTimesOf(both.join({.tolerance = ~std::uint64_t{0}})) == textOf(kLeast));
  CHECK(rightTimesOf(both.join({.direction = Direction::kForward})) == "none");

  putAt(both.quotes, "a", {kGreatest});
  putAt(both.trades, "a", {kLeast, -1, 0});
  CHECK(rightTimesOf(both.join({.direction = Direction::kNearest})) ==
        fmt::format("{0} {0} {1} {1}", kLeast, kGreatest));
  CHECK(rightTimesOf(both.join({.direction = Direction::kNearest, .strict = true})) ==
        fmt::format("{1} {0} {1} {0}", kLeast, kGreatest));
}

MIRROR_TEST_CASE("an infinite time or real is beyond every finite tolerance") {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const RangeIndexProcessor byPrice("by_price", &Tick::price);
  const RangeIndexProcessor byInstant(
      "by_instant", [](const Tick& tick) { return absl::UnixEpoch() + absl::Seconds(tick.price); });
  const TradesAndQuotes both(fixture, byPrice, byInstant);
  REQUIRE_OK(both.quotes.apply({{"a", Tick{1, "", -kInfinity}}, {"a", Tick{2, "", kInfinity}}}));
  REQUIRE_OK(both.trades.apply({{"a", Tick{0, "", 5}}, {"a", Tick{0, "", kInfinity}}}));
  const auto within = [&](const auto& index, auto tolerance) {
    return rightTimesOf(asOfJoin(both.trades, everyKey(), index, both.quotes, index,
                                 {.direction = Direction::kNearest, .tolerance = tolerance}));
  };
  CHECK(within(byPrice, 1e308) == "none 2");
  CHECK(within(byPrice, -0.0) == "none 2");
  CHECK(within(byPrice, kInfinity) == "1 2");
  CHECK(within(byInstant, absl::Seconds(kGreatest)) == "none 2");
  CHECK(within(byInstant, absl::InfiniteDuration()) == "1 2");
  CHECK_ERROR(asOfJoin(both.trades, everyKey(), byPrice, both.quotes, byPrice,
                       {.tolerance = std::numeric_limits<double>::quiet_NaN()})
                  .status(),
              kInvalidArgument, "tolerance");
}

TEST_CASE("a std::chrono tolerance counts as the length that it is") {
  namespace chrono = std::chrono;
  using Tolerance = detail::Tolerance<chrono::sys_time<chrono::milliseconds>>;
  CHECK((Tolerance(chrono::seconds(2)).most == 2000));
  CHECK((Tolerance(chrono::microseconds(1999)).most == 1));
  CHECK((Tolerance(chrono::hours::max()).most == detail::RangeDistance{kGreatest} * 3'600'000));
  CHECK(!Tolerance(chrono::microseconds(-1)).most);
}

MIRROR_TEST_CASE("times whose number has a host's codec join by their order, with no distance") {
  using Time = std::chrono::duration<long long>;
  static_assert(!std::is_convertible_v<Time, decltype(AsOfOptions<Time>::tolerance)>);
  const RangeIndexProcessor byDigit("by_digit", [](const Tick& tick) { return Time(tick.time); });
  const TradesAndQuotes both(fixture, byDigit);
  putAt(both.quotes, "a", {2, 6});
  putAt(both.trades, "a", {1, 5, 9});
  CHECK(rightTimesOf(asOfJoin(both.trades, everyKey(), byDigit, both.quotes, byDigit)) ==
        "none 2 6");
}

MIRROR_TEST_CASE("a wrong join has failed before any row, and says why") {
  const TradesAndQuotes both(fixture, kByTime, kByName);
  const RangeIndexRef<Tick, std::int64_t> missing("by_day");
  const RangeIndexRef<Tick, std::string> byText("by_time");
  const auto statusWith = [&](const auto& left, const auto& right, Direction direction) {
    return asOfJoin(both.trades, everyKey(), left, both.quotes, right, {direction}).status();
  };
  CHECK_ERROR(statusWith(kByTime, missing, Direction::kBackward), kInvalidArgument,
              "\"quotes\" has no range index named \"by_day\"");
  CHECK_ERROR(statusWith(missing, kByTime, Direction::kBackward), kInvalidArgument,
              "\"trades\" has no range index named \"by_day\"");
  CHECK_ERROR(statusWith(byText, byText, Direction::kNearest), kInvalidArgument, "no distance");
  CHECK_ERROR(statusWith(kByTime, kByTime, Direction{7}), kInvalidArgument, "direction");
  CHECK_ERROR(both.join({}, everyKey().by(kByName)).status(), kInvalidArgument, "one index");
  CHECK_ERROR(both.join({}, everyKey().after("nonsense")).status(), kInvalidArgument, "token");

  TickJoin join = both.join({.tolerance = -1});
  CHECK_ERROR(join.next(), kInvalidArgument, "tolerance must be zero or more");
  CHECK(!join.pageToken());
  CHECK(join.position() == Position());
  CHECK(join.stats().chunksRead == 0);
  CHECK_THROWS_AS(join.begin(), absl::BadStatusOrAccess);
}

MIRROR_TEST_CASE("a join reads its moment, a snapshot's own, and outlives its mirrors") {
  std::optional<TradesAndQuotes> both(std::in_place, fixture, kByTime);
  putAt(both->quotes, "a", {1});
  putAt(both->trades, "a", {5});
  const Snapshot<std::string, Tick> oldQuotes = both->quotes.snapshot();
  TickJoin early = both->join();
  const Position position = both->trades.position();
  putAt(both->quotes, "a", {4});
  putAt(both->trades, "a", {6});
  CHECK(rightTimesOf(asOfJoin(both->trades, everyKey(), kByTime, oldQuotes, kByTime)) == "1 1");
  CHECK(rightTimesOf(both->join({}, everyKey().withPositionBound(both->trades.position()))) ==
        "4 4");
  CHECK(rightTimesOf(asOfJoin(both->trades, everyKey(), kByTime, both->trades, kByTime,
                              {.strict = true})) == "none 5");
  both.reset();
  CHECK(early.position() == position);
  CHECK(rightTimesOf(std::move(early)) == "1");
}

MIRROR_TEST_CASE("a join never sees half a batch") {
  const TradesAndQuotes both(fixture, kByTime);
  std::atomic<bool> isDone = false;
  std::thread writer([&] {
    for (std::int64_t time = 0; time < 300; ++time)
      Batch().put(both.trades, "a", {time}).put(both.quotes, "a", {time}).commit().IgnoreError();
    isDone = true;
  });
  // The newest trade has its quote, and no later quote.
  const TickQuery newest = everyKey().over(kByTime).withLastPerKey(1);
  int halves = 0;
  while (!isDone) {
    for (const JoinedTicks& row : both.join({Direction::kForward}, newest)) halves += !row.right;
    for (const JoinedTicks& row : both.join({Direction::kForward, true}, newest))
      halves += row.right.has_value();
  }
  writer.join();
  CHECK(halves == 0);
  CHECK(rightTimesOf(both.join({}, newest)) == "299");
}

/// Sorts keys by their last byte first.
struct Reversed {
  static std::string name() { return "reversed"; }
  static int version() { return 1; }
  static absl::Status encode(const std::string& key, std::string& out) {
    out.append(key.rbegin(), key.rend());
    return absl::OkStatus();
  }
  static absl::StatusOr<std::string> decode(std::string_view bytes) {
    return std::string(bytes.rbegin(), bytes.rend());
  }
};

TEST_CASE("the right mirror may have another store and key codec, and its error ends the join") {
  const auto store = InMemoryStore::create();
  const Ticks trades = valueOf(Ticks::open(InMemoryStore::create(), "trades", kByTime));
  const Ticks quotes = valueOf(Ticks::open(store, "quotes", kByTime, useKeyCodec(Reversed())));
  REQUIRE_OK(trades.apply({{"ab", Tick{5}}, {"ba", Tick{5}}}));
  REQUIRE_OK(quotes.apply({{"ab", Tick{1}}, {"ba", Tick{2}}}));
  CHECK(rightTimesOf(asOfJoin(trades, everyKey(), kByTime, quotes, kByTime)) == "1 2");

  TickJoin join = asOfJoin(trades, everyKey(), kByTime, quotes, kByTime);
  CHECK(valueOf(join.next())->key == "ab");
  store->close();
  CHECK_ERROR(join.next(), kFailedPrecondition, "closed");
  CHECK_ERROR(join.status(), kFailedPrecondition, "closed");
  CHECK(join.stats().rowsReturned == 1);
  CHECK(rowsOf(trades.query(everyRow().after(join.pageToken()))) == "ba@5");
}

/// Counts the values that it decodes.
struct Counting {
  static std::string name() { return "counting"; }
  static int version() { return 1; }
  static absl::Status encode(const Tick& tick, std::string& out) {
    out += textOf(tick.time);
    return absl::OkStatus();
  }
  absl::StatusOr<Tick> decode(std::string_view bytes) const {
    ++*decoded;
    return Tick{std::stoll(std::string(bytes))};
  }
  int* decoded = nullptr;
};

TEST_CASE(
    "a join seeks to sparse left rows, walks along dense ones, and decodes only its choices") {
  constexpr std::int64_t kQuotes = 8000;
  constexpr MirrorOptions kSmallChunks{.chunkRows = 8};
  constexpr std::uint64_t kChunks = kQuotes / kSmallChunks.chunkRows;
  int decoded = 0;
  const auto store = InMemoryStore::create();
  const Ticks trades = valueOf(Ticks::open(store, "trades", kByTime));
  const Ticks quotes = valueOf(
      Ticks::open(store, "quotes", kByTime, kSmallChunks, useValueCodec(Counting{&decoded})));
  std::vector<TickRecord> records;
  records.reserve(kQuotes);
  for (std::int64_t time = 0; time < kQuotes; ++time) records.push_back({"a", Tick{time}});
  REQUIRE_OK(quotes.apply(records));
  REQUIRE_OK(quotes.compact());

  const auto chunksRead = [&](Direction direction, const TickQuery& query) {
    decoded = 0;
    TickJoin join = asOfJoin(trades, query, kByTime, quotes, kByTime, {direction});
    int rows = 0;
    for (const JoinedTicks& row : join) rows += row.right->time == row.left.time;
    CHECK(rows == valueOf(trades.count(everyRow())));
    CHECK(decoded == rows);
    return join.stats().chunksRead;
  };
  for (std::int64_t time = 100; time < kQuotes; time += 500) putAt(trades, "a", {time});
  for (const Direction direction : {Direction::kBackward, Direction::kForward}) {
    CHECK(chunksRead(direction, everyKey()) < kChunks / 3);
    CHECK(chunksRead(direction, everyKey().withDescendingRange()) < kChunks / 3);
  }
  for (std::int64_t time = 1; time < kQuotes; time += 20) putAt(trades, "a", {time});
  CHECK(chunksRead(Direction::kBackward, everyKey()) <= kChunks + 2);
}

TEST_CASE("more keys than keep their place, and long rows, may take turns") {
  constexpr int kKeys = 2200;
  const auto store = InMemoryStore::create();
  const Ticks ticks = valueOf(Ticks::open(store, "ticks", kByTime));
  std::vector<TickRecord> records;
  records.reserve(3 * kKeys);
  for (int n = 0; n < 3 * kKeys; ++n)
    records.push_back({textOf(n % kKeys), Tick{n, std::string(n % 100 == 0 ? 2000 : 1, 'x')}});
  REQUIRE_OK(ticks.apply(records));
  int right = 0;
  for (const auto& [key, tick, before] :
       asOfJoin(ticks, everyKey().orderedByRange(), kByTime, ticks, kByTime, {.strict = true}))
    right += tick.time < kKeys ? !before : before == records[tick.time - kKeys].value;
  CHECK(right == 3 * kKeys);
}

}  // namespace
}  // namespace rangeline::testing::as_of_join_test
