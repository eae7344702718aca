#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/sql/detail/comparison.hpp"

// Turns the conditions of a scan into the stretches to read.

namespace rangeline::detail::sql {

/// Ascending and disjoint, and none is empty.
using Stretches = std::vector<Stretch>;

inline void normalise(Stretches& stretches) {
  std::erase_if(stretches, [](const Stretch& stretch) { return stretch.range.isEmpty(); });
  std::sort(stretches.begin(), stretches.end(),
            [](const Stretch& a, const Stretch& b) { return a.range.from < b.range.from; });
  Stretches merged;
  for (Stretch& stretch : stretches) {
    if (merged.empty() || !merged.back().range.contains(stretch.range.from)) {
      merged.push_back(std::move(stretch));
      continue;
    }
    Stretch& last = merged.back();
    last.isPoint = last.isPoint && stretch.isPoint;
    if (!stretch.range.to || !last.range.contains(*stretch.range.to)) {
      last.range.to = std::move(stretch.range.to);
    }
  }
  stretches = std::move(merged);
}

inline bool arePoints(const Stretches& stretches) {
  return std::ranges::all_of(stretches, &Stretch::isPoint);
}

/// What all the conditions on one part leave of it.
inline Stretches stretchesOfPart(const KeyPart& part, const Conditions& conditions) {
  Stretch common;
  Stretches listed(1);
  for (const Condition& condition : conditions) {
    const Term& term = condition.term();
    if (!term.seeks || term.column != part.column) continue;
    if (term.op != Op::kIn) {
      common.intersect(stretchOf(part, condition, condition.operands().front()));
      continue;
    }
    listed.clear();
    for (const SqlValue& item : condition.operands()) {
      listed.push_back(stretchOf(part, condition, item));
    }
  }
  for (Stretch& stretch : listed) stretch.intersect(common);
  normalise(listed);
  return listed;
}

/// The keys or indexed values that can satisfy `conditions`. If all are points, they are whole
/// ones.
inline Stretches stretchesOf(const KeyParts& parts, const Conditions& conditions) {
  if (parts.empty()) return Stretches(1);
  Stretches found{Stretch::at("")};
  for (const KeyPart& part : parts) {
    const Stretches ofPart = stretchesOfPart(part, conditions);
    // A plan has at most one list on these parts, so this does not multiply.
    Stretches longer;
    for (const Stretch& prefix : found) {
      for (const Stretch& stretch : ofPart) longer.push_back(stretch.after(prefix.range.from));
    }
    found = std::move(longer);
    if (!arePoints(found)) break;
  }
  return found;
}

}  // namespace rangeline::detail::sql
