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

#include "rangeline/engine/boundary.hpp"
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

  static absl::StatusOr<Join> open(std::vector<Side> sides, const JoinOptions& options) {
    std::vector<std::string> tokens(sides.size());
    if (const std::string& token = Access::internals(options.start).token; !token.empty()) {
      RANGELINE_DETAIL_ASSIGN(tokens, splitToken(token));
    }
    if (tokens.size() != sides.size()) {
      return invalidArgument("the resume token is of a join of {} sides, not {}", tokens.size(),
                             sides.size());
    }
    Join join(options);
    for (std::size_t i = 0; i < sides.size(); ++i) {
      const TableInfo& info = sides[i].table->info();
      if (i > 0 && info.spec.keyType != join.tables_[0]->info().spec.keyType) {
        return invalidArgument(
            "mirrors {} and {} have different key codecs, so they cannot be joined",
            quote(join.nameOf(0)), quote(info.name));
      }
      if (sides[i].request.scan.limit != kUnlimited)
        return invalidArgument("a side of a join can have no limit");
      sides[i].request.start.token = tokens[i];
      sides[i].request.needsDeletes = false;
      RANGELINE_DETAIL_ASSIGN(join.sources_.emplace_back(),
                              openChanges(*sides[i].table, std::move(sides[i].request)));
      join.tables_.push_back(std::move(sides[i].table));
    }
    return join;
  }

  const JoinStats& stats() const { return stats_; }
  const std::string& nameOf(std::size_t side) const { return tables_[side]->info().name; }
  absl::Duration pollTimeout() const { return sources_.front()->pollTimeout(); }

  std::string token() const {
    std::vector<std::string> tokens;
    tokens.reserve(sources_.size());
    for (const auto& source : sources_) tokens.push_back(source->token());
    return joinTokens(tokens);
  }

  /// The earliest change that waits, if any does.
  absl::StatusOr<std::optional<Event>> peek() {
    RANGELINE_DETAIL_ASSIGN(const std::optional<Event> seen, peekEachSide());
    // A side that was found empty may have had a commit since, and before the one that was seen.
    return seen ? peekEachSide() : seen;
  }

  void pop(const Event& event) {
    const RawChange& change = *event.change;
    if (change.isLatest) cache_.put(event.side, change.key, change.row, change.sequence);
    sources_[event.side]->pop();
  }

  /// The encoded row that `side` has for the event's key, or empty. It lasts until the next call.
  absl::StatusOr<std::string_view> rowOf(std::size_t side, const Event& event) {
    const RawChange& change = *event.change;
    if (side == event.side) return change.row;
    if (!sources_[side]->wanted().selects(change.key)) return std::string_view();
    RANGELINE_DETAIL_ASSIGN(const bool isCurrent, hasReadUpTo(side, change.commitOrder));
    if (const JoinCache::Known* known = isCurrent ? cache_.find(side, change.key) : nullptr) {
      ++stats_.cacheHits;
      return std::string_view(known->row);
    }
    ++stats_.lookups;
    return lookUp(side, change.key);
  }

 private:
  explicit Join(const JoinOptions& options) : cache_(options.cacheEntries, options.cacheBytes) {}

  absl::StatusOr<const RawChange*> peek(std::size_t side) {
    absl::StatusOr<const RawChange*> change = sources_[side]->peek();
    // The changelog does not say which keys were purged, and the cache may hold them.
    if (sources_[side]->takeMissedPurge()) cache_.clear();
    return change;
  }

  absl::StatusOr<std::optional<Event>> peekEachSide() {
    std::optional<Event> earliest;
    for (std::size_t side = 0; side < sources_.size(); ++side) {
      RANGELINE_DETAIL_ASSIGN(const RawChange* change, peek(side));
      if (change != nullptr && (!earliest || change->commitOrder < earliest->change->commitOrder))
        earliest = Event{side, change};
    }
    return earliest;
  }

  /// Whether every change to `side` up to that commit has been through the cache.
  absl::StatusOr<bool> hasReadUpTo(std::size_t side, std::uint64_t commitOrder) {
    const bool isMidCommit = sources_[side]->isMidCommit();
    RANGELINE_DETAIL_ASSIGN(const RawChange* next, peek(side));
    return next == nullptr ? !isMidCommit : commitOrder != 0 && next->commitOrder > commitOrder;
  }

  absl::StatusOr<std::string_view> lookUp(std::size_t side, std::string_view key) {
    const TableReader& table = tables_[side]->reader();
    // What is found is true as of this record or a later one, whose change will then correct it.
    std::uint64_t sequence = sources_[side]->lastSequence();
    found_.clear();
    const auto encode = [&](const Run& row) {
      appendEncodedRow(found_, table.info().valueKinds(), row.values(), 0);
      sequence = std::max(sequence, row.place(0).sequence);
      return absl::OkStatus();
    };
    RANGELINE_DETAIL_TRY(table.get(key, encode));
    cache_.put(side, key, found_, sequence);
    return std::string_view(found_);
  }

  std::vector<std::shared_ptr<TableWriter>> tables_;
  std::vector<std::unique_ptr<LocalChanges>> sources_;
  JoinCache cache_;
  JoinStats stats_;
  std::string found_;
};

}  // namespace rangeline::detail
