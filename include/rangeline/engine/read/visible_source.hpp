#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/rows/replacement.hpp"
#include "rangeline/rows/run.hpp"
#include "rangeline/scan/scan.hpp"

namespace rangeline::detail {

/// Cuts out of the runs of `Source` the timed deletes, which it gives only to a scan that shows
/// them, and for a range the rows that were trimmed before the cutoff was lowered.
template <class Source>
class VisibleSource final : public Source {
 public:
  VisibleSource(SharedView&& tableView, Scan&& wanted, const StoredIndex& index)
      : Source(std::move(tableView), std::move(wanted), index),
        rule_(index.replacement),
        retention_(&this->view().state->retentionOf(index.numberInKind)),
        hasGaps_(!retention_->gaps.empty() && this->scan().reading == Reading::kRange) {}

 private:
  enum class Kind : std::uint8_t { kRow, kDelete, kHidden };

  absl::Status read(Run& run) override {
    while (true) {
      if (ahead_.empty()) RANGELINE_DETAIL_TRY(Source::read(ahead_));
      run = {};
      if (ahead_.empty()) return absl::OkStatus();
      const Kind kind = kindOf(0);
      const bool areAlike =
          !hasGaps_ && (!rule_.isVersioned() || ahead_.columns[rule_.lastColumn].isZero());
      std::size_t count = areAlike ? ahead_.size() : 1;
      while (count < ahead_.size() && kindOf(count) == kind) ++count;
      run = ahead_.take(count);
      run.isDelete = kind == Kind::kDelete;
      if (kind == Kind::kRow || (run.isDelete && this->scan().showsDeletes))
        return absl::OkStatus();
    }
  }

  bool hasReadAll() const override { return ahead_.empty() && Source::hasReadAll(); }

  Kind kindOf(std::size_t n) const {
    if (hasGaps_ && retention_->hides(ahead_.place(n))) return Kind::kHidden;
    return rule_.isDelete(ahead_.columns, ahead_.row(n)) ? Kind::kDelete : Kind::kRow;
  }

  Replacement rule_;
  const Retention* retention_;
  bool hasGaps_;
  Run ahead_;
};

}  // namespace rangeline::detail
