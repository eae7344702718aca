#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/stream/detail/join.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::StatusOr<Join> Join::open(std::vector<Side> sides, const JoinOptions& options) {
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

std::string Join::token() const {
  std::vector<std::string> tokens;
  tokens.reserve(sources_.size());
  for (const auto& source : sources_) tokens.push_back(source->token());
  return joinTokens(tokens);
}

absl::StatusOr<std::optional<Join::Event>> Join::peek() {
  RANGELINE_DETAIL_ASSIGN(const std::optional<Event> seen, peekEachSide());
  // A side that was found empty may have had a commit since, and before the one that was seen.
  return seen ? peekEachSide() : seen;
}

void Join::pop(const Event& event) {
  const RawChange& change = *event.change;
  if (change.isLatest) cache_.put(event.side, change.key, change.row, change.sequence);
  sources_[event.side]->pop();
}

absl::StatusOr<std::string_view> Join::rowOf(std::size_t side, const Event& event) {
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

absl::StatusOr<const RawChange*> Join::peek(std::size_t side) {
  absl::StatusOr<const RawChange*> change = sources_[side]->peek();
  // The changelog does not say which keys were purged, and the cache may hold them.
  if (sources_[side]->takeMissedPurge()) cache_.clear();
  return change;
}

absl::StatusOr<std::optional<Join::Event>> Join::peekEachSide() {
  std::optional<Event> earliest;
  for (std::size_t side = 0; side < sources_.size(); ++side) {
    RANGELINE_DETAIL_ASSIGN(const RawChange* change, peek(side));
    if (change != nullptr && (!earliest || change->commitOrder < earliest->change->commitOrder))
      earliest = Event{side, change};
  }
  return earliest;
}

absl::StatusOr<bool> Join::hasReadUpTo(std::size_t side, std::uint64_t commitOrder) {
  const bool isMidCommit = sources_[side]->isMidCommit();
  RANGELINE_DETAIL_ASSIGN(const RawChange* next, peek(side));
  return next == nullptr ? !isMidCommit : commitOrder != 0 && next->commitOrder > commitOrder;
}

absl::StatusOr<std::string_view> Join::lookUp(std::size_t side, std::string_view key) {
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

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
