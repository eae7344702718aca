#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/status/status.h>

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/codec/detail/key_column.hpp"
#include "rangeline/rows/partition_point.hpp"

// How rows travel from the indexes to a cursor.

namespace rangeline::detail {

/// Every row starts with three columns that give its place among its key's rows.
inline constexpr std::size_t kHeadColumn = 0;
inline constexpr std::size_t kRestColumn = 1;
inline constexpr std::size_t kSequenceColumn = 2;
inline constexpr std::size_t kFirstValueColumn = 3;

using Columns = absl::InlinedVector<Column, kInlineColumns>;

/// Some columns of a row, with a bit for each. The last bit stands for all later columns too.
using ColumnSet = std::uint64_t;
inline constexpr ColumnSet kAllColumns = ~ColumnSet{0};

constexpr ColumnSet bitOfColumn(std::size_t column) {
  return ColumnSet{1} << std::min<std::size_t>(column, 63);
}

/// A sequence number above that of every record. `placeAfter` can still add 1 to it.
inline constexpr std::uint64_t kLastSequence = ~std::uint64_t{1};

/// A range value and which of its equal rows. The encoded value is split into its first 8 bytes,
/// as a number, and the rest, so that the usual ones compare and pack as integers.
template <class Bytes>
struct BasicPlace {
  std::uint64_t head = 0;
  Bytes rest{};
  std::uint64_t sequence = 0;  ///< the number of the row's record; 0 is before all equal rows

  template <class Other>
  operator BasicPlace<Other>() const {
    return {head, Other(rest), sequence};
  }
};

using PlaceView = BasicPlace<std::string_view>;
using Place = BasicPlace<std::string>;

inline std::strong_ordering compareRanges(PlaceView a, PlaceView b) {
  if (a.head != b.head) return a.head <=> b.head;
  return a.rest.empty() && b.rest.empty() ? std::strong_ordering::equal : a.rest <=> b.rest;
}

inline std::strong_ordering compare(PlaceView a, PlaceView b) {
  const std::strong_ordering order = compareRanges(a, b);
  return std::is_neq(order) ? order : a.sequence <=> b.sequence;
}

inline bool isBefore(PlaceView a, PlaceView b) { return std::is_lt(compare(a, b)); }

/// The place before all rows with this encoded range value.
[[gnu::always_inline]] inline PlaceView placeBefore(std::string_view range) {
  return {leadingWord(range), bytesAfter(range, kWordBytes), 0};
}

/// The first place after `place`.
inline PlaceView placeAfter(PlaceView place) {
  return {place.head, place.rest, place.sequence + 1};
}

inline PlaceView beforeEquals(PlaceView place) { return {place.head, place.rest, 0}; }
inline PlaceView afterEquals(PlaceView place) {
  return {place.head, place.rest, ~std::uint64_t{0}};
}

/// Whether no row lies before `place`.
inline bool isLeast(PlaceView place) {
  return (place.head | place.sequence) == 0 && place.rest.empty();
}

/// The encoded range value, padded with zeros to 8 bytes or more.
inline void appendRange(std::string& out, PlaceView place) {
  appendBigEndian(out, place.head);
  out.append(place.rest);
}

/// Bytes that sort as places do.
inline void appendPlace(std::string& out, PlaceView place) {
  appendRange(out, place);
  appendBigEndian(out, place.sequence);
}

inline std::optional<PlaceView> readPlace(std::string_view bytes) {
  if (bytes.size() < 2 * kWordBytes) return std::nullopt;
  PlaceView place = placeBefore(bytes.substr(0, bytes.size() - kWordBytes));
  place.sequence = leadingWord(bytes.substr(bytes.size() - kWordBytes));
  return place;
}

[[gnu::always_inline]] inline PlaceView placeOf(const Column* columns, std::size_t row) {
  return {columns[kHeadColumn].word(row), columns[kRestColumn].bytes(row),
          columns[kSequenceColumn].word(row)};
}

/// The first of the sorted rows in [`begin`, `end`) that is not before `place`.
inline std::size_t lowerBound(const Column* columns, std::size_t begin, std::size_t end,
                              PlaceView place) {
  const Column heads = columns[kHeadColumn];
  const auto isRowBefore = [&](std::size_t row) {
    const std::uint64_t head = heads.word(row);
    return head == place.head ? isBefore(placeOf(columns, row), place) : head < place.head;
  };
  if (begin == end) return begin;
  const std::uint64_t least = heads.word(begin);
  if (place.head < least) return begin;
  const std::uint64_t greatest = heads.word(end - 1);
  if (place.head > greatest) return end;
  // Range values are mostly evenly spaced, so a guess and its neighbour mostly find the row. Each
  // probe of a cold run is a cache miss.
  const double share =
      static_cast<double>(place.head - least) / (static_cast<double>(greatest - least) + 1);
  std::size_t probe =
      begin + static_cast<std::size_t>(share * static_cast<double>(end - 1 - begin));
  for (int guesses = 3; guesses > 0 && begin < end; --guesses) {
    const bool before = isRowBefore(probe);
    begin = before ? probe + 1 : begin;
    end = before ? end : probe;
    probe = before ? begin : end - 1;
  }
  return partitionPoint(begin, end, isRowBefore);
}

/// The totals of all the `rows` of a page, for a reader that only adds them up.
struct RunTotals {
  /// For each of the value's columns, after its length: a `ColumnTotals`, or nothing.
  std::string_view encoded;
  std::size_t rows = 0;
  std::uint64_t firstHead = 0;  ///< the head of the run's first row
  std::uint64_t lastHead = 0;   ///< the head of the run's last row

  /// The encoded totals of one of the value's columns, or nothing if it has none.
  std::string_view of(std::size_t column) const {
    ByteReader in(encoded);
    for (; column > 0; --column) in.sized();
    return in.sized();
  }
};

/// Neighbouring rows, by ascending key and then place. Owns nothing.
struct Run {
  std::string_view key;  ///< that of all the rows, unless there are `keys`
  const Column* columns = nullptr;
  std::size_t begin = 0;
  std::size_t end = 0;
  bool backward = false;  ///< the query takes the rows from the end
  bool isDelete = false;  ///< the rows are timed deletes; see `QueryShape::showsDeletes`
  const RunTotals* totals = nullptr;  ///< null for a part of a page, and in the tail
  /// Each row's key, or null. Only a reader that has called `RowSource::allowManyKeys` gets them.
  const KeyColumn* keys = nullptr;

  std::size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
  /// The `n`th row in the query's order.
  std::size_t row(std::size_t n) const { return backward ? end - 1 - n : begin + n; }
  PlaceView place(std::size_t n) const { return placeOf(columns, row(n)); }
  std::uint64_t head(std::size_t n) const { return columns[kHeadColumn].word(row(n)); }
  const Column* values() const { return columns + kFirstValueColumn; }

  /// The key of a row of the columns. It may lie in `room`.
  [[gnu::always_inline]] std::string_view keyOf(std::size_t at, KeyBytes& room) const {
    return keys == nullptr ? key : keys->at(at, room);
  }

  /// Compares the key of a row of the columns with `other`.
  [[gnu::always_inline]] int compareKey(std::size_t at, std::string_view other) const {
    return keys == nullptr ? compareBytes(key, other) : keys->compare(at, other);
  }

  /// How many of the first rows, in the query's order, have one key. There must be a row.
  std::size_t rowsOfFirstKey() const {
    return keys == nullptr ? size() : keys->countEqual(row(0), size(), backward);
  }

  /// Removes the first `n` rows in the query's order, and returns them.
  Run take(std::size_t n) {
    if (n < size()) totals = nullptr;
    Run taken = *this;
    if (backward) {
      taken.begin = end -= n;
    } else {
      taken.end = begin += n;
    }
    return taken;
  }
};

/// A sequence of runs.
class RunSource {
 public:
  virtual ~RunSource() = default;

  /// Sets `run`, which lasts until the next call. An empty run is the end.
  virtual absl::Status next(Run& run) = 0;
};

}  // namespace rangeline::detail
