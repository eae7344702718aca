#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/scan/row_stream.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

std::string RowSource::pageToken(const std::optional<Mark>& delivered) const {
  return encodePageToken(pageOwner(mirrorName(), scan()), delivered ? delivered : scan().after);
}

absl::Status RowStream::next() {
  leaveRun();
  if (allowed_ == 0 || !error_.ok() || (ended_ && ahead_.empty())) return error_;
  if (!filter_ && ahead_.empty() && !ended_) {
    // Most runs are given whole, so they are read in place and not copied.
    if (!readInto(run_)) return error_ = sourceError_;
    if (run_.size() > allowed_) {
      ahead_ = run_;
      accepted_ = ahead_.size();
      takeAccepted();
    }
  } else {
    if (error_ = findRows(allowed_); !error_.ok()) return error_;
    takeAccepted();
  }
  allowed_ -= run_.size();
  returned_ += run_.size();
  return absl::OkStatus();
}

void RowStream::fail(absl::Status error, std::size_t undelivered) {
  run_ = run_.take(run_.size() - undelivered);
  returned_ -= undelivered;
  error_ = std::move(error);
  leaveRun();
}

std::optional<std::string> RowStream::pageToken(std::size_t undelivered) {
  if (!source_) return std::nullopt;
  if (undelivered == 0) {
    leaveRun();
    // Rows may lie behind an error, and the next page will report it.
    if (error_.ok() && findRows(1).ok() && accepted_ == 0) return std::nullopt;
  } else if (undelivered < run_.size()) {
    markRow(run_.size() - undelivered - 1);
  }
  return source_->pageToken(mark_);
}

void RowStream::markRow(std::size_t n) {
  KeyBytes room;
  (mark_ ? *mark_ : mark_.emplace()).assign(run_.keyOf(run_.row(n), room), run_.place(n));
  source_->noteDelivered(run_, n);
}

absl::Status RowStream::findRows(std::uint64_t wanted) {
  while (accepted_ == 0 && !(ended_ && ahead_.empty())) {
    if (ahead_.empty() && !readInto(ahead_)) return sourceError_;
    if (filter_) {
      RANGELINE_DETAIL_ASSIGN(accepted_, filter_->seek(ahead_, wanted, examined_));
    } else {
      accepted_ = ahead_.size();
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::uint64_t> countRows(RowStream rows) {
  std::uint64_t count = 0;
  rows.allowManyKeys();
  RANGELINE_DETAIL_TRY(rows.forEachBlock([&](const Run& run, const RowMask* mask) {
    count += mask != nullptr ? mask->count() : run.size();
    return absl::OkStatus();
  }));
  return count;
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
