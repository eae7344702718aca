#pragma once

#include <absl/status/statusor.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/query/position.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

std::optional<std::int64_t> Position::offset(std::string_view topic, std::int32_t partition) const {
  return progress_.offsets.find(topic, partition);
}

std::uint64_t Position::writes() const {
  std::uint64_t total = 0;
  for (const auto& [mirror, count] : progress_.writes) total += count;
  return total;
}

Position Position::withOffset(std::string topic, std::int32_t partition,
                              std::int64_t offset) const {
  Position raised = *this;
  raised.progress_.offsets.advance(Origin{std::move(topic), partition, offset});
  return raised;
}

Position Position::mergedWith(const Position& other) const {
  Position merged = *this;
  merged.progress_.offsets.advance(other.progress_.offsets);
  for (const auto& [mirror, count] : other.progress_.writes) {
    std::uint64_t& held = merged.progress_.writes[mirror];
    held = std::max(held, count);
  }
  return merged;
}

std::string Position::token() const {
  std::string payload;
  progress_.appendTo(payload);
  return detail::encodeToken(detail::Envelope::kPosition, payload);
}

absl::StatusOr<Position> Position::fromToken(detail::OptionalText token) {
  constexpr std::string_view kWhat = "position token";
  const std::string_view text = detail::trimmed(token.text);
  if (text.empty()) return Position();
  RANGELINE_DETAIL_ASSIGN(const std::string payload,
                          detail::decodeToken(detail::Envelope::kPosition, text, kWhat));
  detail::ByteReader in(payload);
  Position position(detail::Progress::read(in));
  if (!in.finished()) return detail::badToken(kWhat);
  return position;
}

std::string detail::describe(const Position& position) {
  std::string text = "{";
  for (const Origin& origin : position.offsets())
    text += fmt::format("{}/{}: {}, ", quote(origin.topic), origin.partition, origin.offset);
  return text + fmt::format("{} writes}}", position.writes());
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline
