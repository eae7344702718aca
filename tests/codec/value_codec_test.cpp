#include "rangeline/codec/value_codec.hpp"

#include <absl/numeric/int128.h>
#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <doctest/doctest.h>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "codec/samples.hpp"
#include "rangeline/codec/value_and_timestamp.hpp"

namespace samples::value_codec_test {
namespace {

using rangeline::ValueCodec;
using std::string_literals::operator""s;
namespace chrono = std::chrono;

struct Numbers {
  bool flag = false;
  char letter = 0;
  std::int8_t tiny = 0;
  std::uint16_t small = 0;
  std::int64_t large = 0;
  std::uint64_t huge = 0;
  absl::int128 wide = 0;
  float single = 0;
  double real = 0;
  friend bool operator==(const Numbers&, const Numbers&) = default;
};
RANGELINE_FIELDS(Numbers, flag, letter, tiny, small, large, huge, wide, single, real);

struct Times {
  absl::Time time;
  absl::Duration duration;
  absl::CivilDay day;
  chrono::sys_seconds second;
  chrono::duration<double> elapsed{};
  chrono::year_month_day date{};
  friend bool operator==(const Times&, const Times&) = default;
};
RANGELINE_FIELDS(Times, time, duration, day, second, elapsed, date);

struct Containers {
  std::vector<std::uint8_t> bytes;
  std::array<std::uint8_t, 2> digest{};
  std::array<std::string, 2> names;
  std::vector<bool> flags;
  std::set<int> set;
  std::map<std::string, std::vector<int>> map;
  std::unordered_map<int, int> hashed;
  friend bool operator==(const Containers&, const Containers&) = default;
};
RANGELINE_FIELDS(Containers, bytes, digest, names, flags, set, map, hashed);

struct Cached : Sensor {
  int stored = 0;
  int scratch = 7;
};
RANGELINE_SOME_FIELDS(Cached, site, stored);

template <class T>
T roundTrip(const T& value) {
  absl::StatusOr<T> decoded = ValueCodec<T>::decode(valueBytes(value));
  requireOk(decoded.status());
  return *std::move(decoded);
}

template <class T>
bool survives(const T& value) {
  return roundTrip(value) == value;
}

Reading fullReading() { return {{"a", -2}, 1.0, {1, -1, 64}, Level::kLow}; }

Tree treeOfDepth(int depth) {
  Tree tree;
  for (Tree* last = &tree; depth > 1; --depth) last = &last->children.emplace_back();
  return tree;
}

TEST_CASE("value codec: numbers survive at both extremes") {
  CHECK(survives(Numbers{}));
  CHECK(survives(Numbers{false, kLeast<char>, -128, 0, kLeast<std::int64_t>, 0, absl::Int128Min(),
                         kLeast<float>, -kInfinity}));
  CHECK(survives(Numbers{true, kGreatest<char>, 127, 65535, kGreatest<std::int64_t>,
                         kGreatest<std::uint64_t>, absl::Int128Max(), 0.1F, kGreatest<double>}));
}

struct Json {
  std::variant<std::monostate, double, std::string, std::vector<Json>> value;
  friend bool operator==(const Json&, const Json&) = default;
};
RANGELINE_FIELDS(Json, value);

TEST_CASE("value codec: a variant keeps its alternative") {
  using Twice = std::variant<int, int, std::optional<std::string>>;
  CHECK(survives(Twice(std::in_place_index<0>, 7)));
  CHECK(survives(Twice(std::in_place_index<1>, 7)));
  CHECK(survives(Twice(std::nullopt)));
  CHECK(survives(Json{std::vector<Json>{{}, {2.5}, {"x"s}, {std::vector<Json>{{-1.0}}}}}));
  CHECK(ValueCodec<Json>::name() ==
        "(value: variant<monostate, float64, string, list<enclosing 1>>)");

  using Either = std::variant<int, std::string>;
  CHECK(valueBytes(Either("a")) == "\0\0\1\1a"s);
  CHECK(absl::IsDataLoss(ValueCodec<Either>::decode("\0\0\0\0"s).status()));
  CHECK(absl::IsDataLoss(ValueCodec<Either>::decode("\1\2\1\1a"s).status()));
}

TEST_CASE("value codec: a variant that an exception has emptied is refused") {
  struct Thrower {
    operator Json() const { throw std::runtime_error("no value"); }
  };
  std::variant<int, Json> emptied;
  CHECK_THROWS(emptied.emplace<Json>(Thrower()));
  REQUIRE(emptied.valueless_by_exception());
  std::string bytes;
  CHECK(absl::IsInvalidArgument(ValueCodec<decltype(emptied)>::encode(emptied, bytes)));
}

TEST_CASE("value codec: NaN and the sign of zero survive") {
  CHECK(std::isnan(roundTrip(kNan)));
  CHECK(std::signbit(roundTrip(-0.0)));
  CHECK(std::isnan(roundTrip(Numbers{.single = std::nanf("")}).single));
  Times times;
  times.elapsed = chrono::duration<double>(kNan);
  CHECK(std::isnan(roundTrip(times).elapsed.count()));
}

TEST_CASE("value codec: times survive, before 1970 and out to the infinities") {
  CHECK(survives(Times{}));
  CHECK(survives(Times{absl::FromUnixNanos(-1), -absl::Nanoseconds(1) / 4,
                       absl::CivilDay(-44, 3, 15), chrono::sys_seconds(chrono::seconds(-1)),
                       chrono::duration<double>(-0.5), chrono::year(-44) / 3 / 15}));
  CHECK(survives(Times{absl::InfinitePast(), absl::InfiniteDuration(), absl::CivilDay::max(),
                       chrono::sys_seconds::max()}));
  CHECK(survives(Times{absl::InfiniteFuture(), -absl::InfiniteDuration(), absl::CivilDay::min(),
                       chrono::sys_seconds::min()}));
}

TEST_CASE("value codec: strings and containers survive") {
  CHECK(survives(""s));
  CHECK(survives("\0\xff"s + std::string(20'000, 'x')));
  CHECK(survives(Containers{}));
  CHECK(survives(Containers{{0, 255},
                            {255, 0},
                            {"", std::string(200, '\0')},
                            {true, false, true},
                            {-1, 5},
                            {{"", {}}, {"b", std::vector<int>(300, -70)}},
                            {{1, 2}, {3, 4}}}));
}

TEST_CASE("value codec: an unset optional keeps the fields after it in place") {
  using Value = std::tuple<std::optional<Reading>, std::optional<std::optional<bool>>, int>;
  CHECK(survives(Value{std::nullopt, std::nullopt, 5}));
  CHECK(survives(Value{Reading{}, std::make_optional(std::optional<bool>()), 5}));
  CHECK(survives(Value{fullReading(), false, 5}));
}

TEST_CASE("value codec: ValueAndTimestamp wraps a plain value or a struct") {
  CHECK(survives(rangeline::ValueAndTimestamp<Sensor>{{"a", 1}, -5}));
  CHECK(hex(valueBytes(rangeline::ValueAndTimestamp<std::string>{"a", 2})) == "016104");
}

TEST_CASE("value codec: members that RANGELINE_SOME_FIELDS leaves out read as their defaults") {
  const Cached read = roundTrip(Cached{{"inherited", 1}, 2, 3});
  CHECK(read.site == "inherited");
  CHECK(read.stored == 2);
  CHECK(read.number == 0);
  CHECK(read.scratch == 7);
}

TEST_CASE("value codec: a recursive type nests 100 deep and no further") {
  CHECK(survives(treeOfDepth(100)));
  std::string bytes;
  CHECK_ERROR(ValueCodec<Tree>::encode(treeOfDepth(101), bytes), kInvalidArgument, "100 deep");

  bytes = unhex("00");
  rangeline::detail::appendSized(bytes, valueBytes(treeOfDepth(100)));
  CHECK_ERROR(ValueCodec<Tree>::decode(bytes), kDataLoss, "damaged");
}

TEST_CASE("value codec: a host's codec can be part of a value, and its errors come through") {
  using Value = std::pair<std::optional<Word>, std::vector<Word>>;
  CHECK(survives(Value{std::nullopt, {{""}, {"\0"s}}}));
  CHECK(hex(valueBytes(Value{Word{"ab"}, {{"c"}}})) == "01026162020163");
  std::string out;
  CHECK_ERROR(ValueCodec<Value>::encode({{}, {{"?"}}}, out), kInvalidArgument, "unwritable word");
  CHECK_ERROR(ValueCodec<Value>::decode(valueBytes(Value{{}, {{"!"}}})), kDataLoss, "unreadable");
}

TEST_CASE("value codec: the stored bytes never change") {
  CHECK(hex(valueBytes(std::uint16_t{300})) == "ac02");
  CHECK(hex(valueBytes(std::int64_t{-2})) == "03");
  CHECK(hex(valueBytes(absl::int128{1})) == "0001");
  CHECK(hex(valueBytes(1.0F)) == "000000000000f03f");
  CHECK(hex(valueBytes("a\0"s)) == "026100");
  CHECK(hex(valueBytes(std::array<std::uint8_t, 2>{255, 0})) == "02ff00");
  CHECK(hex(valueBytes(absl::FromUnixNanos(1'000'000'001))) == "0205");
  CHECK(hex(valueBytes(absl::CivilDay(2018, 2, 1))) == "c41f41");
  CHECK(hex(valueBytes(std::map<std::string, std::vector<int>>{{"a", {1}}})) == "0401610102");
  CHECK(hex(valueBytes(fullReading())) == "01610301000000000000f03f040201800101");
  CHECK(hex(valueBytes(Reading{})) == "00000000000000000000000002");
}

TEST_CASE("value codec: bytes cut short or added to are data loss") {
  const std::string bytes = valueBytes(fullReading());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_ERROR(ValueCodec<Reading>::decode(bytes.substr(0, size)), kDataLoss, "");
  }
  CHECK_ERROR(ValueCodec<Reading>::decode(bytes + '\0'), kDataLoss, "not a value of type (sensor");
}

TEST_CASE("value codec: a cell that its type cannot hold is data loss") {
  CHECK_ERROR(ValueCodec<bool>::decode(unhex("02")), kDataLoss, "bool");
  CHECK_ERROR(ValueCodec<Level>::decode(valueBytes(128)), kDataLoss, "enum<int8>");
  CHECK_ERROR(ValueCodec<std::uint16_t>::decode(unhex("808004")), kDataLoss, "uint16");
  CHECK_ERROR(ValueCodec<std::optional<bool>>::decode(unhex("0200")), kDataLoss, "optional");
  CHECK_ERROR(ValueCodec<absl::CivilDay>::decode(unhex("c41f5f")), kDataLoss, "CivilDay");
  CHECK_ERROR(ValueCodec<std::string>::decode(unhex("ffffffffffffffff7f")), kDataLoss, "string");
  CHECK_ERROR((ValueCodec<std::array<std::uint8_t, 2>>::decode(unhex("0100"))), kDataLoss, "array");
}

TEST_CASE("value codec: a changed byte gives data loss, or a value that survives") {
  const std::string bytes = valueBytes(Containers{{1}, {}, {"a"}, {true}, {1}, {{"a", {1}}}, {}});
  std::mt19937_64 random(3);
  for (int round = 0; round < 1000; ++round) {
    std::string changed = bytes;
    changed[random() % bytes.size()] = static_cast<char>(random() >> (56 + random() % 8));
    const absl::StatusOr<Containers> read = ValueCodec<Containers>::decode(changed);
    CHECK((read.ok() ? survives(*read) : absl::IsDataLoss(read.status())));
  }
}

}  // namespace
}  // namespace samples::value_codec_test
