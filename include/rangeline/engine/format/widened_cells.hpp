#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <string>
#include <vector>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/base/limits.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/codec/detail/value_encoding.hpp"
#include "rangeline/engine/format/widening.hpp"

namespace rangeline::detail {

/// Applies widenings to columns, and owns the cells that it has to compute for that. The other
/// columns that it gives point where their inputs do, or into the widening.
class WidenedCells {
 public:
  /// Appends to `wider` the columns that `widening` makes from `rows` rows of `from`. For one row,
  /// constant columns give constant ones.
  absl::Status widen(const Widening& widening, const Column* from, std::size_t rows,
                     std::vector<Column>& wider) {
    return convert({widening, 0}, widening.conversions.front(), from, rows, wider);
  }

  /// Frees the cells, and so ends the columns that it gave.
  void clear() { blocks_.clear(); }

  std::size_t memoryBytes() const {
    std::size_t bytes = 0;
    for (const Block& block : blocks_)
      bytes += sizeof(Block) + block.words.capacity() * kWordBytes + block.heap.capacity();
    return bytes;
  }

 private:
  using Op = CellRule::Op;

  /// The most that the containers of one column may grow to. It leaves room in a page.
  static constexpr std::size_t kMostHeapBytes = 2 * kMaxValueBytes;

  struct Block {
    std::vector<std::uint64_t> words;
    std::string heap;
  };

  struct Context {
    const Widening& widening;
    int depth;  ///< of the containers around the row
  };

  absl::Status convert(Context context, const RowConversion& conversion, const Column* from,
                       std::size_t rows, std::vector<Column>& wider) {
    for (const CellRule& cell : conversion.cells) {
      const Column& input = from[cell.input];
      const std::uint64_t constant =
          cell.kind == ColumnKind::kBytes ? cell.bytes.size() : cell.operand;
      if (cell.op == Op::kCopy) {
        wider.push_back(input);
      } else if (cell.op == Op::kConstant) {
        wider.push_back({.base = constant, .heap = cell.bytes.data()});
      } else if (cell.op == Op::kItems) {
        RANGELINE_DETAIL_ASSIGN(wider.emplace_back(),
                                convertContainers(context, cell.operand, input, rows));
      } else {
        wider.push_back(columnOf(rows, cell.bytes.data(), [&](std::size_t row) -> std::uint64_t {
          if (cell.op == Op::kSign) return 0 - (input.word(row) >> 63);
          if (cell.op == Op::kReal) {
            const auto integer = static_cast<std::int64_t>(input.word(row));
            return std::bit_cast<std::uint64_t>(static_cast<double>(integer));
          }
          return input.word(row) != 0 ? constant : 0;
        }));
      }
    }
    return absl::OkStatus();
  }

  template <class WordAt>
  Column columnOf(std::size_t rows, const char* heap, WordAt wordAt) {
    if (rows <= 1) return {.base = rows == 0 ? 0 : wordAt(0), .heap = heap};
    std::vector<std::uint64_t>& words = blocks_.emplace_front().words;
    words.resize(rows);
    for (std::size_t row = 0; row < rows; ++row) words[row] = wordAt(row);
    return Column::strided(words.data(), 1, 0, heap);
  }

  absl::StatusOr<Column> convertContainers(Context context, std::uint64_t number,
                                           const Column& input, std::size_t rows) {
    if (input.isZero()) return Column();
    if (++context.depth > kMaxContainerDepth) return damaged("a stored container");
    const RowConversion& conversion = context.widening.conversions[number];
    const ColumnKinds kinds = conversion.to();
    std::string& heap = blocks_.emplace_front().heap;
    std::vector<std::size_t> starts{0};
    std::vector<Column> item(conversion.from.size());
    std::vector<Column> wider;
    WidenedCells inner;
    for (std::size_t row = 0; row < rows; ++row) {
      for (ByteReader in(input.bytes(row)); !in.rest().empty();) {
        holdEncodedRow(in, conversion.from, item.data());
        if (!in.ok()) return damaged("a stored container");
        wider.clear();
        inner.clear();
        RANGELINE_DETAIL_TRY(inner.convert(context, conversion, item.data(), 1, wider));
        appendEncodedRow(heap, kinds, wider.data(), 0);
        if (heap.size() > kMostHeapBytes) return tooLarge();
      }
      starts.push_back(heap.size());
    }
    return columnOf(rows, heap.data(), [&](std::size_t row) {
      return bytesCell(starts[row], starts[row + 1] - starts[row]);
    });
  }

  [[gnu::cold]] static absl::Status tooLarge() {
    return resourceExhausted(
        "a stored container takes over {} MiB once its items are widened; open the mirror without "
        "that field, and discard it with Migration().removeField",
        kMostHeapBytes >> 20);
  }

  std::forward_list<Block> blocks_;
};

}  // namespace rangeline::detail
