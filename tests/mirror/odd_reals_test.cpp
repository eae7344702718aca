#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>

#include "mirror/ticks.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "support/failing_store.hpp"

// Reals that are no decimals, in a column of decimals. Pages keep them as exceptions.

namespace rangeline::testing::odd_reals_test {
namespace {

constexpr std::int64_t kRows = 60;

/// Quarters, whose sums are exact, and some NaNs and negative zeros.
double priceAt(std::int64_t time) {
  if (time % 20 == 7) return std::nan("");
  return time % 20 == 9 ? -0.0 : static_cast<double>(time) / 4;
}

/// Batches this small do not raise the format.
void putPrices(const Ticks& ticks) {
  for (std::int64_t time = 0; time < kRows; ++time)
    REQUIRE_OK(ticks.put("a", {time, "", priceAt(time)}));
}

std::uint64_t formatOf(const Store& store) {
  return valueOf(detail::CatalogHeader::read(*store.snapshot())).format;
}

void checkPrices(const Ticks& ticks, const TickQuery& rows) {
  const auto all = valueOf(ticks.query(rows).toVector());
  CHECK(all.size() == kRows);
  for (const auto& [key, tick] : all) {
    CHECK(std::bit_cast<std::uint64_t>(tick.price) ==
          std::bit_cast<std::uint64_t>(priceAt(tick.time)));
  }
  CHECK_OK(ticks.verify());
}

TEST_CASE("sealed exceptions keep their bits and their totals, and raise the format") {
  const auto store = InMemoryStore::create();
  const Ticks ticks = valueOf(Ticks::open(store, "ticks", kByTime));
  putPrices(ticks);
  CHECK(formatOf(*store) == 1);
  REQUIRE_OK(ticks.compact());
  CHECK(formatOf(*store) == 3);
  checkPrices(ticks, everyRow());
  checkPrices(ticks, everyRow().withDescendingRange());

  // Times 5 to 10, less the NaN at 7, and with a zero at 9.
  const auto some = valueOf(ticks.aggregate(everyKey().over(kByTime, 5, 10), &Tick::price));
  CHECK(some.count() == 5);
  CHECK(some.sum() == (5 + 6 + 8 + 10) / 4.0);

  // A late row has the page packed again, from its exceptions.
  REQUIRE_OK(ticks.put("a", {-1, "", HUGE_VAL}));
  REQUIRE_OK(ticks.compact());
  checkPrices(ticks, everyKey().over(kByTime, 0, std::nullopt));
  CHECK(valueOf(ticks.aggregate(everyRow(), &Tick::price)).max() == HUGE_VAL);
}

TEST_CASE("the format is raised before the first page is written") {
  const auto inner = InMemoryStore::create();
  {
    const auto failing = std::make_shared<FailingStore>(inner);
    const Ticks ticks = valueOf(Ticks::open(failing, "ticks", kByTime));
    putPrices(ticks);
    failing->failWrite(1, FailedBatch::kPresent);
    CHECK_ERROR(ticks.compact(), kResourceExhausted, FailingStore::kMessage);
  }
  CHECK(formatOf(*inner) == 3);
  const Ticks ticks = valueOf(Ticks::open(inner, "ticks", kByTime));
  CHECK(valueOf(ticks.stats()).tailRows == kRows);
  checkPrices(ticks, everyRow());
}

TEST_CASE("filling an index raises the format, and keeps the bits of exceptions") {
  const auto store = InMemoryStore::create();
  putPrices(valueOf(Ticks::open(store, "ticks", kByTime)));
  CHECK(formatOf(*store) == 1);
  const RangeIndexProcessor again("again", &Tick::time);
  const Ticks ticks = valueOf(
      Ticks::open(store, "ticks", kByTime, again, Migration().fillFromHistory("again", "by_time")));
  CHECK(formatOf(*store) == 3);
  checkPrices(ticks, everyKey().over(again));
}

}  // namespace
}  // namespace rangeline::testing::odd_reals_test
