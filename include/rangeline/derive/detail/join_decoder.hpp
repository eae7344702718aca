#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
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

  /// `right` has only its format if `left` has failed.
  JoinDecoder(RowStream& left, std::shared_ptr<const RecordCodec<K, Left>> leftCodec,
              RightSide<K, Left, Right> right)
      : entries_(std::move(leftCodec)), right_(std::move(right)) {
    if (right_.keyOf) left.allowManyKeys();
    if (right_.lookups) entries_.lookAhead(Lookups::kMostKeys);
  }

  auto codecs() const { return std::pair(entries_.codecs(), right_.format); }

  const Row* next(RowStream& left) {
    const Entries ahead = entries_.peek(left);
    if (ahead.empty()) return nullptr;
    // The left row stays unread until the host's code has run, since that may throw.
    if (absl::Status found = findRight(ahead, left.run()); !found.ok()) [[unlikely]] {
      entries_.fail(left, std::move(found));
      return nullptr;
    }
    Entry<K, Left>& entry = *entries_.next(left);
    std::swap(row_.left, entry.value);
    if (left.run().keys != nullptr) std::swap(row_.key, entry.key);
    if (right_.keyOf) ++nextKey_;
    return &row_;
  }

  const Row& last() const { return row_; }
  std::size_t unread() const { return entries_.unread(); }
  std::uint64_t chunksRead() const { return right_.matcher ? right_.matcher->chunksRead() : 0; }

 private:
  using Entries = std::span<const Entry<K, Left>>;

  /// Sets `row_.right` for the first of `ahead`, which are the next rows of `run`.
  absl::Status findRight(Entries ahead, const Run& run) {
    const std::size_t n = run.size() - unread();
    if (n == 0) [[unlikely]]
      RANGELINE_DETAIL_TRY(startRun(ahead[0], run));
    if (!right_.keyOf) return match(run.place(n));
    if (nextKey_ == keyCount_) RANGELINE_DETAIL_TRY(findRightKeys(ahead));
    const std::string& key = rightKeys_[nextKey_];
    if (key.empty()) return setRight({});
    if (right_.matcher) {
      RANGELINE_DETAIL_TRY(right_.matcher->selectKey(key));
      return match(run.place(n));
    }
    bool isFound = false;
    RANGELINE_DETAIL_TRY(right_.lookups->get(nextKey_, key, [&](const Run& current) {
      isFound = true;
      return setRight({current.columns, 0});
    }));
    return isFound ? absl::OkStatus() : setRight({});
  }

  [[gnu::noinline]] absl::Status startRun(const Entry<K, Left>& first, const Run& run) {
    if (run.keys == nullptr) row_.key = first.key;
    return right_.keyOf ? absl::OkStatus() : right_.matcher->selectKey(run.key);
  }

  /// Sets `rightKeys_` for the first few of `ahead`.
  [[gnu::noinline]] absl::Status findRightKeys(Entries ahead) {
    const std::size_t most = right_.lookups ? std::min(ahead.size(), rightKeys_.size()) : 1;
    const auto findKey = [&](std::size_t n) {
      return right_.keyOf(ahead[n].key, ahead[n].value, rightKeys_[n]);
    };
    RANGELINE_DETAIL_ASSIGN(const std::size_t count, workAhead(most, findKey));
    if (right_.lookups) right_.lookups->start(std::span(rightKeys_).first(count));
    nextKey_ = 0;
    keyCount_ = count;
    return absl::OkStatus();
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
    rightSequence_ = 0;
    RANGELINE_DETAIL_TRY(right_.format->read(chosen.values(), chosen.row,
                                             row_.right ? *row_.right : row_.right.emplace()));
    rightSequence_ = sequence;
    return absl::OkStatus();
  }

  EntryDecoder<K, Left> entries_;
  RightSide<K, Left, Right> right_;
  std::array<std::string, Lookups::kMostKeys> rightKeys_;
  std::size_t nextKey_ = 0;
  std::size_t keyCount_ = 0;
  std::uint64_t rightSequence_ = 0;  ///< the number of the record in `row_.right`, or 0
  Row row_{};
};

}  // namespace rangeline::detail
