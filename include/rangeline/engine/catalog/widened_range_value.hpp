#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/codec/detail/key_encoding.hpp"
#include "rangeline/codec/detail/type_tree.hpp"

// A cutoff and a tier's boundary are stored as encoded range values, which outlast their index.

namespace rangeline::detail {

[[gnu::cold]] inline std::optional<std::string> widenedNumber(std::string bytes,
                                                              const NamedScalar& from,
                                                              const NamedScalar& to) {
  const bool isReal = from.name == "float32" && to.name == "float64";
  const std::size_t size = isReal ? sizeof(float) : from.integerBits / 8;
  if ((!isReal && !from.isNarrowerIntegerThan(to) && !from.fitsReal(to)) || bytes.size() > size)
    return std::nullopt;
  bytes.resize(size);
  if (isReal) {
    // To name `KeyCodec<float>` here would keep a host from specialising it.
    ByteReader in(bytes);
    const double value = readRealKey<float>(in);
    if (!in.ok()) return std::nullopt;
    bytes.clear();
    appendRealKey(bytes, value);
    return bytes;
  }
  const auto flipSign = [&] { bytes.front() ^= '\x80'; };
  const bool isSigned = from.kind == ColumnKind::kSigned;
  if (isSigned) flipSign();
  const bool isNegative = isSigned && (bytes.front() & '\x80') != 0;
  const std::size_t widerSize = from.fitsReal(to) ? kWordBytes : to.integerBits / 8;
  bytes.insert(0, widerSize - size, isNegative ? '\xff' : '\0');
  if (from.fitsReal(to)) {
    const auto integer = static_cast<std::int64_t>(leadingWord(bytes));
    bytes.clear();
    to.name == "float32" ? appendRealKey(bytes, static_cast<float>(integer))
                         : appendRealKey(bytes, static_cast<double>(integer));
    return bytes;
  }
  if (to.kind == ColumnKind::kSigned) flipSign();
  return bytes;
}

/// The key encoding in the type named `wider` of a value of `narrower`, which may lack its trailing
/// zeros. Nothing unless the types are the same, or each is stored as a number and that is wider.
[[gnu::cold]] inline std::optional<std::string> widenedRangeValue(std::string_view encoded,
                                                                  std::string_view narrower,
                                                                  std::string_view wider) {
  if (narrower == wider) return std::string(encoded);
  const TypeTree fromType = TypeParser::parse(narrower);
  const TypeTree toType = TypeParser::parse(wider);
  const TypeTree* from = &fromType;
  const TypeTree* to = &toType;
  while (from->form == TypeTree::Form::kStoredAs && to->form == from->form &&
         to->name == from->name) {
    from = &from->parts.front();
    to = &to->parts.front();
  }
  if (from->scalar == nullptr || to->scalar == nullptr) return std::nullopt;
  return widenedNumber(std::string(encoded), *from->scalar, *to->scalar);
}

}  // namespace rangeline::detail
