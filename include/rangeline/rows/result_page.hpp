#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/rows/row_buffer.hpp"
#include "rangeline/rows/run.hpp"

// A page is some runs: each a key, a count, and that many encoded rows in ascending places.
// Timed deletes have a 0 before their count.

namespace rangeline::detail {

/// The columns of a whole row, given those of its value.
inline ColumnKinds rowKindsOf(const ColumnKinds& value) {
  ColumnKinds kinds{ColumnKind::kUnsigned, ColumnKind::kBytes, ColumnKind::kUnsigned};
  for (const ColumnKind kind : value) kinds.push_back(kind);
  return kinds;
}

inline void appendToPage(std::string& page, std::span<const ColumnKind> kinds, const Run& run) {
  appendSized(page, run.key);
  if (run.isDelete) appendVarint(page, 0);
  appendVarint(page, run.size());
  for (std::size_t row = run.begin; row < run.end; ++row)
    appendEncodedRow(page, kinds, run.columns, row);
}

/// A run as a page holds it that stays in its process.
struct CopiedRun {
  CopiedRun(RowKinds kinds, const Run& run)
      : buffer(kinds, run, run.size()), rows(buffer.rows(kinds, room)) {
    rows.backward = run.backward;
    rows.isDelete = run.isDelete;
  }
  CopiedRun(const CopiedRun&) = delete;
  CopiedRun& operator=(const CopiedRun&) = delete;
  ~CopiedRun() = default;

  std::size_t memoryBytes() const { return sizeof(*this) + buffer.memoryBytes(); }

  RowBuffer buffer;
  RowBuffer::Room room;
  Run rows;
};
using CopiedRuns = std::vector<std::shared_ptr<const CopiedRun>>;

/// A page, parsed. Its runs point into it.
class ResultPage {
 public:
  ResultPage() = default;
  ResultPage(const ResultPage&) = delete;
  ResultPage& operator=(const ResultPage&) = delete;
  ~ResultPage() = default;

  const std::vector<Run>& runs() const { return runs_; }
  std::size_t memoryBytes() const {
    return bytes_.size() + cells_.size() * kWordBytes + runs_.size() * sizeof(Run) + copiedBytes_;
  }

  void keepFirstRuns(std::size_t count) { runs_.resize(count); }

  /// Takes runs, which may have many keys, in the place of bytes.
  void load(CopiedRuns copied) {
    load("", {}, false).IgnoreError();
    copied_ = std::move(copied);
    runs_.reserve(copied_.size());
    for (const auto& run : copied_) {
      runs_.push_back(run->rows);
      copiedBytes_ += run->memoryBytes();
    }
  }

  absl::Status load(std::string bytes, std::span<const ColumnKind> kinds, bool backward) {
    bytes_ = std::move(bytes);
    copied_.clear();
    copiedBytes_ = 0;
    cells_.clear();
    runs_.clear();
    columns_.resize(kinds.size());
    ByteReader in(bytes_);
    for (std::size_t rows = 0; !in.rest().empty(); rows = runs_.back().end) {
      const std::string_view key = in.sized();
      std::size_t count = in.count();
      const bool isDelete = count == 0;
      if (isDelete) count = in.count();
      if (count == 0 || count * kinds.size() > in.rest().size()) {
        in.fail();
        break;
      }
      cells_.resize((rows + count) * kinds.size());
      for (std::size_t row = rows; row < rows + count; ++row)
        readEncodedRow(in, kinds, bytes_.data(), &cells_[row * kinds.size()]);
      runs_.push_back({key, columns_.data(), rows, rows + count, backward, isDelete});
    }
    if (!in.ok()) {
      runs_.clear();
      return dataLoss("a page of rows is damaged");
    }
    for (std::size_t index = 0; index < kinds.size() && !runs_.empty(); ++index) {
      columns_[index] = Column::strided(cells_.data(), kinds.size(), index, bytes_.data());
    }
    return absl::OkStatus();
  }

 private:
  std::string bytes_;
  std::vector<std::uint64_t> cells_;
  std::vector<Column> columns_;
  std::vector<Run> runs_;
  CopiedRuns copied_;
  std::size_t copiedBytes_ = 0;
};

}  // namespace rangeline::detail
