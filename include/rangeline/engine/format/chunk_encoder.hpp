#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "rangeline/engine/format/chunk_format.hpp"
#include "rangeline/engine/format/column_packing.hpp"
#include "rangeline/engine/rows/column_totals.hpp"

namespace rangeline::detail {

/// Encodes chunks. Reuses its buffers from one to the next.
class ChunkEncoder {
 public:
  /// `header.rows` and `header.totals` are set here.
  std::string encode(ChunkHeader header, std::span<const ColumnKind> kinds,
                     std::span<const Run> runs) {
    header.rows = countRows(runs);
    packColumns(kinds, runs, header.rows >= kLeastTotalledRows && header.packedKeyCount == 0);
    header.totals = totals_;
    constexpr std::size_t kUsualHeaderBytes = 48;
    std::string out;
    out.reserve(kUsualHeaderBytes + header.packedKeys.size() + totals_.size() + columns_.size());
    header.appendTo(out);
    out.append(columns_);
    return out;
  }

 private:
  void packColumns(std::span<const ColumnKind> kinds, std::span<const Run> runs, bool isTotalled) {
    columns_.clear();
    totals_.clear();
    for (std::size_t index = 0; index < kinds.size(); ++index) {
      const ColumnKind kind = kinds[index];
      const bool wantsTotal = isTotalled && index >= kFirstValueColumn;
      total_.clear();
      if (kind == ColumnKind::kBytes) {
        packer_.appendBytes(columns_, runs, index);
      } else {
        const std::span<const std::uint64_t> cells = packer_.gather(runs, index);
        if (kind == ColumnKind::kPresence) {
          present_.assign(cells.begin(), cells.end());
        } else if (wantsTotal) {
          total(kind, cells, kinds[index - 1] == ColumnKind::kPresence);
        }
        packer_.appendNumbers(columns_, index, kind);
      }
      if (wantsTotal) appendSized(totals_, total_);
    }
    columns_.append(kWordBytes, '\0');
  }

  void total(ColumnKind kind, std::span<const std::uint64_t> cells, bool isOptional) {
    const auto columnOf = [](const std::uint64_t* words) {
      return Column::strided(words, 1, 0, nullptr);
    };
    const Column present = columnOf(present_.data());
    ColumnTotals totals(kind);
    totals.addRows(columnOf(cells.data()), isOptional ? &present : nullptr, 0, cells.size());
    totals.appendTo(total_);
  }

  ColumnPacker packer_;
  std::vector<std::uint64_t> present_;
  std::string total_;
  std::string totals_;
  std::string columns_;
};

}  // namespace rangeline::detail
