#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

#include "mirror/ticks.hpp"

namespace rangeline::testing {

using TickJoin = AsOfCursor<std::string, Tick, Tick>;
using JoinedTicks = AsOfRow<std::string, Tick, Tick>;

/// The two mirrors of a join, in one store.
struct TradesAndQuotes {
  template <class... Parts>
  explicit TradesAndQuotes(const MirrorFixture& fixture, const Parts&... parts)
      : trades(valueOf(Ticks::open(fixture.store(), "trades", fixture.options(), parts...))),
        quotes(valueOf(Ticks::open(fixture.store(), "quotes", fixture.options(), parts...))) {}

  TickJoin join(const AsOfOptions<std::int64_t>& options = {},
                const TickQuery& query = everyKey()) const {
    return asOfJoin(trades, query, kByTime, quotes, kByTime, options);
  }

  Ticks trades;
  Ticks quotes;
};

/// The time of each right row, or `none`, with spaces between.
inline std::string rightTimesOf(TickJoin&& join) {
  std::string text;
  for (const JoinedTicks& row : valueOf(join.toVector()))
    text += (text.empty() ? "" : " ") + (row.right ? textOf(row.right->time) : "none");
  return text;
}

}  // namespace rangeline::testing
