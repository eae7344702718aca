#pragma once

#include <absl/status/status.h>

#include <compare>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/derive/detail/as_of_matcher.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

AsOfMatcher::AsOfMatcher(std::shared_ptr<const TableReader> right,
                         std::shared_ptr<const IndexIdentity> index, const AsOfRule& rule,
                         Order leftOrder, bool mayTurnBack)
    : search_{std::move(right), std::move(index), leftOrder.descendingRange, rule.isStrict},
      direction_(rule.direction),
      tolerance_(*rule.tolerance),
      scale_(rule.scale.value_or(RangeScale())),
      keysTakeTurns_(leftOrder.byRange || mayTurnBack),
      mayTurnBack_(mayTurnBack) {}

AsOfMatcher::~AsOfMatcher() = default;

absl::Status AsOfRule::check(const IndexIdentity& index) const {
  if (direction > Direction::kNearest) return invalidArgument("the join's direction is unknown");
  if (!tolerance) return invalidArgument("the join's tolerance must be zero or more");
  if (direction != Direction::kNearest || scale) return absl::OkStatus();
  return invalidArgument(
      "index {} is over {}, which has no distance, so no row is nearest; join backward or "
      "forward",
      quote(index.name), index.type);
}

absl::Status AsOfMatcher::selectKey(std::string_view key) {
  if (current_ != nullptr && current_->key == key) return absl::OkStatus();
  if (keysTakeTurns_) {
    leaveKey();
    if (const auto kept = kept_.find(key); kept != kept_.end()) {
      current_ = kept->second.get();
      return absl::OkStatus();
    }
  }
  current_ = keysTakeTurns_ ? &findersForNewKey(key) : &spare_;
  current_->key = key;
  current_->start();
  return absl::OkStatus();
}

void AsOfMatcher::Finders::start() {
  below.start(key);
  above.start(key);
}

void AsOfMatcher::turnTo(const PlaceView& place) {
  const auto order = compareRanges(place, current_->last);
  if (search_.isDescending ? std::is_gt(order) : std::is_lt(order)) current_->start();
  current_->last = place;
}

absl::Status AsOfMatcher::matchNearest(const PlaceView& place, RowRef& chosen) {
  RANGELINE_DETAIL_TRY(current_->below.advanceTo(place));
  RANGELINE_DETAIL_TRY(current_->above.advanceTo(place));
  const RowRef below = current_->below.row();
  const RowRef above = current_->above.row();
  const RangeDistance back =
      below ? distanceBetween(scale_, below.place(), place) : kInfiniteDistance;
  const RangeDistance forth =
      above ? distanceBetween(scale_, place, above.place()) : kInfiniteDistance;
  const bool isBelow = below && back <= forth;
  chosen = (isBelow ? back : forth) > tolerance_ ? RowRef() : isBelow ? below : above;
  return absl::OkStatus();
}

AsOfMatcher::Finders& AsOfMatcher::findersForNewKey(std::string_view key) {
  if (kept_.size() == kMostKeptKeys) {
    if (++turnsWithoutRoom_ < kMostTurnsWithoutRoom) return spare_;
    turnsWithoutRoom_ = 0;
    kept_.clear();
  }
  return *(kept_[std::string(key)] = std::make_unique<Finders>(search_));
}

void AsOfMatcher::leaveKey() {
  const Finders* left = std::exchange(current_, nullptr);
  if (left == nullptr || left == &spare_) return;
  const std::size_t bytes =
      left->key.size() + heapBytesOf(left->below.row()) + heapBytesOf(left->above.row());
  if (bytes > kMostKeptRowBytes) kept_.erase(kept_.find(left->key));
}

std::size_t AsOfMatcher::heapBytesOf(RowRef row) const {
  return row ? detail::heapBytesOf(rowKinds_, row.columns, row.row) : 0;
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
