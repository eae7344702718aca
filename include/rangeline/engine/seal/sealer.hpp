#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "rangeline/engine/seal/history_sealer.hpp"

namespace rangeline::detail {

struct KeyToSeal {
  std::string_view key;
  const KeyTail* tail = nullptr;  ///< null for a key that has none
  const Removal* removal = nullptr;
};

/// One step of sealing: the writes that move some keys' tails into the store, and what they mean
/// for the cache. Each index's writes are together, since a store takes neighbouring keys fastest.
struct Sealed {
  StoreBatch writes;
  SealedChanges changes;                ///< they point into the keys and tails
  std::uint64_t format = kFirstFormat;  ///< the store must be raised to it before the writes

  /// Works out the writes for `keys`, which ascend. `view` must be the newest.
  absl::Status seal(const TableView& view, std::span<const KeyToSeal> keys, std::size_t chunkRows) {
    writes.reserve(2 * keys.size());
    changes.latest.reserve(keys.size());
    for (const KeyToSeal& key : keys) {
      if (key.tail == nullptr || !key.tail->hasLatest()) continue;
      const std::string_view entry = key.tail->latest();
      changes.latest.push_back({key.key, entry});
      writes.push_back({view.table->latest.storeKey(key.key), std::nullopt});
      if (!entry.empty()) writes.back().value.emplace(entry);
    }
    for (const StoredIndex& index : view.table->ranges)
      RANGELINE_DETAIL_TRY(sealIndex(view, index, keys, chunkRows));
    return absl::OkStatus();
  }

 private:
  absl::Status sealIndex(const TableView& view, const StoredIndex& index,
                         std::span<const KeyToSeal> keys, std::size_t chunkRows) {
    const HistoryTail noRows;
    HistorySealer sealer(view, index, chunkRows);
    for (const KeyToSeal& key : keys) {
      if (&key != &keys.back() && (&key)[1].tail != nullptr)
        (&key)[1].tail->history(index.slot).prefetchRows();
      const bool removes = key.removal != nullptr && key.removal->slot == index.slot;
      RANGELINE_DETAIL_TRY(
          sealer.seal(key.key, key.tail == nullptr ? noRows : key.tail->history(index.slot),
                      key.tail == nullptr ? RemovedSpans() : key.tail->retracted(index.slot),
                      removes ? RemovedSpans(key.removal->spans) : RemovedSpans()));
    }
    for (StoreWrite& write : sealer.finish()) {
      ChunkChange& change = changes.chunks.emplace_back();
      if (write.value) {
        RANGELINE_DETAIL_ASSIGN(change.written,
                                Chunk::parse(write.key, *write.value, view.table->layouts,
                                             index.replacement.hasLastCell()));
        format = std::max(format, change.written->format());
      } else {
        change.deleted = write.key;
      }
      writes.push_back(std::move(write));
    }
    return absl::OkStatus();
  }
};

}  // namespace rangeline::detail
