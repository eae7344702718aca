#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/query/detail/given_range.hpp"

// Purviews and portions are ranges of encoded range values.

namespace rangeline::detail {

inline ByteRange canonicalSpan(ByteRange span) {
  span.from = canonicalEdge(std::move(span.from));
  if (span.to) span.to = canonicalEdge(*std::move(span.to));
  return span;
}

inline bool encloses(const ByteRange& outer, const ByteRange& inner) {
  return outer.from <= inner.from && (!outer.to || (inner.to && *inner.to <= *outer.to));
}

/// What `ReplicaStatus::tierBoundary` holds.
inline std::string encodeTierBoundary(std::string_view index, std::string_view boundary) {
  std::string bytes;
  appendSized(bytes, index);
  return bytes.append(boundary);
}

/// The edge at which an encoded tier boundary cuts `index`. An empty edge cuts nothing.
inline std::string tierEdgeIn(std::string_view index, std::string_view tierBoundary) {
  ByteReader in(tierBoundary);
  return in.sized() == index ? canonicalEdge(std::string(in.rest())) : "";
}

/// A span as text, such as `[50, 100)`.
inline std::string showSpan(const ByteRange& span, ShowEdge showOne) {
  return fmt::format("[{}, {})", span.from.empty() ? "null" : showOne(span.from),
                     span.to ? showOne(*span.to) : "null");
}

}  // namespace rangeline::detail
