#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/query/detail/decoded_values.hpp"
#include "rangeline/query/record.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// The next few rows of a run, decoded. Entries that own memory are decoded one at a time.
template <class K, class V>
class EntryBlock {
 public:
  const Entry<K, V>& operator[](std::size_t n) const { return entries_[n]; }

  /// Decodes some of the rows of `run` from its `from`th on, at least one, and says how many. A
  /// call for a new run has `from` 0. It takes the values from `decoded`, if that is not null.
  absl::StatusOr<std::size_t> fill(const RecordCodec<K, V>& codec, const Run& run, std::size_t from,
                                   DecodedRows* decoded = nullptr) {
    const std::size_t most = std::min(kCapacity, run.size() - from);
    if (from == 0 && run.keys == nullptr) RANGELINE_DETAIL_TRY(readKey(codec, run.key, 0, most));
    if (decoded != nullptr) {
      for (std::size_t n = 0; n < most; ++n)
        std::swap(entries_[n].value,
                  static_cast<DecodedValues<V>*>(decoded)->of(run.row(from + n)));
      return most;
    }
    const bool isBlock =
        most > 1 && readRows(*codec.value, run, from, most, entries_[0].value, sizeof(Entry<K, V>));
    if (!isBlock)
      RANGELINE_DETAIL_TRY(codec.value->read(run.values(), run.row(from), entries_[0].value));
    const std::size_t count = isBlock ? most : 1;
    if (run.keys == nullptr) return count;
    return readKeys(codec, run, from, count);
  }

 private:
  static constexpr std::size_t kMostBytes = 2048;
  static constexpr std::size_t kCapacity =
      std::is_trivially_destructible_v<V>
          ? std::clamp<std::size_t>(kMostBytes / sizeof(Entry<K, V>), 1, 32)
          : 1;

  /// Gives the entries in [`begin`, `end`) one key.
  absl::Status readKey(const RecordCodec<K, V>& codec, std::string_view key, std::size_t begin,
                       std::size_t end) {
    RANGELINE_DETAIL_TRY(codec.key->read(key, entries_[begin].key));
    for (std::size_t n = begin + 1; n < std::min(end, kCapacity); ++n)
      entries_[n].key = entries_[begin].key;
    return absl::OkStatus();
  }

  /// Gives `count` entries their keys from `run.keys`, and says how many got one. The error of a
  /// key waits until its rows are the first.
  absl::StatusOr<std::size_t> readKeys(const RecordCodec<K, V>& codec, const Run& run,
                                       std::size_t from, std::size_t count) {
    const KeyEnd* key = run.keyEndOf(from);
    for (std::size_t begin = 0; begin < count; ++key) {
      const std::size_t end = std::min(count, key->endRow - run.row(from));
      if (absl::Status status = readKey(codec, key->key, begin, end); !status.ok()) [[unlikely]] {
        if (begin == 0) return status;
        return begin;
      }
      begin = end;
    }
    return count;
  }

  std::array<Entry<K, V>, kCapacity> entries_{};
};

}  // namespace rangeline::detail
