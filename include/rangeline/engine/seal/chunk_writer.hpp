#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/engine/format/chunk.hpp"
#include "rangeline/engine/format/chunk_encoder.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/rows/merge.hpp"

namespace rangeline::detail {

/// Cuts the rows of one range index into chunks, and makes the writes for them. Keys come in
/// ascending order.
class ChunkWriter {
 public:
  /// `layouts` and `index` must outlive the writer.
  ChunkWriter(const RowLayouts& layouts, const StoredIndex& index, std::size_t chunkRows)
      : index_(&index),
        layout_(layouts.current()),
        kinds_(layouts.rowKinds(layout_, index.replacement.hasLastCell())),
        chunkRows_(chunkRows) {}

  StoreBatch& writes() { return writes_; }

  /// Writes `runs` as one or more chunks that cover (`low`, `high`].
  void write(std::string_view key, Fence low, const Fence& high, std::span<Run> runs) {
    flush();
    std::size_t left = countRows(runs);
    // Rows mostly arrive at the end, so the open chunk is cut full. Any other is cut evenly, and
    // only when it is well over the size, so that one late row does not halve it.
    const std::size_t chunks = std::max<std::size_t>(1, (left + chunkRows_ / 2) / chunkRows_);
    const std::size_t rows = high ? (left + chunks - 1) / chunks : chunkRows_;
    do {
      left -= cutChunk(runs, rows);
      const Fence end = left == 0 ? high : slices_.back().place(slices_.back().size() - 1);
      put(key, end, {.low = low});
      low = end;
    } while (left > 0);
  }

  /// Writes a key's whole history. A short one waits for `flush`, to share a chunk with those that
  /// follow; the key and the rows must last until then, and no stored chunk may lie between.
  void writeWhole(std::string_view key, std::span<Run> runs) {
    const std::size_t bytes = shortBytes(key, runs);
    if (bytes > kMostShortBytes) return write(key, {}, {}, runs);
    wait({key, countRows(runs), bytes});
    for (const Run& run : runs) waitingRuns_.push_back(run);
  }

  /// As `writeWhole` for the keys of `chunk` numbered [`first`, `end`), which are known to be
  /// short.
  void copyKeys(const Chunk& chunk, std::size_t first, std::size_t end) {
    Run all = chunk.rowsAt(first);
    all.end = chunk.rowsAt(end - 1).end;
    waitingRuns_.push_back(all);
    const bool hasData = dataBytes(all, all.size()) > 0;
    for (std::size_t n = first; n < end; ++n) {
      const Run rows = chunk.rowsAt(n);
      wait({rows.key, rows.size(), rows.key.size() + (hasData ? dataBytes(rows, rows.size()) : 0)});
    }
  }

  bool isShort(const Run& history) const {
    return shortBytes(history.key, {&history, 1}) <= kMostShortBytes;
  }

  void erase(std::string_view key, const Fence& high) {
    flush();
    writes_.push_back({storeKey(key, high), std::nullopt});
  }

  /// Cuts the short histories evenly, so that each chunk has room for more.
  void flush() {
    if (waiting_.empty()) return;
    const std::size_t mostRows = std::min(chunkRows_, kMostSharedRows);
    const std::size_t chunks =
        1 + std::max((waitingRows_ - 1) / mostRows, waitingBytes_ / kMostSharedBytes);
    std::span<Run> runs = waitingRuns_;
    for (const Waiting* next = waiting_.data(); next <= &waiting_.back(); ++next) {
      ChunkHeader header;
      packedKeys_.clear();
      std::size_t rows = next->rows;
      std::size_t bytes = next->bytes;
      while (next < &waiting_.back() && rows * chunks < waitingRows_ && bytes < kMostSharedBytes) {
        PackedKey{next->key, next->rows}.appendTo(packedKeys_);
        ++header.packedKeyCount;
        ++next;
        rows += next->rows;
        bytes += next->bytes;
      }
      header.packedKeys = packedKeys_;
      slices_.clear();
      while (rows > 0) rows -= moveRows(runs, std::min(rows, runs.front().size()));
      put(next->key, {}, header);
    }
    waiting_.clear();
    waitingRuns_.clear();
    waitingRows_ = waitingBytes_ = 0;
  }

 private:
  // A new row rewrites its whole chunk, so those that keys share are kept small.
  static constexpr std::size_t kMostSharedRows = 64;
  static constexpr std::size_t kMostSharedBytes = 2048;
  static constexpr std::size_t kMostShortBytes = kMostSharedBytes / 4;

  struct Waiting {
    std::string_view key;
    std::size_t rows;
    std::size_t bytes;
  };

  void wait(const Waiting& history) {
    waiting_.push_back(history);
    waitingRows_ += history.rows;
    waitingBytes_ += history.bytes;
  }

  std::string storeKey(std::string_view key, const Fence& high) const {
    std::string whole = index_->space.prefix();
    appendChunkKey(whole, key, high);
    return whole;
  }

  void put(std::string_view key, const Fence& high, ChunkHeader header) {
    header.layout = layout_;
    header.keyBytes = key.size();
    writes_.push_back({storeKey(key, high), encoder_.encode(header, kinds_, slices_)});
  }

  /// The size of the key and of the rows' strings, or more than `kMostShortBytes` if the rows are
  /// too many to share a chunk.
  std::size_t shortBytes(std::string_view key, std::span<const Run> runs) const {
    if (countRows(runs) > std::min(chunkRows_ / 2, kLeastTotalledRows - 1))
      return kMostShortBytes + 1;
    std::size_t bytes = key.size();
    for (const Run& run : runs) bytes += dataBytes(run, run.size());
    return bytes;
  }

  /// Moves the first rows of `runs` to `slices_`, and returns how many.
  std::size_t cutChunk(std::span<Run>& runs, std::size_t mostRows) {
    slices_.clear();
    std::size_t rows = 0;
    std::size_t bytes = 0;
    while (!runs.empty() && rows < mostRows && bytes < kChunkDataBytes) {
      std::size_t taken = std::min(runs.front().size(), mostRows - rows);
      std::size_t more = dataBytes(runs.front(), taken);
      while (taken > 1 && bytes + more > kChunkDataBytes)
        more = dataBytes(runs.front(), taken /= 2);
      rows += moveRows(runs, taken);
      bytes += more;
    }
    return rows;
  }

  std::size_t moveRows(std::span<Run>& runs, std::size_t rows) {
    slices_.push_back(runs.front().take(rows));
    if (runs.front().empty()) runs = runs.subspan(1);
    return rows;
  }

  std::size_t dataBytes(const Run& run, std::size_t rows) const {
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < kinds_.size(); ++index) {
      if (kinds_[index] != ColumnKind::kBytes || run.columns[index].isZero()) continue;
      const Column column = run.columns[index];
      for (std::size_t n = 0; n < rows; ++n) bytes += column.bytes(run.begin + n).size();
    }
    return bytes;
  }

  const StoredIndex* index_;
  std::uint64_t layout_;
  std::span<const ColumnKind> kinds_;
  std::size_t chunkRows_;
  StoreBatch writes_;
  ChunkEncoder encoder_;
  std::vector<Run> slices_;  ///< the rows of the chunk that `put` writes next
  std::string packedKeys_;

  std::vector<Waiting> waiting_;
  std::vector<Run> waitingRuns_;
  std::size_t waitingRows_ = 0;
  std::size_t waitingBytes_ = 0;
};

}  // namespace rangeline::detail
