#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "rangeline/base/detail/status.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::Status annotate(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), fmt::format("{}: {}", context, messageOf(status))};
}

std::string quote(std::string_view text) {
  constexpr std::size_t kShownBytes = 200;
  return fmt::format("\"{}{}\"", absl::Utf8SafeCHexEscape(toAbsl(text.substr(0, kShownBytes))),
                     text.size() > kShownBytes ? "..." : "");
}

std::string quoteChoices(std::span<const std::string> names) {
  constexpr std::size_t kShown = 20;
  std::string text;
  for (const std::string& name : names.first(std::min(names.size(), kShown)))
    text += (text.empty() ? "" : ", ") + quote(name);
  return names.empty() ? "none" : names.size() > kShown ? text + " and more" : text;
}

absl::Status damaged(std::string_view what) {
  return dataLoss("{} is damaged; restore the store from a backup or rebuild it", what);
}

void throwIfError(const absl::Status& status) {
  if (!status.ok()) static_cast<void>(absl::StatusOr<int>(status).value());
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
