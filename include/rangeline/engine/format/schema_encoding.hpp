#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/engine/format/schema.hpp"

// A schema is stored as its members in the order below: numbers as varints, text after its length,
// and lists after their count.

namespace rangeline::detail {

template <class T>
auto storedMembers(T& item) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::same_as<Plain, FieldSpec>) {
    return std::tie(item.name, item.type, item.kinds, item.fallback);
  } else if constexpr (std::same_as<Plain, IndexSpec>) {
    return std::tie(item.kind, item.name, item.source.field, item.source.type, item.version,
                    item.duplicates, item.id.field, item.id.type, item.purgeOnDelete);
  } else if constexpr (std::same_as<Plain, SchemaIndex>) {
    return std::tie(item.spec, item.part);
  } else {
    return std::tie(item.id, item.instance, item.keyType, item.fields, item.layouts, item.point,
                    item.indexes, item.hasChangelog, item.nextPart, item.garbage);
  }
}

template <class T>
void appendStored(std::string& out, const T& item) {
  if constexpr (std::is_scalar_v<T>) {
    appendVarint(out, static_cast<std::uint64_t>(item));
  } else if constexpr (std::same_as<T, std::string>) {
    appendSized(out, item);
  } else if constexpr (kIsInstance<T, std::vector>) {
    appendVarint(out, item.size());
    for (const auto& element : item) appendStored(out, element);
  } else {
    std::apply([&](const auto&... member) { (appendStored(out, member), ...); },
               storedMembers(item));
  }
}

template <class T>
void readStored(ByteReader& in, T& item) {
  if constexpr (std::is_scalar_v<T>) {
    item = static_cast<T>(in.varint());
  } else if constexpr (std::same_as<T, std::string>) {
    item = in.sized();
  } else if constexpr (kIsInstance<T, std::vector>) {
    for (std::size_t left = in.count(); left > 0 && in.ok(); --left)
      readStored(in, item.emplace_back());
  } else {
    std::apply([&](auto&... member) { (readStored(in, member), ...); }, storedMembers(item));
  }
}

/// Whether `numbers` all differ, and lie in [`least`, `limit`).
inline bool areDistinctWithin(std::vector<std::uint64_t> numbers, std::uint64_t least,
                              std::uint64_t limit) {
  std::sort(numbers.begin(), numbers.end());
  return numbers.empty() || (numbers.front() >= least && numbers.back() < limit &&
                             std::adjacent_find(numbers.begin(), numbers.end()) == numbers.end());
}

inline bool isCoherent(const FieldSpec& field) {
  ByteReader fallback(field.fallback);
  for (const ColumnKind kind : field.kinds) {
    if (kind > ColumnKind::kPresence) return false;
    EncodedCells(fallback).skip(kind);
  }
  return field.fallback.empty() || fallback.finished();
}

/// Whether every number in `schema` is one that the rest of the library can act on.
inline bool isCoherent(const Schema& schema) {
  bool coherent = schema.id > 0 && schema.id <= KeySpace::kMaxMirror && !schema.layouts.empty() &&
                  schema.nextPart > kLatestPart && schema.nextPart <= KeySpace::kMaxPart;
  for (const FieldSpec& field : schema.fields) coherent &= isCoherent(field);
  for (const std::vector<std::uint64_t>& layout : schema.layouts)
    coherent &= areDistinctWithin(layout, 0, schema.fields.size());
  // An index whose part was also garbage would be deleted.
  std::vector<std::uint64_t> parts = schema.garbage;
  for (const auto& [spec, part] : schema.indexes) {
    parts.push_back(part);
    coherent &= spec.kind <= IndexKind::kCustom && spec.duplicates <= Duplicates::kReplaceSameId;
  }
  return coherent && areDistinctWithin(std::move(parts), kLatestPart + 1, schema.nextPart);
}

inline std::string encodeSchema(const Schema& schema) {
  std::string bytes;
  appendStored(bytes, schema);
  return bytes;
}

inline absl::StatusOr<Schema> decodeSchema(std::string_view bytes) {
  ByteReader in(bytes);
  Schema schema;
  readStored(in, schema);
  if (!in.finished() || !isCoherent(schema)) return damaged("the stored schema");
  return schema;
}

}  // namespace rangeline::detail
