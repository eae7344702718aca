#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/engine/format/latest_row.hpp"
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
    std::string entry;
    RANGELINE_DETAIL_TRY(findLatest(key, entry));
    if (entry.empty()) return absl::OkStatus();
    LatestRow row;
    RANGELINE_DETAIL_TRY(row.parse(entry, static_cast<const Table&>(info()).layouts));
    return read(row.run(key));
  }

  /// Sets `entry` to the key's entry in the point index, or to nothing.
  virtual absl::Status findLatest(std::string_view key, std::string& entry) const {
    const SharedView current = sharedView();
    RANGELINE_DETAIL_ASSIGN(const std::string_view found,
                            current->findLatest(key, current->findTail(key), entry));
    if (found.data() != entry.data()) entry = found;
    return absl::OkStatus();
  }
};

inline TableView viewOf(const TableReader& reader) {
  return static_cast<const ViewReader&>(reader).tableView();
}

/// One moment of a mirror.
class FrozenTable : public ViewReader {
 public:
  explicit FrozenTable(TableView frozen) : view_(share(std::move(frozen))) {}

  const TableInfo& info() const override { return *view_->table; }
  CommitPoint commitPoint() const override { return view_->state->commitPoint; }
  TableView tableView() const override { return *view_; }
  SharedView sharedView() const override { return view_; }
  void waitFor(const PositionBound& /*bound*/) const override {}

 private:
  SharedView view_;
};

inline std::shared_ptr<const TableReader> ViewReader::view() const {
  return std::make_shared<FrozenTable>(tableView());
}

}  // namespace rangeline::detail
