#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/cache/page_cache.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/legacy/old_entries.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/rows/edge.hpp"

namespace rangeline::detail {

/// Finds the pages of one index in one view, which must outlive it: in the cache, or else in the
/// store. It is fastest when asked for them in ascending order.
class PageReader {
 public:
  /// How much of the start of a page a reader of its rows loads at once, and one of its totals.
  static constexpr std::size_t kRowBytes = 2560;
  static constexpr std::size_t kTotalsBytes = sizeof(Page) + 3 * kCacheLineBytes;

  PageReader(const TableView& view, const StoredIndex& index) : view_(&view), index_(&index) {}

  const TableView& view() const { return *view_; }
  const StoredIndex& index() const { return *index_; }

  /// The last page that was found, which may be the end.
  const PagePtr& page() const { return found_.page; }

  std::uint64_t pagesRead() const { return pagesRead_; }

  /// Counts the last page found as read, once.
  void noteRead() {
    if (!std::exchange(isCounted_, true) && !page()->isEnd()) ++pagesRead_;
  }

  void setPrefetchBytes(std::size_t bytes) { prefetchBytes_ = bytes; }

  /// Lifts the limit on what it adds to the cache, for a caller that comes back to the same pages.
  void cacheAll() { cachesAll_ = true; }

  /// Finds the first page that may have a row after `edge`.
  absl::Status seekAfter(const Edge& edge) {
    EdgeBytes target(index_->space.prefix(), edge);
    if (!edge.place) target.passEqual();
    return seek(target.view(), /*mayBeStoreKey=*/false);
  }

  /// Finds the last page that may have a row before `edge`, or the one after it. With no edge, that
  /// is the end.
  absl::Status seekBefore(const std::optional<Edge>& edge) {
    if (!edge) return seek(index_->space.last(), /*mayBeStoreKey=*/false);
    return seek(EdgeBytes(index_->space.prefix(), *edge).view(),
                !edge->place && index_->isHistory());
  }

  /// Finds the page after `last`, which the caller holds.
  absl::Status next(const Page& last) {
    RANGELINE_DETAIL_TRY(seek(last.limit(), /*mayBeStoreKey=*/false));
    const Page& found = *page();
    const bool follows =
        last.isLast() ? found.isEnd() ||
                            (found.isFirst() && compareBytes(last.lastKey(), found.firstKey()) < 0)
                      : found.start() == last.limit() && !found.isFirst();
    return follows ? absl::OkStatus() : brokenChain();
  }

  /// Finds the page before `first`, which the caller holds, and says whether there is one.
  absl::StatusOr<bool> previous(const Page& first) {
    const std::string_view start = first.start();
    if (!first.isFirst()) {
      RANGELINE_DETAIL_TRY(seek(start.substr(0, start.size() - 1), /*mayBeStoreKey=*/true));
      if (page()->limit() != start) return brokenChain();
      return true;
    }
    RANGELINE_DETAIL_ASSIGN(const bool isFound, findBefore(first));
    if (isFound && !page()->isLast()) return brokenChain();
    return isFound;
  }

  /// The store key of the page at `key`, if that is known to be a lone value that is not in the
  /// cache.
  std::optional<std::string> evictedLoneValue(std::string_view key) const {
    std::optional<std::string> storeKey;
    cache().find(EdgeBytes(index_->space.prefix(), {key}).view(), epoch(), 0,
                 [&](const PageCache::Iterator& item) {
                   if (item.value().isLoneValue && !item.value().found.page) storeKey = item.key();
                   return true;
                 });
    return storeKey;
  }

  [[gnu::cold]] absl::Status brokenChain() const {
    return damaged(fmt::format("the chain of pages in {} of mirror {}", index_->title(),
                               quote(view_->table->name)));
  }

 private:
  static constexpr std::size_t kMostAhead = 16;
  static constexpr std::size_t kWarmedBytes = std::size_t{64} << 10;

  /// What a walk through the cache keeps between two looks at it.
  struct Ahead {
    std::array<FoundPage, kMostAhead> pages;
    std::size_t next = 0;
    std::size_t end = 0;
    std::size_t used = 0;  ///< how many of them were needed
    /// Where the pages that follow lie, or nulls. These are good only for prefetching.
    std::array<const void*, kMostAhead> beyond{};
  };

  PageCache& cache() const { return *view_->table->cache; }
  std::uint64_t epoch() const { return view_->state->epoch; }

  void take(FoundPage found) {
    found_ = std::move(found);
    isCounted_ = false;
  }

  absl::Status seek(std::string_view target, bool mayBeStoreKey) {
    if (found_.answers(target) || (ahead_ && takeAhead(target))) return absl::OkStatus();
    std::string evicted;
    if (!takeCached(target, evicted))
      RANGELINE_DETAIL_TRY(load(target, evicted.empty() && mayBeStoreKey ? target : evicted));
    return page()->isFirst() || target >= page()->start() ? absl::OkStatus() : brokenChain();
  }

  bool takeAhead(std::string_view target) {
    Ahead& ahead = *ahead_;
    while (ahead.next < ahead.end && ahead.pages[ahead.next].page->storeKey() < target)
      ++ahead.next;
    if (ahead.next == ahead.end || target < ahead.pages[ahead.next].from()) return false;
    // Each page that is taken prefetches one that the next look at the cache will give. A burst of
    // prefetches there would stall.
    if (ahead.end == kMostAhead && ahead.beyond[ahead.next] != nullptr)
      prefetch(ahead.beyond[ahead.next], kTotalsBytes);
    take(std::move(ahead.pages[ahead.next++]));
    cache().countHit();
    ++ahead.used;
    if (ahead.next < ahead.end && prefetchBytes_ > kTotalsBytes)
      ahead.pages[ahead.next].prefetch(prefetchBytes_);
    return true;
  }

  /// Looks for `target` in the cache. If that has only the page's store key, it sets `evicted`.
  bool takeCached(std::string_view target, std::string& evicted) {
    const bool isHit =
        cache().find(target, epoch(), prefetchBytes_, [&](PageCache::Iterator& item) {
          if (!item.value().found.page) {
            evicted = item.key();
            return false;
          }
          take(item.value().use());
          if (++looks_ > 2) lookAhead(item);
          return true;
        });
    if (isHit) cache().countHit();
    return isHit;
  }

  /// Takes the pages after `item` too, and more each time that the last ones turn out to be needed.
  [[gnu::noinline]] void lookAhead(PageCache::Iterator& item) {
    if (!ahead_) ahead_ = std::make_unique<Ahead>();
    Ahead& ahead = *ahead_;
    if (2 * ahead.used < ahead.end) looks_ = 0;
    const std::size_t most = looks_ == 0 ? 0 : std::min(kMostAhead, 2 * ahead.end + 1);
    for (; ahead.end > 0; --ahead.end) ahead.pages[ahead.end - 1].page = {};
    ahead.next = ahead.used = 0;

    // Taking a share of a page waits for its memory, so all are asked for first.
    PageCache::Iterator later = item;
    for (later.next(); ahead.end < most && later.valid() && later.value().found.page &&
                       later.value().since <= epoch();
         later.next()) {
      later.value().found.prefetch(kTotalsBytes);
      ++ahead.end;
    }
    for (std::size_t n = 0; n < ahead.end; ++n) {
      item.next();
      ahead.pages[n] = item.value().use();
      ahead.beyond[n] = later.valid() ? later.value().found.page.get() : nullptr;
      if (later.valid()) later.next();
    }
  }

  /// Reads what a seek for `target` finds from the store. That is the entry at `storeKey`, unless
  /// this is empty or absent.
  [[gnu::noinline]] absl::Status load(std::string_view target, std::string_view storeKey) {
    cache().countMiss();
    // The end of an index is the one target outside its prefix.
    const std::string& prefix = index_->space.prefix();
    if (!target.starts_with(prefix) || (!storeKey.empty() && !storeKey.starts_with(prefix)))
      return keep(target, Page::end(index_->space));
    if (!storeKey.empty() && !(entries_ && entries_->valid() && isJustAfterEntry(target))) {
      RANGELINE_DETAIL_ASSIGN(const auto bytes, view_->stored->get(storeKey));
      if (bytes) return keep(target, readPage(*index_, storeKey, *bytes));
    }
    const bool isFirstSeek = !entries_;
    RANGELINE_DETAIL_TRY(entries().advanceTo(target.substr(KeySpace::kPrefixBytes)));
    RANGELINE_DETAIL_TRY(keep(target, readEntry()));
    if (isFirstSeek) warmCache();
    return absl::OkStatus();
  }

  bool isJustAfterEntry(std::string_view target) const {
    return target.size() == entries_->storeKey().size() + 1 &&
           target.starts_with(entries_->storeKey());
  }

  [[gnu::noinline]] absl::StatusOr<bool> findBefore(const Page& first) {
    const std::string& prefix = index_->space.prefix();
    std::string storeKey;
    const bool isKnown = cache().find(first.start(), epoch(), 0, [&](PageCache::Iterator& item) {
      const std::string_view from = item.value().found.from();
      if (from == prefix) return true;
      item.previous();
      if (!item.valid() || item.value().since > epoch() || !from.starts_with(item.key()) ||
          from.size() != item.key().size() + 1 || from.back() != '\0')
        return false;
      storeKey = item.key();
      return true;
    });
    if (isKnown) {
      if (!storeKey.empty()) RANGELINE_DETAIL_TRY(seek(storeKey, /*mayBeStoreKey=*/true));
      return !storeKey.empty();
    }

    cache().countMiss();
    RANGELINE_DETAIL_TRY(first.isEnd()
                             ? entries().seekLast()
                             : entries().seekBefore(first.start().substr(KeySpace::kPrefixBytes)));
    const bool isFound = entries_->valid();
    PagePtr earlier;
    if (isFound) {
      RANGELINE_DETAIL_ASSIGN(earlier, readEntry());
    }
    if (page().get() == &first)
      RANGELINE_DETAIL_TRY(keep(isFound ? earlier->limit() : prefix, page()));
    if (isFound) RANGELINE_DETAIL_TRY(keep(earlier->storeKey(), earlier));
    return isFound;
  }

  /// A seek costs several steps, so while the cache has room each brings in the pages that follow.
  /// Nobody has asked for those, so their errors are for whoever does.
  void warmCache() {
    PagePtr last = page();
    const auto isCached = [](const PageCache::Iterator& /*item*/) { return true; };
    for (std::size_t bytes = last->memoryBytes();
         bytes < kWarmedBytes && !last->isEnd() && cache().isRoomy() &&
         !cache().find(last->limit(), epoch(), 0, isCached);
         bytes += last->memoryBytes()) {
      if (!entries_->step(false).ok()) return entries_->close();
      if (!entries_->valid()) return;
      absl::StatusOr<PagePtr> next = readEntry();
      if (!next.ok() || !cache().add(FoundPage::bySeek(last->limit(), *next), epoch())) return;
      last = *std::move(next);
    }
  }

  SpaceIterator& entries() {
    if (!entries_) entries_ = std::make_unique<SpaceIterator>(*view_->stored, index_->space);
    return *entries_;
  }

  absl::StatusOr<PagePtr> readEntry() const {
    if (!entries_->valid()) return Page::end(index_->space);
    return readPage(*index_, entries_->storeKey(), entries_->value());
  }

  absl::Status keep(std::string_view target, absl::StatusOr<PagePtr> loaded) {
    RANGELINE_DETAIL_TRY(loaded.status());
    take(FoundPage::bySeek(target, *std::move(loaded)));
    missedBytes_ += found_.memoryBytes;
    if (cachesAll_ || cache().admits(missedBytes_)) cache().add(found_, epoch());
    return absl::OkStatus();
  }

  const TableView* view_;
  const StoredIndex* index_;
  std::size_t prefetchBytes_ = kRowBytes;
  FoundPage found_;
  bool isCounted_ = false;
  bool cachesAll_ = false;
  std::uint64_t pagesRead_ = 0;
  std::size_t missedBytes_ = 0;
  std::size_t looks_ = 0;  ///< at the cache, since pages were last taken ahead in vain
  std::unique_ptr<Ahead> ahead_;
  std::unique_ptr<SpaceIterator> entries_;
};

}  // namespace rangeline::detail
