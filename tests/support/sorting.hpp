#pragma once

#include <list>
#include <vector>

namespace rangeline::testing {

/// Sorts by rank, and keeps the order of equals. `std::stable_sort` draws a warning from clang with
/// the library of g++ 12.
template <class T>
void sortStably(std::vector<T>& items, const auto& rankOf) {
  std::list sorted(items.begin(), items.end());
  sorted.sort([&](const T& a, const T& b) { return rankOf(a) < rankOf(b); });
  items.assign(sorted.begin(), sorted.end());
}

}  // namespace rangeline::testing
