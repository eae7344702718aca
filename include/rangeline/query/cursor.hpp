#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "rangeline/query/cursor_stats.hpp"
#include "rangeline/query/detail/entry_decoder.hpp"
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
///
/// `Right` is the value of the other mirror in a join; see `AsOfCursor`.
template <class K, class V, class Right = void>
class [[nodiscard]] Cursor {
  using Decoder = std::conditional_t<std::is_void_v<Right>, detail::EntryDecoder<K, V>,
                                     detail::JoinDecoder<K, V, Right>>;

 public:
  /// `Entry<K, V>`, or in a join `AsOfRow`.
  using Row = typename Decoder::Row;
  /// An input iterator over the rows.
  using Iterator = detail::RowIterator<Cursor, Row>;

  /// An iterator at the first row not yet read. A row is read once it is dereferenced or stepped
  /// past.
  Iterator begin() { return Iterator(*this); }
  /// What an iterator equals after the last row.
  std::default_sentinel_t end() const { return {}; }

  /// The next row, or null after the last.
  absl::StatusOr<const Row*> next() {
    if (const Row* row = advance()) return row;
    if (!status().ok()) return status();
    return nullptr;
  }

  /// All the rows not yet read.
  absl::StatusOr<std::vector<Row>> toVector() {
    std::vector<Row> rows;
    while (const Row* row = advance()) rows.push_back(*row);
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
  CursorStats stats() const {
    CursorStats all = stream_.stats<CursorStats>(unread());
    all.chunksRead += decoder_.chunksRead();
    return all;
  }

 private:
  friend struct detail::Access;
  friend Iterator;

  template <class... Parts>
  explicit Cursor(detail::RowStream&& stream, Parts&&... parts)
      : stream_(std::move(stream)), decoder_(stream_, std::forward<Parts>(parts)...) {}

  decltype(auto) internals() const { return decoder_.codecs(); }

  const Row* advance() {
    return std::exchange(isPeeked_, false) ? &decoder_.last() : decoder_.next(stream_);
  }

  /// How many rows of the stream's current run have not been returned yet.
  std::size_t unread() const { return decoder_.unread() + (isPeeked_ ? 1 : 0); }

  detail::RowStream stream_;
  bool isPeeked_ = false;  ///< see `RowIterator`
  Decoder decoder_;
};

}  // namespace rangeline
