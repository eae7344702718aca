#pragma once

#include <fmt/format.h>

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

#include "rangeline/base/detail/status.hpp"
#include "rangeline/base/progress_report.hpp"
#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/rows/replacement.hpp"
#include "rangeline/scan/index_identity.hpp"
#include "rangeline/scan/token.hpp"

namespace rangeline::detail {

// What a program says of a mirror when it opens one, without the C++ types.

/// Where an indexed value comes from, as the schema records it.
struct SourceSpec {
  std::string field;  ///< empty for a callable, or for a member that is not stored by name
  std::string type;   ///< empty if there is no source

  friend bool operator==(const SourceSpec&, const SourceSpec&) = default;
};

/// All that the schema records of a processor. A fold has its target's name, the `source` of the
/// range index that it reads or else what it groups by, and in `id.type` the text of its rule.
struct IndexSpec {
  IndexKind kind = IndexKind::kRange;
  std::string name;
  SourceSpec source = {};
  std::int64_t version = 1;
  Duplicates duplicates = Duplicates::kKeepAll;
  SourceSpec id = {};
  bool purgeOnDelete = false;

  bool isVersioned() const { return duplicates == Duplicates::kVersioned; }

  friend bool operator==(const IndexSpec&, const IndexSpec&) = default;
};

// These describe an index for people to read.

inline std::string describe(const SourceSpec& source) {
  return fmt::format(
      "{} ({})", source.field.empty() ? "a callable" : "field " + quote(source.field), source.type);
}

inline std::string describe(const IndexSpec& spec) {
  std::string text = fmt::format("a {} of version {}", nameOf(spec.kind), spec.version);

  if (!spec.source.type.empty()) text += " over " + describe(spec.source);
  if (spec.kind == IndexKind::kFold) return text + " " + spec.id.type;
  if (spec.duplicates != Duplicates::kKeepAll)
    text += spec.duplicates == Duplicates::kVersioned ? ", versioned" : ", with replacement";
  if (spec.duplicates == Duplicates::kReplaceSameId) text += " by " + describe(spec.id);
  if (spec.purgeOnDelete) text += ", with purge on delete";
  return text;
}

inline std::string describePoint(const IndexSpec& spec) {
  return fmt::format(
      "the {} (version {})",
      spec.source.type.empty() ? "last to arrive" : "greatest by " + describe(spec.source),
      spec.version);
}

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

  /// The number of the first index of that name, or one past the last number.
  std::size_t numberOf(std::string_view index) const {
    std::size_t number = 1;
    while (number <= indexes.size() && indexes[number - 1].name != index) ++number;
    return number;
  }
};

/// A hash that is equal for two mirrors when the keys and rows of one are those of the other.
inline std::uint64_t schemaHash(std::string_view keyType, const std::vector<FieldSpec>& fields) {
  std::string bytes;
  appendSized(bytes, keyType);
  for (const FieldSpec& field : fields) {
    appendSized(bytes, field.name);
    appendSized(bytes, field.type);
  }
  return checksum(bytes);
}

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
};

}  // namespace rangeline::detail
