#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "rangeline/executor/detail/supervisor.hpp"

namespace rangeline::detail {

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
    if (ending()) return;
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

  void watch(const std::shared_ptr<Wakeup>& wakeup) { supervisor_->watch(*query_, wakeup); }
  void deliver(std::uint64_t bytes) { supervisor_->deliver(*query_, bytes); }
  std::uint64_t rows() const { return query_->rows; }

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

  /// Ends a query whose whole answer is one value.
  template <class T>
  absl::StatusOr<T> finishWith(absl::StatusOr<T> answer) {
    if (!answer.ok()) return fail(answer.status());
    if (!ending()) deliver(0);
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
