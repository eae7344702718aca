#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/engine/boundary/resume_point.hpp"
#include "rangeline/stream/detail/join_cache.hpp"
#include "rangeline/stream/join_options.hpp"

namespace rangeline::detail {

/// A multi-subscription without its types: merges its sides' changes in the order of their commits,
/// and finds the other sides' rows.
class Join {
 public:
  struct Side {
    std::shared_ptr<TableWriter> table;
    ChangeRequest request;
  };

  struct Event {
    std::size_t side = 0;
    const RawChange* change = nullptr;
  };

  RANGELINE_DETAIL_LINKAGE static absl::StatusOr<Join> open(std::vector<Side> sides,
                                                            const JoinOptions& options);

  const JoinStats& stats() const { return stats_; }
  const std::string& nameOf(std::size_t side) const { return tables_[side]->info().name; }
  absl::Duration pollTimeout() const { return sources_.front()->pollTimeout(); }

  RANGELINE_DETAIL_LINKAGE std::string token() const;

  /// The earliest change that waits, if any does.
  RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::optional<Event>> peek();

  RANGELINE_DETAIL_LINKAGE void pop(const Event& event);

  /// The encoded row that `side` has for the event's key, or empty. It lasts until the next call.
  RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::string_view> rowOf(std::size_t side,
                                                                  const Event& event);

 private:
  explicit Join(const JoinOptions& options) : cache_(options.cacheEntries, options.cacheBytes) {}

  RANGELINE_DETAIL_LINKAGE absl::StatusOr<const RawChange*> peek(std::size_t side);

  RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::optional<Event>> peekEachSide();

  /// Whether every change to `side` up to that commit has been through the cache.
  RANGELINE_DETAIL_LINKAGE absl::StatusOr<bool> hasReadUpTo(std::size_t side,
                                                            std::uint64_t commitOrder);

  RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::string_view> lookUp(std::size_t side,
                                                                   std::string_view key);

  std::vector<std::shared_ptr<TableWriter>> tables_;
  std::vector<std::unique_ptr<LocalChanges>> sources_;
  JoinCache cache_;
  JoinStats stats_;
  std::string found_;
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/stream/detail/join_definitions.hpp"
#endif
