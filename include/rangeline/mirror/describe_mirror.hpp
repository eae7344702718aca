#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/catalog/schema_change.hpp"
#include "rangeline/engine/maintenance/compaction.hpp"
#include "rangeline/engine/table/stored_mirror.hpp"
#include "rangeline/mirror/mirror_stats.hpp"
#include "rangeline/query/position.hpp"
#include "rangeline/store/store.hpp"

// What a store holds, without the mirrors' C++ types. These write nothing, and a mirror may be
// open.

namespace rangeline {

/// Types have their stored names, such as `int64`. The text on indexes is for people to read.
struct MirrorDescription {
  struct Field {
    std::string name;  ///< dotted if nested; empty for a value that is no struct
    std::string type;

    friend bool operator==(const Field&, const Field&) = default;
  };

  std::string keyType;
  std::vector<Field> fields = {};  ///< in the order in which they were last declared
  std::string pointIndex;          ///< which record it keeps
  std::map<std::string, std::string> indexes =
      {};  ///< each one's kind, source and options, by its name
  bool hasChangelog = false;
  Position position;
  MirrorStats stats = {};  ///< as if it had just been opened
};

/// The names of the store's mirrors, in order.
inline absl::StatusOr<std::vector<std::string>> listMirrors(
    const std::shared_ptr<const Store>& store) {
  if (!store) return detail::invalidArgument("the store is null");
  const std::shared_ptr<const StoreSnapshot> stored = store->snapshot();
  RANGELINE_DETAIL_TRY(detail::CatalogHeader::read(*stored).status());
  const detail::KeySpace catalog = detail::catalogSpace();
  detail::SpaceIterator entry(*stored, catalog);
  std::vector<std::string> names;
  RANGELINE_DETAIL_TRY(entry.seek(detail::kSchemaPrefix));
  while (entry.valid() && entry.key().starts_with(detail::kSchemaPrefix)) {
    names.emplace_back(entry.key().substr(detail::kSchemaPrefix.size()));
    RANGELINE_DETAIL_TRY(entry.step(false));
  }
  return names;
}

/// One moment of a mirror, or `NotFound`. It replays the journal and visits every key and chunk.
inline absl::StatusOr<MirrorDescription> describeMirror(const std::shared_ptr<Store>& store,
                                                        const std::string& name) {
  const auto describe = [&]() -> absl::StatusOr<MirrorDescription> {
    if (!store) return detail::invalidArgument("the store is null");
    RANGELINE_DETAIL_ASSIGN(const auto mirror,
                            detail::StoredMirror::read(store, store->snapshot(), name));
    const detail::Schema& schema = mirror.schema;
    MirrorDescription made{.keyType = schema.keyType,
                           .pointIndex = detail::describePoint(schema.point),
                           .hasChangelog = schema.hasChangelog,
                           .position = mirror.view.position()};
    for (const std::uint64_t id : schema.declaredFields())
      made.fields.push_back({schema.fields[id].name, schema.fields[id].type});
    for (const detail::SchemaIndex& index : schema.indexes)
      made.indexes[index.spec.name] = detail::describe(index.spec);
    RANGELINE_DETAIL_ASSIGN(made.stats, detail::measureMirror(schema, mirror.view, 0));
    return made;
  };
  absl::StatusOr<MirrorDescription> made = describe();
  if (made.ok()) return made;
  return detail::annotate(made.status(), "cannot describe mirror " + detail::quote(name));
}

}  // namespace rangeline
