#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/column.hpp"
#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/engine/format/widened_cells.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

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
    for (std::size_t id = 0; id < fields.size(); ++id) {
      const FieldSpec& field = fields[id];
      Field& kept = *fields_.emplace_back(
          std::make_unique<Field>(Field{field.fallback, {}, decodeWidening(fields, id)}));
      kept.defaults.resize(field.kinds.size());
      ByteReader in(kept.fallback);
      holdEncodedRow(in, field.kinds, kept.defaults.data());
    }
    for (const std::uint64_t id : versions.back()) {
      for (const Column& column : fields_[id]->defaults) defaults_.push_back(column);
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
  /// Whether the rows of a version have a field that has since been removed.
  bool holdsRemovedField(std::uint64_t version) const {
    return versions_[version].holdsRemovedField;
  }
  bool hasRemovedField() const {
    return std::ranges::any_of(versions_, &Version::holdsRemovedField);
  }

  bool hasDormantFields() const { return declaredColumns_ < defaults_.size(); }

  /// The current value's columns, for a row that has none of its fields.
  const std::vector<Column>& defaults() const { return defaults_; }

  /// Completes a row that the program encoded, with the dormant cells of `values`.
  void appendDormantCells(std::string& row, const Column* values) const {
    appendEncodedRow(row, valueKinds(current()).subspan(declaredColumns_),
                     values + declaredColumns_, 0);
  }

  /// Rearranges the columns of `rows` whole rows from an older `version` to the current one. They
  /// may then point into `widened`.
  absl::Status upgrade(std::uint64_t version, Columns& columns, std::size_t rows,
                       WidenedCells& widened) const {
    const Version& old = versions_[version];
    std::vector<Column> wider;
    const auto columnOf = [&](const Input& input) {
      if (input.constant != nullptr) return *input.constant;
      return input.column < old.kinds.size() ? columns[input.column]
                                             : wider[input.column - old.kinds.size()];
    };
    for (const Step& step : old.steps) {
      Columns narrower;
      for (const Input& input : step.inputs) narrower.push_back(columnOf(input));
      RANGELINE_DETAIL_TRY(widened.widen(*step.widening, narrower.data(), rows, wider));
    }
    Columns upgraded(columns.begin(), columns.begin() + kFirstValueColumn);
    for (const Input& input : old.inputs) upgraded.push_back(columnOf(input));
    if (columns.size() == old.kinds.size()) upgraded.push_back(columns.back());
    columns = std::move(upgraded);
    return absl::OkStatus();
  }

 private:
  static constexpr std::size_t kAbsent = 0;

  struct Field {
    std::string fallback;
    std::vector<Column> defaults;  ///< they point into `fallback`
    std::optional<Widening> widening;
  };

  /// A default, or else a column of an older row. Those that its steps make follow its own.
  struct Input {
    const Column* constant = nullptr;
    std::size_t column = 0;
  };

  struct Step {
    const Widening* widening;
    std::vector<Input> inputs;
  };

  struct Version {
    ColumnKinds kinds{ColumnKind::kUnsigned, ColumnKind::kBytes, ColumnKind::kUnsigned};
    std::vector<Step> steps;    ///< the widenings since this version, oldest first
    std::vector<Input> inputs;  ///< of the current value's columns
    bool holdsRemovedField = false;
  };

  [[gnu::cold]] Version describe(const std::vector<FieldSpec>& fields,
                                 const std::vector<std::uint64_t>& ids,
                                 const std::vector<std::uint64_t>& currentIds) const {
    Version version;
    std::vector<std::size_t> firstColumns(fields.size(), kAbsent);
    for (const std::uint64_t id : ids) {
      firstColumns[id] = version.kinds.size();
      for (const ColumnKind kind : fields[id].kinds) version.kinds.push_back(kind);
    }
    version.kinds.push_back(ColumnKind::kBytes);
    std::vector<std::uint64_t> unread = ids;
    const auto inputsOf = [&](const std::vector<std::uint64_t>& wanted) {
      std::vector<Input> inputs;
      for (const std::uint64_t id : wanted) {
        std::erase(unread, id);
        for (std::size_t i = 0; i < fields[id].kinds.size(); ++i) {
          inputs.push_back({firstColumns[id] == kAbsent ? &fields_[id]->defaults[i] : nullptr,
                            firstColumns[id] + i});
        }
      }
      return inputs;
    };
    std::size_t width = version.kinds.size();
    for (const std::size_t id : widenedSince(firstColumns, currentIds)) {
      const Widening& widening = *fields_[id]->widening;
      version.steps.push_back({&widening, inputsOf(widening.fields)});
      firstColumns[id] = std::exchange(width, width + fields[id].kinds.size());
    }
    version.inputs = inputsOf(currentIds);
    version.holdsRemovedField = !unread.empty();
    return version;
  }

  /// The widened fields that a version lacks and the current ones are made from, oldest first.
  [[gnu::cold]] std::vector<std::size_t> widenedSince(
      const std::vector<std::size_t>& firstColumns,
      const std::vector<std::uint64_t>& currentIds) const {
    std::vector<bool> isNeeded(fields_.size());
    for (const std::uint64_t id : currentIds) isNeeded[id] = true;
    std::vector<std::size_t> widened;
    for (std::size_t id = fields_.size(); id-- > 0;) {
      if (!isNeeded[id] || firstColumns[id] != kAbsent || !fields_[id]->widening) continue;
      widened.push_back(id);
      for (const std::uint64_t narrower : fields_[id]->widening->fields) isNeeded[narrower] = true;
    }
    std::reverse(widened.begin(), widened.end());
    return widened;
  }

  std::vector<std::unique_ptr<Field>> fields_;  ///< by id; columns point into them
  std::vector<Version> versions_;
  std::size_t declaredColumns_ = 0;
  std::vector<Column> defaults_;
};

}  // namespace rangeline::detail
