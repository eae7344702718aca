#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace rangeline::detail {

/// The length of the printable UTF-8 character that `text` starts with, or 0 if there is none.
inline std::size_t printableLength(std::string_view text) {
  const auto byte = [&](std::size_t at) -> unsigned {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U;
  };
  const unsigned lead = byte(0);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7f ? 1 : 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  unsigned code = lead & (0x7fU >> length);
  for (std::size_t at = 1; at < length; ++at) {
    if ((byte(at) & 0xc0U) != 0x80) return 0;
    code = code << 6 | (byte(at) & 0x3fU);
  }
  const unsigned least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x1'0000;
  const bool isSurrogate = code >= 0xd800 && code <= 0xdfff;
  const bool isValid = lead >= 0xc0 && lead < 0xf8 && code >= least && code <= 0x10'ffff;
  return isValid && !isSurrogate ? length : 0;
}

/// Writes metrics in Prometheus's text format, a family at a time.
class PrometheusText {
 public:
  /// `prefix` starts every name, and must outlive it.
  explicit PrometheusText(std::string_view prefix) : prefix_(prefix) {}

  /// `name="value"`. The format takes only UTF-8, so any other byte of the value, and a control
  /// character, becomes the text `\xNN`.
  static std::string label(std::string_view name, std::string_view value) {
    std::string text = fmt::format("{}=\"", name);
    while (!value.empty()) {
      const std::size_t length = printableLength(value);
      if (length == 0) {
        text += fmt::format("\\\\x{:02x}", static_cast<unsigned char>(value[0]));
      } else {
        if (value[0] == '\\' || value[0] == '"') text += '\\';
        text += value.substr(0, length);
      }
      value.remove_prefix(length == 0 ? 1 : length);
    }
    return text + '"';
  }

  /// Starts a family. All its samples must follow before the next one.
  void family(std::string_view name, std::string_view type, std::string_view help) {
    text_ += fmt::format("# HELP {0}{1} {2}\n# TYPE {0}{1} {3}\n", prefix_, name, help, type);
  }

  template <class Value>
  void sample(std::string_view name, std::string_view labels, const Value& value) {
    text_ += fmt::format("{}{}{{{}}} {}\n", prefix_, name, labels, value);
  }

  std::string finish() && { return std::move(text_); }

 private:
  std::string_view prefix_;
  std::string text_;
};

}  // namespace rangeline::detail
