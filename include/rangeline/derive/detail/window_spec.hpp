#pragma once

#include <cstdint>
#include <optional>
#include "rangeline/query/detail/buckets/buckets.hpp"

namespace rangeline::detail {

/// What a `Windows` holds.
struct WindowSpec {
  enum class Kind : std::uint8_t { kTumbling, kHopping, kSessions };

  Kind kind = Kind::kTumbling;
  BucketSpec starts = {};  ///< a window starts with each of these buckets, unless it is a session
  Quantity length = {};    ///< the size of a hopping window, or the gap of a session
  std::optional<Quantity> grace = {};
  bool isWhenClosed = false;
};

/// `WindowSpec` in the units of an index; see `BucketRule::width`.
struct WindowRule {
  WindowSpec::Kind kind = WindowSpec::Kind::kTumbling;
  BucketRule starts = {};
  std::uint64_t length = 0;
  std::optional<std::uint64_t> grace = {};
  bool isWhenClosed = false;
  std::uint64_t leap = 0;  ///< a row that is further ahead of its clock does not move that

  bool isOfSessions() const { return kind == WindowSpec::Kind::kSessions; }
};

}  // namespace rangeline::detail
