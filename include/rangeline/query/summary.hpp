#pragma once

#include <absl/status/statusor.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <type_traits>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/codec/detail/show.hpp"
#include "rangeline/codec/detail/value_encoding.hpp"
#include "rangeline/rows/totals.hpp"

namespace rangeline {

namespace detail {
/// The 64-bit type that a `T` is held and summed as.
template <Number T>
using Widened =
    std::conditional_t<Real<T>, double,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;
}  // namespace detail

/// The totals of some numbers. Unset optionals and NaN are not among them. An immutable value.
template <detail::Number T>
class Summary {
 public:
  /// The type of a sum: `double`, `std::int64_t` or `std::uint64_t`.
  using Sum = detail::Widened<T>;

  /// The summary of no numbers.
  Summary() = default;

  /// How many numbers there are.
  std::uint64_t count() const { return totals_.column.count(); }

  /// The sum, which is exact for integers. A sum of reals depends, in its last digits, on the order
  /// of adding.
  Sum sum() const {
    if constexpr (detail::Real<T>) {
      return totals_.column.realSum();
    } else {
      return static_cast<Sum>(totals_.column.integerSum());
    }
  }

  /// The least number; empty if there are none.
  std::optional<T> min() const { return valueOf(totals_.column.min()); }
  /// The greatest number; empty if there are none.
  std::optional<T> max() const { return valueOf(totals_.column.max()); }
  /// The mean; empty if there are no numbers, or if a sum of finite reals has overflowed. It lies
  /// within [`min`, `max`].
  std::optional<double> mean() const {
    if (count() == 0) return std::nullopt;
    const double quotient = static_cast<double>(sum()) / static_cast<double>(count());
    if (!std::isfinite(quotient)) {
      const bool hasOverflowed = std::isfinite(*min()) && std::isfinite(*max());
      return hasOverflowed ? std::nullopt : std::optional(quotient);
    }
    // The rounding of the sum can take the quotient just outside.
    return std::clamp(quotient, static_cast<double>(*min()), static_cast<double>(*max()));
  }

  /// The first number by range value, then key, then arrival, all ascending, whatever the query's
  /// order; empty if there are none.
  std::optional<T> first() const { return valueOf(totals_.first ? totals_.first->cell : 0); }
  /// The last number, in the order that `first` uses; empty if there are none.
  std::optional<T> last() const { return valueOf(totals_.last ? totals_.last->cell : 0); }

  /// The summary of both sets of numbers, which should come from indexes of the same type.
  /// `OutOfRange` if an integer sum does not fit `Sum`.
  absl::StatusOr<Summary> mergedWith(const Summary& other) const {
    Summary merged = *this;
    merged.totals_.merge(other.totals_);
    RANGELINE_DETAIL_TRY(merged.checkSum());
    return merged;
  }

  /// Prints as fmt does, for a stream or a test framework.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const Summary& item) {
    return detail::print(out, item);
  }

 private:
  friend struct detail::Access;

  struct Internals {
    Summary& summary;

    /// Moves `totals` into the summary; see `checkSum`.
    absl::Status take(detail::Totals& totals) const {
      summary.totals_ = std::move(totals);
      return summary.checkSum();
    }
  };

  Internals internals() { return {*this}; }

  /// `OutOfRange` if an integer sum does not fit `Sum`.
  absl::Status checkSum() const {
    if constexpr (detail::Integer<T>) {
      if (const detail::Int128 exact = totals_.column.integerSum(); exact != sum()) {
        return detail::outOfRange(
            "the sum, {}, does not fit 64 bits; aggregate a callable that gives a double", exact);
      }
    }
    return absl::OkStatus();
  }

  std::optional<T> valueOf(std::uint64_t cell) const {
    if (count() == 0) return std::nullopt;
    return static_cast<T>(std::bit_cast<Sum>(cell));
  }

  detail::Totals totals_{detail::kKindOf<T>};
};

}  // namespace rangeline

/// Prints as `{count: 2, sum: 5, min: 2, max: 3, mean: 2.5, first: 3, last: 2}`.
template <class T>
struct fmt::formatter<rangeline::Summary<T>> : rangeline::detail::TextFormatter {
  auto format(const rangeline::Summary<T>& summary, auto& context) const {
    using rangeline::detail::show;
    if (summary.count() == 0) return write("{count: 0, sum: 0}", context);
    return write(
        fmt::format("{{count: {}, sum: {}, min: {}, max: {}, mean: {}, first: {}, last: {}}}",
                    summary.count(), summary.sum(), show(summary.min()), show(summary.max()),
                    show(summary.mean()), show(summary.first()), show(summary.last())),
        context);
  }
};
