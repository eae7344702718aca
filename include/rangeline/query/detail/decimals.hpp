#pragma once

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <concepts>

// People write reals as decimals, and mean those and not the nearest binary fractions.

namespace rangeline::detail {

/// The `double` with the fewest digits that name `number`, so that a float that was written as 20.1
/// equals the literal 20.1. Different floats stay different and keep their order. It is a
/// template so that only its callers compile fmt's printing of floats.
template <std::same_as<float> Float>
double asWritten(Float number) {
  double real = 0;
  return absl::SimpleAtod(fmt::to_string(number), &real) ? real : number;
}

/// Two reals as whole numbers of one decimal unit, so that they add up as they do on paper: 0.1 and
/// 0.2 make 0.3. Two that need over 15 digits for that are left as they are.
class Decimals {
 public:
  Decimals() = default;

  template <std::floating_point R>
  Decimals(R start, double step) : start_(start), step_(step) {
    constexpr int kMostExactPower = 22;
    double scale = 1;
    for (int power = 0; power <= kMostExactPower; ++power, scale *= 10) {
      const double starts = std::nearbyint(start * scale);
      const double steps = std::nearbyint(step * scale);
      if (!(std::max(std::abs(starts), std::abs(steps)) < 1e15)) return;
      if (static_cast<R>(starts / scale) != start || steps / scale != step) continue;
      start_ = starts;
      step_ = steps;
      scale_ = scale;
      return;
    }
  }

  /// The start and so many steps. It is the same whether or not the compiler fuses operations.
  double after(double steps) const { return std::fma(steps, step_, start_) / scale_; }

  /// Whether the decimal that names `number` is exactly that number, as 0.5 is and 0.1 is not.
  static bool isBinary(double number) {
    const Decimals decimal(0.0, number);
    return std::fma(number, decimal.scale_, -decimal.step_) == 0;
  }

 private:
  double start_ = 0;
  double step_ = 0;
  double scale_ = 1;
};

}  // namespace rangeline::detail
