#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "../engines/mirror_by_time.hpp"

namespace bench {

/// Writes `count` rows of `keys` keys in order of time, and calls `also(key, row)` with each. The
/// keys are drawn evenly, the times are distinct and spread over one trading day in microseconds,
/// and `makeRow(time, random)` gives the rest.
template <class V, class MakeRow, class Also>
void writeDay(const rangeline::Mirror<Key, V>& mirror, std::size_t keys, std::size_t count,
              MakeRow makeRow, Also also) {
  constexpr Time kOpen = 1'704'205'800'000'000;
  constexpr Time kDay = 23'400'000'000;
  constexpr std::size_t kBatchRows = 1000;
  const Time step = kDay / static_cast<Time>(count);
  std::mt19937_64 random(count);
  std::vector<rangeline::Record<Key, V>> batch;
  for (std::size_t n = 0; n < count; ++n) {
    const Time time = kOpen + static_cast<Time>(n) * step + static_cast<Time>(random() % step);
    const auto& record = batch.emplace_back(
        rangeline::Record<Key, V>{static_cast<Key>(random() % keys), makeRow(time, random)});
    also(record.key, *record.value);
    if (batch.size() < kBatchRows && n + 1 < count) continue;
    check(mirror.apply(batch));
    batch.clear();
  }
}

/// A quote with prices in cents and sizes in lots.
inline Quote quoteAt(Time time, std::mt19937_64& random) {
  const std::uint64_t cents = 10'000 + random() % 500;
  return {time, static_cast<double>(cents) / 100,
          static_cast<double>(cents + 1 + random() % 5) / 100,
          static_cast<std::int32_t>(100 + random() % 20 * 100),
          static_cast<std::int32_t>(100 + random() % 20 * 100)};
}

}  // namespace bench
