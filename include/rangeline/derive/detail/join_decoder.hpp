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
#include "rangeline/query/detail/entry_block.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline {
template <class K, class Left, class Right>
struct AsOfRow;
}  // namespace rangeline

namespace rangeline::detail {

/// Decodes the left rows of a join for its `Cursor`, and finds the right row of each. Its public
/// members are those of `EntryDecoder`.
template <class K, class Left, class Right>
class JoinDecoder {
 public:
  using Row = AsOfRow<K, Left, Right>;

  /// `right` lacks its table only if `left` has failed.
  JoinDecoder(RowStream& left, std::shared_ptr<const RecordCodec<K, Left>> leftCodec,
              RightSide<K, Left, Right> right)
      : leftCodec_(std::move(leftCodec)), right_(std::move(right)) {
    if (right_.keyOf) left.allowManyKeys();
  }

  auto codecs() const { return std::pair(leftCodec_, right_.format); }

  const Row* next(RowStream& left) {
    if (next_ == filled_ && !refill(left)) return nullptr;
    const Run& run = left.run();
    if (absl::Status joined = join(run, run.size() - unread_); !joined.ok()) [[unlikely]]
      return fail(left, std::move(joined));
    --unread_;
    return &row_;
  }

  const Row& last() const { return row_; }
  std::size_t unread() const { return unread_; }
  std::uint64_t chunksRead() const { return right_.matcher ? right_.matcher->chunksRead() : 0; }

 private:
  const Row* fail(RowStream& left, absl::Status error) {
    left.fail(std::move(error), std::exchange(unread_, 0));
    next_ = filled_;
    return nullptr;
  }

  /// Decodes the next left rows into `block_`. False at the end, or once the stream has failed.
  [[gnu::noinline]] bool refill(RowStream& left) {
    const bool startsRun = unread_ == 0;
    if (startsRun && (!left.next().ok() || left.run().empty())) return false;
    const Run& run = left.run();
    if (startsRun) unread_ = run.size();
    absl::StatusOr<std::size_t> filled =
        block_.fill(*leftCodec_, run, run.size() - unread_, left.decoded());
    if (!filled.ok()) return fail(left, filled.status());
    if (startsRun && run.keys == nullptr) row_.key = block_[0].key;
    if (startsRun && !right_.keyOf) {
      if (absl::Status selected = right_.matcher->selectKey(run.key); !selected.ok())
        return fail(left, std::move(selected));
    }
    next_ = 0;
    filled_ = *filled;
    return true;
  }

  /// Sets `row_` to the `n`th row of the left run, which is the block's next, and its right row.
  absl::Status join(const Run& run, std::size_t n) {
    Entry<K, Left>& entry = block_[next_++];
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

  std::size_t unread_ = 0;  ///< how many rows of the left run have not been returned yet
  EntryBlock<K, Left> block_;
  std::size_t next_ = 0;
  std::size_t filled_ = 0;

  std::shared_ptr<const RecordCodec<K, Left>> leftCodec_;
  RightSide<K, Left, Right> right_;
  std::string rightKey_;
  std::uint64_t rightSequence_ = 0;  ///< the number of the record in `row_.right`
  Row row_{};
};

}  // namespace rangeline::detail
