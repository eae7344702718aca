#pragma once

#include <absl/status/status.h>
#include <absl/strings/ascii.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/base/detail/status.hpp"

namespace rangeline::detail {

inline bool isOneLine(std::string_view text) {
  return std::ranges::none_of(text, absl::ascii_iscntrl);
}

/// Checks a caller's logCorr, since it goes into log lines unescaped.
inline absl::Status checkLogCorr(std::string_view logCorr) {
  constexpr std::size_t kMostBytes = 200;
  if (logCorr.size() <= kMostBytes && isOneLine(logCorr)) return absl::OkStatus();
  return invalidArgument("the logCorr {} is not one line of at most {} bytes", quote(logCorr),
                         kMostBytes);
}

/// Makes a logCorr for a request that has none. Portions carry it to other processes, so `identity`
/// should be random.
inline std::string makeLogCorr(std::uint64_t identity, std::uint64_t number) {
  return fmt::format(FMT_COMPILE("{:016x}-{}"), identity, number);
}

}  // namespace rangeline::detail
