#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/engine/read/current_reader.hpp"
#include "rangeline/engine/read/open_source.hpp"
#include "rangeline/engine/read/table.hpp"

namespace rangeline::detail {

/// A `TableReader` over views of one mirror. Every reader that the engine hands out is one.
class ViewReader : public TableReader {
 public:
  /// A view of the mirror as it is now.
  virtual TableView tableView() const = 0;
  /// A view of the same rows that is cheaper to take, for a get or a query.
  virtual SharedView sharedView() const = 0;

  /// Whether it is a `LiveTable`, and not one moment of a mirror.
  virtual bool isLive() const { return false; }

  // Without `inline` here, g++ compiles the whole read path in every file that includes this one.
  inline std::shared_ptr<const TableReader> view() const override;

  std::string cutoffOf(std::string_view index) const final {
    return std::string(sharedView()->cutoffOf(index));
  }

  absl::StatusOr<std::unique_ptr<RowSource>> open(Scan&& scan) const override {
    if (scan.bound) waitFor(*scan.bound);
    return openSource(sharedView(), std::move(scan));
  }

  absl::Status get(std::string_view key,
                   absl::FunctionRef<absl::Status(const Run&)> read) const final {
    CurrentRow row;
    RANGELINE_DETAIL_TRY(findCurrent(key, row));
    return row.exists() ? read(row.run(key)) : absl::OkStatus();
  }

  /// Sets `row` to the key's row in the point index, or to none.
  virtual absl::Status findCurrent(std::string_view key, CurrentRow& row) const = 0;
};

inline TableView viewOf(const TableReader& reader) {
  return static_cast<const ViewReader&>(reader).tableView();
}

/// One moment of a mirror.
class FrozenTable : public ViewReader {
 public:
  explicit FrozenTable(SharedView frozen) : view_(std::move(frozen)) {}
  explicit FrozenTable(TableView frozen) : FrozenTable(share(std::move(frozen))) {}

  const TableInfo& info() const override { return *view_->table; }
  CommitPoint commitPoint() const override { return view_->state->commitPoint; }
  TableView tableView() const override { return *view_; }
  SharedView sharedView() const override { return view_; }
  void waitFor(const PositionBound& /*bound*/) const override {}

  absl::Status findCurrent(std::string_view key, CurrentRow& row) const override {
    if (findInTail(view_->state->tails.front(), key, row)) return absl::OkStatus();
    return findSealed(*view_, key, row);
  }

 private:
  SharedView view_;
};

inline std::shared_ptr<const TableReader> ViewReader::view() const {
  return std::make_shared<FrozenTable>(sharedView());
}

}  // namespace rangeline::detail
