#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <algorithm>
#include "rangeline/engine/read/key_history.hpp"
#include "rangeline/engine/read/key_walk.hpp"
#include "rangeline/engine/read/view_source.hpp"

namespace rangeline::detail {

/// Narrows `interval` to the last `rows` rows in it, of which timed deletes are some only if
/// `countsDeletes`.
inline absl::Status keepLastRows(KeyHistory& history, ChunkReader& chunks, std::uint64_t rows,
                                 bool countsDeletes, Interval& interval) {
  const Replacement& rule = chunks.index().replacement;
  if (rows == 0) interval.endBefore({});
  history.start(interval, RunOrder::kDescending);
  for (Run run;; rows -= run.size()) {
    RANGELINE_DETAIL_TRY(history.next(chunks, run));
    if (run.empty()) return absl::OkStatus();
    if (rule.isVersioned() && !countsDeletes) {
      for (std::size_t n = 0; n < std::min<std::uint64_t>(run.size(), rows); ++n)
        rows += rule.isDelete(run.columns, run.row(n)) && rows < kUnlimited ? 1 : 0;
    }
    if (run.size() >= rows) {
      interval.startAt(run.place(rows - 1));
      return absl::OkStatus();
    }
  }
}

/// Widens `interval` to the last row before it, if there is one.
inline absl::Status addEarlierRow(KeyHistory& history, ChunkReader& chunks, Interval& interval) {
  if (interval.isEmpty()) return absl::OkStatus();
  const Interval earlier{{}, interval.from};
  history.start(earlier, RunOrder::kDescending);
  Run run;
  RANGELINE_DETAIL_TRY(history.next(chunks, run));
  if (!run.empty()) interval.from = run.place(0);
  return absl::OkStatus();
}

/// Narrows `interval` to the rows of `key` that follow `mark` in `order`.
inline void resumeAfter(const Mark& mark, const Order& order, std::string_view key,
                        Interval& interval) {
  PlaceView edge = mark.place;
  if (key != mark.key) {
    if (!order.byRange) return;
    // Of the rows at the mark's range value, an earlier key's are all done and a later key's none.
    const bool done = (key < mark.key) != order.descendingKeys;
    edge = done != order.descendingRange ? afterEquals(edge) : beforeEquals(edge);
  } else if (!order.descendingRange) {
    edge = placeAfter(edge);
  }
  order.descendingRange ? interval.endBefore(edge) : interval.startAt(edge);
}

inline RunOrder runOrderOf(const Scan& scan) {
  if (scan.order.descendingRange) return RunOrder::kDescending;
  return scan.isUnordered ? RunOrder::kAny : RunOrder::kAscending;
}

/// Starts `history`, which is open on `key`, on the rows that `scan` asks of it and that follow
/// `after`.
inline absl::Status startOnScan(KeyHistory& history, ChunkReader& chunks, const Scan& scan,
                                const std::optional<Mark>& after, std::string_view key,
                                Interval& interval) {
  interval = Interval::of(scan.range);
  if (scan.reading == Reading::kVersions)
    RANGELINE_DETAIL_TRY(addEarlierRow(history, chunks, interval));
  if (scan.lastPerKey != kUnlimited) {
    RANGELINE_DETAIL_TRY(
        keepLastRows(history, chunks, scan.lastPerKey, scan.reading != Reading::kRange, interval));
  }
  if (after) resumeAfter(*after, scan.order, key, interval);
  history.start(interval, runOrderOf(scan));
  return absl::OkStatus();
}

/// Whether the rows of the walk's key are all in the chunk that it holds, as are most of those that
/// have few.
inline bool isInOneChunk(const KeyWalk<HistoryKeys>& keys) {
  return keys.tail() == nullptr && keys.stored() != nullptr && keys.stored()->hasAllRows();
}

/// Reads a range index, by key and then by range value.
class HistorySource : public ViewSource {
 public:
  HistorySource(SharedView&& tableView, Scan&& wanted, const StoredIndex& index)
      : ViewSource(std::move(tableView), std::move(wanted)),
        chunks_(view(), index, !scan().isUnordered) {
    // The newest rows are mostly in the tail, and need no chunk.
    if (scan().keyList && scan().keyList->size() == 1 && !scan().order.descendingRange)
      chunks_.expect(scan().keyList->front());
  }

  std::uint64_t chunksRead() const override { return chunks_.chunksRead(); }

  void expectRows() override { chunks_.expectRows(); }

  void allowManyKeys() override {
    const Order& order = scan().order;
    joinsKeys_ = !order.descendingKeys && !order.descendingRange && scan().range.isEverything();
  }

 protected:
  absl::Status read(Run& run) override {
    absl::Status status;
    while (run.empty()) {
      if (!history_.isDone()) {
        RANGELINE_DETAIL_TRY(history_.next(chunks_, run));
      } else if (!keys_.next(status)) {
        break;
      } else if (mergesNoKey_ ? keys_.tail() == nullptr || !keys_.tail()->hasRetractions()
                              : isInOneChunk(keys_) && isChosenByRange()) {
        startUnmerged(run);
      } else {
        RANGELINE_DETAIL_TRY(startMerged());
      }
    }
    return status;
  }

 private:
  static constexpr std::size_t kMostKeysInRun = 32;

  /// Whether the scan's range alone chooses among the key's rows.
  bool isChosenByRange() const {
    return scan().lastPerKey == kUnlimited && scan().reading != Reading::kVersions &&
           !(scan().after && scan().after->key == keys_.key());
  }

  void startUnmerged(Run& run) {
    if (const Cow<KeyTail>* next = keys_.tailAhead(1))
      (*next)->history(chunks_.index().slot).prefetchTotals();
    history_.startUnmerged(chunks_, keys_.key(), keys_.tail(), keys_.stored(), run);
    if (mergesNoKey_) return;
    if (!scan().range.isEverything()) {
      interval_ = Interval::of(scan().range);
      run = slice(run, interval_.begin(), interval_.end());
    }
    run.backward = scan().order.descendingRange;
    if (joinsKeys_) joinNextKeys(run);
  }

  /// Extends `run` over the keys that follow it in its chunk and have no tail.
  void joinNextKeys(Run& run) {
    if (!keys_.nextInChunk()) return;
    if (!runKeys_) runKeys_ = std::make_unique<KeyEnd[]>(kMostKeysInRun);
    run.keys = runKeys_.get();
    runKeys_[0] = {run.key, run.end};
    std::size_t count = 1;
    do {
      run.end = keys_.stored()->rows().end;
      runKeys_[count++] = {keys_.key(), run.end};
    } while (count < kMostKeysInRun && keys_.nextInChunk());
  }

  absl::Status startMerged() {
    if (const Cow<KeyTail>* next = keys_.tailAhead(1);
        next != nullptr && scan().range.isEverything())
      (*next)->history(chunks_.index().slot).prefetchRows();
    history_.open(chunks_.index(), keys_.key(), keys_.tail(), keys_.maybeStored());
    if (keys_.stored() != nullptr && keys_.stored()->hasAllRows())
      history_.giveSealedRows(keys_.stored()->rows());
    return startOnScan(history_, chunks_, scan(), scan().after, keys_.key(), interval_);
  }

  ChunkReader chunks_;
  KeyWalk<HistoryKeys> keys_{view(), scan(), HistoryKeys(chunks_)};
  /// Whether the scan walks over whole histories only to add up rows, of which none is replaced.
  bool mergesNoKey_ = scan().isUnordered && !scan().keyList && scan().range.isEverything() &&
                      !chunks_.index().replacement.isOn();
  bool joinsKeys_ = false;
  std::unique_ptr<KeyEnd[]> runKeys_;
  Interval interval_;
  KeyHistory history_;
};

}  // namespace rangeline::detail
