#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "rangeline/gateway/detail/protocol/wire.hpp"
#include "rangeline/query/detail/bucket_rule.hpp"
#include "rangeline/query/detail/query_parts.hpp"

// The bytes of a task. One that release 1.0.0 could have asked is written as it writes it, so that
// its replicas serve it. Any other has an envelope that they refuse as a newer release's.

namespace rangeline::detail {

/// What a `kTask` says of totals: one summary, by key or by even buckets from zero.
struct PlainTotals {
  struct Buckets {
    RangeScale::Form form = {};
    std::uint64_t bytes = 0;
    std::uint64_t width = 0;

    static auto members(auto& self) { return std::tie(self.form, self.bytes, self.width); }
  };

  NumericInput input = {};
  bool byKey = false;
  std::optional<Buckets> buckets = {};

  static auto members(auto& self) { return std::tie(self.input, self.byKey, self.buckets); }
};

/// What a `kExtendedTask` adds.
struct TaskExtension {
  std::shared_ptr<const RowCondition> condition = {};
  std::vector<NumericInput> inputs = {};
  std::vector<Total> totals = {};
  // The rest of a `BucketRule`.
  std::uint64_t origin = 0;
  Calendar calendar = Calendar::kNone;
  std::string zone = {};
  std::int64_t tickNumerator = 1;
  std::int64_t tickDenominator = 1;
  bool keepsEmpty = false;

  static auto members(auto& self) {
    return std::tie(self.condition, self.inputs, self.totals, self.origin, self.calendar, self.zone,
                    self.tickNumerator, self.tickDenominator, self.keepsEmpty);
  }
};

/// The `Reading` that a gateway of release 1.0.0 means by a scan: only `asOf` has this shape.
inline unsigned impliedReading(const Scan& scan) {
  const bool isAsOf = scan.lastPerKey == 1 && scan.range.from.empty() && scan.range.to;
  return static_cast<unsigned>(isAsOf ? Reading::kMoment : Reading::kRange);
}

/// A task's last number. Of changes it is `needsPrevious`. Of rows it has `showsDeletes` in bit 0,
/// and above that how the `Reading` differs from the implied one. Release 1.0.0 ignores it there,
/// and has neither cutoffs nor timed deletes.
inline unsigned flagsOf(const Task& task) {
  if (task.kind == Task::Kind::kChanges) return task.needsPrevious ? 1 : 0;
  return (static_cast<unsigned>(task.scan.reading) ^ impliedReading(task.scan)) << 1 |
         (task.scan.showsDeletes ? 1 : 0);
}

inline void applyFlags(unsigned flags, Task& task) {
  (task.kind == Task::Kind::kChanges ? task.needsPrevious : task.scan.showsDeletes) =
      (flags & 1) != 0;
  task.scan.reading = static_cast<Reading>((flags >> 1 & 3) ^ impliedReading(task.scan));
}

/// The members of a `kTask`, in the order of their bytes.
auto plainMembers(auto& task, auto& totals, auto& flags) {
  return std::tie(task.kind, task.schemaHash, task.logCorr, task.timeout, task.capBytes, task.scan,
                  task.afterIdentity, task.sought, task.pageBytes, totals, task.api, task.arguments,
                  task.start.kind, task.start.token, flags);
}

inline bool needsExtension(const Task& task) {
  const TotalsPlan& plan = task.totals;
  const std::optional<BucketRule>& rule = plan.grouping.buckets;
  return task.filter.condition || plan.totals.size() > 1 ||
         (!plan.totals.empty() && plan.totals.front().kind != Total::Kind::kSummary) ||
         (rule && (plan.grouping.byKey || rule->origin != 0 || rule->keepsEmpty ||
                   rule->calendar != Calendar::kNone || rule->scale.isOfDates()));
}

inline std::string encodeTask(const Task& task) {
  const TotalsPlan& plan = task.totals;
  PlainTotals plain{plan.inputs.empty() ? NumericInput() : plan.inputs.front(),
                    plan.grouping.byKey};
  TaskExtension extension{task.filter.condition, plan.inputs, plan.totals};
  if (const std::optional<BucketRule>& rule = plan.grouping.buckets) {
    plain.buckets = {rule->scale.form, rule->scale.bytes, rule->width};
    extension.origin = rule->origin;
    extension.calendar = rule->calendar;
    extension.zone = rule->zone.name();
    extension.tickNumerator = rule->scale.unit.numerator;
    extension.tickDenominator = rule->scale.unit.denominator;
    extension.keepsEmpty = rule->keepsEmpty;
  }
  const unsigned flags = flagsOf(task);
  return std::apply(
      [&](const auto&... members) {
        return needsExtension(task) ? encodeMessage(Envelope::kExtendedTask, members..., extension)
                                    : encodeMessage(Envelope::kTask, members...);
      },
      plainMembers(task, plain, flags));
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
         checkShape(scan).ok() &&
         (!scan.index || scan.isHistory() ||
          (scan.index->kind == IndexKind::kSecondary && scan.order.byRange)) &&
         (!scan.keyList || std::adjacent_find(scan.keyList->begin(), scan.keyList->end(),
                                              std::greater_equal<>()) == scan.keyList->end()) &&
         (!task.afterIdentity || scan.after) && (!task.sought || scan.isHistory()) &&
         std::ranges::all_of(plan.inputs, isNumeric) && std::ranges::all_of(plan.totals, isKnown) &&
         (!plan.grouping.buckets || isSound(*plan.grouping.buckets));
}

/// The time zone of a name from another process. A path names no zone that both are sure to share.
inline absl::StatusOr<absl::TimeZone> loadZone(const std::string& name) {
  absl::TimeZone zone;
  const bool isPath = name.starts_with('/') || name.starts_with("file:") || name == "localtime" ||
                      name.find("..") != name.npos;
  if (!isPath && absl::LoadTimeZone(name, &zone)) return zone;
  return failedPrecondition(
      "this replica has no time zone {}; load the zone by a name such as Europe/London, and "
      "install "
      "its rules beside each replica",
      quote(name));
}

inline absl::StatusOr<Task> decodeTask(std::string_view bytes) {
  Task task;
  PlainTotals plain;
  TaskExtension extension;
  unsigned flags = 0;
  const bool isExtended = bytes.starts_with(static_cast<char>(Envelope::kExtendedTask));
  const bool isRead = std::apply(
      [&](auto&... members) {
        return isExtended ? decodeMessage(Envelope::kExtendedTask, bytes, members..., extension)
                          : decodeMessage(Envelope::kTask, bytes, members...);
      },
      plainMembers(task, plain, flags));
  if (!isRead) return badMessage("request");
  applyFlags(flags, task);
  task.filter.condition = std::move(extension.condition);
  task.totals = {std::move(extension.inputs), std::move(extension.totals), {plain.byKey}};
  if (!isExtended && task.kind == Task::Kind::kTotals) {
    task.totals.inputs = {plain.input};
    task.totals.totals = {Total()};
  }
  if (plain.buckets) {
    const CountUnit tick{.numerator = extension.tickNumerator,
                         .denominator = extension.tickDenominator};
    BucketRule& rule = task.totals.grouping.buckets.emplace(
        BucketRule{.scale = {plain.buckets->form, plain.buckets->bytes, tick},
                   .width = plain.buckets->width,
                   .origin = extension.origin,
                   .calendar = extension.calendar,
                   .keepsEmpty = extension.keepsEmpty});
    if (rule.calendar != Calendar::kNone) {
      RANGELINE_DETAIL_ASSIGN(rule.zone, loadZone(extension.zone));
    }
  }
  if (!isCoherent(task)) return badMessage("request");
  return task;
}

}  // namespace rangeline::detail
