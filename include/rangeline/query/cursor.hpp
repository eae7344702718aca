#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/query/cursor_stats.hpp"
#include "rangeline/query/detail/entry_block.hpp"
#include "rangeline/query/detail/row_iterator.hpp"
#include "rangeline/query/position.hpp"
#include "rangeline/query/record.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline {

/// The answer to a query: an input range of `Entry<K, V>`, read once, by one thread at a time.
///
/// It reads the state at the moment of the query, holds up no writer, and keeps alive what it
/// reads. Its memory does not grow with the rows that it returns. An entry lasts until the cursor
/// advances.
///
/// A range-for has no status to return, so on failure it throws as `StatusOr::value()` does.
/// `next()` and `toVector()` return the error.
template <class K, class V>
class [[nodiscard]] Cursor {
 public:
  /// An input iterator over the rows.
  using Iterator = detail::RowIterator<Cursor, Entry<K, V>>;

  /// An iterator at the first row not yet read. A row is read once it is dereferenced or stepped
  /// past.
  Iterator begin() { return Iterator(*this); }
  /// What an iterator equals after the last row.
  std::default_sentinel_t end() const { return {}; }

  /// The next row, or null after the last.
  absl::StatusOr<const Entry<K, V>*> next() {
    if (const Entry<K, V>* entry = advance()) return entry;
    if (!status().ok()) return status();
    return nullptr;
  }

  /// All the rows not yet read.
  absl::StatusOr<std::vector<Entry<K, V>>> toVector() {
    std::vector<Entry<K, V>> rows;
    while (const Entry<K, V>* entry = advance()) rows.push_back(*entry);
    if (!status().ok()) return status();
    return rows;
  }

  /// The error that stopped the cursor, if one has. A bad query shows here before any row is read.
  const absl::Status& status() const { return stream_.error(); }

  /// URL-safe text for `RangeQuery::after`, which resumes after the last row read. Empty once no
  /// row is left, also after an exactly full last page, and for a query that failed to open.
  std::optional<std::string> pageToken() { return stream_.pageToken(unread()); }

  /// The position of the state that the cursor reads.
  Position position() const { return stream_.source() ? stream_.source()->position() : Position(); }

  /// The work that the cursor has done so far.
  CursorStats stats() const { return stream_.stats<CursorStats>(unread()); }

 private:
  friend struct detail::Access;
  friend Iterator;

  Cursor(detail::RowStream&& stream, std::shared_ptr<const detail::RecordCodec<K, V>> codec)
      : stream_(std::move(stream)), codec_(std::move(codec)) {
    stream_.allowManyKeys();
  }

  const std::shared_ptr<const detail::RecordCodec<K, V>>& internals() const { return codec_; }

  const Entry<K, V>* advance() {
    if (std::exchange(isPeeked_, false)) return &block_[next_ - 1];
    return next_ < filled_ || refill() ? &block_[next_++] : nullptr;
  }

  /// How many rows of the stream's current run have not been returned yet.
  std::size_t unread() const { return undecoded_ + (filled_ - next_) + (isPeeked_ ? 1 : 0); }

  [[gnu::noinline]] bool refill() {
    if (undecoded_ == 0) {
      if (!stream_.next().ok() || stream_.run().empty()) return false;
      undecoded_ = stream_.run().size();
    }
    const absl::StatusOr<std::size_t> filled =
        block_.fill(*codec_, stream_.run(), stream_.run().size() - undecoded_, stream_.decoded());
    if (!filled.ok()) [[unlikely]] {
      stream_.fail(filled.status(), std::exchange(undecoded_, 0));
      return false;
    }
    next_ = 0;
    filled_ = *filled;
    undecoded_ -= filled_;
    return true;
  }

  detail::RowStream stream_;
  std::shared_ptr<const detail::RecordCodec<K, V>> codec_;
  std::size_t undecoded_ = 0;
  std::size_t next_ = 0;
  std::size_t filled_ = 0;
  bool isPeeked_ = false;  ///< see `RowIterator`
  detail::EntryBlock<K, V> block_;
};

}  // namespace rangeline
