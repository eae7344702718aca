#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/gateway/detail/protocol/wire.hpp"
#include "rangeline/query/detail/buckets/bucket_rule.hpp"
#include "rangeline/query/detail/query_parts.hpp"

// The bytes of a task.

namespace rangeline::detail {

/// The name by which the time zone of a task's buckets travels, or empty.
inline std::string zoneOf(const Task& task) {
  const std::optional<BucketRule>& rule = task.totals.grouping.buckets;
  return rule && rule->calendar != Calendar::kNone ? rule->zone.name() : "";
}

inline std::string encodeTask(const Task& task) {
  return encodeMessage(Envelope::kTask, task, zoneOf(task));
}

/// Whether a task that was read is one that a gateway could have written.
inline bool isCoherent(const Task& task) {
  const Scan& scan = task.scan;
  const TotalsPlan& plan = task.totals;
  const auto isNumeric = [](const NumericInput& input) { return input.kind <= ColumnKind::kReal; };
  const auto isKnown = [&](const Total& total) {
    return total.kind <= Total::Kind::kQuantile &&
           std::max(total.input, total.weight) < plan.inputs.size();
  };
  return task.kind <= Task::Kind::kChanges && task.start.kind <= StartPoint::Kind::kCurrentRows &&
         scan.reading <= Reading::kVersions && checkShape(scan).ok() &&
         (!scan.index || scan.isHistory() ||
          (scan.index->kind == IndexKind::kSecondary && scan.order.byRange)) &&
         (!scan.keyList || std::adjacent_find(scan.keyList->begin(), scan.keyList->end(),
                                              std::greater_equal<>()) == scan.keyList->end()) &&
         (!task.afterIdentity || scan.after) && (!task.sought || scan.isHistory()) &&
         std::ranges::all_of(plan.inputs, isNumeric) && std::ranges::all_of(plan.totals, isKnown) &&
         (!plan.grouping.buckets || isSound(*plan.grouping.buckets));
}

/// The time zone of a name from another process. A path, or a name that stands for a machine's own
/// setting, names no zone that both are sure to share.
inline absl::StatusOr<absl::TimeZone> loadZone(const std::string& name) {
  const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
  const bool isLocal = name.starts_with('/') || has("..") || has("localtime") ||
                       has("posixrules") || (has(":") && !name.starts_with("Fixed/UTC"));
  absl::TimeZone zone;
  if (!isLocal && absl::LoadTimeZone(name, &zone)) return zone;
  return failedPrecondition(
      "this replica has no time zone {}; load the zone by a name such as Europe/London, and "
      "install its rules beside each replica",
      quote(name));
}

inline absl::StatusOr<Task> decodeTask(std::string_view bytes) {
  if (!bytes.empty() && bytes.front() != static_cast<char>(Envelope::kTask) &&
      unwrap(static_cast<Envelope>(bytes.front()), bytes).ok()) {
    return failedPrecondition(
        "the gateway speaks another protocol than this replica; give both the same release");
  }
  Task task;
  std::string zone;
  if (!decodeMessage(Envelope::kTask, bytes, task, zone)) return badMessage("request");
  if (auto& rule = task.totals.grouping.buckets; rule && rule->calendar != Calendar::kNone) {
    RANGELINE_DETAIL_ASSIGN(rule->zone, loadZone(zone));
  }
  if (!isCoherent(task)) return badMessage("request");
  return task;
}

}  // namespace rangeline::detail
