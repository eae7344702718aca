#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "rangeline/codec/detail/column.hpp"

namespace rangeline::detail {

/// Turns a column of reals into integers that one power of ten turns back into the very same bits.
/// Prices and readings usually are such decimals. A few reals that are not, such as NaN, are set
/// aside as exceptions. Reuses its buffers from one column to the next.
class DecimalScaler {
 public:
  /// A row that holds an exception, and which of `exceptions()` that is.
  struct ExceptionRow {
    std::size_t row;
    std::size_t exception;
  };

  /// Points `cells` to integers, which last until the next call, and returns 1 + the decimal
  /// places, or leaves them and returns 0. The row of an exception gets the integer of another row,
  /// so that it widens nothing.
  unsigned scale(std::span<std::uint64_t>& cells) {
    exceptions_.clear();
    exceptionRows_.clear();
    if (scaled_.size() < cells.size()) scaled_.resize(cells.size());
    unsigned places = scaleAll(cells);
    if (places == kNoPlaces) places = scaleMost(cells);
    if (places == kNoPlaces) {
      exceptions_.clear();
      exceptionRows_.clear();
      return 0;
    }
    cells = std::span(scaled_).first(cells.size());
    return places + 1;
  }

  /// The distinct exceptions of the last column.
  std::span<const std::uint64_t> exceptions() const { return exceptions_; }
  std::span<const ExceptionRow> exceptionRows() const { return exceptionRows_; }

 private:
  using Cells = std::span<const std::uint64_t>;

  static constexpr unsigned kNoPlaces = kPowersOfTen.size();
  /// The limits on distinct exceptions. They also end the search soon in a column of raw reals.
  static constexpr std::size_t kRowsPerException = 8;
  static constexpr std::size_t kMostExceptions = 64;

  /// Whether the real `cell` has at most so many decimal places. If so, it sets `whole`.
  static bool fits(std::uint64_t cell, unsigned places, std::uint64_t& whole) {
    const double power = kPowersOfTen[places];
    const double scaled = std::bit_cast<double>(cell) * power;
    if (!(std::abs(scaled) < 0x1p52)) return false;
    const auto rounded = static_cast<std::int64_t>(scaled + std::copysign(0.5, scaled));
    whole = static_cast<std::uint64_t>(rounded);
    return std::bit_cast<std::uint64_t>(static_cast<double>(rounded) / power) == cell;
  }

  /// Scales by the fewest places that fit every cell, and returns those.
  unsigned scaleAll(Cells cells) {
    std::size_t row = 0;
    for (unsigned places = 0; places < kNoPlaces; ++places) {
      // The row that ended the last try is the likeliest to end this one.
      if (row < cells.size() && !fits(cells[row], places, scaled_[row])) continue;
      for (row = 0; row < cells.size() && fits(cells[row], places, scaled_[row]);) ++row;
      if (row == cells.size()) return places;
    }
    return kNoPlaces;
  }

  /// Scales all but a few cells, and returns the places.
  unsigned scaleMost(Cells cells) {
    const std::size_t most = std::min(cells.size() / kRowsPerException, kMostExceptions);
    const unsigned places = choosePlaces(cells, most);
    if (places == kNoPlaces) return kNoPlaces;
    std::uint64_t filler = 0;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (fits(cells[row], places, scaled_[row])) {
        filler = scaled_[row];
        continue;
      }
      exceptionRows_.push_back({row, addException(cells[row])});
      if (exceptions_.size() > most) return kNoPlaces;
    }
    for (const ExceptionRow& each : exceptionRows_) scaled_[each.row] = filler;
    return places;
  }

  /// The places that take the fewest bits with at most `most` exceptions. It adds the exceptions
  /// that no places fit.
  unsigned choosePlaces(Cells cells, std::size_t most) {
    std::array<std::size_t, kNoPlaces> rowsOfPlaces{};
    for (const std::uint64_t cell : cells) {
      unsigned places = 0;
      for (std::uint64_t whole = 0; places < kNoPlaces && !fits(cell, places, whole);) ++places;
      if (places < kNoPlaces) {
        ++rowsOfPlaces[places];
      } else if (addException(cell) >= most) {
        return kNoPlaces;
      }
    }
    unsigned best = kNoPlaces;
    std::size_t fewestBits = std::numeric_limits<std::size_t>::max();
    std::size_t longerRows = 0;
    for (unsigned places = kNoPlaces; places-- > 0 && exceptions_.size() + longerRows <= most;) {
      // Each place costs every row about 10/3 bits.
      const std::size_t bits = cells.size() * places * 10 / 3 + 64 * longerRows;
      if (rowsOfPlaces[places] > 0 && bits < fewestBits) {
        best = places;
        fewestBits = bits;
      }
      longerRows += rowsOfPlaces[places];
    }
    return best;
  }

  /// The index of `cell` among the exceptions, to which it is added if it is new.
  std::size_t addException(std::uint64_t cell) {
    const auto index = static_cast<std::size_t>(
        std::find(exceptions_.begin(), exceptions_.end(), cell) - exceptions_.begin());
    if (index == exceptions_.size()) exceptions_.push_back(cell);
    return index;
  }

  std::vector<std::uint64_t> scaled_;
  std::vector<std::uint64_t> exceptions_;
  std::vector<ExceptionRow> exceptionRows_;
};

}  // namespace rangeline::detail
