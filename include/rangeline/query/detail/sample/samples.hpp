#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/query/buckets.hpp"
#include "rangeline/query/detail/analytics.hpp"
#include "rangeline/query/detail/filter/typed_filter.hpp"
#include "rangeline/query/detail/narrow.hpp"
#include "rangeline/query/range_query.hpp"
#include "rangeline/query/record.hpp"

namespace rangeline::detail {

/// Collects the result of `sample`, for a `Reader` or a `Gateway`.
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
    return std::move(samples.samples_);
  }

  RowStream open(const QueryShape& shape) override {
    RangeQuery<K, V> asked = *query_;
    QueryParts<K, V>& parts = Access::internals(asked);
    parts.shape = shape;
    parts.filter.reset();
    parts.fieldFilter.reset();
    return open_(asked);
  }

  absl::StatusOr<bool> keepRow(const Run& row) override {
    Entry<K, V> found{};
    RANGELINE_DETAIL_ASSIGN(const bool passes,
                            decodeIfPasses(*codec_->value, filter_.get(), row, found.value));
    if (!passes) return false;
    RANGELINE_DETAIL_TRY(codec_->key->read(row.key, found.key));
    rows_.push_back(std::move(found));
    return true;
  }

  absl::Status addSample(std::size_t row, std::string_view start) override {
    samples_.push_back({{rows_[row].key, R{}}, rows_[row].value});
    return DefaultKeyFormat<R>().read(start, samples_.back().key.second);
  }

 private:
  Samples(const RecordCodec<K, V>& codec, Open open, const RangeQuery<K, V>& query)
      : codec_(&codec), open_(open), query_(&query) {}

  static absl::Status checkSampled(const QueryParts<K, V>& query) {
    RANGELINE_DETAIL_TRY(query.firstError);
    if (query.shape.lastPerKey != kUnlimited || !query.pageToken.empty())
      return invalidArgument(
          "sample chooses its own rows; leave out asOf, withLastPerKey and after");
    if (query.givenRange->isBounded(End::kLower) && query.givenRange->isBounded(End::kUpper))
      return absl::OkStatus();
    return invalidArgument("sample needs both bounds of the range; add over(index, from, to)");
  }

  const RecordCodec<K, V>* codec_;
  Open open_;
  const RangeQuery<K, V>* query_;
  std::unique_ptr<RowFilter> filter_;
  std::vector<Entry<K, V>> rows_;
  Result samples_;
};

}  // namespace rangeline::detail
