#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/base/detail/shared_block.hpp"
#include "rangeline/base/detail/size_class.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/format/page_format.hpp"
#include "rangeline/engine/format/stored_index.hpp"

namespace rangeline::detail {

class Page;
using PagePtr = SharedBlock<Page>;

/// A page, checked and ready for random access; its rows stay packed. It never changes. All that it
/// points to follows it in one allocation, so a reader can load it all at once. Only cells that a
/// widening computes lie apart.
class Page {
 public:
  /// Parses a page of `index`, given its whole store key. `isLegacy` says that the store holds it
  /// in an older format, in which the store key of a current value has no suffix.
  static absl::StatusOr<PagePtr> parse(const StoredIndex& index, std::string_view storeKey,
                                       std::string_view bytes, bool isLegacy = false) {
    if (bytes.size() < kWordBytes) return damagedPage();
    ByteReader in(bytes.substr(0, bytes.size() - kWordBytes));  // The last word is padding.
    const PageHeader header = PageHeader::read(in);
    if (!in.ok() || bytes.size() + storeKey.size() > kMostBytes ||
        storeKey.size() < KeySpace::kPrefixBytes ||
        header.keyBytes > storeKey.size() - KeySpace::kPrefixBytes ||
        (!index.isSecondary() && !index.layouts->has(header.layout))) {
      return damagedPage();
    }
    const std::string_view key = storeKey.substr(KeySpace::kPrefixBytes, header.keyBytes);
    std::string start = index.space.storeKey(header.firstKey.empty() ? key : header.firstKey);
    if (header.low) {
      appendPlace(start.append(1, '\0'), *header.low);
      start.push_back('\0');
    }
    PagePtr page = allocate(storeKey, start, bytes, index.kinds.size());
    page->isLegacy_ = isLegacy;
    page->isLoneValue_ =
        !isLegacy && !index.isHistory() && header.rows == 1 && bytes.size() > kPageStringBytes / 8;
    RANGELINE_DETAIL_TRY(page->read(index, bytes, header, in.rest()));
    return page;
  }

  /// A page with no rows, which stands after the last page of an index.
  static PagePtr end(const KeySpace& space) { return allocate(space.last(), space.last(), {}, 0); }

  bool isEnd() const { return rows_.columns == nullptr; }
  bool isLegacy() const { return isLegacy_; }
  /// Whether compacting rewrites it: it is of an older format, or has a field that was removed.
  bool isOutdated() const { return isLegacy_ || holdsRemovedField_; }
  std::size_t memoryBytes() const { return memoryBytes_; }

  std::string_view storeKey() const { return text(sizeof(Page), start_ - 1); }
  /// The least store key for which a seek is sure to find this page.
  std::string_view start() const { return text(start_, bytes_); }
  /// The least store key for which a seek finds a later page.
  std::string_view limit() const { return text(sizeof(Page), start_); }

  // The members from here on are not for the end.

  std::string_view lastKey() const { return rows_.key; }
  std::string_view firstKey() const {
    return hasLow_ ? lastKey() : text(start_ + KeySpace::kPrefixBytes, bytes_);
  }

  bool isFirst() const { return !hasLow_; }
  bool isLast() const { return !hasHigh_; }
  const Fence& low() const { return hasLow_ ? fences().low : kNoFence; }
  const Fence& high() const { return hasHigh_ ? fences().high : kNoFence; }

  /// The edges between which it holds every sealed row.
  Edge from() const { return {firstKey(), hasLow_ ? placeAfter(*low()) : PlaceView()}; }
  Edge to() const { return {lastKey(), hasHigh_ ? Fence(placeAfter(*high())) : kNoFence}; }

  const Run& rows() const { return rows_; }

  /// A head that no row of `key` is above, in this page or before it.
  std::uint64_t lastHeadOf(std::string_view key) const {
    const std::size_t end = isEnd() ? 0 : lowerBound(rows_, Edge::after(key));
    KeyBytes room;
    return end > 0 && rows_.keyOf(end - 1, room) == key ? placeOf(rows_.columns, end - 1).head
                                                        : low().value_or(PlaceView()).head;
  }

  /// Whether it is one current value that is too large to share a page, and no older entry.
  bool isLoneValue() const { return isLoneValue_; }

  std::atomic<std::uint32_t> owners = 1;

 private:
  /// The fences lie apart from the other members, since a reader of totals needs neither.
  struct Fences {
    Fence low;
    Fence high;
  };

  static constexpr Fence kNoFence = std::nullopt;

  /// The largest page that is parsed: far above any that is written, and small enough for offsets
  /// of 32 bits.
  static constexpr std::size_t kMostBytes = std::size_t{1} << 28;

  template <class T>
  T* at(std::size_t offset) const {
    return reinterpret_cast<T*>(const_cast<char*>(reinterpret_cast<const char*>(this)) + offset);
  }
  std::string_view text(std::size_t begin, std::size_t end) const {
    return {at<char>(begin), end - begin};
  }
  Fences& fences() const { return *at<Fences>(fences_); }
  Column* columns() const { return at<Column>(fences_ + sizeof(Fences) + sizeof(KeyColumn)); }

  [[gnu::cold]] static absl::Status damagedPage() { return damaged("a page of an index"); }

  /// Makes a page with copies of the three strings, and leaves room for `width` columns.
  static PagePtr allocate(std::string_view storeKey, std::string_view start, std::string_view bytes,
                          std::size_t width) {
    const std::size_t textBytes = storeKey.size() + 1 + start.size() + bytes.size();
    const std::size_t fences = sizeof(Page) + (textBytes / kWordBytes + 1) * kWordBytes;
    const std::size_t size =
        sizeClassOf(fences + sizeof(Fences) + sizeof(KeyColumn) + width * sizeof(Column));
    PagePtr page = PagePtr::allocate(size);
    char* const limit = putBytes(page->at<char>(sizeof(Page)), storeKey);
    *limit = '\0';
    putBytes(putBytes(limit + 1, start), bytes);
    page->start_ = static_cast<std::uint32_t>(sizeof(Page) + storeKey.size() + 1);
    page->bytes_ = static_cast<std::uint32_t>(page->start_ + start.size());
    page->fences_ = static_cast<std::uint32_t>(fences);
    page->memoryBytes_ = static_cast<std::uint32_t>(size);
    return page;
  }

  /// `header` and `packed`, the columns that follow it, point into `bytes`, of which the page has a
  /// copy.
  absl::Status read(const StoredIndex& index, std::string_view bytes, PageHeader header,
                    std::string_view packed) {
    const auto inCopy = [&](std::string_view part) {
      return std::string_view(at<char>(bytes_) + (part.data() - bytes.data()), part.size());
    };
    if (header.low) header.low->rest = inCopy(header.low->rest);
    rows_ = {storeKey().substr(KeySpace::kPrefixBytes, header.keyBytes), columns(), 0, header.rows};
    if (!readFences(index, header)) return damagedPage();

    ByteReader in(inCopy(packed));
    ColumnUnpacker unpacker(in, header.rows);
    const bool isCurrent = index.isSecondary() || header.layout == index.layouts->current();
    Columns stored;
    for (const ColumnKind kind :
         isCurrent ? index.kinds : index.layouts->rowKinds(header.layout, index.hasLastCell()))
      stored.push_back(unpacker.next(kind));
    if (!header.firstKey.empty()) {
      rows_.keys = new (at<KeyColumn>(fences_ + sizeof(Fences)))
          KeyColumn{unpacker.next(header.keyKind()), header.keysAreNumbers ? header.keyBytes : 0};
    }
    if (!in.finished() || !hasItsKeys(index)) return damagedPage();

    if (!isCurrent) {
      holdsRemovedField_ = index.layouts->holdsRemovedField(header.layout);
      RANGELINE_DETAIL_TRY(index.layouts->upgrade(header.layout, stored, header.rows, widened_));
      memoryBytes_ += static_cast<std::uint32_t>(std::min(widened_.memoryBytes(), kMostBytes));
    } else if (!header.totals.empty() && header.rows > 0) {
      const Column& heads = stored[kHeadColumn];
      totals_ = {inCopy(header.totals), header.rows, heads.word(0), heads.word(header.rows - 1)};
      rows_.totals = &totals_;
    }
    std::uninitialized_copy_n(stored.data(), stored.size(), columns());
    return absl::OkStatus();
  }

  /// Also checks that the page ends after it starts. A walk would otherwise never end.
  bool readFences(const StoredIndex& index, const PageHeader& header) {
    const std::string_view suffix = storeKey().substr(KeySpace::kPrefixBytes + header.keyBytes);
    const auto& [low, high] = *new (at<Fences>(fences_)) Fences{
        header.low, suffix.empty() ? kNoFence : readPlace(suffix.substr(1))};
    hasLow_ = low.has_value();
    hasHigh_ = high.has_value();
    if (start() > storeKey() || ((low || high) && (!index.isHistory() || !header.firstKey.empty())))
      return false;
    if (high)
      return suffix[0] == '\0' && high->sequence <= kLastSequence &&
             (!low || low->sequence <= kLastSequence);
    return suffix == (isLegacy_ && !index.isHistory() ? "" : "\1") &&
           (!low || low->sequence <= kLastSequence);
  }

  /// Whether the column of keys, if any, ascends from the first key to the last. Searching and
  /// sealing rely on that.
  bool hasItsKeys(const StoredIndex& index) const {
    if (rows_.keys == nullptr) return true;
    const KeyColumn keys = *rows_.keys;
    const std::size_t last = rows_.end - 1;
    KeyBytes room;
    if (rows_.size() < 2 || firstKey() >= lastKey() || keys.at(0, room) != firstKey() ||
        keys.at(last, room) != lastKey() ||
        (keys.numberBytes != 0 &&
         keys.cells.word(last) != KeyColumn::numberOf(lastKey(), keys.numberBytes)))
      return false;
    return keys.ascends(rows_.end, /*mayRepeat=*/index.isHistory());
  }

  // Where the parts begin, counted from the page. The store key is the first.
  std::uint32_t start_ = 0;
  std::uint32_t bytes_ = 0;
  std::uint32_t fences_ = 0;  ///< the columns follow them
  std::uint32_t memoryBytes_ = 0;
  bool hasLow_ = false;
  bool hasHigh_ = false;
  bool isLegacy_ = false;
  bool holdsRemovedField_ = false;
  bool isLoneValue_ = false;
  Run rows_;
  RunTotals totals_;
  WidenedCells widened_;
};

}  // namespace rangeline::detail
