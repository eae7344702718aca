#include <cctype>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "mirror/ticks.hpp"

namespace rangeline::testing::query_test {
namespace {

using IdQuery = RangeQuery<int, Tick>;
using std::nullopt;

Mirror<int, Tick> openIds(const MirrorFixture& fixture, const std::vector<int>& ids) {
  auto ticks = openTicks<int>(fixture, kByTime);
  for (const int id : ids) putAt(ticks, id, {0});
  return ticks;
}

/// A@1 A@3 A@5, B@2 B@3, C@9.
Ticks openThreeHistories(const MirrorFixture& fixture) {
  Ticks ticks = openTicks(fixture, kByTime);
  putAt(ticks, "B", {3, 2});
  putAt(ticks, "A", {5, 1, 3});
  putAt(ticks, "C", {9});
  return ticks;
}

MIRROR_TEST_CASE("a null bound is unbounded, and crossed bounds select nothing") {
  const auto ticks = openIds(fixture, {0, 1, 2});
  CHECK(keysOf(ticks.query(IdQuery::withRange(nullopt, 1))) == "0 1");
  CHECK(keysOf(ticks.query(IdQuery::withRange(1, nullptr))) == "1 2");
  CHECK(keysOf(ticks.query(IdQuery::withRange(nullopt, exclusive(nullopt)))) == "0 1 2");
  CHECK(keysOf(ticks.query(IdQuery::withRange(2, 1))) == "");
  CHECK(keysOf(ticks.query(IdQuery::withUpperBound(std::int64_t{1} << 32))) == "0 1 2");
  CHECK(keysOf(ticks.query(IdQuery::withKeys({2, 7, 0, 2}))) == "0 2");
}

MIRROR_TEST_CASE("negative keys come before positive ones") {
  const auto ticks = openIds(fixture, {2, 1, 0, -1, -2});
  CHECK(keysOf(ticks.query(IdQuery::withRange(-1, 1))) == "-1 0 1");
  CHECK(keysOf(ticks.query(IdQuery::withRange(exclusive(-2), exclusive(1)))) == "-1 0");
}

MIRROR_TEST_CASE("a descending query starts at the last key within its bounds") {
  const auto ticks = openIds(fixture, {10, 20, 30});
  CHECK(keysOf(ticks.query(IdQuery::withRange(10, 25).withDescendingKeys())) == "20 10");
  CHECK(keysOf(ticks.query(IdQuery::withRange(10, 99).withDescendingKeys())) == "30 20 10");
}

MIRROR_TEST_CASE("a prefix may end in the greatest byte, and the empty key is ordinary") {
  const Ticks ticks = openTicks(fixture);
  for (const char* key : {"", "\x01\xff", "\x01\xff\x05", "\x02", "\xff", "\xff\x01"})
    putAt(ticks, key, {0});
  CHECK(rowsOf(ticks.query(TickQuery::withPrefix("\x01\xff"))) == "\x01\xff@0 \x01\xff\x05@0");
  CHECK(rowsOf(ticks.query(TickQuery::withPrefix("\xff"))) == "\xff@0 \xff\x01@0");
  CHECK(rowsOf(ticks.query(TickQuery::withUpperBound(""))) == "@0");
}

MIRROR_TEST_CASE("a bound on a tuple's first part seeks, and matches whole parts") {
  using Key = std::tuple<double, std::string>;
  using Query = RangeQuery<Key, std::string>;
  const auto names =
      valueOf(Mirror<Key, std::string>::open(fixture.store(), "names", fixture.options()));
  for (const auto& [number, text] : {Key{1, "x"}, Key{2, "x"}, Key{2, "y"}, Key{5, "x"}})
    REQUIRE_OK(names.put(Key{number, text}, fmt::format("{}{}", number, text)));
  const auto value = [](const Key&, const std::string& text) { return text; };

  auto inner = names.query(Query::withRange(exclusive(1.0), exclusive(5.0)));
  CHECK(joined(inner, value) == "2x 2y");
  CHECK(inner.stats().rowsExamined == 2);
  auto prefixed = names.query(Query::withPrefix(2.0));
  CHECK(joined(prefixed, value) == "2x 2y");

  REQUIRE_OK(names.put(Key{-0.0, ""}, "zero"));
  CHECK(valueOf(names.get(Key{0.0, ""})) == "zero");
  const double nan = std::nan("");
  CHECK_ERROR(names.put(Key{nan, ""}, ""), kInvalidArgument, "key: NaN");
  CHECK_ERROR(names.count(Query::withLowerBound(nan)), kInvalidArgument, "NaN");
  CHECK(valueOf(names.count(Query::withNoBounds())) == 5);
}

MIRROR_TEST_CASE("count is exact after overwrites and deletes") {
  const Ticks ticks = openTicks(fixture);
  for (const char* key : {"a", "a", "b"}) putAt(ticks, key, {0});
  for (const char* key : {"b", "z"}) REQUIRE_OK(ticks.erase(key));
  CHECK(valueOf(ticks.count(everyKey())) == 1);
}

MIRROR_TEST_CASE("a key has a current value and a history") {
  const auto ticks = openIds(fixture, {});
  REQUIRE_OK(ticks.apply(
      {{123, Tick{2, "T-Shirt"}}, {123, Tick{3, "T-Shirt"}}, {234, Tick{4, "Hoodie"}}}));
  CHECK(valueOf(ticks.get(123)) == Tick{3, "T-Shirt"});
  CHECK(rowsOf(ticks.query(IdQuery::withKey(123).over(kByTime))) == "123@2 123@3");
}

MIRROR_TEST_CASE("a history is in the order of its numbers, within exact bounds") {
  const auto ticks = openIds(fixture, {});
  const auto history = [&](int key, const Bound<std::int64_t>& from,
                           const Bound<std::int64_t>& to) {
    return rowsOf(ticks.query(IdQuery::withKey(key).over(kByTime, from, to)));
  };
  SUBCASE("half-open") {
    putAt(ticks, 1, {1, 2, 3, 4});
    CHECK(history(1, 2, exclusive(4)) == "1@2 1@3");
    CHECK(history(1, 3, exclusive(3)) == "");
  }
  SUBCASE("negative") {
    putAt(ticks, 1, {3, -1, 0, -10, 2, -2, 1});
    CHECK(history(1, {}, {}) == "1@-10 1@-2 1@-1 1@0 1@1 1@2 1@3");
    CHECK(history(1, 0, exclusive(3)) == "1@0 1@1 1@2");
  }
  SUBCASE("extreme") {
    putAt(ticks, INT32_MAX, {INT64_MAX, INT64_MIN});
    CHECK(history(INT32_MAX, INT64_MIN, INT64_MAX) ==
          "2147483647@-9223372036854775808 2147483647@9223372036854775807");
  }
}

MIRROR_TEST_CASE("a key that looks like another's row stays apart") {
  const Ticks ticks = openTicks(fixture, kByTime);
  putAt(ticks, "a", {1, 6});
  putAt(ticks, "a_0000000005", {7});
  CHECK(rowsOf(ticks.query(TickQuery::withKey("a").over(kByTime, 1, 10))) == "a@1 a@6");
}

MIRROR_TEST_CASE("equal rows are kept in arrival order, or replaced") {
  const auto newest = RangeIndexProcessor("newest", &Tick::time).withReplacement();
  const auto byId = RangeIndexProcessor("by_id", &Tick::time).withReplacement(&Tick::price);
  const Ticks ticks = openTicks(fixture, kByTime, newest, byId);
  for (const Tick& tick : {Tick{5, "x", 1}, Tick{5, "y", 2}, Tick{5, "z", 1}})
    REQUIRE_OK(ticks.put("A", tick));
  CHECK(namesOf(ticks.query(everyRow())) == "x y z");
  CHECK(namesOf(ticks.query(everyRow().withDescendingRange())) == "z y x");
  CHECK(namesOf(ticks.query(everyKey().over(newest))) == "z");
  CHECK(namesOf(ticks.query(everyKey().over(byId))) == "y z");
}

MIRROR_TEST_CASE("a delete keeps the history, unless the index purges") {
  const auto purging = RangeIndexProcessor("purging", &Tick::time).withPurgeOnDelete();
  const Ticks ticks = openTicks(fixture, kByTime, purging);
  putAt(ticks, "A", {1, 2});
  REQUIRE_OK(ticks.erase("A"));
  CHECK(nameAt(ticks, "A") == "none");
  CHECK(rowsOf(ticks.query(everyRow())) == "A@1 A@2");
  CHECK(rowsOf(ticks.query(everyKey().asOf(kByTime, 9))) == "A@2");
  CHECK(rowsOf(ticks.query(everyKey().over(purging))) == "");
}

MIRROR_TEST_CASE("asOf chooses each key's last row, and where applies after that") {
  const Ticks ticks = openTicks(fixture, kByTime);
  putAt(ticks, "A", {10, 20});
  putAt(ticks, "B", {5});
  CHECK(rowsOf(ticks.query(TickQuery::withKey("A").asOf(kByTime, 15))) == "A@10");
  CHECK(rowsOf(ticks.query(TickQuery::withKey("B").asOf(kByTime, 4))) == "");
  const TickQuery at20 = everyKey().asOf(kByTime, 20);
  CHECK(rowsOf(ticks.query(at20)) == "A@20 B@5");
  const auto isEarly = [](const std::string&, const Tick& tick) { return tick.time < 15; };
  CHECK(rowsOf(ticks.query(at20.where(isEarly).withLimit(1))) == "B@5");
}

MIRROR_TEST_CASE("a late record takes its place in the history") {
  for (const bool isLatestByTime : {false, true}) {
    PointIndexProcessor<Tick> point;
    if (isLatestByTime) point = point.withLatestBy(&Tick::time);
    const Ticks ticks = valueOf(
        Ticks::open(fixture.store(), textOf(isLatestByTime), fixture.options(), kByTime, point));
    REQUIRE_OK(ticks.put("A", {20, "x"}));
    REQUIRE_OK(ticks.put("A", {10, "y"}));
    CHECK(nameAt(ticks, "A") == (isLatestByTime ? "x" : "y"));
    CHECK(namesOf(ticks.query(everyRow())) == "y x");
    REQUIRE_OK(ticks.put("A", {20, "tie"}));
    CHECK(nameAt(ticks, "A") == "tie");
    REQUIRE_OK(ticks.apply({{"A", nullopt}, {"A", Tick{1, "anew"}}}));
    CHECK(nameAt(ticks, "A") == "anew");
  }
}

MIRROR_TEST_CASE("an unset optional leaves the record out of that index alone") {
  const RangeIndexProcessor byVolume("by_volume", &Tick::volume);
  const Ticks ticks = openTicks(fixture, kByTime, byVolume);
  REQUIRE_OK(ticks.apply({{"A", Tick{1, "", 0, 7}}, {"A", Tick{2}}, {"A", Tick{3, "", 0, 0}}}));
  CHECK(rowsOf(ticks.query(everyKey().over(byVolume))) == "A@3 A@1");
  CHECK(rowsOf(ticks.query(everyRow())) == "A@1 A@2 A@3");
}

MIRROR_TEST_CASE("each direction flips its own part of the order") {
  const Ticks ticks = openThreeHistories(fixture);
  const TickQuery query = TickQuery::withRange("A", "B").over(kByTime, 2, 5);
  CHECK(rowsOf(ticks.query(query)) == "A@3 A@5 B@2 B@3");
  CHECK(rowsOf(ticks.query(query.withDescendingKeys())) == "B@2 B@3 A@3 A@5");
  CHECK(rowsOf(ticks.query(query.withDescendingRange())) == "A@5 A@3 B@3 B@2");
  const TickQuery byRange = query.orderedByRange();
  CHECK(rowsOf(ticks.query(byRange)) == "B@2 A@3 B@3 A@5");
  CHECK(rowsOf(ticks.query(byRange.withDescendingKeys())) == "B@2 B@3 A@3 A@5");
  CHECK(rowsOf(ticks.query(byRange.withDescendingRange())) == "A@5 A@3 B@3 B@2");
  CHECK(rowsOf(ticks.query(everyRow().withLastPerKey(2))) == "A@3 A@5 B@2 B@3 C@9");
  CHECK(rowsOf(ticks.query(query.withLimit(0))) == "");
}

MIRROR_TEST_CASE("a second where narrows the first") {
  const Ticks ticks = openThreeHistories(fixture);
  auto cursor =
      ticks.query(everyRow()
                      .where([](const std::string& key, const Tick&) { return key != "C"; })
                      .where([](const std::string&, const Tick& tick) { return tick.time > 2; }));
  CHECK(valueOf(cursor.toVector()).size() == 3);
  CHECK(cursor.stats().rowsReturned == 3);
  CHECK(cursor.stats().rowsExamined == 6);
}

MIRROR_TEST_CASE("a negative count of rows is refused, not taken for no limit") {
  const Ticks ticks = openTicks(fixture, kByTime);
  putAt(ticks, "A", {1, 2});
  CHECK_ERROR(ticks.count(everyKey().withLimit(-1)), kInvalidArgument, "withLimit was given -1");
  CHECK_ERROR(ticks.eraseAll(TickQuery::withKey("A").over(kByTime).withLastPerKey(-2)),
              kInvalidArgument, "withLastPerKey was given -2");
  CHECK(valueOf(ticks.count(everyRow().withLimit(~std::uint64_t{0}))) == 2);
}

MIRROR_TEST_CASE("a query that makes no sense says why, and a range-for throws it") {
  const Ticks ticks = openThreeHistories(fixture);
  const RangeIndexRef<Tick, std::int64_t> unknown("by_size");
  const std::vector<std::pair<TickQuery, std::string>> mistakes{
      {everyKey().over(unknown), "no range index named \"by_size\""},
      {everyKey().by(kByName), "no secondary index named \"by_name\""},
      {everyKey().over(RangeIndexRef<Tick, double>("by_time")), "takes it to be over"},
      {everyRow().over(unknown), "reads one index"},
      {everyKey().orderedByRange(), "range order but no index"},
      {everyKey().withDescendingRange(), "range order but no index"},
      {everyKey().withLastPerKey(2), "needs a history"}};
  for (const auto& [query, cause] : mistakes) {
    CHECK_ERROR(ticks.query(query).status(), kInvalidArgument, cause);
    CHECK_ERROR(ticks.query(query).next(), kInvalidArgument, cause);
    CHECK_ERROR(ticks.query(query).toVector(), kInvalidArgument, cause);
    CHECK_ERROR(ticks.count(query), kInvalidArgument, cause);
  }
  const auto loop = [&] {
    for (const auto& entry : ticks.query(everyKey().over(unknown))) FAIL(entry.key);
  };
  CHECK_THROWS_AS(loop(), absl::BadStatusOrAccess);
}

MIRROR_TEST_CASE("a page resumes after its last row, in the current state") {
  const auto ticks = openIds(fixture, {1, 2, 3, 4, 5});
  const IdQuery page = IdQuery::withNoBounds().withLimit(2);
  auto first = ticks.query(page.after(nullopt));
  CHECK(valueOf(first.toVector()).back().key == 2);
  const std::optional<std::string> token = first.pageToken();
  putAt(ticks, 0, {0});
  REQUIRE_OK(ticks.erase(2));
  CHECK(keysOf(ticks.query(page.after(token))) == "3 4");
  CHECK(keysOf(ticks.query(page.after(" "))) == "0 1");
  CHECK(keysOf(ticks.query(IdQuery::withLowerBound(4).after(token))) == "4 5");

  auto exactlyFull = ticks.query(page.withLimit(3).after(token));
  CHECK(valueOf(exactlyFull.toVector()).size() == 3);
  CHECK(exactlyFull.pageToken() == nullopt);
}

MIRROR_TEST_CASE("a token holds among equal rows, across sealing and a reopen") {
  std::optional<Ticks> ticks = openTicks(fixture, kByTime);
  for (const char* name : {"a", "b", "c", "d"}) REQUIRE_OK(ticks->put("A", {5, name}));
  const auto tokenAfterOne = [&](const TickQuery& query) {
    auto cursor = ticks->query(query);
    REQUIRE_OK(cursor.next());
    return cursor.pageToken().value();
  };
  const TickQuery backward = everyRow().withDescendingRange();
  const std::string token = tokenAfterOne(everyRow());
  const std::string backwardToken = tokenAfterOne(backward);
  for (const char letter : token) CHECK((std::isalnum(letter) || letter == '-' || letter == '_'));

  REQUIRE_OK(ticks->apply({{"A", Tick{4, "early"}}, {"A", Tick{5, "e"}}}));
  REQUIRE_OK(ticks->compact());
  ticks.reset();
  fixture.reopen();
  ticks = openTicks(fixture, kByTime);
  CHECK(namesOf(ticks->query(everyRow().after(token))) == "b c d e");
  CHECK(namesOf(ticks->query(backward.after(backwardToken))) == "c b a early");
}

MIRROR_TEST_CASE("a damaged or foreign token is refused") {
  const Ticks ticks = openThreeHistories(fixture);
  auto cursor = ticks.query(everyRow());
  REQUIRE_OK(cursor.next());
  const std::string token = cursor.pageToken().value();

  const Ticks other = valueOf(Ticks::open(fixture.store(), "other", kByTime));
  CHECK_ERROR(other.count(everyRow().after(token)), kInvalidArgument, "another mirror");
  for (const TickQuery& query :
       std::vector<TickQuery>{everyKey(), everyRow().withDescendingKeys(),
                              everyRow().withDescendingRange(), everyRow().orderedByRange()}) {
    CHECK_ERROR(ticks.count(query.after(token)), kInvalidArgument, "index or order");
  }
  for (std::size_t i = 0; i < token.size(); ++i) {
    std::string changed = token;
    changed[i] = changed[i] == 'A' ? 'B' : 'A';
    CHECK_ERROR(ticks.count(everyRow().after(changed)), kInvalidArgument, "page token");
    if (i > 0)
      CHECK_ERROR(ticks.count(everyRow().after(token.substr(0, i))), kInvalidArgument, "damaged");
  }
  CHECK_ERROR(ticks.count(everyRow().after(ticks.position().token())), kInvalidArgument,
              "no page token");
  CHECK_ERROR(ticks.count(everyRow().after(std::string(kMaxTokenBytes + 1, 'A'))), kInvalidArgument,
              "limit");
}

TEST_CASE("queries and entries print much as they are written") {
  CHECK(textOf(IdQuery::withKey(123).over(kByTime, 2, exclusive(9)).withLimit(10)) ==
        R"(withKey(123).over("by_time", 2, exclusive(9)).withLimit(10))");
  CHECK(textOf(IdQuery::withLowerBound(1).withDescendingKeys()) ==
        "withRange(1, null).withDescendingKeys()");
  CHECK(textOf(IdQuery::withKeys({1, 2}).asOf(kByTime, 5)) ==
        R"(withKeys({1, 2}).asOf("by_time", 5))");
  CHECK(textOf(TickQuery::withPrefix("a\n").by(kByName, "x", "y")) ==
        R"(withPrefix("a\n").by("by_name", "x", "y"))");
  CHECK(textOf(IdQuery::withRange(-(std::int64_t{1} << 40), std::int64_t{1} << 40)) ==
        "withRange(-2147483648, 2147483647)");
  CHECK(textOf(everyKey().withPositionBound(Position().withOffset("t", 0, 7), absl::Seconds(2))) ==
        R"(withNoBounds().withPositionBound({"t"/0: 7, 0 writes}, 2s))");
  CHECK(textOf(Entry<int, Tick>{123, {2, "T-Shirt", 1.5}}) ==
        R"(123: {time: 2, name: "T-Shirt", price: 1.5, volume: null})");
  CHECK(fmt::format("{:>6}", Entry<int, int>{1, 2}) == "  1: 2");
  CHECK(textOf(Entry<absl::Time, std::vector<int>>{absl::FromUnixSeconds(-1), {1, 2}}) ==
        "1969-12-31T23:59:59Z: [1, 2]");
}

}  // namespace
}  // namespace rangeline::testing::query_test
