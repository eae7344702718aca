#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/format/schema.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// What a roll-over records, in both mirrors. The historical one has it from before its first row.
struct TierRecord {
  std::uint64_t realTime = 0;    ///< the real-time mirror's `Schema::instance`
  std::uint64_t historical = 0;  ///< the historical mirror's `Schema::instance`
  std::string index;
  std::string boundary;        ///< encoded, or empty
  std::uint64_t sequence = 0;  ///< the rows below the boundary up to this one are historical

  static std::string keyIn(const Schema& schema) {
    return schema.space(kCheckpointPart).storeKey("tier");
  }

  static absl::StatusOr<std::optional<TierRecord>> read(const StoreSnapshot& stored,
                                                        const Schema& schema) {
    RANGELINE_DETAIL_ASSIGN(const auto bytes, stored.get(keyIn(schema)));
    if (!bytes) return std::optional<TierRecord>();
    ByteReader in(*bytes);
    TierRecord record{in.varint(), in.varint(), std::string(in.sized()), std::string(in.sized()),
                      in.varint()};
    if (!in.finished()) return damaged("the record of a roll-over");
    return std::optional(std::move(record));
  }

  static absl::StatusOr<bool> isHistorical(const StoreSnapshot& stored, const Schema& schema) {
    RANGELINE_DETAIL_ASSIGN(const auto record, read(stored, schema));
    return record && record->historical == schema.instance;
  }

  StoreBatch batchFor(const Schema& schema) const {
    std::string bytes;
    appendVarint(bytes, realTime);
    appendVarint(bytes, historical);
    appendSized(bytes, index);
    appendSized(bytes, boundary);
    appendVarint(bytes, sequence);
    return {{keyIn(schema), std::move(bytes)}};
  }

  absl::Status write(Store& store, const Schema& schema) const {
    return store.write(batchFor(schema));
  }
};

}  // namespace rangeline::detail
