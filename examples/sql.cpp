// Runs SQL over a week of earthquakes: ./dev example sql "select count(*) from quakes_by_time"

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <cstddef>
#include <cstdio>
#include <memory>
#include <rangeline/rangeline.hpp>
#include <rangeline/sql/sql_tables.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/quakes.hpp"
#include "common/text_table.hpp"

namespace example {
namespace {

constexpr const char* kSample =
    "select key, count(*), max(magnitude) from quakes_by_time where time >= '2018-02-06' "
    "group by key order by 3 desc, key limit 5";

constexpr std::string_view kUsage = R"(Usage: ./dev example sql ["STATEMENT; ..."]

quakes holds the latest quake of each region, and quakes_by_time all of them. Their columns are
key (the region again, and the one that seeks), region, time, magnitude, depthKm and place.
)";

absl::Status lastError(sqlite3* db) { return absl::InvalidArgumentError(sqlite3_errmsg(db)); }

std::string cellOf(sqlite3_stmt* statement, int column) {
  if (sqlite3_column_type(statement, column) == SQLITE_NULL) return "NULL";
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
  const auto size = static_cast<std::size_t>(sqlite3_column_bytes(statement, column));
  return std::string(std::string_view(text, size));
}

absl::Status printRows(sqlite3* db, sqlite3_stmt* statement) {
  int code = sqlite3_step(statement);
  // Asking for a column that is not there would replace the error's message.
  if (code != SQLITE_ROW && code != SQLITE_DONE) return lastError(db);
  const int width = sqlite3_column_count(statement);
  std::vector<TextTable::Column> columns;
  columns.reserve(width);
  for (int i = 0; i < width; ++i) {
    const int type = sqlite3_column_type(statement, i);
    columns.push_back(
        {sqlite3_column_name(statement, i), type == SQLITE_INTEGER || type == SQLITE_FLOAT});
  }
  TextTable table(std::move(columns));
  for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
    std::vector<std::string> row(width);
    for (int i = 0; i < width; ++i) row[i] = cellOf(statement, i);
    table.add(std::move(row));
  }
  if (code != SQLITE_DONE) return lastError(db);
  if (width > 0) table.print();
  return absl::OkStatus();
}

absl::Status run(const char* sql) {
  const absl::StatusOr<Quakes> quakes = openQuakes(rangeline::InMemoryStore::create());
  if (!quakes.ok()) return quakes.status();
  if (absl::Status loaded = loadQuakes(*quakes).status(); !loaded.ok()) return loaded;

  sqlite3* db = nullptr;
  const int opened = sqlite3_open(":memory:", &db);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection(db, sqlite3_close);
  if (opened != SQLITE_OK) return lastError(db);
  if (absl::Status added = rangeline::addSqlTables(db, *quakes); !added.ok()) return added;

  while (*sql != '\0') {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, &sql) != SQLITE_OK) return lastError(db);
    if (statement == nullptr) continue;  // only space or a comment
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
    if (absl::Status printed = printRows(db, statement); !printed.ok()) return printed;
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (argc > 2 || first == "-h" || first == "--help") {
    fmt::print(argc > 2 ? stderr : stdout, "{}", example::kUsage);
    return argc > 2 ? 2 : 0;
  }
  if (argc < 2) fmt::print("{}\n\n", example::kSample);
  const absl::Status status = example::run(argc < 2 ? example::kSample : argv[1]);
  if (status.ok()) return 0;
  fmt::print(stderr, "sql: {}\n\n{}", std::string(status.message()), example::kUsage);
  return 1;
}
