#pragma once

#include <dlfcn.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

// DuckDB as an optional peer, through its C API. The build defines RANGELINE_BENCH_DUCKDB as the
// library's path if it finds one. This file compiles either way, and needs no header of DuckDB's.
//
//     if (!DuckDb::isAvailable()) return;
//     DuckDb db;
//     db.run("CREATE TABLE t(key BIGINT, price DOUBLE)");
//     DuckDb::Appender rows(db, "t");
//     rows.add(std::int64_t{1}, 2.5);
//     rows.flush();
//     for (DuckDb::Result result = db.run("SELECT sum(price) FROM t"); result.nextChunk();)
//       for (const double sum : result.column<double>(0)) ...

namespace bench {

/// An in-memory database that works on the calling thread alone. Errors throw.
class DuckDb {
  using Handle = void*;
  using Index = std::uint64_t;

  /// `duckdb_result`.
  struct RawResult {
    std::array<Index, 3> counts;
    std::array<void*, 3> parts;
  };

  /// Calls the C function `duckdb_NAME`, which the arguments' types must match exactly.
#define RANGELINE_BENCH_DUCKDB_CALL(Return, name, ...)                                    \
  [](auto... arguments) {                                                                 \
    static void* const kFunction = symbol("duckdb_" #name);                               \
    return reinterpret_cast<Return (*)(decltype(arguments)...)>(kFunction)(arguments...); \
  }(__VA_ARGS__)

 public:
  /// The rows of a statement, a chunk of up to 2,048 at a time.
  class Result {
   public:
    Result(const Result&) = delete;
    Result& operator=(const Result&) = delete;
    ~Result() { destroy(); }

    /// Moves to the first or next chunk. False after the last.
    bool nextChunk() {
      RANGELINE_BENCH_DUCKDB_CALL(void, destroy_data_chunk, &chunk_);
      chunk_ = RANGELINE_BENCH_DUCKDB_CALL(Handle, fetch_chunk, raw_);
      if (chunk_ == nullptr) return false;
      rows_ = RANGELINE_BENCH_DUCKDB_CALL(Index, data_chunk_get_size, chunk_);
      return true;
    }

    /// How many rows the chunk has.
    std::size_t rows() const { return rows_; }

    /// The chunk's values in an INTEGER, BIGINT or DOUBLE column. A TIMESTAMP reads as a BIGINT of
    /// microseconds. The value of a NULL is arbitrary.
    template <class T>
      requires std::same_as<T, std::int32_t> || std::same_as<T, std::int64_t> ||
               std::same_as<T, double>
    std::span<const T> column(Index number) {
      const Type wanted = std::same_as<T, double> ? kDouble : sizeof(T) == 4 ? kInteger : kBigInt;
      return {static_cast<const T*>(dataOf(number, wanted)), rows_};
    }

    /// One of the chunk's values in a VARCHAR column.
    std::string_view text(Index number, std::size_t row) {
      // `duckdb_string_t`: a length, and then the text if it is short, or else a pointer to it.
      const char* cell = static_cast<const char*>(dataOf(number, kVarchar)) + 16 * row;
      std::uint32_t length = 0;
      std::memcpy(&length, cell, sizeof length);
      const char* data = cell + sizeof length;
      if (length > 12) std::memcpy(static_cast<void*>(&data), cell + 8, sizeof data);
      return {data, length};
    }

    /// Which of the chunk's values in a column are not NULL.
    struct Validity {
      const std::uint64_t* bits;
      bool operator[](std::size_t row) const {
        return bits == nullptr || (bits[row / 64] >> row % 64 & 1) != 0;
      }
    };
    Validity validity(Index number) const {
      return {RANGELINE_BENCH_DUCKDB_CALL(std::uint64_t*, vector_get_validity, vectorOf(number))};
    }

   private:
    friend class DuckDb;

    /// Values of `duckdb_type`.
    enum Type : int { kInteger = 4, kBigInt = 5, kDouble = 11, kTimestamp = 12, kVarchar = 17 };

    Result(Handle connection, const std::string& sql) {
      if (RANGELINE_BENCH_DUCKDB_CALL(int, query, connection, sql.c_str(), &raw_) == 0) return;
      const std::string message = RANGELINE_BENCH_DUCKDB_CALL(const char*, result_error, &raw_);
      destroy();
      fail(message);
    }

    void destroy() {
      RANGELINE_BENCH_DUCKDB_CALL(void, destroy_data_chunk, &chunk_);
      RANGELINE_BENCH_DUCKDB_CALL(void, destroy_result, &raw_);
    }

    Handle vectorOf(Index number) const {
      return RANGELINE_BENCH_DUCKDB_CALL(Handle, data_chunk_get_vector, chunk_, number);
    }

    const void* dataOf(Index number, Type wanted) {
      const int type = RANGELINE_BENCH_DUCKDB_CALL(int, column_type, &raw_, number);
      if (type != wanted && (type != kTimestamp || wanted != kBigInt))
        fail("column " + std::to_string(number) + " has another type; cast it in the statement");
      return RANGELINE_BENCH_DUCKDB_CALL(void*, vector_get_data, vectorOf(number));
    }

    RawResult raw_{};
    Handle chunk_ = nullptr;
    std::size_t rows_ = 0;
  };

  /// Adds rows to a table. The database must outlive it.
  class Appender {
   public:
    Appender(const DuckDb& db, const std::string& table) {
      const char* const schema = nullptr;
      if (RANGELINE_BENCH_DUCKDB_CALL(int, appender_create, db.connection_, schema, table.c_str(),
                                      &appender_) == 0)
        return;
      RANGELINE_BENCH_DUCKDB_CALL(int, appender_destroy, &appender_);
      fail("cannot append to table " + table);
    }
    Appender(const Appender&) = delete;
    Appender& operator=(const Appender&) = delete;
    ~Appender() { RANGELINE_BENCH_DUCKDB_CALL(int, appender_destroy, &appender_); }

    /// Adds a whole row. A span of doubles fills as many columns.
    template <class... Values>
    void add(const Values&... values) {
      (put(values), ...);
      check(RANGELINE_BENCH_DUCKDB_CALL(int, appender_end_row, appender_));
    }

    /// Makes the rows so far part of the table.
    void flush() { check(RANGELINE_BENCH_DUCKDB_CALL(int, appender_flush, appender_)); }

   private:
    void put(std::int32_t value) {
      check(RANGELINE_BENCH_DUCKDB_CALL(int, append_int32, appender_, value));
    }
    void put(std::int64_t value) {
      check(RANGELINE_BENCH_DUCKDB_CALL(int, append_int64, appender_, value));
    }
    void put(double value) {
      check(RANGELINE_BENCH_DUCKDB_CALL(int, append_double, appender_, value));
    }
    void put(std::string_view text) {
      check(RANGELINE_BENCH_DUCKDB_CALL(int, append_varchar_length, appender_, text.data(),
                                        Index{text.size()}));
    }
    void put(std::span<const double> values) {
      for (const double value : values) put(value);
    }

    void check(int state) const {
      if (state == 0) return;
      const char* message = RANGELINE_BENCH_DUCKDB_CALL(const char*, appender_error, appender_);
      fail(message != nullptr ? message : "cannot append a row");
    }

    Handle appender_ = nullptr;
  };

  /// Whether the build found DuckDB. Without it, nothing else here may be used.
  static bool isAvailable() { return !std::string_view(kLibrary).empty(); }

  /// The library's version, such as `v1.5.1`.
  static std::string version() {
    return reinterpret_cast<const char* (*)()>(symbol("duckdb_library_version"))();
  }

  DuckDb() {
    Handle config = nullptr;
    RANGELINE_BENCH_DUCKDB_CALL(int, create_config, &config);
    int state = RANGELINE_BENCH_DUCKDB_CALL(int, set_config, config, "threads", "1");
    state |= RANGELINE_BENCH_DUCKDB_CALL(int, set_config, config, "autoinstall_known_extensions",
                                         "false");
    char** const noMessage = nullptr;
    state |= RANGELINE_BENCH_DUCKDB_CALL(int, open_ext, ":memory:", &database_, config, noMessage);
    RANGELINE_BENCH_DUCKDB_CALL(void, destroy_config, &config);
    if (state == 0 && RANGELINE_BENCH_DUCKDB_CALL(int, connect, database_, &connection_) == 0)
      return;
    RANGELINE_BENCH_DUCKDB_CALL(void, close, &database_);
    fail("cannot open a database");
  }
  DuckDb(const DuckDb&) = delete;
  DuckDb& operator=(const DuckDb&) = delete;
  ~DuckDb() {
    RANGELINE_BENCH_DUCKDB_CALL(void, disconnect, &connection_);
    RANGELINE_BENCH_DUCKDB_CALL(void, close, &database_);
  }

  /// Runs the statements to their end, and returns the rows of the last.
  Result run(const std::string& sql) const { return {connection_, sql}; }

#undef RANGELINE_BENCH_DUCKDB_CALL

 private:
#ifdef RANGELINE_BENCH_DUCKDB
  static constexpr const char* kLibrary = RANGELINE_BENCH_DUCKDB;
#else
  static constexpr const char* kLibrary = "";
#endif

  [[noreturn]] static void fail(const std::string& message) {
    throw std::runtime_error("DuckDB: " + message);
  }

  /// Loads the library apart from the program's own, where the system can. conda-forge's build
  /// needs its own libstdc++, which must not replace the one that rangeline is measured with.
  static void* load() {
#ifdef __GLIBC__
    void* library = dlmopen(LM_ID_NEWLM, kLibrary, RTLD_NOW);
#else
    void* library = dlopen(kLibrary, RTLD_NOW | RTLD_LOCAL);
#endif
    if (library == nullptr) fail(dlerror());
    return library;
  }

  static void* symbol(const char* name) {
    static void* const kLoaded = load();
    void* found = dlsym(kLoaded, name);
    if (found == nullptr) fail(std::string("the library lacks ") + name + "; use 1.0 or newer");
    return found;
  }

  Handle database_ = nullptr;
  Handle connection_ = nullptr;
};

}  // namespace bench
