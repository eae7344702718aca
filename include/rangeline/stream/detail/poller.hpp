#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/base/detail/timer.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/stream/change.hpp"

namespace rangeline::detail {

/// The waiting, cancelling and ending that every kind of subscription shares.
class Poller {
 public:
  enum class Found : std::uint8_t { kItem, kUnwanted, kNothing, kEnd };

  Poller(std::shared_ptr<Wakeup> wakeup, std::uint64_t limit)
      : wakeup_(std::move(wakeup)), allowed_(limit) {
    if (limit == 0) ending_ = Ending::kLimit;
  }
  Poller(Poller&&) = default;
  Poller& operator=(Poller&& other) noexcept {
    std::swap(wakeup_, other.wakeup_);
    allowed_ = other.allowed_;
    ending_ = other.ending_;
    error_ = std::move(other.error_);
    return *this;
  }
  ~Poller() {
    if (wakeup_) wakeup_->silence();
  }

  const std::shared_ptr<Wakeup>& wakeup() const { return wakeup_; }
  std::optional<Ending> ending() const {
    return !ending_ && wakeup_->isCancelled() ? Ending::kCancelled : ending_;
  }

  /// Whether `look` found an item within `timeout`. An error of `look`'s ends the subscription.
  absl::StatusOr<bool> poll(absl::Duration timeout, absl::Duration pollTimeout,
                            absl::FunctionRef<absl::StatusOr<Found>()> look) {
    // A flood of unwanted changes must not keep the reader past its time.
    constexpr std::uint64_t kLooksBetweenClocks = 65'536;
    // The timer starts on first use, so that a poll which finds something reads no clock.
    std::optional<Timer> timer;
    const auto timeLeft = [&] { return (timer ? *timer : timer.emplace(timeout)).left(); };
    for (std::uint64_t looks = 1; !ending_; ++looks) {
      const std::uint64_t notifications = wakeup_->notifications();
      if (wakeup_->isCancelled())
        return fail(absl::CancelledError("the subscription was cancelled"), Ending::kCancelled);
      const absl::StatusOr<Found> found = look();
      if (!found.ok())
        return fail(found.status(),
                    absl::IsResourceExhausted(found.status()) ? Ending::kOverflow : Ending::kError);
      if (*found == Found::kItem) {
        if (--allowed_ == 0) ending_ = Ending::kLimit;
        return true;
      }
      if (*found == Found::kEnd) {
        ending_ = Ending::kComplete;
      } else if (*found == Found::kNothing) {
        const absl::Duration left = timeLeft();
        if (!wakeup_->wait(notifications, std::min(left, pollTimeout)) &&
            left <= absl::ZeroDuration())
          return false;
      } else if (looks % kLooksBetweenClocks == 0 && timeLeft() <= absl::ZeroDuration()) {
        wakeup_->askAgain();
        return false;
      }
    }
    if (!error_.ok()) return error_;
    return false;
  }

 private:
  absl::Status fail(absl::Status error, Ending ending) {
    ending_ = ending;
    return error_ = std::move(error);
  }

  std::shared_ptr<Wakeup> wakeup_;
  std::uint64_t allowed_;
  std::optional<Ending> ending_;
  absl::Status error_;
};

}  // namespace rangeline::detail
