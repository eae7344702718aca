#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary/fold.hpp"
#include "rangeline/engine/read/key_walk.hpp"
#include "rangeline/engine/seal/seal_step.hpp"

namespace rangeline::detail {

/// Frees the rows below the cutoffs, a little on each write. Reads leave those rows out already.
///
/// A *sweep* goes through one index's keys in order, and removes all of a key's rows below the
/// cutoff but the last, and those that a fold needs. Its work is counted in rows.
class TrimSweep {
 public:
  bool hasWork() const { return !sweeps_.empty(); }
  bool isDue() const { return hasWork() && owed_ >= kStepWork; }

  /// Asks for a sweep of a range index, after any that is under way.
  void start(std::size_t numberInKind) {
    const auto waiting = sweeps_.begin() + (cursor_.empty() ? 0 : 1);
    if (std::find(waiting, sweeps_.end(), numberInKind) == sweeps_.end())
      sweeps_.push_back(numberInKind);
  }

  /// As `start`. If no sweep was under way the first step is due at once, which frees all of a
  /// small mirror's rows without a further write.
  void noteTrim(std::size_t numberInKind) {
    if (!hasWork()) owed_ = kStepWork;
    start(numberInKind);
  }

  /// Adds to the work that is owed. A sweep removes rows faster than they arrive, so it ends.
  void noteCommit(std::uint64_t records) {
    if (hasWork()) owed_ += kWorkPerRecord * records;
  }

  /// The `numberInKind` of the index that the next step is of. Needs `hasWork()`.
  std::size_t nextIndex() const { return sweeps_.front(); }

  /// Chooses that step. An error gives up the sweep.
  absl::StatusOr<SealStep> choose(const TableView& view, const KeptFrom& keptFrom) {
    owed_ -= std::min(owed_, kStepWork);
    const StoredIndex& index = view.table->ranges[sweeps_.front()];
    std::vector<RemovedSpan> removed;
    std::string from = std::exchange(cursor_, {});
    const absl::Status status = findRemovals(view, index, keptFrom, std::move(from), removed);
    if (cursor_.empty()) sweeps_.erase(sweeps_.begin());
    if (!hasWork()) owed_ = 0;
    RANGELINE_DETAIL_TRY(status);
    return SealStep::removing(view.tailOf(index), removed);
  }

 private:
  static constexpr std::uint64_t kStepWork = 65'536;
  static constexpr std::uint64_t kWorkPerRecord = 8;
  static constexpr std::uint64_t kWorkPerKey = 32;
  static constexpr std::uint64_t kWorkPerPage = 64;

  /// Fills `removed`, and sets `cursor_` unless it reaches the last key.
  absl::Status findRemovals(const TableView& view, const StoredIndex& index,
                            const KeptFrom& keptFrom, std::string from,
                            std::vector<RemovedSpan>& removed) {
    Scan scan;
    scan.keys.from = std::move(from);
    PageReader pages(view, index);
    KeyWalk keys(pages, scan);
    IndexReader history(pages);
    std::uint64_t work = 0;
    const auto isSpent = [&] { return work + kWorkPerPage * pages.pagesRead() >= kStepWork; };

    absl::Status status;
    while (keys.next(status)) {
      RANGELINE_DETAIL_ASSIGN(const std::string kept, keptFrom(keys.key()));
      const Interval below{{}, placeBefore(kept)};
      history.start(below.of(keys.key()), keys.sides());
      work += kWorkPerKey;
      std::uint64_t rows = 0;
      Place last;
      // A step that stops within a key has removed some of its rows, so the next gets further.
      for (Run run; rows < 2 || !isSpent(); rows += run.size(), work += run.size()) {
        RANGELINE_DETAIL_TRY(history.next(run));
        if (run.empty()) break;
        last = run.place(run.size() - 1);
      }
      if (rows >= 2) removed.push_back({std::string(keys.key()), {{}, std::move(last)}});
      if (!isSpent()) continue;
      cursor_ = keys.key();
      break;
    }
    return status;
  }

  std::vector<std::size_t> sweeps_;  ///< the indexes to sweep, of which the first may have begun
  std::string cursor_;               ///< the key at which that goes on, or empty
  std::uint64_t owed_ = 0;
};

}  // namespace rangeline::detail
