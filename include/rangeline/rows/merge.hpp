#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>

#include "rangeline/rows/row_buffer.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// The sequence number of a row of a tail that stands for an erased key.
inline constexpr std::uint64_t kErased = 0;

/// How a sealed row and a newer one of the same key merge.
enum class Merging : std::uint8_t {
  kReplaceByKey,    ///< the newer replaces the sealed
  kReplaceByRange,  ///< it does so if their range values are equal, and otherwise they go by place
  kByPlace,
  kSealedFirst,  ///< for a reader that takes a key's runs in any order; each run still ascends
};

/// Merges the runs of pages with those of a tail. Reading and sealing both go through it.
///
/// A long stretch of either side is handed on as it lies. Where the two interleave, their rows are
/// gathered into a block, since each run costs its reader as much as many rows do.
class Merger {
 public:
  /// It gathers little more than `wantedRows` at first.
  Merger(RowKinds kinds, std::uint64_t wantedRows)
      : kinds_(kinds), mostRows_(std::clamp<std::uint64_t>(wantedRows, 4, kMostRows)) {}

  /// Takes some leading rows from the two runs, which go the same way, and returns what they make.
  /// That may be no row, and lasts until the next call. One run may be empty if its side has ended.
  /// `hasErased` says whether `newer` may have rows that are `kErased`.
  [[gnu::always_inline]] Run take(Run& sealed, Run& newer, bool hasErased, Merging merging) {
    if (newer.empty()) return sealed.take(sealed.size());
    if (sealed.empty() && !hasErased) return newer.take(newer.size());
    merging_ = merging;
    return takeFromBoth(sealed, newer, hasErased);
  }

  /// Lets it leave out the value's other columns.
  void keepColumns(ColumnSet columns) { columns_ = columns; }

  std::size_t memoryBytes() const {
    return block_ ? sizeof(Block) + block_->rows.memoryBytes() : 0;
  }

 private:
  static constexpr std::size_t kLongRows = 32;
  static constexpr std::size_t kMostRows = 256;  ///< that a block takes from each side

  struct Block {
    RowBuffer rows;
    RowBuffer::Room room;
  };

  /// Compares a sealed row with a newer one of the same key. 0 means that the newer replaces it.
  [[gnu::always_inline]] int compareWithinKey(const Column* sealed, std::size_t sealedRow,
                                              const Column* newer, std::size_t newerRow) const {
    if (merging_ == Merging::kReplaceByKey) return 0;
    const PlaceView a = placeOf(sealed, sealedRow);
    const PlaceView b = placeOf(newer, newerRow);
    const std::strong_ordering order = compareRanges(a, b);
    if (std::is_neq(order)) return std::is_lt(order) ? -1 : 1;
    if (merging_ == Merging::kReplaceByRange) return 0;
    return a.sequence <= b.sequence ? -1 : 1;
  }

  /// Compares the `s`th sealed row with the `n`th newer one, in the runs' direction.
  [[gnu::flatten]] int compare(const Run& sealed, std::size_t s, const Run& newer,
                               std::size_t n) const {
    KeyBytes room;
    int order = sealed.compareKey(sealed.row(s), newer.keyOf(newer.row(n), room));
    if (order == 0 && merging_ == Merging::kSealedFirst) return -1;
    if (order == 0)
      order = compareWithinKey(sealed.columns, sealed.row(s), newer.columns, newer.row(n));
    return newer.backward ? -order : order;
  }

  /// How many of the first `size` rows `comeFirst`, given that the first does. Mostly all do.
  template <class ComesFirst>
  static std::size_t countLeading(std::size_t size, ComesFirst comeFirst) {
    return size == 1 || comeFirst(size - 1) ? size
                                            : partitionPoint<std::size_t>(1, size - 1, comeFirst);
  }

  /// The leading side's stretch goes as it lies if it is long, or if the other side's next is.
  [[gnu::noinline]] Run takeFromBoth(Run& sealed, Run& newer, bool hasErased) {
    const int order = sealed.empty() ? 1 : compare(sealed, 0, newer, 0);
    if (order < 0) {
      const std::size_t count = countLeading(
          sealed.size(), [&](std::size_t s) { return compare(sealed, s, newer, 0) < 0; });
      const bool isLong = count >= std::min(kLongRows, sealed.size()) ||
                          compare(sealed, count, newer, std::min(kLongRows, newer.size()) - 1) > 0;
      return isLong ? sealed.take(count) : gather(sealed, newer);
    }
    const Column& sequences = newer.columns[kSequenceColumn];
    if (hasErased && sequences.word(newer.row(0)) == kErased) {
      // The head of a queue has many erased keys in a row.
      std::size_t count = 1;
      while (order == 0 && count < std::min(sealed.size(), newer.size()) &&
             sequences.word(newer.row(count)) == kErased &&
             compare(sealed, count, newer, count) == 0)
        ++count;
      sealed.take(order == 0 ? count : 0);
      newer.take(count);
      return {};
    }
    if (order == 0 && sealed.size() > 1) return gather(sealed, newer);
    if (order == 0) {
      sealed.take(1);
      return {};
    }
    std::size_t count =
        sealed.empty() ? newer.size() : countLeading(newer.size(), [&](std::size_t n) {
          return compare(sealed, 0, newer, n) > 0;
        });
    for (std::size_t n = 1; hasErased && n < count; ++n) {
      if (sequences.word(newer.row(n)) == kErased) count = n;
    }
    const bool isLong = count >= std::min(kLongRows, newer.size()) ||
                        (!sealed.empty() &&
                         compare(sealed, std::min(kLongRows, sealed.size()) - 1, newer, count) < 0);
    return isLong ? newer.take(count) : gather(sealed, newer);
  }

  /// Merges the rows of both runs up to where the first of them ends.
  Run gather(Run& sealed, Run& newer) {
    std::size_t sealedRows = std::min(sealed.size(), mostRows_);
    std::size_t newerRows = std::min(newer.size(), mostRows_);
    mostRows_ = std::min(2 * mostRows_, kMostRows);
    if (sealedRows > 0 && compare(sealed, sealedRows - 1, newer, newerRows - 1) < 0) {
      newerRows = partitionPoint<std::size_t>(0, newerRows - 1, [&](std::size_t n) {
        return compare(sealed, sealedRows - 1, newer, n) >= 0;
      });
    } else {
      sealedRows = partitionPoint<std::size_t>(0, sealedRows, [&](std::size_t s) {
        return compare(sealed, s, newer, newerRows - 1) <= 0;
      });
    }
    if (newerRows == 0) return sealed.take(sealedRows);

    if (!block_) block_ = std::make_unique<Block>();
    RowBuffer& rows = block_->rows;
    rows.clear();
    if (sealedRows > 0) rows.append(kinds_, narrowed(sealed.take(sealedRows)));
    rows.append(kinds_, narrowed(newer.take(newerRows)));
    Run merged = rows.rows(kinds_, block_->room);
    std::array<std::uint16_t, 2 * kMostRows> picks;
    merged.end = pick(merged, sealedRows, picks.data());
    merged.backward = newer.backward;
    rows.select(picks, merged.end);
    return merged;
  }

  /// `run` with zeros in the columns that may be left out. It lasts until the next call.
  Run narrowed(Run run) {
    if (columns_ == kAllColumns) return run;
    const std::span<Column> kept = block_->room.columns.take(kinds_.size());
    for (std::size_t n = 0; n < kept.size(); ++n) {
      const bool isKept = n < kFirstValueColumn || (columns_ & bitOfColumn(n)) != 0;
      new (&kept[n]) Column(isKept ? run.columns[n] : Column());
    }
    run.columns = kept.data();
    return run;
  }

  /// Lists in order the rows that remain of `both`, whose first `sealedRows` are the sealed ones.
  std::size_t pick(const Run& both, std::size_t sealedRows, std::uint16_t* picks) const {
    const Column sequences = both.columns[kSequenceColumn];
    const KeyColumn keys = both.keys != nullptr ? *both.keys : KeyColumn();
    // The cells alone order most rows.
    const std::uint64_t bits = keys.orderedBits();
    const auto orderOf = [&](std::size_t row) {
      return bits == 0 ? 0 : loadWord(keys.cells.bits + row * kWordBytes) & bits;
    };
    std::size_t count = 0;
    std::size_t s = 0;
    for (std::size_t n = sealedRows; n < both.end; ++n) {
      for (const std::uint64_t least = orderOf(n); s < sealedRows && orderOf(s) < least;)
        picks[count++] = static_cast<std::uint16_t>(s++);
      for (int order = -1; s < sealedRows && order < 0;) {
        order = keys.compare(s, n);
        if (order == 0) order = compareWithinKey(both.columns, s, both.columns, n);
        if (order < 0) picks[count++] = static_cast<std::uint16_t>(s);
        if (order <= 0) ++s;
      }
      if (sequences.word(n) != kErased) picks[count++] = static_cast<std::uint16_t>(n);
    }
    while (s < sealedRows) picks[count++] = static_cast<std::uint16_t>(s++);
    return count;
  }

  RowKinds kinds_;
  std::size_t mostRows_;
  ColumnSet columns_ = kAllColumns;
  Merging merging_ = Merging::kByPlace;
  std::unique_ptr<Block> block_;
};

}  // namespace rangeline::detail
