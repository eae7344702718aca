#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/format/row_layouts.hpp"
#include "rangeline/rows/row_buffer.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// A key's row in the point index, or none, apart from any tail or page. Its columns are constants,
/// and last until it is set again.
class CurrentRow {
 public:
  CurrentRow() = default;
  CurrentRow(const CurrentRow&) = delete;
  CurrentRow& operator=(const CurrentRow&) = delete;
  ~CurrentRow() = default;

  bool exists() const { return exists_; }

  /// The number of the record that it holds, or 0.
  std::uint64_t sequence() const { return exists_ ? columns_[kSequenceColumn].base : 0; }

  /// The value's columns, or null.
  const Column* values() const { return exists_ ? &columns_[kFirstValueColumn] : nullptr; }

  // These need a row.
  std::string_view rank() const { return columns_.back().bytes(0); }
  Run run(std::string_view key) const { return {key, columns_.data(), 0, 1}; }

  /// Gives the row a range value, as a secondary index does.
  void setRange(PlaceView place) {
    columns_[kHeadColumn].base = place.head;
    columns_[kRestColumn].holdBytes(place.rest);
  }

  void clear() { exists_ = false; }

  /// Copies a row of the point index, whose columns have these kinds. `columnAt(n)` is called once
  /// for each of them in turn, from the sequence number on.
  template <class ColumnAt>
  [[gnu::always_inline]] void copy(RowKinds kinds, std::size_t row, ColumnAt columnAt) {
    const std::span<Column> columns = columns_ = room_.take(kinds.size());
    new (&columns[kHeadColumn]) Column;
    new (&columns[kRestColumn]) Column;
    std::size_t stringBytes = 0;
    for (std::size_t index = kSequenceColumn; index < kinds.size(); ++index) {
      const Column& column = columnAt(index);
      if (kinds[index] != ColumnKind::kBytes) {
        new (&columns[index]) Column{.base = column.cell(row)};
      } else {
        const std::string_view bytes = column.bytes(row);
        new (&columns[index]) Column{.base = bytes.size(), .heap = bytes.data()};
        stringBytes += bytes.size();
      }
    }
    if (stringBytes > 0) ownStrings(kinds, stringBytes);
    exists_ = true;
  }

  /// Points to an encoded value of some layout, and to its rank.
  absl::Status hold(const RowLayouts& layouts, std::uint64_t layout, std::uint64_t sequence,
                    std::string_view value, std::string_view rank) {
    ByteReader in(value);
    return read(layouts, layout, sequence, in, rank);
  }

  /// Points into what `appendTo` wrote, which is also an entry of the point index before format 3.
  absl::Status parse(const RowLayouts& layouts, std::string_view bytes) {
    ByteReader in(bytes);
    const std::uint64_t layout = in.varint();
    const std::uint64_t sequence = in.varint();
    return read(layouts, layout, sequence, in, std::nullopt);
  }

  /// Needs a row.
  void appendTo(std::string& out, const RowLayouts& layouts) const {
    appendVarint(out, layouts.current());
    appendEncodedRow(out, layouts.rowKinds(layouts.current(), true).subspan(kSequenceColumn),
                     &columns_[kSequenceColumn], 0);
  }

 private:
  void ownStrings(RowKinds kinds, std::size_t bytes) {
    strings_.resize(bytes);
    char* next = strings_.data();
    for (std::size_t index = kFirstValueColumn; index < kinds.size(); ++index) {
      Column& column = columns_[index];
      if (kinds[index] == ColumnKind::kBytes)
        column.heap = std::exchange(next, putBytes(next, column.bytes(0)));
    }
  }

  /// With no `rank`, that follows the value.
  absl::Status read(const RowLayouts& layouts, std::uint64_t layout, std::uint64_t sequence,
                    ByteReader& in, std::optional<std::string_view> rank) {
    exists_ = false;
    if (!layouts.has(layout)) return damaged("a current value");
    const std::span<const ColumnKind> kinds = layouts.valueKinds(layout);
    columns_ = room_.take(kFirstValueColumn + kinds.size() + 1);
    std::ranges::fill(columns_, Column());
    columns_[kSequenceColumn].base = sequence;
    holdEncodedRow(in, kinds, columns_.data() + kFirstValueColumn);
    columns_.back().holdBytes(rank ? *rank : in.sized());
    if (!in.finished()) return damaged("a current value");
    if (layout != layouts.current()) [[unlikely]] {
      widened_.clear();
      Columns upgraded(columns_.begin(), columns_.end());
      RANGELINE_DETAIL_TRY(layouts.upgrade(layout, upgraded, 1, widened_));
      columns_ = room_.take(upgraded.size());
      std::ranges::copy(upgraded, columns_.begin());
    }
    exists_ = true;
    return absl::OkStatus();
  }

  bool exists_ = false;
  std::span<Column> columns_;
  ColumnRoom room_;
  absl::InlinedVector<char, 128> strings_;
  WidenedCells widened_;
};

}  // namespace rangeline::detail
