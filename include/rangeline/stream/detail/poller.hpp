#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/base/detail/timer.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/stream/change.hpp"

namespace rangeline::detail {

/// The waiting, cancelling and ending that every kind of subscription shares.
class Poller {
 public:
  enum class Found : std::uint8_t { kItem, kUnwanted, kNothing, kEnd };

  RANGELINE_DETAIL_LINKAGE Poller(std::shared_ptr<Wakeup> wakeup, std::uint64_t limit);
  Poller(Poller&&) = default;
  Poller& operator=(Poller&& other) noexcept {
    std::swap(wakeup_, other.wakeup_);
    allowed_ = other.allowed_;
    ending_ = other.ending_;
    error_ = std::move(other.error_);
    return *this;
  }
  RANGELINE_DETAIL_LINKAGE ~Poller();

  const std::shared_ptr<Wakeup>& wakeup() const { return wakeup_; }
  RANGELINE_DETAIL_LINKAGE std::optional<Ending> ending() const;

  /// Whether `look` found an item within `timeout`. An error of `look`'s ends the subscription.
  RANGELINE_DETAIL_LINKAGE absl::StatusOr<bool> poll(
      absl::Duration timeout, absl::Duration pollTimeout,
      absl::FunctionRef<absl::StatusOr<Found>()> look);

 private:
  RANGELINE_DETAIL_LINKAGE absl::Status fail(absl::Status error, Ending ending);

  std::shared_ptr<Wakeup> wakeup_;
  std::uint64_t allowed_;
  std::optional<Ending> ending_;
  absl::Status error_;
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/stream/detail/poller_definitions.hpp"
#endif
