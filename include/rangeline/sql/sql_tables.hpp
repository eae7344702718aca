#pragma once

#include <absl/status/status.h>
#include <sqlite3.h>

#include <memory>
#include <string_view>

#include "rangeline/mirror/reader.hpp"
#include "rangeline/tabular/untyped_reader.hpp"

#ifdef RANGELINE_DETAIL_COMPILED_SQLITE
#define RANGELINE_DETAIL_SQL_LINKAGE
#else
#define RANGELINE_DETAIL_SQL_LINKAGE inline
#endif

namespace rangeline {

namespace detail::sql {
RANGELINE_DETAIL_SQL_LINKAGE absl::Status addTables(
    sqlite3* db, std::string_view name, const std::shared_ptr<const TableReader>& views);
}  // namespace detail::sql

/// Shows a mirror or snapshot to one SQLite connection as read-only tables: `name` holds the
/// current values, and `name_INDEX` the rows of each range or secondary index. An empty `name`
/// stands for the mirror's. Needs the CMake target `rangeline::sqlite`.
///
///     addSqlTables(db, prices);  // SELECT key, max(amount) FROM prices_by_time GROUP BY key
///
/// A statement reads one state of the mirror, however many of its tables it joins. Nothing is
/// written to the database, and the connection keeps the mirror open until it is closed.
///
/// `AlreadyExists` if the connection has a table, view or module of one of the names, and
/// `FailedPrecondition` if its text is not UTF-8. After an error no table has been added.
template <class K, class V>
absl::Status addSqlTables(sqlite3* db, const Reader<K, V>& reader, std::string_view name = {}) {
  return detail::sql::addTables(db, name, detail::Access::internals(reader).table);
}

/// As above, for a mirror whose C++ types are not at hand.
inline absl::Status addSqlTables(sqlite3* db, const UntypedReader& reader,
                                 std::string_view name = {}) {
  return detail::sql::addTables(db, name, detail::Access::internals(reader).table);
}

}  // namespace rangeline

// The CMake target rangeline::compiled has the definition if it has found SQLite.
#ifndef RANGELINE_DETAIL_COMPILED_SQLITE
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/sql/detail/registration.hpp"
#endif
