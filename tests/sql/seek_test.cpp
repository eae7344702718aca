// SQLite's count of its own instructions shows how many rows a table handed it.

#include <absl/strings/match.h>
#include <doctest/doctest.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/sql/sql_tables.hpp"
#include "sql/database.hpp"
#include "sql/readings.hpp"

namespace rangeline::testing::seek_test {
namespace {

/// 600 keys: ('00', 0) to ('29', 19). Key number `n` has ids `n` and `600 + n`.
Readings filledReadings() {
  Readings readings = openReadings(InMemoryStore::create());
  std::vector<Record<ReadingKey, Reading>> records;
  records.reserve(1200);
  for (std::int64_t id = 0; id < 1200; ++id) {
    records.push_back({{fmt::format("{:02}", id % 600 / 20), static_cast<std::int16_t>(id % 20)},
                       Reading{.id = id,
                               .big = static_cast<std::uint64_t>(id) << 53,
                               .real = static_cast<double>(id) / 2,
                               .text = fmt::format("t{:04}", id),
                               .time = absl::FromUnixSeconds(id)}});
  }
  REQUIRE_OK(readings.apply(records));
  return readings;
}

struct Case {
  const char* sql;
  const char* answer;
  const char* parameter = "NULL";
};

TEST_CASE("constraints seek, and a limit in the order of an index ends the scan") {
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), filledReadings()));
  db.run("CREATE TABLE wanted(a, b); INSERT INTO wanted VALUES ('03', 1), ('29', 19)");

  const std::vector<Case> seeks{
      {"r WHERE key_0 = '03' AND key_1 = 4", "664"},
      {"r WHERE key_0 = ?1 AND key_1 > 17.5", "678 679", "'03'"},
      {"r WHERE key_0 = '03' AND key_1 <= '1'", "660 661"},
      {"r WHERE key_0 = '03' AND key_1 IS NULL", ""},
      {"r WHERE key_0 = NULL", ""},
      {"r WHERE key_0 IN ('29', '00', 'x') AND key_1 = 1", "601 1181"},
      {"r WHERE key_0 = '01' AND key_1 IN (7, 2, 7.0) ORDER BY key_1 DESC", "627 622"},
      {"r WHERE key_0 < ?1 AND id % 20 = 0", "600", "'01'"},
      {"r WHERE key_0 GLOB 'x*'", ""},
      {"r ORDER BY key_0 DESC, key_1 DESC LIMIT 2 OFFSET 1", "1198 1197"},
      {"r_id WHERE key_0 = '00' AND key_1 = 5 ORDER BY id DESC", "605 5"},
      {"r_id WHERE id BETWEEN 599 AND 600 ORDER BY id", "599 600"},
      {"r_id WHERE id IN (1100, 3)", "3 1100"},
      {"r_id ORDER BY id DESC LIMIT 2", "1199 1198"},
      {"r_id ORDER BY key_0 DESC, key_1 DESC, id LIMIT 3", "599 1199 598"},
      {"r_half WHERE half = 4", "8 9"},
      // Conditions on other columns go down as field filters.
      {"r WHERE id = 664", "664"},
      {"r WHERE id IN (601, 1199.0, 'x') AND real >= ?1", "1199", "300.75"},
      {"r_id WHERE text > 't1197'", "1198 1199"},
      {"r_real WHERE real > 598.75", "1198 1199"},
      {"r_big WHERE big = '9223372036854775808'", "1024"},
      {"r_time WHERE time >= '1970-01-01 00:19:58'", "1198 1199"},
      {"r_time WHERE time = datetime(77, 'unixepoch')", "77"},
      {"r_time WHERE time GLOB '1970-01-01 00:19:58*'", "1198"},
      {"r_time ORDER BY time DESC, key_0 LIMIT 1", "1199"},
      {"r_ordered WHERE text = 't0700'", "700"},
      {"r_ordered ORDER BY text DESC LIMIT 1", "1199"},
      {"r JOIN wanted ON key_0 = a AND key_1 = b ORDER BY id", "661 1199"},
      {"(SELECT b.id FROM r_id a JOIN r b USING (key_0, key_1) WHERE a.id = 5)", "605"},
  };
  for (const Case& seek : seeks) {
    INFO(std::string(seek.sql));
    CHECK(db.answer(std::string("SELECT id FROM ") + seek.sql, seek.parameter) == seek.answer);
    CHECK(db.steps() < 300);
  }

  const std::vector<Case> scans{
      {"r WHERE id + 0 = 664", "664"},
      {"r WHERE key_0 = '03' COLLATE NOCASE AND key_1 = 4", "664"},
      {"r ORDER BY id DESC LIMIT 1", "1199"},
  };
  for (const Case& scan : scans) {
    INFO(std::string(scan.sql));
    CHECK(db.answer(std::string("SELECT id FROM ") + scan.sql) == scan.answer);
    CHECK(db.steps() > 1200);
  }
}

TEST_CASE("a condition that the table checks also seeks") {
  const Readings readings = filledReadings();
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), readings));
  const auto plan = [&](const char* from) {
    return db.answer(std::string("EXPLAIN QUERY PLAN SELECT id FROM ") + from);
  };
  CHECK(absl::StrContains(plan("r_time WHERE time > '1970-01-01T00:19:58Z'"), "seek check"));
  CHECK(absl::StrContains(plan("r_big WHERE big IN (?1, 5)"), "seek check"));
  CHECK_FALSE(absl::StrContains(plan("r_id WHERE big = 5"), "seek"));
}

TEST_CASE("a limit is passed to the scan, and changes no answer") {
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), filledReadings()));
  CHECK(absl::StrContains(db.answer("EXPLAIN QUERY PLAN SELECT id FROM r LIMIT 2"), "limit"));
  CHECK_FALSE(absl::StrContains(
      db.answer("EXPLAIN QUERY PLAN SELECT id FROM r ORDER BY id LIMIT 2"), "limit"));
  for (const Case& limited : std::vector<Case>{
           {"r_id ORDER BY id LIMIT ?1 OFFSET 3", "3 4", "2"},
           {"r_id WHERE id > 1197 LIMIT -1 OFFSET 1", "1199"},
           {"r WHERE id > 700 LIMIT 2", "701 702"},
           {"r WHERE key_1 > tiny LIMIT 2", "601 602"},
           {"r_id WHERE time >= '1970-01-01 00:10:00' ORDER BY id LIMIT 2", "600 601"},
           {"r_tiny WHERE id < 700 ORDER BY tiny DESC, key_0 DESC, key_1 DESC LIMIT 2", "599 598"},
           {"r_ordered WHERE id < 700 ORDER BY text DESC LIMIT 2", "699 698"},
           {"r_id WHERE id IN (1, 2, 900, 901) AND real > 1 ORDER BY id LIMIT 2", "900 901"},
       }) {
    INFO(std::string(limited.sql));
    CHECK(db.answer(std::string("SELECT id FROM ") + limited.sql, limited.parameter) ==
          limited.answer);
  }
}

TEST_CASE("a collation finds the rows that a seek by bytes would miss") {
  const Readings readings = openReadings(InMemoryStore::create());
  std::int64_t id = 0;
  for (const char* name : {"A", "B", "a", "a ", "b"}) {
    REQUIRE_OK(readings.put({name, std::int16_t{1}}, Reading{.id = id++, .text = name}));
  }
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), readings));
  const auto byLength = [](void*, int a, const void*, int b, const void*) { return a - b; };
  REQUIRE(sqlite3_create_collation(db.get(), "length", SQLITE_UTF8, nullptr, byLength) ==
          SQLITE_OK);
  db.run("CREATE TABLE o(c TEXT COLLATE NOCASE); INSERT INTO o VALUES ('a')");

  for (const Case& test : std::vector<Case>{
           {"{0} = 'a' COLLATE NOCASE", "0 2"},
           {"{0} COLLATE RTRIM = 'a'", "2 3"},
           {"{0} > 'z' COLLATE length", "3"},
           {"{0} BETWEEN 'a' COLLATE NOCASE AND 'a' COLLATE NOCASE", "0 2"},
           {"{0} COLLATE NOCASE IN ('a', 'b')", "0 1 2 4"},
           {"{0} IN (SELECT 'a' COLLATE NOCASE)", "0 2"},
           {"{0} IN (SELECT 'xy' collate length)", "3"},
           {"{0} = 'a' COLLATE NOCASE OR {0} = 'b' COLLATE NOCASE", "0 1 2 4"},
           {"{0} = 'a' COLLATE RTRIM OR {0} = 'B'", "1 2 3"},
           {"({0} COLLATE NOCASE, key_1) IN (SELECT 'a', 1)", "0 2"},
           {"(key_1, {0} COLLATE NOCASE) IN (SELECT 1, 'a')", "0 2"},
           {"({0}, key_1) >= ('b' COLLATE NOCASE, 1)", "1 4"},
           {"EXISTS (SELECT 1 FROM o WHERE c = {0})", "0 2"},
       }) {
    for (const auto& [table, column] :
         {std::pair("r", "key_0"), {"r_text", "text"}, {"r_ordered", "text"}}) {
      const std::string sql = fmt::format("SELECT id FROM {} WHERE {} ORDER BY id", table,
                                          fmt::format(fmt::runtime(test.sql), column));
      INFO(sql);
      CHECK(db.answer(sql) == test.answer);
    }
  }
  CHECK(db.answer("SELECT id FROM o CROSS JOIN r ON c = key_0") == "0 2");
  CHECK(db.answer("SELECT id FROM r ORDER BY key_0 COLLATE NOCASE, id") == "0 2 3 1 4");
  CHECK(db.answer("SELECT count(*) FROM r GROUP BY key_0 COLLATE NOCASE") == "2 1 2");
}

TEST_CASE("SQLite sorts when the order goes on past the key and the indexed value") {
  const Readings readings = openReadings(InMemoryStore::create());
  for (const std::int64_t id : {2, 3, 1})
    REQUIRE_OK(readings.put({"a", std::int16_t{1}}, Reading{.id = id}));
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), readings));
  CHECK(db.answer("SELECT id FROM r_tiny ORDER BY key_0, key_1, tiny, id") == "1 2 3");
}

}  // namespace
}  // namespace rangeline::testing::seek_test
