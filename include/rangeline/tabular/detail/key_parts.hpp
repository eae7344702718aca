#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/tabular/detail/stored_type.hpp"

// A key or an indexed value as a list of scalars.

namespace rangeline::detail::tabular {

/// The name of part `index` of something named `whole`.
inline std::string partName(std::string_view whole, std::string_view label, std::size_t index) {
  return label.empty() ? fmt::format("{}.{}", whole, index) : fmt::format("{}.{}", whole, label);
}

struct KeyPart {
  std::string path;
  Scalar scalar;
  /// For each optional that starts here, outermost first: how many parts it holds.
  std::vector<std::size_t> optionals = {};
  std::size_t column = 0;

  /// Whether the part's bytes sort as SQL sorts its values. They do not in nested optionals and
  /// optional products, whose NULLs differ in their bytes.
  bool sortsAsSqlDoes() const {
    return optionals.empty() || (optionals.size() == 1 && optionals.front() == 1);
  }
};

using KeyParts = std::vector<KeyPart>;

inline void appendKeyParts(KeyParts& parts, const StoredType& type, const std::string& path) {
  using Form = StoredType::Form;
  if (type.form == Form::kOptional) {
    const std::size_t first = parts.size();
    appendKeyParts(parts, type.parts.front(), path);
    // The flag of an optional with nothing in it still has to be read.
    if (parts.size() == first) parts.push_back({path, {Meaning::kFixedBytes}});
    parts[first].optionals.insert(parts[first].optionals.begin(), parts.size() - first);
  } else if (type.form == Form::kProduct) {
    for (std::size_t i = 0; i < type.parts.size(); ++i) {
      appendKeyParts(parts, type.parts[i], partName(path, type.parts[i].label, i));
    }
  } else if (type.form == Form::kArray) {
    for (std::size_t i = 0; i < type.count; ++i) {
      appendKeyParts(parts, type.parts.front(), partName(path, "", i));
    }
  } else {
    parts.push_back({path, type.scalar});
  }
}

inline KeyParts keyPartsOf(std::string_view typeName, const std::string& path) {
  KeyParts parts;
  appendKeyParts(parts, storedTypeOf(typeName), path);
  return parts;
}

/// Calls `visit(number, in)` for each part of an encoded key in turn, until it returns false. `in`
/// is null if the part is in an unset optional, and otherwise `visit` reads the part from it.
/// Padding may follow the last part.
template <class Visit>
absl::Status forEachKeyPart(const KeyParts& parts, std::string_view bytes, Visit visit) {
  ByteReader in(bytes);
  std::size_t nulls = 0;
  for (std::size_t number = 0; number < parts.size(); ++number) {
    for (const std::size_t held : parts[number].optionals) {
      if (nulls == 0 && !readFlag(in)) nulls = held;
    }
    if (!visit(number, nulls == 0 ? &in : nullptr)) break;
    if (nulls > 0) --nulls;
  }
  return in.ok() ? absl::OkStatus() : damaged("a stored key");
}

}  // namespace rangeline::detail::tabular
