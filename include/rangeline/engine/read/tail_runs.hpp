#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "rangeline/engine/tail/leaf.hpp"
#include "rangeline/engine/tail/tail.hpp"
#include "rangeline/rows/edge.hpp"

namespace rangeline::detail {

/// The rows that a tail has in a span, as runs: one for each leaf.
class TailRuns {
 public:
  /// `tail` must outlive it. It prefetches no more than `wantedRows` of a leaf at first.
  TailRuns(const Tail& tail, std::uint64_t wantedRows)
      : tail_(&tail), wantedRows_(wantedRows), leaf_(tail.leaves().tree()) {}

  /// What is left of the last run.
  Run& run() { return run_; }

  bool isDone() const { return step_ == Step::kEnd && run_.empty(); }

  /// Says which columns are worth prefetching.
  void expect(ColumnSet columns) { columns_ = columns; }

  /// Whether some of its rows may be `kErased`.
  bool hasErased() const { return hasErased_; }

  /// Whether later leaves may have rows of the first key of `run()`, which has some.
  bool keyMayGoOn() const {
    return tail_->leaves().hasSplitKeys() && run_.rowsOfFirstKey() == run_.size();
  }

  /// `span` must outlive the reading. It starts to load the first leaf, so that the caller can look
  /// for a page meanwhile.
  void start(const Span& span) {
    stop();
    span_ = &span;
    if (tail_->leaves().tree().empty()) return;
    if (span.backward && !span.to) {
      leaf_.seekLast();
    } else if (const Edge& edge = span.backward ? *span.to : span.from;
               !tail_->leaves().hasSplitKeys()) {
      leaf_.seekFloor(edge.key);
    } else {
      leaf_.seekFloor(EdgeBytes(edge).view());
    }
    tail_->prefetchKeys(leaf_.value());
    step_ = Step::kFirst;
    leavesRead_ = 0;
  }

  void stop() {
    step_ = Step::kEnd;
    run_.end = run_.begin;
  }

  /// For a span of one key: a head above those of all the key's sealed rows, or 0 if none is known.
  /// Null if the key has no leaf of its own here.
  ///
  /// Those rows cannot change while the key has a leaf of its own, so any reader may note it there
  /// for the others, which then get the newest rows without a page. The writer could learn it only
  /// by reading the store for each key.
  Relaxed<std::uint64_t>* sealedBelow() const {
    if (isDone() || !leaf_.value().hasOneKey() || !leaf_.value().find(span_->from.key).second)
      return nullptr;
    return &leaf_.value().hint();
  }

  /// Gives an empty `run()` its next rows, if there are any.
  [[gnu::always_inline]] void refill() {
    while (run_.empty() && step_ != Step::kEnd) readLeaf();
  }

 private:
  enum class Step : std::uint8_t { kFirst, kNeighbour, kEnd };

  void readLeaf() {
    const Span& span = *span_;
    const bool isFirst = std::exchange(step_, Step::kEnd) == Step::kFirst;
    if (!isFirst && !stepToNeighbour()) return;
    const Leaf& leaf = leaf_.value();
    const bool isCold = tail_->isLarge() && &leaf != prefetched_;
    if (isCold && !leaf.hasOneKey()) prefetchSearch(leaf);
    run_ = leaf.rows(tail_->index().kinds, room_);
    run_.backward = span.backward;
    hasErased_ = leaf.notes().erased > 0;

    const bool endsInside = (isFirst || !span.backward) && span.to && cutAfter(run_, *span.to);
    const bool startsInside = (isFirst || span.backward) && cutBefore(run_, span.from);
    if (isCold && !run_.empty())
      prefetchRows(leaf, Run(run_).take(std::min<std::uint64_t>(run_.size(), wantedRows_)));
    if (span.backward ? startsInside : endsInside) return;
    step_ = Step::kNeighbour;
    if (tail_->isLarge()) prefetchAhead();
  }

  void prefetchSearch(const Leaf& leaf) const {
    if (tail_->index().isHistory()) leaf.prefetchKeys(leaf.size() * kWordBytes);
    if (columns_ == kAllColumns) leaf.prefetchStrings();
  }

  void prefetchRows(const Leaf& leaf, const Run& rows) const {
    leaf.prefetchRows(rows.begin, rows.end, columns_ & ~kSequenceBit);

    // The place of the last row is the mark of a cursor, and the end of a total.
    leaf.prefetchRows(rows.end - 1, rows.end, kSequenceBit | bitOfColumn(kHeadColumn));
  }

  /// A long read loads each leaf while it reads the one before, and its header one earlier still.
  void prefetchAhead() {
    const std::size_t step = span_->backward ? -1 : 1;
    const Leaf* next = leaf_.peek(step);
    if (next == nullptr) return;
    if (++leavesRead_ < 3) {
      tail_->prefetchKeys(*next);
    } else {
      prefetched_ = next;
      prefetchRows(*next, {.end = next->size()});

      if (columns_ == kAllColumns) next->prefetchStrings();
      next->prefetchLastKey();
    }
    if (const Leaf* later = leaf_.peek(2 * step); later != nullptr && leavesRead_ >= 2)
      columns_ == kAllColumns ? tail_->prefetchKeys(*later) : later->prefetchKeys(kWordBytes);
  }

  /// Moves to the next leaf, unless its fence shows that it lies outside the span.
  bool stepToNeighbour() {
    if (span_->backward) {
      if (leaf_.key() <= span_->from.key) return false;
      leaf_.previous();
      return leaf_.valid();
    }
    leaf_.next();
    return leaf_.valid() &&
           (!span_->to || leaf_.key().substr(0, span_->to->key.size()) <= span_->to->key);
  }

  static constexpr ColumnSet kSequenceBit = bitOfColumn(kSequenceColumn);

  const Tail* tail_;
  std::uint64_t wantedRows_;
  ColumnSet columns_ = kAllColumns;
  std::size_t leavesRead_ = 0;
  const Leaf* prefetched_ = nullptr;
  const Span* span_ = nullptr;
  Step step_ = Step::kEnd;
  bool hasErased_ = false;
  Run run_;
  Leaves::Tree::Iterator leaf_;
  Leaf::Room room_;
};

}  // namespace rangeline::detail
