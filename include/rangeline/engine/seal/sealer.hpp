#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/engine/read/index_reader.hpp"
#include "rangeline/engine/seal/page_writer.hpp"

namespace rangeline::detail {

/// Works out the writes that move a tail into the pages of its index. It finds each page that the
/// tail touches, reads that page's span as a cursor would, and writes what it reads in the page's
/// place.
class Sealer {
 public:
  /// `view` must be the newest, and `tail` the part of its tail that is to be sealed, if any. Both
  /// must outlive the sealer.
  Sealer(const TableView& view, const Tail& tail)
      : index_(&tail.index()),
        tail_(&tail),
        pages_(view, *index_),
        rows_(pages_, tail),
        targets_(tail, 0),
        writer_(*index_) {}

  /// Adds the writes to `batch`, and says what they mean for the cache. It gives up, and gives
  /// nothing, if it has more to do when they take `mostBytes`.
  absl::StatusOr<std::optional<PageChanges>> seal(StoreBatch& batch, std::size_t mostBytes) {
    for (Edge target; findTarget(target);) {
      if (writer_.writtenBytes() >= mostBytes) return std::nullopt;
      RANGELINE_DETAIL_TRY(sealAt(target));
    }
    return writer_.finish(batch);
  }

  /// As `seal`, for some of the outdated pages, from `from` on. It moves that to where the next
  /// step starts, or resets it after the last.
  absl::StatusOr<PageChanges> repack(std::optional<Mark>& from, StoreBatch& batch) {
    constexpr std::size_t kMostStepBytes = std::size_t{4} << 20;
    RANGELINE_DETAIL_TRY(pages_.seekAfter({from->key, from->place}));
    for (std::size_t bytes = 0; !pages_.page()->isEnd() && bytes < kMostStepBytes;) {
      const PagePtr page = pages_.page();
      bytes += page->memoryBytes();
      if (page->isOutdated()) {
        writer_.replace(*page);
        writer_.add(page->rows());
        if (!writer_.isShareable(*page)) writer_.flush(page->high());
      } else {
        writer_.flush();
      }
      RANGELINE_DETAIL_TRY(pages_.next(*page));
    }
    writer_.flush();
    from.reset();
    if (const Page& next = *pages_.page(); !next.isEnd())
      from.emplace().assign(next.firstKey(), *next.from().place);
    return writer_.finish(batch);
  }

 private:
  /// Sets `target` to the first edge from `done()` on at which the tail changes something.
  bool findTarget(Edge& target) {
    if (isFinished_) return false;
    rest_.from = done();
    targets_.start(rest_);
    targets_.refill();
    const Run& next = targets_.run();
    const RemovedSpan* removed = tail_->removed().after(done());
    if (next.empty() && removed == nullptr) return false;
    if (!next.empty()) target = index_->edgeBefore(next, next.begin, keyRoom_);
    if (removed != nullptr &&
        (next.empty() || isBefore(index_->edgeBefore(removed->from()), target)))
      target = index_->edgeBefore(removed->from());
    if (isBefore(target, done())) target = done();
    return true;
  }

  /// All before this edge is sealed.
  Edge done() const { return {doneKey_, donePlace_ ? Fence(*donePlace_) : std::nullopt}; }

  void finishAt(const std::optional<Edge>& edge) {
    isFinished_ = !edge;
    if (!edge) return;
    doneKey_ = edge->key;
    donePlace_ = edge->place;
  }

  absl::Status sealAt(const Edge& target) {
    // A large value is not read only to be overwritten, or to be found to be another key's.
    if (const auto lone =
            index_->isHistory() ? std::nullopt : pages_.evictedLoneValue(target.key)) {
      const std::string_view key = std::string_view(*lone).substr(
          KeySpace::kPrefixBytes, lone->size() - KeySpace::kPrefixBytes - 1);
      if (key != target.key) return addPages({{target.key}, Edge{key}});
      writer_.replace(*lone);
      return addPages({{key}, Edge::after(key)});
    }
    RANGELINE_DETAIL_TRY(pages_.seekAfter(target));
    const PagePtr page = pages_.page();
    if (page->isEnd()) return sealAtEnd(*page, target);
    if (target.key >= page->firstKey()) return rewrite(page, {page->from(), page->to()});
    return writer_.isShareable(*page) ? rewrite(page, {{target.key}, page->to()})
                                      : addPages({{target.key}, page->from()});
  }

  /// Keys that only ever grow would otherwise leave a small page at each step.
  absl::Status sealAtEnd(const Page& end, const Edge& target) {
    RANGELINE_DETAIL_ASSIGN(const bool hasPage, pages_.previous(end));
    const PagePtr last = pages_.page();
    const bool hasRoom = hasPage && writer_.isShareable(*last) &&
                         last->rows().size() < index_->sharedRows() &&
                         !isBefore(last->from(), done());
    return hasRoom ? rewrite(last, {last->from()}) : addPages({{target.key}});
  }

  /// Writes the tail's rows in a span that has no page.
  absl::Status addPages(const Span& span) {
    rows_.start(span, {.pages = false});
    RANGELINE_DETAIL_TRY(copyRows());
    writer_.flush();
    finishAt(span.to);
    return absl::OkStatus();
  }

  /// Writes anew a span that has one page, unless nothing changes there. It takes in later pages if
  /// too few rows are left.
  absl::Status rewrite(PagePtr page, Span span) {
    rows_.start(span);
    Run first;
    Run second;
    RANGELINE_DETAIL_TRY(rows_.next(first));
    if (first.columns == page->rows().columns && first.size() == page->rows().size()) {
      RANGELINE_DETAIL_TRY(rows_.next(second));
      if (second.empty()) {
        finishAt(span.to);
        return absl::OkStatus();
      }
    }
    writer_.replace(*page);
    writer_.add(first);
    writer_.add(second);
    while (true) {
      RANGELINE_DETAIL_TRY(copyRows());
      finishAt(span.to);
      // A chain's next page takes over the low fence of an emptied one.
      const bool leavesFence = !page->isLast() && !writer_.hasRows();
      const bool wantsRows = page->isLast() && writer_.isSparse() && writer_.isShareable(*page);
      if (!span.to || !(leavesFence || wantsRows)) break;
      RANGELINE_DETAIL_TRY(pages_.next(*page));
      if (page->isLast() && !(writer_.hasRows() && writer_.isShareable(*pages_.page()))) break;
      page = pages_.page();
      writer_.replace(*page);
      span = {done(), page->to()};
      rows_.start(span);
    }
    writer_.flush(page->high());
    return absl::OkStatus();
  }

  absl::Status copyRows() {
    for (Run run;;) {
      RANGELINE_DETAIL_TRY(rows_.next(run));
      if (run.empty()) return absl::OkStatus();
      writer_.add(run);
    }
  }

  const StoredIndex* index_;
  const Tail* tail_;
  PageReader pages_;
  IndexReader rows_;
  Span rest_;
  TailRuns targets_;
  KeyBytes keyRoom_{};
  PageWriter writer_;
  std::string doneKey_;
  std::optional<Place> donePlace_ = Place();
  bool isFinished_ = false;
};

}  // namespace rangeline::detail
