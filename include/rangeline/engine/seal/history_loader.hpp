#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/seal/sealer.hpp"

namespace rangeline::detail {

/// Gathers rows that bypass the journal into tails, to be sealed into one range index. Filling a
/// new index and rolling over to a historical tier both load their rows through it.
class HistoryLoader {
 public:
  /// `table` and `index` must outlive the loader.
  HistoryLoader(const TableFormat& table, const StoredIndex& index)
      : table_(&table), index_(&index) {}

  std::size_t keyCount() const { return tails_.size(); }

  /// Adds a row whose encoded value is `row`. Keys ascend, and so do the sequence numbers of a
  /// key's rows with equal range values.
  void add(std::string_view key, PlaceView place, std::string_view row, std::string_view id) {
    if (tails_.empty() || tails_.back().first != key)
      tails_.emplace_back(key, KeyTail()).second.setIndexCount(table_->ranges.size());
    HistoryTail& history = tails_.back().second.history(index_->slot);
    ByteReader value(row);
    history.append(place, table_->layouts.valueKinds(table_->layouts.current()), value, id,
                   index_->replacement);
  }

  /// Sorts the tails, and lists them. The list points into the loader.
  std::vector<KeyToSeal> sortedKeys() {
    std::vector<KeyToSeal> keys;
    for (auto& [key, tail] : tails_) {
      tail.history(index_->slot).sort(index_->replacement);
      keys.push_back({key, &tail});
    }
    return keys;
  }

  void clear() { tails_.clear(); }

 private:
  const TableFormat* table_;
  const StoredIndex* index_;
  std::vector<std::pair<std::string, KeyTail>> tails_;
};

}  // namespace rangeline::detail
