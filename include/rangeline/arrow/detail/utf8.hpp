#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"

namespace rangeline::detail::columnar {

inline bool isAscii(std::string_view text) {
  std::uint64_t bits = 0;
  for (; text.size() > kWordBytes; text.remove_prefix(kWordBytes)) bits |= loadWord(text.data());
  return ((bits | leadingWord(text)) & 0x8080'8080'8080'8080) == 0;
}

/// Whether `text` is well-formed UTF-8: no overlong form, surrogate or code point past U+10FFFF.
inline bool isUtf8(std::string_view text) {
  if (isAscii(text)) return true;
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    if (lead < 0x80) continue;
    const std::size_t following = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    if (lead < 0xc2 || lead > 0xf4 || text.size() - at < following) return false;
    std::uint32_t point = lead & (0x3fU >> following);
    for (const char byte : text.substr(at, following)) {
      if ((byte & 0xc0) != 0x80) return false;
      point = point << 6 | (byte & 0x3fU);
    }
    at += following;
    const std::uint32_t least = following == 3 ? 0x1'0000 : following == 2 ? 0x800 : 0x80;
    if (point < least || point > 0x10'ffff || (point >= 0xd800 && point <= 0xdfff)) return false;
  }
  return true;
}

}  // namespace rangeline::detail::columnar
