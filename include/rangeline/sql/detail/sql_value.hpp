#pragma once

#include <sqlite3.h>

#include <cmath>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

static_assert(SQLITE_VERSION_NUMBER >= 3038000, "rangeline's SQL tables need SQLite 3.38 or newer");

namespace rangeline::detail::sql {

/// One of SQLite's values.
struct SqlValue {
  int type = SQLITE_NULL;
  std::int64_t integer = 0;
  double real = 0;
  std::string bytes = {};

  static SqlValue ofInteger(std::int64_t number) {
    return {.type = SQLITE_INTEGER, .integer = number};
  }
  /// A REAL. SQLite has no NaN, and stores it as NULL.
  static SqlValue ofReal(double number) {
    return {.type = std::isnan(number) ? SQLITE_NULL : SQLITE_FLOAT, .real = number};
  }
  static SqlValue ofText(std::string text) {
    return {.type = SQLITE_TEXT, .bytes = std::move(text)};
  }
  static SqlValue ofBlob(std::string blob) {
    return {.type = SQLITE_BLOB, .bytes = std::move(blob)};
  }

  bool isNumber() const { return type == SQLITE_INTEGER || type == SQLITE_FLOAT; }
};

/// Compares an integer with a double exactly, also where a double cannot hold the integer.
inline std::partial_ordering compareExactly(std::int64_t integer, double real) {
  const auto rounded = static_cast<double>(integer);
  if (rounded != real) return rounded <=> real;
  return real >= 0x1p63 ? std::partial_ordering::less : integer <=> static_cast<std::int64_t>(real);
}

/// Compares two numbers, two texts or two blobs, as SQLite does under the collation BINARY.
inline std::partial_ordering compareValues(const SqlValue& a, const SqlValue& b) {
  if (!a.isNumber()) return a.bytes <=> b.bytes;
  if (a.type == SQLITE_INTEGER) {
    return b.type == SQLITE_INTEGER ? a.integer <=> b.integer : compareExactly(a.integer, b.real);
  }
  return b.type == SQLITE_FLOAT ? a.real <=> b.real : 0 <=> compareExactly(b.integer, a.real);
}

/// Copies `value`. Nothing if SQLite runs out of memory.
inline std::optional<SqlValue> copyValue(sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) return SqlValue();
  if (type == SQLITE_INTEGER) return SqlValue::ofInteger(sqlite3_value_int64(value));
  if (type == SQLITE_FLOAT) return SqlValue::ofReal(sqlite3_value_double(value));
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
  const auto size = static_cast<std::size_t>(sqlite3_value_bytes(value));
  if (bytes == nullptr && size > 0) return std::nullopt;
  return SqlValue{.type = type, .bytes = std::string(std::string_view(bytes, size))};
}

inline void setResult(sqlite3_context* context, const SqlValue& value) {
  const std::string& bytes = value.bytes;
  // NOLINTBEGIN(performance-no-int-to-ptr): SQLITE_TRANSIENT is such a cast.
  switch (value.type) {
    case SQLITE_INTEGER:
      return sqlite3_result_int64(context, value.integer);
    case SQLITE_FLOAT:
      return sqlite3_result_double(context, value.real);
    case SQLITE_TEXT:
      return sqlite3_result_text64(context, bytes.data(), bytes.size(), SQLITE_TRANSIENT,
                                   SQLITE_UTF8);
    case SQLITE_BLOB:
      return sqlite3_result_blob64(context, bytes.data(), bytes.size(), SQLITE_TRANSIENT);
    default:
      return sqlite3_result_null(context);
  }
  // NOLINTEND(performance-no-int-to-ptr)
}

}  // namespace rangeline::detail::sql
