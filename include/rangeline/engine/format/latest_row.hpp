#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/format/row_layouts.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// An entry of the point index, to be written.
struct LatestEntry {
  std::uint64_t layout = 0;
  std::uint64_t sequence = 0;
  std::string_view value;
  /// The encoded value of the field whose greatest value wins, if there is one.
  std::string_view rank = {};

  std::size_t size() const {
    return varintBytes(layout) + varintBytes(sequence) + value.size() + sizedBytes(rank);
  }
  void put(char* out) const {
    putSized(putBytes(putVarint(putVarint(out, layout), sequence), value), rank);
  }
  void assignTo(std::string& out) const {
    out.resize(size());
    put(out.data());
  }
};

/// The sequence number of the record that an entry of the point index holds; 0 for no entry.
inline std::uint64_t sequenceOfLatest(std::string_view entry) {
  ByteReader in(entry);
  in.varint();
  return in.varint();
}

/// An entry of the point index, parsed. It points into the entry's bytes, and its columns last
/// until the next `parse`.
class LatestRow {
 public:
  absl::Status parse(std::string_view entry, const RowLayouts& layouts) {
    ByteReader in(entry);
    const std::uint64_t layout = in.varint();
    if (!layouts.has(layout)) return damaged("an entry of the point index");
    const std::span<const ColumnKind> kinds = layouts.valueKinds(layout);
    columns_.resize(kFirstValueColumn + kinds.size());
    columns_[kSequenceColumn].base = in.varint();
    holdEncodedRow(in, kinds, columns_.data() + kFirstValueColumn);
    rank_ = in.sized();
    if (!in.finished()) return damaged("an entry of the point index");
    if (layout == layouts.current()) [[likely]]
      return absl::OkStatus();
    widened_.clear();
    return layouts.upgrade(layout, columns_, 1, widened_);
  }

  /// Gives the row a range value, as a secondary index does.
  void setRange(PlaceView place) {
    columns_[kHeadColumn].base = place.head;
    columns_[kRestColumn].holdBytes(place.rest);
  }

  std::uint64_t sequence() const { return columns_[kSequenceColumn].base; }
  std::string_view rank() const { return rank_; }
  const Column* values() const { return &columns_[kFirstValueColumn]; }
  Run run(std::string_view key) const { return {key, columns_.data(), 0, 1}; }

 private:
  Columns columns_;  ///< each a constant, since there is one row
  std::string_view rank_;
  WidenedCells widened_;
};

}  // namespace rangeline::detail
