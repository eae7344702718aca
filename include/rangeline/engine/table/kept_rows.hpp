#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary/fold.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/engine/table/links.hpp"
#include "rangeline/engine/table/pending_entries.hpp"

namespace rangeline::detail {

/// Says from where each key's rows of a trimmed index are kept: from the cutoff, or from the start
/// of a window that spans it, which a correction has to fold again.
inline KeptFrom keptFrom(const TableView& view, const StoredIndex& index,
                         std::span<const FoldLink> folds) {
  std::string cutoff(view.state->cutoffOf(index.numberInKind));
  std::vector<KeptFrom> ofFolds;
  for (const FoldLink& fold : folds) {
    if (fold.index != &index || cutoff.empty()) continue;
    const KeySpace& space = view.table->storedProcessor(fold.name())->space;
    ofFolds.push_back(
        fold.declared->keptFrom(cutoff, std::make_shared<PendingEntries>(view.stored, space)));
  }
  return [cutoff = std::move(cutoff),
          ofFolds = std::move(ofFolds)](std::string_view key) -> absl::StatusOr<std::string> {
    std::string least = cutoff;
    for (const KeptFrom& ofFold : ofFolds) {
      RANGELINE_DETAIL_ASSIGN(std::string from, ofFold(key));
      if (from < least) least = std::move(from);
    }
    return least;
  };
}

}  // namespace rangeline::detail
