#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// The values of some neighbouring rows, such as those that a host's filter has just passed.
template <class V>
struct DecodedValues : DecodedRows {
  static constexpr std::size_t kMostBytes = 2048;
  static constexpr std::size_t kCapacity = std::clamp<std::size_t>(kMostBytes / sizeof(V), 1, 32);

  std::array<V, kCapacity> values{};  ///< in the query's order
  std::size_t firstRow = 0;           ///< the row of the first

  /// The value of a row of the run's columns.
  V& of(std::size_t row) { return values[row < firstRow ? firstRow - row : row - firstRow]; }
};

/// Decodes `count` rows of `run`, from its `from`th on, into objects that lie `strideBytes` apart.
/// `format` reads `cells`, which are the run's values or keys. False as `ValueFormat::readBlock`
/// is.
template <class Format, class Cells, class T>
bool readRows(const Format& format, const Cells& cells, const Run& run, std::size_t from,
              std::size_t count, T& first, std::ptrdiff_t strideBytes) {
  const std::size_t lowest = run.backward ? count - 1 : 0;  // the object of the lowest row
  const RowBlock block{run.row(from + lowest), count, run.backward ? -strideBytes : strideBytes};
  return format.readBlock(cells, block, RowBlock{.strideBytes = strideBytes}.target(first, lowest));
}

/// Sets `value` to that of a run of one row, if the row passes `filter` or that is null.
template <class V>
absl::StatusOr<bool> decodeIfPasses(const ValueFormat<V>& format, RowFilter* filter, const Run& row,
                                    V& value) {
  if (filter != nullptr) {
    RANGELINE_DETAIL_ASSIGN(const bool passes, filter->passes(row));
    if (!passes) return false;
    if (DecodedRows* decoded = filter->decoded()) {
      std::swap(value, static_cast<DecodedValues<V>*>(decoded)->of(row.begin));
      return true;
    }
  }
  RANGELINE_DETAIL_TRY(format.read(row.values(), row.begin, value));
  return true;
}

}  // namespace rangeline::detail
