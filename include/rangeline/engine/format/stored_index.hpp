#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/engine/boundary/table_spec.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/format/row_layouts.hpp"
#include "rangeline/rows/edge.hpp"
#include "rangeline/rows/merge.hpp"
#include "rangeline/rows/replacement.hpp"
#include "rangeline/rows/row_buffer.hpp"

namespace rangeline::detail {

/// The part of a mirror that holds one index or one processor's entries.
struct StoredPart {
  IndexSpec spec;
  KeySpace space;
  std::size_t numberInKind = 0;  ///< among the mirror's parts of the same kind
  std::size_t number = 0;        ///< see `TableSpec`
};

/// An index that is kept as a tail and pages: the point index, a range index or a secondary one.
///
/// | Index | A row's key | Its place | After that |
/// |---|---|---|---|
/// | Point | the record's | the sequence number alone | the value, and the rank as a last cell |
/// | Range | the record's | range value and sequence number | the value, and any id or marker |
/// | Secondary | a `SecondaryEntry` | its state, as a sequence number | its first part's length |
struct StoredIndex : StoredPart {
  std::size_t tail = 0;  ///< its number among all the mirror's indexes, and their tails
  Merging merging = Merging::kReplaceByKey;
  Replacement replacement = {};
  RowKinds kinds = {};                  ///< of a whole row of the current layout
  const RowLayouts* layouts = nullptr;  ///< null in a secondary index
  std::size_t pageRows = 0;             ///< see `MirrorOptions::chunkRows`

  /// What a message calls it.
  std::string title() const { return tail == 0 ? "the point index" : "index " + quote(spec.name); }

  /// Whether a key has many rows, and not one.
  bool isHistory() const { return merging != Merging::kReplaceByKey; }
  /// Whether its rows only point to current values, and have none of their own.
  bool isSecondary() const { return layouts == nullptr; }
  bool hasLastCell() const { return !isHistory() || replacement.hasLastCell(); }

  /// How many rows a page or a leaf of several keys is made for. They stay few, since a change of
  /// one key moves the rows of the others.
  std::size_t sharedRows() const { return std::min<std::size_t>(pageRows, 128); }

  /// The edge just before a row and all that it could replace. The key may lie in `room`.
  Edge edgeBefore(const Run& run, std::size_t row, KeyBytes& room) const {
    return edgeBefore(
        {run.keyOf(row, room), isHistory() ? placeOf(run.columns, row) : PlaceView()});
  }
  Edge edgeBefore(Edge edge) const {
    if (replacement.isOn() && edge.place) edge.place = beforeEquals(*edge.place);
    return edge;
  }
};

/// The key of a secondary index's row: the indexed value, padded as a range value is, and then the
/// record's key.
struct SecondaryEntry {
  static constexpr std::array kKinds{ColumnKind::kUnsigned, ColumnKind::kBytes,
                                     ColumnKind::kUnsigned, ColumnKind::kUnsigned};
  // A row that is not `kErased` has one of these as its sequence number.
  static constexpr std::uint64_t kMayBeSealed = 1;
  static constexpr std::uint64_t kNew = 2;  ///< no page had it when it entered the tail

  std::string_view indexed;
  std::string_view key;

  /// Sets `out` to the row's key, and returns the length of its first part.
  std::size_t encode(std::string& out) const {
    const std::size_t indexedBytes = std::max(indexed.size(), kWordBytes);
    out.resize(indexedBytes + key.size());
    const PlaceView place = placeBefore(indexed);
    putBytes(putBytes(putBigEndian(out.data(), place.head), place.rest), key);
    return indexedBytes;
  }

  /// The entry in a row, which may lie in `room`. Nothing if it is damaged.
  static std::optional<SecondaryEntry> of(const Run& run, std::size_t row, KeyBytes& room) {
    const std::string_view both = run.keyOf(row, room);
    const std::uint64_t indexedBytes = run.values()->word(row);
    if (indexedBytes < kWordBytes || indexedBytes > both.size()) return std::nullopt;
    return SecondaryEntry{both.substr(0, indexedBytes), both.substr(indexedBytes)};
  }
};

}  // namespace rangeline::detail
