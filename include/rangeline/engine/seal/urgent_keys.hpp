#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/engine/read/page_reader.hpp"
#include "rangeline/engine/seal/seal_step.hpp"

namespace rangeline::detail {

/// Whether the erased keys of a span lie so close that a reader would step over many at a time. If
/// they lie in many pages, they are no burden, and sealing them would rewrite a page for each.
inline absl::StatusOr<bool> areDense(PageReader& pages, const KeySpan& span) {
  constexpr int kMostPages = 3;
  RANGELINE_DETAIL_TRY(pages.seekAfter({span.first}));
  for (int count = 1; !pages.page()->isEnd() && pages.page()->lastKey() < span.last; ++count) {
    const PagePtr page = pages.page();
    // Each entry of an older format has one key.
    if (page->isLegacy() || count == kMostPages) return page->isLegacy();
    RANGELINE_DETAIL_TRY(pages.next(*page));
  }
  return true;
}

/// The next step that seals keys of `index` out of turn: a history that has filled a leaf, or many
/// erased neighbours. It takes what it has looked at from the back of `urgent`, which it sorts.
inline absl::StatusOr<SealStep> takeUrgentStep(const TableView& view, const StoredIndex& index,
                                               std::vector<KeySpan>& urgent) {
  sortBy(urgent, [](const KeySpan& a, const KeySpan& b) { return a.first > b.first; });
  PageReader pages(view, index);
  Tail rest = view.tailOf(index);
  SealStep step{Tail(index)};
  for (std::optional<std::string> done; !urgent.empty() && !step.isFull(); urgent.pop_back()) {
    const KeySpan& span = urgent.back();
    if (done && span.last <= *done) continue;
    if (!index.isHistory()) {
      RANGELINE_DETAIL_ASSIGN(const bool isDense, areDense(pages, span));
      if (!isDense) continue;
    }
    step.take(rest, span.first, span.last);
    done = span.last;
  }
  return step;
}

}  // namespace rangeline::detail
