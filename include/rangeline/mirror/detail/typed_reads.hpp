#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/base/detail/thread_shares.hpp"
#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/query/detail/filter/typed_filter.hpp"
#include "rangeline/query/range_query.hpp"

namespace rangeline::detail {

/// What a `Reader` holds: the reader of a mirror, and the codecs that give its bytes types.
template <class K, class V>
struct TypedReads {
  std::shared_ptr<const RecordCodec<K, V>> codec;
  std::shared_ptr<const TableReader> table;
  std::shared_ptr<const ThreadShares> codecShares = std::make_shared<const ThreadShares>(codec);

  /// The codec, for a cursor or a filter to hold.
  std::shared_ptr<const RecordCodec<K, V>> shareCodec() const { return codecShares->share(*codec); }

  /// The same reads, of one moment: the present one, once any `bound` is reached or its time is up.
  TypedReads at(const PositionBound* bound) const {
    if (bound != nullptr) table->waitFor(*bound);
    return {codec, table->view(), codecShares};
  }

  /// Calls `read` with the current value of `key`, if it has one. A null `key` is one that no `K`
  /// equals.
  absl::Status find(const K* key, absl::FunctionRef<absl::Status(const Run&)> read) const {
    RANGELINE_DETAIL_TRY(table->info().store->checkOpen());
    if (key == nullptr) return absl::OkStatus();
    std::string encoded;
    RANGELINE_DETAIL_TRY(encodeKey(*codec->key, *key, encoded));
    return table->get(encoded, read);
  }

  absl::StatusOr<std::optional<V>> get(const K* key) const {
    std::optional<V> value;
    RANGELINE_DETAIL_TRY(find(
        key, [&](const Run& row) { return codec->value->read(row.values(), 0, value.emplace()); }));
    return value;
  }

  RowStream open(const RangeQuery<K, V>& query, bool isForTotals = false) const {
    const QueryParts<K, V>& parts = partsOfQuery(query);
    Scan scan;
    if (absl::Status encoded = parts.encode(table->info().name, *codec->key, scan); !encoded.ok()) {
      return RowStream(std::move(encoded));
    }
    if (isForTotals) scan.waiveOrder();
    if (!parts.isFiltered()) return {table->open(std::move(scan)), nullptr};
    absl::StatusOr<std::unique_ptr<RowFilter>> filter = makeFilter(shareCodec(), parts);
    if (!filter.ok()) return RowStream(std::move(filter).status());
    return {table->open(std::move(scan)), *std::move(filter)};
  }
};

}  // namespace rangeline::detail
