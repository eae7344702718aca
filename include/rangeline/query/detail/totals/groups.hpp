#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "rangeline/base/detail/string_map.hpp"
#include "rangeline/query/detail/buckets/bucket_edges.hpp"
#include "rangeline/query/detail/totals/aggregation.hpp"
#include "rangeline/rows/unpack.hpp"

namespace rangeline::detail {

/// Neighbouring rows of a block that are of one group. They count from the block's first.
struct GroupRows {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  GroupNumber group = 0;
};

/// Numbers the groups of rows, which are pairs of a key and a bucket. Where rows are not grouped by
/// one of the two, all have the same.
class Groups {
 public:
  /// With `keysRecur`, other keys' rows may come between those of one key.
  Groups(const Grouping& grouping, bool keysRecur)
      : byKey_(grouping.byKey), keysRecur_(keysRecur), keepsEmpty_(grouping.keepsEmpty()) {
    if (grouping.buckets) edges_.emplace(*grouping.buckets);
    if (!edges_) slots_.push_back({.lastHead = ~std::uint64_t{0}, .hasWholeHeads = true});
    if (!byKey_) keys_.emplace_back();
    if (edges_) {
      slots_.reserve(kUsualBuckets);
      groups_.reserve(kUsualBuckets);
    }
  }

  std::size_t size() const { return groups_.size(); }
  std::size_t memoryBytes() const {
    return keyBytes_ + slots_.size() * 2 * sizeof(Slot) + size() * sizeof(ListedGroup);
  }

  /// Makes `key` that of the rows that follow.
  void useKey(std::string_view key) {
    if (!byKey_ || (!keys_.empty() && keys_[key_] == key)) return;
    key_ = static_cast<std::uint32_t>(keys_.size());
    if (keysRecur_) {
      const auto known = keyNumbers_.find(key);
      if (known != keyNumbers_.end()) return void(key_ = known->second);
      keyNumbers_.emplace(key, key_);
    }
    keys_.emplace_back(key);
    keyBytes_ += sizeof(std::string) + key.size();
  }

  /// The group of all the rows of an ascending run that has totals, if they are of one.
  std::optional<GroupNumber> groupOfWhole(const Run& run) {
    if (!edges_) return groupIn(slots_.front());
    Slot& slot = slotOf(run, run.begin, run.totals->firstHead);
    if (!isUpToEnd(slot, run, run.end - 1, run.totals->lastHead)) return std::nullopt;
    return groupIn(slot);
  }

  /// Cuts an ascending block into the rows of each group that has any of `rows`, which is null for
  /// all. Returns the end of what it wrote to `parts`.
  GroupRows* cut(const Run& block, const RowMask* rows, GroupRows* parts) {
    const std::size_t size = block.size();
    if (!edges_) {
      *parts = {0, static_cast<std::uint32_t>(size), groupIn(slots_.front())};
      return parts + 1;
    }
    const Column heads = block.columns[kHeadColumn];
    if (usualRows_ > kMostRowsOfNarrowBucket) {
      return cutBy(block, rows, parts, [&](std::size_t n) { return heads.word(block.begin + n); });
    }
    BlockCells cells;
    unpackCells(heads, block.begin, size, cells.data());
    return cutBy(block, rows, parts, [&](std::size_t n) { return cells[n]; });
  }

  /// A group's name on the wire: its encoded key, and then the encoded start of its bucket.
  std::string nameOf(GroupNumber group) const {
    const std::string& key = keys_[groups_[group].key];
    return edges_ ? key + edges_->encode(slots_[groups_[group].bucket].bucket.first) : key;
  }

  /// The group that has that name, or nothing if no bucket starts where the name says.
  std::optional<GroupNumber> named(std::string_view name) {
    const std::size_t startBytes = edges_ ? edges_->bytes() : 0;
    if (name.size() < startBytes) return std::nullopt;
    useKey(name.substr(0, name.size() - startBytes));
    if (!edges_) return groupIn(slots_.front());
    const Ordinal start = edges_->ordinalOf(placeBefore(name.substr(name.size() - startBytes)));
    Slot& slot = slots_[findSlot(start)];
    return slot.bucket.first == start ? std::optional(groupIn(slot)) : std::nullopt;
  }

  /// The groups of the result: those that have a number, or with empty buckets the whole grid.
  absl::StatusOr<GroupList> list(const GroupShape& shape, const Unread& unread,
                                 absl::FunctionRef<bool(GroupNumber)> hasNumber) const {
    GroupList list{.keys = keys_, .startBytes = edges_ ? edges_->bytes() : 0};
    RANGELINE_DETAIL_ASSIGN(const std::vector<Ordinal> starts, listStarts(shape, unread));
    list.starts.resize(starts.size() * list.startBytes);
    for (std::size_t n = 0; edges_ && n < starts.size(); ++n)
      edges_->encode(starts[n], &list.starts[n * list.startBytes]);
    std::vector<std::uint32_t> buckets;
    buckets.reserve(slots_.size());
    for (const Slot& slot : slots_) {
      std::size_t n = buckets.size();
      if (n >= starts.size() || starts[n] != slot.bucket.first)
        n = std::lower_bound(starts.begin(), starts.end(), slot.bucket.first) - starts.begin();
      buckets.push_back(static_cast<std::uint32_t>(n));
    }
    const std::vector<std::size_t> keyRanks = rankKeys();
    // Each group's place in the grid of all keys and buckets, in the result's order.
    const auto placeOfGroup = [&](const ListedGroup& group) {
      const std::size_t key =
          shape.order.descendingKeys ? keys_.size() - 1 - keyRanks[group.key] : keyRanks[group.key];
      const std::size_t bucket =
          shape.order.descendingRange ? starts.size() - 1 - group.bucket : group.bucket;
      return shape.order.byRange ? bucket * keys_.size() + key : key * starts.size() + bucket;
    };
    // Groups that fill much of the grid are put in their places, which spares a sort.
    const std::size_t places = keys_.size() * starts.size();
    const bool isGrid = keepsEmpty_ || places <= 2 * groups_.size();
    const ListedGroup none{.key = kNoKey};
    isGrid ? list.groups.resize(places, none) : list.groups.reserve(groups_.size());

    // Rows are read in the order of their places, so a page token and a limit each cut the grid.
    std::size_t begin = shape.isResumed ? places : 0;
    std::size_t end = unread.isPastLimit ? 0 : places;
    std::vector<std::uint32_t> firstBuckets(keepsEmpty_ ? keys_.size() : 0,
                                            shape.hasLastRows ? kNoGroup : 0);
    for (ListedGroup group : groups_) {
      group.bucket = buckets[group.bucket];
      if (group.bucket == starts.size()) continue;
      const std::size_t place = placeOfGroup(group);
      if (hasNumber(group.number))
        (isGrid ? list.groups[place] : list.groups.emplace_back()) = group;
      if (!keepsEmpty_) continue;
      begin = std::min(begin, place);
      end = std::max(end, place + 1);
      firstBuckets[group.key] = std::min(firstBuckets[group.key], group.bucket);
    }
    for (ListedGroup empty; empty.key < firstBuckets.size(); ++empty.key) {
      for (empty.bucket = firstBuckets[empty.key]; empty.bucket < starts.size(); ++empty.bucket) {
        const std::size_t place = placeOfGroup(empty);
        if (place >= begin && place < end && list.groups[place].key == kNoKey)
          list.groups[place] = empty;
      }
    }
    std::erase_if(list.groups, [](const ListedGroup& group) { return group.key == kNoKey; });
    const auto precedes = [&](const ListedGroup& a, const ListedGroup& b) {
      return placeOfGroup(a) < placeOfGroup(b);
    };
    if (!isGrid && !std::is_sorted(list.groups.begin(), list.groups.end(), precedes))
      std::sort(list.groups.begin(), list.groups.end(), precedes);
    list.places.resize(size(), kNoGroup);
    for (std::uint32_t place = 0; place < list.groups.size(); ++place) {
      if (list.groups[place].number != kNoGroup) list.places[list.groups[place].number] = place;
    }
    return list;
  }

 private:
  static constexpr std::uint32_t kNoKey = kNoGroup;
  static constexpr std::size_t kUsualBuckets = 64;
  /// Where buckets have no more rows than this, it pays to unpack all the heads of a block.
  static constexpr std::size_t kMostRowsOfNarrowBucket = 12;

  /// A bucket that has had a row.
  struct Slot {
    std::uint64_t firstHead = 0;
    std::uint64_t lastHead = 0;
    bool hasWholeHeads = false;  ///< see `BucketEdges::hasWholeHeads`
    std::uint32_t next = 0;      ///< the slot that was last wanted after this one
    std::uint32_t key = kNoKey;  ///< the last key that had a row here
    GroupNumber group = 0;       ///< the group of that key
    Bucket bucket = {};
  };

  struct OrdinalHash {
    std::size_t operator()(Ordinal ordinal) const {
      return static_cast<std::size_t>(ordinal ^ ordinal >> 64);
    }
  };

  /// `cut`, given the head of each row of the block.
  template <class HeadAt>
  GroupRows* cutBy(const Run& block, const RowMask* rows, GroupRows* parts, HeadAt headAt) {
    const std::size_t size = block.size();
    for (std::size_t begin = 0;;) {
      if (rows != nullptr) begin = rows->firstFrom(begin);
      if (begin >= size) return parts;
      Slot& slot = slotOf(block, block.begin + begin, headAt(begin));
      const auto isInside = [&](std::size_t n) __attribute__((always_inline)) {
        return isUpToEnd(slot, block, block.begin + n, headAt(n));
      };
      // Rows mostly come at a steady rate, so a bucket mostly has as many as the last whole one.
      std::size_t end = std::min(begin + usualRows_, size);
      if (const bool reachesGuess = isInside(end - 1);
          !reachesGuess || (end < size && isInside(end))) {
        end = reachesGuess ? partitionPoint(end + 1, size, isInside)
                           : partitionPoint(begin + 1, std::max(end - 1, begin + 1), isInside);
        if (begin > 0 || reachesGuess) usualRows_ = end - begin;
      }
      *parts++ = {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end),
                  groupIn(slot)};
      begin = end;
    }
  }

  [[gnu::noinline]] Ordinal ordinalOf(const Run& run, std::size_t row) const {
    return edges_->ordinalOf(placeOf(run.columns, row));
  }

  /// Whether a row, which has that head, is not past the slot's bucket.
  [[gnu::always_inline]] bool isUpToEnd(const Slot& slot, const Run& run, std::size_t row,
                                        std::uint64_t head) const {
    if (slot.hasWholeHeads || head != slot.lastHead) return head <= slot.lastHead;
    return ordinalOf(run, row) <= slot.bucket.last;
  }

  /// The slot of a row that has that head. Key after key passes through the same buckets, so it is
  /// mostly the last slot or the one that followed it before.
  [[gnu::always_inline]] Slot& slotOf(const Run& run, std::size_t row, std::uint64_t head) {
    const auto holds = [&](const Slot& slot) __attribute__((always_inline)) {
      return head >= slot.firstHead && isUpToEnd(slot, run, row, head) &&
             (slot.hasWholeHeads || ordinalOf(run, row) >= slot.bucket.first);
    };
    if (!slots_.empty()) {
      Slot& last = slots_[slot_];
      if (holds(slots_[last.next])) return slots_[slot_ = last.next];
      if (holds(last)) return last;
    }
    const std::uint32_t found = findSlot(ordinalOf(run, row));
    slots_[slot_].next = found;
    return slots_[slot_ = found];
  }

  std::uint32_t findSlot(Ordinal ordinal) {
    const Bucket bucket = edges_->bucketOf(ordinal);
    const auto isEarlier = [&](std::uint32_t n) { return slots_[n].bucket.first < bucket.first; };
    const auto count = static_cast<std::uint32_t>(slots_.size());
    const bool isPastAll = ascendingSlots_ == 0 || isEarlier(ascendingSlots_ - 1);
    const std::uint32_t found =
        isPastAll ? ascendingSlots_ : partitionPoint<std::uint32_t>(0, ascendingSlots_, isEarlier);
    if (!isPastAll && slots_[found].bucket.first == bucket.first) return found;
    if (found == count) {
      ++ascendingSlots_;
    } else if (const auto [other, isNew] = otherSlots_.try_emplace(bucket.first, count); !isNew) {
      return other->second;
    }
    slots_.push_back({.firstHead = edges_->headOf(bucket.first),
                      .lastHead = edges_->headOf(bucket.last),
                      .hasWholeHeads = edges_->hasWholeHeads(bucket),
                      .bucket = bucket});
    return count;
  }

  [[gnu::always_inline]] GroupNumber groupIn(Slot& slot) {
    if (slot.key != key_) startGroup(slot);
    return slot.group;
  }

  void startGroup(Slot& slot) {
    const ListedGroup group{static_cast<GroupNumber>(size()), key_,
                            static_cast<std::uint32_t>(&slot - slots_.data())};
    slot.key = key_;
    slot.group = group.number;
    if (keysRecur_ && byKey_) {
      slot.group = groupNumbers_.try_emplace(std::uint64_t{key_} << 32 | group.bucket, group.number)
                       .first->second;
    }
    if (slot.group == group.number) groups_.push_back(group);
  }

  /// The starts of the result's buckets, ascending.
  absl::StatusOr<std::vector<Ordinal>> listStarts(const GroupShape& shape,
                                                  const Unread& unread) const {
    std::vector<Ordinal> starts;
    starts.reserve(slots_.size());
    for (const Slot& slot : slots_) starts.push_back(slot.bucket.first);
    if (!std::is_sorted(starts.begin(), starts.end())) std::sort(starts.begin(), starts.end());
    if (!keepsEmpty_) return starts;
    ByteRange range = shape.range;
    range.startAt(unread.below);
    std::optional<Bucket> values = edges_->valuesIn(range);
    const bool isOpen = shape.range.from.empty() || !shape.hasUpperBound;
    if (!values || keys_.empty() || (isOpen && starts.empty())) return std::vector<Ordinal>();
    // A row may lie below those values: one that has no real date, or is of another replica.
    if (shape.range.from.empty() || (!starts.empty() && starts.front() < values->first))
      values->first = starts.front();
    if (!shape.hasUpperBound) values->last = starts.back();
    auto all = edges_->startsOf(*values, kMostGroups / keys_.size());
    if (!all) return tooMany("groups, with its empty buckets");
    return *std::move(all);
  }

  /// Each key's place among them all, ascending.
  std::vector<std::size_t> rankKeys() const {
    std::vector<std::size_t> sorted(keys_.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    if (std::is_sorted(keys_.begin(), keys_.end())) return sorted;
    std::sort(sorted.begin(), sorted.end(),
              [&](std::size_t a, std::size_t b) { return keys_[a] < keys_[b]; });
    std::vector<std::size_t> ranks(keys_.size());
    for (std::size_t rank = 0; rank < sorted.size(); ++rank) ranks[sorted[rank]] = rank;
    return ranks;
  }

  bool byKey_;
  bool keysRecur_;
  bool keepsEmpty_;
  std::optional<BucketEdges> edges_;

  std::vector<std::string> keys_;
  std::uint32_t key_ = 0;
  std::size_t keyBytes_ = 0;
  std::vector<Slot> slots_;
  std::uint32_t slot_ = 0;
  std::size_t usualRows_ = kBlockRows;
  /// How many of the first slots ascend, and so are found by a search. Mostly all do.
  std::uint32_t ascendingSlots_ = 0;
  std::unordered_map<Ordinal, std::uint32_t, OrdinalHash> otherSlots_;  ///< by bucket's start
  std::vector<ListedGroup> groups_;  ///< here a group's bucket is the number of its slot

  // These two are filled only if keys recur.
  StringMap<std::uint32_t> keyNumbers_;
  std::unordered_map<std::uint64_t, GroupNumber> groupNumbers_;
};

}  // namespace rangeline::detail
