#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/query/buckets.hpp"
#include "rangeline/query/detail/analytics.hpp"
#include "rangeline/query/detail/narrow.hpp"
#include "rangeline/query/detail/typed_filter.hpp"
#include "rangeline/query/range_query.hpp"
#include "rangeline/query/record.hpp"

namespace rangeline::detail {

/// Collects the result of `sample`, for a `Reader` or a `Gateway`. It holds each row once until it
/// knows that the samples are not too many.
template <class K, class V, class R>
class Samples final : public SampleSink {
 public:
  using Result = std::vector<Entry<std::pair<K, R>, V>>;
  using Open = absl::FunctionRef<RowStream(const RangeQuery<K, V>&)>;

  /// `query` is over the index.
  static absl::StatusOr<Result> of(const std::shared_ptr<const RecordCodec<K, V>>& codec, Open open,
                                   const RangeQuery<K, V>& query, const BucketSpec& buckets) {
    const QueryParts<K, V>& parts = partsOfQuery(query);
    RANGELINE_DETAIL_TRY(checkSampled(parts));
    RANGELINE_DETAIL_ASSIGN(const BucketRule rule, resolveBuckets(buckets, RangeScale::of<R>()));
    Samples samples(*codec, open, query);
    RANGELINE_DETAIL_ASSIGN(samples.filter_, makeFilter(codec, parts));
    RANGELINE_DETAIL_TRY(walkSamples(rule, parts.shape, samples));
    return samples.expand();
  }

  RowStream open(const QueryShape& shape) override {
    RangeQuery<K, V> asked = *query_;
    QueryParts<K, V>& parts = Access::internals(asked);
    parts.shape = shape;
    parts.filter.reset();
    parts.fieldFilter.reset();
    return open_(asked);
  }

  absl::Status addStart(std::string_view start) override {
    return DefaultKeyFormat<R>().read(start, starts_.emplace_back());
  }

  absl::Status addRow(const Run& row, std::size_t first, std::size_t end) override {
    InForce found{.first = first, .end = end};
    RANGELINE_DETAIL_ASSIGN(const bool passes,
                            decodeIfPasses(*codec_->value, filter_.get(), row, found.row.value));
    if (!passes) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(codec_->key->read(row.key, found.row.key));
    rows_.push_back(std::move(found));
    count_ += end - first;
    return std::min<std::uint64_t>(count_, shape().limit) > kMostGroups ||
                   rows_.size() > kMostGroups
               ? tooMany("samples")
               : absl::OkStatus();
  }

  void endKey() override {
    if (!shape().order.descendingRange)
      std::reverse(rows_.begin() + static_cast<std::ptrdiff_t>(keyBegin_), rows_.end());
    keyBegin_ = rows_.size();
  }

  bool isFull() const override { return !shape().order.byRange && count_ >= shape().limit; }

 private:
  /// A row, and the numbers of the starts at which it is in force.
  struct InForce {
    Entry<K, V> row{};
    std::size_t first = 0;
    std::size_t end = 0;
  };

  Samples(const RecordCodec<K, V>& codec, Open open, const RangeQuery<K, V>& query)
      : codec_(&codec), open_(open), query_(&query) {}

  const QueryShape& shape() const { return partsOfQuery(*query_).shape; }

  static absl::Status checkSampled(const QueryParts<K, V>& query) {
    RANGELINE_DETAIL_TRY(query.firstError);
    if (query.shape.lastPerKey != kUnlimited || !query.pageToken.empty())
      return invalidArgument(
          "sample chooses its own rows; leave out asOf, withLastPerKey and after");
    if (query.givenRange->isBounded(End::kLower) && query.givenRange->isBounded(End::kUpper))
      return absl::OkStatus();
    return invalidArgument("sample needs both bounds of the range; add over(index, from, to)");
  }

  /// The samples in the query's order, up to its limit.
  Result expand() const {
    const Order& order = shape().order;
    const auto directed = [&](std::size_t n, std::size_t first, std::size_t end) {
      return order.descendingRange ? end - 1 - n : first + n;
    };
    // In an order by range, each start's samples go after those of all the starts before it.
    std::vector<std::size_t> places(order.byRange ? starts_.size() : 0);
    if (order.byRange) {
      std::vector<std::size_t> counts(starts_.size() + 1);
      for (const InForce& found : rows_) ++counts[found.first], --counts[found.end];
      for (std::size_t n = 1; n < counts.size(); ++n) counts[n] += counts[n - 1];
      for (std::size_t n = 0, place = 0; n < starts_.size(); ++n) {
        const std::size_t start = directed(n, 0, starts_.size());
        places[start] = std::exchange(place, place + counts[start]);
      }
    }
    Result samples(std::min<std::uint64_t>(count_, shape().limit));
    std::size_t next = 0;
    for (const InForce& found : rows_) {
      for (std::size_t n = 0; n < found.end - found.first; ++n) {
        const std::size_t start = directed(n, found.first, found.end);
        const std::size_t place = order.byRange ? places[start]++ : next++;
        if (place >= samples.size()) break;
        samples[place] = {{found.row.key, starts_[start]}, found.row.value};
      }
    }
    return samples;
  }

  const RecordCodec<K, V>* codec_;
  Open open_;
  const RangeQuery<K, V>* query_;
  std::unique_ptr<RowFilter> filter_;
  std::vector<R> starts_;
  std::vector<InForce> rows_;  ///< in the query's directions of key and then of range
  std::size_t keyBegin_ = 0;   ///< where the present key's rows start
  std::size_t count_ = 0;      ///< of samples
};

}  // namespace rangeline::detail
