#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "rangeline/gateway/detail/protocol/codes.hpp"
#include "rangeline/query/detail/row_stream.hpp"

namespace rangeline::detail {

/// Wraps a filter that runs in the caller's cursor, so that its exception fails the request, as it
/// does when the filter runs in a portion.
class GuardedFilter final : public RowFilter {
 public:
  explicit GuardedFilter(std::unique_ptr<RowFilter> filter) : filter_(std::move(filter)) {}

  absl::StatusOr<std::size_t> seek(Run& run, std::size_t most, std::uint64_t& examined) override {
    return guardedResult([&] { return filter_->seek(run, most, examined); });
  }

 private:
  std::unique_ptr<RowFilter> filter_;
};

}  // namespace rangeline::detail
