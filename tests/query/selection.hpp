#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <type_traits>

#include "rangeline/query/bound.hpp"
#include "rangeline/query/detail/narrow.hpp"
#include "rangeline/scan/byte_range.hpp"
#include "support/status.hpp"

namespace rangeline::testing {

inline void requireOk(const absl::Status& status) { REQUIRE_OK(status); }

/// One character for each of `keys`: `x` if a scan between the bounds would meet it, else `.`.
template <class T>
std::string select(std::initializer_list<T> keys, const std::type_identity_t<Bound<T>>& lower,
                   const std::type_identity_t<Bound<T>>& upper) {
  detail::ByteRange range;
  requireOk(detail::narrow(range, lower, upper, detail::appendKey<T>));
  std::string marks;
  for (const T& key : keys) {
    std::string bytes;
    requireOk(detail::appendKey(key, bytes));
    marks += range.contains(bytes) ? 'x' : '.';
  }
  return marks;
}

}  // namespace rangeline::testing
