#pragma once

#include <absl/status/status.h>
#include <cstddef>
#include <memory>
#include <string_view>
#include "rangeline/base/detail/key_numbers.hpp"
#include "rangeline/derive/detail/fold_totals.hpp"
#include "rangeline/engine/boundary/fold_memory.hpp"

namespace rangeline::detail {

/// What every `FoldWriter` works with. A writer holds totals back until its `flush`, so that a
/// commit writes each once however many records change it.
struct FoldParts {
  std::string_view name;
  PendingTable* source = nullptr;
  PendingTable* target = nullptr;
  FoldMemory* memory = nullptr;
  std::unique_ptr<FoldTotals> totals;
  KeyNumbers held = {};  ///< numbers the totals

  /// Whether so many totals are held that it is time to flush.
  bool isFull() const {
    constexpr std::size_t kMostTotals = 65'536;
    constexpr std::size_t kMostKeyBytes = std::size_t{16} << 20;
    return held.size() >= kMostTotals || held.keyBytes() >= kMostKeyBytes;
  }

  /// The entries that the fold keeps in its source.
  CustomEntries& entries() const { return source->entriesOf(name); }

  /// Writes a total under an encoded key of the target; see `PendingTable::write`.
  absl::Status write(std::size_t total, std::string_view key,
                     std::string_view dormantCells = {}) const {
    totals->hold(total);
    return target->write(key, dormantCells);
  }
};

}  // namespace rangeline::detail
