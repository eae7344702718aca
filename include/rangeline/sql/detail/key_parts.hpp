#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <string_view>
#include <vector>

#include "rangeline/sql/detail/scalar.hpp"
#include "rangeline/tabular/detail/key_parts.hpp"

namespace rangeline::detail::sql {

using tabular::KeyPart;
using tabular::KeyParts;

/// Sets `values` to one for each part of an encoded key or indexed value.
inline absl::Status readKeyParts(const KeyParts& parts, std::string_view bytes,
                                 std::vector<SqlValue>& values) {
  values.clear();
  return forEachKeyPart(parts, bytes, [&](std::size_t number, ByteReader* in) {
    values.push_back(in == nullptr ? SqlValue() : readKeyPart(parts[number].scalar, *in));
    return true;
  });
}

}  // namespace rangeline::detail::sql
