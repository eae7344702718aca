#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

namespace rangeline::detail {

/// Sorts a list of strings, and leaves each once. Each use of `std::sort` is slow to compile, so
/// all such lists share this one.
template <class Strings>
void sortDistinct(Strings& strings) {
  std::string* const first = strings.data();
  std::sort(first, first + strings.size());
  strings.resize(static_cast<std::size_t>(std::unique(first, first + strings.size()) - first));
}

}  // namespace rangeline::detail
