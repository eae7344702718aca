#pragma once

#include <absl/status/status.h>
#include <sqlite3.h>

#include <cstddef>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/sql/detail/collations.hpp"
#include "rangeline/sql/detail/planner.hpp"
#include "rangeline/sql/detail/sql_cursor.hpp"
#include "rangeline/sql/detail/time_misuse.hpp"

// SQLite's callbacks. It makes them for one connection at a time, so they take no lock.

namespace rangeline::detail::sql {

/// Gives all of a connection's open cursors on one mirror the same view. A statement keeps its
/// cursors until it ends, so its joins and subqueries agree.
class SharedView {
 public:
  explicit SharedView(std::shared_ptr<const TableReader> views) : views_(std::move(views)) {}

  std::shared_ptr<const TableReader> view() {
    std::shared_ptr<const TableReader> held = current_.lock();
    if (!held) current_ = held = views_->view();
    return held;
  }

 private:
  std::shared_ptr<const TableReader> views_;
  std::weak_ptr<const TableReader> current_;
};

/// What SQLite owns for one table.
struct TableDefinition {
  std::string name;
  TableLayout layout;
  std::shared_ptr<SharedView> sharedView;
  std::shared_ptr<Collations> collations;
};

class VirtualTable : public sqlite3_vtab {
 public:
  /// The module, whose client data is a `TableDefinition`. With no `xCreate`, its name is the
  /// table.
  static const sqlite3_module* module() {
    static constexpr sqlite3_module kModule = [] {
      sqlite3_module calls{};
      calls.xConnect = connect;
      calls.xBestIndex = bestIndex;
      calls.xDisconnect = disconnect;
      calls.xOpen = open;
      calls.xClose = close;
      calls.xFilter = filter;
      calls.xNext = next;
      calls.xEof = isAtEnd;
      calls.xColumn = column;
      calls.xRowid = rowid;
      return calls;
    }();
    return &kModule;
  }

 private:
  struct Handle : sqlite3_vtab_cursor {
    SqlCursor rows;
  };

  VirtualTable(sqlite3* db, const TableDefinition& definition)
      : sqlite3_vtab{}, db_(db), definition_(&definition) {}

  static VirtualTable& of(sqlite3_vtab* table) { return *static_cast<VirtualTable*>(table); }
  static SqlCursor& rowsOf(sqlite3_vtab_cursor* cursor) {
    return static_cast<Handle*>(cursor)->rows;
  }

  static int report(const TableDefinition& definition, std::string_view cause, char*& message) {
    sqlite3_free(message);
    message = sqlite3_mprintf("%s: %.*s", definition.name.c_str(), static_cast<int>(cause.size()),
                              cause.data());
    return SQLITE_ERROR;
  }

  /// Runs `work`, which gives a status. A host's store may throw, and so may any allocation, but
  /// nothing may unwind through SQLite.
  template <class Work>
  static int guard(const TableDefinition& definition, char*& message, Work work) noexcept {
#ifdef __cpp_exceptions
    try {
#endif
      const absl::Status status = work();
      return status.ok() ? SQLITE_OK : report(definition, status.ToString(), message);
#ifdef __cpp_exceptions
    } catch (const std::bad_alloc&) {
      return SQLITE_NOMEM;
    } catch (const std::exception& error) {
      return report(definition, error.what(), message);
    } catch (...) {
      return report(definition, "an exception was thrown", message);
    }
#endif
  }

  template <class Work>
  static int guard(sqlite3_vtab* table, Work work) noexcept {
    return guard(*of(table).definition_, table->zErrMsg, work);
  }

  /// Runs `work` on a cursor, unless a collation has failed since the last such call.
  template <class Work>
  static int guard(sqlite3_vtab_cursor* cursor, Work work) noexcept {
    return guard(cursor->pVtab, [&] {
      RANGELINE_DETAIL_TRY(of(cursor->pVtab).definition_->collations->takeError());
      return work();
    });
  }

  static int connect(sqlite3* db, void* data, int /*count*/, const char* const* /*arguments*/,
                     sqlite3_vtab** table, char** message) {
    const TableDefinition& definition = *static_cast<const TableDefinition*>(data);
    return guard(definition, *message, [&] {
      if (sqlite3_declare_vtab(db, declarationOf(definition.layout).c_str()) != SQLITE_OK) {
        return invalidArgument("{}", sqlite3_errmsg(db));
      }
      *table = new VirtualTable(db, definition);
      return absl::OkStatus();
    });
  }

  static int disconnect(sqlite3_vtab* table) {
    delete &of(table);
    return SQLITE_OK;
  }

  static int bestIndex(sqlite3_vtab* table, sqlite3_index_info* info) {
    const int code = guard(table, [&] {
      RANGELINE_DETAIL_ASSIGN(const Plan plan,
                              Planner(of(table).definition_->layout, *info).choose());
      info->idxNum = plan.number();
      info->idxStr = sqlite3_mprintf("%s", plan.text().c_str());
      info->needToFreeIdxStr = 1;
      return absl::OkStatus();
    });
    return code == SQLITE_OK && info->idxStr == nullptr ? SQLITE_NOMEM : code;
  }

  static int open(sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
    return guard(table, [&] {
      const TableDefinition& definition = *of(table).definition_;
      RANGELINE_DETAIL_TRY(definition.collations->takeErrorOfOpenCursors());
      RANGELINE_DETAIL_TRY(
          checkUseOfTimes(of(table).db_, definition.name, definition.layout, of(table).passed_));
      *cursor = new Handle{
          {}, SqlCursor(of(table).db_, definition.layout, definition.sharedView->view())};
      definition.collations->cursorOpened();
      return absl::OkStatus();
    });
  }

  static int close(sqlite3_vtab_cursor* cursor) {
    of(cursor->pVtab).definition_->collations->cursorClosed();
    delete static_cast<Handle*>(cursor);
    return SQLITE_OK;
  }

  static int filter(sqlite3_vtab_cursor* cursor, int number, const char* text, int /*count*/,
                    sqlite3_value** operands) {
    return guard(cursor,
                 [&] { return rowsOf(cursor).start(Plan::restore(number, text), operands); });
  }

  static int next(sqlite3_vtab_cursor* cursor) {
    return guard(cursor, [&] { return rowsOf(cursor).next(); });
  }

  static int isAtEnd(sqlite3_vtab_cursor* cursor) { return rowsOf(cursor).isAtEnd() ? 1 : 0; }

  static int column(sqlite3_vtab_cursor* cursor, sqlite3_context* context, int number) {
    return guard(cursor, [&] {
      if (rowsOf(cursor).isAtEnd()) return absl::OkStatus();
      const absl::StatusOr<SqlValue> value = rowsOf(cursor).value(static_cast<std::size_t>(number));
      if (value.ok()) setResult(context, *value);
      return value.status();
    });
  }

  static int rowid(sqlite3_vtab_cursor* cursor, sqlite3_int64* number) {
    *number = rowsOf(cursor).isAtEnd() ? 0 : rowsOf(cursor).rowid();
    return SQLITE_OK;
  }

  sqlite3* db_;
  const TableDefinition* definition_;
  std::string passed_;  ///< see `checkUseOfTimes`
};

}  // namespace rangeline::detail::sql
