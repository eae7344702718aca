#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/rows/replacement.hpp"
#include "rangeline/rows/run.hpp"

// The one definition of how newer rows join older ones. Reading, sealing and the tail all use it.

namespace rangeline::detail {

using Runs = absl::InlinedVector<Run, 4>;

/// The rows of `run` with places in [`from`, `to`).
[[gnu::always_inline]] inline Run slice(Run run, const std::optional<PlaceView>& from,
                                        const std::optional<PlaceView>& to) {
  const std::size_t size = run.size();
  if (from && !run.empty()) run.begin = lowerBound(run.columns, run.begin, run.end, *from);
  if (to && !run.empty()) run.end = lowerBound(run.columns, run.begin, run.end, *to);
  if (run.size() != size) run.totals = nullptr;
  return run;
}

inline PlaceView beforeEquals(PlaceView place) { return {place.head, place.rest, 0}; }
inline PlaceView afterEquals(PlaceView place) {
  return {place.head, place.rest, ~std::uint64_t{0}};
}

/// Appends the parts of the ascending `run` that `drop(row)` spares.
template <class Drop>
void appendSpared(Run run, Runs& out, Drop drop) {
  for (std::size_t row = run.begin; row < run.end; ++row) {
    if (!drop(row)) continue;
    if (row > run.begin) out.push_back(run.take(row - run.begin));
    run.take(1);
  }
  if (!run.empty()) out.push_back(run);
}

/// Appends the rows of `older` that no row of `newer` replaces.
[[gnu::noinline]] inline void appendUnreplaced(const Run& older, const Run& newer,
                                               const Replacement& rule, Runs& out) {
  const Run rivals =
      slice(newer, beforeEquals(older.place(0)), afterEquals(older.place(older.size() - 1)));
  if (rivals.empty()) return out.push_back(older);
  std::vector<std::size_t> sorted(rivals.size());
  std::iota(sorted.begin(), sorted.end(), rivals.begin);
  sortRows(sorted, [&](std::size_t a, std::size_t b) {
    return std::is_lt(rule.compare(newer.columns, a, newer.columns, b));
  });
  appendSpared(older, out, [&](std::size_t row) {
    const auto order = [&](std::size_t rival) {
      return rule.compare(newer.columns, rival, older.columns, row);
    };
    const auto rival = std::partition_point(sorted.begin(), sorted.end(),
                                            [&](std::size_t at) { return std::is_lt(order(at)); });
    return rival != sorted.end() && std::is_eq(order(*rival));
  });
}

/// Appends `sealed` and `inserted` in order, as slices of them, less the sealed rows that any row
/// of `tail` replaces. `inserted` is part of `tail`, and all three ascend.
inline void mergeRuns(const Run& sealed, Run inserted, const Run& tail, const Replacement& rule,
                      Runs& out) {
  // Rows mostly arrive in order, and then no search is needed.
  if (!rule.isOn() &&
      (sealed.empty() || inserted.empty() || sealed.head(sealed.size() - 1) < inserted.head(0))) {
    if (!sealed.empty()) out.push_back(sealed);
    if (!inserted.empty()) out.push_back(inserted);
    return;
  }
  Runs kept;
  if (rule.isOn() && !sealed.empty() && !tail.empty()) {
    appendUnreplaced(sealed, tail, rule, kept);
  } else {
    kept.push_back(sealed);
  }
  for (Run older : kept) {
    while (!older.empty() && !inserted.empty()) {
      const std::size_t earlier =
          lowerBound(older.columns, older.begin, older.end, inserted.place(0)) - older.begin;
      if (earlier > 0) out.push_back(older.take(earlier));
      if (older.empty()) break;
      const std::size_t later =
          lowerBound(inserted.columns, inserted.begin + 1, inserted.end, older.place(0));
      out.push_back(inserted.take(later - inserted.begin));
    }
    if (!older.empty()) out.push_back(older);
  }
  if (!inserted.empty()) out.push_back(inserted);
}

}  // namespace rangeline::detail
