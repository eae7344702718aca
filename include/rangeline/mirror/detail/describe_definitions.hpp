#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "rangeline/engine/boundary/clocks.hpp"
#include "rangeline/mirror/describe_mirror.hpp"  // NOLINT(misc-header-include-cycle): it declares these
#include "rangeline/mirror/detail/measure_mirror.hpp"
#include "rangeline/mirror/detail/show_stored.hpp"

namespace rangeline {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

namespace detail {

/// Adds the cutoff and the clocks of a range index. Where its folds differ, the least clock counts.
inline absl::Status describeTimes(const TableReader& table, const IndexSpec& index,
                                  MirrorDescription& made) {
  if (const std::string cutoff = table.cutoffOf(index.name); !cutoff.empty())
    made.cutoffs[index.name] = showStoredEdge(index.projection.type, cutoff);
  RANGELINE_DETAIL_ASSIGN(const std::vector<Clocks> ofFolds, clocksOf(table, index.name));
  std::map<std::string, std::string> least;
  for (const Clocks& clocks : ofFolds) {
    clocks.forEach(
        [&](const std::string& topic, std::int32_t partition, const PartitionClock& clock) {
          std::string& time =
              least[partition == Clocks::kNoOrigin ? "no origin"
                                                   : fmt::format("{}/{}", topic, partition)];
          if (time.empty() || clock.time < time) time = clock.time;
        });
  }
  for (const auto& [partition, time] : least)
    made.clocks[index.name][partition] = showStoredEdge(index.projection.type, time);
  return absl::OkStatus();
}

}  // namespace detail

absl::StatusOr<MirrorDescription> describeMirror(const std::shared_ptr<Store>& store,
                                                 const std::string& name) {
  const auto describe = [&]() -> absl::StatusOr<MirrorDescription> {
    if (!store) return detail::invalidArgument("the store is null");
    RANGELINE_DETAIL_ASSIGN(const auto table, detail::readStoredTable(store, name, 0));
    const detail::TableSpec& spec = table->info().spec;
    MirrorDescription made{.keyType = spec.keyType,
                           .pointIndex = detail::describePoint(spec.point),
                           .hasChangelog = spec.changelog.has_value(),
                           .position = table->position()};
    for (const detail::FieldSpec& field : spec.fields)
      made.fields.push_back({field.name, field.type});
    for (const detail::IndexSpec& index : spec.indexes) {
      made.indexes[index.name] = detail::describe(index);
      if (index.kind == detail::IndexKind::kRange)
        RANGELINE_DETAIL_TRY(detail::describeTimes(*table, index, made));
    }
    RANGELINE_DETAIL_ASSIGN(made.stats, detail::measureMirror(*table));
    return made;
  };
  absl::StatusOr<MirrorDescription> made = describe();
  if (made.ok()) return made;
  return detail::annotate(made.status(), "cannot describe mirror " + detail::quote(name));
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline
