#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary/change_source.hpp"
#include "rangeline/engine/feed/subscriber_queue.hpp"
#include "rangeline/engine/format/current_row.hpp"

namespace rangeline::detail {

/// Reads the records of segments as changes, with the fields that the program declared.
class SegmentReader {
 public:
  /// `layouts` must outlive it.
  SegmentReader(const RowLayouts& layouts, bool needsPrevious)
      : layouts_(&layouts), needsPrevious_(needsPrevious) {}

  void start(Segment segment) {
    segment_ = std::move(segment);
    in_ = ByteReader(*segment_.records);
  }

  bool hasNext() const { return !in_.rest().empty(); }

  /// Sets `change`, which lasts until the next call.
  absl::Status next(RawChange& change) {
    const std::uint64_t sequence = in_.varint();
    const std::uint64_t layout = in_.varint();
    const JournalRecord record = JournalRecord::read(in_);
    if (!in_.ok()) return damaged("the changelog");
    change = {
        record.key, record.row,          {}, record.origin, record.has(JournalRecord::kIsLatest),
        sequence,   segment_.commitOrder};
    if ((layout != layouts_->current() || layouts_->hasDormantFields()) && !record.row.empty()) {
      RANGELINE_DETAIL_TRY(parsed_.hold(*layouts_, layout, sequence, record.row, {}));
      change.row = declaredRow(row_);
    }
    if (needsPrevious_ && !record.previous.empty()) {
      RANGELINE_DETAIL_TRY(parsed_.parse(*layouts_, record.previous));
      change.previous = declaredRow(previous_);
    }
    return absl::OkStatus();
  }

 private:
  /// Sets `out` to the declared fields of `parsed_`, encoded.
  std::string_view declaredRow(std::string& out) const {
    out.clear();
    appendEncodedRow(out, layouts_->declaredKinds(), parsed_.values(), 0);
    return out;
  }

  const RowLayouts* layouts_;
  bool needsPrevious_;
  Segment segment_;
  ByteReader in_{{}};
  CurrentRow parsed_;
  std::string row_;
  std::string previous_;
};

}  // namespace rangeline::detail
