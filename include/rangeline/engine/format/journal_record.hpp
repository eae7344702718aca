#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"

namespace rangeline::detail {

/// One record with all that the processors made of it, so that replaying it needs no host code.
struct JournalRecord {
  static constexpr unsigned kHasValue = 1;
  static constexpr unsigned kIsLatest = 2;  ///< it won the point index
  static constexpr unsigned kIsPurge = 4;
  static constexpr unsigned kIsLogged = 8;     ///< it has `previous` and `origin`
  static constexpr unsigned kIsRedacted = 16;  ///< a purge has left only its origin

  unsigned flags = 0;
  std::string_view key = {};
  std::string_view row = {};
  /// The point index's rank, then each range index's range value and id, each after its length.
  std::string_view effects = {};
  /// The key's entry in the point index, if it had one and that was looked up.
  std::string_view previous = {};
  std::string_view origin = {};  ///< a `RecordOrigin`, or empty

  bool has(unsigned flag) const { return (flags & flag) != 0; }

  [[gnu::flatten]] void appendTo(std::string& out) const {
    const std::size_t start = out.size();
    out.resize(start + 1 + sizedBytes(key) +
               (has(kHasValue) ? sizedBytes(row) + sizedBytes(effects) : 0) +
               (has(kIsLogged) ? sizedBytes(previous) + sizedBytes(origin) : 0));
    out[start] = static_cast<char>(flags);
    char* next = putSized(&out[start + 1], key);
    if (has(kHasValue)) next = putSized(putSized(next, row), effects);
    if (has(kIsLogged)) putSized(putSized(next, previous), origin);
  }

  [[gnu::always_inline]] static JournalRecord read(ByteReader& in) {
    const unsigned flags = in.byte();
    if (flags >= 2 * kIsRedacted) in.fail();
    const auto part = [&](unsigned flag) __attribute__((always_inline)) {
      return (flags & flag) != 0 ? in.sized() : std::string_view();
    };
    return {flags, in.sized(), part(kHasValue), part(kHasValue), part(kIsLogged), part(kIsLogged)};
  }
};

}  // namespace rangeline::detail
