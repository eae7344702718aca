#pragma once

#include <fmt/format.h>

#include <iosfwd>
#include <optional>

#include "rangeline/query/record.hpp"

namespace rangeline {

/// What a change did to its key.
enum class ChangeKind {
  kSet,     ///< the key's current value is now this one
  kRemove,  ///< the key was deleted, or its value no longer passes the filter
  kLate,    ///< a record that ranks below the current value under `withLatestBy`
};

/// What a subscription reports.
template <class K, class V>
struct Change {
  ChangeKind kind = ChangeKind::kSet;  ///< what happened to the key
  K key{};                             ///< the key that changed
  std::optional<V> value;              ///< none for `kRemove`
  /// The record's origin, if it had one. None for the current rows that start a subscription.
  std::optional<Origin> origin = {};

  friend bool operator==(const Change&, const Change&) = default;

  /// Prints as fmt does, for a stream or a test framework.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const Change& item) {
    return detail::print(out, item);
  }
};

/// Why a result gives no more rows.
enum class Ending {
  kComplete,   ///< it has given all its rows
  kLimit,      ///< it has reached the query's limit
  kCancelled,  ///< it was cancelled
  kOverflow,   ///< the reader fell too far behind
  kError,      ///< it failed for another reason
};

}  // namespace rangeline

/// Prints as `set "a": 11`, `remove "a"` or `late "a": 9`.
template <class K, class V>
struct fmt::formatter<rangeline::Change<K, V>> : rangeline::detail::TextFormatter {
  auto format(const rangeline::Change<K, V>& change, auto& context) const {
    using rangeline::detail::show;
    if (!change.value) return write("remove " + show(change.key), context);
    const char* verb = change.kind == rangeline::ChangeKind::kLate ? "late " : "set ";
    return write(verb + show(change.key) + ": " + show(*change.value), context);
  }
};
