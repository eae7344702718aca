#include "rangeline/query/parse_bound.hpp"

#include <absl/numeric/int128.h>
#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <doctest/doctest.h>

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "query/selection.hpp"

namespace rangeline::parse_bound_test {
namespace {

namespace chrono = std::chrono;
using std::string_literals::operator""s;
using testing::select;

enum class Level : std::int8_t { kLow = -1, kHigh = 1 };

constexpr std::int64_t kFirstOfFebruary = 1'517'443'200;

template <class T>
Bound<T> parsed(detail::OptionalText text) {
  const absl::StatusOr<Bound<T>> bound = parseBound<T>("from", text);
  testing::requireOk(bound.status());
  return *bound;
}

template <class T>
bool readsAs(std::string_view text, const T& wanted) {
  const Bound<T> bound = parsed<T>(text);
  return bound.value() == wanted && !bound.isExclusive();
}

TEST_CASE("parseUpperBound: a plain date takes in its whole day") {
  const absl::Time next = absl::FromUnixSeconds(kFirstOfFebruary + 86'400);
  for (const char* text : {"2018-02-01", " 2018/02/01\n", "20180201", "Thu, 1 Feb 2018"}) {
    CAPTURE(text);
    const Bound<absl::Time> bound = parseUpperBound<absl::Time>("to", text).value();
    CHECK(bound.value() == next);
    CHECK(bound.isExclusive());
  }
  const auto seconds = parseUpperBound<chrono::sys_seconds>("to", "1969-12-31").value();
  CHECK(seconds.value() == chrono::sys_seconds());
  CHECK(seconds.isExclusive());
}

TEST_CASE("parseUpperBound: anything else is read as parseBound reads it") {
  for (const char* text : {"2018-02-01T00:00:00Z", "20180201T0000Z", "1 Feb 2018 01:00 +01:00"}) {
    CAPTURE(text);
    const Bound<absl::Time> bound = parseUpperBound<absl::Time>("to", text).value();
    CHECK(bound.value() == absl::FromUnixSeconds(kFirstOfFebruary));
    CHECK_FALSE(bound.isExclusive());
  }
  const auto day = parseUpperBound<absl::CivilDay>("to", "2018-02-01").value();
  CHECK(day.value() == absl::CivilDay(2018, 2, 1));
  CHECK_FALSE(day.isExclusive());
  CHECK(parseUpperBound<int>("to", "20180201")->value() == 20'180'201);
  CHECK(parseUpperBound<std::string>("to", "2018-02-01")->value() == "2018-02-01");
  CHECK_FALSE(parseUpperBound<absl::Time>("to", " ")->isBounded());
  CHECK_FALSE(parseUpperBound<absl::Time>("to", nullptr)->isBounded());
  CHECK(parseUpperBound<absl::Time>("to", "2018-02-30").status() ==
        parseBound<absl::Time>("to", "2018-02-30").status());
}

TEST_CASE("parseBound: missing or blank text is unbounded") {
  CHECK_FALSE(parsed<int>(std::nullopt).isBounded());
  CHECK_FALSE(parsed<int>(nullptr).isBounded());
  CHECK_FALSE(parsed<int>(std::optional<std::string>()).isBounded());
  CHECK_FALSE(parsed<int>(std::optional<const char*>(nullptr)).isBounded());
  CHECK_FALSE(parsed<absl::Time>("").isBounded());
  CHECK_FALSE(parsed<std::string>(" \t\r\n").isBounded());
  CHECK(parsed<int>(std::optional("7"s)).value() == 7);
}

TEST_CASE("parseBound: numbers, as people type them") {
  CHECK(readsAs(" 42\n", 42));
  CHECK(readsAs("+42", 42));
  CHECK(readsAs("-010", -10));
  CHECK(readsAs("18446744073709551615", UINT64_MAX));
  CHECK(readsAs(" 340282366920938463463374607431768211455 ", absl::Uint128Max()));
  CHECK(readsAs(" -2.5e3 ", -2500.0));
  CHECK(readsAs(".5", 0.5));
  CHECK(readsAs("0.1", 0.1F));
  CHECK(readsAs(" True ", true));
  CHECK(readsAs("-1", Level::kLow));
}

TEST_CASE("parseBound: a whole number may have a point or an exponent, and keeps every digit") {
  for (const std::string_view text : {"5.0", "5.", "+5.000", "0.5e1", "500E-2", "\u00a05\u00a0"}) {
    CAPTURE(text);
    CHECK(readsAs(text, 5));
    CHECK(readsAs(text, absl::int128(5)));
  }
  CHECK(readsAs("\u22121.5e+3", -1500));
  CHECK(readsAs("-0.0e-99", 0U));
  CHECK(readsAs("9007199254740993.0", std::int64_t{9'007'199'254'740'993}));
  CHECK(readsAs("1e20", absl::uint128(10'000'000'000) * 10'000'000'000));
  CHECK(select({INT64_MAX}, parsed<std::int64_t>("1e999999999999999999999"), {}) == ".");
}

TEST_CASE("parseBound: a box of a web form is on or off") {
  CHECK(readsAs("on", true));
  CHECK(readsAs("Off", false));
}

TEST_CASE("parseBound: a string is taken as it is") {
  CHECK(readsAs(" New York ", " New York "s));
  CHECK(readsAs("a\0b"s, "a\0b"s));
}

TEST_CASE("parseBound: a whole number of any size compares as the number it is") {
  const auto keys = {INT32_MIN, INT32_MAX};
  const std::string endless(60, '9');
  CHECK(select(keys, parsed<int>("2147483648"), {}) == "..");
  CHECK(select(keys, parsed<int>('-' + endless), exclusive(parsed<int>(endless))) == "xx");
  CHECK(select<std::uint64_t>({0}, {}, parsed<std::uint64_t>("-1")) == ".");
  CHECK(select<absl::uint128>({0}, {}, parsed<absl::uint128>("-1")) == ".");
}

TEST_CASE("parseBound: times are RFC 3339, or a date for midnight UTC") {
  const absl::Time midnight = absl::FromUnixSeconds(kFirstOfFebruary);
  for (const std::string_view text :
       {"2018-02-01", " 2018-02-01\n", "2018-02-01T00:00:00Z", "2018-02-01t00:00:00z",
        "2018-02-01 00:00:00Z", "2018-02-01T05:30:00+05:30", "2018-01-31T16:00:00.000-08:00"}) {
    CAPTURE(text);
    CHECK(readsAs(text, midnight));
  }
  CHECK(readsAs("1969-12-31T23:59:59.75Z", absl::FromUnixMillis(-250)));
  CHECK(readsAs("2018-02-01", absl::CivilDay(2018, 2, 1)));
  CHECK(readsAs("2018-02-01", chrono::year(2018) / 2 / 1));
  CHECK(readsAs("2018-02-01", chrono::sys_seconds(chrono::seconds(kFirstOfFebruary))));
}

TEST_CASE("parseBound: times as other tools export them") {
  const absl::Time midnight = absl::FromUnixSeconds(kFirstOfFebruary);
  for (const std::string_view text :
       {"2018-2-1", "2018/02/01", "2018.02.01", "20180201", "1 Feb 2018", "01-FEB-2018",
        "February 1, 2018", "Thursday, 1 February 2018", "2018-02-01 12:00 AM UTC"}) {
    CAPTURE(text);
    CHECK(readsAs(text, midnight));
  }
  for (const std::string_view text :
       {"2018-02-01T09:30Z",
        "2018-02-01 11:30:00+02",
        "2018-02-01T15:00:00+0530",
        "2018-02-01 01:30:00.0000000 -08:00",
        "2018-02-01 09:30:00 UTC",
        "2018-02-01  9:30 utc",
        "2018-02-01 10:30:00 +0100 CET",
        "2018-02-01 09:30:00 +0000 UTC",
        "2018-02-01 10:30 UTC+01:00",
        "2018-02-01T10:30+01:00[Europe/Paris]",
        "2018-02-01T09:30:00,000000000+00:00",
        "2018-02-01 9:30AM UTC",
        "2018-02-01 9:30:00pm +12",
        "2018-02-01 10:30 UTC+1",
        "2018-02-01 04:30 GMT-5",
        "2018-02-01 15:00 +5:30",
        "2018-02-01T06:00:00-3:30",
        "2018-02-01 06:30:00 -0300 -03",
        "2018-02-01 15:15:00 +0545 +0545",
        "2018-02-01 05:30-04:00",
        "2018-02-01T01:30-08:00",
        "2018-02-01 01:30 -08:00",
        "2018-02-01 01:30-0800",
        "2018-02-01 01:30:00-08:00",
        "2018-01-31 21:30-12:00",
        "2018-01-31 16:30:00-17:00",
        "2018-02-01\t\n09:30Z",
        "20180201T093000Z",
        "20180201T1030+01",
        "Thu, 01 Feb 2018 09:30:00 GMT",
        "Thu, 1 Feb 2018 04:30:00 -0500",
        "Thu Feb 01 2018 10:30:00 GMT+0100 (Central European Standard Time)",
        "Thu Feb  1 09:30:00 UTC 2018",
        "Thu Feb 1 10:30:00 2018 +0100",
        "01/Feb/2018:10:30:00 +0100",
        "Feb 1, 2018, 9:30:00\u202fPM +12:00"}) {
    CAPTURE(text);
    CHECK(readsAs(text, midnight + absl::Minutes(570)));
  }
  CHECK(readsAs("2024-03-01 09:30:00.745232+02", absl::FromUnixMicros(1'709'278'200'745'232)));
}

TEST_CASE("parseBound: a time that the key cannot hold falls between its neighbours") {
  const auto days = {absl::CivilDay(2018, 2, 1), absl::CivilDay(2018, 2, 2)};
  const auto noon = parsed<absl::CivilDay>("2018-02-01T12:00:00Z");
  CHECK(select(days, noon, {}) == ".x");
  CHECK(select(days, {}, exclusive(noon)) == "x.");

  using Second = chrono::sys_seconds;
  const auto half = parsed<Second>("1969-12-31T23:59:59.5Z");
  CHECK(select({Second(chrono::seconds(-1)), Second()}, half, {}) == ".x");
  CHECK(select<std::pair<Second, int>>({{Second(chrono::seconds(-1)), 9}, {}}, half, {}) == ".x");

  using Instant = chrono::sys_time<chrono::nanoseconds>;
  CHECK(select({Instant::min(), Instant::max()}, exclusive(parsed<Instant>("0001-01-01")),
               exclusive(parsed<Instant>("9999-12-31"))) == "xx");
}

TEST_CASE("parseBound: durations carry their unit") {
  using chrono::hours;
  CHECK(readsAs(" 1h30m ", absl::Minutes(90)));
  CHECK(readsAs("-120m", hours(-2)));
  CHECK(readsAs("250ms", chrono::duration<double>(0.25)));
  CHECK(select({hours(1), hours(2)}, parsed<hours>("90m"), {}) == ".x");
  CHECK(select({hours::min(), hours::max()}, parsed<hours>("-inf"), parsed<hours>("inf")) == "xx");
}

TEST_CASE("parseBound: durations as other tools export them") {
  for (const std::string_view text :
       {"1.5d", "1d12h", "1D 12H", "1 DAY 12 HOURS", "2160 Minutes", "PT2160m", "2 days -12:00:00",
        "1 day, 12 hours", "2160 min", "P1DT12H", "PT35H60M", "36:00:00", "1 day, 12:00:00",
        "1 days 12:00:00.000"}) {
    CAPTURE(text);
    CHECK(readsAs(text, absl::Hours(36)));
  }
  CHECK(readsAs("7d", chrono::hours(168)));
  CHECK(readsAs("-2w1d", absl::Hours(-360)));
  CHECK(readsAs("250\u00b5s", absl::Microseconds(250)));
  CHECK(readsAs("-00:00:01.5", absl::Milliseconds(-1500)));
  CHECK(readsAs("-1 day, 23:00:00", absl::Hours(-1)));
  CHECK(readsAs("7 DAYS", absl::Hours(168)));
  CHECK(readsAs("1 HOUR", absl::Hours(1)));
  CHECK(readsAs("-1 days +23:00:00", absl::Hours(-1)));
  CHECK(readsAs("-1 days -02:00:00", absl::Hours(-26)));
  CHECK(readsAs("0 days -00:30:00", absl::Minutes(-30)));
  for (const std::string_view text : {"--1:00:00", "1d +-1:00:00", "1-2:00:00", "d", "P", "PT", "-",
                                      "1d2", "1..2d", "1d-2h", "1:00:00x"}) {
    CAPTURE(text);
    CHECK_ERROR(parseBound<absl::Duration>("to", text), kInvalidArgument, "a duration such as");
  }
}

template <class T>
void checkCause(const std::string& cause, std::initializer_list<std::string> texts) {
  for (const std::string& text : texts) {
    CAPTURE(text);
    CHECK_ERROR(parseBound<T>("to", text), kInvalidArgument, cause);
  }
}

TEST_CASE("parseBound: an error gives the cause of a near miss") {
  checkCause<absl::Time>("has no offset", {"2024-03-01 09:30:00", "2024-03-01T09:30",
                                           "20240301T093000", "1 Mar 2024 9:30 PM"});
  checkCause<chrono::sys_days>("write a plus as %2B",
                               {"2024-03-01T09:30:00 01:00", "2024-03-01 09:30:00.5 02"});
  checkCause<absl::Time>("name of a zone", {"2024-03-01 09:30 CST", "2024-03-01 09:30 Asia/Tokyo"});
  checkCause<absl::Time>(
      "a span of time", {"2018-02-01 09:00-17:00", "2018-02-01T09:00-17:00",
                         "2018-02-01 09:00 -17:00", "2018-02-01 09:00-11:00",
                         "2018-02-01 9:00-5:00", "2018-02-01 9:00AM-5", "2018-02-01 9:00AM-11:00"});
  checkCause<absl::Time>("day and month", {"01/02/2024", "1.2.2024", "24-02-01", "2/1/24 9:30"});
  checkCause<absl::Time>("seconds, milliseconds", {"1517443200", "43132.5"});
  checkCause<absl::CivilDay>("no such day", {"2023-02-29", "2024-03-01T25:00:00Z"});
  checkCause<absl::Duration>("no unit", {"5"});
  checkCause<absl::Duration>("no fixed length", {"1M", "P1M", "P1m", "1 MONTH", "2 months", "1y"});
  checkCause<absl::Duration>("hours and minutes", {"1:30"});
  checkCause<int>("a comma", {"1,000"});
  checkCause<double>("a comma", {"2,5"});
}

TEST_CASE("parseBound: an error names the bound, the text and the form") {
  CHECK_ERROR(parseBound<int>("to", "12x"), kInvalidArgument,
              R"(bound "to" is "12x", but should be a whole number such as 42)");
  CHECK_ERROR(parseBound<bool>("to", "maybe"), kInvalidArgument, "true or false");
  CHECK_ERROR(parseBound<Level>("to", "kLow"), kInvalidArgument, "a whole number");
  CHECK_ERROR(parseBound<chrono::hours>("to", "5"), kInvalidArgument, "a duration such as");
  CHECK_ERROR(parseBound<absl::CivilDay>("to", "today"), kInvalidArgument, "such as 2018-02-01");
  CHECK_ERROR(parseBound<int>("to", "1\n2"), kInvalidArgument, R"("1\n2")");
  CHECK(parseBound<int>("to", std::string(100'000, 'x')).status().message().size() < 400);
}

TEST_CASE("parseBound: near misses are refused, never guessed at") {
  for (const std::string& text : {"1.5"s, "1e-3"s, "1e"s, "."s, "e3"s, "5.0.0"s, "1,000"s, "1 2"s,
                                  "0x10"s, "-"s, "+-1"s, "1\0"s}) {
    CAPTURE(text);
    CHECK_ERROR(parseBound<int>("to", text), kInvalidArgument, "a whole number");
  }
  for (const std::string_view text : {"nan", "-NaN", "2,5", "2.5kg", "."}) {
    CAPTURE(text);
    CHECK_ERROR(parseBound<double>("to", text), kInvalidArgument, "a number such as 2.5");
  }
  for (const std::string& text : {"18-02-01"s,
                                  "-018-02-01"s,
                                  "2018-02-30"s,
                                  "2018-13-01"s,
                                  "02/01/2018"s,
                                  "2018-02"s,
                                  "1517443200"s,
                                  "2018-02-01T09:30:00"s,
                                  "2018021"s,
                                  "2018-02-01T25:00:00Z"s,
                                  "2018-02-0109:30:00Z"s,
                                  "2018-02-01T09:30:00.Z"s,
                                  "2018-02-01T09:30:00 01:00"s,
                                  "2018-02-01T09:30:00+01:0"s,
                                  "2018-02-01 09:30 - 10:30"s,
                                  "2018-02-01 13:30 PM UTC"s,
                                  "2018-02-01 09:30:00 -0300 -04"s,
                                  "2018-02-01 9:30 +0100 PM"s,
                                  "2018-02-01 09:30 Etc/GMT+1"s,
                                  "2018-02-01T09:30:00[Europe/Paris]"s,
                                  "2018-02-01T09:30:00Z+01:00"s,
                                  "2018-02-01 (or later)"s,
                                  "2018-02-01\0x"s,
                                  "infinite-future"s}) {
    CAPTURE(text);
    CHECK_ERROR(parseBound<absl::Time>("to", text), kInvalidArgument, "an RFC 3339 time");
  }
}

}  // namespace
}  // namespace rangeline::parse_bound_test
