#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

// Each use of `std::sort` is slow to compile, so what every program needs shares the two here.

namespace rangeline::detail {

/// The numbers below `count`, in the order that `precedes` gives them.
[[gnu::noinline]] inline std::vector<std::size_t> sortedOrder(
    std::size_t count, absl::FunctionRef<bool(std::size_t, std::size_t)> precedes) {
  std::vector<std::size_t> order(count);
  std::iota(order.data(), order.data() + count, 0);
  std::sort(order.data(), order.data() + count, precedes);
  return order;
}

/// Sorts `items`, as `std::sort` does.
template <class T, class Precedes>
void sortBy(std::vector<T>& items, Precedes precedes) {
  if (std::is_sorted(items.begin(), items.end(), precedes)) return;
  const auto byNumber = [&](std::size_t a, std::size_t b) { return precedes(items[a], items[b]); };
  std::vector<T> sorted;
  sorted.reserve(items.size());
  for (const std::size_t n : sortedOrder(items.size(), byNumber))
    sorted.push_back(std::move(items[n]));
  items.swap(sorted);
}

/// Sorts a list of strings, and leaves each once.
template <class Strings>
void sortDistinct(Strings& strings) {
  std::string* const first = strings.data();
  std::sort(first, first + strings.size());
  strings.resize(static_cast<std::size_t>(std::unique(first, first + strings.size()) - first));
}

}  // namespace rangeline::detail
