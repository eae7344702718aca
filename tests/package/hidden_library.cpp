// With LIBRARY, a shared library that exports one function and has its own copy of rangeline.
// Otherwise the program that uses it.

#include <memory>
#include <optional>
#include <rangeline/rangeline.hpp>

namespace rl = rangeline;
using Numbers = rl::Mirror<int, int>;

[[gnu::visibility("default")]] Numbers openInLibrary(const std::shared_ptr<rl::Store>& store);

#ifdef LIBRARY

Numbers openInLibrary(const std::shared_ptr<rl::Store>& store) {
  return Numbers::open(store, "a").value();
}

#else

int main() {
  const auto store = rl::InMemoryStore::create();
  const Numbers a = openInLibrary(store);
  const Numbers b = Numbers::open(store, "b").value();
  auto join = rl::multiSubscribe({}, rl::OptionalSide{a}, rl::OptionalSide{b}).value();
  if (!b.put(1, 100).ok() || !b.put(1, 200).ok() || !a.put(1, 7).ok()) return 1;
  while (const auto event = join.poll().value()) {
    const auto& [first, second] = event->values;
    if (event->side == 0) fmt::print("{} with {}\n", *first, second.value_or(0));
  }

  const auto nested = [&](std::optional<int>& /*value*/) {
    fmt::print("{}\n", absl::StatusCodeToString(a.put(2, 2).code()));
    return false;
  };
  return b.update(1, nested).ok() ? 0 : 1;
}

#endif
