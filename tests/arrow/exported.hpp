#pragma once

#include <absl/status/statusor.h>
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/arrow/export_arrow.hpp"
#include "support/status.hpp"

// Reads Arrow's C structs by the specification alone, as text.

namespace rangeline::testing {

/// Releases the struct that it holds.
template <class Struct>
struct Held : Struct {
  Held() : Struct{} {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() {
    if (this->release != nullptr) this->release(this);
    CHECK((this->release == nullptr));
  }
};

/// `name:format`, with `?` if it is nullable, and any children in parentheses.
inline std::string describe(const ArrowSchema& type) {
  std::string text = fmt::format("{}:{}{}", type.name, type.format,
                                 (type.flags & ARROW_FLAG_NULLABLE) != 0 ? "?" : "");
  for (std::int64_t n = 0; n < type.n_children; ++n)
    text += (n == 0 ? "(" : " ") + describe(*type.children[n]);
  return type.n_children > 0 ? text + ")" : text;
}

template <class T>
T itemOf(const void* buffer, std::int64_t n) {
  T item{};
  std::memcpy(&item, static_cast<const T*>(buffer) + n, sizeof item);
  return item;
}

inline bool bitOf(const void* buffer, std::int64_t n) {
  return (itemOf<unsigned char>(buffer, n / 8) >> n % 8 & 1) != 0;
}

inline std::string showNumber(std::string_view format, const void* data, std::int64_t n) {
  if (format == "tdD") return fmt::to_string(itemOf<std::int32_t>(data, n));
  switch (format.front()) {
    case 'b':
      return fmt::to_string(bitOf(data, n));
    case 'c':
      return fmt::to_string(+itemOf<std::int8_t>(data, n));
    case 'C':
      return fmt::to_string(+itemOf<std::uint8_t>(data, n));
    case 's':
      return fmt::to_string(itemOf<std::int16_t>(data, n));
    case 'S':
      return fmt::to_string(itemOf<std::uint16_t>(data, n));
    case 'i':
      return fmt::to_string(itemOf<std::int32_t>(data, n));
    case 'I':
      return fmt::to_string(itemOf<std::uint32_t>(data, n));
    case 'L':
      return fmt::to_string(itemOf<std::uint64_t>(data, n));
    case 'f':
      return fmt::to_string(itemOf<float>(data, n));
    case 'g':
      return fmt::to_string(itemOf<double>(data, n));
    case 'd':
      return fmt::to_string(itemOf<detail::Int128>(data, n));
    default:
      return fmt::to_string(itemOf<std::int64_t>(data, n));
  }
}

/// Value `n` of an array. A string is as it is, a list is in brackets and a struct in braces.
inline std::string showValue(const ArrowSchema& type, const ArrowArray& array, std::int64_t n) {
  if (array.null_count > 0 && !bitOf(array.buffers[0], n)) return "null";
  const std::string_view format = type.format;
  std::string text;
  if (format == "+s") {
    for (std::int64_t part = 0; part < array.n_children; ++part)
      text += (part > 0 ? "," : "") + showValue(*type.children[part], *array.children[part], n);
    return "{" + text + "}";
  }
  if (format != "+l" && format != "u" && format != "z")
    return showNumber(format, array.buffers[1], n);
  const auto begin = itemOf<std::int32_t>(array.buffers[1], n);
  const auto end = itemOf<std::int32_t>(array.buffers[1], n + 1);
  if (format != "+l")
    return {static_cast<const char*>(array.buffers[2]) + begin,
            static_cast<std::size_t>(end - begin)};
  for (std::int32_t item = begin; item < end; ++item)
    text += (item > begin ? "," : "") + showValue(*type.children[0], *array.children[0], item);
  return "[" + text + "]";
}

/// Checks what consumers rely on: counts that agree, and no null buffer but that of validity.
inline void checkArray(const ArrowSchema& type, const ArrowArray& array) {
  const std::string_view format = type.format;
  REQUIRE(array.n_buffers == (format == "+s" ? 1 : format == "u" || format == "z" ? 3 : 2));
  REQUIRE(array.n_children == type.n_children);
  for (std::int64_t n = 1; n < array.n_buffers; ++n) REQUIRE(array.buffers[n] != nullptr);
  std::int64_t nulls = 0;
  for (std::int64_t n = 0; array.buffers[0] != nullptr && n < array.length; ++n)
    nulls += bitOf(array.buffers[0], n) ? 0 : 1;
  CHECK(array.null_count == nulls);
  CHECK((nulls == 0 || (type.flags & ARROW_FLAG_NULLABLE) != 0));
  if (array.n_buffers == 3 || format == "+l") CHECK(itemOf<std::int32_t>(array.buffers[1], 0) == 0);
  for (std::int64_t n = 0; n < array.n_children; ++n) {
    CHECK(array.children[n]->length ==
          (format == "+s" ? array.length : itemOf<std::int32_t>(array.buffers[1], array.length)));
    checkArray(*type.children[n], *array.children[n]);
  }
}

/// All that a stream gives.
struct Exported {
  explicit Exported(ArrowArrayStream& stream) {
    Held<ArrowSchema> schema;
    REQUIRE(stream.get_schema(&stream, &schema) == 0);
    type = describe(schema);
    while (true) {
      Held<ArrowArray> batch;
      code = stream.get_next(&stream, &batch);
      if (code != 0) error = stream.get_last_error(&stream);
      if (code != 0 || batch.release == nullptr) break;
      checkArray(schema, batch);
      batchRows.push_back(batch.length);
      for (std::int64_t column = 0; column < batch.n_children; ++column) {
        std::string& text = columns[schema.children[column]->name];
        for (std::int64_t n = 0; n < batch.length; ++n)
          text += showValue(*schema.children[column], *batch.children[column], n) + ";";
      }
    }
  }

  std::string type;
  std::map<std::string, std::string> columns;  ///< each value is followed by `;`
  std::vector<std::int64_t> batchRows;
  int code = 0;
  std::string error;
};

template <class K, class V>
Exported exported(const Reader<K, V>& reader, const std::type_identity_t<RangeQuery<K, V>>& query =
                                                  RangeQuery<K, V>::withNoBounds()) {
  Held<ArrowArrayStream> stream;
  REQUIRE_OK(exportArrow(reader, query, &stream));
  return Exported(stream);
}

}  // namespace rangeline::testing
