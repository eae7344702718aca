#pragma once

#include <absl/time/time.h>

#include <algorithm>

namespace rangeline::detail {

/// A token bucket that holds a second's worth, and at least one. It counts in time, which is exact
/// where fractions of a token would not be. Not thread-safe.
class RateLimiter {
 public:
  explicit RateLimiter(double perSecond)
      : interval_(absl::Seconds(1) / perSecond),
        burst_(std::max(absl::Seconds(1) - interval_, absl::ZeroDuration())) {}

  /// Takes a token if there is one. A refusal takes nothing.
  bool tryTake(absl::Time now) {
    latest_ = std::max(latest_, now);
    if (fullAt_ > latest_ + burst_) return false;
    fullAt_ = std::max(fullAt_, latest_) + interval_;
    return true;
  }

 private:
  absl::Duration interval_;
  absl::Duration burst_;
  absl::Time fullAt_ = absl::InfinitePast();
  absl::Time latest_ = absl::InfinitePast();  ///< the greatest `now`: calls come out of order
};

}  // namespace rangeline::detail
