#pragma once

#include <functional>
#include <string_view>

namespace rangeline {

/// How much a log line matters.
enum class LogLevel {
  kInfo,     ///< the ordinary course of a request
  kWarning,  ///< a refusal, a retry or a failure
};

/// What a `LogHook` is given. Its texts last for the call, and each is one line, with users' text
/// quoted and escaped.
struct LogLine {
  LogLevel level = LogLevel::kInfo;  ///< how much it matters
  std::string_view logCorr;          ///< the correlation id, the same on every line of one request
  std::string_view message;          ///< what happened
};

/// Where the library's log lines go; it writes none itself. Called on any thread, under no lock. It
/// must not throw.
using LogHook = std::function<void(const LogLine&)>;

}  // namespace rangeline
