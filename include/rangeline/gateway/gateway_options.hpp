#pragma once

#include <absl/time/time.h>

#include <cstddef>
#include <cstdint>
#include <functional>

#include "rangeline/base/log.hpp"

namespace rangeline {

/// Which of the replicas with equal purviews is asked first. It is only the gateway's order of
/// asking: the host feeds both kinds, and changes a role by calling `Gateway::attach` again.
enum class Role {
  /// An active replica is asked first. Several share the load.
  kActive,
  /// A standby serves when no active replica can: each is down, fails, is slow to answer, lags too
  /// far or has not reached the position bound. Its answers may be older than an active replica's,
  /// which `RequestOptions::maxLag` limits and `RequestOptions::allowStandby` can rule out.
  kStandby,
};

/// A gateway's threads, limits and log. Pass one to `Gateway::create`.
struct GatewayOptions {
  /// Runs a portion, soon and on any thread. Without it the gateway has a pool of its own, and
  /// reads a `localReplica` on the calling thread where threads would gain nothing. To keep
  /// a deadline, it must not run the portion on the calling thread.
  std::function<void(std::function<void()>)> run = {};
  /// The most threads in the gateway's own pool. 0 is twice the number of cores. Up to 256 that
  /// wait for an overdue replica do not count. Dropping the last of a gateway and its cursors waits
  /// for the portions that are running there.
  std::size_t threads = 0;

  /// The most bytes that one request may hold in partial results, pages and their merge.
  std::size_t memoryBytes = std::size_t{256} << 20;
  /// The most rows, or changes, that a replica sends at a time.
  std::uint64_t pageRows = 4096;
  /// How often a subscription asks a replica in another process, while there are no changes.
  absl::Duration pollInterval = absl::Milliseconds(50);

  /// Receives each request's outcome and retries. A portion that outlives its request may still
  /// call the hook, so it should own what it uses.
  LogHook log = {};
};

}  // namespace rangeline
