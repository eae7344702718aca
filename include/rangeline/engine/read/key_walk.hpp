#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/read/stored_keys.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/scan/scan.hpp"

namespace rangeline::detail {

/// Visits the keys of a scan in its order: those that it lists, or those in its range that the tail
/// or `Stored` has. All that it is given must outlive it.
template <class Stored>
class KeyWalk {
 public:
  KeyWalk(const TableView& view, const Scan& scan, Stored stored)
      : view_(&view),
        scan_(&scan),
        stored_(std::move(stored)),
        backward_(scan.order.descendingKeys) {}

  /// The current key, which lasts until the next step.
  std::string_view key() const { return key_; }
  /// The current key's tail, or null.
  const KeyTail* tail() const { return tail_; }
  /// False if the store is known to lack the key.
  bool maybeStored() const { return maybeStored_; }
  /// The walk over the stored keys, or null unless that is on the current key.
  const Stored* stored() const { return merge_ && maybeStored_ ? &stored_ : nullptr; }

  /// The tail that comes `steps` later, if that is cheap to tell.
  const Cow<KeyTail>* tailAhead(std::size_t steps) const {
    return merge_ && tail_ != nullptr ? merge_->tail.peek(backward_ ? 0 - steps : steps) : nullptr;
  }

  /// Moves to the next key. Returns false after the last, and after an error, which it puts in
  /// `status`.
  bool next(absl::Status& status) { return scan_->keyList ? nextListed() : nextInRange(status); }

  /// A quick `next` for a forward walk that is on a key without a tail. It moves only to another
  /// such key, which lies in the same chunk.
  bool nextInChunk() {
    return stored_.stepInChunk([&](std::string_view key) {
      if ((merge_->hasTail && compareBytes(key, merge_->tailKey) >= 0) || !isWithin(key))
        return false;
      key_ = merge_->storedKey = key;
      return true;
    });
  }

 private:
  struct Merge {
    ByteRange keys;
    CowMap<Cow<KeyTail>>::Iterator tail;
    std::string_view tailKey = {};
    std::string_view storedKey = {};
    bool hasStored = false;
    bool hasTail = false;
  };

  /// Where a page resumes, if its order is by key first.
  const std::string* resumeKey() const {
    return scan_->after && !scan_->order.byRange ? &scan_->after->key : nullptr;
  }

  bool nextListed() {
    const Scan::KeyList& keys = *scan_->keyList;
    const std::string* resume = resumeKey();
    while (listed_ < keys.size()) {
      key_ = keys[backward_ ? keys.size() - 1 - listed_ : listed_];
      ++listed_;
      if (resume != nullptr && (backward_ ? key_ > *resume : key_ < *resume)) continue;
      tail_ = view_->findTail(key_);
      maybeStored_ = true;
      return true;
    }
    return false;
  }

  bool nextInRange(absl::Status& status) {
    if (!merge_) [[unlikely]] {
      status = start();
    } else {
      if (tail_ != nullptr) leaveTail();
      if (maybeStored_) leaveStoredKey(status);
    }
    const Merge& merge = *merge_;
    int order = merge.hasTail ? -1 : 1;  // below 0 if the tail's key comes first
    if (merge.hasTail && merge.hasStored) {
      order = compareBytes(merge.tailKey, merge.storedKey);
      if (backward_) order = -order;
    }
    tail_ = order <= 0 ? &*merge.tail.value() : nullptr;
    if (const Cow<KeyTail>* later = tailAhead(2)) later->prefetch();
    maybeStored_ = order >= 0 && merge.hasStored;
    key_ = tail_ != nullptr ? merge.tailKey : merge.storedKey;
    return (tail_ != nullptr || maybeStored_) && status.ok();
  }

  /// Checks the far end alone, since the walk starts inside the near one.
  bool isWithin(std::string_view key) const {
    const ByteRange& keys = merge_->keys;
    return backward_ ? key >= keys.from : !keys.to || key < *keys.to;
  }

  absl::Status start() {
    merge_ = std::make_unique<Merge>(
        Merge{scan_->keys, CowMap<Cow<KeyTail>>::Iterator(view_->state->tail)});
    ByteRange& keys = merge_->keys;
    if (const std::string* resume = resumeKey())
      backward_ ? keys.endAt(*resume) : keys.startAt(*resume);
    if (keys.isEmpty()) return absl::OkStatus();
    if (!backward_) {
      merge_->tail.seek(keys.from);
    } else {
      keys.to ? merge_->tail.seekBefore(*keys.to) : merge_->tail.seekLast();
    }
    readTailKey();
    RANGELINE_DETAIL_TRY(stored_.start(keys, backward_));
    readStoredKey();
    return absl::OkStatus();
  }

  void leaveTail() {
    backward_ ? merge_->tail.previous() : merge_->tail.next();
    readTailKey();
  }

  void leaveStoredKey(absl::Status& status) {
    merge_->hasStored = false;
    if (stored_.mayRead(backward_) && isLastPossible(merge_->storedKey)) return;
    if (absl::Status stepped = stored_.step(backward_); !stepped.ok()) [[unlikely]] {
      status = std::move(stepped);
    } else {
      readStoredKey();
    }
  }

  /// Whether no later key can be in the range. The store is then not asked for what follows, which
  /// may be a long stretch of deleted entries.
  bool isLastPossible(std::string_view key) const {
    if (backward_) return key == merge_->keys.from;
    if (!merge_->keys.to) return false;
    std::string after(key);
    return !skipExtensions(after) || !isWithin(after);
  }

  void readTailKey() {
    if (merge_->tail.valid()) merge_->tailKey = merge_->tail.key();
    merge_->hasTail = merge_->tail.valid() && isWithin(merge_->tailKey);
  }

  void readStoredKey() {
    if (!stored_.valid()) return;
    merge_->storedKey = stored_.key();
    merge_->hasStored = isWithin(merge_->storedKey);
  }

  const TableView* view_;
  const Scan* scan_;
  Stored stored_;
  bool backward_;
  std::size_t listed_ = 0;
  std::unique_ptr<Merge> merge_;

  std::string_view key_;
  const KeyTail* tail_ = nullptr;
  bool maybeStored_ = false;
};

}  // namespace rangeline::detail
