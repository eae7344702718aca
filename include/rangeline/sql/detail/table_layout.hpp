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
#include "rangeline/engine/boundary.hpp"
#include "rangeline/sql/detail/key_parts.hpp"

namespace rangeline::detail::sql {

inline std::string quoteName(std::string_view name) {
  return '"' + absl::StrReplaceAll(toAbsl(name), {{"\"", "\"\""}}) + '"';
}

struct SqlColumn {
  enum class From : std::uint8_t { kKey, kIndexed, kValue };

  std::string path;  ///< the column's field names, joined by dots
  From from = From::kValue;
  std::size_t place = 0;  ///< which part of the key or indexed value, or the value's first cell
  StoredType type;        ///< a scalar, array or container
  std::optional<std::size_t> presence = {};  ///< the cell that says whether its optional is set

  bool isJson() const { return type.form != StoredType::Form::kScalar; }
};

/// The columns of one SQL table: the key's, the value's, and the indexed value's unless it is a
/// field.
class TableLayout {
 public:
  /// `index` is null for the current values.
  static absl::StatusOr<TableLayout> of(std::string_view keyType,
                                        const std::vector<FieldSpec>& fields,
                                        const IndexSpec* index) {
    TableLayout layout;
    layout.key_ = keyPartsOf(keyType, "key");
    layout.addParts(layout.key_, SqlColumn::From::kKey);
    ColumnKinds found;
    ColumnKinds stored;
    for (const FieldSpec& field : fields) {
      layout.addValue(TypeParser::parse(field.type), field.name.empty() ? "value" : field.name, {},
                      found);
      stored.insert(stored.end(), field.kinds.begin(), field.kinds.end());
      if (found != stored) {
        return invalidArgument("the type of field {}, {}, is ambiguous; rename the codec in it",
                               quote(field.name), quote(field.type));
      }
    }
    if (index != nullptr) layout.addIndex(*index);
    return layout;
  }

  const std::vector<SqlColumn>& columns() const { return columns_; }
  const KeyParts& key() const { return key_; }
  const KeyParts& indexed() const { return indexed_; }
  /// The index whose rows the table shows, or null for the current values.
  const std::shared_ptr<const IndexIdentity>& index() const { return index_; }
  bool isSecondary() const { return index_ && index_->kind == IndexKind::kSecondary; }

  /// The CREATE TABLE statement for `sqlite3_declare_vtab`.
  std::string declaration() const {
    std::vector<std::string> names;
    std::string list;
    for (const SqlColumn& column : columns_) {
      std::string name = absl::StrReplaceAll(column.path, {{".", "_"}});
      const auto isSame = [&](const auto& other) { return absl::EqualsIgnoreCase(name, other); };
      while (std::ranges::any_of(names, isSame)) name += '_';
      list += fmt::format("{}{} {}", names.empty() ? "" : ", ", quoteName(name),
                          column.isJson() ? "TEXT" : column.type.scalar.sqlType());
      names.push_back(std::move(name));
    }
    return "CREATE TABLE x(" + list + ")";
  }

 private:
  void addParts(KeyParts& parts, SqlColumn::From from) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      parts[i].column = columns_.size();
      columns_.push_back({parts[i].path, from, i, {.scalar = parts[i].scalar}});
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
      columns_.push_back({path, SqlColumn::From::kValue, cells.size(), type, presence});
      for (const ColumnKind kind : type.scalar.kinds()) cells.push_back(kind);
    }
  }

  void addIndex(const IndexSpec& spec) {
    index_ = std::make_shared<IndexIdentity>(IndexIdentity{spec.kind, spec.name, spec.source.type});
    indexed_ = keyPartsOf(spec.source.type, spec.source.field);
    if (!spec.source.field.empty() && findFields(indexed_)) return;
    indexed_ = keyPartsOf(spec.source.type, spec.name);
    addParts(indexed_, SqlColumn::From::kIndexed);
  }

  /// Points each part to the value's column that shows the same. A host's codec for values need not
  /// give the bytes of its codec for keys.
  bool findFields(KeyParts& parts) const {
    for (KeyPart& part : parts) {
      const auto same = std::ranges::find_if(columns_, [&](const SqlColumn& column) {
        return column.from == SqlColumn::From::kValue && column.path == part.path &&
               column.type.scalar == part.scalar;
      });
      if (same == columns_.end() || part.scalar.meaning == Meaning::kHostBytes) return false;
      part.column = static_cast<std::size_t>(same - columns_.begin());
    }
    return true;
  }

  std::vector<SqlColumn> columns_;
  KeyParts key_;
  KeyParts indexed_;
  std::shared_ptr<const IndexIdentity> index_;
};

}  // namespace rangeline::detail::sql
