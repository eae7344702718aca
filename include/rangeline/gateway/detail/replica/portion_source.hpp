#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/timer.hpp"
#include "rangeline/gateway/detail/protocol/task.hpp"

namespace rangeline::detail {

inline absl::Status portionAbandoned() {
  return absl::DeadlineExceededError("the gateway no longer waits for this portion");
}

/// A portion's rows on its replica. They stop once nobody waits for them.
class PortionSource final : public RowSource {
 public:
  PortionSource(std::unique_ptr<RowSource> rows, Position position, const Task& task)
      : rows_(std::move(rows)),

        position_(std::move(position)),
        flags_(task.flags),
        timer_(task.timeout) {}

  absl::Status next(Run& run) override {
    constexpr std::uint64_t kRunsBetweenChecks = 256;
    if (++runs_ % kRunsBetweenChecks == 0 &&
        ((flags_ && flags_->isAbandoned) || timer_.left() <= absl::ZeroDuration())) {
      return portionAbandoned();
    }
    return rows_->next(run);
  }

  void allowManyKeys() override { rows_->allowManyKeys(); }
  bool isDone() const override { return rows_->isDone(); }

  const Scan& scan() const override { return rows_->scan(); }
  std::string_view mirrorName() const override { return "a portion"; }
  Position position() const override { return position_; }
  std::uint64_t chunksRead() const override { return 0; }

 private:
  std::unique_ptr<RowSource> rows_;

  Position position_;
  std::shared_ptr<const TaskFlags> flags_;
  Timer timer_;
  std::uint64_t runs_ = 0;
};

}  // namespace rangeline::detail
