// A shared library that hands a mirror's rows to any language that speaks Arrow. main.py loads it.

#include <absl/time/time.h>
#include <fmt/format.h>

#include <cstdint>
#include <cstdio>
#include <optional>
#include <rangeline/arrow/export_arrow.hpp>
#include <rangeline/rangeline.hpp>
#include <string>

namespace rl = rangeline;

namespace {

struct Trade {
  absl::Time time;
  double price = 0;
  std::int32_t size = 0;
  std::optional<std::string> venue;
};
RANGELINE_FIELDS(Trade, time, price, size, venue);

using Trades = rl::Mirror<std::string, Trade>;
using Query = rl::RangeQuery<std::string, Trade>;

absl::Status exportTrades(const char* prefix, ArrowArrayStream* stream) {
  // A real library would open a LevelDbStore, or be part of the service that feeds the mirror.
  const rl::RangeIndexProcessor byTime("by_time", &Trade::time);
  const absl::StatusOr<Trades> trades = Trades::open(rl::InMemoryStore::create(), "trades", byTime);
  if (!trades.ok()) return trades.status();
  const absl::Time open =
      absl::FromCivil(absl::CivilSecond(2024, 1, 2, 14, 30), absl::UTCTimeZone());
  for (int n = 0; n < 12; ++n) {
    const Trade trade{open + absl::Seconds(15 * n), 100 + n % 5 * 0.25, 100 * (1 + n % 3),
                      n % 4 == 3 ? std::nullopt : std::optional("XNYS")};
    if (absl::Status put = trades->put(n % 2 == 0 ? "IBM" : "MSFT", trade); !put.ok()) return put;
  }

  // The stream keeps alive what it reads, so the mirror may go.
  return rl::exportArrow(*trades, Query::withPrefix(prefix).over(byTime), stream);
}

}  // namespace

/// Fills `stream` with the trades of the symbols that start with `prefix`. False after an error.
extern "C" bool tradesAsArrow(const char* prefix, ArrowArrayStream* stream) {
  const absl::Status status = exportTrades(prefix, stream);
  if (!status.ok()) fmt::print(stderr, "{}\n", status.ToString());
  return status.ok();
}
