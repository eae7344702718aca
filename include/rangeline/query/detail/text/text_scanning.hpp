#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "rangeline/base/detail/status.hpp"

// The steps that the readers of numbers, times and durations share.

namespace rangeline::detail {

inline constexpr std::string_view kDigits = "0123456789";

inline std::string_view trimmed(std::string_view text) {
  const absl::string_view rest = absl::StripAsciiWhitespace(toAbsl(text));
  return {rest.data(), rest.size()};
}

/// Replaces the no-break spaces and the minus sign that text copied from a page often holds.
inline std::string withAsciiSigns(std::string_view text) {
  return absl::StrReplaceAll(toAbsl(text),
                             {{"\xc2\xa0", " "}, {"\xe2\x80\xaf", " "}, {"\xe2\x88\x92", "-"}});
}

/// Takes `shape` off the front of `text` if it is there. In a shape, `9` stands for any digit.
inline bool takeShape(std::string_view& text, std::string_view shape) {
  const auto matches = [](char wanted, char given) {
    return wanted == '9' ? given >= '0' && given <= '9' : given == wanted;
  };
  if (text.size() < shape.size()) return false;
  if (!std::equal(shape.begin(), shape.end(), text.begin(), matches)) return false;
  text.remove_prefix(shape.size());
  return true;
}

inline bool startsWithShape(std::string_view text, std::string_view shape) {
  return takeShape(text, shape);
}

/// Takes the leading run of `characters` off `text`, and returns it.
inline std::string_view takeRun(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

/// Takes a leading plus or minus off `text`, and returns whether it was a minus.
inline bool takeSign(std::string_view& text) {
  return !takeShape(text, "+") && takeShape(text, "-");
}

}  // namespace rangeline::detail
