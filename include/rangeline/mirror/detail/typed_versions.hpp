#pragma once

#include <absl/status/status.h>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include "rangeline/mirror/detail/typed_reads.hpp"
#include "rangeline/mirror/detail/version_source.hpp"
#include "rangeline/query/cursor.hpp"
#include "rangeline/query/version.hpp"

namespace rangeline::detail {

/// Decodes the rows of a `VersionSource`.
template <class K, class V, class R>
class VersionFormat final : public ValueFormat<Version<V, R>> {
 public:
  explicit VersionFormat(std::shared_ptr<const RecordCodec<K, V>> codec)
      : codec_(std::move(codec)), width_(codec_->value->kinds().size()) {}

  absl::Status append(const Version<V, R>& version, std::string& out) const override {
    return codec_->value->append(version.value, out);
  }

  absl::Status read(const Column* columns, std::size_t row, Version<V, R>& version) const override {
    RANGELINE_DETAIL_TRY(codec_->value->read(columns, row, version.value));
    RANGELINE_DETAIL_TRY(readRange(columns[width_].bytes(0), version.validFrom));
    const std::string_view to = columns[width_ + 1].bytes(0);
    version.validTo.reset();
    return to.empty() ? absl::OkStatus() : readRange(to, version.validTo.emplace());
  }

 private:
  static absl::Status readRange(std::string_view bytes, R& range) {
    ByteReader in(bytes);
    RANGELINE_DETAIL_TRY(readKey(in, range));
    return in.ok() ? absl::OkStatus() : damaged("a stored range value");
  }

  std::shared_ptr<const RecordCodec<K, V>> codec_;
  std::size_t width_;
};

template <class R, class K, class V>
Cursor<K, Version<V, R>> cursorOfVersions(absl::StatusOr<RowStream> rows,
                                          const std::shared_ptr<const RecordCodec<K, V>>& ofRows) {
  auto codec = std::make_shared<RecordCodec<K, Version<V, R>>>();
  codec->key = ofRows->key;
  codec->value = std::make_unique<VersionFormat<K, V, R>>(ofRows);
  return Access::make<Cursor<K, Version<V, R>>>(
      rows.ok() ? *std::move(rows) : RowStream(rows.status()), std::move(codec));
}

/// See `Reader::versions`. `query` is over an index of `R`.
template <class R, class K, class V>
Cursor<K, Version<V, R>> openVersions(const TypedReads<K, V>& reads,
                                      const RangeQuery<K, V>& query) {
  const auto openRows = [&]() -> absl::StatusOr<RowStream> {
    const QueryParts<K, V>& parts = partsOfQuery(query);
    Scan scan;
    RANGELINE_DETAIL_TRY(parts.encode(reads.table->info().name, *reads.codec->key, scan));
    RANGELINE_DETAIL_ASSIGN(auto filter, makeFilter(reads.codec, parts));
    if (filter) filter = std::make_unique<VersionFilter>(std::move(filter));
    const PositionBound* bound = scan.bound.get();
    std::shared_ptr<const TableReader> moment = reads.at(bound).table;
    return RowStream(VersionSource::open(std::move(moment), std::move(scan)), std::move(filter));
  };
  return cursorOfVersions<R>(openRows(), reads.codec);
}

}  // namespace rangeline::detail
