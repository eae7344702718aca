#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <span>
#include <stdexcept>

namespace bench {

/// Stands for the rows of an answer, in any order. Each number counts with a factor that depends on
/// its key, its time and its column, so a number in the wrong place shows.
struct AnswerDigest {
  std::uint64_t rows = 0;
  double sum = 0;

  void add(std::int64_t key, std::int64_t time, std::span<const double> numbers) {
    double row = 1;
    for (double factor = 1; const double number : numbers) row += number * factor++;
    sum += row * static_cast<double>(1 + ((key * 31 + time) & 1023));
    ++rows;
  }

  void checkAgainst(const AnswerDigest& other) const {
    if (rows > 0 && rows == other.rows && std::abs(sum - other.sum) <= 1e-10 * std::abs(sum))
      return;
    throw std::runtime_error(
        fmt::format("the answers differ: {} rows that give {}, and {} that give {}", rows, sum,
                    other.rows, other.sum));
  }
};

}  // namespace bench
