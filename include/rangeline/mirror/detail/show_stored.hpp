#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/codec/detail/type_tree.hpp"
#include "rangeline/query/detail/given_range.hpp"

namespace rangeline::detail {

/// An edge of an index as people read it, by the stored name of the index's type.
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
  if (name == "float32") return showEdge<float>(edge);
  if (name == "float64") return showEdge<double>(edge);
  if (name == "absl::Time") return showEdge<absl::Time>(edge);
  if (name == "absl::Duration") return showEdge<absl::Duration>(edge);
  if (name == "absl::CivilDay") return showEdge<absl::CivilDay>(edge);
  return quote(edge);
}

}  // namespace rangeline::detail
