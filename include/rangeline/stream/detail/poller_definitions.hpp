#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "rangeline/stream/detail/poller.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

Poller::Poller(std::shared_ptr<Wakeup> wakeup, std::uint64_t limit)
    : wakeup_(std::move(wakeup)), allowed_(limit) {
  if (limit == 0) ending_ = Ending::kLimit;
}

Poller::~Poller() {
  if (wakeup_) wakeup_->silence();
}

std::optional<Ending> Poller::ending() const {
  return !ending_ && wakeup_->isCancelled() ? Ending::kCancelled : ending_;
}

absl::StatusOr<bool> Poller::poll(absl::Duration timeout, absl::Duration pollTimeout,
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

absl::Status Poller::fail(absl::Status error, Ending ending) {
  ending_ = ending;
  return error_ = std::move(error);
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
