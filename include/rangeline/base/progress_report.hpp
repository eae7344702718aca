#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace rangeline {

/// How far a long task has got.
struct ProgressReport {
  std::string_view subject;  ///< the name of what is being worked on; it lasts for the call
  std::uint64_t done = 0;
  std::uint64_t total = 0;
};

/// Receives the progress of a long task. It is called on the working thread after each step, and
/// last with `done == total`.
using ProgressCallback = std::function<void(const ProgressReport&)>;

}  // namespace rangeline
