#include "rangeline/query/bound.hpp"

#include <doctest/doctest.h>

#include <array>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "query/selection.hpp"
#include "rangeline/codec/fields.hpp"
#include "rangeline/query/range_query.hpp"

namespace rangeline::bound_test {
namespace {

namespace chrono = std::chrono;
using std::nullopt;
using std::string_literals::operator""s;
using testing::select;

using Pair = std::tuple<int, std::string>;
using Bytes = std::vector<std::uint8_t>;

struct Account {
  std::string tenant;
  std::optional<std::uint8_t> user;
};
RANGELINE_FIELDS(Account, tenant, user);

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t kBeyondInt = 5'000'000'000;

// What would change a bound's or a key's meaning does not convert.
static_assert(!std::convertible_to<double, Bound<int>>);
static_assert(!std::convertible_to<decltype(exclusive(0.5)), Bound<int>>);
static_assert(!std::convertible_to<std::optional<double>, Bound<int>>);
static_assert(!std::convertible_to<std::tuple<double>, Bound<Pair>>);
static_assert(!std::convertible_to<std::tuple<int, std::string, int>, Bound<Pair>>);
static_assert(!std::convertible_to<bool, Bound<int>>);
static_assert(!std::convertible_to<const char*, Bound<bool>>);
static_assert(!std::convertible_to<int, Bound<chrono::seconds>>);
static_assert(!std::convertible_to<chrono::duration<double>, Bound<chrono::seconds>>);
static_assert(!std::convertible_to<chrono::steady_clock::time_point, Bound<chrono::sys_seconds>>);
static_assert(!std::convertible_to<Bound<chrono::sys_days>, Bound<chrono::sys_seconds>>);
static_assert(!std::convertible_to<Bound<float>, Bound<double>>);
static_assert(!std::convertible_to<double, detail::KeyArgument<int>>);
static_assert(!std::convertible_to<std::tuple<int>, detail::KeyArgument<Pair>>);
static_assert(!std::convertible_to<std::nullptr_t, detail::KeyArgument<std::string>>);

template <class K>
std::string withPrefix(std::initializer_list<K> keys,
                       const std::type_identity_t<detail::PrefixArgument<K>>& prefix) {
  const auto both = detail::Access::make<Bound<K>>(std::in_place, detail::Fit<K>(prefix));
  return select(keys, both, both);
}

TEST_CASE("bound: both ends are inclusive unless wrapped in exclusive") {
  const auto keys = {-2, -1, 0, 1, 2};
  CHECK(select(keys, -1, 1) == ".xxx.");
  CHECK(select(keys, exclusive(-1), 1) == "..xx.");
  CHECK(select(keys, -1, exclusive(1)) == ".xx..");
  CHECK(select(keys, 1, 1) == "...x.");
  CHECK(select(keys, 1, exclusive(1)) == ".....");
  CHECK(select(keys, 2, 1) == ".....");
}

TEST_CASE("bound: every null form is unbounded, also inside exclusive") {
  const int* noNumber = nullptr;
  for (const Bound<int>& null : std::initializer_list<Bound<int>>{{},
                                                                  nullopt,
                                                                  nullptr,
                                                                  std::optional<long>(),
                                                                  noNumber,
                                                                  exclusive(nullopt),
                                                                  exclusive(nullptr),
                                                                  exclusive(std::optional<int>()),
                                                                  exclusive(noNumber),
                                                                  exclusive(Bound<int>()),
                                                                  Bound<long>(),
                                                                  std::optional<Bound<int>>()}) {
    CHECK_FALSE(null.isBounded());
    CHECK_FALSE(null.isExclusive());
    CHECK(select({INT32_MIN, 0, INT32_MAX}, null, null) == "xxx");
  }
  const char* noText = nullptr;
  CHECK_FALSE(Bound<std::string>(noText).isBounded());
  CHECK_FALSE(Bound<std::string>(exclusive(noText)).isBounded());
  CHECK_FALSE(Bound<std::string>(std::optional(noText)).isBounded());
  CHECK_FALSE(Bound<Account>(noText).isBounded());
}

TEST_CASE("bound: a set optional, a pointer and another bound give their value") {
  const int one = 1;
  CHECK(select({0, 1, 2}, std::optional(1), &one) == ".x.");
  CHECK(select({0, 1, 2}, exclusive(&one), {}) == "..x");
  CHECK(select({0, 1, 2}, {}, exclusive(Bound<int>(1))) == "x..");
  CHECK(select({0, 1, 2}, {}, Bound<long>(exclusive(1))) == "x..");
}

TEST_CASE("bound: the empty string is an ordinary key, and a string is no prefix") {
  const auto keys = {""s, "a"s, "a\0"s, "ab"s, "\xff"s};
  CHECK(select(keys, {}, "") == "x....");
  CHECK(select(keys, exclusive(""), "a") == ".x...");
  CHECK(select(keys, exclusive("a"s), std::string_view("\xff")) == "..xxx");
}

TEST_CASE("bound: an integer outside the key's range compares as the number it is") {
  const std::initializer_list<std::uint8_t> keys = {0, 44, 255};
  CHECK(select(keys, -1, 300) == "xxx");
  CHECK(select(keys, exclusive(-1), exclusive(256)) == "xxx");
  CHECK(select(keys, 256, {}) == "...");
  CHECK(select(keys, {}, -1) == "...");
  CHECK(select(keys, exclusive(255), {}) == "...");
  CHECK(select(keys, {}, exclusive(0)) == "...");
  CHECK(select<std::int64_t>({-1, INT64_MAX}, {}, exclusive(UINT64_MAX)) == "xx");
  CHECK(select<absl::uint128>({0, absl::Uint128Max()}, exclusive(-1), 7) == "x.");
}

TEST_CASE("bound: an integer keeps its number through a bound of a narrower type") {
  const std::initializer_list<std::int64_t> keys = {INT32_MAX + 1LL, kBeyondInt, kBeyondInt + 1};
  CHECK(select(keys, {}, Bound<int>(kBeyondInt)) == "xx.");
  CHECK(select(keys, Bound<int>(exclusive(kBeyondInt)), {}) == "..x");
  CHECK(select({-6, -5, 0}, Bound<unsigned>(-5), {}) == ".xx");
}

TEST_CASE("bound: a number that no real equals falls between its neighbours") {
  // 0.1F is a little more than 0.1, but is written with the same digits.
  CHECK(select({0.1F}, 0.1, {}) == "x");
  CHECK(select({0.1F}, {}, 0.1) == "x");
  CHECK(select({0.1F}, {}, 0.0999999999) == ".");
  using Float = std::numeric_limits<float>;
  CHECK(select({Float::max(), Float::infinity()}, {}, 1e300) == "x.");
  CHECK(select({0x1p53, 0x1p53 + 2}, (std::int64_t{1} << 53) + 1, {}) == ".x");
  CHECK(select({-kInfinity, 0.0, kInfinity}, exclusive(-kInfinity), -0.0) == ".x.");
}

TEST_CASE("bound: chrono values compare exactly across units, before 1970 too") {
  using chrono::milliseconds;
  using chrono::seconds;
  const auto keys = {seconds(-2), seconds(-1), seconds(1), seconds(2)};
  CHECK(select(keys, milliseconds(-1500), milliseconds(1500)) == ".xx.");
  CHECK(select(keys, exclusive(milliseconds(-1001)), exclusive(milliseconds(1001))) == ".xx.");
  CHECK(select(keys, exclusive(milliseconds(-2000)), milliseconds(2000)) == ".xxx");

  using Instant = chrono::sys_time<chrono::nanoseconds>;
  const chrono::sys_days farOff = chrono::year(9999) / 1 / 1;
  CHECK(select({Instant::min(), Instant::max()}, {}, exclusive(farOff)) == "xx");
  CHECK(select({Instant::min(), Instant::max()}, farOff, {}) == "..");
  CHECK(Bound<chrono::duration<double>>(milliseconds(1500)).value()->count() == 1.5);
}

TEST_CASE("bound: leading parts stand for all their extensions") {
  const std::initializer_list<Pair> keys = {{1, "x"}, {2, "x"}, {2, "y"}, {5, "x"}};
  CHECK(select(keys, exclusive(1), exclusive(5)) == ".xx.");
  CHECK(select(keys, std::tuple(2), std::tuple(2)) == ".xx.");
  CHECK(select(keys, {2, "y"}, 5) == "..xx");
  CHECK(select(keys, exclusive(std::pair(2, "x")), {}) == "..xx");
  CHECK(select(keys, Bound<int>(exclusive(1)), Bound<long>(2)) == ".xx.");
  CHECK(select(keys, {-kBeyondInt, "z"}, {kBeyondInt, ""}) == "xxxx");
}

TEST_CASE("bound: a struct's leading fields match whole, and may be unset optionals") {
  const std::initializer_list<Account> keys = {
      {"acme", nullopt}, {"acme", 0}, {"acme", 255}, {"acme2", 0}};
  CHECK(select(keys, "acme", "acme") == "xxx.");
  CHECK(select(keys, exclusive(Bound<std::string>("acme")), {}) == "...x");
  CHECK(select(keys, {"acme", nullopt}, {"acme", 0}) == "xx..");
  CHECK(select(keys, {"acme", -1}, {"acme", std::optional(300)}) == ".xx.");
  CHECK(select(keys, Account{"acme", 255}, {}) == "..xx");
}

TEST_CASE("bound: NaN and an oversize limit are refused, naming the end") {
  detail::ByteRange range;
  const Bound<float> nan = std::numeric_limits<double>::quiet_NaN();
  CHECK_ERROR(detail::narrow(range, nan, {}, detail::appendKey<float>), kInvalidArgument,
              "lower bound: NaN");
  const Bound<std::string> oversize = std::string(kMaxKeyBytes, 'x');
  CHECK_ERROR(detail::narrow(range, {}, oversize, detail::appendKey<std::string>), kInvalidArgument,
              "upper bound: it takes 65538 bytes");
}

TEST_CASE("prefix: of strings and bytes, also where it ends in 00 or ff") {
  const auto texts = {""s, "a"s, "a\0"s, "a\0b"s, "ab"s, "b"s};
  CHECK(withPrefix(texts, "a") == ".xxxx.");
  CHECK(withPrefix(texts, "a\0"s) == "..xx..");
  CHECK(withPrefix(texts, "") == "xxxxxx");
  CHECK(withPrefix(texts, static_cast<const char*>(nullptr)) == "......");

  const std::initializer_list<Bytes> bytes = {{1, 0xff}, {1, 0xff, 5}, {2}, {0xff}, {0xff, 1}};
  CHECK(withPrefix(bytes, {1, 0xff}) == "xx...");
  CHECK(withPrefix(bytes, {0xff}) == "...xx");

  const std::initializer_list<std::array<std::uint8_t, 2>> arrays = {{1, 0}, {1, 0xff}, {2, 0}};
  CHECK(withPrefix(arrays, {1}) == "xx.");
  CHECK(withPrefix(arrays, Bytes{1, 0xff}) == ".x.");
  CHECK(withPrefix(arrays, {1, 0xff, 0}) == "...");
}

TEST_CASE("prefix: of a tuple or struct, it matches whole parts") {
  const std::initializer_list<Account> keys = {{"acme", 1}, {"acme", 255}, {"acme2", 1}};
  CHECK(withPrefix(keys, "acme") == "xx.");
  CHECK(withPrefix(keys, {"acme", 1}) == "x..");
  CHECK(withPrefix(keys, {"acme", 257}) == "...");
}

TEST_CASE("key argument: one that no key equals is no key, and is never wrapped") {
  const detail::KeyArgument<int> fitting = std::int64_t{-7};
  CHECK(*detail::exactKey<int>(fitting) == -7);
  CHECK(detail::exactKey<int>(kBeyondInt) == nullptr);
  CHECK(detail::exactKey<unsigned>(-1) == nullptr);
  CHECK(detail::exactKey<float>(0.1000000001) == nullptr);
  CHECK(detail::exactKey<Pair>({kBeyondInt, "x"}) == nullptr);
  CHECK(detail::exactKey<std::string>(static_cast<const char*>(nullptr)) == nullptr);
}

TEST_CASE("query: getLowerBound and getUpperBound give a bound that is a whole key") {
  using Query = RangeQuery<Pair, int>;
  Query query = Query::withRange({1, "a"}, exclusive(Pair{2, "b"})).withLimit(3);
  CHECK((query.getLowerBound() == Pair{1, "a"}));
  CHECK((query.getUpperBound() == Pair{2, "b"}));

  query = Query::withKey({1, "a"});
  CHECK((query.getLowerBound() == Pair{1, "a"}));
  CHECK((query.getUpperBound() == Pair{1, "a"}));

  CHECK_FALSE(Query::withLowerBound({1, "a"}).getUpperBound().has_value());
  CHECK_FALSE(Query::withUpperBound({1, "a"}).getLowerBound().has_value());
  for (const Query& partial :
       {Query::withNoBounds(), Query::withRange(1, 2), Query::withPrefix(1),
        Query::withKeys({{1, "a"}, {2, "b"}}), Query::withKey({kBeyondInt, "a"})}) {
    CHECK_FALSE(partial.getLowerBound().has_value());
    CHECK_FALSE(partial.getUpperBound().has_value());
  }
}

}  // namespace
}  // namespace rangeline::bound_test
