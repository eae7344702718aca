#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/cow.hpp"
#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/engine/tail/tail.hpp"
#include "rangeline/query/detail/progress.hpp"

namespace rangeline::detail {

/// What each commit changes in memory: the tail of each index, and the position.
struct TableState {
  std::vector<Tail> tails;  ///< by `StoredIndex::tail`
  std::uint64_t epoch = 0;  ///< see `PageCache`
  CommitPoint commitPoint;
  /// The greatest encoded time in the versioned index. A later record needs no look at its key.
  std::string newest;
  std::string newestSealed;                ///< `newest` at the last step of sealing
  Cow<std::vector<Retention>> retentions;  ///< by `numberInKind`; it ends with the last that is set

  /// The state of a mirror with nothing in its tails. `table` must outlive every change of it.
  static Cow<TableState> empty(const TableFormat& table) {
    Cow<TableState> state;
    state.edit().tails = std::vector<Tail>(table.indexes.begin(), table.indexes.end());
    return state;
  }

  std::size_t tailBytes() const {
    std::size_t bytes = 0;
    for (const Tail& tail : tails) bytes += tail.memoryBytes();
    return bytes;
  }

  const Retention& retentionOf(std::size_t numberInKind) const {
    static const Retention none;
    return retentions && numberInKind < retentions->size() ? (*retentions)[numberInKind] : none;
  }

  /// The encoded cutoff of a range index, or empty.
  std::string_view cutoffOf(std::size_t numberInKind) const {
    return retentionOf(numberInKind).cutoff;
  }

  bool hasExpiry() const {
    return retentions && std::ranges::any_of(*retentions, [](const Retention& retention) {
             return !retention.expiry.empty();
           });
  }

  void setRetention(std::size_t numberInKind, Retention retention) {
    std::vector<Retention>& all = retentions.edit();
    if (numberInKind >= all.size()) all.resize(numberInKind + 1);
    all[numberInKind] = std::move(retention);
  }
};

}  // namespace rangeline::detail
