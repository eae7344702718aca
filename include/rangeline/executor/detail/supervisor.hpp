#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "rangeline/base/detail/log_corr.hpp"
#include "rangeline/base/detail/random.hpp"
#include "rangeline/executor/detail/admission.hpp"
#include "rangeline/executor/detail/metrics_recorder.hpp"
#include "rangeline/executor/detail/query_log.hpp"
#include "rangeline/executor/detail/query_registry.hpp"

namespace rangeline::detail {

/// All of an executor that needs no types: it sees each query from admission to ending.
/// Thread-safe. The host's clock, log and wake-up are called outside its lock.
class Supervisor {
 public:
  explicit Supervisor(ExecutorOptions given) : options_(std::move(given)) {}

  const ExecutorOptions& options() const { return options_; }

  /// Admits a query, or says why not. The caller must see that an admitted query is ended.
  absl::StatusOr<std::shared_ptr<QueryState>> admit(QueryRequest request) {
    auto query = std::make_shared<QueryState>();
    query->id = ++lastId_;
    if (request.logCorr.empty()) request.logCorr = makeLogCorr(identity_, query->id);
    query->request = std::move(request);
    query->admitted = options_.clock();
    if (absl::Status refusal = enter(query); !refusal.ok()) {
      logRefusal(options_.log, *query, refusal);
      return refusal;
    }
    logStart(options_.log, *query);
    return query;
  }

  /// Lets a cancellation reach a reader that is waiting.
  void watch(QueryState& query, const std::shared_ptr<Wakeup>& wakeup) {
    const std::lock_guard lock(mutex_);
    query.wakeup = wakeup;
  }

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
  void settle(QueryState& query) {
    if (query.rows.get() == query.countedRows.get()) return;
    const std::lock_guard lock(mutex_);
    metrics_.count(query);
  }

  /// Ends a query. False if no such query is running: the first ending is the one that counts.
  bool end(std::uint64_t id, Ending ending, const absl::Status& error = {}) {
    const absl::Time now = options_.clock();
    std::unique_lock lock(mutex_);
    const std::shared_ptr<QueryState> query = registry_.remove(id);
    if (!query) return false;
    const absl::Duration latency = now - query->admitted;
    metrics_.count(*query);
    metrics_.ended(query->request.kind, ending, latency);
    query->ending = ending;
    const std::shared_ptr<Wakeup> wakeup = query->wakeup.lock();
    lock.unlock();

    logEnd(options_.log, *query, ending, latency, error);
    if (wakeup && ending == Ending::kCancelled) wakeup->cancel();
    return true;
  }

  std::vector<RunningQuery> running() const {
    const absl::Time now = options_.clock();
    std::unique_lock lock(mutex_);
    const std::vector<std::shared_ptr<QueryState>> queries = registry_.list();
    lock.unlock();
    std::vector<RunningQuery> listed;
    listed.reserve(queries.size());
    for (const auto& query : queries) {
      const QueryRequest& request = query->request;
      listed.push_back({query->id, request.kind, request.plan, request.source, request.text(),
                        request.logCorr, std::max(now - query->admitted, absl::ZeroDuration()),
                        query->rows.get(), query->bytes.get()});
    }
    return listed;
  }

  ExecutorMetrics metrics() {
    const std::lock_guard lock(mutex_);
    for (const auto& query : registry_.list()) metrics_.count(*query);
    return metrics_.read();
  }

 private:
  absl::Status enter(const std::shared_ptr<QueryState>& query) {
    const QueryRequest& request = query->request;
    const std::lock_guard lock(mutex_);
    if (!request.firstError.ok()) {
      metrics_.rejected(request.kind);
      return request.firstError;
    }
    absl::Status verdict = admission_.admit(request, registry_, query->admitted);
    if (verdict.ok()) {
      registry_.add(query);
      metrics_.admitted(request.kind);
    } else {
      metrics_.refused(request.kind);
    }
    return verdict;
  }

  const ExecutorOptions options_;
  const std::uint64_t identity_ = randomWord();
  std::atomic<std::uint64_t> lastId_ = 0;

  mutable std::mutex mutex_;
  Admission admission_{options_};
  QueryRegistry registry_;
  MetricsRecorder metrics_;
};

}  // namespace rangeline::detail
