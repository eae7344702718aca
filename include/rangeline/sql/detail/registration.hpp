#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <sqlite3.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/sql/detail/virtual_table.hpp"
#include "rangeline/sql/sql_tables.hpp"  // NOLINT(misc-header-include-cycle): it declares addTables

namespace rangeline::detail::sql {

/// Whether `query`, with `name` for any parameter, has a row.
inline absl::StatusOr<bool> hasRow(sqlite3* db, const std::string& query,
                                   const std::string& name = "") {
  sqlite3_stmt* statement = nullptr;
  int code = sqlite3_prepare_v2(db, query.c_str(), -1, &statement, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  if (code == SQLITE_OK && sqlite3_bind_parameter_count(statement) > 0) {
    code = sqlite3_bind_text(statement, 1, name.c_str(), -1, nullptr);
  }
  if (code == SQLITE_OK) code = sqlite3_step(statement);
  if (code == SQLITE_ROW || code == SQLITE_DONE) return code == SQLITE_ROW;
  return failedPrecondition("SQLite says: {}", sqlite3_errmsg(db));
}

/// Adds one table to the connection, and its name to `added` as soon as the connection has it.
inline absl::Status addTable(sqlite3* db, TableDefinition definition,
                             std::vector<std::string>& added) {
  const std::string name = definition.name;
  if (name.find('\0') != name.npos) return invalidArgument("a name in SQL cannot hold a zero byte");
  // A table would hide the module, and a module would be replaced. A newer SQLite lists some of its
  // own modules only once they are used, but gives their columns.
  RANGELINE_DETAIL_ASSIGN(
      const bool isTaken,
      hasRow(db,
             "SELECT 1 FROM pragma_table_list WHERE name = ?1 COLLATE NOCASE UNION ALL "
             "SELECT 1 FROM pragma_module_list WHERE name = ?1 COLLATE NOCASE UNION ALL "
             "SELECT 1 FROM pragma_table_info(?1)",
             name));
  if (isTaken) return absl::AlreadyExistsError("the name is taken; pass another to addSqlTables");

  RANGELINE_DETAIL_TRY(definition.collations->add(db, kTimeScalar));
  for (const SqlColumn& column : definition.layout.columns()) {
    RANGELINE_DETAIL_TRY(definition.collations->add(db, column.type.scalar));
  }

  // SQLite calls the deleter after a failure too.
  const int code = sqlite3_create_module_v2(
      db, name.c_str(), VirtualTable::module(), new TableDefinition(std::move(definition)),
      [](void* data) { delete static_cast<TableDefinition*>(data); });
  if (code != SQLITE_OK) return failedPrecondition("SQLite says: {}", sqlite3_errstr(code));
  added.push_back(name);
  // Its columns are declared on first use, and may be refused.
  return hasRow(db, fmt::format("SELECT 1 FROM {} LIMIT 0", quoteName(name))).status();
}

// NOLINTNEXTLINE(misc-definitions-in-headers): it is inline, or else in one source file
absl::Status addTables(sqlite3* db, std::string_view name,
                       const std::shared_ptr<const TableReader>& views) {
  const TableSpec& spec = views->info().spec;
  if (name.empty()) name = views->info().name;
  if (db == nullptr) return invalidArgument("the SQLite connection is null");
  RANGELINE_DETAIL_ASSIGN(const bool holdsUtf8,
                          hasRow(db, "SELECT 1 FROM pragma_encoding WHERE encoding = 'UTF-8'"));
  if (!holdsUtf8) {
    return failedPrecondition("the SQLite database must be UTF-8: UTF-16 text sorts differently");
  }

  std::vector<const IndexSpec*> indexes{nullptr};
  for (const IndexSpec& index : spec.indexes) {
    if (index.kind <= IndexKind::kSecondary) indexes.push_back(&index);
  }

  RANGELINE_DETAIL_ASSIGN(const std::shared_ptr<Collations> collations, Collations::of(db));
  const auto sharedView = std::make_shared<SharedView>(views);
  std::vector<std::string> added;
  for (const IndexSpec* index : indexes) {
    const std::string table = index ? fmt::format("{}_{}", name, index->name) : std::string(name);
    absl::StatusOr<TableLayout> layout = TableLayout::of(spec, index);
    const absl::Status status =
        layout.ok() ? addTable(db, {table, *std::move(layout), sharedView, collations}, added)
                    : layout.status();
    if (status.ok()) continue;
    for (const std::string& other : added)
      sqlite3_create_module(db, other.c_str(), nullptr, nullptr);
    return annotate(status, "cannot add SQL table " + quote(table));
  }
  return absl::OkStatus();
}

}  // namespace rangeline::detail::sql
