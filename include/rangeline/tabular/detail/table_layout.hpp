#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/engine/boundary/table_spec.hpp"
#include "rangeline/tabular/detail/key_parts.hpp"

namespace rangeline::detail::tabular {

/// One column of a mirror as a flat table.
struct TableColumn {
  enum class From : std::uint8_t { kKey, kIndexed, kValue };

  std::string path;  ///< the column's field names, joined by dots
  From from = From::kValue;
  std::size_t place = 0;  ///< which part of the key or indexed value, or the value's first cell
  StoredType type;        ///< a scalar, array or container
  std::optional<std::size_t> presence = {};  ///< the cell that says whether its optional is set
  bool isOptional = false;
  std::string name = {};  ///< `path` with `_` for each dot, and then more until it is unique

  /// Whether it holds an array or container, which SQL shows as JSON.
  bool isJson() const { return type.form != StoredType::Form::kScalar; }
};

/// The columns of one table: the key's, the value's, and the indexed value's unless it is a
/// field.
class TableLayout {
 public:
  /// `index` is null for the current values.
  static absl::StatusOr<TableLayout> of(const TableSpec& spec, const IndexSpec* index) {
    TableLayout layout;
    layout.key_ = keyPartsOf(spec.keyType, "key");
    layout.addParts(layout.key_, TableColumn::From::kKey);
    ColumnKinds found;
    ColumnKinds stored;
    for (const FieldSpec& field : spec.fields) {
      layout.addValue(storedTypeOf(field.type), field.name.empty() ? "value" : field.name, {},
                      found);
      stored.insert(stored.end(), field.kinds.begin(), field.kinds.end());
      if (found != stored) {
        return invalidArgument("the type of field {}, {}, is ambiguous; rename the codec in it",
                               quote(field.name), quote(field.type));
      }
    }
    if (index != nullptr) layout.addIndex(*index);
    layout.nameColumns();
    return layout;
  }

  const std::vector<TableColumn>& columns() const { return columns_; }
  const KeyParts& key() const { return key_; }
  const KeyParts& indexed() const { return indexed_; }
  /// The index whose rows the table shows, or null for the current values.
  const std::shared_ptr<const IndexIdentity>& index() const { return index_; }
  bool isSecondary() const { return index_ && index_->kind == IndexKind::kSecondary; }

 private:
  void nameColumns() {
    for (auto column = columns_.begin(); column != columns_.end(); ++column) {
      column->name = absl::StrReplaceAll(column->path, {{".", "_"}});
      const auto isSame = [&](const TableColumn& other) {
        return absl::EqualsIgnoreCase(column->name, other.name);
      };
      while (std::any_of(columns_.begin(), column, isSame)) column->name += '_';
    }
  }

  void addParts(KeyParts& parts, TableColumn::From from) {
    std::size_t optionalEnd = 0;  // the parts before it lie in an optional
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (!parts[i].optionals.empty())
        optionalEnd = std::max(optionalEnd, i + parts[i].optionals.front());
      parts[i].column = columns_.size();
      columns_.push_back(
          {parts[i].path, from, i, {.scalar = parts[i].scalar}, {}, i < optionalEnd});
    }
  }

  void addValue(const StoredType& type, const std::string& path,
                std::optional<std::size_t> presence, ColumnKinds& cells) {
    if (type.form == StoredType::Form::kOptional) {
      // An unset optional also unsets those within it, so the innermost decides.
      cells.push_back(ColumnKind::kPresence);
      addValue(type.parts.front(), path, cells.size() - 1, cells);
    } else if (type.form == StoredType::Form::kProduct) {
      for (std::size_t i = 0; i < type.parts.size(); ++i) {
        addValue(type.parts[i], partName(path, type.parts[i].label, i), presence, cells);
      }
    } else {
      columns_.push_back(
          {path, TableColumn::From::kValue, cells.size(), type, presence, presence.has_value()});
      for (const ColumnKind kind : type.scalar.kinds()) cells.push_back(kind);
    }
  }

  void addIndex(const IndexSpec& spec) {
    index_ =
        std::make_shared<IndexIdentity>(IndexIdentity{spec.kind, spec.name, spec.projection.type});
    indexed_ = keyPartsOf(spec.projection.type, spec.projection.field);
    if (!spec.projection.field.empty() && findFields(indexed_)) return;
    indexed_ = keyPartsOf(spec.projection.type, spec.name);
    addParts(indexed_, TableColumn::From::kIndexed);
  }

  /// Points each part to the value's column that shows the same. A host's codec for values need not
  /// give the bytes of its codec for keys.
  bool findFields(KeyParts& parts) const {
    for (KeyPart& part : parts) {
      const auto same = std::ranges::find_if(columns_, [&](const TableColumn& column) {
        return column.from == TableColumn::From::kValue && column.path == part.path &&
               column.type.scalar == part.scalar;
      });
      if (same == columns_.end() || part.scalar.meaning == Meaning::kHostBytes) return false;
      part.column = static_cast<std::size_t>(same - columns_.begin());
    }
    return true;
  }

  std::vector<TableColumn> columns_;
  KeyParts key_;
  KeyParts indexed_;
  std::shared_ptr<const IndexIdentity> index_;
};

}  // namespace rangeline::detail::tabular
