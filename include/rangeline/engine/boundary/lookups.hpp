#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// Gets of one moment of a mirror, a few keys at a time, so that their waits for memory overlap.
/// Not thread-safe.
class Lookups {
 public:
  static constexpr std::size_t kMostKeys = 16;

  virtual ~Lookups() = default;

  /// Starts to look for some encoded keys, in place of the last ones. It skips empty keys.
  virtual void start(std::span<const std::string> keys) = 0;

  /// As `TableReader::get`, for a `key` that was the `n`th of those and is not empty.
  virtual absl::Status get(std::size_t n, std::string_view key,
                           absl::FunctionRef<absl::Status(const Run&)> read) = 0;
};

}  // namespace rangeline::detail
