#pragma once

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/sql/sql_tables.hpp"
#include "sql/database.hpp"
#include "sql/readings.hpp"

namespace rangeline::testing {

/// Two connections with the same seeded rows under the same names: one through a mirror, the other
/// inserted from SQL literals into ordinary tables. Both have `other`, which holds every literal
/// under every affinity.
class Twins {
 public:
  Database mirrored;
  Database ordinary;
  /// By column, the literals that it was filled from.
  std::map<std::string, std::vector<std::string>> literals;

  Twins(unsigned seed, const Readings& readings) : random_(seed) {
    ordinary.run(
        "PRAGMA automatic_index = OFF; CREATE TABLE log(key_0 TEXT, key_1 INTEGER, id INTEGER, "
        "tiny INTEGER, big INTEGER, real REAL, single REAL, noise REAL, text TEXT, maybe INTEGER, "
        "code BLOB, time TEXT, span REAL, day TEXT, date TEXT, wide INTEGER, pair_0 INTEGER, "
        "pair_1 TEXT); CREATE TABLE r AS SELECT * FROM log");
    for (std::int64_t id = 0; id < 60; ++id) write(readings, id);
    for (const char* index : {"id", "tiny", "big", "real", "single", "text", "maybe", "code",
                              "time", "span", "day", "date", "wide", "pair"}) {
      ordinary.run(fmt::format("CREATE TABLE r_{} AS SELECT * FROM log", index));
    }
    ordinary.run(
        "DELETE FROM r_maybe WHERE maybe IS NULL; CREATE TABLE r_ordered AS SELECT * FROM r;"
        "CREATE TABLE r_half AS SELECT *, CAST(id / 2 AS INTEGER) AS half FROM log");
    REQUIRE_OK(addSqlTables(mirrored.get(), readings));

    literals["id"] = literals["half"] = {"0", "7", "20", "29", "59"};
    std::string other = "CREATE TABLE other(name, n NUMERIC, t TEXT, c TEXT COLLATE NOCASE, b);";
    for (auto& [column, values] : literals) {
      for (const std::string& value : values) {
        other += fmt::format("INSERT INTO other VALUES('{0}', {1}, {1}, {1}, {1});", column, value);
      }
    }
    mirrored.run(other);
    ordinary.run(other);
  }

  std::size_t below(std::size_t count) { return random_() % count; }
  std::string oneOf(const std::vector<std::string>& choices) {
    return choices[below(choices.size())];
  }

 private:
  template <class T>
  using Choices = std::initializer_list<std::pair<T, const char*>>;

  template <class T>
  void draw(const std::string& column, T& field, Choices<T> choices) {
    if (std::vector<std::string>& known = literals[column]; known.empty()) {
      for (const auto& choice : choices) known.emplace_back(choice.second);
    }
    const auto& [value, literal] = choices.begin()[below(choices.size())];
    field = value;
    row_.emplace_back(literal);
  }

  void drawText(const std::string& column, std::string& field) {
    draw(column, field,
         {{"", "''"},
          {"!", "'!'"},
          {"05", "'05'"},
          {"5", "'5'"},
          {"5.0", "'5.0'"},
          {"5x", "'5x'"},
          {"70", "'70'"},
          {"A", "'A'"},
          {"a", "'a'"},
          {"a ", "'a '"},
          {"ab", "'ab'"},
          {std::string("a\0b", 3), "CAST(x'610062' AS TEXT)"},
          {"\xff", "CAST(x'ff' AS TEXT)"}});
  }

  /// An ordinary table holds no greater number exactly, so `comparison_test.cpp` has those.
  void drawBig(const std::string& column, std::uint64_t& field) {
    draw(column, field,
         {{0, "0"},
          {5, "5"},
          {(1ULL << 53) + 1, "9007199254740993"},
          {(1ULL << 63) - 1, "9223372036854775807"}});
  }

  void drawNumbers(Reading& r) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    draw("tiny", r.tiny, {{-128, "-128"}, {-1, "-1"}, {0, "0"}, {5, "5"}, {127, "127"}});
    drawBig("big", r.big);
    draw("real", r.real,
         {{-kInfinity, "-9e999"},
          {-2.5, "-2.5"},
          {-0.0, "-0.0"},
          {0.0, "0.0"},
          {5.0, "5.0"},
          {0x1p53, "9007199254740992.0"},
          {kInfinity, "9e999"}});
    draw("single", r.single, {{-2.5F, "-2.5"}, {0.0F, "0.0"}, {0.1F, "0.1"}, {5.0F, "5.0"}});
    draw("noise", r.noise, {{std::numeric_limits<double>::quiet_NaN(), "NULL"}, {0.5, "0.5"}});
  }

  void drawTimes(Reading& r) {
    using std::chrono::year;
    const absl::Time epoch = absl::UnixEpoch();
    draw("time", r.time,
         {{absl::InfinitePast(), "'-infinity'"},
          {epoch - absl::Milliseconds(1), "'1969-12-31 23:59:59.999000000'"},
          {epoch, "'1970-01-01 00:00:00.000000000'"},
          {epoch + absl::Nanoseconds(1) / 4, "'1970-01-01 00:00:00.00000000025'"},
          {absl::FromUnixMillis(1517966773840), "'2018-02-07 01:26:13.840000000'"},
          {absl::FromUnixSeconds(1LL << 40), "'future 800001000000000000000001'"},
          {absl::InfiniteFuture(), "'infinity'"}});
    draw("span", r.span,
         {{-absl::InfiniteDuration(), "-9e999"},
          {absl::Milliseconds(-2500), "-2.5"},
          {absl::ZeroDuration(), "0.0"},
          {absl::Seconds(1LL << 40), "1099511627776.0"},
          {absl::Seconds(1LL << 40) + absl::Nanoseconds(1), "1099511627776.0"}});
    draw("day", r.day,
         {{absl::CivilDay(-1, 1, 1), "'-past 7fffffffffffffff0021'"},
          {absl::CivilDay(1969, 12, 31), "'1969-12-31'"},
          {absl::CivilDay(2018, 2, 7), "'2018-02-07'"},
          {absl::CivilDay(2018, 10, 1), "'2018-10-01'"}});
    draw("date", r.date,
         {{year(33) / 4 / 3, "'0033-04-03'"},
          {year(2018) / 2 / 7, "'2018-02-07'"},
          {year(2018) / 200 / 1, "'2018-~0200-01'"},
          {year(10000) / 1 / 1, "'future a7100101'"}});
  }

  void write(const Readings& readings, std::int64_t id) {
    row_.clear();
    ReadingKey key;
    drawText("key_0", std::get<0>(key));
    draw("key_1", std::get<1>(key),
         {{std::nullopt, "NULL"}, {-1, "-1"}, {5, "5"}, {32767, "32767"}});
    ordinary.run(fmt::format("DELETE FROM r WHERE key_0 = {} AND key_1 IS {}", row_[0], row_[1]));
    if (below(10) == 0) {
      REQUIRE_OK(readings.erase(key));
      return;
    }
    Reading r{.id = id};
    row_.push_back(fmt::to_string(id));
    drawNumbers(r);
    drawText("text", r.text);
    draw("maybe", r.maybe, {{std::nullopt, "NULL"}, {0, "0"}, {5, "5"}});
    draw("code", r.code, {{{0, 0}, "x'0000'"}, {{'a', 0}, "x'6100'"}, {{255, 255}, "x'ffff'"}});
    drawTimes(r);
    draw("wide", r.wide, {{-(1LL << 40), "-1099511627776"}, {-1, "-1"}, {5, "5"}});
    drawBig("pair_0", r.pair.first);
    drawText("pair_1", r.pair.second);
    REQUIRE_OK(readings.put(key, r));
    ordinary.run(fmt::format("INSERT INTO log VALUES({0}); INSERT INTO r VALUES({0})",
                             absl::StrJoin(row_, ", ")));
  }

  std::mt19937 random_;
  std::vector<std::string> row_;
};

}  // namespace rangeline::testing
