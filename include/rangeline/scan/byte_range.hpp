#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/base/limits.hpp"

namespace rangeline::detail {

/// Makes `bytes` the least string that is above all its extensions. False if there is none.
inline bool skipExtensions(std::string& bytes) {
  while (!bytes.empty() && bytes.back() == '\xff') bytes.pop_back();
  if (bytes.empty()) return false;
  bytes.back() = static_cast<char>(static_cast<unsigned char>(bytes.back()) + 1);
  return true;
}

enum class End : bool { kLower, kUpper };

inline absl::Status checkKeySize(std::size_t bytes) {
  if (bytes <= kMaxKeyBytes) [[likely]]
    return absl::OkStatus();
  return invalidArgument("it takes {} bytes encoded, and the limit is {}", bytes, kMaxKeyBytes);
}

/// The encoded values in [`from`, `to`).
struct ByteRange {
  std::string from;
  std::optional<std::string> to;

  bool isEverything() const { return from.empty() && !to; }
  bool isEmpty() const { return to && from >= *to; }
  bool contains(std::string_view bytes) const { return bytes >= from && (!to || bytes < *to); }

  void startAt(std::string bytes) {
    if (bytes > from) from = std::move(bytes);
  }
  void endBefore(std::string bytes) {
    if (!to || bytes < *to) to = std::move(bytes);
  }
  /// Narrows the range to what lies after `bytes` and all its extensions.
  void startAfter(std::string bytes) {
    skipExtensions(bytes) ? startAt(std::move(bytes)) : endBefore("");
  }
  /// Narrows the range to end with the last extension of `bytes`.
  void endAt(std::string bytes) {
    if (skipExtensions(bytes)) endBefore(std::move(bytes));
  }

  /// Where to encode a limit for `narrowTo`. Most ends are still open, and are then written in
  /// place.
  std::string& roomFor(End end, std::string& other) {
    if (end == End::kLower) return from.empty() ? from : other;
    return to ? other : to.emplace();
  }

  /// Narrows one end to the limit in `bytes`, unless its `encoding` has failed.
  RANGELINE_DETAIL_LINKAGE absl::Status narrowTo(End end, bool excludesLimit, std::string& bytes,
                                                 absl::Status encoding);

  friend bool operator==(const ByteRange&, const ByteRange&) = default;
};

/// Drops the trailing zeros of an edge, which move it past no value. Edges with no value between
/// are then equal, so that a span up to 255 meets one from 256.
inline std::string canonicalEdge(std::string edge) {
  edge.erase(edge.find_last_not_of('\0') + 1);
  return edge;
}

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/scan/byte_range_definitions.hpp"
#endif
