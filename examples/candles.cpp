// Keeps raw trades for a day and minute candles for good. A subscriber gets each candle once, when
// it is final, and until then a trade may be corrected.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <rangeline/rangeline.hpp>
#include <string>
#include <tuple>

namespace rl = rangeline;

namespace {

struct Trade {
  absl::Time time;
  double price = 0;
  std::int64_t size = 0;
};
RANGELINE_FIELDS(Trade, time, price, size);

/// Trades arrive in any order, so a candle keeps the times of its first and its last.
struct Candle {
  Trade open;
  Trade close;
  double high = 0;
  double low = 0;
  std::int64_t volume = 0;
};
RANGELINE_FIELDS(Candle, open, close, high, low, volume);

void addTrade(Candle& candle, const Trade& trade) {
  if (candle.volume == 0) candle = {trade, trade, trade.price, trade.price};
  if (trade.time < candle.open.time) candle.open = trade;
  if (trade.time >= candle.close.time) candle.close = trade;
  candle.high = std::max(candle.high, trade.price);
  candle.low = std::min(candle.low, trade.price);
  candle.volume += trade.size;
}

using Minute = std::tuple<std::string, absl::Time, absl::Time>;  // symbol, start, end
using Candles = rl::Mirror<Minute, Candle>;
using Trades = rl::Mirror<std::string, Trade>;

/// Prints what became of a write, and the candles that it closed.
bool report(const char* what, const absl::Status& status,
            rl::Subscription<Minute, Candle>& changes) {
  fmt::print("{}: {}\n", what, status.ToString());
  while (const auto change = changes.poll().value()) {
    const auto& [symbol, start, end] = change->key;
    const Candle candle = change->value.value_or(Candle());
    fmt::print("  {} {}  open {} high {} low {} close {} volume {}\n", symbol,
               absl::FormatTime("%a %H:%M", start, absl::UTCTimeZone()), candle.open.price,
               candle.high, candle.low, candle.close.price, candle.volume);
  }
  return status.ok();
}

}  // namespace

int main() {
  const auto store = rl::InMemoryStore::create();
  const rl::RangeIndexProcessor byTime("by_time", &Trade::time);
  const auto candles = Candles::open(store, "candles").value();
  const rl::Windows minutes =
      rl::Windows::tumbling(absl::Minutes(1)).withGrace(absl::Seconds(30)).whenClosed();
  const auto byMinute = rl::foldInto(candles, byTime, minutes, addTrade);
  const auto trades = Trades::open(store, "trades", byTime, byMinute).value();

  const auto allCandles = rl::RangeQuery<Minute, Candle>::withNoBounds();
  auto changes = rl::subscribe(candles, allCandles).value();

  const absl::Time monday =
      absl::FromCivil(absl::CivilMinute(2024, 3, 4, 14, 30), absl::UTCTimeZone());
  const Trade mistyped{monday + absl::Seconds(20), 1015, 300};
  if (!report("Monday's trades",
              trades.apply({{"ACME", Trade{monday + absl::Seconds(5), 100, 200}},
                            {"ACME", mistyped},
                            {"ACME", Trade{monday + absl::Seconds(70), 102, 100}}}),
              changes))
    return 1;

  rl::Batch correction;
  correction.retract(trades, "ACME", mistyped, byTime)
      .put(trades, "ACME", {mistyped.time, 101.5, mistyped.size});
  if (!report("A corrected price", correction.commit(), changes)) return 1;

  // No later trade closes the last candles of a day, so a timer moves the time on.
  const absl::Time now = monday + absl::Hours(25);
  if (!report("The night's timer", trades.advanceTime(byTime, now), changes)) return 1;
  if (!report("Tuesday's trade", trades.put("ACME", {now, 99, 50}), changes)) return 1;
  if (!report("Keeping one day", trades.trim(byTime, now - absl::Hours(24)), changes)) return 1;

  const auto allTrades = rl::RangeQuery<std::string, Trade>::withNoBounds().over(byTime);
  fmt::print("{} trade and {} candles are left\n", trades.count(allTrades).value(),
             candles.count(allCandles).value());
}
