#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/cache/page_map.hpp"
#include "rangeline/engine/format/page.hpp"
#include "rangeline/engine/format/page_format.hpp"
#include "rangeline/rows/row_buffer.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// Cuts rows of one index into pages, and makes the writes that put those in the place of others.
class PageWriter {
 public:
  /// `index` must outlive it.
  explicit PageWriter(const StoredIndex& index) : index_(&index) {}

  /// Whether a page's keys could share one with their neighbours.
  bool isShareable(const Page& page) const {
    return !page.isEnd() && page.isFirst() && page.isLast() &&
           (page.rows().keys != nullptr || isShort(page.rows()));
  }

  std::size_t writtenBytes() const { return writtenBytes_; }
  bool hasRows() const { return !waiting_.empty(); }

  /// Whether the rows that wait are so few that they had better share a page with others.
  bool isSparse() const {
    return 4 * waiting_.size() < index_->sharedRows() && 4 * waiting_.heapBytes() < kSharedBytes;
  }

  /// Says that the rows to come take the place of a page. Such pages are neighbours until `flush`.
  void replace(const Page& page) {
    if (replaced_.empty() && page.low()) {
      low_ = *page.low();
      chainKey_ = page.lastKey();
    }
    replace(page.storeKey());
  }
  void replace(std::string_view storeKey) { replaced_.emplace_back(storeKey); }

  /// Adds rows that follow those before.
  void add(Run run) {
    const std::size_t mostRows = kMostWaitingPages * index_->pageRows;
    while (!run.empty()) {
      if (waiting_.size() == mostRows ||
          waiting_.heapBytes() >= kMostWaitingPages * kPageStringBytes) {
        const Run rows = waiting_.rows(index_->kinds, room_);
        KeyBytes lastRoom;
        KeyBytes nextRoom;
        const bool goesOn = rows.keyOf(rows.end - 1, lastRoom) == run.keyOf(run.begin, nextRoom);
        cut(goesOn ? Fence(placeOf(rows.columns, rows.end - 1)) : std::nullopt);
      }
      waiting_.append(index_->kinds, run.take(std::min(run.size(), mostRows - waiting_.size())));
    }
  }

  /// Writes the rows so far. `high` is the fence of the last page that they replace, and with one
  /// there must be a row.
  void flush(const Fence& high = {}) {
    if (hasRows()) {
      cut(high);
    } else if (low_) {
      // A chain keeps its last page, even empty, while it has others.
      const Columns none(index_->kinds.size());
      put({chainKey_, none.data()}, std::nullopt);
    }
    const std::span<const StoreWrite> written = std::span(writes_).subspan(flushed_);
    for (std::string& storeKey : replaced_) {
      const auto at =
          std::partition_point(written.begin(), written.end(),
                               [&](const StoreWrite& write) { return write.key < storeKey; });
      if (at == written.end() || at->key != storeKey) deleted_.push_back(std::move(storeKey));
    }
    replaced_.clear();
    low_.reset();
    flushed_ = writes_.size();
  }

  /// Moves all that it has flushed to a batch, and says what that means for the cache.
  absl::StatusOr<PageChanges> finish(StoreBatch& batch) {
    PageChanges changes{{}, std::move(deleted_)};
    for (StoreWrite& write : writes_) {
      RANGELINE_DETAIL_ASSIGN(changes.written.emplace_back(),
                              Page::parse(*index_, write.key, *write.value));
      batch.push_back(std::move(write));
    }
    for (const std::string& storeKey : changes.deleted) batch.push_back({storeKey, std::nullopt});
    return changes;
  }

 private:
  /// What the keys and strings of a page of several keys are made to take, and the most for one
  /// key.
  static constexpr std::size_t kSharedBytes = 4096;
  static constexpr std::size_t kMostShortBytes = kSharedBytes / 4;
  static constexpr std::size_t kMostWaitingPages = 32;

  /// The size of one key and of its rows' strings.
  std::size_t bytesOf(const Run& rows) const {
    KeyBytes room;
    return rows.keyOf(rows.begin, room).size() + stringBytesOf(index_->kinds, rows);
  }

  /// Whether the rows of one key are few and small enough to share a page.
  bool isShort(const Run& rows, bool mayBeLarge = true) const {
    return rows.size() <= std::min(index_->pageRows / 2, kLeastTotalledRows - 1) &&
           (!mayBeLarge || bytesOf(rows) <= kMostShortBytes);
  }

  void cut(const Fence& high) {
    const bool hasStrings = waiting_.heapBytes() > 0;
    for (Run rest = waiting_.rows(index_->kinds, room_); !rest.empty();) {
      Run later = rest;
      std::size_t bytes = 0;
      while (!later.empty() && !low_) {
        const Run key = Run(later).take(later.rowsOfFirstKey());
        if (!isShort(key, hasStrings) || (high && key.end == rest.end)) break;
        bytes += hasStrings ? bytesOf(key) : 0;
        later.begin = key.end;
      }
      if (later.begin > rest.begin) {
        cutShared(rest.take(later.begin - rest.begin), bytes);
      } else {
        const Run key = rest.take(rest.rowsOfFirstKey());
        cutChain(key, rest.empty() ? high : std::nullopt);
      }
    }
    waiting_.clear();
  }

  /// Cuts short histories evenly, and only when they are well over the size, so that each page has
  /// room for more and one new key does not halve it.
  void cutShared(Run rest, std::size_t bytes) {
    const auto pagesFor = [](std::size_t amount, std::size_t ofPage) {
      return (amount + ofPage / 2) / ofPage;
    };
    for (std::size_t pages = std::max({pagesFor(rest.size(), index_->sharedRows()),
                                       pagesFor(bytes, kSharedBytes), std::size_t{1}});
         !rest.empty(); pages -= pages > 1 ? 1 : 0) {
      Run later = rest;
      for (std::size_t taken = 0;
           (later.begin - rest.begin) * pages < rest.size() && taken < 2 * kSharedBytes;) {
        const Run key = later.take(later.rowsOfFirstKey());
        taken += bytes > 0 ? bytesOf(key) : 0;
      }
      put(rest.take(later.begin - rest.begin), std::nullopt);
    }
  }

  /// Cuts one key's rows. They mostly arrive at the end, so its last page is cut full. Any other is
  /// cut evenly, as those of short histories are.
  void cutChain(Run rest, const Fence& high) {
    const std::size_t pages =
        std::max<std::size_t>(1, (rest.size() + index_->pageRows / 2) / index_->pageRows);
    const std::size_t most = high ? (rest.size() + pages - 1) / pages : index_->pageRows;
    while (!rest.empty()) {
      std::size_t count = std::min(rest.size(), most);
      while (count > 1 && stringBytesOf(index_->kinds, Run(rest).take(count)) > kPageStringBytes)
        count = (count + 1) / 2;
      const Run rows = rest.take(count);
      put(rows, rest.empty() ? high : Fence(rows.place(count - 1)));
    }
  }

  /// Writes a page that starts at `low_`, which it then moves to `high`.
  void put(const Run& rows, const Fence& high) {
    KeyBytes room;
    const std::string_view key = rows.keyOf(rows.end - 1, room);
    writes_.push_back({std::string(EdgeBytes(index_->space.prefix(), {key, high}).view()),
                       encoder_.encode(*index_, key, low_ ? Fence(*low_) : std::nullopt, rows)});
    writtenBytes_ += writes_.back().value->size();
    low_ = high;
  }

  const StoredIndex* index_;
  RowBuffer waiting_;
  RowBuffer::Room room_;
  std::optional<Place> low_;
  std::string chainKey_;
  std::vector<std::string> replaced_;
  PageEncoder encoder_;
  StoreBatch writes_;
  std::size_t writtenBytes_ = 0;
  std::size_t flushed_ = 0;  ///< how many of `writes_` precede the last `flush`
  std::vector<std::string> deleted_;
};

}  // namespace rangeline::detail
