#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

// Each use of `std::sort` is slow to compile, so the sorts that every mirror needs share this file.

namespace rangeline::detail {

[[gnu::noinline]] inline void sortRows(std::span<std::size_t> rows,
                                       absl::FunctionRef<bool(std::size_t, std::size_t)> isBefore) {
  std::sort(rows.data(), rows.data() + rows.size(), isBefore);
}

/// Sorts a list of strings, and leaves each once.
template <class Strings>
void sortDistinct(Strings& strings) {
  std::string* const first = strings.data();
  std::sort(first, first + strings.size());
  strings.resize(static_cast<std::size_t>(std::unique(first, first + strings.size()) - first));
}

}  // namespace rangeline::detail
