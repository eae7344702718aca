#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/cow.hpp"
#include "rangeline/base/detail/node_keys.hpp"
#include "rangeline/base/detail/prefetch.hpp"

namespace rangeline::detail {

/// A map from byte strings, in unsigned order, to a `T` that is cheap to copy: a copy-on-write
/// B+tree. A copy takes constant time, and other threads may read it while the original changes.
///
/// Changing a map invalidates the pointers, references and iterator positions taken from that map,
/// but not those taken from its copies.
template <class T>
class CowMap {
 public:
  class Iterator;

  std::size_t size() const { return root_ ? size_ : 0; }
  bool empty() const { return !root_; }

  /// Whether another map has all its nodes, as after a copy and until either changes.
  bool isShared() const { return root_ && root_.isShared(); }

  /// The value of `key`, or null if it is absent.
  const T* find(std::string_view key) const {
    if (empty()) return nullptr;
    const Node& leaf = leafOf(key);
    const NodeKeys::Location location = leaf.keys.locate(key);
    return location.found ? &leaf.values[location.below] : nullptr;
  }

  /// The value of the last key that is not above `key`, or null if there is none.
  const T* findFloor(std::string_view key) const {
    return empty() ? nullptr : floorIn(leafOf(key), key);
  }

  /// As `findFloor` for each key, for writing. It takes them down a level at a time, so that their
  /// cache misses overlap. It does not read the values.
  template <std::size_t kMost>
  [[gnu::always_inline]] void editFloors(std::span<const std::string_view> keys,
                                         std::array<T*, kMost>& floors) {
    if (empty()) return floors.fill(nullptr);
    std::array<Cow<Node>*, kMost> nodes;
    std::fill_n(nodes.begin(), keys.size(), &root_);
    for (std::size_t level = 1; level <= height_; ++level) {
      for (std::size_t n = 0; n < keys.size(); ++n) {
        Node& node = nodes[n]->edit();
        nodes[n] = &node.children[childFor(node, keys[n])];
        if (level == height_ && isLarge())
          nodes[n]->prefetch(kWordBytes + NodeKeys::kSearchedBytes);
      }
    }
    for (std::size_t n = 0; n < keys.size(); ++n) floors[n] = floorIn(nodes[n]->edit(), keys[n]);
  }

  /// The value of `key`, for writing; default-constructed if it was absent.
  T& edit(std::string_view key) {
    if (empty()) size_ = height_ = 0;
    for (Node* node = &root_.edit();;) {
      const NodeKeys::Location location = node->keys.locate(key);
      if (node->isLeaf)
        return location.found ? node->values[location.below] : insert(key, *node, location.below);
      node =
          &node->children[location.below - (location.found || location.below == 0 ? 0 : 1)].edit();
    }
  }

  /// The place of an earlier edit. It lasts until the map is copied or changed without it.
  struct Finger {
    void* leaf = nullptr;
    std::size_t slot = 0;
  };

  /// As `edit`, with no search if `key` belongs just after the finger's key, in its leaf.
  T& edit(std::string_view key, Finger& finger) {
    auto* leaf = static_cast<Node*>(finger.leaf);
    if (const std::size_t next = finger.slot + 1;
        leaf != nullptr && next < leaf->size() && leaf->size() < kCapacity &&
        compareBytes(leaf->keys[finger.slot], key) < 0 && compareBytes(key, leaf->keys[next]) < 0) {
      return insert(key, *leaf, ++finger.slot);
    }
    T& value = edit(key);
    leaf = const_cast<Node*>(&leafOf(key));
    finger = {leaf, static_cast<std::size_t>(&value - &leaf->values[0])};
    return value;
  }

  /// Erases those of some keys that it has, all at once where they follow each other in a leaf.
  template <class KeyAt>
  void eraseEach(std::size_t count, KeyAt keyAt) {
    Iterator place(*this);
    for (std::size_t next = 0; next < count;) {
      place.seek(keyAt(next));
      if (!place.valid()) {
        ++next;
        continue;
      }
      const auto [leaf, from] = place.top();
      std::size_t to = from;
      while (next + to - from < count && to < leaf->size() &&
             leaf->keys[to] == keyAt(next + to - from))
        ++to;
      if (to > from) eraseInLeaf(place, to - from);
      next += std::max<std::size_t>(1, to - from);
    }
  }

  /// Erases `key`, and returns false if it was absent. `key` may be a view of the map's own key.
  bool erase(std::string_view key) {
    Iterator place(*this);
    place.seek(key);
    if (!place.valid() || place.key() != key) return false;
    eraseInLeaf(place, 1);
    return true;
  }

  /// Erases the keys from `first` to `last`, which must not be views of the map's own, a leaf at a
  /// time. `visit` sees each key and value first.
  template <class Visit>
  void eraseSpan(std::string_view first, std::string_view last, Visit visit) {
    Iterator place(*this);
    for (place.seek(first); place.valid() && place.key() <= last; place.seek(first)) {
      const auto [leaf, from] = place.top();
      const NodeKeys::Location location = leaf->keys.locate(last);
      const std::size_t to = location.below + (location.found ? 1 : 0);
      for (std::size_t at = from; at < to; ++at) visit(leaf->keys[at], leaf->values[at]);
      eraseInLeaf(place, to - from);
    }
  }

 private:
  static constexpr std::size_t kCapacity = NodeKeys::kCapacity;
  /// The most entries in a merged node: below the capacity, so that one insert does not undo a
  /// merge.
  static constexpr std::size_t kMergedSize = kCapacity * 3 / 4;
  /// A depth that no tree reaches: each level takes at least 8 times as many inserts to reach as
  /// the one before.
  static constexpr std::size_t kMaxDepth = 20;

  /// A leaf or a branch, which is never empty. A branch's `keys[i]` is the least key under
  /// `children[i]`. Unused slots hold default values.
  struct Node {
    bool isLeaf = true;
    NodeKeys keys;
    std::array<Cow<Node>, kCapacity> children;
    std::array<T, kCapacity> values{};

    std::size_t size() const { return keys.size(); }

    /// A search of a cold leaf would otherwise meet its cache misses one after the other.
    void prefetchForSearch() const {
      prefetch(&keys, sizeof(keys));
      if constexpr (sizeof(T) <= kWordBytes) prefetch(&values, sizeof(values));
    }

    /// Opens a default-valued slot for `key`.
    void insert(std::size_t at, std::string_view key) {
      for (std::size_t i = size(); i > at; --i) moveSlot(i - 1, *this, i);
      keys.insert(at, key);
    }

    void erase(std::size_t at, std::size_t count = 1) {
      for (std::size_t i = at; i < at + count; ++i) {
        children[i] = {};
        values[i] = T();
      }
      for (std::size_t i = at + count; i < size(); ++i) moveSlot(i, *this, i - count);
      keys.erase(at, at + count);
    }

    /// Moves the entries from `from` on to the end of `target`.
    void moveTail(std::size_t from, Node& target) {
      for (std::size_t i = from; i < size(); ++i) moveSlot(i, target, target.size() + i - from);
      target.keys.append(keys, from);
      keys.erase(from, size());
    }

    void moveSlot(std::size_t from, Node& target, std::size_t to) {
      if (isLeaf) {
        target.values[to] = std::exchange(values[from], T());
      } else {
        target.children[to] = std::move(children[from]);
      }
    }
  };

  struct Step {
    const Node* node;
    std::size_t index;
  };

  /// Whether its leaves are too many to stay in a processor's nearest caches.
  bool isLarge() const { return size_ > 2048; }

  /// The last child that starts at or before the key, or else the first.
  [[gnu::always_inline]] static std::size_t childFor(const Node& node, std::string_view key) {
    return std::max<std::size_t>(1, node.keys.countUpTo(key)) - 1;
  }

  [[gnu::always_inline]] static auto* floorIn(auto& leaf, std::string_view key) {
    const std::size_t count = leaf.keys.countUpTo(key);
    return count > 0 ? &leaf.values[count - 1] : nullptr;
  }

  /// The leaf that `key` belongs in, which is prefetched but not read. Needs a root.
  const Node& leafOf(std::string_view key) const {
    const Node* node = &*root_;
    for (std::size_t level = 0; level < height_; ++level)
      node = &*node->children[childFor(*node, key)];
    if (isLarge()) node->prefetchForSearch();
    return *node;
  }

  /// Adds an absent key that belongs at `place` in `leaf`.
  [[gnu::noinline]] T& insert(std::string_view key, Node& leaf, std::size_t place) {
    ++size_;
    if (place == 0 || leaf.size() == kCapacity) return insertFromRoot(key);
    leaf.insert(place, key);
    return leaf.values[place];
  }

  /// Adds an absent key. Full nodes are split on the way down, so a parent always has room.
  T& insertFromRoot(std::string_view key) {
    if (root_->size() == kCapacity) {
      Cow<Node> child = std::move(root_);
      Node& root = root_.edit();
      root.isLeaf = false;
      root.insert(0, child->keys[0]);
      root.children[0] = std::move(child);
      ++height_;
    }
    Node* node = &root_.edit();
    while (!node->isLeaf) {
      std::size_t at = childFor(*node, key);
      if (node->children[at]->size() == kCapacity) {
        splitChild(*node, at, key);
        if (key > node->keys[at + 1]) ++at;
      }
      if (at == 0 && key < node->keys[0]) node->keys.replace(0, key);
      node = &node->children[at].edit();
    }
    const std::size_t at = node->keys.locate(key).below;
    node->insert(at, key);
    return node->values[at];
  }

  /// Makes room for `key`. If that comes late in a leaf, as ascending keys do, most keys stay.
  static void splitChild(Node& parent, std::size_t at, std::string_view key) {
    Node& child = parent.children[at].edit();
    const std::size_t below = child.isLeaf ? child.keys.locate(key).below : 0;
    Cow<Node> upper;
    upper.edit().isLeaf = child.isLeaf;
    child.moveTail(below > kMergedSize ? below - 1 : kCapacity / 2, upper.edit());
    parent.insert(at + 1, upper->keys[0]);
    parent.children[at + 1] = std::move(upper);
  }

  void eraseInLeaf(const Iterator& first, std::size_t count) {
    eraseAt(root_.edit(), first.path_.data(), count);
    for (; !root_->isLeaf && root_->size() == 1; --height_) root_ = root_->children[0];
    size_ -= count;
    if (size_ == 0) root_ = {};
  }

  /// Erases `count` entries, from the one that the indexes of `path` lead to.
  static void eraseAt(Node& node, const Step* path, std::size_t count) {
    const std::size_t at = path->index;
    if (node.isLeaf) return node.erase(at, count);
    Node& child = node.children[at].edit();
    eraseAt(child, path + 1, count);
    if (child.size() == 0) return node.erase(at);
    if (node.keys[at] != child.keys[0]) node.keys.replace(at, child.keys[0]);
    if (at + 1 < node.size()) mergeIfSparse(node, at);
    if (at > 0) mergeIfSparse(node, at - 1);
  }

  static void mergeIfSparse(Node& parent, std::size_t left) {
    if (parent.children[left]->size() + parent.children[left + 1]->size() > kMergedSize) return;
    parent.children[left + 1].edit().moveTail(0, parent.children[left].edit());
    parent.erase(left + 1);
  }

  Cow<Node> root_;
  // The size and height are meaningless without a root, as after a move.
  std::size_t size_ = 0;
  std::size_t height_ = 0;  ///< the levels above the leaves
};

/// Walks a map, which must outlive it. It starts on no entry; after the map changes, seek again.
template <class T>
class CowMap<T>::Iterator {
 public:
  explicit Iterator(const CowMap& map) : map_(&map) {}
  explicit Iterator(const CowMap&&) = delete;

  /// Moves to the first entry at or after `key`.
  void seek(std::string_view key) {
    descendTo(key);
    if (valid() && top().index == top().node->size()) {
      --top().index;
      next();
    }
  }

  /// Moves to the last entry that is not above `key`, or else to the first.
  void seekFloor(std::string_view key) {
    if (const Node* leaf = descendToLeaf(key)) path_[depth_++] = {leaf, childFor(*leaf, key)};
  }

  /// Moves to the last entry before `key`.
  void seekBefore(std::string_view key) {
    descendTo(key);
    previous();
  }

  void seekLast() {
    depth_ = 0;
    if (map_->empty()) return;
    path_[depth_++] = {&*map_->root_, map_->root_->size() - 1};
    descendToEdge(/*last=*/true);
  }

  bool valid() const { return depth_ > 0; }

  // Stepping, and reading the key or value, need `valid()`.
  void next() {
    while (valid() && ++top().index == top().node->size()) --depth_;
    descendToEdge(/*last=*/false);
  }
  void previous() {
    while (valid() && top().index-- == 0) --depth_;
    descendToEdge(/*last=*/true);
  }
  std::string_view key() const { return top().node->keys[top().index]; }
  const T& value() const { return top().node->values[top().index]; }

  /// The value `steps` entries ahead (behind, for a wrapped negative), or null if in another leaf.
  /// Needs `valid()`.
  const T* peek(std::size_t steps) const {
    const std::size_t at = top().index + steps;
    return at < top().node->size() ? &top().node->values[at] : nullptr;
  }

 private:
  friend class CowMap;

  Step& top() { return path_[depth_ - 1]; }
  const Step& top() const { return path_[depth_ - 1]; }

  /// Stops where `key` is or would go, which may be just past the end of a leaf.
  void descendTo(std::string_view key) {
    if (const Node* leaf = descendToLeaf(key))
      path_[depth_++] = {leaf, leaf->keys.locate(key).below};
  }

  /// Sets the path to the leaf that `key` belongs in, and returns that, or null in an empty map.
  const Node* descendToLeaf(std::string_view key) {
    depth_ = 0;
    if (map_->empty()) return nullptr;
    const Node* node = &*map_->root_;
    for (; depth_ < map_->height_; node = &*node->children[top().index])
      path_[depth_++] = {node, childFor(*node, key)};
    if (map_->isLarge()) node->prefetchForSearch();
    return node;
  }

  void descendToEdge(bool last) {
    while (valid() && !top().node->isLeaf) {
      const Node& child = *top().node->children[top().index];
      path_[depth_++] = {&child, last ? child.size() - 1 : 0};
    }
  }

  const CowMap* map_;
  std::size_t depth_ = 0;
  std::array<Step, kMaxDepth> path_;  ///< set up to `depth_`
};

}  // namespace rangeline::detail
