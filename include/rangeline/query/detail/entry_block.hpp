#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/engine/rows/run.hpp"
#include "rangeline/query/record.hpp"

namespace rangeline::detail {

/// The next few rows of a run, decoded. Entries that own memory are decoded one at a time.
template <class K, class V>
class EntryBlock {
 public:
  const Entry<K, V>& operator[](std::size_t n) const { return entries_[n]; }

  /// Decodes some of the rows of `run` from its `from`th on, at least one, and says how many. A
  /// call for a new run has `from` 0.
  absl::StatusOr<std::size_t> fill(const RecordCodec<K, V>& codec, const Run& run,
                                   std::size_t from) {
    if (from == 0) {
      RANGELINE_DETAIL_TRY(codec.key->read(run.key, entries_[0].key));
      for (std::size_t n = 1; n < std::min(kCapacity, run.size()); ++n)
        entries_[n].key = entries_[0].key;
    }
    if constexpr (kCapacity > 1) {
      const RowBlock block{run.row(from), run.backward ? ~std::size_t{0} : 1,
                           std::min(kCapacity, run.size() - from), sizeof(Entry<K, V>)};
      if (block.count > 1 && codec.value->readBlock(run.values(), block, entries_[0].value))
        return block.count;
    }
    RANGELINE_DETAIL_TRY(codec.value->read(run.values(), run.row(from), entries_[0].value));
    return 1;
  }

 private:
  static constexpr std::size_t kMostBytes = 2048;
  static constexpr std::size_t kCapacity =
      std::is_trivially_destructible_v<V>
          ? std::clamp<std::size_t>(kMostBytes / sizeof(Entry<K, V>), 1, 32)
          : 1;

  std::array<Entry<K, V>, kCapacity> entries_{};
};

}  // namespace rangeline::detail
