#pragma once

// Stored text may hold any bytes. These make it safe for a terminal, JSON and CSV.

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <rangeline/base/detail/status.hpp>
#include <rangeline/base/detail/utf8.hpp>
#include <string>
#include <string_view>

namespace shell {

/// The code point that stands for a byte which is not UTF-8, as in Python's `surrogateescape`.
inline constexpr std::uint32_t kStrayByte = 0xdc00;

/// Removes the first character of `text`, and returns its code point.
inline std::uint32_t takeCharacter(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto [point, bytes] = rangeline::detail::firstCharacter(text);
  text.remove_prefix(bytes == 0 ? 1 : bytes);
  return bytes == 0 ? kStrayByte + lead : point;
}

/// Whether a terminal would act on it: a control code, a change of direction, or a stray byte.
inline bool isUnsafe(std::uint32_t point) {
  return rangeline::detail::isControlCode(point) || (point >= 0x2028 && point <= 0x202e) ||
         (point >= 0x2066 && point <= 0x2069) || (point & ~0xffU) == kStrayByte;
}

/// Appends `text`, with JSON's escapes for the unsafe characters and for those in `also`.
inline void appendEscaped(std::string& out, std::string_view text, std::string_view also = {}) {
  while (!text.empty()) {
    const char* const start = text.data();
    const std::uint32_t point = takeCharacter(text);
    if (point == '\n' || point == '\t') {
      out += point == '\n' ? "\\n" : "\\t";
    } else if (isUnsafe(point)) {
      out += fmt::format("\\u{:04x}", point);
    } else {
      if (also.find(*start) != std::string_view::npos) out += '\\';
      out.append(start, text.data());
    }
  }
}

inline std::string printable(std::string_view text) {
  std::string out;
  appendEscaped(out, text);
  return out;
}

inline std::string jsonString(std::string_view text) {
  std::string out = "\"";
  appendEscaped(out, text, "\"\\");
  return out += '"';
}

inline std::string csvString(std::string_view text) {
  return '"' + absl::StrReplaceAll(rangeline::detail::toAbsl(text), {{"\"", "\"\""}}) + '"';
}

/// Whether a spreadsheet would run it.
inline bool isFormula(std::string_view text) {
  const absl::string_view rest = absl::StripLeadingAsciiWhitespace(rangeline::detail::toAbsl(text));
  double number = 0;
  return rest.size() > 1 && rest.find_first_of("=+-@") == 0 && !absl::SimpleAtod(rest, &number);
}

/// The columns that it takes in a terminal, as fmt counts them when it pads.
inline std::size_t widthOf(std::string_view text) {
  return 2 * text.size() - fmt::formatted_size("{:<{}}", text, text.size());
}

}  // namespace shell
