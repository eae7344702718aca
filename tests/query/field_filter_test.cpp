#include "rangeline/query/field_filter.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "query/sales.hpp"

namespace rangeline::testing::sales::field_filter_test {
namespace {

const auto kPrice = field(&Sale::price);
const auto kSize = field(&Sale::size);
const auto kCount = field(&Sale::count);
const auto kVenue = field(&Sale::venue);

std::string meeting(const Sales& sales, const FieldFilter<Sale>& filter) {
  std::string times = timesOf(sales, history().where(filter));
  CHECK(valueOf(sales.count(history().where(filter))) ==
        (times.empty() ? 0 : 1 + std::ranges::count(times, ' ')));
  return times;
}

MIRROR_TEST_CASE("an unset optional or NaN meets no comparison, and ! negates plainly") {
  const Sales sales = salesOf(fixture, priced({1, kNan, std::nullopt, 3}));
  CHECK(meeting(sales, kPrice != 1) == "3");
  CHECK(meeting(sales, !(kPrice == 1)) == "1 2 3");
  CHECK(meeting(sales, kPrice <= kInfinity) == "0 3");
  CHECK(meeting(sales, kPrice.isSet()) == "0 1 3");
  CHECK(meeting(sales, kPrice != kNan).empty());
  CHECK(meeting(sales, kPrice != std::optional<double>()).empty());
  CHECK(meeting(sales, !(kPrice == std::optional<double>())) == "0 1 2 3");
  CHECK(meeting(sales, kPrice > std::optional(2)) == "3");
  CHECK(meeting(sales, kPrice.in({kNan, 3.0, 0.0})) == "3");
  CHECK(meeting(sales, kPrice.in({})).empty());
}

MIRROR_TEST_CASE("numbers compare as the numbers they are") {
  constexpr std::int64_t kLarge = (std::int64_t{1} << 53) + 1;
  constexpr auto kGreatest = std::numeric_limits<std::uint64_t>::max();
  const Sales sales = salesOf(
      fixture, {{{0}, -0.0, -3, 0}, {{1}, 0x1p53, 2, 5}, {{2}, -kInfinity, kLarge, kGreatest}});
  CHECK(meeting(sales, kCount > -1) == "0 1 2");
  CHECK(meeting(sales, kCount != -1) == "0 1 2");
  CHECK(meeting(sales, kCount == -1).empty());
  CHECK(meeting(sales, kCount < 1e30) == "0 1 2");
  CHECK(meeting(sales, kCount >= kGreatest) == "2");
  CHECK(meeting(sales, kSize < kGreatest) == "0 1 2");
  CHECK(meeting(sales, kSize >= -2.5) == "1 2");
  CHECK(meeting(sales, kSize <= 2.5) == "0 1");
  CHECK(meeting(sales, kSize == 2.0) == "1");
  CHECK(meeting(sales, kSize != 2.5) == "0 1 2");
  CHECK(meeting(sales, kSize > 0x1p53) == "2");
  CHECK(meeting(sales, kSize > -kInfinity) == "0 1 2");
  CHECK(meeting(sales, kPrice >= kLarge).empty());
  CHECK(meeting(sales, kPrice < kLarge) == "0 1 2");
  CHECK(meeting(sales, kPrice < -kInfinity).empty());
  CHECK(meeting(sales, kPrice == 0) == "0");
  CHECK(meeting(sales, kPrice < 0) == "2");
  std::vector<int> many(20);
  std::iota(many.begin(), many.end(), -3);
  CHECK(meeting(sales, kPrice.in(many)) == "0");
  CHECK(meeting(sales, kSize.in(many)) == "0 1");
  CHECK(meeting(sales, kCount.in(many)) == "0 1");
}

MIRROR_TEST_CASE("strings, times, enums and inherited fields compare in their own order") {
  using namespace std::string_literals;
  const auto at = [](std::int64_t nanos) { return absl::FromUnixNanos(nanos); };
  const Sales sales = salesOf(fixture, {{{0}, {}, 0, {}, "", absl::InfinitePast(), Side::kSell},
                                        {{1}, {}, 0, {}, "X", at(-1)},
                                        {{2}, {}, 0, {}, "X\0"s, at(5)},
                                        {{3}, {}, 0, {}, "\xff", at(1'000'000'004)}});
  CHECK(meeting(sales, kVenue == "X") == "1");
  CHECK(meeting(sales, kVenue != "X"s) == "0 2 3");
  CHECK(meeting(sales, kVenue > std::string_view("X")) == "2 3");
  CHECK(meeting(sales, kVenue <= "X") == "0 1");
  CHECK(meeting(sales, kVenue.in({"", "X", "other"})) == "0 1");
  CHECK(meeting(sales, kVenue.in(std::set{"X\0"s})) == "2");
  CHECK(meeting(sales, kVenue != static_cast<const char*>(nullptr)).empty());
  CHECK(meeting(sales, field(&Sale::at) < at(5)) == "0 1");
  CHECK(meeting(sales, field(&Sale::at) > at(4)) == "2 3");
  CHECK(meeting(sales, field(&Sale::at) != at(5)) == "0 1 3");
  CHECK(meeting(sales, field(&Sale::at).in(std::vector(12, at(5)))) == "2");
  CHECK(meeting(sales, field(&Sale::side) < Side::kBuy) == "0");
  CHECK(meeting(sales, field(&Sale::time) >= 2 || kVenue == "") == "0 2 3");
}

TEST_CASE("a field filter prints as it is written") {
  const FieldFilter<Sale> filter =
      !(kSize >= 1000 && kVenue.in({"X", "Y"})) && (field(&Sale::time) < -1.5 || !kPrice.isSet());
  const std::string text =
      R"(!(size >= 1000 && venue.in({"X", "Y"})) && (time < -1.5 || !price.isSet()))";
  CHECK(fmt::to_string(filter) == text);
  CHECK(fmt::to_string(Query::withKey(1).where(filter).where(kVenue == "\"")) ==
        "withKey(1).where(" + text + R"( && venue == "\""))");
}

TEST_CASE("a field that is not stored is refused wherever it is named") {
  const Sales sales = openSales(InMemoryStore::create());
  const Query query = Query::withNoBounds().where(field(&Sale::unstored) == 0);
  CHECK_ERROR(sales.query(query).status(), kInvalidArgument, "int32 at byte");
  CHECK_ERROR(sales.count(query), kInvalidArgument, "is not stored");
  CHECK_ERROR(sales.eraseAll(query), kInvalidArgument, "is not stored");
  CHECK_ERROR(subscribe(sales, query), kInvalidArgument, "is not stored");
  CHECK_ERROR(sales.aggregate(history(), &Sale::unstored), kInvalidArgument, "is not stored");
}

TEST_CASE("pages that their minimum and maximum rule out are not examined") {
  const Sales sales = openSales(InMemoryStore::create());
  std::vector<Record<int, Sale>> records;
  records.reserve(5000);
  for (std::int64_t n = 0; n < 5000; ++n) records.push_back({1, Sale{{n}, {}, n}});
  REQUIRE_OK(sales.apply(records));
  REQUIRE_OK(sales.compact());
  auto rows = sales.query(history().where(kSize >= 2500 && kSize < 2510));
  CHECK(valueOf(rows.toVector()).size() == 10);
  CHECK(rows.stats().rowsExamined < 600);
  CHECK(valueOf(sales.eraseAll(history().where(kSize >= 3))) == 4997);
  CHECK(timesOf(sales, history()) == "0 1 2");
}

TEST_CASE("a subscription follows a field filter, also after a callable beside it has thrown") {
  const Sales sales = openSales(InMemoryStore::create());
  bool throws = false;
  auto changes = valueOf(
      subscribe(sales, Query::withNoBounds().where(kSize > 5).where([&](const int&, const Sale&) {
        if (std::exchange(throws, false)) throw std::runtime_error("once");
        return true;
      })));
  for (const std::int64_t size : {1, 9, 2, 3}) REQUIRE_OK(sales.put(1, {{size}, {}, size}));
  CHECK(valueOf(changes.poll())->value->size == 9);
  throws = true;
  CHECK_THROWS(static_cast<void>(changes.poll()));
  CHECK(valueOf(changes.poll())->kind == ChangeKind::kRemove);
  CHECK_FALSE(valueOf(changes.poll()));
}

/// Stores a sale as one opaque cell, and counts how many it decodes.
struct OpaqueCodec {
  static inline int decoded = 0;

  static std::string name() { return "opaque"; }
  static int version() { return 1; }
  static absl::Status encode(const Sale& sale, std::string& out) {
    return ValueCodec<Sale>::encode(sale, out);
  }
  static absl::StatusOr<Sale> decode(std::string_view bytes) {
    ++decoded;
    return ValueCodec<Sale>::decode(bytes);
  }
};

TEST_CASE("a value with its own codec is filtered too, and no row is decoded twice") {
  const Sales sales =
      valueOf(Sales::open(InMemoryStore::create(), "sales", kByTime, useValueCodec(OpaqueCodec())));
  for (const Sale& sale : priced({1, std::nullopt, 3, 4})) REQUIRE_OK(sales.put(1, sale));
  const Query query = history().where(kPrice > 2 || !kPrice.isSet());
  OpaqueCodec::decoded = 0;
  CHECK(timesOf(sales, query.withDescendingRange()) == "3 2 1");
  CHECK(OpaqueCodec::decoded == 4);
  const auto [price, greatest] =
      valueOf(sales.aggregate(query, columns(&Sale::price, stats::max(&Sale::time))));
  CHECK(price.sum() == 7);
  CHECK(greatest == 3);
  CHECK(OpaqueCodec::decoded == 8);

  const Sales others = openSales(InMemoryStore::create());
  std::string joined;
  for (const auto& row : asOfJoin(sales, query, kByTime, others, kByTime))
    joined += fmt::to_string(row.left.time);
  CHECK(joined == "123");
  CHECK(OpaqueCodec::decoded == 12);
}

}  // namespace
}  // namespace rangeline::testing::sales::field_filter_test
