// Times, wide integers and floats compare by value, in every part of a statement.

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <doctest/doctest.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/sql/sql_tables.hpp"
#include "sql/database.hpp"
#include "sql/readings.hpp"

namespace rangeline::testing::comparison_test {

namespace chrono = std::chrono;

struct Sample {
  int id = 0;
  absl::Time time;
  std::optional<absl::Time> maybe;
  chrono::sys_time<chrono::milliseconds> millis;
  chrono::sys_days days;
  chrono::sys_time<chrono::duration<double>> seconds;
  absl::CivilDay day;
  chrono::year_month_day date{};
  std::uint64_t serial = 0;
  float level = 0;
  absl::Duration span;
  chrono::milliseconds wait{};
  std::vector<std::pair<float, std::uint64_t>> list;
};
RANGELINE_FIELDS(Sample, id, time, maybe, millis, days, seconds, day, date, serial, level, span,
                 wait, list);

namespace {

constexpr int kRows = 4;

/// Whether integer columns meet their collation in every comparison. In a newer SQLite only the
/// conditions that a table is offered know times and long numbers.
bool collatesIntegers() { return sqlite3_libversion_number() < 3'054'000; }

/// A connection with the tables of four samples, whose every column ascends with `id`.
class Samples : public Database {
 public:
  Samples() {
    const auto samples = valueOf(Mirror<std::uint64_t, Sample>::open(
        InMemoryStore::create(), "s", RangeIndexProcessor("time", &Sample::time),
        RangeIndexProcessor("millis", &Sample::millis), RangeIndexProcessor("day", &Sample::day),
        RangeIndexProcessor("serial", &Sample::serial),
        RangeIndexProcessor("level", &Sample::level)));
    // 2024-03-01 23:00, then on 03-02 at 00:00, 12:00 and 12:00:00.84.
    constexpr std::array<std::int64_t, kRows> kMillis{1709334000000, 1709337600000, 1709380800000,
                                                      1709380800840};
    constexpr std::array<std::uint64_t, kRows> kSerials{9, 10, 12000000000000000001U,
                                                        12000000000000000002U};
    constexpr std::array<float, kRows> kLevels{-0.1F, 20.1F, 20.2F, 3e10F};
    for (int id = 0; id < kRows; ++id) {
      const absl::Time time = absl::FromUnixMillis(kMillis[id]);
      const chrono::sys_time<chrono::milliseconds> millis{chrono::milliseconds(kMillis[id])};
      const chrono::year_month_day date = chrono::year(2024) / 3 / (id + 1);
      REQUIRE_OK(samples.put(kSerials[id], {id,
                                            time,
                                            time,
                                            millis,
                                            date,
                                            millis,
                                            absl::CivilDay(2024, 3, id + 1),
                                            date,
                                            kSerials[id],
                                            kLevels[id],
                                            absl::Milliseconds(100 * id),
                                            chrono::seconds(id),
                                            {{kLevels[id], kSerials[id]}}}));
    }
    REQUIRE_OK(addSqlTables(get(), samples));
  }

  std::string ids(const std::string& from, const std::string& parameter = "NULL") {
    return answer("SELECT id FROM " + from + " ORDER BY +id", parameter);
  }
};

struct Operand {
  std::string sql;
  double place;  ///< the id of the row that it equals, or halfway between two
};

std::string idsWhere(const std::string& op, double place) {
  std::vector<int> ids;
  for (int id = 0; id < kRows; ++id) {
    const char order = id < place ? '<' : id > place ? '>' : '=';
    if (op.find(order) != op.npos) ids.push_back(id);
  }
  return absl::StrJoin(ids, " ");
}

/// The ways of comparing `column` with `value`, each with the operator that it amounts to.
std::vector<std::pair<std::string, std::string>> comparisons(const std::string& column,
                                                             const std::string& value) {
  std::vector<std::pair<std::string, std::string>> all{{"{0} = {1}", "="},
                                                       {"{0} <> {1}", "<>"},
                                                       {"{0} < {1}", "<"},
                                                       {"{0} <= {1}", "<="},
                                                       {"{0} > {1}", ">"},
                                                       {"{0} >= {1}", ">="},
                                                       {"{1} > {0}", "<"},
                                                       {"{0} IS {1}", "="},
                                                       {"{0} IS NOT {1}", "<>"},
                                                       {"{0} IN ({1}, {1})", "="},
                                                       {"{0} NOT IN ({1}, {1}, {1})", "<>"},
                                                       {"{0} IN (SELECT {1})", "="},
                                                       {"{0} BETWEEN {1} AND {1}", "="},
                                                       {"CASE {0} WHEN {1} THEN 1 END", "="}};
  for (auto& [text, op] : all) text = fmt::format(fmt::runtime(text), column, value);
  return all;
}

/// Compares each column with each operand, by every operator and in every part of a statement.
void checkEverywhere(const std::vector<std::string>& columns,
                     const std::vector<Operand>& operands) {
  Samples db;
  for (const std::string& column : columns) {
    const bool hasIndex = db.prepare("SELECT 1 FROM s_" + column) != nullptr;
    for (const Operand& operand : operands) {
      for (const std::string& value : {operand.sql, std::string("?1")}) {
        for (const auto& [test, op] : comparisons(column, value)) {
          for (const char* place :
               {"s WHERE {0}", "{1} WHERE {0}", "s WHERE CASE WHEN {0} THEN 1 END",
                "{1} WHERE {0} OR id < 0", "(SELECT id, {0} AS hit FROM s) WHERE hit",
                "(WITH m AS MATERIALIZED (SELECT * FROM s) SELECT id FROM m WHERE +({0}))",
                "(SELECT id FROM s GROUP BY id HAVING max({0}))"}) {
            const std::string from =
                fmt::format(fmt::runtime(place), test, hasIndex ? "s_" + column : "s_time");
            INFO(from, "; with ?1 = ", operand.sql);
            CHECK(db.ids(from, operand.sql) == idsWhere(op, operand.place));
          }
        }
      }
    }
  }
}

const std::vector<Operand> kTimes{
    {"'2024-03-02'", 1},
    {"'2024-03-02T12:00:00Z'", 2},
    {"'2024-03-02 13:00:00+01:00'", 2},
    {"'2024-03-02 12:00'", 2},
    {"'2024-03-02t12:00:00'", 2},
    {"datetime(1709380800, 'unixepoch')", 2},
    {"'2024-03-02 12:00:00.840'", 3},
    {"'2024-03-02T12:00:00.84'", 3},
    {"'2024-03-02 12:00:00.0000000005'", 2.5},
    {"'2024-03-01T19:30:00-04:00'", 0.5},
    {"'2024-03'", -0.5},
    {"'infinity'", 3.5},
};

TEST_CASE("times compare as times") {
  checkEverywhere({"time", "maybe"}, kTimes);
  if (collatesIntegers()) checkEverywhere({"millis"}, kTimes);
  Samples db;
  CHECK(db.ids("s WHERE days = '2024-03-02'") == "1");
  CHECK(db.ids("s_millis WHERE millis >= '2024-03-02'") == "1 2 3");
  checkEverywhere({"time", "maybe"},
                  {{"1709337600", 1}, {"1709380800.84", 3}, {"0", -0.5}, {"2025", 3.5}});
  checkEverywhere({"millis"}, {{"1709380800840", 3}, {"'1709337600000'", 1}, {"1.70934e12", 1.5}});
}

TEST_CASE("a date is its midnight in UTC") {
  const std::vector<Operand> dates{{"'2024-03-02'", 1},
                                   {"'2024-03-02 00:00:00'", 1},
                                   {"'2024-03-02T01:00:00+01:00'", 1},
                                   {"'2024-03-02 00:00:01'", 1.5},
                                   {"'2024-02-31'", -0.5}};
  checkEverywhere({"day", "date"}, dates);
  if (collatesIntegers()) checkEverywhere({"days"}, dates);
  checkEverywhere({"day", "date"}, {{"1709337600", 1}});
  checkEverywhere({"days"}, {{"19784", 1}});
}

TEST_CASE("whole numbers and floats compare as the values that were stored") {
  checkEverywhere({"key", "serial"}, {{"9", 0},
                                      {"'10'", 1},
                                      {"10.0", 1},
                                      {"9.5", 0.5},
                                      {"-1", -0.5},
                                      {"9223372036854775807", 1.5},
                                      {"1e19", 1.5},
                                      {"1e30", 3.5}});
  if (collatesIntegers()) {
    checkEverywhere({"key", "serial"}, {{"'12000000000000000001'", 2},
                                        {"'12000000000000000002'", 3},
                                        {"'12000000000000000003'", 3.5}});
  }
  checkEverywhere({"level"},
                  {{"-0.1", 0}, {"20.1", 1}, {"'20.2'", 2}, {"20.15", 1.5}, {"3e10", 3}});
  checkEverywhere({"span"}, {{"0.1", 1}, {"0.3", 3}});
  checkEverywhere({"wait"}, {{"2000", 2}, {"'1500'", 1.5}});

  Samples db;
  CHECK(db.ids("s WHERE key = '12000000000000000001'") == "2");
  CHECK(db.ids("s WHERE serial > ?1", "'12000000000000000001'") == "3");
  // This is what a host binds when it passes the float 20.1 to sqlite3_bind_double.
  const std::string widened = "10538189.0 / 524288";
  CHECK(db.ids("s WHERE level = ?1", widened) == "1");
  CHECK(db.ids("s_level WHERE level >= ?1", widened) == "1 2 3");
}

TEST_CASE("a join compares times as times, whatever the other column's type and side") {
  Samples db;
  const auto check = [&](const std::string& column, const char* type, const Operand& operand) {
    db.run(fmt::format("DROP TABLE IF EXISTS o; CREATE TABLE o(x {}); INSERT INTO o VALUES ({})",
                       type, operand.sql));
    for (const auto& [on, op] : {std::pair("{} = x", "="), {"x = {}", "="}, {"x <= {}", ">="}}) {
      for (const char* tables : {"s JOIN o", "o JOIN s_time", "o JOIN s_millis"}) {
        const std::string from =
            fmt::format("{} ON {}", tables, fmt::format(fmt::runtime(on), column));
        INFO(from, " with ", std::string(type), " ", operand.sql);
        CHECK(db.ids(from) == idsWhere(op, operand.place));
      }
    }
  };
  for (const char* type : {"TEXT", "", "DATETIME", "TEXT COLLATE NOCASE", "TEXT PRIMARY KEY"}) {
    for (const char* column : {"time", "maybe", "millis", "seconds"}) {
      for (const Operand& operand : kTimes) check(column, type, operand);
    }
    check("time", type, {"1709337600", 1});
    check("day", type, {"'2024-03-02 00:00:00'", 1});
    check("key", type, {"10", 1});
  }
  check("key", "TEXT", {"'12000000000000000002'", 3});
  check("serial", "INTEGER PRIMARY KEY", {"10", 1});

  // A LEFT JOIN does not offer its condition to the left table, so it needs the plus sign.
  db.run(
      "DROP TABLE o; CREATE TABLE o(t TEXT, epoch INTEGER, serial TEXT);"
      "INSERT INTO o VALUES ('2024-03-02T00:00:00Z', 1709337600, '10')");
  for (const char* on : {"s.time = +o.t", "s.time = +o.epoch", "s.serial = +o.serial"}) {
    CHECK(db.answer(fmt::format("SELECT count(t) FROM s LEFT JOIN o ON {} GROUP BY id", on)) ==
          "0 1 0 0");
  }

  CHECK(db.answer("SELECT a.id, b.id FROM s a JOIN s b ON a.time = b.day") == "1|1");
  for (const char* on : {"a.key = b.serial", "a.time = b.maybe", "a.millis = b.millis"}) {
    INFO(std::string(on));
    for (const char* other : {"s", "(SELECT * FROM s GROUP BY id)"}) {
      CHECK(db.answer(fmt::format("SELECT a.id, b.id FROM s a JOIN {} b ON {} ORDER BY 1", other,
                                  on)) == "0|0 1|1 2|2 3|3");
    }
  }
  CHECK(db.ids("s_time WHERE (key, time) IN (VALUES (10, '2024-03-02T00:00:00Z'), (9, '2024'))") ==
        "1");
  CHECK(db.ids("s_time WHERE (time, id) > ('2024-03-02T00:00:00Z', 1)") == "2 3");
}

TEST_CASE("values are shown, sorted and grouped exactly") {
  Samples db;
  const std::string serials = "9 10 '12000000000000000001' '12000000000000000002'";
  CHECK(db.answer("SELECT key FROM s") == serials);
  CHECK(db.answer("SELECT DISTINCT serial FROM s_time ORDER BY serial") == serials);
  CHECK(db.answer("SELECT serial FROM s_time GROUP BY serial") == serials);
  CHECK(db.answer("SELECT min(serial), max(serial), count(DISTINCT serial) FROM s") ==
        "9|'12000000000000000002'|4");
  CHECK(db.answer("SELECT level, list FROM s WHERE id = 2") ==
        R"(20.2r|'[[20.2,"12000000000000000001"]]')");
  CHECK(db.answer("SELECT time FROM s WHERE id > 1") ==
        "'2024-03-02 12:00:00.000000000' '2024-03-02 12:00:00.840000000'");

  const Readings readings = openReadings(InMemoryStore::create());
  const absl::int128 large = absl::int128(1) << 64;
  std::int64_t id = 0;
  for (const absl::int128 wide : {-large - 1, -large, absl::int128(-1), large + 1, large * 10}) {
    REQUIRE_OK(readings.put({"a", 1}, {.id = id++, .wide = wide}));
  }
  REQUIRE_OK(addSqlTables(db.get(), readings));
  CHECK(db.answer("SELECT wide FROM r_id WHERE id > 0 ORDER BY wide DESC") ==
        "'184467440737095516160' '18446744073709551617' -1 -1.8446744073709552e+19r");
  CHECK(db.ids("r_wide WHERE wide = '-18446744073709551617'") == "0");
  CHECK(absl::StrContains(db.answer("SELECT wide FROM r_id"), "holds -18446744073709551617"));
}

TEST_CASE("functions and arithmetic work on the columns") {
  Samples db;
  CHECK(db.answer(
            "SELECT datetime(time), unixepoch(time), strftime('%f', time), date(day, '+1 day'),"
            "datetime(millis / 1000, 'unixepoch'), millis, days, wait * 2 FROM s WHERE id = 3") ==
        "'2024-03-02 12:00:00'|1709380800|'00.840'|'2024-03-05'|'2024-03-02 12:00:00'|"
        "1709380800840|19786|6000");
  CHECK(db.answer("SELECT sum(serial), max(serial) > 9, max(serial + 1) FROM s WHERE id < 2") ==
        "19|1|11");
  db.run("CREATE TABLE copy AS SELECT id, +serial AS serial FROM s");
  CHECK(db.answer("SELECT id FROM copy ORDER BY serial") == "0 1 2 3");
  CHECK(db.ids("s_time WHERE time GLOB '2024-03-02 1*'") == "2 3");
  CHECK(db.ids("s_time WHERE time LIKE '2024-03-0%'") == "0 1 2 3");
  CHECK(db.ids("s WHERE serial LIKE '1%'") == "1 2 3");
  CHECK(db.ids("s WHERE date(time) = day") == "0 1");
  CHECK(db.answer("SELECT max(time) COLLATE rangeline_time = '2024-03-02T12:00:00.84Z' FROM s") ==
        "1");
}

TEST_CASE("what cannot be compared fails the statement with the cause") {
  Samples db;
  const auto fails = [&](const std::string& from, const char* cause) {
    const std::string answer = db.ids(from);
    INFO(from, " gave ", answer);
    CHECK(absl::StartsWith(answer, "error: "));
    CHECK(absl::StrContains(answer, cause));
    CHECK(db.ids("s") == "0 1 2 3");
  };
  for (const auto& [test, cause] : {std::pair("time >= 'yesterday'", "\"yesterday\" is not a time"),
                                    {"time IN ('2024-03-02', 'x')", "\"x\" is not a time"},
                                    {"day = '2024-25-03'", "is not a time"},
                                    {"millis < '3/2/24'", "is not a time"},
                                    {"maybe <> 'now'", "is not a time"},
                                    {"time >= 1709337600000", "not clearly Unix seconds"},
                                    {"time >= julianday('2024-03-02')", "not clearly Unix seconds"},
                                    {"key = 12000000000000000001", "in quotes"},
                                    {"serial > 12000000000000000001", "in quotes"},
                                    {"key IN (9, 12000000000000000002)", "in quotes"}}) {
    fails(fmt::format("s WHERE {}", test), cause);
    if (!collatesIntegers() && !absl::StartsWith(test, "time")) continue;
    fails(fmt::format("s_time WHERE CASE WHEN {} THEN 1 END", test), cause);
  }
  fails("s WHERE key = 1 AND time >= 'yesterday'", "column \"time\"");
  fails("s WHERE time >= 3600", "not clearly Unix seconds");
  fails("s WHERE time = x'00'", "a BLOB is not a time");
  fails("s WHERE span > '1h'", "ticks of 1/1 s");
  fails("s WHERE wait > '1h'", "ticks of 1/1000 s");
  fails("(SELECT a.id FROM s a JOIN s b ON a.millis = b.days)", "ticks of another length");

  // The collations belong to the connection, so the tables of a second mirror report their errors.
  const Readings readings = openReadings(InMemoryStore::create());
  REQUIRE_OK(readings.put({"a", 1}, {}));
  REQUIRE_OK(addSqlTables(db.get(), readings));
  fails("r WHERE NOT (time > 'never')", "is not a time");
  fails("s WHERE NOT (time > 'never')", "is not a time");
  db.run("SELECT 'a' < 'b' COLLATE rangeline_time");
  CHECK(db.ids("s") == "0 1 2 3");
}

}  // namespace
}  // namespace rangeline::testing::comparison_test
