#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "rangeline/engine/tail/tail.hpp"
#include "rangeline/rows/edge.hpp"
#include "rangeline/rows/row_buffer.hpp"

namespace rangeline::detail {

/// The rows that a tail has in a span, as runs: one for each leaf.
class TailRuns {
 public:
  /// `tail` must outlive it.
  explicit TailRuns(const Tail& tail) : tail_(&tail), leaf_(tail.leaves().tree()) {}

  /// What is left of the last run.
  Run& run() { return run_; }

  /// Whether some of its rows may be `kErased`.
  bool hasErased() const { return hasErased_; }

  /// `span` must outlive the reading. It starts to load the first leaf, so that the caller can look
  /// for a page meanwhile.
  void start(const Span& span) {
    stop();
    span_ = &span;
    if (tail_->leaves().tree().empty()) return;
    if (span.backward && !span.to) {
      leaf_.seekLast();
    } else if (const Edge& edge = span.backward ? *span.to : span.from;
               edge.place && isLeast(*edge.place)) {
      leaf_.seekFloor(edge.key);
    } else {
      leaf_.seekFloor(EdgeBytes(edge).view());
    }
    tail_->prefetchKeys(leaf_.value());
    step_ = Step::kFirst;
  }

  void stop() {
    step_ = Step::kEnd;
    run_.end = run_.begin;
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
    const RowBuffer& leaf = leaf_.value();
    const bool isLarge = tail_->isLarge();
    if (isLarge && !leaf.hasOneKey()) leaf.prefetchStrings(kMostPrefetchedStrings);
    run_ = leaf.rows(tail_->index().kinds, room_);
    run_.backward = span.backward;
    hasErased_ = leaf.notes().erased > 0;

    const bool startsInside = (isFirst || span.backward) && cutBefore(run_, span.from);
    const bool endsInside = (isFirst || !span.backward) && span.to && cutAfter(run_, *span.to);
    if (isLarge && !run_.empty()) {
      const Run near = Run(run_).take(std::min(run_.size(), kPrefetchedRows));
      leaf.prefetchRows(near.begin, near.end);
    }
    if (span.backward ? startsInside : endsInside) return;
    step_ = Step::kNeighbour;
    if (const RowBuffer* next = leaf_.peek(span.backward ? -1 : 1)) tail_->prefetchKeys(*next);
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

  static constexpr std::size_t kMostPrefetchedStrings = 3072;
  static constexpr std::size_t kPrefetchedRows = 16;

  const Tail* tail_;
  const Span* span_ = nullptr;
  Step step_ = Step::kEnd;
  bool hasErased_ = false;
  Run run_;
  Leaves::Tree::Iterator leaf_;
  RowBuffer::Room room_;
};

}  // namespace rangeline::detail
