#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>

#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/engine/format/schema.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// The retention of the range index in `part`.
[[gnu::cold]] inline absl::StatusOr<Retention> readRetention(const StoreSnapshot& stored,
                                                             const Schema& schema,
                                                             std::uint64_t part) {
  RANGELINE_DETAIL_ASSIGN(const auto cutoff, stored.get(schema.cutoffKey(part)));
  Retention retention{cutoff.value_or("")};
  RANGELINE_DETAIL_ASSIGN(const auto rest, stored.get(schema.retentionKey(part)));
  if (rest) RANGELINE_DETAIL_TRY(retention.decodeRest(*rest));
  return retention;
}

inline StoreBatch writesOf(const Retention& retention, const Schema& schema, std::uint64_t part) {
  return {{schema.cutoffKey(part), retention.cutoff},
          {schema.retentionKey(part), retention.encodeRest()}};
}

/// An edge above all the rows that have left the range index in `part` as their keys expired.
inline absl::StatusOr<std::string> readExpired(const StoreSnapshot& stored, const Schema& schema,
                                               std::uint64_t part) {
  RANGELINE_DETAIL_ASSIGN(const auto edge, stored.get(schema.expiredKey(part)));
  return edge.value_or("");
}

}  // namespace rangeline::detail
