// Reads the library's version back through a mirror's SQL table.

#include <sqlite3.h>

#include <cstdio>
#include <rangeline/rangeline.hpp>
#include <rangeline/sql/sql_tables.hpp>

#if RANGELINE_VERSION / 10000 != RANGELINE_VERSION_MAJOR ||     \
    RANGELINE_VERSION / 100 % 100 != RANGELINE_VERSION_MINOR || \
    RANGELINE_VERSION % 100 != RANGELINE_VERSION_PATCH
#error "RANGELINE_VERSION does not hold the three parts"
#endif

int main() {
  const auto parts = rangeline::Mirror<int, int>::open(rangeline::InMemoryStore::create(), "parts");
  sqlite3* db = nullptr;
  sqlite3_open(":memory:", &db);
  if (!parts.ok() ||
      !parts
           ->apply({{1, RANGELINE_VERSION_MAJOR},
                    {2, RANGELINE_VERSION_MINOR},
                    {3, RANGELINE_VERSION_PATCH}})
           .ok() ||
      !rangeline::addSqlTables(db, *parts).ok())
    return 1;
  const auto print = [](void* /*state*/, int /*count*/, char** cells, char** /*names*/) {
    return std::puts(cells[0]) < 0 ? 1 : 0;
  };
  const int code =
      sqlite3_exec(db, "SELECT group_concat(value, '.') FROM parts", print, nullptr, nullptr);
  sqlite3_close(db);
  return code;
}
