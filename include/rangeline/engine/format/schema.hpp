#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/engine/boundary/table_spec.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/format/row_layouts.hpp"

namespace rangeline::detail {

/// The parts that every mirror has. Its indexes take the numbers that follow.
inline constexpr std::uint64_t kCheckpointPart = 0;
inline constexpr std::uint64_t kJournalPart = 1;
inline constexpr std::uint64_t kPointPart = 2;

struct SchemaIndex {
  IndexSpec spec;
  std::uint64_t part = 0;

  friend bool operator==(const SchemaIndex&, const SchemaIndex&) = default;
};

/// What the store records of one mirror. It is enough to read the mirror without its C++ types.
struct Schema {
  std::uint64_t id = 0;
  std::uint64_t instance =
      0;  ///< random; it tells this mirror's numbering of records from any other's
  std::string keyType;
  std::vector<FieldSpec> fields;  ///< by id, removed ones too
  Layouts layouts;
  IndexSpec point;
  std::vector<SchemaIndex> indexes;
  bool hasChangelog = false;
  std::uint64_t nextPart = kPointPart + 1;
  std::vector<std::uint64_t> garbage;  ///< parts whose entries are still to be deleted

  KeySpace space(std::uint64_t part) const { return {id, part}; }

  std::span<const std::uint64_t> declaredFields() const {
    return std::span(layouts.back()).first(countDeclaredFields(layouts));
  }
  std::span<const std::uint64_t> dormantFields() const {
    return std::span(layouts.back()).subspan(countDeclaredFields(layouts));
  }

  /// The store key of the mirror's list of `Timelines`.
  std::string timelinesKey() const { return space(kCheckpointPart).storeKey("timelines"); }
  std::string purgesKey() const { return space(kCheckpointPart).storeKey("purges"); }

  /// The store key of the cutoff of the range index in `part`, of the rest of its `Retention`, and
  /// of an edge above all its rows that have expired.
  std::string cutoffKey(std::uint64_t part) const {
    return space(kCheckpointPart).storeKey("cutoff" + std::to_string(part));
  }
  std::string retentionKey(std::uint64_t part) const { return cutoffKey(part) + "r"; }
  std::string expiredKey(std::uint64_t part) const { return cutoffKey(part) + "x"; }

  /// The store key of the greatest time among the versioned index's sealed rows.
  std::string newestKey() const { return space(kCheckpointPart).storeKey("newest"); }

  /// What the last program declared. A changelog has no limits, since those are not stored.
  TableSpec spec() const {
    TableSpec declared{keyType, {}, point, {}, {}};
    for (const std::uint64_t field : declaredFields()) declared.fields.push_back(fields[field]);
    for (const SchemaIndex& index : indexes) declared.indexes.push_back(index.spec);
    if (hasChangelog) declared.changelog.emplace();
    return declared;
  }

  const SchemaIndex* findIndex(std::string_view name) const {
    for (const SchemaIndex& index : indexes) {
      if (index.spec.name == name) return &index;
    }
    return nullptr;
  }

  /// The part of the versioned index, or 0.
  std::uint64_t versionedPart() const {
    for (const SchemaIndex& index : indexes) {
      if (index.spec.isVersioned()) return index.part;
    }
    return 0;
  }

  friend bool operator==(const Schema&, const Schema&) = default;
};

}  // namespace rangeline::detail
