#pragma once

// What each of the shell's commands does. An error is an exception with the whole message.

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <rangeline/rangeline.hpp>
#include <rangeline/sql/detail/canonical_time.hpp>
#include <rangeline/sql/detail/row_values.hpp>
#include <rangeline/sql/sql_tables.hpp>
#include <rangeline/store/leveldb_store.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "printer.hpp"
#include "text.hpp"

namespace shell {

namespace rl = rangeline;
using StorePtr = std::shared_ptr<rl::Store>;

inline void check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}

template <class T>
T valueOf(absl::StatusOr<T> result) {
  check(result.status());
  return *std::move(result);
}

/// The shell reads most rows once, so it keeps a small cache.
inline rl::UntypedReader openMirror(const StorePtr& store, const std::string& name) {
  return valueOf(rl::detail::openUntyped(store, name, std::size_t{16} << 20));
}

/// A row for each fact about each mirror. A mirror that cannot be read fails after the others.
inline void describe(const StorePtr& store, Printer& out) {
  out.start({"mirror", "part", "name", "is"});
  absl::Status firstError;
  for (const std::string& mirror : valueOf(rl::listMirrors(store))) {
    const auto add = [&](std::string part, std::string name, std::string text) {
      out.print({Value::ofText(mirror), Value::ofText(std::move(part)),
                 Value::ofText(std::move(name)), Value::ofText(std::move(text))});
    };
    const absl::StatusOr<rl::MirrorDescription> found = rl::describeMirror(store, mirror);
    firstError.Update(found.status());
    if (!found.ok()) continue;
    add("key", "", found->keyType);
    for (const auto& [name, type] : found->fields)
      add(name.empty() ? "value" : "field", name, type);
    add("current", "", found->pointIndex);
    for (const auto& [name, text] : found->indexes) add("index", name, text);
    for (const auto& [index, time] : found->cutoffs) add("cutoff", index, time);
    for (const auto& [index, clocks] : found->clocks) {
      for (const auto& [partition, time] : clocks)
        add("clock", index, fmt::format("{} in {}", time, partition));
    }
    add("changelog", "", found->hasChangelog ? "yes" : "no");
    add("position", "", fmt::to_string(found->position));
    add("keys", "", fmt::to_string(found->stats.keys));
    for (const auto& [index, rows] : found->stats.rows) add("rows", index, fmt::to_string(rows));
    add("bytes", "", fmt::to_string(found->stats.storedBytes));
  }
  check(firstError);
}

/// A time as the shell prints it is in UTC, so it may be pasted back as a bound.
inline void addZoneToPrintedTime(std::string& bound, std::string_view type) {
  if (rl::detail::sql::hasCanonicalPattern(bound) &&
      rl::detail::tabular::keyPartsOf(type, "").at(0).scalar.isTime())
    bound += 'Z';
}

/// Prints the rows of `query` as the mirror's SQL table shows them.
inline void printRange(const StorePtr& store, const std::string& mirror, rl::UntypedQuery query,
                       Printer& out) {
  namespace sql = rl::detail::sql;
  const rl::UntypedReader reader = openMirror(store, mirror);
  const rl::detail::UntypedReads& reads = rl::detail::Access::internals(reader);
  const rl::detail::TableSpec& spec = reads.table->info().spec;
  const rl::detail::IndexSpec* index = valueOf(reads.indexOf(query));
  for (std::string* bound : {&query.from, &query.to}) addZoneToPrintedTime(*bound, spec.keyType);
  for (std::string* bound : {&query.since, &query.until})
    addZoneToPrintedTime(*bound, index != nullptr ? index->projection.type : "");
  const auto layout = valueOf(sql::TableLayout::of(spec, index));
  rl::detail::RowStream rows(reads.open(query), nullptr);
  check(rows.error());

  std::vector<std::string> names;
  for (const sql::SqlColumn& column : layout.columns()) names.push_back(column.name);
  out.start(names);
  sql::RowValues values(layout);
  Row row(names.size());
  check(rows.forEachRun([&](rl::detail::Run run) {
    for (values.startRun(); !run.empty(); run.take(1)) {
      for (std::size_t column = 0; column < row.size(); ++column)
        row[column] = valueOf(values.read(run, column));
      out.print(row);
    }
    return absl::OkStatus();
  }));
}

/// One SQL statement over a store's mirrors.
class Statement {
 public:
  Statement(const StorePtr& store, const std::string& text) {
    sqlite3* db = nullptr;
    sqlite3_open(":memory:", &db);
    db_.reset(db);
    // Opening a mirror replays its journal, so those that cannot be meant are left out.
    const std::vector<std::string> mirrors = valueOf(rl::listMirrors(store));
    for (const std::string& mirror : mirrors) {
      const std::string start = mirror.substr(0, mirror.find_first_of("\"'`"));
      if (absl::AsciiStrToLower(text).find(absl::AsciiStrToLower(start)) != std::string::npos)
        check(rl::addSqlTables(db, openMirror(store, mirror)));
    }
    // SQLite lists no table of a module in its schema, so these would show an empty store.
    for (const char* catalog : {"sqlite_master", "sqlite_schema", "table_list"}) {
      if (absl::AsciiStrToLower(text).find(catalog) != std::string::npos)
        throw std::runtime_error(fmt::format("{} lists no mirror; use describe", catalog));
    }
    const char* rest = text.c_str();
    statement_ = prepare(rest, mirrors);
    if (!statement_ || prepare(rest, mirrors))
      throw std::runtime_error("give exactly one statement");
    if (sqlite3_stmt_readonly(statement_.get()) == 0 || sqlite3_column_count(statement_.get()) == 0)
      throw std::runtime_error("the shell only reads; give a statement such as SELECT");
  }

  void print(Printer& out) const {
    sqlite3_stmt* const statement = statement_.get();
    std::vector<std::string> names(sqlite3_column_count(statement));
    for (int n = 0; std::string & name : names) name = sqlite3_column_name(statement, n++);
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW || code == SQLITE_DONE) out.start(names);
    for (Row row(names.size()); code == SQLITE_ROW; code = sqlite3_step(statement)) {
      for (int n = 0; Value & value : row) {
        auto copied = rl::detail::sql::copyValue(sqlite3_column_value(statement, n++));
        if (!copied) throw std::bad_alloc();
        value = *std::move(copied);
      }
      out.print(row);
    }
    if (code != SQLITE_DONE) throw std::runtime_error(sqlite3_errmsg(db_.get()));
  }

 private:
  using Prepared = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  /// Takes the first statement from `text`. Null if there is none.
  Prepared prepare(const char*& text, const std::vector<std::string>& mirrors) const {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(db_.get(), text, -1, &statement, &text) == SQLITE_OK)
      return {statement, sqlite3_finalize};
    std::string message = sqlite3_errmsg(db_.get());
    if (message.starts_with("no such table"))
      message += "; the mirrors are " + rl::detail::quoteChoices(mirrors) +
                 ", and an index is the table MIRROR_INDEX";
    if (message.starts_with("no such column"))
      message += "; SELECT * with LIMIT 0 shows the columns";
    throw std::runtime_error(message);
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_{nullptr, sqlite3_close};
  Prepared statement_{nullptr, sqlite3_finalize};
};

inline void backUp(const StorePtr& store, const std::filesystem::path& folder,
                   const std::filesystem::path& target) {
  namespace fs = std::filesystem;
  if (target.empty()) throw std::runtime_error("the target is blank; name a new folder");
  // Even to open a store that is there would change its files.
  if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target)))
    throw std::runtime_error(target.string() + " is not empty; choose a new folder for the backup");
  if (const fs::path inside = fs::relative(fs::absolute(target), folder); *inside.begin() != "..")
    throw std::runtime_error("the backup would lie inside the store; choose a folder beside it");
  rl::ProgressCallback onProgress;
  if (::isatty(STDERR_FILENO) != 0) {
    onProgress = [](const rl::ProgressReport& report) {
      constexpr std::uint64_t kMegabyte = 1'000'000;
      fmt::print(stderr, "\rcopied {} of {} MB ({}%){}", report.done / kMegabyte,
                 report.total / kMegabyte, 100 * report.done / report.total,
                 report.done == report.total ? "\n" : "");
    };
    fmt::print(stderr, "measuring the store");
  }
  check(rl::backUp(store, valueOf(rl::LevelDbStore::open(target)), onProgress));
}

}  // namespace shell
