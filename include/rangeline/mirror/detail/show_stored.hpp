#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/codec/detail/key_encoding.hpp"
#include "rangeline/codec/detail/show.hpp"
#include "rangeline/codec/detail/type_tree.hpp"

namespace rangeline::detail {

/// A key or an edge of an index as people read it, by the stored name of its type.
[[gnu::cold]] inline std::string showStoredEdge(std::string_view typeName, std::string_view edge) {
  const TypeTree whole = TypeParser::parse(typeName);
  const TypeTree* type = &whole;
  while (type->form == TypeTree::Form::kStoredAs) type = &type->parts.front();
  if (type->scalar == nullptr) return quote(edge);
  if (const std::size_t bits = type->scalar->integerBits; bits != 0 && bits <= 64) {
    const std::uint64_t word = leadingWord(edge);
    if (type->scalar->kind != ColumnKind::kSigned) return show(word >> (64 - bits));
    return show(static_cast<std::int64_t>(word ^ kSignBit) >> (64 - bits));
  }
  const std::string_view name = type->scalar->name;
  // To name a `KeyCodec` here would keep a host from specialising it.
  const std::string padded = std::string(edge).append(2 * kWordBytes, '\0');
  ByteReader in(padded);
  if (std::string text; name == "string") {
    readTerminated(in, text);
    if (in.ok()) return quote(text);
  }
  if (name == "float32") return show(readRealKey<float>(in));
  if (name == "float64") return show(readRealKey<double>(in));
  if (name == "absl::Time") {
    return show(StoredAs<absl::Time>::restore(
        {static_cast<std::int64_t>(in.bigEndian(kWordBytes) ^ kSignBit),
         static_cast<std::uint32_t>(in.bigEndian(4))}));
  }
  return quote(edge);
}

}  // namespace rangeline::detail
