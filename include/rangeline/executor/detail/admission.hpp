#pragma once

#include <absl/status/status.h>
#include <absl/time/time.h>

#include <cmath>
#include <cstddef>
#include <optional>

#include "rangeline/executor/detail/bandwidth_limiter.hpp"
#include "rangeline/executor/detail/query_registry.hpp"
#include "rangeline/executor/detail/rate_limiter.hpp"
#include "rangeline/executor/executor_options.hpp"

namespace rangeline::detail {

inline absl::Status checkExecutorOptions(const ExecutorOptions& options) {
  if (const auto rate = options.maxQueriesPerSecond; rate && !(std::isfinite(*rate) && *rate > 0)) {
    return invalidArgument(
        "maxQueriesPerSecond is {}; make it a number above 0, or leave it unset for no limit",
        *rate);
  }
  for (const auto* limit : {&options.pullBandwidth, &options.pushBandwidth}) {
    if (*limit && (*limit)->window <= absl::ZeroDuration()) {
      return invalidArgument("the window of {} is {}; make it longer than 0",
                             limit == &options.pullBandwidth ? "pullBandwidth" : "pushBandwidth",
                             absl::FormatDuration((*limit)->window));
    }
  }
  if (options.pushQueueBytes == 0)
    return invalidArgument("pushQueueBytes is 0; to do without queues, turn scalablePush off");
  if (!options.clock) return invalidArgument("the clock is empty; leave it at its default");
  return absl::OkStatus();
}

/// The switches and the limiters. Not thread-safe.
class Admission {
 public:
  /// `options` must outlive it.
  explicit Admission(const ExecutorOptions& options)
      : options_(&options),
        rate_(options.maxQueriesPerSecond),
        pullBytes_(options.pullBandwidth),
        pushBytes_(options.pushBandwidth) {}

  absl::Status admit(const QueryRequest& request, const QueryRegistry& running, absl::Time now) {
    RANGELINE_DETAIL_TRY(checkSwitches(request));
    RANGELINE_DETAIL_TRY(checkRoom(request.kind, running));
    RANGELINE_DETAIL_TRY(checkBandwidth(request.kind, now));
    // The rate limiter comes last, because it alone uses something up when it admits a query.
    if (!rate_ || rate_->tryTake(now)) return absl::OkStatus();
    return resourceExhausted("rate limiter: maxQueriesPerSecond is {}; try again later",
                             *options_->maxQueriesPerSecond);
  }

  /// The bandwidth limiter for that kind of query, or null. Any thread may call this.
  BandwidthLimiter* bandwidthOf(QueryKind kind) {
    std::optional<BandwidthLimiter>& limiter = isPull(kind) ? pullBytes_ : pushBytes_;
    return limiter ? &*limiter : nullptr;
  }

 private:
  absl::Status checkSwitches(const QueryRequest& request) const {
    if (isPull(request.kind) && !options_->pullQueries)
      return failedPrecondition("Pull queries are disabled.");
    if (request.readsTable && request.plan == QueryPlan::kTableScan && !options_->tableScans) {
      return failedPrecondition(
          "Table scans are disabled. Give the query keys, a prefix or a bound on its keys; with "
          "by(index), a bound on that index.");
    }
    return absl::OkStatus();
  }

  absl::Status checkRoom(QueryKind kind, const QueryRegistry& running) const {
    const bool pulls = isPull(kind);
    const std::size_t most =
        pulls ? options_->maxConcurrentPullQueries : options_->maxLivePushQueries;
    if ((pulls ? running.pulls() : running.pushes()) < most) return absl::OkStatus();
    return resourceExhausted("{} is {}; try again when one has ended",
                             pulls ? "concurrency limiter: maxConcurrentPullQueries"
                                   : "live push limiter: maxLivePushQueries",
                             most);
  }

  absl::Status checkBandwidth(QueryKind kind, absl::Time now) {
    BandwidthLimiter* limiter = bandwidthOf(kind);
    if (limiter == nullptr || !limiter->isExceeded(now)) return absl::OkStatus();
    return resourceExhausted(
        "{0} bandwidth limiter: {0}Bandwidth is {1} bytes in {2}; try again later",
        isPull(kind) ? "pull" : "push", limiter->limit().bytes,
        absl::FormatDuration(limiter->limit().window));
  }

  const ExecutorOptions* options_;
  std::optional<RateLimiter> rate_;
  std::optional<BandwidthLimiter> pullBytes_;
  std::optional<BandwidthLimiter> pushBytes_;
};

}  // namespace rangeline::detail
