#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>
#include "rangeline/codec/detail/record_codec.hpp"

#include "rangeline/query/detail/row_stream.hpp"

namespace rangeline::detail {

/// The values of the rows that a host's filter has just passed, so that none is decoded again.
template <class V>
struct DecodedValues : DecodedRows {
  static constexpr std::size_t kMostBytes = 2048;
  static constexpr std::size_t kCapacity = std::clamp<std::size_t>(kMostBytes / sizeof(V), 1, 32);

  std::array<V, kCapacity> values{};  ///< in the query's order
  std::size_t firstRow = 0;           ///< the row of the first

  /// The value of a row of the run's columns.
  V& of(std::size_t row) { return values[row < firstRow ? firstRow - row : row - firstRow]; }
};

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
