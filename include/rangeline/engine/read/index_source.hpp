#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/recycled.hpp"
#include "rangeline/engine/read/index_reader.hpp"
#include "rangeline/engine/read/key_selection.hpp"
#include "rangeline/engine/read/key_walk.hpp"
#include "rangeline/engine/read/view_source.hpp"

namespace rangeline::detail {

/// Reads the point index or a range index by key. That is one span of the index, unless the scan
/// lists its keys or chooses among the rows of each.
class IndexSource : public ViewSource, public Recycled<IndexSource> {
 public:
  IndexSource(SharedView&& tableView, Scan&& wanted, const StoredIndex& index)
      : ViewSource(std::move(tableView), std::move(wanted)),
        pages_(view(), index),
        rows_(pages_, scan().limit) {
    if (scan().isUnordered) {
      pages_.setPrefetchBytes(PageReader::kTotalsBytes);
      rows_.waiveOrder();
      rows_.expect(0);
    }
    if (isKeyByKey()) {
      keys_.emplace(pages_, scan());
      return;
    }
    Span span = spanOf(scan().keys, scan().order.descendingKeys);
    if (scan().after) span.resumeAt(edgeAfter(*scan().after));
    rows_.start(span);
  }

  std::uint64_t chunksRead() const override { return pages_.pagesRead(); }
  void readOnly(ColumnSet columns, bool despiteTotals) override {
    if (despiteTotals) pages_.setPrefetchBytes(PageReader::kRowBytes);
    rows_.readOnly(columns);
  }

 protected:
  absl::Status read(Run& run) override {
    absl::Status status = rows_.next(run);
    while (run.empty() && keys_ && status.ok() && keys_->next(status)) {
      RANGELINE_DETAIL_TRY(startKey(keys_->key()));
      status = rows_.next(run);
    }
    return status;
  }

  bool hasReadAll() const override { return rows_.isDone() && (!keys_ || keys_->isOnLastListed()); }

 private:
  bool isKeyByKey() const {
    const Scan& wanted = scan();
    return wanted.keyList || (rows_.index().isHistory() &&
                              (!wanted.range.isEverything() || wanted.lastPerKey != kUnlimited ||
                               wanted.order.descendingKeys != wanted.order.descendingRange));
  }

  /// Where the rows that follow `mark` begin, in the scan's direction. A mark with sequence
  /// 0 comes before the current value of its key, and any other after it.
  Edge edgeAfter(const Mark& mark) const {
    const bool backward = scan().order.descendingKeys;
    if (rows_.index().isHistory())
      return {mark.key, backward ? PlaceView(mark.place) : placeAfter(mark.place)};
    return (mark.place.sequence == 0) == backward ? Edge::after(mark.key) : Edge{mark.key};
  }

  absl::Status startKey(std::string_view key) {
    const std::optional<Mark>& after = scan().after;
    if (rows_.index().isHistory())
      return startOnKey(rows_, view(), scan(), after, key, keys_->sides(), interval_);
    if (!after || after->key != key || after->place.sequence == 0)
      rows_.start({{key}, Edge::after(key)});
    return absl::OkStatus();
  }

  PageReader pages_;
  IndexReader rows_;
  std::optional<KeyWalk> keys_;
  Interval interval_;
};

}  // namespace rangeline::detail
