#pragma once

#include <absl/time/time.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/base/detail/timer.hpp"
#include "rangeline/engine/read/table.hpp"

namespace rangeline::detail {

/// Finds the gaps that a batch's deletes will leave, from the store as it is before the batch.
class GapFinder {
 public:
  /// `last` indexes each key's last write in `writes`, in the keys' order. All must outlive it.
  GapFinder(const Store& store, const KeyGaps& known, const StoreBatch& writes,
            const std::vector<std::size_t>& last)
      : store_(&store), known_(&known), writes_(&writes), last_(&last) {}

  /// The whole gap around a deleted key, or nothing if the store cannot be read.
  std::optional<KeyGap> around(const std::string& key) {
    KeyGap gap{key, key, key, key};
    if (!widen(gap.before, gap.firstDeleted, true) || !widen(gap.after, gap.lastDeleted, false))
      return std::nullopt;
    return gap;
  }

  /// Whether the batch's last write of `key` deletes it.
  bool isDeleted(std::string_view key) const {
    const auto write = [&](std::size_t n) -> const StoreWrite& { return (*writes_)[(*last_)[n]]; };
    const std::size_t at = partitionPoint<std::size_t>(
        0, last_->size(), [&](std::size_t n) { return write(n).key < key; });
    return at < last_->size() && write(at).key == key && !write(at).value;
  }

 private:
  /// A move that takes this long has stepped over many entries that were deleted before.
  static constexpr absl::Duration kSlowMove = absl::Microseconds(200);

  /// Moves `edge` to the nearest entry that the batch leaves, and `deleted` with it if deleted
  /// entries lie on the way.
  bool widen(std::string& edge, std::string& deleted, bool backward) {
    const std::string space = edge.substr(0, KeySpace::kPrefixBytes - 1);
    bool isOnEdge = false;
    do {
      if (const KeyGap* gap = known_->beside(edge, backward)) {
        edge = backward ? gap->before : gap->after;
        isOnEdge = false;
        continue;
      }
      const Timer timer(kSlowMove);
      if (!move(edge, std::exchange(isOnEdge, true), backward).ok() || !entry_->valid())
        return false;
      edge = entry_->key();
      if (timer.left() < absl::ZeroDuration()) deleted = edge;
    } while (isDeleted(edge));
    return edge.starts_with(space);
  }

  absl::Status move(const std::string& from, bool isOnIt, bool backward) {
    if (isOnIt) return backward ? entry_->previous() : entry_->next();
    if (!entry_) entry_ = store_->snapshot()->iterator();
    return backward ? entry_->seekBefore(from) : entry_->seek(from + '\0');
  }

  const Store* store_;
  const KeyGaps* known_;
  const StoreBatch* writes_;
  const std::vector<std::size_t>* last_;
  std::unique_ptr<StoreIterator> entry_;
};

/// Keeps a mirror's `KeyGaps` true, so it must see every write to its point index and secondary
/// indexes. Now and then it looks for a new gap around a delete. A gap then grows with the deletes
/// at its edges, so each deleted entry is stepped over about once.
class GapKeeper {
 public:
  /// `table` must outlive it.
  explicit GapKeeper(const Table& table) : table_(&table) {}

  /// Works out what `writes` make of `gaps`. It may drop deletes of keys that the store lacks.
  void prepare(const KeyGaps& gaps, StoreBatch& writes) {
    next_.reset();
    bool matters = false;
    for (const StoreWrite& write : writes) {
      if (!write.value && isKept(write.key)) matters |= ++deletes_ >= nextSearch_;
      matters = matters || (gaps.size() > 0 && gaps.touches(write.key));
    }
    if (matters) update(gaps, writes);
  }

  /// Call it once the prepared writes are in the store.
  void publish(TableState& state) noexcept {
    if (next_) state.gaps = *std::exchange(next_, std::nullopt);
  }

 private:
  /// The deletes between two searches for a new gap. Once a new one displaces an old one they are
  /// rare, since a search may step over a long gap that is then displaced in turn.
  static constexpr std::uint64_t kDeletesPerSearch = 64;
  static constexpr std::uint64_t kDeletesPerDisplacement = 4096;

  bool isKept(std::string_view key) const {
    return key.starts_with(table_->latest.prefix()) ||
           std::any_of(table_->others.begin(), table_->others.end(), [&](const StoredIndex& index) {
             return index.spec.kind == IndexKind::kSecondary &&
                    key.starts_with(index.space.prefix());
           });
  }

  /// The index of each kept key's last write, in the keys' order.
  std::vector<std::size_t> lastWrites(const StoreBatch& writes) const {
    std::vector<std::size_t> last;
    bool ascends = true;
    for (std::size_t n = 0; n < writes.size(); ++n) {
      if (!isKept(writes[n].key)) continue;
      ascends = ascends && (last.empty() || writes[last.back()].key < writes[n].key);
      last.push_back(n);
    }
    if (ascends) return last;
    sortRows(last, [&](std::size_t a, std::size_t b) {
      const int order = writes[a].key.compare(writes[b].key);
      return order == 0 ? a > b : order < 0;
    });
    const auto isSameKey = [&](std::size_t a, std::size_t b) {
      return writes[a].key == writes[b].key;
    };
    last.erase(std::unique(last.begin(), last.end(), isSameKey), last.end());
    return last;
  }

  [[gnu::noinline]] void update(const KeyGaps& known, StoreBatch& writes) {
    const std::vector<std::size_t> last = lastWrites(writes);
    KeyGaps gaps = known;
    GapFinder finder(*table_->store, known, writes, last);
    for (const std::size_t n : last) {
      if (!writes[n].value && !noteDelete(writes[n].key, finder, gaps)) {
        next_.emplace();  // The error is for the readers of those entries.
        return;
      }
    }
    for (const std::size_t n : last) {
      if (writes[n].value) gaps.notePut(writes[n].key);
    }
    gaps.trim();
    next_ = std::move(gaps);

    // The store lacks a key in a gap, so a batch that ends by deleting it need not write it at all.
    std::vector<std::size_t> needless;
    for (std::size_t n = 0; n < writes.size(); ++n) {
      if (known.contains(writes[n].key) && finder.isDeleted(writes[n].key)) needless.push_back(n);
    }
    for (const std::size_t n : needless) writes[n].key.clear();
    std::erase_if(writes, [](const StoreWrite& write) { return write.key.empty(); });
  }

  /// Returns false if a gap could not be found.
  bool noteDelete(const std::string& key, GapFinder& finder, KeyGaps& gaps) {
    if (!gaps.contains(key)) {
      if (!gaps.touches(key) && !startSearch(gaps)) return true;
      std::optional<KeyGap> gap = finder.around(key);
      if (!gap) return false;
      gaps.add(*std::move(gap));
    }
    gaps.noteDeleted(key, deletes_);
    return true;
  }

  bool startSearch(const KeyGaps& gaps) {
    if (deletes_ < nextSearch_) return false;
    const bool hasRoom = gaps.size() < KeyGaps::kMostGaps;
    nextSearch_ = deletes_ + (hasRoom ? kDeletesPerSearch : kDeletesPerDisplacement);
    return true;
  }

  const Table* table_;
  std::uint64_t deletes_ = 0;
  std::uint64_t nextSearch_ = kDeletesPerSearch;
  std::optional<KeyGaps> next_;
};

}  // namespace rangeline::detail
