// A null leaves one end of a range open, and never widens a lookup or an erasure.

#include <doctest/doctest.h>

#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "mirror/ticks.hpp"

namespace rangeline::testing::unset_parameters_test {
namespace {

const std::optional<std::string> kNoName;
const std::optional<std::int64_t> kNoTime;

MIRROR_TEST_CASE("a lookup by an unset value is refused") {
  const Ticks ticks = openTicks(fixture, kByName);
  REQUIRE_OK(ticks.apply({{"A", Tick{1, "x"}}, {"B", Tick{2, "y"}}}));
  const char* const noText = nullptr;
  CHECK_ERROR(ticks.count(everyKey().by(kByName, kNoName)), kInvalidArgument, "by(index, x, x)");
  CHECK_ERROR(ticks.count(everyKey().by(kByName, noText)), kInvalidArgument, "is null");
  CHECK(keysOf(ticks.query(everyKey().by(kByName, kNoName, kNoName))) == "A B");
  CHECK(keysOf(ticks.query(everyKey().by(kByName))) == "A B");
  CHECK(keysOf(ticks.query(TickQuery::withKey(noText))).empty());
  CHECK(keysOf(ticks.query(TickQuery::withPrefix(noText))).empty());
  CHECK(keysOf(ticks.query(everyKey().where(field(&Tick::name) != kNoName))).empty());
}

MIRROR_TEST_CASE("an erasure whose range has only null ends is refused") {
  const Ticks ticks = openTicks(fixture, kByTime, kByName);
  putAt(ticks, "A", {1, 2});
  const TickQuery tenant = TickQuery::withPrefix("A");
  const auto any = field(&Tick::time) >= 0;
  for (const TickQuery& query :
       std::vector<TickQuery>{tenant.over(kByTime, std::nullopt, kNoTime),
                              everyKey().over(kByTime, std::nullopt, kNoTime).where(any),
                              tenant.asOf(kByTime, kNoTime), tenant.by(kByName, kNoName, kNoName),
                              TickQuery::withUpperBound(kNoName).where(any)}) {
    CAPTURE(textOf(query));
    CHECK_ERROR(ticks.eraseAll(query), kInvalidArgument, "both ends of a range are null");
  }
  REQUIRE_OK(ticks.trim(kByTime, kNoTime));
  CHECK(valueOf(ticks.eraseAll(tenant.over(kByTime, std::nullopt, 1))) == 1);
  CHECK(valueOf(ticks.eraseAll(tenant.over(kByTime))) == 1);
}

MIRROR_TEST_CASE("a row is read once it is dereferenced or stepped past") {
  const Ticks ticks = openTicks(fixture, kByTime);
  for (int key = 1; key <= 9; ++key) putAt(ticks, std::to_string(key), {key});

  const auto pageThrough = [](auto open) {
    std::string keys;
    std::optional<std::string> token;
    do {
      auto page = open(everyKey().after(token));
      for (const auto& row : page | std::views::take(2)) keys += row.key;
      token = page.pageToken();
    } while (token);
    return keys;
  };
  CHECK(pageThrough([&](const TickQuery& query) { return ticks.query(query); }) == "123456789");
  CHECK(pageThrough([&](const TickQuery& query) {
          return asOfJoin(ticks, query, kByTime, ticks, kByTime);
        }) == "123456789");

  auto rows = ticks.query(everyKey());
  CHECK((rows.begin() != rows.end()));
  CHECK(rows.stats().rowsReturned == 0);
  CHECK(rows.begin()->key == "1");
  ++rows.begin();
  CHECK(keysOf(std::move(rows)) == "3 4 5 6 7 8 9");
}

}  // namespace
}  // namespace rangeline::testing::unset_parameters_test
