#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// Gives the rows of a history that are versions, one in each run. After the declared fields, each
/// has two more columns: its encoded range value, and that of its successor or nothing.
class VersionSource final : public RowSource {
 public:
  /// Opens `later`, which asks for the rows of the key of `row` that follow it.
  using OpenLater =
      std::function<absl::StatusOr<std::unique_ptr<RowSource>>(const Run& row, Scan later)>;

  /// Makes `scan` ask for the rows that may be versions.
  static absl::Status prepare(Scan& scan) {
    if (scan.reading != Reading::kRange) return absl::OkStatus();
    if (scan.lastPerKey != kUnlimited)
      return invalidArgument("versions does not take withLastPerKey; use asOf, or bounds");
    scan.reading = Reading::kVersions;
    return absl::OkStatus();
  }

  /// `table` is one moment of a mirror.
  static absl::StatusOr<std::unique_ptr<RowSource>> open(std::shared_ptr<const TableReader> table,
                                                         Scan scan) {
    RANGELINE_DETAIL_TRY(prepare(scan));
    RANGELINE_DETAIL_ASSIGN(auto rows, table->open(std::move(scan)));
    const std::size_t width = table->info().rowKinds.size();
    return std::make_unique<VersionSource>(std::move(rows), width,
                                           [table = std::move(table)](const Run& row, Scan later) {
                                             later.after = Mark{std::string(row.key), row.place(0)};
                                             return table->open(std::move(later));
                                           });
  }

  /// `rows` are those of a prepared scan, and have `width` columns.
  VersionSource(std::unique_ptr<RowSource> rows, std::size_t width, OpenLater openLater)
      : openLater_(std::move(openLater)),
        rows_(std::move(rows)),
        lower_(canonicalEdge(rows_->scan().range.from)),
        columns_(width + 2) {}

  void noteDelivered(const Run& run, std::size_t n) override { rows_->noteDelivered(run, n); }
  std::string pageToken(const std::optional<Mark>& delivered) const override {
    return rows_->pageToken(delivered);
  }

  const Scan& scan() const override { return rows_->scan(); }
  std::string_view mirrorName() const override { return rows_->mirrorName(); }
  Position position() const override { return rows_->position(); }
  std::uint64_t chunksRead() const override { return rows_->chunksRead() + chunksLookedUp_; }

  absl::Status next(Run& run) override {
    do {
      if (unread_.empty()) {
        RANGELINE_DETAIL_TRY(rows_->next(unread_));
        runEnd_ = unread_.end;
      }
      run = unread_.empty() ? Run() : unread_.take(1);
      if (run.empty()) return absl::OkStatus();
      from_.clear();
      appendRange(from_, run.place(0));
      RANGELINE_DETAIL_TRY(findSuccessor(run));
    } while (!to_.empty() && (to_ == from_ || canonicalEdge(to_) <= lower_));

    const std::size_t declared = columns_.size() - 2;
    std::copy_n(run.columns, declared, columns_.begin());
    columns_[declared].holdBytes(from_);
    columns_[declared + 1].holdBytes(to_);
    run.columns = columns_.data();
    run.totals = nullptr;
    return absl::OkStatus();
  }

 private:
  /// Sets `to_`. The rows of a run are neighbours, so only its last needs a look at the index.
  absl::Status findSuccessor(const Run& row) {
    to_.clear();
    if (row.end < runEnd_) {
      appendRange(to_, placeOf(row.columns, row.end));
      return absl::OkStatus();
    }
    Scan later;
    later.index = scan().index;
    later.reading = Reading::kStored;
    later.showsDeletes = true;
    later.keyList.emplace().emplace_back(row.key);
    later.limit = 1;
    RANGELINE_DETAIL_ASSIGN(const auto rows, openLater_(row, std::move(later)));
    Run successor;
    RANGELINE_DETAIL_TRY(rows->next(successor));
    chunksLookedUp_ += rows->chunksRead();
    if (!successor.empty()) appendRange(to_, successor.place(0));
    return absl::OkStatus();
  }

  OpenLater openLater_;
  std::unique_ptr<RowSource> rows_;
  std::string lower_;  ///< a version that ends at or before this edge is outside the bounds
  Run unread_;
  std::size_t runEnd_ = 0;  ///< where the run that `unread_` is part of ends
  std::string from_;
  std::string to_;
  std::vector<Column> columns_;
  std::uint64_t chunksLookedUp_ = 0;
};

/// A filter that keeps the values that it decodes to itself, since the cursor's are of another
/// type.
class VersionFilter final : public RowFilter {
 public:
  explicit VersionFilter(std::unique_ptr<RowFilter> filter) : filter_(std::move(filter)) {}

  absl::StatusOr<std::size_t> seek(Run& run, std::size_t most, std::uint64_t& examined) override {
    return filter_->seek(run, most, examined);
  }

 private:
  std::unique_ptr<RowFilter> filter_;
};

}  // namespace rangeline::detail
