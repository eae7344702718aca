#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "rangeline/gateway/detail/protocol/task.hpp"
#include "rangeline/query/detail/given_range.hpp"

namespace rangeline::detail {

class Request;
class ThreadPool;

/// A row's place in a gateway's result. Rows of equal key and range value go by their shard's name.
struct GlobalMark {
  Mark mark;
  std::string shard;
  std::string servedBy;
  RowIdentity identity;

  static auto members(auto& self) {
    return std::tie(self.mark, self.shard, self.servedBy, self.identity);
  }

  /// Where `scan` resumes in another shard: after all the equal rows, or before them.
  Mark edgeIn(const std::string& otherShard, const Scan& scan) const {
    const bool isDone = otherShard < shard;
    Mark edge = mark;
    edge.place.sequence =
        isDone != (scan.isHistory() && scan.order.descendingRange) ? kLastSequence : 0;
    return edge;
  }
};

/// A query as the gateway's untyped parts see it.
struct GlobalScan {
  Scan scan = {};  ///< its own `after` is unset
  std::optional<GlobalMark> after = {};
  TaskFilter filter = {};
  ShowEdge showRange = nullptr;
};

/// The result of an API, as far as its parts have come.
struct ApiTotal {
  absl::FunctionRef<void()> reset;
  /// Reduces one more encoded part, and returns the size of the total.
  absl::FunctionRef<absl::StatusOr<std::size_t>(std::string_view)> add;
};

/// What the caller's side of a request holds. Portions hold only the `Request`, so none owns its
/// own pool.
struct Call {
  std::shared_ptr<Request> request;
  std::shared_ptr<ThreadPool> pool;
};

}  // namespace rangeline::detail
