#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/codec/detail/show.hpp"
#include "rangeline/derive/detail/as_of_matcher.hpp"
#include "rangeline/derive/detail/right_key.hpp"
#include "rangeline/query/cursor_stats.hpp"
#include "rangeline/query/detail/filter/decoded_values.hpp"
#include "rangeline/query/detail/row_iterator.hpp"
#include "rangeline/query/position.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline {

/// One row of a join: a left row, and the right row that was chosen for it, if any.
template <class K, class Left, class Right>
struct AsOfRow {
  K key;                       ///< the left row's key
  Left left;                   ///< the row that the query returned
  std::optional<Right> right;  ///< none if no right row suits the options

  friend bool operator==(const AsOfRow&, const AsOfRow&) = default;
};

/// The answer to `join` or `asOfJoin`: an input range of `AsOfRow`s. All that is said of `Cursor`
/// holds for it too.
template <class K, class Left, class Right>
class [[nodiscard]] AsOfCursor {
  using Row = AsOfRow<K, Left, Right>;

 public:
  /// An input iterator over the rows.
  using Iterator = detail::RowIterator<AsOfCursor, Row>;

  /// An iterator at the first row not yet read. A row is read once it is dereferenced or stepped
  /// past.
  Iterator begin() { return Iterator(*this); }
  /// What an iterator equals after the last row.
  std::default_sentinel_t end() const { return {}; }

  /// The next row, or null after the last.
  absl::StatusOr<const AsOfRow<K, Left, Right>*> next() {
    if (const Row* row = advance()) return row;
    if (!status().ok()) return status();
    return nullptr;
  }

  /// All the rows not yet read.
  absl::StatusOr<std::vector<AsOfRow<K, Left, Right>>> toVector() {
    std::vector<Row> rows;
    while (const Row* row = advance()) rows.push_back(*row);
    if (!status().ok()) return status();
    return rows;
  }

  /// The error that stopped the cursor, if one has. A bad join shows here before any row is read.
  const absl::Status& status() const { return left_.error(); }

  /// The left query's token, for `RangeQuery::after`; see `Cursor::pageToken`.
  std::optional<std::string> pageToken() { return left_.pageToken(unread()); }

  /// The position of the left mirror's state that the cursor reads.
  Position position() const { return left_.source() ? left_.source()->position() : Position(); }

  /// The work done so far. It counts the rows of the left mirror, and the pages of both.
  CursorStats stats() const {
    CursorStats both = left_.stats<CursorStats>(unread());
    if (right_.matcher) both.chunksRead += right_.matcher->chunksRead();
    return both;
  }

 private:
  friend struct detail::Access;
  friend Iterator;

  /// `right` lacks its table only if `left` has failed.
  AsOfCursor(detail::RowStream&& left,
             std::shared_ptr<const detail::RecordCodec<K, Left>> leftCodec,
             detail::RightSide<K, Left, Right> right)
      : left_(std::move(left)), leftCodec_(std::move(leftCodec)), right_(std::move(right)) {
    if (right_.keyOf) left_.allowManyKeys();
  }

  auto internals() const { return std::pair(leftCodec_, right_.format); }

  std::size_t unread() const { return unread_ + (isPeeked_ ? 1 : 0); }

  const Row* advance() {
    if (std::exchange(isPeeked_, false)) return &row_;
    if (unread_ == 0 && !startRun()) return nullptr;
    if (absl::Status joined = join(left_.run().size() - unread_); !joined.ok()) [[unlikely]] {
      left_.fail(std::move(joined), std::exchange(unread_, 0));
      return nullptr;
    }
    --unread_;
    return &row_;
  }

  [[gnu::noinline]] bool startRun() {
    if (!left_.next().ok() || left_.run().empty()) return false;
    const detail::Run& run = left_.run();
    absl::Status started;
    if (run.keys == nullptr) started = leftCodec_->key->read(run.key, row_.key);
    if (started.ok() && !right_.keyOf) started = right_.matcher->selectKey(run.key);
    if (!started.ok()) {
      left_.fail(std::move(started), run.size());
      return false;
    }
    unread_ = run.size();
    blockEnd_ = 0;
    decoded_ = static_cast<detail::DecodedValues<Left>*>(left_.decoded());
    return true;
  }

  /// Decodes some left rows from the `n`th on into `block_`. False if they must be read one by one.
  bool decodeBlock(std::size_t n) {
    const detail::Run& run = left_.run();
    const std::size_t count = std::min(block_.values.size(), run.size() - n);
    if (count < 2 || !detail::readRows(*leftCodec_->value, run.values(), run, n, count,
                                       block_.values[0], sizeof(Left)))
      return false;
    block_.firstRow = run.row(n);
    blockEnd_ = n + count;
    return true;
  }

  /// Sets `row_` to the `n`th row of the left run, and its right row.
  absl::Status join(std::size_t n) {
    const detail::Run& run = left_.run();
    if (decoded_ != nullptr) {
      std::swap(row_.left, decoded_->of(run.row(n)));
    } else if (n < blockEnd_ || decodeBlock(n)) {
      std::swap(row_.left, block_.of(run.row(n)));
    } else {
      RANGELINE_DETAIL_TRY(leftCodec_->value->read(run.values(), run.row(n), row_.left));
    }
    if (right_.keyOf) return joinByKey(run, n);
    return match(run.place(n));
  }

  absl::Status joinByKey(const detail::Run& run, std::size_t n) {
    if (detail::KeyBytes room; run.keys != nullptr)
      RANGELINE_DETAIL_TRY(leftCodec_->key->read(run.keys->at(run.row(n), room), row_.key));
    RANGELINE_DETAIL_TRY(right_.keyOf(row_.key, row_.left, rightKey_));
    if (rightKey_.empty()) return setRight({});
    if (right_.matcher) {
      RANGELINE_DETAIL_TRY(right_.matcher->selectKey(rightKey_));
      return match(run.place(n));
    }
    bool isFound = false;
    RANGELINE_DETAIL_TRY(right_.table->get(rightKey_, [&](const detail::Run& current) {
      isFound = true;
      return setRight({current.columns, 0});
    }));
    return isFound ? absl::OkStatus() : setRight({});
  }

  [[gnu::always_inline]] absl::Status match(const detail::PlaceView& place) {
    detail::RowRef chosen;
    RANGELINE_DETAIL_TRY(right_.matcher->match(place, chosen));
    return setRight(chosen);
  }

  [[gnu::always_inline]] absl::Status setRight(detail::RowRef chosen) {
    if (!chosen) {
      row_.right.reset();
      return absl::OkStatus();
    }
    const std::uint64_t sequence = chosen.columns[detail::kSequenceColumn].word(chosen.row);
    if (row_.right && sequence == rightSequence_) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(right_.format->read(chosen.values(), chosen.row,
                                             row_.right ? *row_.right : row_.right.emplace()));
    rightSequence_ = sequence;
    return absl::OkStatus();
  }

  detail::RowStream left_;
  std::size_t unread_ = 0;  ///< how many rows of the left run have not been returned yet
  detail::DecodedValues<Left>* decoded_ = nullptr;  ///< that run's values, if its filter has them
  detail::DecodedValues<Left> block_;
  std::size_t blockEnd_ = 0;  ///< how many rows of the left run precede the end of `block_`

  std::shared_ptr<const detail::RecordCodec<K, Left>> leftCodec_;
  detail::RightSide<K, Left, Right> right_;
  std::string rightKey_;
  std::uint64_t rightSequence_ = 0;  ///< the number of the record in `row_.right`
  Row row_{};
  bool isPeeked_ = false;  ///< see `RowIterator`
};

}  // namespace rangeline

/// Prints as `"ibm": {time: 3, size: 10}, {time: 2, bid: 98}`, with `null` for no right row.
template <class K, class Left, class Right>
struct fmt::formatter<rangeline::AsOfRow<K, Left, Right>> : rangeline::detail::TextFormatter {
  auto format(const rangeline::AsOfRow<K, Left, Right>& row, auto& context) const {
    using rangeline::detail::show;
    return write(show(row.key) + ": " + show(row.left) + ", " + show(row.right), context);
  }
};
