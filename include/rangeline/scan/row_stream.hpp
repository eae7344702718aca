#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/rows/row_mask.hpp"
#include "rangeline/rows/run.hpp"
#include "rangeline/scan/page_token.hpp"
#include "rangeline/scan/scan.hpp"

namespace rangeline {
class Position;
}

namespace rangeline::detail {

/// Yields the rows of a scan in its order, before filter and limit.
class RowSource : public RunSource {
 public:
  virtual const Scan& scan() const = 0;
  virtual std::string_view mirrorName() const = 0;
  virtual Position position() const = 0;
  virtual std::uint64_t chunksRead() const = 0;

  /// The encoded cutoff of its index if that leaves out rows within the query's bounds, and
  /// otherwise a range value that is at most the least within them.
  virtual std::string_view cutoff() const { return scan().range.from; }

  /// Lets runs span neighbouring keys; see `Run::keys`. A key then costs no more than its rows.
  virtual void allowManyKeys() {}
  /// Promises that the reader looks at no other of the value's columns, which may then be zeros. It
  /// also says whether it reads those even where stored totals lie.
  virtual void readOnly(ColumnSet /*columns*/, bool /*despiteTotals*/) {}

  /// Whether `next` is known to have no more rows.
  virtual bool isDone() const { return false; }

  /// Notes that row `n` of `run`, which is part of the last run, has reached the reader.
  virtual void noteDelivered(const Run& /*run*/, std::size_t /*n*/) {}
  /// The token that resumes after the last row `delivered`, or else where the scan started.
  RANGELINE_DETAIL_LINKAGE virtual std::string pageToken(
      const std::optional<Mark>& delivered) const;
};

/// The base of `DecodedValues<V>`, for code that only passes them on.
struct DecodedRows {};

/// Takes a run, and which of its rows count: all if the mask is null. With a mask, the run is a
/// block.
using VisitBlock = absl::FunctionRef<absl::Status(const Run&, const RowMask*)>;

/// A query's `where`.
class RowFilter {
 public:
  virtual ~RowFilter() = default;

  /// Removes the leading rows of `run` that fail, and counts those that then pass: at least one if
  /// any is left, and up to `most`. The caller takes those before it asks for more. The rows that
  /// it looked at are added to `examined`.
  virtual absl::StatusOr<std::size_t> seek(Run& run, std::size_t most, std::uint64_t& examined) = 0;

  /// The values of the rows that the last `seek` counted, if it had to decode them.
  virtual DecodedRows* decoded() { return nullptr; }

  /// Whether `forEachBlock` can stand in for `seek`.
  virtual bool givesMasks() const { return false; }
  /// Visits the rows of `run` that pass, in any order.
  virtual absl::Status forEachBlock(const Run& /*run*/, VisitBlock /*visit*/) {
    return absl::OkStatus();
  }

  /// Whether a run of one row passes.
  absl::StatusOr<bool> passes(Run row) {
    std::uint64_t examined = 0;
    RANGELINE_DETAIL_ASSIGN(const std::size_t accepted, seek(row, 1, examined));
    return accepted > 0;
  }
};

/// Applies filter and limit to a source, and remembers the place reached. All of a cursor that
/// needs no types.
class RowStream {
 public:
  RowStream(absl::StatusOr<std::unique_ptr<RowSource>> source, std::unique_ptr<RowFilter> filter)
      : filter_(std::move(filter)), error_(source.status()) {
    if (!source.ok()) return;
    source_ = *std::move(source);
    allowed_ = source_->scan().limit;
    isUnordered_ = source_->scan().isUnordered;
    interrupt_ = source_->scan().interrupt.get();
  }
  explicit RowStream(absl::Status error) : error_(std::move(error)) {}

  /// The last run that `next` gave. An empty one is the end.
  const Run& run() const { return run_; }
  const absl::Status& error() const { return error_; }
  /// The source of the rows, or null if the query failed to open.
  const RowSource* source() const { return source_.get(); }

  /// The values of the rows of `run()`, if the filter has decoded them. The reader may take them.
  DecodedRows* decoded() { return filter_ ? filter_->decoded() : nullptr; }

  /// For a reader that heeds `Run::keys`, as every filter does.
  void allowManyKeys() {
    if (source_) source_->allowManyKeys();
  }

  /// See `RowSource::readOnly`.
  void readOnly(ColumnSet columns, bool despiteTotals) {
    if (source_) source_->readOnly(filter_ ? kAllColumns : columns, despiteTotals);
  }

  /// Moves to the next run. After an error it gives that error again.
  RANGELINE_DETAIL_LINKAGE absl::Status next();

  /// Calls `visit(run)`, which returns a status, for all the runs that are left.
  template <class Visit>
  absl::Status forEachRun(Visit visit) {
    if (filter_ || !isUnordered_ || !error_.ok() || !ahead_.empty()) {
      while (next().ok() && !run_.empty()) RANGELINE_DETAIL_TRY(visit(run_));
      return error_;
    }
    // An unordered scan has no limit and no place to keep.
    for (Run run;;) {
      RANGELINE_DETAIL_TRY(readSource(run));
      if (run.empty()) return absl::OkStatus();
      RANGELINE_DETAIL_TRY(visit(run));
    }
  }

  /// As `forEachRun`, for a reader that takes masks and rows in any order; see `VisitBlock`.
  template <class Visit>
  absl::Status forEachBlock(Visit visit) {
    if (!filter_ || !filter_->givesMasks() || allowed_ != kUnlimited)
      return forEachRun([&](const Run& run) { return visit(run, nullptr); });
    const std::unique_ptr<RowFilter> filter = std::move(filter_);
    return forEachRun([&](const Run& run) { return filter->forEachBlock(run, visit); });
  }

  /// Stops the stream at a row of `run()` that could not be delivered.
  RANGELINE_DETAIL_LINKAGE void fail(absl::Status error, std::size_t undelivered);

  /// Whether the limit, and not the end of the rows, stops the stream.
  bool reachedLimit() const { return allowed_ == 0; }

  /// The token for the rows that follow, given that the last `undelivered` of `run()` are among
  /// them. With none of those it looks ahead, which ends `run()`.
  RANGELINE_DETAIL_LINKAGE std::optional<std::string> pageToken(std::size_t undelivered);

  /// The work so far, as a `CursorStats`, given that the last `undelivered` rows of `run()` have
  /// not reached the reader.
  template <class Stats>
  Stats stats(std::size_t undelivered) const {
    const std::uint64_t returned = returned_ - undelivered;
    return {returned, filter_ ? examined_ : returned, source_ ? source_->chunksRead() : 0};
  }

 private:
  RANGELINE_DETAIL_LINKAGE void markRow(std::size_t n);

  void leaveRun() {
    // Rows in no order have no place to resume from, and the last need none.
    if (!run_.empty() && !isUnordered_ && !(ended_ && ahead_.empty() && error_.ok()))
      markRow(run_.size() - 1);
    run_.end = run_.begin;
  }

  absl::Status readSource(Run& run) {
    if (interrupt_ != nullptr) [[unlikely]]
      RANGELINE_DETAIL_TRY(interrupt_->check());
    return source_->next(run);
  }

  /// Sets `run`, which is empty, to the source's next. False if there is a `sourceError_`.
  bool readInto(Run& run) {
    if (!sourceError_.ok()) return false;
    if (absl::Status status = readSource(run); !status.ok()) [[unlikely]] {
      sourceError_ = std::move(status);
      run = {};
      return false;
    }
    ended_ = run.empty() || source_->isDone();
    return true;
  }

  void takeAccepted() {
    run_ = ahead_.take(std::min<std::uint64_t>(accepted_, allowed_));
    accepted_ -= run_.size();
  }

  /// Makes `ahead_` start with `accepted_` rows that pass the filter; none only at the end.
  RANGELINE_DETAIL_LINKAGE absl::Status findRows(std::uint64_t wanted);

  std::unique_ptr<RowSource> source_;
  std::unique_ptr<RowFilter> filter_;
  const Interrupt* interrupt_ = nullptr;
  Run run_;
  Run ahead_;
  std::size_t accepted_ = 0;
  std::uint64_t allowed_ = 0;
  std::uint64_t returned_ = 0;
  std::uint64_t examined_ = 0;
  bool ended_ = false;
  bool isUnordered_ = false;
  std::optional<Mark> mark_;
  absl::Status error_;
  absl::Status sourceError_;  ///< met while looking ahead, so perhaps not yet `error_`
};

RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::uint64_t> countRows(RowStream rows);

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/scan/row_stream_definitions.hpp"
#endif
