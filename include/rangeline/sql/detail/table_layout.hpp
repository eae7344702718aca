#pragma once

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <string>
#include <string_view>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/sql/detail/key_parts.hpp"
#include "rangeline/tabular/detail/table_layout.hpp"

namespace rangeline::detail::sql {

using SqlColumn = tabular::TableColumn;
using tabular::TableLayout;

inline std::string quoteName(std::string_view name) {
  return '"' + absl::StrReplaceAll(toAbsl(name), {{"\"", "\"\""}}) + '"';
}

/// The CREATE TABLE statement for `sqlite3_declare_vtab`.
inline std::string declarationOf(const TableLayout& layout) {
  std::string list;
  for (const SqlColumn& column : layout.columns()) {
    list += fmt::format("{}{} {}", list.empty() ? "" : ", ", quoteName(column.name),
                        column.isJson() ? "TEXT" : sqlTypeOf(column.type.scalar));
  }
  return "CREATE TABLE x(" + list + ")";
}

}  // namespace rangeline::detail::sql
