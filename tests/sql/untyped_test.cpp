// `openUntyped`, through SQL and Arrow.

#include <doctest/doctest.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <rangeline/sql/sql_tables.hpp>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "arrow/columns.hpp"
#include "arrow/exported.hpp"
#include "sql/database.hpp"
#include "support/mirror_fixture.hpp"

namespace rangeline::testing::untyped_test {
namespace {

namespace chrono = std::chrono;

Exported exported(const UntypedReader& reader, const UntypedQuery& query,
                  ArrowOptions options = {}) {
  Held<ArrowArrayStream> stream;
  REQUIRE_OK(exportArrow(reader, query, &stream, options));
  return Exported(stream);
}

/// Checks that some SQL tables are the same with the mirror's types and without.
template <class K, class V>
void checkSameTables(const Mirror<K, V>& mirror, const UntypedReader& untyped,
                     const std::vector<std::string>& tables) {
  Database typedDb;
  Database untypedDb;
  REQUIRE_OK(addSqlTables(typedDb.get(), mirror));
  REQUIRE_OK(addSqlTables(untypedDb.get(), untyped));
  for (const std::string& table : tables) {
    const std::vector<std::string> rows = typedDb.rows("SELECT * FROM " + table);
    CHECK((rows.size() > 1 && !rows.back().starts_with("error")));
    CHECK(untypedDb.rows("SELECT * FROM " + table) == rows);
  }
}

MIRROR_TEST_CASE("untyped rows are the typed ones, for every type") {
  using every_type::Value;
  const auto every = valueOf(Mirror<every_type::Key, Value>::open(
      fixture.store(), "every", fixture.options(), RangeIndexProcessor("by_time", &Value::time),
      SecondaryIndexProcessor("by_price", &Value::price)));
  for (int n = 0; n <= 40; ++n) REQUIRE_OK(every.put(every_type::keyAt(n), every_type::valueAt(n)));
  checkSameTables(every, valueOf(openUntyped(fixture.store(), "every")),
                  {"every", "every_by_time", "every_by_price"});

  const auto all = valueOf(all_columns::Columns::open(fixture.store(), "all", fixture.options()));
  for (int n = 0; n < 3; ++n) REQUIRE_OK(all.apply({all_columns::recordAt(n)}));
  const Exported untyped = exported(valueOf(openUntyped(fixture.store(), "all")), {});
  CHECK(untyped.batchRows == std::vector<std::int64_t>{3});
  CHECK(untyped.type == testing::exported(all).type);
  CHECK(untyped.columns == testing::exported(all).columns);
}

struct Before {
  std::int16_t count = 0;
  std::string note;
};
RANGELINE_FIELDS(Before, count, note);
struct Widened {
  std::optional<std::int64_t> count;
  double added = 1.5;
  std::string note;
};
RANGELINE_FIELDS(Widened, count, added, note);
struct Dormant {
  std::optional<std::int64_t> count;
  std::string note;
};
RANGELINE_FIELDS(Dormant, count, note);

MIRROR_TEST_CASE("untyped rows have widened fields, and lack dormant ones") {
  const auto addRow = [&]<class V>(int key, const V& value, std::string_view type) {
    const auto mirror = valueOf(Mirror<int, V>::open(fixture.store(), "m", fixture.options()));
    REQUIRE_OK(mirror.apply({{key, value}, {-key, value}}));
    const UntypedReader untyped = valueOf(openUntyped(fixture.store(), "m"));
    checkSameTables(mirror, untyped, {"m"});
    CHECK(exported(untyped, {}).type == type);
  };
  addRow(1, Before{-7, "a"}, ":+s(key:i count:s note:u)");
  addRow(2, Widened{{}, 2, "b"}, ":+s(key:i count:l? added:g note:u)");
  addRow(3, Dormant{9, "c"}, ":+s(key:i count:l? note:u)");
}

/// Checks that each pair of `texts` selects the keys that the typed bounds do.
template <class T, class K = T>
void checkBounds(const std::vector<K>& keys, std::vector<std::string> texts) {
  const auto store = InMemoryStore::create();
  const auto mirror = valueOf(Mirror<K, int>::open(store, "m"));
  for (int n = 0; const K& key : keys) REQUIRE_OK(mirror.put(key, n++));
  const UntypedReader untyped = valueOf(openUntyped(store, "m"));
  texts.emplace_back(" ");
  for (const std::string& from : texts) {
    for (const std::string& to : texts) {
      CAPTURE(from);
      CAPTURE(to);
      const auto query = RangeQuery<K, int>::withRange(valueOf(parseBound<T>("from", from)),
                                                       valueOf(parseUpperBound<T>("to", to)));
      CHECK(exported(untyped, {from, to}).columns["value"] ==
            testing::exported(mirror, query).columns["value"]);
    }
  }
}

TEST_CASE("a bound in text selects what parseBound does") {
  const std::vector<std::string> numbers{"-300", "-128", "-1", "0", "5.0", "127", "255", "1e30"};
  checkBounds<std::int8_t>({-128, -1, 0, 5, 127}, numbers);
  checkBounds<std::uint64_t>({0, 5, ~std::uint64_t{0}}, numbers);
  checkBounds<absl::int128>({-200, 0, absl::int128{1} << 100}, numbers);
  checkBounds<absl::uint128>({0, 5, absl::uint128{1} << 100}, numbers);
  checkBounds<float>({-1, 0, 0.1F}, {"-inf", "-0", "0.1", "7"});
  checkBounds<std::string, std::tuple<std::string, int>>({{"a", 1}, {"a", 2}, {"ab", 0}},
                                                         {"a", "ab", "b"});
  checkBounds<int, std::tuple<std::optional<int>>>({{std::nullopt}, {-1}, {5}}, numbers);

  const std::vector<std::string> times{"1969-12-31", "1970-01-01", "1970-01-01T00:00:00.5Z",
                                       "1970-01-02T00:00:00Z"};
  checkBounds<absl::Time>(
      {absl::FromUnixSeconds(-1), absl::UnixEpoch(), absl::FromUnixSeconds(86'400)}, times);
  checkBounds<chrono::sys_seconds>(
      {{}, chrono::sys_seconds(chrono::seconds(1)), chrono::sys_days(chrono::days(1))}, times);
  checkBounds<absl::CivilDay>({{}, absl::CivilDay(1969, 12, 31), absl::CivilDay(1970, 1, 2)},
                              times);
  checkBounds<chrono::year_month_day>({chrono::sys_days(), chrono::sys_days(chrono::days(-1))},
                                      times);
  const std::vector<std::string> spans{"-90s", "0", "1m", "61s", "inf"};
  checkBounds<absl::Duration>({absl::Seconds(-90), absl::Seconds(61)}, spans);
  checkBounds<chrono::minutes>({chrono::minutes(-2), chrono::minutes(-1), chrono::minutes(1)},
                               spans);
  checkBounds<chrono::duration<double, std::milli>>({chrono::seconds(0), chrono::seconds(61)},
                                                    spans);
}

TEST_CASE("a bound on bytes is hexadecimal") {
  const auto store = InMemoryStore::create();
  REQUIRE_OK(valueOf(Mirror<std::array<unsigned char, 2>, int>::open(store, "m"))
                 .apply({{{0, 9}, 1}, {{0xab, 0}, 2}, {{0xab, 0xff}, 3}}));
  const UntypedReader untyped = valueOf(openUntyped(store, "m"));
  CHECK(exported(untyped, {"AB", "ab"}).columns["value"] == "2;3;");
  CHECK(exported(untyped, {.to = "ab00"}).columns["value"] == "1;2;");
  Held<ArrowArrayStream> stream;
  for (const char* bad : {"xy", "abc", "0x", "-1", "+1", "a b0"})
    CHECK_ERROR(exportArrow(untyped, {bad}, &stream), kInvalidArgument, "hexadecimal");
}

TEST_CASE("a coarser timeUnit rounds down, and holds times that nanoseconds cannot") {
  const auto store = InMemoryStore::create();
  const auto mirror = valueOf(Mirror<std::string, absl::Time>::open(store, "m"));
  REQUIRE_OK(mirror.apply({{"early", absl::FromUnixNanos(-1)},
                           {"far", absl::FromUnixSeconds(253'402'300'799)},
                           {"never", absl::InfiniteFuture()}}));
  const UntypedReader untyped = valueOf(openUntyped(store, "m"));
  CHECK(exported(untyped, {}).error.find(R"(key "far" does not fit)") != std::string::npos);
  CHECK(exported(untyped, {}).error.find("timeUnit") != std::string::npos);
  Exported millis = exported(untyped, {.to = "far"}, {.timeUnit = TimeUnit::kMilliseconds});
  CHECK(millis.type == ":+s(key:u value:tsm:UTC)");
  CHECK(millis.columns["value"] == "-1;253402300799000;");
  CHECK(exported(untyped, {}, {.timeUnit = TimeUnit::kSeconds}).error.find(R"("never")") !=
        std::string::npos);
}

}  // namespace
}  // namespace rangeline::testing::untyped_test
