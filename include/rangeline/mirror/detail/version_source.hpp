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
#include "rangeline/base/detail/compilation.hpp"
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
  RANGELINE_DETAIL_LINKAGE static absl::Status prepare(Scan& scan);

  /// `table` is one moment of a mirror.
  RANGELINE_DETAIL_LINKAGE static absl::StatusOr<std::unique_ptr<RowSource>> open(
      std::shared_ptr<const TableReader> table, Scan scan);

  /// `rows` are those of a prepared scan, and have `width` columns.
  VersionSource(std::unique_ptr<RowSource> rows, std::size_t width, OpenLater openLater)
      : openLater_(std::move(openLater)),
        rows_(std::move(rows)),
        lower_(canonicalEdge(rows_->scan().range.from)),
        columns_(width + 2) {}

  void noteDelivered(const Run& run, std::size_t n) override { rows_->noteDelivered(run, n); }
  RANGELINE_DETAIL_LINKAGE std::string pageToken(
      const std::optional<Mark>& delivered) const override;

  const Scan& scan() const override { return rows_->scan(); }
  std::string_view mirrorName() const override { return rows_->mirrorName(); }
  Position position() const override { return rows_->position(); }
  std::uint64_t chunksRead() const override { return rows_->chunksRead() + chunksLookedUp_; }

  RANGELINE_DETAIL_LINKAGE absl::Status next(Run& run) override;

 private:
  /// Sets `to_`. The rows of a run are neighbours, so only its last needs a look at the index.
  RANGELINE_DETAIL_LINKAGE absl::Status findSuccessor(const Run& row);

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

  RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::size_t> seek(Run& run, std::size_t most,
                                                            std::uint64_t& examined) override;

 private:
  std::unique_ptr<RowFilter> filter_;
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/mirror/detail/version_source_definitions.hpp"
#endif
