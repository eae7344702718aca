#include "rangeline/query/statistics.hpp"

#include <doctest/doctest.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "query/sales.hpp"

namespace rangeline::testing::sales::statistics_test {
namespace {

std::optional<double> quantileOf(const Sales& sales, double q) {
  return valueOf(sales.aggregate(history(), stats::quantile(&Sale::price, q)));
}

std::optional<double> varianceOf(const Sales& sales) {
  return valueOf(sales.aggregate(history(), stats::variance(&Sale::price)));
}

MIRROR_TEST_CASE("variance divides by n - 1, and keeps the differences of large numbers") {
  CHECK(*varianceOf(salesOf(fixture, priced({2, 3, 5, std::nullopt, 7}))) ==
        doctest::Approx(59.0 / 12));
  CHECK(varianceOf(salesOf(fixture, priced({1e9 + 4, 1e9 + 7, 1e9 + 13, 1e9 + 16}))) == 30);
  CHECK_FALSE(varianceOf(salesOf(fixture, priced({2, kNan}))));
}

MIRROR_TEST_CASE("quantiles are exact, and linear between ranks") {
  CHECK(quantileOf(salesOf(fixture, priced({10, 34, 23, 123, 5, 56})), 0.5) == 28.5);
  const Sales sales = salesOf(fixture, priced({0, 1, 2, 3, 4, 5}));
  CHECK(quantileOf(sales, 0.3) == 1.5);
  CHECK(quantileOf(sales, 0) == 0);
  CHECK(quantileOf(sales, 1) == 5);
  for (const double q : {1.5, -0.1, kNan}) {
    CHECK_ERROR(sales.aggregate(history(), stats::quantile(&Sale::price, q)), kInvalidArgument,
                "quantile must be from 0 to 1");
  }
  CHECK(quantileOf(salesOf(fixture, priced({-kInfinity, -1})), 0.5) == -kInfinity);
  CHECK_FALSE(quantileOf(salesOf(fixture, priced({kNan})), 0.5));
}

MIRROR_TEST_CASE("a weighted mean drops a pair with either side missing") {
  const auto weighted = stats::weightedMean(&Sale::price, &Sale::count);
  const Sales sales = salesOf(
      fixture, {{{0}, 1, 0, 2}, {{1}, 2, 0, {}}, {{2}, {}, 0, 4}, {{3}, 8, 0, 5}, {{4}, 9, 0, 0}});
  CHECK(valueOf(sales.aggregate(history(), weighted)) == 6);
  CHECK_FALSE(valueOf(sales.aggregate(history().over(kByTime, 4, 4), weighted)));
}

MIRROR_TEST_CASE("no statistic overflows") {
  constexpr std::int64_t kLarge = 1'700'000'000'000'000'000;
  constexpr double kGreatest = std::numeric_limits<double>::max();
  std::vector<Sale> rows;
  rows.reserve(60);
  for (std::int64_t n = 0; n < 60; ++n)
    rows.push_back({{n}, n % 2 == 0 ? kGreatest : kGreatest / 2, kLarge + 1 + n % 6, 4});
  const Sales sales = salesOf(fixture, rows);
  const auto asked =
      columns(stats::max(&Sale::size), stats::mean(&Sale::size), stats::variance(&Sale::size),
              stats::mean(&Sale::price), stats::weightedMean(&Sale::price, &Sale::count));
  for (const bool isSealed : {false, true}) {
    if (isSealed) REQUIRE_OK(sales.compact());
    const auto [max, mean, variance, real, weighted] = valueOf(sales.aggregate(history(), asked));
    CHECK(max == kLarge + 6);
    CHECK(mean == 1.7e18);
    CHECK(*variance == doctest::Approx(175.0 / 59));
    CHECK(*real / kGreatest == doctest::Approx(0.75));
    CHECK(*weighted / kGreatest == doctest::Approx(0.75));
  }
  CHECK_ERROR(sales.aggregate(history(), &Sale::size), kOutOfRange, "does not fit 64 bits");
}

}  // namespace
}  // namespace rangeline::testing::sales::statistics_test
