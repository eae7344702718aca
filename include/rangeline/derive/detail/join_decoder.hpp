#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/derive/detail/as_of_matcher.hpp"
#include "rangeline/derive/detail/right_key.hpp"
#include "rangeline/query/detail/filter/decoded_values.hpp"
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
    if (unread_ == 0 && !startRun(left)) return nullptr;
    const Run& run = left.run();
    if (absl::Status joined = join(run, run.size() - unread_); !joined.ok()) [[unlikely]] {
      left.fail(std::move(joined), std::exchange(unread_, 0));
      return nullptr;
    }
    --unread_;
    return &row_;
  }

  const Row& last() const { return row_; }
  std::size_t unread() const { return unread_; }
  std::uint64_t chunksRead() const { return right_.matcher ? right_.matcher->chunksRead() : 0; }

 private:
  [[gnu::noinline]] bool startRun(RowStream& left) {
    if (!left.next().ok() || left.run().empty()) return false;
    const Run& run = left.run();
    absl::Status started;
    if (run.keys == nullptr) started = leftCodec_->key->read(run.key, row_.key);
    if (started.ok() && !right_.keyOf) started = right_.matcher->selectKey(run.key);
    if (!started.ok()) {
      left.fail(std::move(started), run.size());
      return false;
    }
    unread_ = run.size();
    blockEnd_ = 0;
    decoded_ = static_cast<DecodedValues<Left>*>(left.decoded());
    return true;
  }

  /// Decodes some left rows from the `n`th on into `block_`. False if they must be read one by one.
  bool decodeBlock(const Run& run, std::size_t n) {
    const std::size_t count = std::min(block_.values.size(), run.size() - n);
    if (count < 2 ||
        !readRows(*leftCodec_->value, run.values(), run, n, count, block_.values[0], sizeof(Left)))
      return false;
    block_.firstRow = run.row(n);
    blockEnd_ = n + count;
    return true;
  }

  /// Sets `row_` to the `n`th row of the left run, and its right row.
  absl::Status join(const Run& run, std::size_t n) {
    if (decoded_ != nullptr) {
      std::swap(row_.left, decoded_->of(run.row(n)));
    } else if (n < blockEnd_ || decodeBlock(run, n)) {
      std::swap(row_.left, block_.of(run.row(n)));
    } else {
      RANGELINE_DETAIL_TRY(leftCodec_->value->read(run.values(), run.row(n), row_.left));
    }
    if (right_.keyOf) return joinByKey(run, n);
    return match(run.place(n));
  }

  absl::Status joinByKey(const Run& run, std::size_t n) {
    if (KeyBytes room; run.keys != nullptr)
      RANGELINE_DETAIL_TRY(leftCodec_->key->read(run.keys->at(run.row(n), room), row_.key));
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
  DecodedValues<Left>* decoded_ = nullptr;  ///< that run's values, if its filter has them
  DecodedValues<Left> block_;
  std::size_t blockEnd_ = 0;  ///< how many rows of the left run precede the end of `block_`

  std::shared_ptr<const RecordCodec<K, Left>> leftCodec_;
  RightSide<K, Left, Right> right_;
  std::string rightKey_;
  std::uint64_t rightSequence_ = 0;  ///< the number of the record in `row_.right`
  Row row_{};
};

}  // namespace rangeline::detail
