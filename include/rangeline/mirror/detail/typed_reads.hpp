#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/format/latest_row.hpp"
#include "rangeline/engine/table/live_table.hpp"
#include "rangeline/query/detail/typed_filter.hpp"
#include "rangeline/query/range_query.hpp"

namespace rangeline::detail {

/// What a `Reader` holds: some views, and the codecs that give their bytes types.
template <class K, class V>
struct TypedReads {
  std::shared_ptr<const RecordCodec<K, V>> codec;
  std::shared_ptr<const ViewProvider> views;

  const Table& table() const { return views->table(); }

  /// A null `key` is one that no `K` equals.
  absl::StatusOr<std::optional<V>> get(const K* key) const {
    RANGELINE_DETAIL_TRY(table().store->checkOpen());
    std::optional<V> value;
    if (key == nullptr) return value;
    std::string encoded;
    std::string entry;
    RANGELINE_DETAIL_TRY(encodeKey(*codec->key, *key, encoded));
    RANGELINE_DETAIL_TRY(views->findLatest(encoded, entry));
    if (entry.empty()) return value;
    LatestRow row;
    RANGELINE_DETAIL_TRY(row.parse(entry, table().layouts));
    RANGELINE_DETAIL_TRY(codec->value->read(row.values(), 0, value.emplace()));
    return value;
  }

  RowStream open(const RangeQuery<K, V>& query, bool isForTotals = false) const {
    const QueryParts<K, V>& parts = partsOfQuery(query);
    Scan scan;
    if (absl::Status encoded = parts.encode(table().name, *codec->key, scan); !encoded.ok()) {
      return RowStream(std::move(encoded));
    }
    if (isForTotals) scan.waiveOrder();
    return {views->open(std::move(scan)), makeFilter(codec, parts)};
  }
};

}  // namespace rangeline::detail
