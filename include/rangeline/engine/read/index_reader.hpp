#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "rangeline/engine/read/page_runs.hpp"
#include "rangeline/engine/read/tail_runs.hpp"
#include "rangeline/rows/merge.hpp"
#include "rangeline/scan/scan.hpp"

namespace rangeline::detail {

/// Where the rows of a span may lie.
struct Sides {
  bool pages = true;
  bool tail = true;
};

/// Reads spans of one index: its pages merged with its tail. Every cursor goes through it, and so
/// does the sealer.
class IndexReader {
 public:
  /// Both must outlive it. Others may use `pages` between its calls. `wantedRows` is a hint.
  IndexReader(PageReader& pages, const Tail& tail, std::uint64_t wantedRows = kUnlimited)
      : index_(&pages.index()),
        tail_(&tail),
        sealed_(pages, &tail),
        newer_(tail, wantedRows),
        merger_(index_->kinds, wantedRows) {}

  /// Reads the tail that the view of `pages` has.
  explicit IndexReader(PageReader& pages, std::uint64_t wantedRows = kUnlimited)
      : IndexReader(pages, pages.view().tailOf(pages.index()), wantedRows) {}

  IndexReader(const IndexReader&) = delete;
  IndexReader& operator=(const IndexReader&) = delete;
  ~IndexReader() = default;

  const StoredIndex& index() const { return *index_; }
  std::size_t memoryBytes() const {
    return sizeof(*this) + merger_.memoryBytes() +
           (sealed_.page() ? sealed_.page()->memoryBytes() : 0);
  }

  /// Lets a key's rows come in any order from now on, where that spares work.
  void waiveOrder() {
    if (!index_->replacement.isOn() && index_->isHistory()) merging_ = Merging::kSealedFirst;
  }

  /// Says which columns are worth prefetching.
  void expect(ColumnSet columns) { newer_.expect(columns); }

  /// Promises that the caller reads no other of the value's columns. A history keeps them all,
  /// since a versioned one tells a delete by its last.
  void readOnly(ColumnSet columns) {
    expect(columns);
    if (!index_->isHistory()) merger_.keepColumns(columns);
  }

  /// Whether `next` is known to have no more rows.
  bool isDone() const { return newer_.isDone() && sealed_.isDone(); }

  /// Starts, or starts again. What `span` points to must outlive the reading.
  [[gnu::always_inline]] void start(const Span& span, Sides sides = {}) {
    span_ = span;
    isOneKey_ = span.to && compareBytes(span.from.key, span.to->key) == 0;
    if (span.isEmpty()) sides = {false, false};
    isWidened_ = false;
    if (merging_ == Merging::kReplaceByRange) widen();
    sides.tail ? newer_.start(span_) : newer_.stop();
    sides.pages &= tail_->mayHavePages();
    sides.pages ? sealed_.start(span_, isOneKey_ && index_->isHistory()) : sealed_.stop();
    mayPutOffPages_ = sides.pages && sides.tail && isOneKey_ && index_->isHistory();
  }

  /// Sets `run`, which lasts until the next call. An empty run is the end. It has `Run::keys` only
  /// if the span has several keys.
  absl::Status next(Run& run) {
    do {
      if (mayPutOffPages_) {
        RANGELINE_DETAIL_TRY(takeNewest(run));
      } else {
        RANGELINE_DETAIL_TRY(sealed_.refill());
        newer_.refill();
        if (sealed_.run().empty() && newer_.run().empty()) {
          run = {};
          return absl::OkStatus();
        }
        run = merger_.take(sealed_.run(), newer_.run(), newer_.hasErased(), merging_);
      }
      if (isWidened_ && !run.empty()) [[unlikely]]
        narrow(run);
    } while (run.empty());
    if (isOneKey_) {
      run.key = span_.from.key;
      run.keys = nullptr;
    }
    return absl::OkStatus();
  }

 private:
  /// Sets `run` to leading rows that are known to follow all the sealed rows of the span's one key.
  /// If there are none, it turns to the pages.
  absl::Status takeNewest(Run& run) {
    run = {};
    Relaxed<std::uint64_t>* const known = newer_.sealedBelow();
    const std::uint64_t below = known != nullptr ? known->get() : 0;
    if (below != 0 && span_.from.place && span_.from.place->head >= below) sealed_.stop();
    if (below != 0 && span_.backward) {
      newer_.refill();
      // A whole run or none, as the merge would give it: a sum must not depend on what is known.
      Run& newest = newer_.run();
      if (!newest.empty() && newest.head(newest.size() - 1) >= below)
        run = newest.take(newest.size());
    }
    mayPutOffPages_ = !run.empty();
    if (mayPutOffPages_ || known == nullptr || below != 0 || sealed_.isDone())
      return absl::OkStatus();

    RANGELINE_DETAIL_TRY(sealed_.refill());
    if (const Page& page = *sealed_.page(); page.isLast())
      known->set(page.lastHeadOf(span_.from.key) + 1);
    return absl::OkStatus();
  }

  /// A row outside the span may replace one inside, where an edge lies among equal range values.
  void widen() {
    Fence& from = span_.from.place;
    Fence* const to = span_.to ? &span_.to->place : nullptr;
    fromSequence_ = from ? std::exchange(from->sequence, 0) : 0;
    toSequence_ = to != nullptr && *to ? (*to)->sequence : 0;
    if (toSequence_ != 0) *to = afterEquals(**to);
    isWidened_ = (fromSequence_ | toSequence_) != 0;
  }

  void narrow(Run& run) const {
    Span exact = span_;
    if (fromSequence_ != 0) {
      exact.from.place->sequence = fromSequence_;
      cutBefore(run, exact.from);
    }
    if (toSequence_ != 0) {
      exact.to->place->sequence = toSequence_;
      cutAfter(run, *exact.to);
    }
  }

  const StoredIndex* index_;
  const Tail* tail_;
  Merging merging_ = index_->merging;
  bool isOneKey_ = false;
  bool mayPutOffPages_ = false;
  bool isWidened_ = false;
  std::uint64_t fromSequence_ = 0;  ///< this and the next are those of the edges before `widen`
  std::uint64_t toSequence_ = 0;
  Span span_;
  PageRuns sealed_;
  TailRuns newer_;
  Merger merger_;
};

/// The rows of the keys in a range.
inline Span spanOf(const ByteRange& keys, bool backward) {
  return {{keys.from}, keys.to ? std::optional(Edge{*keys.to}) : std::nullopt, backward};
}

}  // namespace rangeline::detail
