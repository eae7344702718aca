#pragma once

#include <optional>
#include <string>
#include <utility>

#include "rangeline/query/bound.hpp"
#include "rangeline/scan/byte_range.hpp"

// Typed bounds as ranges of bytes.

namespace rangeline::detail {

enum class End : bool { kLower, kUpper };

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
  // Most ends are still open, and their bytes are then written in place.
  const bool isOpen = end == End::kLower ? range.from.empty() : !range.to;
  std::string other;
  std::string& bytes = !isOpen ? other : end == End::kLower ? range.from : range.to.emplace();
  absl::Status status = encode(limit->value, bytes, limit->parts);
  if (limit->openBytes > 0 && status.ok()) [[unlikely]] {
    // A host's codec has no prefixes, and says so here.
    std::string none;
    status = encode(limit->value, none, 0);
    if (status.ok()) bytes.resize(bytes.size() - limit->openBytes);
  }
  if (status.ok()) status = checkKeySize(bytes.size());
  if (!status.ok()) return annotate(status, end == End::kLower ? "lower bound" : "upper bound");

  const bool passesLimit = excludesLimit(bound, end) == (end == End::kLower);
  if (passesLimit && !skipExtensions(bytes)) [[unlikely]] {
    // Nothing lies above the limit.
    if (end == End::kLower) range.endBefore("");
    if (end == End::kUpper && isOpen) range.to.reset();
  } else if (!isOpen) {
    end == End::kLower ? range.startAt(std::move(other)) : range.endBefore(std::move(other));
  }
  return absl::OkStatus();
}

template <class T, class Encode>
absl::Status narrow(ByteRange& range, const Bound<T>& lower, const Bound<T>& upper,
                    const Encode& encode) {
  RANGELINE_DETAIL_TRY(narrowEnd(range, End::kLower, lower, encode));
  return narrowEnd(range, End::kUpper, upper, encode);
}

}  // namespace rangeline::detail
