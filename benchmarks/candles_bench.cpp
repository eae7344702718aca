// Candles with VWAP for every symbol and minute: built in, and as a host's own loop over a cursor.

#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "rangeline/rangeline.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "workload/answer_digest.hpp"

namespace bench::candles_bench {
namespace {

namespace rl = rangeline;

struct Trade {
  absl::Time time;
  double price = 0;
  std::int64_t size = 0;
  std::string venue;
};
RANGELINE_FIELDS(Trade, time, price, size, venue);

using Trades = rl::Mirror<std::int64_t, Trade>;
using Query = rl::RangeQuery<std::int64_t, Trade>;

const rl::RangeIndexProcessor kByTime("by_time", &Trade::time);

/// A trading day of 390 minutes, in which 100 symbols trade at random times.
void fill(const Trades& trades, std::size_t count) {
  constexpr std::size_t kSymbols = 100;
  constexpr std::size_t kDayMicros = std::size_t{390} * 60'000'000;
  std::mt19937_64 random(1);
  std::vector<std::int64_t> cents(kSymbols, 20'000);
  std::vector<rl::Record<std::int64_t, Trade>> batch;
  for (std::size_t n = 0; n < count; ++n) {
    const std::size_t symbol = random() % kSymbols;
    cents[symbol] += static_cast<std::int64_t>(random() % 5) - 2;
    const absl::Time time =
        absl::FromUnixSeconds(1'700'000'040) + absl::Microseconds(n * kDayMicros / count);
    batch.push_back({static_cast<std::int64_t>(symbol),
                     Trade{time, static_cast<double>(cents[symbol]) / 100,
                           1 + static_cast<std::int64_t>(random() % 1000),
                           std::string(1, static_cast<char>('A' + random() % 8))}});
    if (batch.size() < 1000 && n + 1 < count) continue;
    rl::detail::throwIfError(trades.apply(batch));
    batch.clear();
  }
  rl::detail::throwIfError(trades.compact());
}

AnswerDigest builtIn(const Trades& trades) {
  const auto bars = trades
                        .aggregateByKeyAndBucket(
                            Query::withNoBounds(),
                            rl::columns(&Trade::price, &Trade::size,
                                        rl::stats::weightedMean(&Trade::price, &Trade::size)),
                            kByTime, absl::Minutes(1))
                        .value();
  AnswerDigest digest;
  for (const auto& [group, totals] : bars) {
    const auto& [price, size, vwap] = totals;
    digest.add(group.first, absl::ToUnixSeconds(group.second),
               std::array{*price.first(), *price.max(), *price.min(), *price.last(),
                          static_cast<double>(size.sum()), *vwap});
  }
  return digest;
}

AnswerDigest ownLoop(const Trades& trades) {
  struct Bar {
    std::int64_t symbol;
    absl::Time start;
    double open, high, low, close;
    double volume = 0, turnover = 0;
  };
  std::vector<Bar> bars;
  absl::Time end;
  for (const auto& [symbol, trade] : trades.query(Query::withNoBounds().over(kByTime))) {
    if (bars.empty() || bars.back().symbol != symbol || trade.time >= end) {
      const absl::Time start = absl::FromUnixSeconds(absl::ToUnixSeconds(trade.time) / 60 * 60);
      end = start + absl::Minutes(1);
      bars.push_back({symbol, start, trade.price, trade.price, trade.price, trade.price});
    }
    Bar& bar = bars.back();
    bar.high = std::max(bar.high, trade.price);
    bar.low = std::min(bar.low, trade.price);
    bar.close = trade.price;
    bar.volume += static_cast<double>(trade.size);
    bar.turnover += static_cast<double>(trade.size) * trade.price;
  }
  AnswerDigest digest;
  for (const Bar& bar : bars) {
    digest.add(
        bar.symbol, absl::ToUnixSeconds(bar.start),
        std::array{bar.open, bar.high, bar.low, bar.close, bar.volume, bar.turnover / bar.volume});
  }
  return digest;
}

Measurement measure(std::size_t count) {
  const ScratchFolder folder;
  const Trades trades =
      Trades::open(rl::LevelDbStore::open(folder.path()).value(), "trades", kByTime).value();
  fill(trades, count);
  builtIn(trades).checkAgainst(ownLoop(trades));
  double ours = std::numeric_limits<double>::infinity();
  double loop = ours;
  for (int round = 0; round < 5; ++round) {
    ours = std::min(ours, secondsFor([&] { builtIn(trades); }));
    loop = std::min(loop, secondsFor([&] { ownLoop(trades); }));
  }
  return {ours, count, {{"ms", 1e3 * ours}, {"loop_ms", 1e3 * loop}}};
}

void define(Suite& suite) {
  const char* const name = "analytics/candles";
  const char* const row = "5,000,000 trades of 100 symbols";
  suite.once.push_back(
      {name, [count = suite.settings.scaled(5'000'000)] { return measure(count); }});
  suite.tables.push_back({"Candles with VWAP by symbol and minute",
                          {{row, "Built in", measured(name, "ms"), {}, " ms"},
                           {row, "A host's loop", measured(name, "loop_ms"), {}, " ms"},
                           {row, "Speed ÷ the loop",
                            ratio(measured(name, "loop_ms"), measured(name, "ms")), atLeast(2)}}});
}

const bool kAdded = addSuite(61, define);

}  // namespace
}  // namespace bench::candles_bench
