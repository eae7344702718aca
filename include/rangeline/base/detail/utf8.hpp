#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"

namespace rangeline::detail {

inline bool isAscii(std::string_view text) {
  std::uint64_t bits = 0;
  for (; text.size() > kWordBytes; text.remove_prefix(kWordBytes)) bits |= loadWord(text.data());
  return ((bits | leadingWord(text)) & 0x8080'8080'8080'8080) == 0;
}

struct Character {
  std::uint32_t point = 0;
  std::size_t bytes =
      0;  ///< 0 if it is not well-formed: an overlong form, a surrogate or past U+10FFFF
};

/// The first character of `text`, which is not empty.
inline Character firstCharacter(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  const std::size_t bytes = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < bytes) return {};
  std::uint32_t point = lead & (0x7fU >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if ((byte & 0xc0) != 0x80) return {};
    point = point << 6 | (byte & 0x3fU);
  }
  const std::uint32_t least = bytes == 4 ? 0x1'0000 : bytes == 3 ? 0x800 : 0x80;
  if (point < least || point > 0x10'ffff || (point >= 0xd800 && point <= 0xdfff)) return {};
  return {point, bytes};
}

inline bool isControlCode(std::uint32_t point) {
  return point < 0x20 || (point >= 0x7f && point < 0xa0);
}

inline bool isUtf8(std::string_view text) {
  if (isAscii(text)) return true;
  for (std::size_t bytes = 0; !text.empty(); text.remove_prefix(bytes)) {
    bytes = firstCharacter(text).bytes;
    if (bytes == 0) return false;
  }
  return true;
}

}  // namespace rangeline::detail
