#pragma once

#include <cstdint>
#include <utility>

#include "rangeline/engine/read/key_walk.hpp"
#include "rangeline/engine/read/view_source.hpp"

namespace rangeline::detail {

/// Whole histories, for a reader that only adds rows up: each key's chunks as they are, and then
/// its tail. It merges nothing, so it is not for an index whose rows replace each other.
class UnorderedSource final : public ViewSource {
 public:
  UnorderedSource(TableView&& tableView, Scan&& wanted, const StoredIndex& index)
      : ViewSource(std::move(tableView), std::move(wanted)),
        chunks_(view(), index, /*wantsRows=*/false),
        tailColumns_(index.width) {}

  static bool serves(const Scan& scan, const StoredIndex& index) {
    return scan.isUnordered && !scan.keyList && scan.range.isEverything() &&
           !index.replacement.isOn();
  }

  std::uint64_t chunksRead() const override { return chunks_.chunksRead(); }

 private:
  absl::Status read(Run& run) override {
    absl::Status status;
    while (run.empty()) {
      if (isInChain_) {
        RANGELINE_DETAIL_TRY(chunks_.findNextInChain());
        takeSealed(chunks_.chunk()->rowsAt(0), run);
      } else if (history_ != nullptr) {
        run = std::exchange(history_, nullptr)->totalledRows(keys_.key(), tailColumns_, totals_);
      } else if (keys_.next(status)) {
        enterKey(run);
      } else {
        break;
      }
    }
    return status;
  }

  void enterKey(Run& run) {
    const std::size_t slot = chunks_.index().slot;
    if (const Cow<KeyTail>* next = keys_.tailAhead(1)) (*next)->history(slot).prefetchTotals();
    if (keys_.tail() != nullptr) history_ = &keys_.tail()->history(slot);
    if (keys_.stored() != nullptr && (history_ == nullptr || !history_->isPurged()))
      takeSealed(keys_.stored()->rows(), run);
  }

  void takeSealed(const Run& rows, Run& run) {
    chunks_.noteRead();
    isInChain_ = !chunks_.chunk()->isOpen();
    run = rows;
  }

  ChunkReader chunks_;
  KeyWalk<HistoryKeys> keys_{view(), scan(), HistoryKeys(chunks_)};
  bool isInChain_ = false;
  const HistoryTail* history_ = nullptr;  ///< while its rows are still to come
  Columns tailColumns_;
  RunTotals totals_;
};

}  // namespace rangeline::detail
