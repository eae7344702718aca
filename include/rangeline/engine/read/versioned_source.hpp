#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/rows/replacement.hpp"
#include "rangeline/rows/run.hpp"
#include "rangeline/scan/scan.hpp"

namespace rangeline::detail {

/// A source over a versioned index. It cuts the timed deletes out of the runs of `Source`, and
/// gives them only to a scan that shows them.
template <class Source>
class VersionedSource final : public Source {
 public:
  VersionedSource(SharedView&& tableView, Scan&& wanted, const StoredIndex& index)
      : Source(std::move(tableView), std::move(wanted), index), rule_(index.replacement) {}

 private:
  absl::Status read(Run& run) override {
    do {
      if (ahead_.empty()) RANGELINE_DETAIL_TRY(Source::read(ahead_));
      run = ahead_.empty() ? Run() : takeAlike();
    } while (run.isDelete && !this->scan().showsDeletes);
    return absl::OkStatus();
  }

  bool hasReadAll() const override { return ahead_.empty() && Source::hasReadAll(); }

  /// Takes the leading rows that are all deletes, or all not.
  Run takeAlike() {
    const bool isDelete = rule_.isDelete(ahead_.columns, ahead_.row(0));
    std::size_t count = ahead_.columns[rule_.lastColumn].isZero() ? ahead_.size() : 1;
    while (count < ahead_.size() && rule_.isDelete(ahead_.columns, ahead_.row(count)) == isDelete)
      ++count;
    Run alike = ahead_.take(count);
    alike.isDelete = isDelete;
    return alike;
  }

  Replacement rule_;
  Run ahead_;
};

}  // namespace rangeline::detail
