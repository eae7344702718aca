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

#include "rangeline/base/detail/compilation.hpp"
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
  std::optional<RangeScale> scale;         ///< none for a type that has only an order

  RANGELINE_DETAIL_LINKAGE absl::Status check(const IndexIdentity& index) const;
};

/// Chooses the right row for each left row of an as-of join. It is fastest while each key's left
/// rows come in one order of range, though the keys may take turns.
class AsOfMatcher {
 public:
  /// If `mayTurnBack`, a key's left rows come in no order.
  RANGELINE_DETAIL_LINKAGE AsOfMatcher(std::shared_ptr<const TableReader> right,
                                       std::shared_ptr<const IndexIdentity> index,
                                       const AsOfRule& rule, Order leftOrder, bool mayTurnBack);
  AsOfMatcher(const AsOfMatcher&) = delete;
  AsOfMatcher& operator=(const AsOfMatcher&) = delete;
  RANGELINE_DETAIL_LINKAGE ~AsOfMatcher();

  std::uint64_t chunksRead() const { return search_.chunksRead; }

  /// Turns to the encoded right key of the next left rows.
  RANGELINE_DETAIL_LINKAGE absl::Status selectKey(std::string_view key);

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
    if (distanceBetween(scale_, isBackward ? found : place, isBackward ? place : found) >
        tolerance_)
      chosen = {};
    return absl::OkStatus();
  }

 private:
  struct Finders {
    explicit Finders(NeighbourSearch& search)
        : below(search, NeighbourFinder::Side::kBelow),
          above(search, NeighbourFinder::Side::kAbove) {}

    RANGELINE_DETAIL_LINKAGE void start();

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

  [[gnu::noinline]] RANGELINE_DETAIL_LINKAGE void turnTo(const PlaceView& place);

  [[gnu::noinline]] RANGELINE_DETAIL_LINKAGE absl::Status matchNearest(const PlaceView& place,
                                                                       RowRef& chosen);

  RANGELINE_DETAIL_LINKAGE Finders& findersForNewKey(std::string_view key);

  RANGELINE_DETAIL_LINKAGE void leaveKey();

  RANGELINE_DETAIL_LINKAGE std::size_t heapBytesOf(RowRef row) const;

  NeighbourSearch search_;
  std::span<const ColumnKind> rowKinds_ = search_.table->info().rowKinds;
  std::string cutoff_ = search_.table->cutoffOf(search_.index->name);
  Direction direction_;
  RangeDistance tolerance_;
  RangeScale scale_;
  bool keysTakeTurns_;
  bool mayTurnBack_;
  Finders spare_{search_};
  StringMap<std::unique_ptr<Finders>> kept_;
  std::size_t turnsWithoutRoom_ = 0;
  Finders* current_ = nullptr;
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/derive/detail/as_of_matcher_definitions.hpp"
#endif
