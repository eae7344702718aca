#pragma once

#include <absl/status/statusor.h>
#include "rangeline/query/detail/filter/typed_filter.hpp"

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/query/range_query.hpp"
#include "rangeline/stream/change.hpp"
#include "rangeline/stream/subscribe_options.hpp"

namespace rangeline::detail {

inline absl::Status checkSubscribable(const Scan& scan) {
  if (!scan.index && !scan.order.descendingKeys && !scan.after) return absl::OkStatus();
  return invalidArgument(
      "a subscription follows current values as they change, so its query can have keys, a filter "
      "and a limit, but no index, order or page token");
}

/// What a subscription to `query` asks of the mirror of that name. The caller adds the wakeup.
template <class K, class V>
absl::StatusOr<ChangeRequest> makeChangeRequest(std::string_view mirror,
                                                const RecordCodec<K, V>& codec,
                                                const RangeQuery<K, V>& query,
                                                const SubscribeOptions& options) {
  ChangeRequest request{.start = Access::internals(options.start),
                        .needsPrevious = partsOfQuery(query).isFiltered(),
                        .queueBytes = options.queueBytes};
  RANGELINE_DETAIL_TRY(partsOfQuery(query).encode(mirror, *codec.key, request.scan));
  RANGELINE_DETAIL_TRY(checkSubscribable(request.scan));
  RANGELINE_DETAIL_TRY(BoundFilter<K, V>::of(*codec.value, partsOfQuery(query)).status());
  return request;
}

/// Gives changes their types, and decides what each means to a filter.
template <class K, class V>
class ChangeDecoder {
 public:
  /// `makeChangeRequest` must have accepted the query.
  ChangeDecoder(std::shared_ptr<const RecordCodec<K, V>> codec, const RangeQuery<K, V>& query,
                bool includeLate)
      : codec_(std::move(codec)),
        filter_(makeFilter(codec_, partsOfQuery(query)).value()),
        kinds_(codec_->value->kinds()),
        columns_(kFirstValueColumn + kinds_.size()),
        includeLate_(includeLate) {}

  const std::shared_ptr<const RecordCodec<K, V>>& codec() const { return codec_; }

  /// Decodes `raw` into `change`. False if the change is not to be reported.
  absl::StatusOr<bool> decode(const RawChange& raw, Change<K, V>& change) {
    if (!raw.isLatest && !includeLate_) return false;
    RANGELINE_DETAIL_TRY(codec_->key->read(raw.key, change.key));
    RANGELINE_DETAIL_ASSIGN(const bool isIn, readIfPasses(raw.key, raw.row, change));
    if (isIn) {
      change.kind = raw.isLatest ? ChangeKind::kSet : ChangeKind::kLate;
    } else {
      if (!raw.isLatest) return false;
      RANGELINE_DETAIL_ASSIGN(const bool wasIn, readIfPasses(raw.key, raw.previous, change));
      if (filter_ && !wasIn) return false;
      change.kind = ChangeKind::kRemove;
      change.value.reset();
    }
    change.origin.reset();
    if (const auto origin = RecordOrigin::parse(raw.origin)) change.origin = origin->origin();
    return true;
  }

 private:
  absl::StatusOr<bool> readIfPasses(std::string_view key, std::string_view row,
                                    Change<K, V>& change) {
    if (row.empty()) return false;
    ByteReader in(row);
    holdEncodedRow(in, kinds_, columns_.data() + kFirstValueColumn);
    if (!in.finished()) return damaged("a change");
    if (!change.value) change.value.emplace();
    return decodeIfPasses(*codec_->value, filter_.get(), {key, columns_.data(), 0, 1},
                          *change.value);
  }

  std::shared_ptr<const RecordCodec<K, V>> codec_;
  std::unique_ptr<RowFilter> filter_;
  ColumnKinds kinds_;
  std::vector<Column> columns_;
  bool includeLate_;
};

}  // namespace rangeline::detail
