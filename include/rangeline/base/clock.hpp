#pragma once

#include <absl/time/time.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

namespace rangeline {

/// Tells the time. Only differences between its answers count, so it should not go back. Called on
/// any thread, under no lock. It must not throw.
using TimeSource = std::function<absl::Time()>;

/// The default `TimeSource`. It reads the steady clock, so its answer is not the date.
inline absl::Time steadyNow() {
  return absl::UnixEpoch() + absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

/// A `TimeSource` for tests, which moves only when told. Copies share one time. Thread-safe.
class ManualClock {
 public:
  /// The time so far, which starts at the Unix epoch.
  absl::Time operator()() const { return absl::FromUnixNanos(*nanoseconds_); }
  /// Moves the time on, in every copy.
  void advance(absl::Duration by) const { *nanoseconds_ += absl::ToInt64Nanoseconds(by); }

 private:
  std::shared_ptr<std::atomic<std::int64_t>> nanoseconds_ =
      std::make_shared<std::atomic<std::int64_t>>(0);
};

}  // namespace rangeline
