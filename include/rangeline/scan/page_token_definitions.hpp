#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/scan/page_token.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

std::uint64_t pageOwner(std::string_view mirror, const QueryShape& shape) {
  std::string owner;
  appendSized(owner, mirror);
  appendSized(owner, shape.index ? shape.index->name : "");
  appendByte(owner, shape.order.bits());
  return checksum(owner);
}

std::string encodePageToken(std::uint64_t owner, const std::optional<Mark>& mark) {
  std::string payload;
  appendLittleEndian(payload, owner);
  if (mark) {
    appendSized(payload, mark->key);
    appendPlace(payload, mark->place);
  }
  return encodeToken(Envelope::kPage, payload);
}

QueryShape reversed(QueryShape shape) {
  shape.order = shape.order.reversed();
  shape.order.descendingRange &= shape.index != nullptr;
  return shape;
}

void turnAround(Mark& mark, const Scan& scan) {
  std::uint64_t& sequence = mark.place.sequence;
  if (!scan.isHistory()) {
    sequence = sequence == 0 ? kLastSequence : 0;
  } else if (scan.order.descendingRange) {
    sequence = std::min(sequence, kLastSequence - 1) + 1;
  } else {
    sequence = std::max<std::uint64_t>(sequence, 1) - 1;
  }
}

absl::Status resumeFrom(std::string_view token, std::string_view mirror, Scan& scan) {
  constexpr std::string_view kWhat = "page token";
  RANGELINE_DETAIL_ASSIGN(const std::string payload, decodeToken(Envelope::kPage, token, kWhat));
  ByteReader in(payload);
  const std::uint64_t owner = in.littleEndian();
  const bool turns = owner != pageOwner(mirror, scan);
  if (turns && owner != pageOwner(mirror, reversed(scan))) {
    return invalidArgument(
        "the page token belongs to another mirror, index or order; start again without it");
  }
  if (in.finished()) {
    if (turns) scan.keyList.emplace();
    return absl::OkStatus();
  }
  const std::string_view key = in.sized();
  const std::optional<PlaceView> place = readPlace(in.rest());
  if (!place) return badToken(kWhat);
  scan.after = {std::string(key), *place};
  if (turns) turnAround(*scan.after, scan);
  return absl::OkStatus();
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
