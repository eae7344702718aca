#pragma once

#include <optional>

#include "rangeline/codec/detail/show.hpp"
#include "rangeline/derive/detail/join_decoder.hpp"
#include "rangeline/query/cursor.hpp"

namespace rangeline {

/// One row of a join: a left row, and the right row that was chosen for it, if any.
template <class K, class Left, class Right>
struct AsOfRow {
  K key;                       ///< the left row's key
  Left left;                   ///< the row that the query returned
  std::optional<Right> right;  ///< none if no right row suits the options

  friend bool operator==(const AsOfRow&, const AsOfRow&) = default;
};

/// The answer to `join` or `asOfJoin`: a `Cursor` whose rows are `AsOfRow`s. Its token and position
/// are those of the left query. Its `stats` count the rows of the left mirror, and the pages of
/// both.
template <class K, class Left, class Right>
using AsOfCursor = Cursor<K, Left, Right>;

}  // namespace rangeline

/// Prints as `"ibm": {time: 3, size: 10}, {time: 2, bid: 98}`, with `null` for no right row.
template <class K, class Left, class Right>
struct fmt::formatter<rangeline::AsOfRow<K, Left, Right>> : rangeline::detail::TextFormatter {
  auto format(const rangeline::AsOfRow<K, Left, Right>& row, auto& context) const {
    using rangeline::detail::show;
    return write(show(row.key) + ": " + show(row.left) + ", " + show(row.right), context);
  }
};
