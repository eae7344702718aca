#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/query/detail/analytics.hpp"
#include "rangeline/query/detail/filter/decoded_values.hpp"
#include "rangeline/query/detail/filter/typed_field.hpp"
#include "rangeline/query/detail/query_parts.hpp"
#include "rangeline/scan/row_stream.hpp"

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
    if (run.keys == nullptr) RANGELINE_DETAIL_TRY(codec_->key->read(run.key, key_));
    // The row that ended the last call's count is known to fail.
    std::size_t refused = std::exchange(nextFails_, false) ? 1 : 0;
    std::size_t accepted = 0;
    most = std::min(most, decoded_.values.size());
    while (refused + accepted < run.size() && accepted < most) {
      V& value = decoded_.values[accepted];
      const std::size_t row = run.row(refused + accepted);
      KeyBytes room;
      if (run.keys != nullptr)
        RANGELINE_DETAIL_TRY(codec_->key->read(run.keys->at(row, room), key_));
      RANGELINE_DETAIL_TRY(codec_->value->read(run.values(), row, value));
      ++examined;
      if ((*keep_)(key_, value)) {
        ++accepted;
      } else if (accepted == 0) {
        ++refused;
      } else {
        nextFails_ = true;
        break;
      }
    }
    if (refused > 0) run.take(refused);
    decoded_.firstRow = run.row(0);
    return accepted;
  }

  DecodedRows* decoded() override { return &decoded_; }

 private:
  std::shared_ptr<const RecordCodec<K, V>> codec_;
  std::shared_ptr<const Keep> keep_;
  K key_{};
  DecodedValues<V> decoded_;
  bool nextFails_ = false;
};

/// A query's `where`, for the columns of one mirror. Either part may be null.
template <class K, class V>
struct BoundFilter {
  using Keep = typename QueryParts<K, V>::Filter;

  std::shared_ptr<const RowCondition> condition;
  std::shared_ptr<const Keep> keep;

  static absl::StatusOr<BoundFilter> of(const ValueFormat<V>& format,
                                        const QueryParts<K, V>& query) {
    if (!query.fieldFilter) return BoundFilter{nullptr, query.filter};
    if (!format.storesMembers()) return BoundFilter{nullptr, testDecoded(query)};
    const auto columnOf = [&](const FieldRef& field) -> absl::StatusOr<std::size_t> {
      const FieldPlace* place = format.findField(field.offset, field.size);
      if (place == nullptr) return notStored(nameOfField<V>(field));
      return place->firstColumn;
    };
    RANGELINE_DETAIL_ASSIGN(auto bound, bindCondition(*query.fieldFilter, columnOf));
    return BoundFilter{std::move(bound), query.filter};
  }

  /// The filter that runs the host's callables, or null if there are none.
  std::unique_ptr<RowFilter> hostFilter(std::shared_ptr<const RecordCodec<K, V>> codec) const {
    return keep ? std::make_unique<TypedFilter<K, V>>(std::move(codec), keep) : nullptr;
  }

 private:
  /// The whole `where` as a callable, for a value that has a codec of its own.
  static std::shared_ptr<const Keep> testDecoded(const QueryParts<K, V>& query) {
    return std::make_shared<const Keep>([test = testMembers(query.fieldFilter),
                                         callables = query.filter](const K& key, const V& value) {
      return test(std::addressof(value)) && (!callables || (*callables)(key, value));
    });
  }
};

/// See `QueryParts::filterFactory`.
template <class K, class V>
absl::StatusOr<std::unique_ptr<RowFilter>> bindFilter(
    const std::shared_ptr<const RecordCodec<K, V>>& codec, const QueryParts<K, V>& query) {
  RANGELINE_DETAIL_ASSIGN(const auto bound, BoundFilter<K, V>::of(*codec->value, query));
  return withCondition(bound.condition, bound.hostFilter(codec));
}

/// The filter for a query's `where`, or null if the query has none.
template <class K, class V>
absl::StatusOr<std::unique_ptr<RowFilter>> makeFilter(
    const std::shared_ptr<const RecordCodec<K, V>>& codec, const QueryParts<K, V>& query) {
  return query.isFiltered() ? query.filterFactory(codec, query) : nullptr;
}

}  // namespace rangeline::detail
