#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/engine/format/journal_entry.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/format/stored_index.hpp"
#include "rangeline/engine/journal/kept_entries.hpp"
#include "rangeline/rows/partition_point.hpp"

namespace rangeline::detail {

/// When each key of one index was last sealed, by the entries that recovery replays. A record from
/// before then is in the store already, so recovery passes over it.
class SealedSpans {
 public:
  /// Whether the spans that `entry` seals are of `index`.
  static bool areOf(const JournalEntry& entry, const StoredIndex& index) {
    return entry.sealedTail ? *entry.sealedTail == index.tail : !index.isSecondary();
  }

  /// The spans of each of `indexes`, by the entries from number `first` on. It stops at damage,
  /// which the replay then reports.
  [[gnu::cold]] static absl::StatusOr<std::vector<SealedSpans>> read(
      const StoreSnapshot& stored, const KeySpace& journal, std::uint64_t first,
      std::span<const StoredIndex> indexes) {
    std::vector<SealedSpans> all(indexes.size());
    SpaceIterator entries(stored, journal);
    RANGELINE_DETAIL_TRY(entries.seek(journalKey(first)));
    while (entries.valid()) {
      ByteReader header(entries.value());
      JournalEntry entry;
      entry.readHeader(header);
      if (!header.ok()) break;
      for (const StoredIndex& index : indexes) {
        if (areOf(entry, index)) all[index.tail].add(entry);
      }
      RANGELINE_DETAIL_TRY(entries.step(false));
    }
    for (SealedSpans& spans : all) spans.finish();
    return all;
  }

  /// Whether the key's record of that sequence number has been sealed.
  bool hasSealed(std::string_view key, std::uint64_t sequence) const {
    return sequence <= sealedThrough_[stretchOf(key)];
  }

 private:
  void add(const JournalEntry& entry) {
    for (ByteReader in(entry.sealed); in.ok() && !in.rest().empty();) {
      edges_.emplace_back(in.sized());
      edges_.emplace_back(in.sized()).push_back('\0');
      sealedThrough_.push_back(entry.sequenceBefore);
    }
  }

  /// Turns the spans that were added into stretches.
  void finish() {
    const std::vector<std::string> spans = edges_;  // the first key and the limit of each
    const std::vector<std::uint64_t> sequences = std::exchange(sealedThrough_, {});
    sortDistinct(edges_);
    for (const std::string& edge : edges_) heads_.push_back(leadingWord(edge));
    sealedThrough_.resize(edges_.size() + 1);
    for (std::size_t n = 0; n < sequences.size(); ++n) {
      const std::size_t end = stretchOf(spans[2 * n + 1]);
      for (std::size_t at = stretchOf(spans[2 * n]); at < end; ++at)
        sealedThrough_[at] = sequences[n];
    }
  }

  /// The number of edges at or before `key`.
  std::size_t stretchOf(std::string_view key) const {
    const std::uint64_t head = leadingWord(key);
    return partitionPoint<std::size_t>(0, edges_.size(), [&](std::size_t at) {
      return heads_[at] == head ? edges_[at] <= key : heads_[at] < head;
    });
  }

  std::vector<std::string> edges_;            ///< ascending; they cut the keys into stretches
  std::vector<std::uint64_t> heads_;          ///< the first 8 bytes of each edge
  std::vector<std::uint64_t> sealedThrough_;  ///< for each stretch, a sequence number
};

}  // namespace rangeline::detail
