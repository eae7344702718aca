#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/cow_map.hpp"
#include "rangeline/base/detail/prefetch.hpp"
#include "rangeline/engine/format/page.hpp"

namespace rangeline::detail {

/// What a seek in an index found.
struct FoundPage {
  PagePtr page;
  /// If not empty, a store key other than the page's start from which a seek is known to find it.
  std::string gap = {};
  std::size_t memoryBytes = 0;  ///< the page's size, for prefetching it without reading it

  static FoundPage bySeek(std::string_view target, PagePtr found) {
    const bool endsGap = found->isFirst() && target < found->start();
    const std::size_t bytes = found->memoryBytes();
    return {std::move(found), std::string(endsGap ? target : ""), bytes};
  }

  std::string_view from() const { return gap.empty() ? page->start() : gap; }
  bool answers(std::string_view target) const {
    return page && target <= page->storeKey() && target >= from();
  }
  void prefetch(std::size_t mostBytes) const {
    detail::prefetch(page.get(), std::min(memoryBytes, mostBytes));
  }
};

/// What one step of sealing changes.
struct PageChanges {
  std::vector<PagePtr> written;  ///< ascending
  std::vector<std::string> deleted;
};

/// Some pages of a mirror, in the store's order. It also knows where there are none, so a walk
/// never meets the store's deleted entries twice, and an absent key costs no read. Not thread-safe.
///
/// An evicted page leaves its store key behind. Reading that key is far cheaper than a seek, which
/// has to look into every level of LevelDB.
class PageMap {
 public:
  struct Item {
    FoundPage found;          ///< if evicted, it has only its gap
    std::uint64_t since = 0;  ///< the epoch from which it is known to be true
    bool isLoneValue = false;
    mutable std::uint8_t isUsed = 0;  ///< whether it was read since the clock's hand last passed

    const FoundPage& use() const {
      const std::atomic_ref used(isUsed);
      if (used.load(std::memory_order_relaxed) == 0) used.store(1, std::memory_order_relaxed);
      return found;
    }
  };

  using Items = CowMap<Item>;

  const Items& items() const { return items_; }
  std::size_t bytes() const { return bytes_; }

  /// Holds what a reader has found, or only its store key if it takes over `mostBytes`.
  void add(FoundPage found, std::uint64_t epoch, std::size_t mostBytes) {
    if (const Item* held = items_.find(found.page->storeKey());
        held != nullptr && held->found.from() <= found.from()) {
      if (held->found.page) return;
      found.gap = held->found.gap < found.page->start() ? held->found.gap : "";
    }
    hold(std::move(found), epoch, mostBytes);
  }

  void apply(const PageChanges& changes, std::uint64_t epoch, std::size_t mostBytes) {
    for (const PagePtr& page : changes.written)
      hold({page, takeGap(*page), page->memoryBytes()}, epoch, mostBytes);
    for (const std::string& storeKey : changes.deleted) close(storeKey, epoch);
  }

  /// Moves a clock's hand on until it has `limitBytes`, and evicts the pages that were not used
  /// since the hand last passed. False if the hand came to the end first; it then starts again.
  bool sweep(std::size_t limitBytes) {
    while (bytes_ > limitBytes) {
      const bool keepsKeys = kKeyShare * evictedBytes_ < bytes_;
      Items::Iterator item(items_);
      item.seek(hand_);
      while (item.valid() && (std::exchange(item.value().isUsed, 0) != 0 ||
                              (keepsKeys && !item.value().found.page)))
        item.next();
      hand_ = item.valid() ? item.key() : "";
      if (!item.valid()) return false;
      item.value().found.page ? evict(hand_) : drop(hand_);
    }
    return true;
  }

 private:
  /// The keys of evicted pages take at most one part in so many of the memory.
  static constexpr std::size_t kKeyShare = 3;

  /// Counts an item in, or out, with its share of the tree.
  void count(std::string_view storeKey, const Item& item, int sign) {
    constexpr std::size_t kOverheadBytes = 144;
    constexpr std::size_t kInlineChars = 15;
    const FoundPage& found = item.found;
    const std::size_t bytes =
        kOverheadBytes + storeKey.size() + found.memoryBytes +
        (found.gap.size() > kInlineChars ? found.gap.size() + 2 * kWordBytes : 0);
    bytes_ += sign * bytes;
    if (!found.page) evictedBytes_ += sign * bytes;
  }

  template <class Change>
  void change(std::string_view storeKey, Change edit) {
    Item& item = items_.edit(storeKey);
    const bool isNew = !item.found.page && item.found.gap.empty();
    if (!isNew) count(storeKey, item, -1);
    edit(item);
    count(storeKey, item, 1);
  }

  void hold(FoundPage found, std::uint64_t epoch, std::size_t mostBytes) {
    const PagePtr page = found.page;
    change(page->storeKey(),
           [&](Item& item) { item = {std::move(found), epoch, page->isLoneValue(), 1}; });
    if (page->memoryBytes() > mostBytes) evict(page->storeKey());
  }

  void evict(std::string_view storeKey) {
    change(storeKey, [](Item& item) {
      FoundPage& found = item.found;
      if (found.gap.empty()) found.gap = found.page->start();
      found.page = {};
      found.memoryBytes = 0;
    });
  }

  void drop(std::string_view storeKey) {
    count(storeKey, *items_.find(storeKey), -1);
    items_.erase(storeKey);
  }

  /// A new page divides the gap that it falls in, and takes the first part.
  std::string takeGap(const Page& page) {
    Items::Iterator item(items_);
    item.seek(page.storeKey());
    if (!item.valid() || item.value().found.from() > page.storeKey()) return {};
    std::string gap(item.value().found.from());
    if (item.key() != page.storeKey())
      change(item.key(), [&](Item& next) { next.found.gap = page.limit(); });
    if (gap >= page.start()) gap.clear();
    return gap;
  }

  /// A deleted page leaves its gap to the next.
  void close(const std::string& storeKey, std::uint64_t epoch) {
    Items::Iterator item(items_);
    item.seek(storeKey);
    if (!item.valid() || item.key() != storeKey) return;
    const std::string from(item.value().found.from());
    item.next();
    if (item.valid() && item.value().found.from() <= storeKey + '\0' &&
        from < item.value().found.from()) {
      change(item.key(), [&](Item& next) {
        next.found.gap = from;
        next.since = epoch;
      });
    }
    drop(storeKey);
  }

  Items items_;
  std::size_t bytes_ = 0;
  std::size_t evictedBytes_ = 0;
  std::string hand_;
};

}  // namespace rangeline::detail
