#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "rangeline/executor/detail/query_log.hpp"
#include "rangeline/executor/detail/supervisor.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::StatusOr<std::shared_ptr<QueryState>> Supervisor::admit(QueryRequest request) {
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

void Supervisor::watch(QueryState& query, const std::shared_ptr<Wakeup>& wakeup) {
  const std::lock_guard lock(mutex_);
  query.wakeup = wakeup;
}

void Supervisor::settle(QueryState& query) {
  if (query.rows.get() == query.countedRows.get()) return;
  const std::lock_guard lock(mutex_);
  metrics_.count(query);
}

bool Supervisor::end(std::uint64_t id, Ending ending, const absl::Status& error) {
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

std::vector<RunningQuery> Supervisor::running() const {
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

ExecutorMetrics Supervisor::metrics() {
  const std::lock_guard lock(mutex_);
  for (const auto& query : registry_.list()) metrics_.count(*query);
  return metrics_.read();
}

absl::Status Supervisor::enter(const std::shared_ptr<QueryState>& query) {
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

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
