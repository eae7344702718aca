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
    if (allowsManyKeys_) return read(run);
    if (ahead_.empty()) {
      RANGELINE_DETAIL_TRY(read(run));
      if (run.keys == nullptr) return absl::OkStatus();
      ahead_ = run;
    }
    run = ahead_.take(ahead_.rowsOfFirstKey());
    run.key = std::exchange(run.keys, nullptr)->at(run.begin, keyRoom_);
    return absl::OkStatus();
  }

  void allowManyKeys() final { allowsManyKeys_ = ahead_.empty(); }

  bool isDone() const final { return ahead_.empty() && hasReadAll(); }

  const Scan& scan() const final { return scan_; }
  std::string_view mirrorName() const final { return view_->table->name; }
  Position position() const final { return view_->position(); }
  std::uint64_t chunksRead() const override { return 0; }

 protected:
  const TableView& view() const { return *view_; }

  /// As `next`, for a reader that allows many keys.
  virtual absl::Status read(Run& run) = 0;

  /// Whether `read` is known to have no more rows.
  virtual bool hasReadAll() const { return false; }

 private:
  SharedView view_;
  Scan scan_;
  bool allowsManyKeys_ = false;
  Run ahead_;  ///< the rows of later keys, for a reader that takes one key at a time
  KeyBytes keyRoom_{};
  OpenCursors::Entry counted_{*view().table->cursors};
};

}  // namespace rangeline::detail
