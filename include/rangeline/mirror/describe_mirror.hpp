#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/mirror/detail/measure_mirror.hpp"
#include "rangeline/mirror/detail/show_stored.hpp"
#include "rangeline/mirror/mirror_stats.hpp"
#include "rangeline/query/position.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline {

/// What a store holds of one mirror. Types have their stored names, such as `int64`. The text on
/// indexes is for people to read.
struct MirrorDescription {
  /// One stored field of the value.
  struct Field {
    std::string name;  ///< dotted if nested; empty for a value that is no struct
    std::string type;  ///< the stored name of its type

    friend bool operator==(const Field&, const Field&) = default;
  };

  /// The stored name of the key's type.
  std::string keyType;
  std::vector<Field> fields = {};  ///< in the order in which they were last declared
  std::string pointIndex;          ///< which record of a key is current
  /// Each index's kind, source and options, by its name.
  std::map<std::string, std::string> indexes = {};
  /// Whether the last program passed a `Changelog`.
  bool hasChangelog = false;
  /// How far the mirror has got in its streams.
  Position position;
  MirrorStats stats = {};  ///< as if the mirror had just been opened
  /// The cutoff of each index that has one, as text.
  std::map<std::string, std::string> cutoffs = {};
  /// The clocks of each index that has some, as text: by `topic/partition`, or `no origin`.
  std::map<std::string, std::map<std::string, std::string>> clocks = {};
};

namespace detail {

/// Adds the cutoff and the clocks of a range index. Where its folds differ, the least clock counts.
inline absl::Status describeTimes(const TableReader& table, const IndexSpec& index,
                                  MirrorDescription& made) {
  if (const std::string cutoff = table.cutoffOf(index.name); !cutoff.empty())
    made.cutoffs[index.name] = showStoredEdge(index.source.type, cutoff);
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
    made.clocks[index.name][partition] = showStoredEdge(index.source.type, time);
  return absl::OkStatus();
}

}  // namespace detail

/// The names of the store's mirrors, in order. It writes nothing, and mirrors may be open.
inline absl::StatusOr<std::vector<std::string>> listMirrors(
    const std::shared_ptr<const Store>& store) {
  if (!store) return detail::invalidArgument("the store is null");
  return detail::listTables(*store);
}

/// Describes one moment of a mirror without its C++ types, or is `NotFound`. It writes nothing, and
/// the mirror may be open. It replays the journal and visits every key and page.
inline absl::StatusOr<MirrorDescription> describeMirror(const std::shared_ptr<Store>& store,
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

}  // namespace rangeline
