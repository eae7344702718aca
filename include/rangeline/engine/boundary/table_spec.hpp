#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/base/progress_report.hpp"
#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/rows/replacement.hpp"
#include "rangeline/scan/index_identity.hpp"
#include "rangeline/scan/token.hpp"

namespace rangeline::detail {

// What a program says of a mirror when it opens one, without the C++ types.

/// Where an indexed value comes from, as the schema records it.
struct ProjectionSpec {
  std::string field;  ///< empty for a callable, or for a member that is not stored by name
  std::string type;   ///< empty if there is no projection

  friend bool operator==(const ProjectionSpec&, const ProjectionSpec&) = default;
};

/// All that the schema records of a processor. A fold has its target's name, the `projection` of
/// the range index that it reads or else what it groups by, and in `id.type` the text of its rule.
struct IndexSpec {
  IndexKind kind = IndexKind::kRange;
  std::string name;
  ProjectionSpec projection = {};
  std::int64_t version = 1;
  Duplicates duplicates = Duplicates::kKeepAll;
  ProjectionSpec id = {};
  bool purgeOnDelete = false;

  bool hasProjection() const { return !projection.type.empty(); }
  bool isVersioned() const { return duplicates == Duplicates::kVersioned; }

  friend bool operator==(const IndexSpec&, const IndexSpec&) = default;
};

// These describe an index for people to read.

RANGELINE_DETAIL_LINKAGE std::string describe(const ProjectionSpec& projection);

RANGELINE_DETAIL_LINKAGE std::string describe(const IndexSpec& spec);

RANGELINE_DETAIL_LINKAGE std::string describePoint(const IndexSpec& spec);

/// See `Changelog`.
struct ChangelogLimits {
  std::uint64_t maxBytes = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t maxChanges = std::numeric_limits<std::uint64_t>::max();
};

/// A mirror's types and indexes, as a program declares them.
struct TableSpec {
  /// The number by which a `RecordCoder` knows the point index. `indexes[n]` has number n + 1.
  static constexpr std::size_t kPointIndex = 0;

  std::string keyType;
  std::vector<FieldSpec> fields;
  IndexSpec point;
  std::vector<IndexSpec> indexes;
  std::optional<ChangelogLimits> changelog;
  bool hasLeftOut = false;  ///< whether a read-only program lacks the code of some index

  RANGELINE_DETAIL_LINKAGE void setTypes(std::string key, const StoredFields& value);

  /// Returns the number of the new index.
  RANGELINE_DETAIL_LINKAGE std::size_t add(IndexSpec&& index);

  /// The number of the first index of that name, or one past the last number.
  std::size_t numberOf(std::string_view index) const {
    std::size_t number = 1;
    while (number <= indexes.size() && indexes[number - 1].name != index) ++number;
    return number;
  }
};

/// A hash that is equal for two mirrors when the keys and rows of one are those of the other.
RANGELINE_DETAIL_LINKAGE std::uint64_t schemaHash(std::string_view keyType,
                                                  const std::vector<FieldSpec>& fields);

/// See `Migration`.
struct MigrationPlan {
  std::map<std::string, std::string> renamedFields;
  std::set<std::string> removedFields;
  std::set<std::string> droppedIndexes;
  /// For each index, the range index that fills it, or none for the current values.
  std::map<std::string, std::optional<std::string>> fills;
  bool dropsChangelog = false;
  ProgressCallback onProgress;
};

class MemoryPool;
class FoldDeclaration;

/// All that a program passed to `Mirror::open`, but for its code.
struct TableDeclaration {
  TableSpec spec;
  std::size_t memoryBytes = 0;  ///< this and the next are those of `MirrorOptions`
  std::size_t chunkRows = 0;
  MigrationPlan migration;
  std::shared_ptr<MemoryPool> pool = {};  ///< that of the `MemoryBudget`, if there is one
  std::vector<std::shared_ptr<const FoldDeclaration>> folds = {};
  absl::Status firstError = {};  ///< why it cannot be opened at all
};

/// An empty one. Its shared pointer spares a host's file the code that destroys it.
RANGELINE_DETAIL_LINKAGE std::shared_ptr<TableDeclaration> newDeclaration();

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/engine/boundary/table_spec_definitions.hpp"
#endif
