#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/column.hpp"
#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/engine/rows/run.hpp"

namespace rangeline::detail {

/// Rows of up to this many columns need no allocation to be read.
inline constexpr std::size_t kInlineColumns = 12;
using Columns = absl::InlinedVector<Column, kInlineColumns>;

/// The field ids of each version of a mirror's value, the current one last.
using Layouts = std::vector<std::vector<std::uint64_t>>;

/// How many of the current fields the program declared. The others come last and are dormant: the
/// program lacks them, and rows keep them for one that has them.
///
/// A layout with dormant fields follows one of the declared fields alone. Nothing else looks like
/// that, since a field that was removed never comes back under the same id.
inline std::size_t countDeclaredFields(const Layouts& layouts) {
  const std::vector<std::uint64_t>& current = layouts.back();
  if (layouts.size() < 3) return current.size();
  const std::vector<std::uint64_t>& before = layouts[layouts.size() - 2];
  if (before.size() >= current.size() || !std::equal(before.begin(), before.end(), current.begin()))
    return current.size();
  const bool isOld = std::any_of(layouts.begin(), layouts.end() - 2, [&](const auto& layout) {
    return std::find(layout.begin(), layout.end(), current[before.size()]) != layout.end();
  });
  return isOld ? before.size() : current.size();
}

/// The columns of a mirror's values under each version of its schema. Rows stay as they were
/// written, and are mapped to the last version as they are read.
///
/// A whole row is its place (see run.hpp), its value and, in some indexes, a trailing bytes cell.
class RowLayouts {
 public:
  /// `fields` is indexed by field id, and each version lists the ids of its fields.
  [[gnu::cold]] RowLayouts(const std::vector<FieldSpec>& fields, const Layouts& versions) {
    for (const std::uint64_t id : versions.back()) {
      const FieldSpec& field = fields[id];
      const std::string& heap =
          *fallbacks_.emplace_back(std::make_unique<std::string>(field.fallback));
      ByteReader in(heap);
      std::vector<std::uint64_t> cells(field.kinds.size());
      readEncodedRow(in, field.kinds, heap.data(), cells.data());
      for (const std::uint64_t cell : cells)
        defaults_.push_back({.base = cell, .heap = heap.data()});
    }
    for (const std::vector<std::uint64_t>& ids : versions) {
      versions_.push_back(describe(fields, ids, versions.back()));
    }
    for (const std::uint64_t id : std::span(versions.back()).first(countDeclaredFields(versions)))
      declaredColumns_ += fields[id].kinds.size();
  }

  std::uint64_t current() const { return versions_.size() - 1; }
  bool has(std::uint64_t version) const { return version < versions_.size(); }

  std::span<const ColumnKind> rowKinds(std::uint64_t version, bool trailing) const {
    const ColumnKinds& kinds = versions_[version].kinds;
    return std::span(kinds).first(kinds.size() - (trailing ? 0 : 1));
  }
  std::span<const ColumnKind> valueKinds(std::uint64_t version) const {
    return rowKinds(version, false).subspan(kFirstValueColumn);
  }

  /// The value's columns that the program knows. Those of dormant fields follow them.
  std::span<const ColumnKind> declaredKinds() const {
    return valueKinds(current()).first(declaredColumns_);
  }
  /// The columns of a row's place, and then those of the value that the program knows.
  std::span<const ColumnKind> declaredRowKinds() const {
    return rowKinds(current(), false).first(kFirstValueColumn + declaredColumns_);
  }
  bool hasDormantFields() const { return declaredColumns_ < defaults_.size(); }

  /// The current value's columns, for a row that has none of its fields.
  const std::vector<Column>& defaults() const { return defaults_; }

  /// Completes a row that the program encoded, with the dormant cells of `values`.
  void appendDormantCells(std::string& row, const Column* values) const {
    appendEncodedRow(row, valueKinds(current()).subspan(declaredColumns_),
                     values + declaredColumns_, 0);
  }

  /// Rearranges the columns of a whole row from `version` to the current one.
  template <class List>
  void upgrade(std::uint64_t version, List& columns) const {
    if (version == current()) [[likely]]
      return;
    const Version& old = versions_[version];
    List upgraded(columns.begin(), columns.begin() + kFirstValueColumn);
    for (std::size_t i = 0; i < defaults_.size(); ++i) {
      upgraded.push_back(old.sources[i] == kAbsent ? defaults_[i] : columns[old.sources[i]]);
    }
    if (columns.size() == old.kinds.size()) upgraded.push_back(columns.back());
    columns = std::move(upgraded);
  }

 private:
  static constexpr std::size_t kAbsent = 0;

  struct Version {
    ColumnKinds kinds{ColumnKind::kUnsigned, ColumnKind::kBytes, ColumnKind::kUnsigned};
    std::vector<std::size_t> sources;  ///< for each current value column, this version's column
  };

  static Version describe(const std::vector<FieldSpec>& fields,
                          const std::vector<std::uint64_t>& ids,
                          const std::vector<std::uint64_t>& currentIds) {
    Version version;
    std::vector<std::size_t> firstColumns(fields.size(), kAbsent);
    for (const std::uint64_t id : ids) {
      firstColumns[id] = version.kinds.size();
      for (const ColumnKind kind : fields[id].kinds) version.kinds.push_back(kind);
    }
    version.kinds.push_back(ColumnKind::kBytes);
    for (const std::uint64_t id : currentIds) {
      for (std::size_t i = 0; i < fields[id].kinds.size(); ++i) {
        version.sources.push_back(firstColumns[id] == kAbsent ? kAbsent : firstColumns[id] + i);
      }
    }
    return version;
  }

  std::vector<Version> versions_;
  std::size_t declaredColumns_ = 0;
  std::vector<Column> defaults_;
  std::vector<std::unique_ptr<const std::string>> fallbacks_;  ///< the heaps of `defaults_`
};

}  // namespace rangeline::detail
