// A statement that SQLite would get wrong about a time fails, and says what to write.

#include <doctest/doctest.h>

#include <chrono>
#include <string>

#include "rangeline/rangeline.hpp"
#include "rangeline/sql/sql_tables.hpp"
#include "sql/database.hpp"
#include "support/status.hpp"

namespace rangeline::testing::time_misuse_test {
namespace {

struct Visit {
  absl::Time at;
  absl::CivilDay day;
  std::chrono::sys_seconds ticks;
};
RANGELINE_FIELDS(Visit, at, day, ticks);

TEST_CASE(
    "arithmetic on a time, and a comparison that has lost its collation, fail the statement") {
  const auto visits = valueOf(Mirror<int, Visit>::open(InMemoryStore::create(), "v"));
  for (const int hour : {11, 12})
    REQUIRE_OK(visits.put(hour, {absl::FromUnixSeconds(3600L * hour), absl::CivilDay(1970), {}}));
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), visits));
  db.run("CREATE TABLE o(at INTEGER); INSERT INTO o VALUES (5)");
  const auto fails = [&](const std::string& sql, const char* remedy) {
    const std::string answer = db.answer(sql, "'1970-01-01T01:00:00Z'");
    CHECK_MESSAGE((answer.starts_with("error") && answer.find(remedy) != answer.npos), sql, ": ",
                  answer);
  };
  for (const char* sql : {"SELECT b.at - a.at FROM v a, v AS b", "SELECT max(at) - min(at) FROM v",
                          "SELECT avg(\"AT\") FROM v", "SELECT 1 + (day) FROM v",
                          "SELECT max(at) - min(at) AS at FROM v",
                          "WITH s AS (SELECT * FROM v) SELECT b.at - 1 FROM s b",
                          "SELECT s.at - 1 FROM (SELECT * FROM v) s",
                          "SELECT lag(at) OVER (ORDER BY key) * 2 FROM v"})
    fails(sql, "unixepoch(");
  for (const char* having : {"max(at) < '1970-01-01T01:00:00Z'", "max(at) < ?1", "3600 > max(v.at)",
                             "min(at) = '1970-01-01 11:00:00'", "m < '1970-01-01T01:00:00Z'",
                             "max(at) BETWEEN '1970' AND '1970-01-01'",
                             "coalesce(max(at), '') IN ('1970')", "(SELECT at AS t FROM v) < ?1"})
    fails(fmt::format("SELECT key, max(at) m FROM v GROUP BY key HAVING {}", having),
          "COLLATE rangeline_time");
  fails("SELECT max(ticks) < '1971' FROM v", "ticks");

  CHECK(db.answer("SELECT max(at) COLLATE rangeline_time < '1970-01-01T01:00:00Z' FROM v") == "0");
  CHECK(
      db.answer(
          "SELECT max(at) >= '1970-01-01 12:00', max(day) = '1970-01-01', max(ticks) - 1 FROM v") ==
      "1|1|-1");
  CHECK(db.answer("SELECT max(unixepoch(at)) - min(unixepoch(at)) FROM v /* at - 1 */  WHERE 'x - "
                  "at' <> '' AND '1969' < +at") == "3600");
  CHECK(db.answer("SELECT max(o.at - 1) FROM o, v") == "4");
  CHECK(db.answer("SELECT min(day) AS at, o.at + 1 FROM v, o") == "'1970-01-01'|6");
  CHECK(db.answer("WITH s(at) AS (SELECT unixepoch(at) FROM v) SELECT max(at) - 1 FROM s") ==
        "43199");
  CHECK(db.answer(
            "SELECT count(*) FROM v WHERE coalesce(at, 'never') = 'never' OR ifnull(at, 0) = 0") ==
        "0");
  CHECK(db.answer("SELECT max(at) - 1 FROM (SELECT unixepoch(at) AS at FROM v)") == "43199");
}

}  // namespace
}  // namespace rangeline::testing::time_misuse_test
