#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// One row of some columns, or none. Owns nothing.
struct RowRef {
  const Column* columns = nullptr;
  std::size_t row = 0;

  explicit operator bool() const { return columns != nullptr; }
  PlaceView place() const { return placeOf(columns, row); }
  const Column* values() const { return columns + kFirstValueColumn; }
};

/// What all the `NeighbourFinder`s of one join share.
struct NeighbourSearch {
  std::shared_ptr<const TableReader> table;  ///< one moment of the mirror to search
  std::shared_ptr<const IndexIdentity> index;
  bool isDescending = false;  ///< the order in which the range values are asked for
  bool isStrict = false;
  std::uint64_t chunksRead = 0;
};

/// Finds one key's row just below, or just above, each of a sorted series of range values.
///
/// It walks the key's history along with the series, and *passes* the rows that the series has left
/// behind. The answer is the last row passed or the first one not passed. Where the next value is
/// many pages away, it seeks instead.
class NeighbourFinder {
 public:
  enum class Side : bool { kBelow, kAbove };

  /// `search` must outlive it.
  NeighbourFinder(NeighbourSearch& search, Side side)
      : search_(&search),
        isDescending_(search.isDescending),
        showsDeletes_(side == Side::kBelow),
        wantsPassed_((side == Side::kBelow) != isDescending_),
        passesEquals_(wantsPassed_ != search.isStrict) {}
  NeighbourFinder(const NeighbourFinder&) = delete;
  NeighbourFinder& operator=(const NeighbourFinder&) = delete;
  ~NeighbourFinder() = default;

  /// Starts a new series, on an encoded key.
  RANGELINE_DETAIL_LINKAGE void start(std::string_view key);

  /// Moves to the neighbour of the range value of `place`, which must not precede the last one.
  [[gnu::always_inline]] absl::Status advanceTo(const PlaceView& place) {
    pass(place);
    return unpassed_.empty() && state_ != State::kEnded ? readOn(place) : absl::OkStatus();
  }

  /// The neighbour, if there is one. It lasts until the next move.
  RowRef row() const {
    if (wantsPassed_) return passed_;
    return rowOf(unpassed_, 0);
  }

 private:
  enum class State : std::uint8_t {
    kUnplaced,
    kLookedBack,  ///< `source_` runs against the series, from `mark_`, and has given `passed_`
    kWalking,
    kEnded,
  };

  /// How many rows are tried one by one before a search of the run.
  static constexpr std::size_t kLinearRows = 16;
  /// A walk gives up for a seek after about six pages. A run is charged as its rows, within these
  /// bounds, since late rows cut pages into short runs and a long tail is passed in one step.
  static constexpr std::size_t kMostWalkedRows = 768;
  static constexpr std::size_t kLeastCharge = 16;
  static constexpr std::size_t kMostCharge = 128;
  /// After walks that gave up, at most this many seeks are made before the next walk is tried.
  static constexpr unsigned kMostBackoff = 31;

  /// The `n`th row of `run`. A timed delete is none.
  static RowRef rowOf(const Run& run, std::size_t n) {
    return run.empty() || run.isDelete ? RowRef() : RowRef{run.columns, run.row(n)};
  }

  /// The sequence number that divides the rows passed from the others, among equal range values.
  std::uint64_t edgeSequence() const { return passesEquals_ != isDescending_ ? kLastSequence : 0; }

  /// Removes from `unpassed_` the rows that `place` has left behind.
  [[gnu::always_inline]] void pass(const PlaceView& place) {
    if (unpassed_.empty()) return;
    const std::size_t count = isDescending_ ? countPassed<true>(place) : countPassed<false>(place);
    if (count == 0) return;
    passed_ = rowOf(unpassed_, count - 1);
    isDescending_ ? unpassed_.end -= count : unpassed_.begin += count;
  }

  template <bool kIsDescending>
  [[gnu::always_inline]] std::size_t countPassed(const PlaceView& place) const {
    const Column heads = unpassed_.columns[kHeadColumn];
    const std::size_t tried = std::min(unpassed_.size(), kLinearRows);
    for (std::size_t n = 0; n < tried; ++n) {
      const std::size_t row = kIsDescending ? unpassed_.end - 1 - n : unpassed_.begin + n;
      const std::uint64_t head = heads.word(row);
      if (kIsDescending ? head > place.head : head < place.head) continue;
      if (head != place.head) return n;
      const int order = compareBytes(unpassed_.columns[kRestColumn].bytes(row), place.rest);
      if (order == 0 ? !passesEquals_ : (order > 0) != kIsDescending) return n;
    }
    return tried == unpassed_.size() ? tried : searchPassed(place);
  }

  [[gnu::noinline]] std::size_t searchPassed(PlaceView place) const {
    place.sequence = edgeSequence();
    const std::size_t edge = lowerBound(unpassed_.columns, unpassed_.begin, unpassed_.end, place);
    return isDescending_ ? unpassed_.end - edge : edge - unpassed_.begin;
  }

  /// Goes on once every row of the last run is passed.
  [[gnu::noinline]] RANGELINE_DETAIL_LINKAGE absl::Status readOn(PlaceView place);

  RANGELINE_DETAIL_LINKAGE absl::Status seek(PlaceView place);

  /// Opens the key's rows on one side of `mark_`, nearest first.
  RANGELINE_DETAIL_LINKAGE absl::Status open(bool isDescending);

  absl::Status walk() {
    RANGELINE_DETAIL_TRY(read(unpassed_));
    state_ = unpassed_.empty() ? State::kEnded : State::kWalking;
    return absl::OkStatus();
  }

  RANGELINE_DETAIL_LINKAGE absl::Status read(Run& run);

  /// Copies the last row passed, which the source's next step may free.
  RANGELINE_DETAIL_LINKAGE void keepPassed();

  NeighbourSearch* search_;
  bool isDescending_;
  bool showsDeletes_;  ///< whether a timed delete hides the rows beyond it
  bool wantsPassed_;   ///< whether the answer is the last row passed
  bool passesEquals_;  ///< whether rows at the range value itself are passed
  State state_ = State::kUnplaced;
  Run unpassed_;  ///< what is left of the source's last run
  RowRef passed_;
  Mark mark_;  ///< where the last seek went
  std::unique_ptr<RowSource> source_;
  std::uint64_t countedChunks_ = 0;
  unsigned seeksDue_ = 0;
  unsigned backoff_ = 0;
  std::string keptBytes_;
  std::vector<Column> keptColumns_;
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/derive/detail/neighbour_finder_definitions.hpp"
#endif
