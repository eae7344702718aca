#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/read/page_reader.hpp"
#include "rangeline/engine/tail/tail.hpp"
#include "rangeline/rows/edge.hpp"

namespace rangeline::detail {

/// The sealed rows of a span, as runs. It holds one page at a time, and reads none that lies
/// outside.
class PageRuns {
 public:
  /// It leaves out the rows that `hiding` has removed or replaced by id, and counts the pages as
  /// read, unless that is null. Both must outlive it.
  PageRuns(PageReader& pages, const Tail* hiding) : pages_(&pages), hiding_(hiding) {}

  /// What is left of the last run.
  Run& run() { return run_; }

  bool isDone() const { return step_ == Step::kEnd && run_.empty() && unread_.empty(); }

  /// The page of that run.
  const PagePtr& page() const { return page_; }

  /// What `span` points to must outlive the reading.
  void start(const Span& span, bool isOneKey) {
    stop();
    span_ = span;
    isOneKey_ = isOneKey;
    step_ = Step::kSeek;
  }

  void stop() {
    step_ = Step::kEnd;
    run_.end = run_.begin;
    unread_.end = unread_.begin;
  }

  /// Gives an empty `run()` its next rows, if there are any.
  [[gnu::always_inline]] absl::Status refill() {
    return !run_.empty() || (step_ == Step::kEnd && unread_.empty()) ? absl::OkStatus() : readRun();
  }

 private:
  enum class Step : std::uint8_t { kSeek, kNeighbour, kEnd };

  absl::Status readRun() {
    const bool hides = hiding_ != nullptr && (!hiding_->removed().empty() || hiding_->hasIds());
    while (run_.empty()) {
      if (!unread_.empty()) {
        run_ = takeVisible();
      } else if (step_ == Step::kEnd) {
        break;
      } else {
        RANGELINE_DETAIL_TRY(span_.backward ? readDown(hides ? unread_ : run_)
                                            : readUp(hides ? unread_ : run_));
      }
    }
    return absl::OkStatus();
  }

  /// Sets `rows` to those of the page that was just found. False at the end of the index.
  bool enterPage(Run& rows) {
    if (hiding_ != nullptr) pages_->noteRead();
    if (page_.get() != pages_->page().get()) page_ = pages_->page();
    rows = page_->rows();
    rows.backward = span_.backward;
    return !page_->isEnd();
  }

  absl::Status readUp(Run& rows) {
    const bool seeks = std::exchange(step_, Step::kEnd) == Step::kSeek;
    RANGELINE_DETAIL_TRY(seeks ? pages_->seekAfter(span_.from) : pages_->next(*page_));
    if (!enterPage(rows)) return absl::OkStatus();
    // A forged token can hold a key that starts with a real one, and so lead into that one's chain.
    if (seeks || compareBytes(page_->lastKey(), span_.from.key) < 0) cutBefore(rows, span_.from);
    if (!span_.to || (!cutAfter(rows, *span_.to) && isBefore(page_->to(), *span_.to)))
      step_ = Step::kNeighbour;
    return absl::OkStatus();
  }

  absl::Status readDown(Run& rows) {
    const bool seeks = std::exchange(step_, Step::kEnd) == Step::kSeek;
    if (seeks) {
      RANGELINE_DETAIL_TRY(pages_->seekBefore(span_.to));
    } else {
      RANGELINE_DETAIL_ASSIGN(const bool isFound, pages_->previous(*page_));
      if (!isFound) return absl::OkStatus();
    }
    const bool hasRows = enterPage(rows);
    if (hasRows && seeks && span_.to) cutAfter(rows, *span_.to);
    if (hasRows && (cutBefore(rows, span_.from) || !isBefore(span_.from, page_->from())))
      return absl::OkStatus();
    if (!isOneKey_ || !page_->isFirst()) step_ = Step::kNeighbour;
    return absl::OkStatus();
  }

  /// Takes the leading rows of `unread_` that count, or else drops some that do not.
  [[gnu::noinline]] Run takeVisible() {
    std::size_t count = countUnremoved();
    if (count == 0 || !hiding_->hasIds()) return unread_.take(count);
    std::string scratch;
    for (std::size_t n = 0; n < count; ++n) {
      if (hiding_->replaces(unread_, unread_.row(n), scratch)) count = n;
    }
    if (count > 0) return unread_.take(count);
    unread_.take(1);
    return {};
  }

  /// How many leading rows of `unread_` lie in no removed span. If none, it moves past that span.
  std::size_t countUnremoved() {
    const bool backward = span_.backward;
    KeyBytes room;
    const std::string_view key = unread_.keyOf(unread_.row(0), room);
    const RemovedSpan* removed =
        backward ? hiding_->removed().before({key, placeAfter(unread_.place(0))})
                 : hiding_->removed().after({key, unread_.place(0)});
    if (removed == nullptr) return unread_.size();
    const auto rowsUpTo = [&](const Edge& edge) {
      return backward ? unread_.end - lowerBound(unread_, edge)
                      : lowerBound(unread_, edge) - unread_.begin;
    };
    if (const std::size_t count = rowsUpTo(backward ? removed->to() : removed->from()); count > 0)
      return count;

    const Edge beyond = backward ? removed->from() : removed->to();
    unread_.take(std::max<std::size_t>(1, rowsUpTo(beyond)));
    const bool leavesPage =
        backward ? isBefore(beyond, page_->from()) : isBefore(page_->to(), beyond);
    if (unread_.empty() && step_ != Step::kEnd && leavesPage) {
      (backward ? span_.to.emplace() : span_.from) = beyond;
      step_ = span_.isEmpty() ? Step::kEnd : Step::kSeek;
    }
    return 0;
  }

  PageReader* pages_;
  const Tail* hiding_;
  Step step_ = Step::kEnd;
  bool isOneKey_ = false;
  Span span_;
  PagePtr page_;
  Run run_;
  Run unread_;  ///< the rest of the page, if some of its rows may be hidden
};

}  // namespace rangeline::detail
