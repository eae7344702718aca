#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "rangeline/engine/read/table.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// A source of rows from one view of one mirror.
class ViewSource : public RowSource {
 public:
  ViewSource(SharedView&& view, Scan&& scan) : view_(std::move(view)), scan_(std::move(scan)) {}
  ViewSource(const ViewSource&) = delete;
  ViewSource& operator=(const ViewSource&) = delete;
  ~ViewSource() override = default;

  absl::Status next(Run& run) final {
    // The tail and the cache would go on answering for a closed store.
    RANGELINE_DETAIL_TRY(view_->table->store->checkOpen());
    run = {};
    return read(run);
  }

  const Scan& scan() const final { return scan_; }
  std::string_view mirrorName() const final { return view_->table->name; }
  Position position() const final { return view_->position(); }
  std::uint64_t chunksRead() const override { return 0; }

 protected:
  const TableView& view() const { return *view_; }

  /// As `next`, given an empty run.
  virtual absl::Status read(Run& run) = 0;

 private:
  SharedView view_;
  Scan scan_;
  OpenCursors::Entry counted_{*view().table->cursors};
};

}  // namespace rangeline::detail
