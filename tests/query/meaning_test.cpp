// Comparisons and buckets mean what their writer meant.

#include <doctest/doctest.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "query/sales.hpp"

namespace rangeline::testing::sales::meaning_test {
namespace {

/// Each group as `name=count`.
template <class Groups>
std::string countsOf(const absl::StatusOr<Groups>& groups) {
  std::string text;
  for (const auto& [name, total] : valueOf(groups))
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", detail::show(name), total.count());
  return text;
}

/// A history of one key, whose values are their own range values.
template <class R>
struct Line {
  explicit Line(const std::vector<R>& values) {
    for (const R& value : values) REQUIRE_OK(mirror.put(1, value));
  }

  auto totals(const Buckets& buckets) const {
    return mirror.aggregateByBucket(all, [](const R& /*value*/) { return 1; }, index, buckets);
  }

  RangeIndexProcessor<R, R> index{"by_value", [](const R& value) { return value; }};
  Mirror<int, R> mirror = valueOf(Mirror<int, R>::open(InMemoryStore::create(), "line", index));
  RangeQuery<int, R> all = RangeQuery<int, R>::withNoBounds().over(index);
};

MIRROR_TEST_CASE("std::nullopt equals an unset field") {
  const Sales sales = salesOf(fixture, priced({1.0, std::nullopt, kNan}));
  CHECK(timesOf(sales, history().where(field(&Sale::price) == std::nullopt)) == "1");
  CHECK(timesOf(sales, history().where(field(&Sale::price) != std::nullopt)) == "0 2");
  CHECK(timesOf(sales, history().where(field(&Sale::size) == std::nullopt)).empty());
  CHECK(timesOf(sales, history().where(field(&Sale::size) != std::nullopt)) == "0 1 2");
}

struct Level {
  float level = 0;
};
RANGELINE_FIELDS(Level, level);

TEST_CASE("a float equals the double that has its digits") {
  using Levels = RangeQuery<float, Level>;
  const auto levels = valueOf(Mirror<float, Level>::open(InMemoryStore::create(), "levels"));
  REQUIRE_OK(levels.apply({{0.1F, Level{0.1F}}, {0.7F, Level{0.7F}}}));
  const auto count = [&](const FieldFilter<Level>& filter) {
    return valueOf(levels.count(Levels::withNoBounds().where(filter)));
  };
  const auto level = field(&Level::level);
  CHECK(count(level == 0.1) == 1);
  CHECK(count(level == double{0.1F}) == 1);
  CHECK(count(level.in(std::vector{0.1, 0.7})) == 2);
  CHECK(count(level > 0.1 && level < 0.7) == 0);
  CHECK(count(level >= 0.1 && level <= 0.7) == 2);
  CHECK(count(level >= 0.1000000001) == 1);
  CHECK(valueOf(levels.count(Levels::withRange(0.1, 0.1))) == 1);
  CHECK(valueOf(levels.get(0.7)).has_value());
}

TEST_CASE("a decimal width has decimal edges") {
  CHECK(countsOf(Line<double>({0.2, 0.3, 0.5, 0.6, 0.7}).totals(Buckets::every(0.1))) ==
        "0.2=1 0.3=1 0.5=1 0.6=1 0.7=1");
  CHECK(countsOf(Line<float>({-0.3F, 0.7F, 0.9F}).totals(Buckets::every(0.1F))) ==
        "-0.3=1 0.7=1 0.9=1");

  std::vector<double> edges;
  for (int n = -50; n < 50; ++n) edges.push_back((10 * n + 3) / 100.0);
  const auto totals = valueOf(Line<double>(edges).totals(Buckets::every(0.1, 0.03)));
  REQUIRE(totals.size() == edges.size());
  for (std::size_t n = 0; n < edges.size(); ++n) CHECK(totals[n].key == edges[n]);
}

TEST_CASE("a day that is a time is in its own month in every zone") {
  using std::chrono::sys_days;
  absl::TimeZone newYork;
  REQUIRE(absl::LoadTimeZone("America/New_York", &newYork));
  const sys_days first = std::chrono::year(2024) / 3 / 1;
  CHECK(valueOf(Line<sys_days>({first}).totals(Buckets::months(newYork))).at(0).key == first);
}

TEST_CASE("a chrono width cuts absl times, and a number is its own projection of a quantile") {
  const Line<absl::Time> times({absl::FromUnixSeconds(61)});
  const auto samples = valueOf(times.mirror.sample(
      times.all.over(times.index, absl::FromUnixSeconds(0), absl::FromUnixSeconds(130)),
      times.index, std::chrono::minutes(1)));
  REQUIRE(samples.size() == 1);
  CHECK(samples[0].key.second == absl::FromUnixSeconds(120));

  const Line<double> numbers({1, 2, 9});
  CHECK(valueOf(numbers.mirror.aggregate(numbers.all, stats::quantile(0.5))) == 2);
}

TEST_CASE("a sum that has overflowed gives no mean") {
  const Line<double> numbers({1e308, 1.5e308});
  CHECK(!valueOf(numbers.mirror.aggregate(numbers.all)).mean());
  CHECK(valueOf(numbers.mirror.aggregate(numbers.all, stats::mean())) == 1.25e308);
}

MIRROR_TEST_CASE("there is no empty bucket where rows were not read") {
  const Sales sales = salesOf(fixture, {{{5}}, {{25}}, {{45}}, {{65}}});
  const Query bounded = history().over(kByTime, 0, 79);
  const auto counts = [&](const Query& query) {
    return countsOf(
        sales.aggregateByBucket(query, &Sale::size, kByTime, Buckets::every(10).withEmpty()));
  };
  CHECK(counts(bounded.withLimit(2)) == "0=1 10=0 20=1");
  CHECK(counts(bounded.withDescendingRange().withLimit(2)) == "70=0 60=1 50=0 40=1");
  CHECK(counts(bounded.withLimit(5)) == "0=1 10=0 20=1 30=0 40=1 50=0 60=1 70=0");
  CHECK(counts(bounded.withLastPerKey(2)) == "40=1 50=0 60=1 70=0");

  auto page = sales.query(bounded.withLimit(3));
  REQUIRE_OK(page.toVector());
  CHECK(counts(bounded.after(page.pageToken())) == "60=1 70=0");

  REQUIRE_OK(sales.trim(kByTime, 35));
  CHECK(counts(bounded) == "30=0 40=1 50=0 60=1 70=0");
}

MIRROR_TEST_CASE("a limit spares the samples past it") {
  const Sales sales = salesOf(fixture, {{{7}}});
  const Query wide = history().over(kByTime, 0, 20'000'000);
  for (const Query& query : {wide, Query(wide.orderedByRange())}) {
    const auto first = valueOf(sales.sample(query.withLimit(10), kByTime, 1));
    REQUIRE(first.size() == 10);
    CHECK(first.back().key.second == 16);
    CHECK(valueOf(sales.sample(query.withDescendingRange().withLimit(3), kByTime, 1))
              .back()
              .key.second == 19'999'998);
    CHECK_ERROR(sales.sample(query, kByTime, 1), kResourceExhausted, "samples");
  }
}

MIRROR_TEST_CASE("asOf prints as it was written, and gives one row of a key") {
  const Sales sales = salesOf(fixture, {{{7}}});
  const Query moment = Query::withKey(1).asOf(kByTime, 25);
  CHECK(fmt::to_string(moment) == R"(withKey(1).asOf("by_time", 25))");
  CHECK(timesOf(sales, moment.withLastPerKey(1)) == "7");
  CHECK_ERROR(sales.count(moment.withLastPerKey(2)), kInvalidArgument, "asOf gives one row");
  CHECK_ERROR(sales.count(history().withLastPerKey(2).asOf(kByTime, 25)), kInvalidArgument,
              "asOf gives one row");
}

}  // namespace
}  // namespace rangeline::testing::sales::meaning_test
