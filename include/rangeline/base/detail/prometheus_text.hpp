#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/utf8.hpp"

namespace rangeline::detail {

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
      const Character first = firstCharacter(value);
      const std::size_t length = isControlCode(first.point) ? 0 : first.bytes;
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
