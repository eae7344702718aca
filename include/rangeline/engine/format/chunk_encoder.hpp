#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "rangeline/engine/format/chunk_format.hpp"
#include "rangeline/engine/format/column_packing.hpp"
#include "rangeline/rows/column_totals.hpp"

namespace rangeline::detail {

/// Encodes chunks. Reuses its buffers from one to the next.
class ChunkEncoder {
 public:
  /// `header.rows` and `header.totals` are set here.
  std::string encode(ChunkHeader header, std::span<const ColumnKind> kinds,
                     std::span<const Run> runs) {
    header.rows = countRows(runs);
    totals_.clear();
    if (header.rows >= kLeastTotalledRows && header.packedKeyCount == 0)
      appendTotals(totals_, kinds.subspan(kFirstValueColumn), runs);
    header.totals = totals_;
    columns_.clear();
    for (std::size_t index = 0; index < kinds.size(); ++index)
      packer_.append(columns_, runs, index, kinds[index]);
    columns_.append(kWordBytes, '\0');
    constexpr std::size_t kUsualHeaderBytes = 48;
    std::string out;
    out.reserve(kUsualHeaderBytes + header.packedKeys.size() + totals_.size() + columns_.size());
    header.appendTo(out);
    out.append(columns_);
    return out;
  }

 private:
  ColumnPacker packer_;
  std::string totals_;
  std::string columns_;
};

}  // namespace rangeline::detail
