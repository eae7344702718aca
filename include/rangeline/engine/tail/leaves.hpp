#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/cow_map.hpp"
#include "rangeline/engine/format/page_format.hpp"
#include "rangeline/engine/format/stored_index.hpp"
#include "rangeline/engine/tail/leaf.hpp"
#include "rangeline/rows/edge.hpp"
#include "rangeline/rows/row_cells.hpp"

namespace rangeline::detail {

/// The keys from `first` to `last`.
struct KeySpan {
  std::string first;
  std::string last;
};

/// The unsealed rows of one index, in order: a copy-on-write tree whose leaves are runs. Each leaf
/// lies under the `EdgeBytes` at which it starts, and none is empty. Cheap to copy.
///
/// A key that has more than a few rows gets leaves of its own, so that a new row moves no others.
class Leaves {
 public:
  using Tree = CowMap<Leaf>;

  /// Where a row is, or belongs. It lasts until the leaves change.
  struct Slot {
    Leaf* leaf = nullptr;  ///< null before the first leaf
    std::size_t row = 0;
    bool isEqual = false;  ///< whether the row there has the key and, in a history, the range value
    std::uint64_t sequence = 0;  ///< of that row, if it is equal

    bool holds(std::uint64_t wanted) const { return isEqual && sequence == wanted; }
  };

  /// `index` must outlive every change.
  explicit Leaves(const StoredIndex& index) : index_(&index) {}

  const Tree& tree() const { return tree_; }
  std::size_t rowCount() const { return rows_; }
  std::size_t memoryBytes() const { return bytes_; }

  /// A number that changes whenever a leaf comes or goes.
  std::uint64_t version() const { return version_; }

  /// The leaf in which the first row after `edge` belongs, for writing. It loads nothing of it.
  [[gnu::noinline]] Leaf* leafAt(const Edge& edge) {
    std::array<Leaf*, 1> found{};
    findLeaves(std::array{EdgeBytes(edge).view()}, found);
    return found[0];
  }

  /// As `leafAt`, for the bytes of several edges.
  template <std::size_t kMost>
  [[gnu::always_inline]] void findLeaves(std::span<const std::string_view> edges,
                                         std::array<Leaf*, kMost>& found) {
    tree_.editFloors(edges, found);
  }

  /// Whether some leaf starts within a key. If none does, a key alone finds its leaf.
  bool hasSplitKeys() const { return splitKeys_ > 0; }

  /// The slot just after `edge` in its `leaf`. `guess` is as in `Leaf::find`.
  [[gnu::always_inline]] Slot find(Leaf* leaf, const Edge& edge,
                                   std::size_t guess = Leaf::kNoGuess) const {
    if (leaf == nullptr) return {};
    if (index_->isHistory() && leaf->endsBefore(edge.key, *edge.place)) return {leaf, leaf->size()};
    const auto [row, isEqual] = leaf->find(edge.key, guess);
    if (!isEqual) return {leaf, row};
    if (index_->isHistory()) return findPlace(leaf, edge);
    return {leaf, row, true, leaf->columnsFrom(kSequenceColumn)(kSequenceColumn).word(row)};
  }

  Slot find(const Edge& edge) { return find(leafAt(edge), edge); }

  /// Adds a row at the slot that was found for `edge`. `urgent` gets any keys to seal out of turn.
  [[gnu::always_inline]] void insert(Slot slot, const Edge& edge, const RowCells& row,
                                     std::vector<KeySpan>& urgent) {
    if (slot.leaf == nullptr || isTaken(*slot.leaf, edge.key)) [[unlikely]]
      slot = {&addLeafFor(slot.leaf, edge)};
    Leaf& leaf = *slot.leaf;
    bytes_ -= leaf.memoryBytes();
    leaf.insert(index_->kinds, slot.row, edge.key, row, mostRows(leaf));
    bytes_ += leaf.memoryBytes();
    ++rows_;
    if (const std::size_t moved = std::min(slot.row, leaf.size() - 1 - slot.row); moved > 0)
      leaf.editNotes().disorder += static_cast<std::uint32_t>(moved);
    if (row[kSequenceColumn].word == kErased) noteErased(leaf, urgent);
    if (isFull(leaf) || (index_->isHistory() && !leaf.hasOneKey()))
      settle(leaf, slot.row, edge, urgent);
  }

  /// Gives the row that is equal at the slot other cells.
  [[gnu::always_inline]] void overwrite(const Slot& slot, const Edge& edge, const RowCells& row,
                                        std::vector<KeySpan>& urgent) {
    Leaf& leaf = *slot.leaf;
    bytes_ -= leaf.memoryBytes();
    if (leaf.size() == 1 && leaf.heapBytes() > 0) [[unlikely]] {
      replaceLoneRow(leaf, edge.key, row);
    } else {
      leaf.overwrite(index_->kinds, slot.row, edge.key, row);
    }
    if (slot.holds(kErased)) --leaf.editNotes().erased;
    bytes_ += leaf.memoryBytes();
    if (row[kSequenceColumn].word == kErased) noteErased(leaf, urgent);
    if (isFull(leaf)) split(edge, leaf.size() / 2);
  }

  /// Removes the row that is equal at the slot, which is not `kErased`.
  void erase(const Slot& slot, const Edge& edge) {
    --rows_;
    if (slot.leaf->size() > 1) return slot.leaf->erase(slot.row, slot.row + 1);
    removeLeaf(fenceOf(edge));
  }

  /// Moves the rows between two edges to `taken`, or else drops them. Those must follow all that
  /// `taken` has.
  void take(const Edge& from, const Edge& to, Leaves* taken) {
    const EdgeBytes limit(to);
    Tree::Iterator next(tree_);
    Leaf::Room room;
    for (next.seekFloor(EdgeBytes(from).view()); next.valid() && next.key() < limit.view();) {
      const std::string fence(next.key());
      const Leaf& leaf = next.value();
      Run rows = leaf.rows(index_->kinds, room);
      cutBefore(rows, from);
      cutAfter(rows, to);
      if (rows.empty()) {
        next.next();
        continue;
      }
      const bool isWhole = rows.size() == leaf.size();
      if (taken != nullptr)
        taken->addLeaf(rows, isWhole ? leaf : copyOf(rows, 0),
                       rows.begin == 0 && startsWithinKey(leaf));
      if (taken != nullptr) taken->rows_ += rows.size();
      rows_ -= rows.size();
      if (isWhole) {
        removeLeaf(fence);
      } else {
        const std::uint32_t erased = leaf.notes().erased > 0 ? countErased(rows) : 0;
        Leaf& rest = tree_.edit(fence);
        rest.erase(rows.begin, rows.end);
        rest.editNotes().erased -= erased;
      }
      next.seek(fence + '\0');
    }
  }

 private:
  /// A leaf's share of the tree's nodes and of the allocator's headers.
  static constexpr std::size_t kLeafOverheadBytes = 80;
  static constexpr std::size_t kOwnLeafRows = 4;
  static constexpr std::size_t kManyErased = 32;

  [[gnu::noinline]] static Slot findPlace(Leaf* leaf, const Edge& edge) {
    std::array<Column, kFirstValueColumn> places;
    KeyColumn keys;
    const Run rows = leaf->rows(places, keys);
    Slot slot{leaf, lowerBound(rows, edge)};
    KeyBytes room;
    if (slot.row < rows.end && compareBytes(rows.keyOf(slot.row, room), edge.key) == 0 &&
        std::is_eq(compareRanges(rows.place(slot.row), *edge.place)))
      return {leaf, slot.row, true, places[kSequenceColumn].word(slot.row)};
    return slot;
  }

  [[gnu::always_inline]] std::size_t mostRows(const Leaf& leaf) const {
    return index_->isHistory() && (leaf.empty() || leaf.hasOneKey()) ? 2 * index_->pageRows
                                                                     : sharedRows_;
  }

  [[gnu::always_inline]] bool isFull(const Leaf& leaf) const {
    return leaf.size() >= mostRows(leaf) ||
           (leaf.heapBytes() >= 2 * kPageStringBytes && leaf.size() > 1);
  }

  /// Whether `leaf` is another key's own, as it also is for a large row.
  [[gnu::always_inline]] static bool isTaken(const Leaf& leaf, std::string_view key) {
    if (!leaf.hasOneKey() || (leaf.size() < kOwnLeafRows && leaf.heapBytes() < kPageStringBytes))
      return false;
    KeyBytes room;
    const int order = compareBytes(leaf.key(0, room), key);
    return order < 0 || (order > 0 && !startsWithinKey(leaf));
  }

  /// The old row may be large, and is then not worth copying along.
  [[gnu::noinline]] void replaceLoneRow(Leaf& leaf, std::string_view key,
                                        const RowCells& row) const {
    const Leaf::Notes notes = std::exchange(leaf, {}).notes();
    leaf.insert(index_->kinds, 0, key, row, 1);
    leaf.editNotes() = notes;
  }

  std::string fenceOf(const Edge& edge) const {
    Tree::Iterator leaf(tree_);
    leaf.seekFloor(EdgeBytes(edge).view());
    return std::string(leaf.key());
  }

  static bool startsWithinKey(const Leaf& leaf) {
    return !leaf.empty() && leaf.notes().startsWithinKey;
  }

  Leaf& addLeaf(std::string_view fence, Leaf leaf) {
    ++version_;
    bytes_ += kLeafOverheadBytes + fence.size() + leaf.memoryBytes();
    splitKeys_ += startsWithinKey(leaf) ? 1 : 0;
    return tree_.edit(fence) = std::move(leaf);
  }

  /// Adds a leaf that starts with the first of `rows`. Earlier leaves may have its key only if
  /// `isWithinKey`.
  void addLeaf(const Run& rows, Leaf leaf, bool isWithinKey) {
    KeyBytes room;
    if (leaf.notes().startsWithinKey != isWithinKey) leaf.editNotes().startsWithinKey = isWithinKey;
    const Edge edge =
        isWithinKey ? edgeOf(rows, rows.begin, room) : Edge{rows.keyOf(rows.begin, room)};
    addLeaf(EdgeBytes(edge).view(), std::move(leaf));
  }

  /// The edge at which a row is looked for.
  Edge edgeOf(const Run& rows, std::size_t row, KeyBytes& room) const {
    return index_->replacement.hasIds() ? Edge{rows.keyOf(row, room), placeOf(rows.columns, row)}
                                        : index_->edgeBefore(rows, row, room);
  }

  Leaf removeLeaf(const std::string& fence) {
    Leaf leaf = std::move(tree_.edit(fence));
    tree_.erase(fence);
    ++version_;
    bytes_ -= kLeafOverheadBytes + fence.size() + leaf.memoryBytes();
    splitKeys_ -= startsWithinKey(leaf) ? 1 : 0;
    return leaf;
  }

  /// Adds an empty leaf for a row that belongs beside `neighbour`, or before all leaves.
  [[gnu::noinline]] Leaf& addLeafFor(const Leaf* neighbour, const Edge& edge) {
    if (neighbour == nullptr) return addLeaf("", {});
    KeyBytes room;
    const std::string key(neighbour->key(0, room));
    if (key < edge.key) return addLeaf(edge.key, {});
    const std::string fence = fenceOf(edge);
    addLeaf(key, removeLeaf(fence));
    return addLeaf(fence, {});
  }

  static std::uint32_t countErased(const Run& rows) {
    std::uint32_t erased = 0;
    for (std::size_t row = rows.begin; row < rows.end; ++row)
      erased += rows.columns[kSequenceColumn].word(row) == kErased ? 1 : 0;
    return erased;
  }

  Leaf copyOf(const Run& rows, std::size_t capacity) const {
    Leaf leaf(index_->kinds, rows, capacity);
    if (!index_->isHistory()) leaf.editNotes().erased = countErased(rows);
    return leaf;
  }

  /// Cuts the leaf at `edge` in two, before `row`.
  [[gnu::noinline]] void split(const Edge& edge, std::size_t row) {
    const std::string fence = fenceOf(edge);
    const Leaf whole = removeLeaf(fence);
    Leaf::Room room;
    Run upper = whole.rows(index_->kinds, room);
    const Run lower = upper.take(row);
    const auto halfOf = [&](const Run& rows) {
      return copyOf(rows, rows.size() + rows.size() / 2);
    };
    Leaf lowerLeaf = halfOf(lower);
    lowerLeaf.editNotes().startsWithinKey = startsWithinKey(whole);
    addLeaf(fence, std::move(lowerLeaf));
    addLeaf(upper, halfOf(upper), upper.keys == nullptr || upper.keys->compare(row - 1, row) == 0);
  }

  /// Divides a leaf that has just gained `row`, if it is full or the row's key has outgrown it.
  [[gnu::noinline]] void settle(Leaf& leaf, std::size_t row, const Edge& edge,
                                std::vector<KeySpan>& urgent) {
    const std::size_t size = leaf.size();
    if (leaf.hasOneKey()) {
      // Rows at random times would each rewrite a page, so they wait until there are very many.
      constexpr std::uint64_t kMostScatteredSplits = 512;
      // Each of them lands about a sixth of a leaf from its nearer end.
      const bool isInOrder = leaf.notes().disorder <= std::max<std::size_t>(1, size / 32) * size;
      if (isInOrder || ++scatteredSplits_ % kMostScatteredSplits == 0)
        urgent.push_back({std::string(edge.key), std::string(edge.key)});
      return split(edge, isInOrder && row + 1 == size ? row : size / 2);
    }
    const KeyColumn keys = leaf.keys();
    const std::size_t begin = row + 1 - keys.countEqual(row, row + 1, /*backward=*/true);
    const std::size_t end = row + keys.countEqual(row, size - row);
    if (end - begin >= kOwnLeafRows) {
      if (end < size) split(edge, end);
      if (begin > 0) split(edge, begin);
      if (end - begin == size) split(edge, size / 2);  // The other keys have left.
    } else if (isFull(leaf)) {
      const std::size_t start =
          size / 2 + 1 - keys.countEqual(size / 2, size / 2 + 1, /*backward=*/true);
      split(edge, start > 0 ? start : size / 2);
    }
  }

  /// A reader has to step over each erased key in a leaf, as at the head of a queue. They are
  /// offered in two halves, since a leaf may have the heads of several queues, far apart.
  void noteErased(Leaf& leaf, std::vector<KeySpan>& urgent) const {
    if (++leaf.editNotes().erased % std::min(kManyErased, index_->pageRows) != 0) return;
    std::array<Column, kFirstValueColumn> places;
    KeyColumn keys;
    const Run rows = leaf.rows(places, keys);
    std::vector<std::size_t> erased;
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      if (places[kSequenceColumn].word(row) == kErased) erased.push_back(row);
    }
    const auto keyOf = [&](std::size_t number) {
      KeyBytes room;
      return std::string(rows.keyOf(erased[number], room));
    };
    const std::size_t middle = erased.size() / 2;
    if (middle > 0) urgent.push_back({keyOf(0), keyOf(middle - 1)});
    urgent.push_back({keyOf(middle), keyOf(erased.size() - 1)});
  }

  const StoredIndex* index_;
  /// The rows in a full leaf of several keys. Each row of a history is an insert, so it has fewer.
  std::size_t sharedRows_ =
      std::max<std::size_t>(4, index_->sharedRows() / (index_->isHistory() ? 2 : 1));
  Tree tree_;
  std::size_t splitKeys_ = 0;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
  std::uint64_t version_ = 0;
  std::uint64_t scatteredSplits_ = 0;
};

}  // namespace rangeline::detail
