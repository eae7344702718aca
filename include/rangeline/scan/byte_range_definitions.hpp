#pragma once

#include <absl/status/status.h>

#include <string>
#include <utility>

#include "rangeline/scan/byte_range.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::Status ByteRange::narrowTo(End end, bool excludesLimit, std::string& bytes,
                                 absl::Status encoding) {
  if (encoding.ok()) encoding = checkKeySize(bytes.size());
  if (!encoding.ok()) return annotate(encoding, end == End::kLower ? "lower bound" : "upper bound");
  const bool isInPlace = &bytes == &from || (to && &bytes == &*to);
  if (excludesLimit == (end == End::kLower) && !skipExtensions(bytes)) [[unlikely]] {
    // Nothing lies above the limit.
    if (end == End::kLower) endBefore("");
    if (end == End::kUpper && isInPlace) to.reset();
  } else if (!isInPlace) {
    end == End::kLower ? startAt(std::move(bytes)) : endBefore(std::move(bytes));
  }
  return absl::OkStatus();
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
