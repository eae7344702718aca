#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/query/detail/buckets/bucket_edges.hpp"
#include "rangeline/query/detail/sample/sample_sink.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// Finds each key's row in force at each start of a bucket.
///
/// It reads a history backwards. A row is then in force up to the one that was read before it, and
/// a run costs one search for each row that it gives. It lists the starts only once it has all the
/// rows, so that too many samples are refused without them, and a limit spares the rest.
class SampleWalk {
 public:
  /// See `walkSamples`.
  static absl::Status run(const BucketRule& rule, const QueryShape& shape, SampleSink& sink) {
    SampleWalk walk(rule, shape, sink);

    // With no start there is nothing to read, but the query's errors are still to be found.
    QueryShape earlier = shape;
    earlier.order = {.descendingKeys = shape.order.descendingKeys, .descendingRange = true};
    earlier.limit = walk.all_ ? kUnlimited : 0;
    earlier.range = {};
    earlier.showsDeletes = true;
    QueryShape later = earlier;
    earlier.reading = Reading::kMoment;
    earlier.lastPerKey = 1;
    if (walk.all_) {
      earlier.range.endAt(walk.edges_.encode(walk.all_->first.first));
      later.range.startAfter(walk.edges_.encode(walk.all_->first.first));
      later.range.endAt(walk.edges_.encode(walk.all_->last.first));
    }
    RowStream atFirst = sink.open(earlier);
    RowStream afterFirst = sink.open(later);
    RANGELINE_DETAIL_TRY(walk.findRows(atFirst, afterFirst));
    return shape.order.byRange ? walk.listByRange() : walk.listByKey();
  }

 private:
  /// The buckets from `first` to `last`.
  struct Buckets {
    Bucket first;
    Bucket last;
  };

  /// A row that the sink keeps, and the buckets at whose starts it is in force.
  struct InForce : Buckets {
    std::size_t row = 0;
  };

  SampleWalk(const BucketRule& rule, const QueryShape& shape, SampleSink& sink)
      : edges_(rule), order_(shape.order), limit_(shape.limit), sink_(&sink) {
    const std::optional<Bucket> values = edges_.valuesIn(shape.range);
    if (!values) return;
    const Bucket last = edges_.bucketOf(values->last);
    if (last.first >= values->first) all_ = {firstFrom(values->first), last};
  }

  /// The first bucket that starts at or after a range value.
  Bucket firstFrom(Ordinal ordinal) const {
    const Bucket bucket = edges_.bucketOf(ordinal);
    return bucket.first >= ordinal ? bucket : edges_.next(bucket);
  }

  absl::Status findRows(RowStream& atFirst, RowStream& afterFirst) {
    RANGELINE_DETAIL_TRY(atFirst.next());
    RANGELINE_DETAIL_TRY(afterFirst.next());
    for (std::string key; (order_.byRange || leastSamples_ < static_cast<double>(limit_)) &&
                          !(atFirst.run().empty() && afterFirst.run().empty());) {
      const Run& a = atFirst.run();
      const Run& b = afterFirst.run();
      key = b.empty() || (!a.empty() && (a.key < b.key) != order_.descendingKeys) ? a.key : b.key;
      const auto keyBegin = std::ssize(rows_);
      unsampled_ = all_->last;
      for (RowStream* rows : {&afterFirst, &atFirst}) {
        while (!rows->run().empty() && rows->run().key == key) {
          RANGELINE_DETAIL_TRY(sample(rows->run()));
          RANGELINE_DETAIL_TRY(rows->next());
        }
      }
      if (!order_.descendingRange) std::reverse(rows_.begin() + keyBegin, rows_.end());
    }
    return absl::OkStatus();
  }

  /// Keeps the rows of `run` that are in force at a start which has no sample yet.
  absl::Status sample(Run run) {
    const auto ordinalAt = [&](std::size_t row) {
      return edges_.ordinalOf(placeOf(run.columns, row));
    };
    while (unsampled_) {
      const Bucket last = *unsampled_;
      run.end = partitionPoint(run.begin, run.end,
                               [&](std::size_t row) { return ordinalAt(row) <= last.first; });
      if (run.empty()) break;
      const Ordinal since = ordinalAt(run.end - 1);
      const Bucket first = since <= all_->first.first ? all_->first : firstFrom(since);
      unsampled_ = first == all_->first ? std::nullopt : std::optional(edges_.previous(first));
      if (!run.isDelete)
        RANGELINE_DETAIL_TRY(keep({run.key, run.columns, run.end - 1, run.end}, {first, last}));
    }
    return absl::OkStatus();
  }

  absl::Status keep(const Run& row, const Buckets& buckets) {
    RANGELINE_DETAIL_ASSIGN(const bool isKept, sink_->keepRow(row));
    if (!isKept) return absl::OkStatus();
    rows_.push_back({buckets, rows_.size()});
    leastSamples_ += edges_.leastCount(buckets.first.first, buckets.last.first);
    const bool areTooMany = limit_ > kMostGroups && leastSamples_ > kMostGroups;
    return areTooMany || rows_.size() > kMostGroups ? tooMany("samples") : absl::OkStatus();
  }

  /// The start of a row's next sample.
  Ordinal startOf(const InForce& row) const {
    return (order_.descendingRange ? row.last : row.first).first;
  }

  /// Gives the sink a row's next sample, and says whether the row has another.
  absl::StatusOr<bool> listNext(InForce& row) {
    if (++listed_ > kMostGroups) return tooMany("samples");
    RANGELINE_DETAIL_TRY(sink_->addSample(row.row, edges_.encode(startOf(row))));
    if (row.first.first >= row.last.first) return false;
    order_.descendingRange ? row.last = edges_.previous(row.last)
                           : row.first = edges_.next(row.first);
    return true;
  }

  absl::Status listByKey() {
    for (auto row = rows_.begin(); row != rows_.end() && listed_ < limit_;) {
      RANGELINE_DETAIL_ASSIGN(const bool hasMore, listNext(*row));
      if (!hasMore) ++row;
    }
    return absl::OkStatus();
  }

  /// Rows are numbered in the order of their keys, which so settles a tie.
  absl::Status listByRange() {
    const auto isLater = [&](const InForce& a, const InForce& b) {
      return startOf(a) == startOf(b) ? a.row > b.row
                                      : (startOf(a) > startOf(b)) != order_.descendingRange;
    };
    std::ranges::make_heap(rows_, isLater);
    while (!rows_.empty() && listed_ < limit_) {
      std::ranges::pop_heap(rows_, isLater);
      RANGELINE_DETAIL_ASSIGN(const bool hasMore, listNext(rows_.back()));
      hasMore ? void(std::ranges::push_heap(rows_, isLater)) : rows_.pop_back();
    }
    return absl::OkStatus();
  }

  BucketEdges edges_;
  Order order_;
  std::uint64_t limit_;
  SampleSink* sink_;
  std::optional<Buckets> all_;       ///< those that start within the bounds
  std::optional<Bucket> unsampled_;  ///< the last that the present key has no sample for
  std::vector<InForce> rows_;        ///< in the query's directions of key and then of range
  double leastSamples_ = 0;
  std::uint64_t listed_ = 0;
};

}  // namespace rangeline::detail
