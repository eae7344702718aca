#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "rangeline/derive/detail/neighbour_finder.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

void NeighbourFinder::start(std::string_view key) {
  mark_.key = key;
  state_ = State::kUnplaced;
  unpassed_ = {};
  seeksDue_ = backoff_ = 0;
}

absl::Status NeighbourFinder::readOn(PlaceView place) {
  if (state_ == State::kUnplaced) return seek(place);
  if (seeksDue_ > 0) {
    --seeksDue_;
    return seek(place);
  }
  for (std::size_t walked = 0; walked < kMostWalkedRows;) {
    if (wantsPassed_) keepPassed();
    if (state_ == State::kLookedBack) RANGELINE_DETAIL_TRY(open(isDescending_));
    RANGELINE_DETAIL_TRY(walk());
    walked += std::clamp(unpassed_.size(), kLeastCharge, kMostCharge);
    pass(place);
    if (unpassed_.empty() && state_ != State::kEnded) continue;
    backoff_ = 0;
    return absl::OkStatus();
  }
  seeksDue_ = backoff_;
  backoff_ = std::min(2 * backoff_ + 1, kMostBackoff);
  return seek(place);
}

absl::Status NeighbourFinder::seek(PlaceView place) {
  mark_.place = place;
  mark_.place.sequence = edgeSequence();
  RANGELINE_DETAIL_TRY(open(isDescending_ != wantsPassed_));
  if (!wantsPassed_) return walk();
  Run behind;
  RANGELINE_DETAIL_TRY(read(behind));
  passed_ = rowOf(behind, 0);
  state_ = State::kLookedBack;
  return absl::OkStatus();
}

absl::Status NeighbourFinder::open(bool isDescending) {
  Scan scan;
  scan.index = search_->index;
  scan.order.descendingRange = isDescending;
  scan.keyList.emplace().push_back(mark_.key);
  scan.after = mark_;
  scan.reading = Reading::kStored;
  scan.showsDeletes = showsDeletes_;
  RANGELINE_DETAIL_ASSIGN(source_, search_->table->open(std::move(scan)));
  countedChunks_ = 0;
  return absl::OkStatus();
}

absl::Status NeighbourFinder::read(Run& run) {
  RANGELINE_DETAIL_TRY(source_->next(run));
  const std::uint64_t chunks = source_->chunksRead();
  search_->chunksRead += chunks - std::exchange(countedChunks_, chunks);
  return absl::OkStatus();
}

void NeighbourFinder::keepPassed() {
  if (!passed_ || passed_.columns == keptColumns_.data()) return;
  const ColumnKinds& kinds = search_->table->info().rowKinds;
  keptBytes_.clear();
  appendEncodedRow(keptBytes_, kinds, passed_.columns, passed_.row);
  keptColumns_.resize(kinds.size());
  ByteReader in(keptBytes_);
  holdEncodedRow(in, kinds, keptColumns_.data());
  passed_ = {keptColumns_.data(), 0};
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
