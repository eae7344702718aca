#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/mirror/detail/version_source.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::Status VersionSource::prepare(Scan& scan) {
  if (scan.reading != Reading::kRange) return absl::OkStatus();
  if (scan.lastPerKey != kUnlimited)
    return invalidArgument("versions does not take withLastPerKey; use asOf, or bounds");
  scan.reading = Reading::kVersions;
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<RowSource>> VersionSource::open(
    std::shared_ptr<const TableReader> table, Scan scan) {
  RANGELINE_DETAIL_TRY(prepare(scan));
  RANGELINE_DETAIL_ASSIGN(auto rows, table->open(std::move(scan)));
  const std::size_t width = table->info().rowKinds.size();
  return std::make_unique<VersionSource>(std::move(rows), width,
                                         [table = std::move(table)](const Run& row, Scan later) {
                                           later.after = Mark{std::string(row.key), row.place(0)};
                                           return table->open(std::move(later));
                                         });
}

std::string VersionSource::pageToken(const std::optional<Mark>& delivered) const {
  return rows_->pageToken(delivered);
}

absl::Status VersionSource::next(Run& run) {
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

absl::Status VersionSource::findSuccessor(const Run& row) {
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

absl::StatusOr<std::size_t> VersionFilter::seek(Run& run, std::size_t most,
                                                std::uint64_t& examined) {
  return filter_->seek(run, most, examined);
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
