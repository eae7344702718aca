#pragma once

#include <absl/status/status.h>
#include <absl/strings/escaping.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <string>
#include <string_view>

#include "rangeline/base/log.hpp"
#include "rangeline/executor/detail/metrics_recorder.hpp"
#include "rangeline/executor/detail/query_registry.hpp"

// The executor's log lines. Call these under no lock.

namespace rangeline::detail {

inline void logAbout(const LogHook& log, LogLevel level, const QueryState& query,
                     std::string_view event) {
  const QueryRequest& request = query.request;
  std::string message =
      fmt::format("{} {} on {} {}", nameOf(request.kind), query.id, quote(request.source), event);
  // A host's formatter or codec may have put anything there.
  if (!isOneLine(message)) message = absl::Utf8SafeCHexEscape(message);
  log({level, request.logCorr, message});
}

inline void logStart(const LogHook& log, const QueryState& query) {
  if (!log) return;
  logAbout(log, LogLevel::kInfo, query,
           fmt::format("started ({}): {}", nameOf(query.request.plan), query.request.text()));
}

inline void logRefusal(const LogHook& log, const QueryState& query, const absl::Status& why) {
  if (!log) return;
  logAbout(log, LogLevel::kWarning, query, fmt::format("not admitted: {}", messageOf(why)));
}

inline void logEnd(const LogHook& log, const QueryState& query, Ending ending,
                   absl::Duration latency, const absl::Status& error) {
  if (!log) return;
  logAbout(log, isFailure(ending) ? LogLevel::kWarning : LogLevel::kInfo, query,
           fmt::format("ended ({}) after {}, rows {}, bytes {}{}{}", nameOf(ending),
                       absl::FormatDuration(latency), query.rows.get(), query.bytes.get(),
                       error.ok() ? "" : ": ", messageOf(error)));
}

}  // namespace rangeline::detail
