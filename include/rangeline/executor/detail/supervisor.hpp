#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/base/detail/log_corr.hpp"
#include "rangeline/base/detail/random.hpp"
#include "rangeline/executor/detail/admission.hpp"
#include "rangeline/executor/detail/metrics_recorder.hpp"
#include "rangeline/executor/detail/query_registry.hpp"

namespace rangeline::detail {

/// All of an executor that needs no types: it sees each query from admission to ending.
/// Thread-safe. The host's clock, log and wake-up are called outside its lock.
class Supervisor {
 public:
  explicit Supervisor(ExecutorOptions given) : options_(std::move(given)) {}

  const ExecutorOptions& options() const { return options_; }

  /// Admits a query, or says why not. The caller must see that an admitted query is ended.
  RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::shared_ptr<QueryState>> admit(QueryRequest request);

  /// Lets a cancellation reach a reader that is waiting.
  RANGELINE_DETAIL_LINKAGE void watch(QueryState& query, const std::shared_ptr<Wakeup>& wakeup);

  void deliver(QueryState& query, std::uint64_t bytes, std::uint64_t rows) {
    query.bytes.addInTurn(bytes);
    query.rows.addInTurn(rows);
    if (query.ending.load(std::memory_order_relaxed)) [[unlikely]]
      settle(query);
    if (BandwidthLimiter* limiter = admission_.bandwidthOf(query.request.kind)) {
      const absl::Time now = options_.clock();
      const std::lock_guard lock(mutex_);
      limiter->charge(bytes, now);
    }
  }

  /// Counts the rows that a query's reader has taken as another thread ended it.
  RANGELINE_DETAIL_LINKAGE void settle(QueryState& query);

  /// Ends a query. False if no such query is running: the first ending is the one that counts.
  RANGELINE_DETAIL_LINKAGE bool end(std::uint64_t id, Ending ending,
                                    const absl::Status& error = {});

  RANGELINE_DETAIL_LINKAGE std::vector<RunningQuery> running() const;

  RANGELINE_DETAIL_LINKAGE ExecutorMetrics metrics();

 private:
  RANGELINE_DETAIL_LINKAGE absl::Status enter(const std::shared_ptr<QueryState>& query);

  const ExecutorOptions options_;
  const std::uint64_t identity_ = randomWord();
  std::atomic<std::uint64_t> lastId_ = 0;

  mutable std::mutex mutex_;
  Admission admission_{options_};
  QueryRegistry registry_;
  MetricsRecorder metrics_;
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/executor/detail/supervisor_definitions.hpp"
#endif
