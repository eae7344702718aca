#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/engine/read/index_reader.hpp"
#include "rangeline/scan/scan.hpp"

namespace rangeline::detail {

/// Visits the keys of a scan in its order: those that it lists, or those in its range that the tail
/// or the pages have. A key's rows may all prove to be removed. Both arguments must outlive it.
class KeyWalk {
 public:
  KeyWalk(PageReader& pages, const Scan& scan) : pages_(&pages), scan_(&scan) {}

  /// The current key, which lasts until the next step.
  std::string_view key() const { return key_; }

  /// Where the current key's rows may lie.
  Sides sides() const { return sides_; }

  /// A place that none of the current key's rows comes before in the scan's order of range values,
  /// if a glance at the page and the leaf that it holds shows one.
  std::optional<PlaceView> earliestPlace() const {
    if (!merge_ || (sides_.tail && merge_->newer.keyMayGoOn()) ||
        (sides_.pages && !(merge_->sealed.page()->isFirst() && merge_->sealed.page()->isLast())))
      return std::nullopt;
    const bool descends = scan_->order.descendingRange;
    const auto firstOf = [&](Run rows) {
      rows = rows.take(rows.rowsOfFirstKey());
      return placeOf(rows.columns, descends ? rows.end - 1 : rows.begin);
    };
    const PlaceView first = firstOf(sides_.pages ? merge_->sealed.run() : merge_->newer.run());
    if (!sides_.pages || !sides_.tail) return first;
    const PlaceView newer = firstOf(merge_->newer.run());
    return isBefore(first, newer) != descends ? first : newer;
  }

  bool isOnLastListed() const { return scan_->keyList && listed_ == scan_->keyList->size(); }

  /// Moves to the next key. Returns false after the last, and after an error, which it puts in
  /// `status`.
  bool next(absl::Status& status) { return scan_->keyList ? nextListed() : nextInRange(status); }

 private:
  struct Merge {
    Merge(PageReader& pages, const Tail& tail) : sealed(pages, nullptr), newer(tail, 0) {
      newer.expect(0);
    }

    Span span;
    PageRuns sealed;
    TailRuns newer;
    std::string key;
    std::string passed;  ///< the last key whose chain of pages was skipped
  };

  bool isBackward() const { return scan_->order.descendingKeys; }

  /// Where a token resumes the scan, if its order is by key first.
  const std::string* resumeKey() const {
    return scan_->after && !scan_->order.byRange ? &scan_->after->key : nullptr;
  }

  bool nextListed() {
    const Scan::KeyList& keys = *scan_->keyList;
    const std::string* resume = resumeKey();
    while (listed_ < keys.size()) {
      key_ = keys[isBackward() ? keys.size() - 1 - listed_ : listed_];
      ++listed_;
      if (resume == nullptr || (isBackward() ? key_ <= *resume : key_ >= *resume)) return true;
    }
    return false;
  }

  [[gnu::noinline]] bool nextInRange(absl::Status& status) {
    merge_ ? leaveKey() : start();
    if (status = merge_->sealed.refill(); !status.ok()) return false;
    merge_->newer.refill();

    const Run& sealed = merge_->sealed.run();
    const Run& newer = merge_->newer.run();
    sides_ = {!sealed.empty(), !newer.empty()};
    KeyBytes sealedRoom;
    KeyBytes newerRoom;
    const std::string_view sealedKey = sides_.pages ? sealed.keyOf(sealed.row(0), sealedRoom) : "";
    const std::string_view newerKey = sides_.tail ? newer.keyOf(newer.row(0), newerRoom) : "";
    if (sides_.pages && sides_.tail) {
      const int order =
          isBackward() ? compareBytes(newerKey, sealedKey) : compareBytes(sealedKey, newerKey);
      sides_ = {order <= 0, order >= 0};
    }
    key_ = merge_->key.assign(sides_.pages ? sealedKey : newerKey);
    return sides_.pages || sides_.tail;
  }

  void start() {
    const Tail& tail = pages_->view().tailOf(pages_->index());
    merge_ = std::make_unique<Merge>(*pages_, tail);
    Span& span = merge_->span = spanOf(scan_->keys, isBackward());
    if (const std::string* resume = resumeKey())
      span.resumeAt(isBackward() ? Edge::after(*resume) : Edge{*resume});
    if (span.isEmpty()) return;
    merge_->newer.start(span);
    if (tail.mayHavePages()) merge_->sealed.start(span, /*isOneKey=*/false);
  }

  void leaveKey() {
    KeyBytes room;
    for (Run& run = merge_->newer.run();
         sides_.tail && !run.empty() && run.keyOf(run.row(0), room) == key_;) {
      run.take(run.rowsOfFirstKey());
      merge_->newer.refill();
    }
    if (!sides_.pages) return;
    PageRuns& sealed = merge_->sealed;
    if (isBackward() ? sealed.page()->isFirst() : sealed.page()->isLast())
      return void(sealed.run().take(sealed.run().rowsOfFirstKey()));
    merge_->passed = key_;
    Span rest = merge_->span;
    rest.resumeAt(isBackward() ? Edge{merge_->passed} : Edge::after(merge_->passed));
    rest.isEmpty() ? sealed.stop() : sealed.start(rest, /*isOneKey=*/false);
  }

  PageReader* pages_;
  const Scan* scan_;
  std::size_t listed_ = 0;
  std::unique_ptr<Merge> merge_;
  std::string_view key_;
  Sides sides_;
};

}  // namespace rangeline::detail
