#pragma once

#include <absl/numeric/int128.h>
#include <absl/time/civil_time.h>
#include <absl/time/time.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "rangeline/rangeline.hpp"
#include "support/every_type.hpp"

// A mirror with a column of every Arrow type. tests/pyarrow/check.py has the same three rows.

namespace rangeline::testing::all_columns {

using every_type::Code;
using every_type::Grade;
using every_type::Numbers;
using every_type::Times;

struct Level {
  std::optional<absl::Time> at;
  std::string venue;
};
RANGELINE_FIELDS(Level, at, venue);

using Key =
    std::tuple<std::string, Numbers, Times, std::optional<std::pair<int, std::string>>, Code>;

struct Value {
  Numbers numbers;
  Times times;
  std::chrono::minutes minutes{};
  std::chrono::sys_days days;
  std::chrono::duration<double> seconds{};
  std::string text;
  std::vector<unsigned char> blob;
  std::array<unsigned char, 2> digest{};
  Code code;
  std::optional<double> price;
  std::optional<bool> isOpen;
  std::optional<Level> best;
  std::optional<std::array<std::int16_t, 2>> corners;
  std::vector<std::optional<std::string>> tags;
  std::map<std::string, std::set<double>> map;
  std::vector<std::optional<Level>> levels;
};
RANGELINE_FIELDS(Value, numbers, times, minutes, days, seconds, text, blob, digest, code, price,
                 isOpen, best, corners, tags, map, levels);

using Columns = Mirror<Key, Value>;

/// Row 0 has the least of each number and time, row 1 the greatest, and row 2 ordinary ones.
inline Record<Key, Value> recordAt(int n) {
  namespace chrono = std::chrono;
  const absl::int128 digits38 =
      absl::int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U - 1;
  // Some readers keep the two ends of int64 for infinities, and the least for "not a time".
  const std::int64_t nanoseconds =
      n == 2 ? -1'500'000'001 : (std::numeric_limits<std::int64_t>::max() - 1) * (2 * n - 1);
  Value value;
  value.numbers = every_type::numbersAt(n);
  value.numbers.i128 = n == 2 ? -6 : digits38 * (2 * n - 1);
  value.numbers.u128 = n == 1 ? absl::uint128(digits38) : n * 3;
  value.numbers.f64 = n - 0.5;
  value.times = {
      absl::FromUnixNanos(nanoseconds),          absl::Nanoseconds(nanoseconds),
      absl::CivilDay(1969, 12, 31) + n,          chrono::milliseconds(250 * n - 250),
      chrono::sys_seconds(chrono::hours(n - 1)), chrono::sys_days(chrono::days(40 * n - 40))};
  value.minutes = chrono::minutes(n - 1);
  value.days = chrono::sys_days(chrono::days(n - 1));
  value.seconds = chrono::duration<double>(n / 4.0);
  if (n > 0) {
    value.text = n == 1 ? "näme €𝄞" : "plain";
    value.blob.assign(n, 'b');
    value.digest = {'x', 'y'};
    value.code = {"c"};
    value.price = 1.25 * n;
    value.isOpen = n == 1;
    value.best = Level{n == 1 ? std::nullopt : std::optional(absl::FromUnixSeconds(2)), "X"};
    value.corners = {-1, static_cast<std::int16_t>(n)};
    value.tags = {std::nullopt, "t", ""};
    value.map = {{"a", {0.5, 1.5}}, {"b", {}}};
    value.levels = {std::nullopt, value.best};
  }
  const auto pair = n == 0 ? std::nullopt : std::optional(std::pair(-n, std::string("p")));
  return {{"k" + std::to_string(n), value.numbers, value.times, pair, {"kc"}}, value};
}

}  // namespace rangeline::testing::all_columns
