#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/cow_map.hpp"
#include "rangeline/engine/format/stored_index.hpp"
#include "rangeline/engine/tail/leaves.hpp"
#include "rangeline/engine/tail/removed_spans.hpp"

namespace rangeline::detail {

/// What has happened to one index since each of its keys was last sealed: new rows, and spans of
/// sealed rows that are gone. Cheap to copy, and other threads may read a copy while it changes.
class Tail {
 public:
  /// About how much of a tail stays in a processor's cache.
  static constexpr std::size_t kCachedBytes = std::size_t{768} << 10;

  /// `index` must outlive every change.
  explicit Tail(const StoredIndex& index) : index_(&index), leaves_(index) {}

  const StoredIndex& index() const { return *index_; }
  const Leaves& leaves() const { return leaves_; }
  const RemovedSpans& removed() const { return removed_; }
  bool empty() const { return leaves_.tree().empty() && removed_.empty(); }
  std::size_t memoryBytes() const {
    return leaves_.memoryBytes() + removed_.memoryBytes() + idBytes_;
  }

  /// False while the index is known to have no page, so that the tail is all of it.
  bool mayHavePages() const { return mayHavePages_; }
  void setMayHavePages(bool may) { mayHavePages_ = may; }

  /// The leaf and the row of `key` in an index that has one row for each, or else a null leaf.
  [[gnu::always_inline]] std::pair<const Leaf*, std::size_t> find(std::string_view key) const {
    const Leaf* leaf = leaves_.tree().findFloor(key);
    if (leaf == nullptr) return {};
    prefetchKeys(*leaf);
    const auto [row, isEqual] = leaf->find(key);
    return {isEqual ? leaf : nullptr, row};
  }

  /// Starts to load what a search of `leaf` reads first.
  [[gnu::always_inline]] void prefetchKeys(const Leaf& leaf) const {
    if (isLarge()) leaf.prefetchKeys((index_->isHistory() ? 1 : index_->sharedRows()) * kWordBytes);
  }

  /// Starts to load the leaf of `key`, if there is one and that is worth while, and returns it.
  const Leaf* expect(std::string_view key) const {
    const Leaf* leaf = isLarge() ? leaves_.tree().findFloor(key) : nullptr;
    if (leaf != nullptr) prefetchKeys(*leaf);
    return leaf;
  }

  /// Whether the tail is too large to stay in a processor's cache.
  bool isLarge() const { return leaves_.memoryBytes() > kCachedBytes; }

  /// The greatest key that it has. It must have one.
  std::string lastKey() const {
    Leaves::Tree::Iterator leaf(leaves_.tree());
    RemovedSpans::Spans::Iterator span(removed_.all());
    leaf.seekLast();
    span.seekLast();
    return std::max(leaf.valid() ? lastKeyOf(leaf.value()) : "",
                    span.valid() ? span.value()->key : "");
  }

  /// The key up to which those from `first` on take `bytes` of memory or number `keys`, if they do.
  std::optional<std::string> keyAfter(std::string_view first, std::size_t bytes,
                                      std::size_t keys) const {
    std::optional<std::string> last;
    RemovedSpans::Spans::Iterator span(removed_.all());
    span.seek(first);
    for (std::size_t n = 1; n < keys && span.valid(); ++n) span.next();
    if (span.valid()) last = span.value()->key;

    Leaves::Tree::Iterator leaf(leaves_.tree());
    for (leaf.seekFloor(first); leaf.valid(); leaf.next()) {
      const Leaf& rows = leaf.value();
      KeyBytes room;
      if (rows.key(rows.size() - 1, room) < first) continue;
      bytes -= std::min(bytes, rows.memoryBytes());
      keys -= std::min(keys, rows.hasOneKey() ? 1 : rows.size());
      if (bytes == 0 || keys == 0) return last ? std::min(*last, lastKeyOf(rows)) : lastKeyOf(rows);
    }
    return last;
  }

  /// Whether some row of the tail has an id, and so may replace a sealed one.
  bool hasIds() const { return !ids_.empty(); }

  /// Whether a row with an id has replaced this sealed one. `scratch` is any string.
  bool replaces(const Run& sealed, std::size_t row, std::string& scratch) const {
    KeyBytes room;
    return ids_.find(idOf(sealed.keyOf(row, room), placeOf(sealed.columns, row),
                          sealed.columns[index_->replacement.lastColumn].bytes(row), scratch)) !=
           nullptr;
  }

  // The members from here on change it. Those that take `urgent` add to it the keys that are to be
  // sealed out of turn.

  Leaves& editLeaves() { return leaves_; }

  /// Where a row of that key and place is looked for in the leaves.
  [[gnu::always_inline]] Edge edgeOf(std::string_view key, PlaceView place) const {
    if (index_->merging == Merging::kByPlace) return {key, place};
    return {key, index_->isHistory() ? beforeEquals(place) : PlaceView()};
  }

  /// Adds a row, in place of any that it replaces.
  void put(std::string_view key, const RowCells& row, std::vector<KeySpan>& urgent) {
    if (index_->replacement.hasIds()) replaceById(key, row);
    const Edge edge = edgeOf(key, row.place());
    put(leaves_.find(edge), edge, row, urgent);
  }

  /// As above, given the row's edge and slot, and after any `replaceById`.
  [[gnu::always_inline]] void put(const Leaves::Slot& slot, const Edge& edge, const RowCells& row,
                                  std::vector<KeySpan>& urgent) {
    if (slot.isEqual && index_->merging != Merging::kByPlace)
      return leaves_.overwrite(slot, edge, row, urgent);
    leaves_.insert(slot, edge, row, urgent);
  }

  /// Removes the row with the same id as one that is about to be put.
  [[gnu::noinline]] void replaceById(std::string_view key, const RowCells& row) {
    std::string id;
    PlaceView place = row.place();
    std::uint64_t& last =
        ids_.edit(idOf(key, place, row.bytes(index_->replacement.lastColumn), id));
    place.sequence = std::exchange(last, place.sequence);
    if (place.sequence == 0) {
      idBytes_ += kIdOverheadBytes + id.size();
    } else if (const Leaves::Slot slot = leaves_.find({key, place}); slot.holds(place.sequence)) {
      leaves_.erase(slot, {key, place});
    }
  }

  /// Removes a part of a history, and with it the sealed rows that those in the tail have replaced.
  void remove(RemovedSpan span) {
    if (span.places.isEmpty()) return;
    if (index_->merging == Merging::kReplaceByRange && span.places.from.sequence <= kLastSequence)
      span.places.from.sequence = 0;
    leaves_.take(span.from(), span.to(), nullptr);
    removed_.add(std::move(span));
  }

  /// Moves all that it has of some keys to `taken`, whose keys are less, or else drops it.
  void takeKeys(std::string_view first, std::string_view last, Tail* taken) {
    leaves_.take({first}, Edge::after(last), taken != nullptr ? &taken->leaves_ : nullptr);
    removed_.takeKeys(first, last, taken != nullptr ? &taken->removed_ : nullptr);
    ids_.eraseSpan(first, EdgeBytes(Edge::after(last)).view(),
                   [&](std::string_view id, std::uint64_t sequence) {
                     idBytes_ -= kIdOverheadBytes + id.size();
                     if (taken == nullptr) return;
                     taken->idBytes_ += kIdOverheadBytes + id.size();
                     taken->ids_.edit(id) = sequence;
                   });
  }

 private:
  static constexpr std::size_t kIdOverheadBytes = 64;

  static std::string lastKeyOf(const Leaf& leaf) {
    KeyBytes room;
    return std::string(leaf.key(leaf.size() - 1, room));
  }

  /// Sets `out` to bytes that are equal for the rows that replace each other, and that sort by key.
  static std::string_view idOf(std::string_view key, PlaceView place, std::string_view id,
                               std::string& out) {
    appendRange(out.assign(key).append(1, '\0'), place);
    return out.append(id);
  }

  const StoredIndex* index_;
  Leaves leaves_;
  RemovedSpans removed_;
  /// In an index that replaces by id, the sequence number of the last row of each `idOf`. It stays
  /// when that row is removed, so as to go on hiding the sealed one.
  CowMap<std::uint64_t> ids_;
  std::size_t idBytes_ = 0;
  bool mayHavePages_ = true;
};

}  // namespace rangeline::detail
