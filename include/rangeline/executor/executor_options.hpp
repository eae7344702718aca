#pragma once

#include <absl/time/time.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "rangeline/base/clock.hpp"
#include "rangeline/base/log.hpp"
#include "rangeline/stream/subscribe_options.hpp"

namespace rangeline {

/// A limit on the bytes delivered in a sliding window. Rows are charged at their encoded size as
/// they are delivered. While the last `window` holds more than `bytes`, new queries are refused;
/// those that are running go on.
struct BandwidthLimit {
  std::uint64_t bytes = 0;                 ///< the most that a window may hold
  absl::Duration window = absl::Hours(1);  ///< how far back the sliding window reaches
};

/// What a `QueryExecutor` allows. A query that a switch forbids is `FailedPrecondition`. One that a
/// limiter refuses is `ResourceExhausted` at once, and uses up no other limit.
struct ExecutorOptions {
  /// The switch for table pulls, stream pulls and totals.
  bool pullQueries = true;
  /// Whether table pulls, totals and queries that start with the current rows may scan a table.
  bool tableScans = true;
  /// Whether push queries may be scalable. If not, each is transient, and so needs a `Changelog`.
  bool scalablePush = true;

  /// The rate limit of all kinds together. A second's worth, and at least one, may come at once.
  std::optional<double> maxQueriesPerSecond = {};
  /// A pull query is refused while this many are running.
  std::size_t maxConcurrentPullQueries = 10'000;
  /// A push query is refused while this many are running.
  std::size_t maxLivePushQueries = 1'000;
  /// The limit on the bytes that all pull queries deliver.
  std::optional<BandwidthLimit> pullBandwidth = {};
  /// The limit on the bytes that all push queries deliver.
  std::optional<BandwidthLimit> pushBandwidth = {};

  /// The most bytes queued for the reader of each scalable push query; see `SubscribeOptions`.
  std::size_t pushQueueBytes = SubscribeOptions::kDefaultQueueBytes;

  /// The clock for limiters and latencies. Timeouts and waits are always in real time.
  TimeSource clock = steadyNow;
  /// Receives a line for each query's start and end, and for each refusal.
  LogHook log = {};
};

}  // namespace rangeline
