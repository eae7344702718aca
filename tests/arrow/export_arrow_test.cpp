#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "arrow/columns.hpp"
#include "arrow/exported.hpp"
#include "mirror/ticks.hpp"
#include "rangeline/base/detail/utf8.hpp"

namespace rangeline::testing::export_arrow_test {
namespace {

MIRROR_TEST_CASE("every type has its Arrow column, in a key as in a value") {
  const auto mirror =
      valueOf(all_columns::Columns::open(fixture.store(), "all", fixture.options()));
  for (int n = 0; n < 3; ++n) REQUIRE_OK(mirror.apply({all_columns::recordAt(n)}));
  Exported all = exported(mirror);
  const auto check = [&](const std::string& name, const std::string& type,
                         const std::string& text) {
    CAPTURE(name);
    CHECK(
        (" " + all.type.substr(4, all.type.size() - 5) + " ").find(" " + name + ":" + type + " ") !=
        std::string::npos);
    CHECK(all.columns[name] == text);
    all.columns.erase(name);
  };
  const std::string digits38(38, '9');
  const std::string nanoseconds = "-9223372036854775806;9223372036854775806;-1500000001;";
  for (const std::string prefix : {"key_1_", "numbers_"}) {
    check(prefix + "flag", "b", "false;true;false;");
    check(prefix + "i8", "c", "-128;127;6;");
    check(prefix + "u8", "C", "0;255;6;");
    check(prefix + "i16", "s", "-32768;32767;6;");
    check(prefix + "u16", "S", "0;65535;6;");
    check(prefix + "i32", "i", "-2147483648;2147483647;6;");
    check(prefix + "u32", "I", "0;4294967295;6;");
    check(prefix + "i64", "l", "-9223372036854775808;9223372036854775807;6;");
    check(prefix + "u64", "L", "0;18446744073709551615;6;");
    check(prefix + "i128", "d:38,0", fmt::format("-{0};{0};-6;", digits38));
    check(prefix + "u128", "d:38,0", fmt::format("0;{};6;", digits38));
    check(prefix + "f32", "f", "-3.4028235e+38;3.4028235e+38;6;");
    check(prefix + "f64", "g", "-0.5;0.5;1.5;");
    check(prefix + "grade", "c", "-1;0;1;");
  }
  for (const std::string prefix : {"key_2_", "times_"}) {
    check(prefix + "instant", "tsn:UTC", nanoseconds);
    check(prefix + "span", "tDn", nanoseconds);
    check(prefix + "day", "tdD", "-1;0;1;");
    check(prefix + "ticks", "tDm", "-250;0;250;");
    check(prefix + "second", "tss:UTC", "-3600;0;3600;");
    check(prefix + "date", "tdD", "-40;0;40;");
  }
  check("key_0", "u", "k0;k1;k2;");
  check("key_3_0", "i?", "null;-1;-2;");
  check("key_3_1", "u?", "null;p;p;");
  check("key_4", "z", "kc;kc;kc;");
  check("minutes", "tDs", "-60;0;60;");
  check("days", "tdD", "-1;0;1;");
  check("seconds", "g", "0;0.25;0.5;");
  check("text", "u", ";näme €𝄞;plain;");
  check("blob", "z", ";b;bb;");
  check("digest", "z", std::string("\0\0;xy;xy;", 9));
  check("code", "z", ";c;c;");
  check("price", "g?", "null;1.25;2.5;");
  check("isOpen", "b?", "null;true;false;");
  check("best_at", "tsn:UTC?", "null;null;2000000000;");
  check("best_venue", "u?", "null;X;X;");
  check("corners", "+l?(item:s)", "null;[-1,1];[-1,2];");
  check("tags", "+l(item:u?)", "[];[null,t,];[null,t,];");
  check("map", "+l(item:+s(0:u 1:+l(item:g)))",
        "[];[{a,[0.5,1.5]},{b,[]}];[{a,[0.5,1.5]},{b,[]}];");
  check("levels", "+l(item:+s?(at:tsn:UTC? venue:u?))",
        "[];[null,{null,X}];[null,{2000000000,X}];");
  CHECK(all.columns.empty());

  // Every list of the first row is empty, and their children still have buffers.
  CHECK(exported(mirror, RangeQuery<all_columns::Key, all_columns::Value>::withPrefix("k0")).code ==
        0);
}

TEST_CASE("a variant has a column for each alternative") {
  using Cell = std::variant<std::monostate, int, std::string>;
  const auto cells = valueOf(Mirror<int, Cell>::open(InMemoryStore::create(), "cells"));
  REQUIRE_OK(cells.apply({{1, Cell()}, {2, Cell(0)}, {3, Cell("x")}}));
  Exported all = exported(cells);
  CHECK(all.columns["value_0"] == "true;null;null;");
  CHECK(all.columns["value_1"] == "null;0;null;");
  CHECK(all.columns["value_2"] == "null;null;x;");
}

TEST_CASE("a value that does not fit fails the stream, with its key and field") {
  const auto refusal =
      [](const std::function<void(all_columns::Key&, all_columns::Value&)>& spoil) {
        const auto mirror = valueOf(all_columns::Columns::open(InMemoryStore::create(), "all"));
        auto record = all_columns::recordAt(2);
        spoil(record.key, *record.value);
        REQUIRE_OK(mirror.apply({all_columns::recordAt(1), record}));
        Held<ArrowArrayStream> stream;
        REQUIRE_OK(exportArrow(
            mirror, RangeQuery<all_columns::Key, all_columns::Value>::withNoBounds(), &stream));
        const Exported all(stream);
        Held<ArrowArray> batch;
        CHECK(stream.get_next(&stream, &batch) == all.code);
        CHECK(all.code == EINVAL);
        CHECK(all.error.find("of key {\"k2") != std::string::npos);
        const std::size_t field = all.error.find('"') + 1;
        return all.error.substr(field, all.error.find('"', field) - field);
      };
  using Key = all_columns::Key;
  using Value = all_columns::Value;
  for (const absl::Duration span :
       {absl::InfiniteDuration(), -absl::InfiniteDuration(), absl::Nanoseconds(1) / 4,
        absl::Nanoseconds(std::numeric_limits<std::int64_t>::max()) + absl::Nanoseconds(1),
        absl::Nanoseconds(std::numeric_limits<std::int64_t>::min()) - absl::Nanoseconds(1)}) {
    const absl::Time time = absl::UnixEpoch() + span;
    CHECK(refusal([&](Key&, Value& value) { value.times.span = span; }) == "times.span");
    CHECK(refusal([&](Key&, Value& value) { value.best->at = time; }) == "best.at");
    CHECK(refusal([&](Key&, Value& value) { value.levels[1]->at = time; }) == "levels");
    CHECK(refusal([&](Key& key, Value&) { std::get<2>(key).instant = time; }) == "key.2.instant");
  }
  CHECK(refusal([](Key& key, Value&) { std::get<0>(key) += '\xff'; }) == "key.0");
  CHECK(refusal([](Key&, Value& value) { value.text = "\xc3"; }) == "text");
  CHECK(refusal([](Key&, Value& value) { value.tags[1] = "\x80"; }) == "tags");
  CHECK(refusal([](Key&, Value& value) { value.numbers.i128 = absl::Int128Min(); }) ==
        "numbers.i128");
  CHECK(refusal([](Key&, Value& value) { value.numbers.u128 = absl::Uint128Max(); }) ==
        "numbers.u128");
  CHECK(refusal([](Key&, Value& value) { value.times.date = {}; }) == "times.date");
  CHECK(refusal([](Key&, Value& value) { value.times.day = absl::CivilDay(6'000'000); }) ==
        "times.day");
  CHECK(refusal([](Key&, Value& value) { value.times.day = absl::CivilDay::max(); }) ==
        "times.day");
  CHECK(refusal([](Key&, Value& value) { value.minutes = std::chrono::minutes::max(); }) ==
        "minutes");
}

TEST_CASE("only well-formed UTF-8 is a string") {
  for (const char* text : {"", "plain and longer than a word", "\xc2\x80", "\xed\x9f\xbf",
                           "\xe0\xa0\x80", "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"})
    CHECK(detail::isUtf8(text));
  for (const char* text :
       {"\x80", "12345678\xff", "\xc1\xbf", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xe2\x82", "\xe2\x82z",
        "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80"})
    CHECK(!detail::isUtf8(text));
}

/// The columns that an export of `query` should have, by way of a cursor.
std::map<std::string, std::string> columnsByCursor(const Ticks& ticks, const TickQuery& query) {
  std::map<std::string, std::string> columns;
  for (const auto& [key, tick] : ticks.query(query)) {
    columns["key"] += key + ";";
    columns["time"] += textOf(tick.time) + ";";
    columns["name"] += tick.name + ";";
    columns["price"] += textOf(tick.price) + ";";
    columns["volume"] += (tick.volume ? textOf(*tick.volume) : "null") + ";";
  }
  return columns;
}

MIRROR_TEST_CASE("an export has the rows of the query's cursor, in its order") {
  const RangeIndexProcessor byCallable("Price", [](const Tick& tick) { return -tick.time; });
  const Ticks ticks = openTicks(fixture, kByTime, kByName, byCallable);
  const auto write = [&](int from, int to) {
    std::vector<TickRecord> records;
    for (std::int64_t n = from; n < to; ++n) {
      records.push_back(
          {n % 2 == 0 ? textOf(n % 3) : "short" + textOf(n % 61),
           Tick{n % 7 == 0 ? n / 2 : n, std::string(n % 11, 'n'), static_cast<double>(n) / 4,
                n % 5 == 0 ? std::nullopt : std::optional(-n)}});
    }
    REQUIRE_OK(ticks.apply(records));
  };
  write(0, 300);
  REQUIRE_OK(ticks.compact());
  write(300, 330);

  Cursor<std::string, Tick> firstPage = ticks.query(everyRow().withLimit(170));
  REQUIRE_OK(firstPage.toVector());
  const auto isOdd = [](const std::string& /*key*/, const Tick& tick) {
    return tick.time % 2 == 1;
  };
  for (const TickQuery& query : std::vector<TickQuery>{
           everyKey(), everyKey().withDescendingKeys(), everyKey().by(kByName), everyRow(),
           everyRow().withDescendingRange(), everyRow().orderedByRange().withLimit(99),
           everyRow().where(isOdd), everyRow().withLimit(201), everyKey().asOf(kByTime, 100),
           everyRow().after(firstPage.pageToken()), TickQuery::withKey("absent")}) {
    INFO(textOf(query));
    const Exported all = exported(ticks, query);
    CHECK(all.type == ":+s(key:u time:l name:u price:g volume:l?)");
    CHECK((all.columns == columnsByCursor(ticks, query)));
    CHECK(all.code == 0);
  }

  Exported withIndex = exported(ticks, TickQuery::withKey("2").over(byCallable, -8, -2));
  CHECK(withIndex.type == ":+s(key:u time:l name:u price:g volume:l? Price_:l)");
  CHECK(withIndex.columns["Price_"] == "-8;-7;-2;");
}

TEST_CASE("batches are bounded in rows and in bytes") {
  const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks", kByTime));
  std::vector<TickRecord> records;
  records.reserve(9000);
  for (std::int64_t n = 0; n < 9000; ++n) records.push_back({n < 8000 ? "a" : "b", Tick{n}});
  REQUIRE_OK(ticks.apply(records));
  const Exported many = exported(ticks, everyRow());
  CHECK((many.batchRows == std::vector<std::int64_t>{8192, 808}));
  CHECK((many.columns == columnsByCursor(ticks, everyRow())));

  for (std::int64_t n = 0; n < 3; ++n) REQUIRE_OK(ticks.put("c", {n, std::string(9 << 20, 'x')}));
  CHECK((exported(ticks, TickQuery::withKey("c").over(kByTime)).batchRows ==
         std::vector<std::int64_t>{2, 1}));
}

TEST_CASE("a stream reads its moment, and a moved child outlives its parent, stream and mirror") {
  Held<ArrowSchema> nameType;
  Held<ArrowArray> names;
  {
    Held<ArrowArrayStream> moved;
    {
      const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks"));
      REQUIRE_OK(ticks.put("a", {1, "before"}));
      ArrowArrayStream stream;
      REQUIRE_OK(exportArrow(ticks, everyKey(), &stream));
      REQUIRE_OK(ticks.put("a", {2, "after"}));
      static_cast<ArrowArrayStream&>(moved) = stream;
    }
    Held<ArrowSchema> type;
    Held<ArrowArray> batch;
    REQUIRE(moved.get_schema(&moved, &type) == 0);
    REQUIRE(moved.get_next(&moved, &batch) == 0);
    CHECK(moved.get_last_error(&moved) == nullptr);
    static_cast<ArrowSchema&>(nameType) = std::exchange(*type.children[2], {});
    static_cast<ArrowArray&>(names) = std::exchange(*batch.children[2], {});
  }
  CHECK(showValue(nameType, names, 0) == "before");
}

struct Tree {
  std::vector<Tree> branches;
};
RANGELINE_FIELDS(Tree, branches);

TEST_CASE("an export that cannot start is a status, and a later error fails the stream") {
  const auto store = InMemoryStore::create();
  const Ticks ticks = valueOf(Ticks::open(store, "ticks"));
  REQUIRE_OK(ticks.put("a", {1}));
  Held<ArrowArrayStream> stream;
  CHECK_ERROR(exportArrow(ticks, everyKey(), nullptr), kInvalidArgument, "null");
  CHECK_ERROR(exportArrow(ticks, everyRow(), &stream), kInvalidArgument, "no range index");
  const auto trees = valueOf(Mirror<std::string, Tree>::open(store, "trees"));
  CHECK_ERROR(exportArrow(trees, RangeQuery<std::string, Tree>::withNoBounds(), &stream),
              kInvalidArgument, "field \"branches\": its type holds itself");
  CHECK((stream.release == nullptr));

  const Exported thrown =
      exported(ticks, everyKey().where([](const std::string&, const Tick&) -> bool {
        throw std::runtime_error("no such venue");
      }));
  CHECK(thrown.code == EIO);
  CHECK(thrown.error == "host code threw \"no such venue\"");

  REQUIRE_OK(exportArrow(ticks, everyKey(), &stream));
  store->close();
  CHECK(Exported(stream).error.starts_with("FAILED_PRECONDITION"));
}

}  // namespace
}  // namespace rangeline::testing::export_arrow_test
