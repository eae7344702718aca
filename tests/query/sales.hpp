#pragma once

#include <absl/time/time.h>
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rangeline/rangeline.hpp"
#include "support/mirror_fixture.hpp"

// The one mirror type of the tests of analytics.

namespace rangeline::testing::sales {

enum class Side : std::int8_t { kSell = -1, kBuy = 1 };

struct Timed {
  std::int64_t time = 0;
};

struct Sale : Timed {
  std::optional<double> price = {};
  std::int64_t size = 0;
  std::optional<std::uint64_t> count = {};
  std::string venue = {};
  absl::Time at = {};
  Side side = Side::kBuy;
  int unstored = 0;
};
RANGELINE_SOME_FIELDS(Sale, time, price, size, count, venue, at, side);

using Sales = Mirror<int, Sale>;
using Query = RangeQuery<int, Sale>;

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline const RangeIndexProcessor<Sale, std::int64_t> kByTime("by_time",
                                                             [](const Sale& s) { return s.time; });
inline const RangeIndexProcessor<Sale, absl::Time> kByInstant("by_instant", &Sale::at);

inline Query history() { return Query::withNoBounds().over(kByTime); }

inline Sales openSales(const std::shared_ptr<Store>& store, const MirrorOptions& options = {},
                       const std::string& name = "sales") {
  return valueOf(Sales::open(store, name, kByTime, kByInstant, options));
}

/// A new mirror whose key 1 has these rows.
inline Sales salesOf(const MirrorFixture& fixture, const std::vector<Sale>& rows) {
  static int opened = 0;
  Sales sales = openSales(fixture.store(), fixture.options(), fmt::format("sales{}", ++opened));
  for (const Sale& row : rows) REQUIRE_OK(sales.put(1, row));
  return sales;
}

/// Rows with these prices, at the times 0, 1 and so on.
inline std::vector<Sale> priced(const std::vector<std::optional<double>>& prices) {
  std::vector<Sale> rows;
  rows.reserve(prices.size());
  for (const std::optional<double>& price : prices) rows.push_back({{std::ssize(rows)}, price});
  return rows;
}

/// The times of the rows that a query returns, as `0 3`.
inline std::string timesOf(const Reader<int, Sale>& sales, const Query& query) {
  std::string text;
  for (const auto& [key, sale] : sales.query(query))
    text += fmt::format("{}{}", text.empty() ? "" : " ", sale.time);
  return text;
}

}  // namespace rangeline::testing::sales
