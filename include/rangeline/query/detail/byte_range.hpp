#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/base/limits.hpp"
#include "rangeline/query/bound.hpp"

namespace rangeline::detail {

/// Makes `bytes` the least string that is above all its extensions. False if there is none.
inline bool skipExtensions(std::string& bytes) {
  while (!bytes.empty() && bytes.back() == '\xff') bytes.pop_back();
  if (bytes.empty()) return false;
  bytes.back() = static_cast<char>(static_cast<unsigned char>(bytes.back()) + 1);
  return true;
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

  friend bool operator==(const ByteRange&, const ByteRange&) = default;
};

/// Drops the trailing zeros of an edge, which move it past no value. Edges with no value between
/// are then equal, so that a span up to 255 meets one from 256.
inline std::string canonicalEdge(std::string edge) {
  edge.erase(edge.find_last_not_of('\0') + 1);
  return edge;
}

inline absl::Status checkKeySize(std::size_t bytes) {
  if (bytes <= kMaxKeyBytes) [[likely]]
    return absl::OkStatus();
  return invalidArgument("it takes {} bytes encoded, and the limit is {}", bytes, kMaxKeyBytes);
}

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
  std::string bytes;
  absl::Status status = encode(limit->value, bytes, limit->parts);
  if (status.ok()) status = checkKeySize(bytes.size());
  if (!status.ok()) return annotate(status, end == End::kLower ? "lower bound" : "upper bound");

  const bool excluded = excludesLimit(bound, end);
  if (end == End::kLower) {
    excluded ? range.startAfter(std::move(bytes)) : range.startAt(std::move(bytes));
  } else {
    excluded ? range.endBefore(std::move(bytes)) : range.endAt(std::move(bytes));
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
