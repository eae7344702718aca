#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/cow.hpp"
#include "rangeline/rows/partition_point.hpp"

namespace rangeline::detail {

/// Two entries of a store with none between them.
struct KeyGap {
  std::string before;
  std::string after;
  /// The least and the greatest key near which deleted entries are known to lie. They tell which
  /// parts are worth keeping when a put divides the gap.
  std::string firstDeleted;
  std::string lastDeleted;
  std::uint64_t deletedAt = 0;  ///< the mirror's count of deletes at the last one in the gap

  void noteDeleted(std::string_view key, std::uint64_t at) {
    if (key < firstDeleted) firstDeleted = key;
    if (key > lastDeleted) lastDeleted = key;
    deletedAt = at;
  }
};

/// A few gaps in a mirror's store keys in which entries have been deleted. LevelDB's iterators step
/// over every deleted entry and old version that awaits compaction, and take no bound. So a gap
/// reaches from one live entry to the next, and a reader seeks across it. Cheap to copy.
class KeyGaps {
 public:
  static constexpr std::size_t kMostGaps = 32;

  std::size_t size() const { return gaps_ ? gaps_->size() : 0; }

  /// The first gap that a walk from `key` meets, if any. It may start at `key`, or lie around it.
  const KeyGap* ahead(std::string_view key, bool backward) const {
    const std::size_t index = indexAhead(key, backward);
    return index < size() ? &at(index) : nullptr;
  }

  /// The gap that a walk from `key` is in at once, if any.
  const KeyGap* beside(std::string_view key, bool backward) const {
    const KeyGap* gap = ahead(key, backward);
    return gap != nullptr && (backward ? key <= gap->after : gap->before <= key) ? gap : nullptr;
  }

  /// Whether the store is known to lack `key`.
  bool contains(std::string_view key) const {
    const KeyGap* gap = ahead(key, false);
    return gap != nullptr && gap->before < key;
  }

  /// Whether `key` lies in a gap, or bounds one.
  bool touches(std::string_view key) const {
    const std::size_t index = indexAhead(key, false);
    return (index < size() && at(index).before <= key) || (index > 0 && at(index - 1).after == key);
  }

  /// Adds `gap` in place of those that lie within it.
  void add(KeyGap gap) {
    const std::size_t index = indexAhead(gap.before, false);
    while (index < size() && at(index).before < gap.after) {
      gap.noteDeleted(at(index).firstDeleted, gap.deletedAt);
      gap.noteDeleted(at(index).lastDeleted, gap.deletedAt);
      erase(index);
    }
    Cow<KeyGap> added;
    added.edit() = std::move(gap);
    insert(index, std::move(added));
  }

  /// Needs `contains(key)`.
  void noteDeleted(std::string_view key, std::uint64_t deletes) {
    edit(indexAhead(key, false)).noteDeleted(key, deletes);
  }

  /// Divides any gap that `key` lies in, and keeps the parts that have deleted entries. A key that
  /// is put where it was deleted keeps both, which spare readers its old versions.
  void notePut(std::string_view key) {
    if (!contains(key)) return;
    const std::size_t index = indexAhead(key, false);
    const bool keepsLower = at(index).firstDeleted <= key;
    const bool keepsUpper = at(index).lastDeleted >= key;
    if (keepsLower && keepsUpper) insert(index, (*gaps_)[index]);
    if (keepsLower) {
      KeyGap& lower = edit(index);
      lower.after = key;
      if (lower.lastDeleted > key) lower.lastDeleted = lower.firstDeleted;
    }
    if (keepsUpper) {
      KeyGap& upper = edit(keepsLower ? index + 1 : index);
      upper.before = key;
      if (upper.firstDeleted < key) upper.firstDeleted = upper.lastDeleted;
    }
  }

  /// Keeps the `kMostGaps` that have had a delete most recently.
  void trim() {
    while (size() > kMostGaps) {
      std::size_t stalest = 0;
      for (std::size_t index = 1; index < size(); ++index) {
        if (at(index).deletedAt < at(stalest).deletedAt) stalest = index;
      }
      erase(stalest);
    }
  }

 private:
  /// It is not below `size()` if no gap lies ahead.
  std::size_t indexAhead(std::string_view key, bool backward) const {
    const std::size_t passed = partitionPoint<std::size_t>(0, size(), [&](std::size_t index) {
      return backward ? at(index).before < key : at(index).after <= key;
    });
    return backward ? passed - 1 : passed;
  }

  const KeyGap& at(std::size_t index) const { return *(*gaps_)[index]; }
  KeyGap& edit(std::size_t index) { return gaps_.edit()[index].edit(); }
  void insert(std::size_t index, Cow<KeyGap> gap) {
    std::vector<Cow<KeyGap>>& gaps = gaps_.edit();
    gaps.push_back(std::move(gap));
    for (std::size_t n = gaps.size() - 1; n > index; --n) std::swap(gaps[n], gaps[n - 1]);
  }
  void erase(std::size_t index) {
    std::vector<Cow<KeyGap>>& gaps = gaps_.edit();
    gaps.erase(gaps.begin() + static_cast<std::ptrdiff_t>(index));
  }

  Cow<std::vector<Cow<KeyGap>>> gaps_;  ///< ascending, and none overlaps another
};

}  // namespace rangeline::detail
