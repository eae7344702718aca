#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/gateway/detail/protocol/codes.hpp"
#include "rangeline/query/position.hpp"

namespace rangeline {

/// One portion of a request.
struct Portion {
  std::string purview;   ///< its purview, as text such as `region="eu" partition 3 [50, 100)`
  std::string servedBy;  ///< the last data access processor to answer for it, or empty

  friend bool operator==(const Portion&, const Portion&) = default;
};

/// What every answer of a gateway carries.
struct ResponseHeader {
  std::string logCorr;  ///< the correlation id, given or generated, on each of the request's logs
  /// kdb Insights' return and application codes: 0 and 0 on success; 58 and 20 with no data access
  /// processors yet; 5 and 23 for labels or time that nobody covers; 56 and 27 for a table, index
  /// or API that one of them lacks; 6 and its own code when host code failed; otherwise 10 and 10.
  int rc = 0;
  int ac = 0;              ///< the application code; see `rc`
  std::string ai;          ///< the error's message or, for a partial answer, what it lacks
  bool isPartial = false;  ///< whether `RequestOptions::allowPartial` let it leave something out
  /// The portions that the request was cut into, and who answered each.
  std::vector<Portion> portions;
  /// How often a portion that failed went on at another replica.
  std::uint64_t retries = 0;
  /// The time that the request took.
  absl::Duration elapsed;
  Position position;  ///< of all that was read, to pass to a later `withPositionBound`

  /// The header as versioned bytes, for the host's transport.
  RANGELINE_DETAIL_LINKAGE std::string encode() const;

  /// The header that `encode` wrote. `DataLoss` for damaged bytes.
  RANGELINE_DETAIL_LINKAGE static absl::StatusOr<ResponseHeader> decode(std::string_view bytes);

  friend bool operator==(const ResponseHeader&, const ResponseHeader&) = default;
};

/// A gateway's answer: the result or the error, and a header in either case.
template <class T>
struct [[nodiscard]] Response {
  ResponseHeader header;     ///< how the request went, also after an error
  absl::StatusOr<T> result;  ///< the answer, or the error
};

/// An error for a map or reduce function to return. The response then has `rc` 6 and this `ac`.
RANGELINE_DETAIL_LINKAGE absl::Status applicationError(int ac, std::string_view message);

}  // namespace rangeline

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/gateway/detail/response_definitions.hpp"
#endif
