#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "rangeline/sql/detail/comparison.hpp"

// Turns the conditions of a scan into the ranges of encodings to read.

namespace rangeline::detail::sql {

/// Seek ranges that are ascending and disjoint, and of which none is empty.
using SeekRanges = std::vector<SeekRange>;

inline void normalise(SeekRanges& seekRanges) {
  std::erase_if(seekRanges, [](const SeekRange& seekRange) { return seekRange.range.isEmpty(); });
  std::sort(seekRanges.begin(), seekRanges.end(),
            [](const SeekRange& a, const SeekRange& b) { return a.range.from < b.range.from; });
  SeekRanges merged;
  for (SeekRange& seekRange : seekRanges) {
    if (merged.empty() || !merged.back().range.contains(seekRange.range.from)) {
      merged.push_back(std::move(seekRange));
      continue;
    }
    SeekRange& last = merged.back();
    last.isPoint = last.isPoint && seekRange.isPoint;
    if (!seekRange.range.to || !last.range.contains(*seekRange.range.to)) {
      last.range.to = std::move(seekRange.range.to);
    }
  }
  seekRanges = std::move(merged);
}

/// The least range that holds one or more seek ranges.
inline ByteRange hullOf(const SeekRanges& seekRanges) {
  return {seekRanges.front().range.from, seekRanges.back().range.to};
}

inline bool arePoints(const SeekRanges& seekRanges) {
  return std::ranges::all_of(seekRanges, &SeekRange::isPoint);
}

/// What all the conditions on one part leave of it.
inline SeekRanges seekRangesOfPart(const KeyPart& part, const Conditions& conditions) {
  SeekRange common;
  SeekRanges listed(1);
  for (const Condition& condition : conditions) {
    const Term& term = condition.term();
    if (!term.seeks || term.column != part.column) continue;
    if (term.op != Op::kIn) {
      common.intersect(seekRangeOf(part, condition, condition.operands().front()));
      continue;
    }
    listed.clear();
    for (const SqlValue& item : condition.operands()) {
      listed.push_back(seekRangeOf(part, condition, item));
    }
  }
  for (SeekRange& seekRange : listed) seekRange.intersect(common);
  normalise(listed);
  return listed;
}

/// The keys or indexed values that can satisfy `conditions`. If all are points, they are whole
/// ones.
inline SeekRanges seekRangesOf(const KeyParts& parts, const Conditions& conditions) {
  if (parts.empty()) return SeekRanges(1);
  SeekRanges found{SeekRange::at("")};
  for (const KeyPart& part : parts) {
    const SeekRanges ofPart = seekRangesOfPart(part, conditions);
    // A plan has at most one list on these parts, so this does not multiply.
    SeekRanges longer;
    for (const SeekRange& prefix : found) {
      for (const SeekRange& seekRange : ofPart)
        longer.push_back(seekRange.after(prefix.range.from));
    }
    found = std::move(longer);
    if (!arePoints(found)) break;
  }
  return found;
}

}  // namespace rangeline::detail::sql
