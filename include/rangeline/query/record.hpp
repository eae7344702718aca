#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>

#include "rangeline/codec/detail/show.hpp"

namespace rangeline {

/// Where in a stream a record came from.
struct Origin {
  std::string topic;           ///< the stream's name
  std::int32_t partition = 0;  ///< the part of the stream, in which offsets ascend
  std::int64_t offset = 0;     ///< the place of the record's message in that partition

  friend bool operator==(const Origin&, const Origin&) = default;
};

/// One input record of a mirror. No value means that the key is deleted. A record with an origin is
/// applied once, however often it is replayed.
template <class K, class V>
struct Record {
  K key;                              ///< the key that it puts or deletes
  std::optional<V> value;             ///< none for a delete
  std::optional<Origin> origin = {};  ///< none if it has no place in a stream
};

/// One row of a query's answer.
template <class K, class V>
struct Entry {
  K key;    ///< the row's key, or the name of a group
  V value;  ///< the row's value, or the total of a group

  friend bool operator==(const Entry&, const Entry&) = default;

  /// Prints as fmt does, for a stream or a test framework.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const Entry& item) {
    return detail::print(out, item);
  }
};

}  // namespace rangeline

/// Prints as `123: {timestamp: 2, name: "T-Shirt"}`, using the host's formatters where it has any.
template <class K, class V>
struct fmt::formatter<rangeline::Entry<K, V>> : rangeline::detail::TextFormatter {
  auto format(const rangeline::Entry<K, V>& entry, auto& context) const {
    using rangeline::detail::show;
    return write(show(entry.key) + ": " + show(entry.value), context);
  }
};
