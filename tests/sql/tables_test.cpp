#include <absl/strings/match.h>
#include <doctest/doctest.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "rangeline/sql/sql_tables.hpp"
#include "sql/database.hpp"
#include "sql/readings.hpp"
#include "support/forwarding_store.hpp"

namespace rangeline::testing::tables_test {

struct Tree {
  std::string name;
  std::optional<double> weight;
  std::vector<Tree> children;
};
RANGELINE_FIELDS(Tree, name, weight, children);

struct Place {
  bool isDry = false;
  std::optional<std::chrono::milliseconds> order;
};
RANGELINE_FIELDS(Place, isDry, order);

enum class Colour : std::uint8_t { kRed, kGreen };

struct Thing {
  Colour key = Colour::kRed;
  Place at;
  std::optional<std::pair<int, std::string>> both;
  std::optional<std::optional<int>> twice;
  std::vector<std::uint8_t> bytes;
  std::map<int, std::vector<std::uint8_t>> parts;
  std::vector<Tree> trees;
};
RANGELINE_FIELDS(Thing, key, at, both, twice, bytes, parts, trees);

namespace {

using Things = Mirror<std::string, Thing>;

/// Stores a string as it is, and a thing as its `bytes`.
struct RawCodec {
  static std::string name() { return "(int32, string"; }
  static int version() { return 1; }
};
struct RawKeys : RawCodec {
  static absl::Status encode(const std::string& key, std::string& out) {
    out += key;
    return absl::OkStatus();
  }
  static absl::StatusOr<std::string> decode(std::string_view in) { return std::string(in); }
};
struct RawValues : RawCodec {
  static absl::Status encode(const Thing& thing, std::string& out) {
    out.append(thing.bytes.begin(), thing.bytes.end());
    return absl::OkStatus();
  }
  static absl::StatusOr<Thing> decode(std::string_view in) {
    return Thing{.bytes = {in.begin(), in.end()}};
  }
};

std::string columnsOf(Database& db, const std::string& table) {
  return db.answer("SELECT group_concat(name || ' ' || type, ', ') FROM pragma_table_info(?1)",
                   "'" + table + "'");
}

TEST_CASE("fields become columns, and containers JSON") {
  const auto nested = [](const Thing& thing) { return std::tuple(thing.both, std::array{1, 2}); };
  const RangeIndexProcessor byTwice("twice", &Thing::twice);
  const auto things = valueOf(Things::open(InMemoryStore::create(), "things", byTwice,
                                           RangeIndexProcessor("at", &Thing::at),
                                           RangeIndexProcessor("nested", nested)));
  const Tree leaf{"\"\\\n", std::numeric_limits<double>::infinity(), {}};
  REQUIRE_OK(things.put("blank", {}));
  REQUIRE_OK(things.put("full", {Colour::kGreen,
                                 {true, std::chrono::seconds(2)},
                                 {{-4, "x"}},
                                 7,
                                 {0, 255},
                                 {{1, {171}}},
                                 {{"oak", 2.0, {leaf}}, {}}}));
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), things));

  CHECK(columnsOf(db, "things_at") ==
        "'key TEXT, key_ INTEGER, at_isDry INTEGER, at_order INTEGER, both_0 INTEGER, both_1 TEXT, "
        "twice INTEGER, bytes BLOB, parts TEXT, trees TEXT'");
  CHECK(db.answer("SELECT * FROM things WHERE key = 'blank'") ==
        "'blank'|0|0|null|null|null|null|x''|'[]'|'[]'");
  CHECK(db.answer("SELECT * FROM things WHERE key = 'full'") ==
        R"('full'|1|1|2000|-4|'x'|7|x'00ff'|'[[1,"ab"]]'|'[{"name":"oak","weight":2.0,"children":)"
        R"([{"name":"\"\\\u000a","weight":9e999,"children":[]}]},)"
        R"({"name":"","weight":null,"children":[]}]')");
  CHECK(db.answer("SELECT trees ->> '$[0].children[0].name' FROM things WHERE key = 'full'") ==
        "'\"\\\n'");
  CHECK(db.answer("SELECT key FROM things_at WHERE at_isDry = 0 AND at_order IS NULL") ==
        "'blank'");
  CHECK(db.answer("SELECT nested_0_0, nested_0_1, nested_1_0, nested_1_1 FROM things_nested "
                  "WHERE nested_0_0 IS NULL OR nested_0_0 < 0 ORDER BY nested_0_0 DESC") ==
        "-4|'x'|1|2 null|null|1|2");

  CHECK(db.answer("SELECT key FROM things_twice WHERE twice = 7") == "'full'");
  const std::optional<std::optional<int>> seven = 7;
  CHECK(valueOf(things.count(
            RangeQuery<std::string, Thing>::withNoBounds().over(byTwice, seven, seven))) == 1);
}

TEST_CASE("a variant has a column for each alternative") {
  using Cell = std::variant<std::monostate, int, std::string>;
  using Row = std::pair<Cell, std::vector<Cell>>;
  const auto rows = valueOf(Mirror<int, Row>::open(InMemoryStore::create(), "cells"));
  REQUIRE_OK(rows.apply({{1, Row{}}, {2, Row{0, {5, "y"}}}, {3, Row{"x", {}}}}));
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), rows));
  CHECK(columnsOf(db, "cells") ==
        "'key INTEGER, value_0_0 INTEGER, value_0_1 INTEGER, value_0_2 TEXT, value_1 TEXT'");
  CHECK(
      db.answer("SELECT * FROM cells") ==
      R"(1|1|null|null|'[]' 2|null|0|null|'[[null,5,null],[null,null,"y"]]' 3|null|null|'x'|'[]')");
  CHECK(db.answer("SELECT key FROM cells WHERE value_0_1 = 0") == "2");
}

TEST_CASE("what a host's codec wrote is a blob") {
  const auto things =
      valueOf(Things::open(InMemoryStore::create(), "things", useKeyCodec(RawKeys()),
                           useValueCodec(RawValues()), RangeIndexProcessor("colour", &Thing::key)));
  REQUIRE_OK(things.apply({{"a", Thing{.bytes = {'{', '}'}}}, {"b", Thing{Colour::kGreen}}}));
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), things));
  CHECK(columnsOf(db, "things_colour") == "'key BLOB, value BLOB, colour INTEGER'");
  CHECK(db.answer("SELECT * FROM things_colour") == "x'61'|x'7b7d'|0 x'62'|x''|1");
  CHECK(db.answer("SELECT key FROM things WHERE key > x'61'") == "x'62'");
}

TEST_CASE("a history holds no timed delete, retracted row or trimmed row") {
  const auto byKey = RangeIndexProcessor("colour", &Thing::key).versioned();
  const auto things = valueOf(Things::open(InMemoryStore::create(), "things", byKey));
  for (const char* key : {"a", "b", "c"})
    REQUIRE_OK(things.apply({{key, Thing{Colour::kRed}}, {key, Thing{Colour::kGreen}}}));
  REQUIRE_OK(things.eraseAt("a", byKey, Colour::kGreen));
  REQUIRE_OK(things.retract("b", {Colour::kGreen}, byKey));
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), things));
  CHECK(db.answer("SELECT key, key_ FROM things") == "'b'|0 'c'|1");
  CHECK(db.answer("SELECT key, key_ FROM things_colour") == "'a'|0 'b'|0 'c'|0 'c'|1");
  REQUIRE_OK(things.trim(byKey, Colour::kGreen));
  CHECK(db.answer("SELECT key, key_ FROM things_colour") == "'c'|1");
}

TEST_CASE("names stay names") {
  const std::string odd = "a\"b'); DROP TABLE t; --é";
  const auto things = valueOf(Things::open(
      InMemoryStore::create(), odd, RangeIndexProcessor(odd, [](const Thing&) { return 3; })));
  REQUIRE_OK(things.put("k", {}));
  Database db;
  db.run("CREATE TABLE t(a)");
  REQUIRE_OK(addSqlTables(db.get(), things));
  REQUIRE_OK(addSqlTables(db.get(), things, "select"));
  const std::string inner = "a\"\"b'); DROP TABLE t; --é";
  CHECK(db.answer(fmt::format(R"(SELECT key, x."{0}" FROM "{0}_{0}" x)", inner)) == "'k'|3");
  CHECK(db.answer(R"(SELECT key FROM "select")") == "'k'");
  CHECK(db.answer("SELECT name FROM sqlite_schema") == "'t'");
}

TEST_CASE("a refusal names its cause and adds nothing") {
  const Readings readings = openReadings(InMemoryStore::create());
  Database db;
  db.run("CREATE TABLE R_TIME(a)");
  CHECK_ERROR(addSqlTables(db.get(), readings), kAlreadyExists, "\"r_time\"");
  CHECK(db.answer("SELECT * FROM r") == "error: no such table: r");
  CHECK(db.answer("SELECT * FROM r_id") == "error: no such table: r_id");

  CHECK_OK(addSqlTables(db.get(), readings, "s"));
  CHECK_ERROR(addSqlTables(db.get(), readings, "S"), kAlreadyExists, "\"S\"");
  CHECK(db.answer("SELECT count(*) FROM s") == "0");
  CHECK(db.answer("DELETE FROM s") == "error: table s may not be modified");
  CHECK_ERROR(addSqlTables(db.get(), readings, "json_each"), kAlreadyExists, "taken");
  CHECK_ERROR(addSqlTables(db.get(), readings, {"a\0b", 3}), kInvalidArgument, "zero byte");
  CHECK_ERROR(addSqlTables(nullptr, readings), kInvalidArgument, "null");
  sqlite3_limit(db.get(), SQLITE_LIMIT_COLUMN, 10);
  CHECK_ERROR(addSqlTables(db.get(), readings, "wide"), kFailedPrecondition, "too many columns");

  const Database utf16;
  utf16.run("PRAGMA encoding = 'UTF-16le'");
  CHECK_ERROR(addSqlTables(utf16.get(), readings), kFailedPrecondition, "UTF-8");
}

TEST_CASE("a statement reads one moment, and the next reads a new one") {
  Readings readings = openReadings(InMemoryStore::create());
  REQUIRE_OK(readings.put({"a", 1}, {.id = 1}));
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), readings));
  REQUIRE_OK(addSqlTables(db.get(), readings.snapshot(), "frozen"));
  const auto write = [](sqlite3_context* context, int /*count*/, sqlite3_value** /*arguments*/) {
    const auto& mirror = *static_cast<Readings*>(sqlite3_user_data(context));
    const auto id = static_cast<std::int64_t>(mirror.position().writes()) + 1;
    sqlite3_result_int(context, mirror.put({"a", 1}, {.id = id}).ok() ? 1 : 0);
  };
  REQUIRE(sqlite3_create_function(db.get(), "write", 0, SQLITE_UTF8, &readings, write, nullptr,
                                  nullptr) == SQLITE_OK);

  CHECK(db.answer("SELECT id FROM r WHERE write() UNION ALL SELECT id FROM r UNION ALL "
                  "SELECT max(id) FROM r_time") == "1 1 1");
  CHECK(db.answer("SELECT (SELECT id FROM r), write(), (SELECT count(*) FROM r_id)") == "2|1|2");
  CHECK(db.answer("SELECT write(), (SELECT id FROM r WHERE id >= column1) FROM "
                  "(VALUES (0), (1), (2))") == "1|4 1|4 1|4");
  CHECK(db.answer("SELECT count(*) FROM r_id a CROSS JOIN r_id b WHERE a.id * write()") == "36");
  CHECK(db.answer("SELECT id FROM frozen_id") == "1");

  const Database::Statement again = db.prepare("SELECT id FROM r");
  for (const std::int64_t id : {100, 101}) {
    REQUIRE_OK(readings.put({"a", 1}, {.id = id}));
    REQUIRE(sqlite3_step(again.get()) == SQLITE_ROW);
    CHECK(sqlite3_column_int64(again.get(), 0) == id);
    sqlite3_reset(again.get());
  }
}

TEST_CASE("the connection keeps the mirror open, and reports a closed store") {
  const std::shared_ptr<Store> store = InMemoryStore::create();
  {
    Database db;
    REQUIRE_OK(addSqlTables(db.get(), openReadings(store)));
    CHECK(db.answer("SELECT count(*) FROM r") == "0");
  }
  const Readings readings = openReadings(store);
  REQUIRE_OK(readings.apply({{{"a", 1}, Reading()}, {{"b", 1}, Reading()}}));
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), readings));
  const Database::Statement halfway = db.prepare("SELECT id FROM r");
  REQUIRE(sqlite3_step(halfway.get()) == SQLITE_ROW);
  store->close();
  CHECK(sqlite3_step(halfway.get()) == SQLITE_ERROR);
  CHECK(absl::StartsWith(db.answer("SELECT id FROM r"),
                         "error: r: FAILED_PRECONDITION: the store is closed"));
}

class ThrowingStore final : public ForwardingStore {
 public:
  void (*onSnapshot)() = [] {};

  std::shared_ptr<const StoreSnapshot> snapshot() const override {
    onSnapshot();
    return inner()->snapshot();
  }
};

TEST_CASE("an exception becomes the statement's error") {
  const auto store = std::make_shared<ThrowingStore>();
  Database db;
  REQUIRE_OK(addSqlTables(db.get(), openReadings(store)));
  store->onSnapshot = [] { throw std::runtime_error("100%s broken"); };
  CHECK(db.answer("SELECT * FROM r") == "error: r: 100%s broken");
  store->onSnapshot = [] { throw std::bad_alloc(); };
  CHECK(db.answer("SELECT * FROM r") == "error: out of memory");
  store->onSnapshot = [] {};
  CHECK(db.answer("SELECT count(*) FROM r") == "0");
}

}  // namespace
}  // namespace rangeline::testing::tables_test
