#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/query/detail/filter/decoded_values.hpp"
#include "rangeline/query/record.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// The next few rows of a run, decoded. Values that own memory are decoded one at a time, unless it
/// is told to `lookAhead`.
template <class K, class V>
class EntryBlock {
 public:
  const Entry<K, V>& operator[](std::size_t n) const { return entries_[n]; }
  Entry<K, V>& operator[](std::size_t n) { return entries_[n]; }

  /// Has `fill` decode up to so many rows even where it must read each value by itself.
  void lookAhead(std::size_t rows) { ahead_ = rows; }

  /// Decodes some of the rows of `run` from its `from`th on, at least one, and says how many. A
  /// call for a new run has `from` 0. It takes the values from `decoded`, if that is not null.
  absl::StatusOr<std::size_t> fill(const RecordCodec<K, V>& codec, const Run& run, std::size_t from,
                                   DecodedRows* decoded = nullptr) {
    std::size_t count = run.keys == nullptr ? kCapacity : mostKeys();
    if (readsSingly_ && decoded == nullptr) count = 1;
    count = std::min(std::max(count, ahead_), run.size() - from);
    if (entries_.size() < count) entries_.resize(count);
    if (run.keys == nullptr) {
      if (from == 0) RANGELINE_DETAIL_TRY(readKey(codec, run.key, count));
    } else if (!readRows(*codec.key, *run.keys, run, from, count, entries_[0].key, kStride)) {
      KeyBytes room;
      RANGELINE_DETAIL_TRY(readKey(codec, run.keys->at(run.row(from), room), count = 1));
    }
    if (decoded != nullptr) {
      for (std::size_t n = 0; n < count; ++n)
        std::swap(entries_[n].value,
                  static_cast<DecodedValues<V>*>(decoded)->of(run.row(from + n)));
      return count;
    }
    if (count > 1) {
      if (readRows(*codec.value, run.values(), run, from, count, entries_[0].value, kStride))
        return count;
      readsSingly_ = true;
    }
    return workAhead(std::min(count, ahead_), [&](std::size_t n) {
      return codec.value->read(run.values(), run.row(from + n), entries_[n].value);
    });
  }

 private:
  static constexpr std::size_t kMostBytes = 2048;
  static constexpr std::size_t kCapacity =
      std::is_trivially_destructible_v<V>
          ? std::clamp<std::size_t>(kMostBytes / sizeof(Entry<K, V>), 1, RowBlock::kMostRows)
          : 1;

  static constexpr std::ptrdiff_t kStride = sizeof(Entry<K, V>);

  /// How many distinct keys to decode next. A key that owns memory allocates on its entry's first
  /// use, which only a long read makes up for.
  std::size_t mostKeys() {
    if constexpr (std::is_trivially_destructible_v<K>) return kCapacity;
    return std::min(kCapacity, 6 + blocks_++ / 8);
  }

  /// Gives the first `count` entries one key.
  absl::Status readKey(const RecordCodec<K, V>& codec, std::string_view key, std::size_t count) {
    RANGELINE_DETAIL_TRY(codec.key->read(key, entries_[0].key));
    for (std::size_t n = 1; n < count; ++n) entries_[n].key = entries_[0].key;
    return absl::OkStatus();
  }

  /// Whether the values' codec has refused a block, so that keys decoded ahead would be wasted.
  bool readsSingly_ = false;
  std::size_t ahead_ = 1;
  std::size_t blocks_ = 0;                               ///< that `mostKeys` has been asked for
  absl::InlinedVector<Entry<K, V>, kCapacity> entries_;  ///< as many as have been needed
};

}  // namespace rangeline::detail
