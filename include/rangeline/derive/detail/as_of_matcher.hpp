#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/string_map.hpp"
#include "rangeline/derive/as_of_options.hpp"
#include "rangeline/derive/detail/distance.hpp"
#include "rangeline/derive/detail/neighbour_finder.hpp"

namespace rangeline::detail {

/// `AsOfOptions`, without the type of the range values.
struct AsOfRule {
  Direction direction = Direction::kBackward;
  bool isStrict = false;
  std::optional<RangeDistance> tolerance;  ///< as `Tolerance::most`
  Metric metric;

  absl::Status check(const IndexIdentity& index) const {
    if (direction > Direction::kNearest) return invalidArgument("the join's direction is unknown");
    if (!tolerance) return invalidArgument("the join's tolerance must be zero or more");
    if (direction != Direction::kNearest || metric.form != Metric::Form::kNone)
      return absl::OkStatus();
    return invalidArgument(
        "index {} is over {}, which has no distance, so no row is nearest; join backward or "
        "forward",
        quote(index.name), index.type);
  }
};

/// Chooses the right row for each left row of an as-of join. It is fastest while each key's left
/// rows come in one order of range, though the keys may take turns.
class AsOfMatcher {
 public:
  /// If `mayTurnBack`, a key's left rows come in no order.
  AsOfMatcher(std::shared_ptr<const TableReader> right, std::shared_ptr<const IndexIdentity> index,
              const AsOfRule& rule, Order leftOrder, bool mayTurnBack)
      : search_{std::move(right), std::move(index), leftOrder.descendingRange, rule.isStrict},
        direction_(rule.direction),
        tolerance_(*rule.tolerance),
        metric_(rule.metric),
        keysTakeTurns_(leftOrder.byRange || mayTurnBack),
        mayTurnBack_(mayTurnBack) {}
  AsOfMatcher(const AsOfMatcher&) = delete;
  AsOfMatcher& operator=(const AsOfMatcher&) = delete;
  ~AsOfMatcher() = default;

  std::uint64_t chunksRead() const { return search_.chunksRead; }

  /// Turns to the encoded right key of the next left rows.
  absl::Status selectKey(std::string_view key) {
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

  /// Sets `chosen` to the right row for the selected key's left row at `place`, or to none. It
  /// lasts until the next call.
  [[gnu::always_inline]] absl::Status match(const PlaceView& place, RowRef& chosen) {
    if (!cutoff_.empty() && isBefore(place, placeBefore(cutoff_))) [[unlikely]]
      return search_.table->info().belowCutoff(search_.index->name);
    if (mayTurnBack_) turnTo(place);
    if (direction_ == Direction::kNearest) return matchNearest(place, chosen);
    const bool isBackward = direction_ == Direction::kBackward;
    NeighbourFinder& finder = isBackward ? current_->below : current_->above;
    RANGELINE_DETAIL_TRY(finder.advanceTo(place));
    chosen = finder.row();
    if (tolerance_ == kInfiniteDistance || !chosen) return absl::OkStatus();
    const PlaceView found = chosen.place();
    if (metric_.between(isBackward ? found : place, isBackward ? place : found) > tolerance_)
      chosen = {};
    return absl::OkStatus();
  }

 private:
  struct Finders {
    explicit Finders(NeighbourSearch& search)
        : below(search, NeighbourFinder::Side::kBelow),
          above(search, NeighbourFinder::Side::kAbove) {}

    void start() {
      below.start(key);
      above.start(key);
    }

    std::string key;
    Place last;  ///< that of the last left row, if they may turn back
    NeighbourFinder below;
    NeighbourFinder above;
  };

  /// While keys take turns, this many keep their place, and with it some pages. The others share
  /// `spare_`, and so seek for each row.
  static constexpr std::size_t kMostKeptKeys = 2048;
  /// After this many turns of keys that found no room, the kept keys, which may be done, make way.
  static constexpr std::size_t kMostTurnsWithoutRoom = 32 * kMostKeptKeys;
  /// A key whose right row has more bytes in its strings and containers keeps no place.
  static constexpr std::size_t kMostKeptRowBytes = 1024;

  [[gnu::noinline]] void turnTo(const PlaceView& place) {
    const auto order = compareRanges(place, current_->last);
    if (search_.isDescending ? std::is_gt(order) : std::is_lt(order)) current_->start();
    current_->last = place;
  }

  [[gnu::noinline]] absl::Status matchNearest(const PlaceView& place, RowRef& chosen) {
    RANGELINE_DETAIL_TRY(current_->below.advanceTo(place));
    RANGELINE_DETAIL_TRY(current_->above.advanceTo(place));
    const RowRef below = current_->below.row();
    const RowRef above = current_->above.row();
    const RangeDistance back = below ? metric_.between(below.place(), place) : kInfiniteDistance;
    const RangeDistance forth = above ? metric_.between(place, above.place()) : kInfiniteDistance;
    const bool isBelow = below && back <= forth;
    chosen = (isBelow ? back : forth) > tolerance_ ? RowRef() : isBelow ? below : above;
    return absl::OkStatus();
  }

  Finders& findersForNewKey(std::string_view key) {
    if (kept_.size() == kMostKeptKeys) {
      if (++turnsWithoutRoom_ < kMostTurnsWithoutRoom) return spare_;
      turnsWithoutRoom_ = 0;
      kept_.clear();
    }
    return *(kept_[std::string(key)] = std::make_unique<Finders>(search_));
  }

  void leaveKey() {
    const Finders* left = std::exchange(current_, nullptr);
    if (left == nullptr || left == &spare_) return;
    const std::size_t bytes =
        left->key.size() + heapBytesOf(left->below.row()) + heapBytesOf(left->above.row());
    if (bytes > kMostKeptRowBytes) kept_.erase(kept_.find(left->key));
  }

  std::size_t heapBytesOf(RowRef row) const {
    return row ? detail::heapBytesOf(rowKinds_, row.columns, row.row) : 0;
  }

  NeighbourSearch search_;
  std::span<const ColumnKind> rowKinds_ = search_.table->info().rowKinds;
  std::string cutoff_ = search_.table->cutoffOf(search_.index->name);
  Direction direction_;
  RangeDistance tolerance_;
  Metric metric_;
  bool keysTakeTurns_;
  bool mayTurnBack_;
  Finders spare_{search_};
  StringMap<std::unique_ptr<Finders>> kept_;
  std::size_t turnsWithoutRoom_ = 0;
  Finders* current_ = nullptr;
};

}  // namespace rangeline::detail
