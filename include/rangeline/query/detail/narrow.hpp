#pragma once

#include <optional>
#include <string>
#include <utility>

#include "rangeline/query/bound.hpp"
#include "rangeline/scan/byte_range.hpp"

// Typed bounds as ranges of bytes.

namespace rangeline::detail {

/// Whether the `T` that a bounded `bound` holds lies outside it.
template <class T>
bool excludesLimit(const Bound<T>& bound, End end) {
  const int side = Access::internals(bound)->side;
  return side == 0 ? bound.isExclusive() : (side > 0) == (end == End::kLower);
}

/// Narrows `range` to the inside of `bound`. `encode` is called as `appendKey` is.
template <class T, class Encode>
absl::Status narrowEnd(ByteRange& range, End end, const Bound<T>& bound, const Encode& encode) {
  const std::optional<Fit<T>>& limit = Access::internals(bound);
  if (!limit) return absl::OkStatus();
  std::string other;
  std::string& bytes = range.roomFor(end, other);
  absl::Status status = encode(limit->value, bytes, limit->parts);
  if (limit->openBytes > 0 && status.ok()) [[unlikely]] {
    // A host's codec has no prefixes, and says so here.
    std::string none;
    status = encode(limit->value, none, 0);
    if (status.ok()) bytes.resize(bytes.size() - limit->openBytes);
  }
  return range.narrowTo(end, excludesLimit(bound, end), bytes, std::move(status));
}

template <class T, class Encode>
absl::Status narrow(ByteRange& range, const Bound<T>& lower, const Bound<T>& upper,
                    const Encode& encode) {
  RANGELINE_DETAIL_TRY(narrowEnd(range, End::kLower, lower, encode));
  return narrowEnd(range, End::kUpper, upper, encode);
}

}  // namespace rangeline::detail
