#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/query/detail/entry_block.hpp"
#include "rangeline/query/record.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

template <class K, class Left, class Right>
class JoinDecoder;

/// Turns the runs of a `Cursor`'s stream into entries. Every decoder has the members from
/// `codecs` to `chunksRead`.
template <class K, class V>
class EntryDecoder {
 public:
  using Row = Entry<K, V>;

  explicit EntryDecoder(std::shared_ptr<const RecordCodec<K, V>> codec)
      : codec_(std::move(codec)) {}

  /// As above, and lets `stream` give runs of several keys.
  EntryDecoder(RowStream& stream, std::shared_ptr<const RecordCodec<K, V>> codec)
      : EntryDecoder(std::move(codec)) {
    stream.allowManyKeys();
  }

  const std::shared_ptr<const RecordCodec<K, V>>& codecs() const { return codec_; }

  /// The next row, or null at the end or once the stream has failed.
  Row* next(RowStream& stream) {
    return next_ < filled_ || refill(stream) ? &block_[next_++] : nullptr;
  }

  /// The row that `next` gave last.
  const Row& last() const { return block_[next_ - 1]; }

  /// How many rows of the stream's run it has not given yet.
  std::size_t unread() const { return undecoded_ + (filled_ - next_); }

  /// The pages that it has read besides the stream's.
  static std::uint64_t chunksRead() { return 0; }

  /// Has `peek` give up to so many rows, also of values that own memory.
  void lookAhead(std::size_t rows) { block_.lookAhead(rows); }

  /// The next few rows, which stay unread. There are none where `next` would give null.
  std::span<const Row> peek(RowStream& stream) {
    if (next_ == filled_ && !refill(stream)) return {};
    return {&block_[next_], filled_ - next_};
  }

  /// Fails `stream` at the first row that is unread.
  void fail(RowStream& stream, absl::Status error) {
    stream.fail(std::move(error), unread());
    undecoded_ = 0;
    next_ = filled_;
  }

 private:
  [[gnu::noinline]] bool refill(RowStream& stream) {
    if (undecoded_ == 0) {
      if (!stream.next().ok() || stream.run().empty()) return false;
      undecoded_ = stream.run().size();
    }
    const absl::StatusOr<std::size_t> filled =
        block_.fill(*codec_, stream.run(), stream.run().size() - undecoded_, stream.decoded());
    if (!filled.ok()) [[unlikely]] {
      fail(stream, filled.status());
      return false;
    }
    next_ = 0;
    filled_ = *filled;
    undecoded_ -= filled_;
    return true;
  }

  std::shared_ptr<const RecordCodec<K, V>> codec_;
  std::size_t undecoded_ = 0;
  std::size_t next_ = 0;
  std::size_t filled_ = 0;
  EntryBlock<K, V> block_;
};

}  // namespace rangeline::detail
