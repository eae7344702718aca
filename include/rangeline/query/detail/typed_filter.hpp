#pragma once

#include <memory>
#include <utility>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/query/detail/query_parts.hpp"
#include "rangeline/query/detail/row_stream.hpp"
#include "rangeline/query/record.hpp"

namespace rangeline::detail {

/// Decodes rows for the host's predicate.
template <class K, class V>
class TypedFilter final : public RowFilter {
 public:
  using Keep = typename QueryParts<K, V>::Filter;

  TypedFilter(std::shared_ptr<const RecordCodec<K, V>> codec, std::shared_ptr<const Keep> keep)
      : codec_(std::move(codec)), keep_(std::move(keep)) {}

  absl::StatusOr<std::size_t> seek(Run& run, std::size_t most, std::uint64_t& examined) override {
    if (run.empty()) return 0;
    RANGELINE_DETAIL_TRY(codec_->key->read(run.key, row_.key));
    // The row that ended the last call's count is known to fail.
    std::size_t refused = std::exchange(nextFails_, false) ? 1 : 0;
    std::size_t accepted = 0;
    while (refused + accepted < run.size() && accepted < most) {
      RANGELINE_DETAIL_TRY(
          codec_->value->read(run.values(), run.row(refused + accepted), row_.value));
      ++examined;
      if ((*keep_)(row_.key, row_.value)) {
        ++accepted;
      } else if (accepted == 0) {
        ++refused;
      } else {
        nextFails_ = true;
        break;
      }
    }
    if (refused > 0) run.take(refused);
    return accepted;
  }

 private:
  std::shared_ptr<const RecordCodec<K, V>> codec_;
  std::shared_ptr<const Keep> keep_;
  Entry<K, V> row_{};
  bool nextFails_ = false;
};

/// The filter for a query's `where`, or null if the query has no filter.
template <class K, class V>
std::unique_ptr<RowFilter> makeFilter(const std::shared_ptr<const RecordCodec<K, V>>& codec,
                                      const QueryParts<K, V>& query) {
  return query.filter ? std::make_unique<TypedFilter<K, V>>(codec, query.filter) : nullptr;
}

}  // namespace rangeline::detail
