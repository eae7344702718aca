#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace rangeline {

/// How far a long task has got.
struct ProgressReport {
  std::string_view subject;  ///< the name of what is being worked on; it lasts for the call
  std::uint64_t done = 0;    ///< how much is done so far, in the task's own unit
  std::uint64_t total = 0;   ///< how much there is in all, in that unit
};

/// Receives the progress of a long task. It is called on the working thread after each step, and
/// last with `done == total`.
using ProgressCallback = std::function<void(const ProgressReport&)>;

}  // namespace rangeline
