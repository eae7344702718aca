#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "rangeline/base/detail/member_serializer.hpp"
#include "rangeline/base/detail/sort.hpp"
#include "rangeline/engine/format/schema.hpp"
#include "rangeline/engine/format/widening.hpp"

namespace rangeline::detail {

/// The members of a stored schema, in the order of their bytes.
struct SchemaLayout {
  template <class T>
  static auto members(T& item) {
    using Plain = std::remove_const_t<T>;
    if constexpr (std::same_as<Plain, FieldSpec>) {
      return std::tie(item.name, item.type, item.kinds, item.fallback);
    } else if constexpr (std::same_as<Plain, IndexSpec>) {
      return std::tie(item.kind, item.name, item.projection.field, item.projection.type,
                      item.version, item.duplicates, item.id.field, item.id.type,
                      item.purgeOnDelete);
    } else if constexpr (std::same_as<Plain, SchemaIndex>) {
      return std::tie(item.spec, item.part);
    } else {
      return std::tie(item.id, item.instance, item.keyType, item.fields, item.layouts, item.point,
                      item.indexes, item.hasChangelog, item.nextPart, item.garbage);
    }
  }
};

using SchemaSerializer = MemberSerializer<SchemaLayout>;

/// Whether `numbers` all differ, and lie in [`least`, `limit`).
inline bool areDistinctWithin(std::vector<std::uint64_t> numbers, std::uint64_t least,
                              std::uint64_t limit) {
  sortBy(numbers, std::less());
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
                  schema.nextPart > kPointPart && schema.nextPart <= KeySpace::kMaxPart;
  for (const FieldSpec& field : schema.fields) coherent &= isCoherent(field);
  for (const std::vector<std::uint64_t>& layout : schema.layouts)
    coherent &= areDistinctWithin(layout, 0, schema.fields.size());
  // An index whose part was also garbage would be deleted.
  std::vector<std::uint64_t> parts = schema.garbage;
  for (const auto& [spec, part] : schema.indexes) {
    parts.push_back(part);
    coherent &= spec.kind <= IndexKind::kFold && spec.duplicates <= Duplicates::kVersioned;
  }
  return coherent && areDistinctWithin(std::move(parts), kPointPart + 1, schema.nextPart);
}

/// Tagged records follow a schema's members, so that it can grow. This one is a field's widening.
inline constexpr std::uint64_t kWideningTag = 1;

inline std::string encodeSchema(const Schema& schema) {
  std::string bytes;
  SchemaSerializer::append(bytes, schema);
  for (std::size_t id = 0; id < schema.fields.size(); ++id) {
    const std::string& widening = schema.fields[id].widening;
    if (!widening.empty()) SchemaSerializer::append(bytes, kWideningTag, id, widening);
  }
  return bytes;
}

inline absl::StatusOr<Schema> decodeSchema(std::string_view bytes) {
  ByteReader in(bytes);
  Schema schema;
  SchemaSerializer::read(in, schema);
  while (!in.rest().empty()) {
    const std::uint64_t tag = in.varint();
    const std::uint64_t id = in.varint();
    if (tag != kWideningTag || id >= schema.fields.size()) return damaged("the stored schema");
    schema.fields[id].widening = in.sized();
    if (!decodeWidening(schema.fields, id)) in.fail();
  }
  if (!in.finished() || !isCoherent(schema)) return damaged("the stored schema");
  return schema;
}

}  // namespace rangeline::detail
