#pragma once

#include <cstdint>

#include "rangeline/derive/detail/distance.hpp"

namespace rangeline {

/// Where `asOfJoin` looks for the right row, from the left row's range value.
enum class Direction : std::uint8_t {
  kBackward,  ///< the last row at or before it; of equal rows, the last to arrive
  kForward,   ///< the first row at or after it; of equal rows, the first to arrive
  kNearest,   ///< the nearer of those two, and the backward one on a tie
};

/// The options of `asOfJoin`, over indexes that are ordered by `R`.
template <class R>
struct AsOfOptions {
  /// `kNearest` needs an index over numbers, times or durations.
  Direction direction = Direction::kBackward;
  /// Whether to leave out the right rows whose range value equals the left row's.
  bool strict = false;
  /// How far away the right row may be, inclusive: a number or a duration to match `R`, or an
  /// optional one. By default there is no limit. One below zero, or NaN, is `InvalidArgument`.
  detail::Tolerance<R> tolerance = {};
};

}  // namespace rangeline
