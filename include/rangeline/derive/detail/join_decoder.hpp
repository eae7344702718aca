#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/derive/detail/as_of_matcher.hpp"
#include "rangeline/derive/detail/right_key.hpp"
#include "rangeline/query/detail/entry_decoder.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline {
template <class K, class Left, class Right>
struct AsOfRow;
}  // namespace rangeline

namespace rangeline::detail {

/// Decodes the left rows of a join for its `Cursor`, and finds the right row of each. Its public
/// members are described in `EntryDecoder`.
template <class K, class Left, class Right>
class JoinDecoder {
 public:
  using Row = AsOfRow<K, Left, Right>;

  /// `right` lacks its table only if `left` has failed.
  JoinDecoder(RowStream& left, std::shared_ptr<const RecordCodec<K, Left>> leftCodec,
              RightSide<K, Left, Right> right)
      : entries_(std::move(leftCodec)), right_(std::move(right)) {
    if (right_.keyOf) left.allowManyKeys();
  }

  auto codecs() const { return std::pair(entries_.codecs(), right_.format); }

  const Row* next(RowStream& left) {
    Entry<K, Left>* entry = entries_.next(left);
    if (entry == nullptr) return nullptr;
    absl::Status joined = join(*entry, left.run());
    if (joined.ok()) [[likely]]
      return &row_;
    entries_.failAtLast(left, std::move(joined));
    return nullptr;
  }

  const Row& last() const { return row_; }
  std::size_t unread() const { return entries_.unread(); }
  std::uint64_t chunksRead() const { return right_.matcher ? right_.matcher->chunksRead() : 0; }

 private:
  /// Sets `row_` to `entry`, which is the row of `run` that was decoded last, and its right row.
  absl::Status join(Entry<K, Left>& entry, const Run& run) {
    const std::size_t n = run.size() - unread() - 1;
    if (n == 0) [[unlikely]]
      RANGELINE_DETAIL_TRY(startRun(entry, run));
    std::swap(row_.left, entry.value);
    if (!right_.keyOf) return match(run.place(n));
    if (run.keys != nullptr) std::swap(row_.key, entry.key);
    RANGELINE_DETAIL_TRY(right_.keyOf(row_.key, row_.left, rightKey_));
    if (rightKey_.empty()) return setRight({});
    if (right_.matcher) {
      RANGELINE_DETAIL_TRY(right_.matcher->selectKey(rightKey_));
      return match(run.place(n));
    }
    bool isFound = false;
    RANGELINE_DETAIL_TRY(right_.table->get(rightKey_, [&](const Run& current) {
      isFound = true;
      return setRight({current.columns, 0});
    }));
    return isFound ? absl::OkStatus() : setRight({});
  }

  [[gnu::noinline]] absl::Status startRun(const Entry<K, Left>& first, const Run& run) {
    if (run.keys == nullptr) row_.key = first.key;
    return right_.keyOf ? absl::OkStatus() : right_.matcher->selectKey(run.key);
  }

  [[gnu::always_inline]] absl::Status match(const PlaceView& place) {
    RowRef chosen;
    RANGELINE_DETAIL_TRY(right_.matcher->match(place, chosen));
    return setRight(chosen);
  }

  [[gnu::always_inline]] absl::Status setRight(RowRef chosen) {
    if (!chosen) {
      row_.right.reset();
      return absl::OkStatus();
    }
    const std::uint64_t sequence = chosen.columns[kSequenceColumn].word(chosen.row);
    if (row_.right && sequence == rightSequence_) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(right_.format->read(chosen.values(), chosen.row,
                                             row_.right ? *row_.right : row_.right.emplace()));
    rightSequence_ = sequence;
    return absl::OkStatus();
  }

  EntryDecoder<K, Left> entries_;
  RightSide<K, Left, Right> right_;
  std::string rightKey_;
  std::uint64_t rightSequence_ = 0;  ///< the number of the record in `row_.right`
  Row row_{};
};

}  // namespace rangeline::detail
