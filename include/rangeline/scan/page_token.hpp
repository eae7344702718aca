#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rangeline/scan/scan.hpp"
#include "rangeline/scan/token.hpp"

namespace rangeline::detail {

/// A hash of the mirror, index and order that a page token belongs to.
inline std::uint64_t pageOwner(std::string_view mirror, const QueryShape& shape) {
  std::string owner;
  appendSized(owner, mirror);
  appendSized(owner, shape.index ? shape.index->name : "");
  appendByte(owner, shape.order.bits());
  return checksum(owner);
}

/// The token that resumes after `mark`, or at the beginning if there is no mark.
inline std::string encodePageToken(std::uint64_t owner, const std::optional<Mark>& mark) {
  std::string payload;
  appendLittleEndian(payload, owner);
  if (mark) {
    appendSized(payload, mark->key);
    appendPlace(payload, mark->place);
  }
  return encodeToken(Envelope::kPage, payload);
}

inline absl::StatusOr<std::optional<Mark>> decodePageToken(std::uint64_t owner,
                                                           std::string_view token) {
  constexpr std::string_view kWhat = "page token";
  RANGELINE_DETAIL_ASSIGN(const std::string payload, decodeToken(Envelope::kPage, token, kWhat));
  ByteReader in(payload);
  if (in.littleEndian() != owner) {
    return invalidArgument(
        "the page token belongs to another mirror, index or order; start again without it");
  }
  if (in.finished()) return std::optional<Mark>();
  const std::string_view key = in.sized();
  const std::optional<PlaceView> place = readPlace(in.rest());
  if (!place) return badToken(kWhat);
  return std::optional<Mark>({std::string(key), *place});
}

}  // namespace rangeline::detail
