#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/query/detail/bucket_edges.hpp"
#include "rangeline/query/detail/sample_sink.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// Finds each key's row in force at each start of a bucket.
///
/// It reads a history backwards. A row is then in force up to the one that was read before it, so
/// none has to be kept, and a run costs one search for each sample that it gives.
class SampleWalk {
 public:
  /// See `walkSamples`.
  static absl::Status run(const BucketRule& rule, const QueryShape& shape, SampleSink& sink) {
    SampleWalk walk(rule, sink);
    RANGELINE_DETAIL_TRY(walk.listStarts(shape.range));
    // With no start there is nothing to read, but the query's errors are still to be found.
    QueryShape earlier = shape;
    earlier.order = {.descendingKeys = shape.order.descendingKeys, .descendingRange = true};
    earlier.limit = walk.starts_.empty() ? 0 : kUnlimited;
    earlier.range = {};
    earlier.showsDeletes = true;
    QueryShape later = earlier;
    earlier.reading = Reading::kMoment;
    earlier.lastPerKey = 1;
    if (!walk.starts_.empty()) {
      earlier.range.endAt(walk.edges_.encode(walk.starts_.front()));
      later.range.startAfter(walk.edges_.encode(walk.starts_.front()));
      later.range.endAt(walk.edges_.encode(walk.starts_.back()));
    }
    RowStream atFirst = sink.open(earlier);
    RowStream afterFirst = sink.open(later);
    RANGELINE_DETAIL_TRY(walk.merge(atFirst, afterFirst, shape.order.descendingKeys));
    for (const Ordinal start : walk.starts_)
      RANGELINE_DETAIL_TRY(sink.addStart(walk.edges_.encode(start)));
    return absl::OkStatus();
  }

 private:
  SampleWalk(const BucketRule& rule, SampleSink& sink) : edges_(rule), sink_(&sink) {}

  absl::Status listStarts(const ByteRange& range) {
    const std::optional<Bucket> values = edges_.valuesIn(range);
    if (!values) return absl::OkStatus();
    auto starts = edges_.startsOf(*values, kMostGroups + 1);
    if (!starts) return tooMany("samples");
    starts_ = *std::move(starts);
    if (starts_.front() < values->first) starts_.erase(starts_.begin());
    return absl::OkStatus();
  }

  absl::Status merge(RowStream& atFirst, RowStream& afterFirst, bool descendingKeys) {
    RANGELINE_DETAIL_TRY(atFirst.next());
    RANGELINE_DETAIL_TRY(afterFirst.next());
    for (std::string key;
         !sink_->isFull() && !(atFirst.run().empty() && afterFirst.run().empty());) {
      const Run& a = atFirst.run();
      const Run& b = afterFirst.run();
      key = b.empty() || (!a.empty() && (a.key < b.key) != descendingKeys) ? a.key : b.key;
      unsampled_ = starts_.size();
      for (RowStream* rows : {&afterFirst, &atFirst}) {
        while (!rows->run().empty() && rows->run().key == key) {
          RANGELINE_DETAIL_TRY(sample(rows->run()));
          RANGELINE_DETAIL_TRY(rows->next());
        }
      }
      sink_->endKey();
    }
    return absl::OkStatus();
  }

  /// Gives the sink the rows of `run` that are in force at a start which has no sample yet.
  absl::Status sample(Run run) {
    const auto ordinalAt = [&](std::size_t row) {
      return edges_.ordinalOf(placeOf(run.columns, row));
    };
    while (unsampled_ > 0) {
      run.end = partitionPoint(run.begin, run.end, [&](std::size_t row) {
        return ordinalAt(row) <= starts_[unsampled_ - 1];
      });
      if (run.empty()) break;
      const Ordinal since = ordinalAt(run.end - 1);
      const std::size_t first = partitionPoint<std::size_t>(
          0, unsampled_, [&](std::size_t n) { return starts_[n] < since; });
      const std::size_t end = std::exchange(unsampled_, first);
      if (!run.isDelete)
        RANGELINE_DETAIL_TRY(
            sink_->addRow({run.key, run.columns, run.end - 1, run.end}, first, end));
    }
    return absl::OkStatus();
  }

  BucketEdges edges_;
  SampleSink* sink_;
  std::vector<Ordinal> starts_;
  std::size_t unsampled_ = 0;  ///< how many of the first starts the present key has no sample for
};

}  // namespace rangeline::detail
