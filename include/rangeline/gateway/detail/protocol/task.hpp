#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/query/detail/analytics.hpp"
#include "rangeline/query/detail/row_identity.hpp"
#include "rangeline/rows/result_page.hpp"

namespace rangeline::detail {

/// Gives the encoded result of an API for some rows and its encoded arguments.
using MapRows =
    std::function<absl::StatusOr<std::string>(RowStream rows, std::string_view arguments)>;

struct HeldView;

/// What a gateway and a replica in its process tell each other of a task that is running. Each sets
/// its own flag before it reads the other's, so host code never starts unseen after the gateway has
/// stopped waiting.
struct TaskFlags {
  std::atomic<bool> isAbandoned = false;
  std::atomic<bool> runsHostCode = false;  ///< a filter, an aggregated callable or a map function
};

/// A query's `where`. Either part may be null.
struct TaskFilter {
  std::shared_ptr<const RowCondition> condition = {};
  std::function<std::unique_ptr<RowFilter>()> makeHost = {};  ///< it cannot leave the process

  /// A filter for one thread, or null if there is none.
  std::unique_ptr<RowFilter> make() const {
    return withCondition(condition, makeHost ? makeHost() : nullptr);
  }
};

/// What a `PortionRequest` holds.
struct Task {
  enum class Kind : std::uint8_t { kRows, kCount, kTotals, kApi, kChanges };

  Kind kind = Kind::kRows;
  std::uint64_t schemaHash = 0;  ///< of the gateway's key type and fields
  std::string logCorr = {};
  absl::Duration timeout = {};
  std::uint64_t capBytes = 0;
  Scan scan = {};  ///< its limit is the most rows, or changes, in the reply
  std::optional<RowIdentity> afterIdentity = {};
  std::optional<SoughtRow> sought = {};
  std::uint64_t pageBytes = 0;

  TaskFilter filter = {};
  TotalsPlan totals = {};
  std::string api = {};
  std::string arguments = {};
  /// For rows, a token names a read whose pages are all to be of one moment, and `kCurrentRows`
  /// says that the read goes on past the scan's limit.
  StartPoint start = {};
  bool needsPrevious = false;

  // The members below are not encoded. A task with a measure cannot leave the process.
  std::function<std::unique_ptr<Measure>(const TotalsPlan&)> makeMeasure = {};
  MapRows map = {};
  std::shared_ptr<TaskFlags> flags = {};
  std::shared_ptr<const HeldView> view = {};  ///< the view that the last page was read from
  /// If set, a replica in this process answers with a live source of changes.
  std::shared_ptr<Wakeup> wakeup = {};
  bool takesCopiedRuns = false;  ///< whether the reply is sure not to be encoded
  std::size_t queueBytes = 0;
  bool stopsAtEnd = false;

  bool canLeaveProcess() const { return !filter.makeHost && !makeMeasure; }
  std::unique_ptr<Measure> measure() const { return makeMeasure ? makeMeasure(totals) : nullptr; }
  bool hasHostCode() const { return !canLeaveProcess() || map; }
  bool isAbandoned() const { return flags && flags->isAbandoned; }
};

/// What a `PartialResult` holds.
struct Reply {
  std::uint64_t timeline = 0;  ///< see `Timelines`
  std::uint64_t sequence = 0;  ///< the sequence number of the mirror's last record
  Position position = {};
  bool hasMore = false;
  std::optional<std::uint64_t> soughtSequence = {};
  std::uint64_t count = 0;
  std::string body = {};    ///< a page of rows or changes, groups, or an API's result
  std::string token = {};   ///< resumes after the page of changes
  std::string cutoff = {};  ///< encoded, if it has left out rows within the bounds
  CopiedRuns copied = {};   ///< a page of rows that need not be encoded, in the place of `body`
  std::size_t copiedBytes = 0;
  std::shared_ptr<ChangeSource> live = {};
  std::shared_ptr<const HeldView> view = {};  ///< for the next page's task, in this process

  std::size_t bytes() const { return body.size() + copiedBytes; }
};

}  // namespace rangeline::detail
