#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/engine/format/column_packing.hpp"
#include "rangeline/rows/edge.hpp"
#include "rangeline/rows/row_buffer.hpp"
#include "rangeline/rows/run.hpp"

// The entries of formats 1 and 2, which the library reads but does not write.

namespace rangeline::testing {

/// It is stored under the record's key.
inline std::string oldPointEntry(std::uint64_t layout, std::uint64_t sequence, std::string_view row,
                                 std::string_view rank = {}) {
  std::string bytes;
  detail::appendVarint(bytes, layout);
  detail::appendVarint(bytes, sequence);
  detail::appendSized(bytes.append(row), rank);
  return bytes;
}

/// It is stored under the key of its row, whose first part has that length.
inline std::string oldSecondaryEntry(std::uint64_t indexedBytes) {
  std::string bytes;
  detail::appendVarint(bytes, indexedBytes);
  return bytes;
}

/// A key whose rows lie in a later key's chunk.
struct PackedKey {
  std::string key;
  std::uint64_t rows = 0;
};

/// A chunk of a range index. It is stored where a page with the same rows is.
struct OldChunk {
  std::uint64_t layout = 0;
  std::uint64_t keyBytes = 0;
  detail::Fence low = {};
  std::vector<PackedKey> packedKeys = {};
  std::string_view totals = {};

  std::string encode(detail::RowKinds kinds, const detail::Run& rows) const {
    std::string lowBytes;
    if (low) detail::appendPlace(lowBytes, *low);
    std::string keys;
    for (const PackedKey& packed : packedKeys) {
      detail::appendSized(keys, packed.key);
      detail::appendVarint(keys, packed.rows);
    }
    std::string bytes(1, '\0');
    detail::appendVarint(bytes, layout);
    detail::appendVarint(bytes, keyBytes);
    detail::appendSized(bytes, lowBytes);
    detail::appendVarint(bytes, rows.size());
    detail::appendVarint(bytes, packedKeys.size());
    detail::appendSized(bytes, keys);
    detail::appendSized(bytes, totals);
    detail::ColumnPacker().append(bytes, kinds, rows);
    return bytes.append(detail::kWordBytes, '\0');
  }
};

}  // namespace rangeline::testing
