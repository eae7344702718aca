#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/query/record.hpp"

namespace rangeline::detail {

/// A record's origin, and which record of that message it is. Unlike a sequence number, it is the
/// same in every mirror that the partition feeds.
struct RecordOrigin {
  static constexpr std::uint64_t kLastOfMessage = std::numeric_limits<std::uint32_t>::max();

  std::string_view topic;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  std::uint64_t nth = 0;

  static RecordOrigin of(const Origin& origin, std::uint64_t nth) {
    return {origin.topic, origin.partition, origin.offset, nth};
  }

  Origin origin() const { return {std::string(topic), partition, offset}; }
  bool isAfter(const RecordOrigin& other) const {
    return offset != other.offset ? offset > other.offset : nth > other.nth;
  }

  void appendTo(std::string& out) const {
    appendSized(out, topic);
    appendVarint(out, static_cast<std::uint64_t>(partition));
    appendVarint(out, static_cast<std::uint64_t>(offset));
    appendVarint(out, nth);
  }

  /// Reads what `appendTo` wrote. Returns nothing for empty or bad bytes.
  static std::optional<RecordOrigin> parse(std::string_view bytes) {
    ByteReader in(bytes);
    const RecordOrigin read{in.sized(), static_cast<std::int32_t>(in.varint()),
                            static_cast<std::int64_t>(in.varint()), in.varint()};
    return in.finished() ? std::optional(read) : std::nullopt;
  }
};

}  // namespace rangeline::detail
