#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "rangeline/gateway/request_options.hpp"
#include "rangeline/stream/subscribe_options.hpp"

namespace rangeline {

/// What a query's result delivers.
enum class Emit {
  kRows,         ///< what the query returns now
  kKeptChanges,  ///< the changelog, up to its end at the moment of opening
  kChanges,      ///< changes without end
};

/// How a `QueryExecutor` is to run one query.
struct QueryOptions {
  /// Whether the query gives rows or changes.
  Emit emit = Emit::kRows;

  /// Where a query for changes starts; a query for rows can have no start. By default
  /// `kKeptChanges` starts at the oldest, and `kChanges` now.
  std::optional<Start> start = {};

  /// Leaves out each `kRemove`, which then does not count towards the query's limit.
  bool excludeTombstones = false;

  /// Demands a state at or past an earlier result's `consistencyToken()`, for monotonic reads, or a
  /// writer's `position().token()`, to read its writes. A blank one demands nothing.
  std::string consistencyToken = {};
  /// How long to wait for the source to reach `consistencyToken`, before it answers `Unavailable`.
  absl::Duration consistencyWait = absl::ZeroDuration();

  /// As `SubscribeOptions::onReady`. A table pull never has to wait, and never calls it.
  std::function<void()> onReady = {};

  /// The correlation id on the query's log lines: one line of at most 200 bytes. Without it, one is
  /// generated. A gateway's lines about the query carry it too.
  std::string logCorr = {};

  /// The routing of `RequestOptions`, less `allowPartial`: a result cannot flag a partial answer.
  struct Routing {
    /// As `RequestOptions::labels`.
    decltype(RequestOptions::labels) labels = {};
    /// As `RequestOptions::allowStandby`.
    bool allowStandby = RequestOptions().allowStandby;
    /// As `RequestOptions::maxLag`.
    std::uint64_t maxLag = RequestOptions().maxLag;
    /// As `RequestOptions::timeout`.
    absl::Duration timeout = RequestOptions().timeout;
  };
  /// How a `Gateway` routes the query; a mirror has no use for it.
  Routing routing = {};

  /// How long a table pull, a total or a sample may take, in real time from its admission. A read
  /// past that ends with `DeadlineExceeded`. A query for changes can have none.
  absl::Duration timeout = absl::InfiniteDuration();
};

}  // namespace rangeline
