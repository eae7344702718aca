#pragma once

#include <absl/time/time.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/stream/change.hpp"

namespace rangeline {

/// What a query reads, as the executor classifies it.
enum class QueryKind {
  kTablePull,      ///< the present state
  kStreamPull,     ///< the changelog, up to its end at the moment of opening
  kScalablePush,   ///< live changes, from the fan-out that all subscribers share
  kTransientPush,  ///< changes without end, from a changelog reader of its own
};

/// Every `QueryKind`, in order.
inline constexpr std::array kQueryKinds{QueryKind::kTablePull, QueryKind::kStreamPull,
                                        QueryKind::kScalablePush, QueryKind::kTransientPush};

/// How much of the table a query selects. A filter or a limit does not change it.
enum class QueryPlan {
  kKeyLookup,  ///< keys that it names
  kRangeScan,  ///< a bound or prefix on the key or, with `by`, a bound on that index
  kTableScan,  ///< every key, or the whole of a secondary index
};

/// A query that has been admitted and has not ended.
struct RunningQuery {
  std::uint64_t id = 0;                    ///< never used twice by one executor
  QueryKind kind = QueryKind::kTablePull;  ///< how the executor classified it
  QueryPlan plan = QueryPlan::kKeyLookup;  ///< how it finds its keys
  std::string source;                      ///< the name of the mirror or gateway
  std::string text;                        ///< the query, as it prints
  std::string logCorr;                     ///< its correlation id in the log
  absl::Duration age;                      ///< the time since it was admitted
  std::uint64_t rows = 0;                  ///< delivered so far
  std::uint64_t bytes = 0;                 ///< the size of those rows' encoded keys and values
};

/// The kind's name in logs and metrics.
inline std::string_view nameOf(QueryKind kind) {
  constexpr std::array kNames{"table_pull", "stream_pull", "scalable_push", "transient_push"};
  return kNames[static_cast<std::size_t>(kind)];
}

/// The plan's name in logs.
inline std::string_view nameOf(QueryPlan plan) {
  constexpr std::array kNames{"key_lookup", "range_scan", "table_scan"};
  return kNames[static_cast<std::size_t>(plan)];
}

/// The ending's name in logs.
inline std::string_view nameOf(Ending ending) {
  constexpr std::array kNames{"complete", "limit", "cancelled", "overflow", "error"};
  return kNames[static_cast<std::size_t>(ending)];
}

}  // namespace rangeline
