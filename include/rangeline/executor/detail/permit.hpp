#pragma once

#include <absl/status/statusor.h>
#include <algorithm>
#include <vector>
#include "rangeline/base/detail/timer.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "rangeline/executor/detail/supervisor.hpp"

namespace rangeline::detail {

/// Stops the reads of a query once it is cancelled or its time is up.
class QueryInterrupt final : public Interrupt {
 public:
  explicit QueryInterrupt(std::shared_ptr<const QueryState> query)
      : query_(std::move(query)), timer_(query_->request.timeout) {}

  absl::Status check() const override {
    if (query_->ending.load() == Ending::kCancelled)
      return absl::CancelledError("the query was cancelled");
    const absl::Duration timeout = query_->request.timeout;
    if (timeout == absl::InfiniteDuration() || timer_.elapsed() < timeout) return absl::OkStatus();
    return absl::DeadlineExceededError(
        fmt::format("the query took more than its {}; narrow it, or raise QueryOptions::timeout",
                    absl::FormatDuration(timeout)));
  }

 private:
  std::shared_ptr<const QueryState> query_;
  Timer timer_;
};

/// A reader's hold on an admitted query. Dropping it ends the query, as cancelled.
class Permit {
 public:
  static absl::StatusOr<std::unique_ptr<Permit>> take(std::shared_ptr<Supervisor> supervisor,
                                                      QueryRequest request) {
    RANGELINE_DETAIL_ASSIGN(auto query, supervisor->admit(std::move(request)));
    return std::make_unique<Permit>(std::move(supervisor), std::move(query));
  }

  Permit(std::shared_ptr<Supervisor> supervisor, std::shared_ptr<QueryState> query)
      : supervisor_(std::move(supervisor)), query_(std::move(query)) {}
  Permit(const Permit&) = delete;
  Permit& operator=(const Permit&) = delete;
  ~Permit() {
    if (ending()) {
      supervisor_->settle(*query_);
      return;
    }
    watch(nullptr);  // There is no reader left to wake.
    end(Ending::kCancelled);
  }

  // Any thread may call `id`, `request`, `ending` and `end`.

  std::uint64_t id() const { return query_->id; }
  const QueryRequest& request() const { return query_->request; }
  std::optional<Ending> ending() const { return query_->ending; }
  void end(Ending why) const {
    if (!ending()) supervisor_->end(id(), why);
  }

  // Only the reader may call the members below.

  /// `query`, with all that the request demands of the position and of the time. A cursor is asked
  /// between its rows whether it is cancelled, but a read that `isOneCall` has to look itself.
  template <class K, class V>
  RangeQuery<K, V> guard(RangeQuery<K, V> query, bool isOneCall) const {
    QueryShape& shape = Access::internals(query).shape;
    if (const PositionBound* bound = request().bound.get()) {
      shape.bound = std::make_shared<const PositionBound>(
          PositionBound{bound->position, std::min(bound->wait, request().timeout)});
    }
    if (isOneCall || request().timeout != absl::InfiniteDuration())
      shape.interrupt = std::make_shared<const QueryInterrupt>(query_);
    return query;
  }

  void watch(const std::shared_ptr<Wakeup>& wakeup) { supervisor_->watch(*query_, wakeup); }
  void deliver(std::uint64_t bytes, std::uint64_t rows = 1) {
    supervisor_->deliver(*query_, bytes, rows);
  }
  std::uint64_t rows() const { return query_->rows.get(); }

  /// Ends the query with `error`. It returns `status()`, since a cancellation may have come first.
  absl::Status fail(const absl::Status& error, Ending why = Ending::kError) {
    if (supervisor_->end(id(), why, error)) error_ = error;
    return status();
  }

  /// OK unless the query was cut short.
  absl::Status status() const {
    if (ending() == Ending::kCancelled) return absl::CancelledError("the query was cancelled");
    return error_;
  }

  /// Ends a query whose whole answer comes at once. A list is charged the memory of its entries,
  /// and a single value nothing.
  template <class T>
  absl::StatusOr<T> finishWith(absl::StatusOr<T> answer) {
    if (!answer.ok()) return fail(answer.status());
    if constexpr (kIsInstance<T, std::vector>) {
      if (!ending()) deliver(answer->size() * sizeof(answer->front()), answer->size());
    } else {
      if (!ending()) deliver(0);
    }
    end(Ending::kComplete);
    RANGELINE_DETAIL_TRY(status());
    return answer;
  }

 private:
  std::shared_ptr<Supervisor> supervisor_;
  std::shared_ptr<QueryState> query_;
  absl::Status error_;
};

}  // namespace rangeline::detail
