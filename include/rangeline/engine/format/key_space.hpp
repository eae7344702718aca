#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/scan/byte_range.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// The store keys of one part of one mirror. An entry that is never deleted stands at each end, so
/// that an iterator leaving the space does not wade through a neighbour's deleted keys.
class KeySpace {
 public:
  static constexpr std::uint64_t kMaxMirror = 0xff'ffff;
  static constexpr std::uint64_t kMaxPart = 0xffff;
  static constexpr std::size_t kPrefixBytes = 6;

  KeySpace(std::uint64_t mirror, std::uint64_t part) {
    appendBigEndian(prefix_, mirror << 24 | part << 8 | 1, kPrefixBytes);
  }

  const std::string& prefix() const { return prefix_; }
  std::string storeKey(std::string_view key) const {
    std::string whole;
    whole.reserve(prefix_.size() + key.size());
    whole.append(prefix_).append(key);
    return whole;
  }

  /// The whole space, ends included, lies in [`first()`, `limit()`).
  std::string first() const { return edge(0); }
  std::string last() const { return edge(2); }
  std::string limit() const { return edge(3); }

  void create(StoreBatch& batch) const {
    batch.push_back({first(), ""});
    batch.push_back({last(), ""});
  }

 private:
  std::string edge(char tag) const { return prefix_.substr(0, kPrefixBytes - 1) + tag; }

  std::string prefix_;
};

/// A `StoreIterator` within one space, whose keys lack the space's prefix. It opens on first use.
/// The snapshot and the space must outlive it.
class SpaceIterator {
 public:
  SpaceIterator(const StoreSnapshot& snapshot, const KeySpace& space)
      : snapshot_(&snapshot), space_(&space) {}

  bool isOpen() const { return iterator_ != nullptr; }
  bool valid() const { return valid_; }
  std::string_view key() const { return key_; }
  std::string_view storeKey() const { return iterator_->key(); }
  std::string_view value() const { return iterator_->value(); }

  /// The next seek starts afresh, as it must after an error.
  void close() {
    iterator_.reset();
    valid_ = false;
  }

  absl::Status seek(std::string_view key) { return afterMove(open().seek(space_->storeKey(key))); }
  absl::Status seekBefore(std::string_view key) {
    return afterMove(open().seekBefore(space_->storeKey(key)));
  }
  absl::Status seekLast() { return afterMove(open().seekBefore(space_->last())); }
  absl::Status step(bool backward) {
    return afterMove(backward ? iterator_->previous() : iterator_->next());
  }

  /// Moves to the end of `range` that a walk in that direction starts from, or past it.
  absl::Status seekStart(const ByteRange& range, bool backward) {
    if (!backward) return seek(range.from);
    return range.to ? seekBefore(*range.to) : seekLast();
  }

  /// As `seek`, but tries a few steps first, which is far cheaper when the entry is near.
  absl::Status advanceTo(std::string_view key) {
    for (int steps = 0; steps < 2 && valid_ && key_ < key; ++steps) {
      RANGELINE_DETAIL_TRY(step(false));
      if (!valid_ || key_ >= key) return absl::OkStatus();
    }
    return seek(key);
  }

 private:
  StoreIterator& open() {
    if (!iterator_) iterator_ = snapshot_->iterator();
    return *iterator_;
  }

  absl::Status afterMove(absl::Status moved) {
    valid_ = moved.ok() && iterator_->valid();
    if (valid_) key_ = iterator_->key();
    valid_ = valid_ && key_.starts_with(space_->prefix());
    if (valid_) key_.remove_prefix(KeySpace::kPrefixBytes);
    return moved;
  }

  const StoreSnapshot* snapshot_;
  const KeySpace* space_;
  std::unique_ptr<StoreIterator> iterator_;
  std::string_view key_;
  bool valid_ = false;
};

}  // namespace rangeline::detail
