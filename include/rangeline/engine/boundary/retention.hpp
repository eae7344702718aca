#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// What has been dropped from one range index. Each range value here is encoded, or empty for none.
struct Retention {
  /// What a cutoff had trimmed before it was lowered: the rows below `end`, up to record
  /// `sequence`.
  struct Gap {
    std::string end;
    std::uint64_t sequence = 0;
    std::string lostBelow = {};  ///< as `end`, but for rows whose times were slips of units
  };

  std::string cutoff;
  std::string expiry = {};  ///< a record below it creates no key
  std::vector<Gap> gaps = {};

  /// Whether a row that is stored is in no range, though it may lie above the cutoff.
  bool hides(PlaceView row) const {
    return std::ranges::any_of(gaps, [&](const Gap& gap) {
      return row.sequence <= gap.sequence && isBefore(row, placeBefore(gap.end));
    });
  }

  std::string_view lostInGaps() const {
    std::string_view end;
    for (const Gap& gap : gaps) end = std::max<std::string_view>(end, gap.lostBelow);
    return end;
  }

  /// The range value from which no row has been trimmed.
  std::string_view wholeFrom() const { return std::max<std::string_view>(cutoff, lostInGaps()); }

  /// All but the cutoff, which is stored apart. Nothing if there is nothing more.
  std::optional<std::string> encodeRest() const {
    if (expiry.empty() && gaps.empty()) return std::nullopt;
    std::string bytes;
    appendSized(bytes, expiry);
    for (const Gap& gap : gaps) {
      appendSized(bytes, gap.end);
      appendVarint(bytes, gap.sequence);
      appendSized(bytes, gap.lostBelow);
    }
    return bytes;
  }

  absl::Status decodeRest(std::string_view bytes) {
    ByteReader in(bytes);
    expiry = in.sized();
    while (in.ok() && !in.rest().empty())
      gaps.push_back({std::string(in.sized()), in.varint(), std::string(in.sized())});
    return in.ok() ? absl::OkStatus() : damaged("the retention of an index");
  }
};

/// An edge just above the range value of a row.
inline std::string edgeAbove(PlaceView row) {
  std::string edge;
  appendRange(edge, row);
  return edge + '\1';
}

}  // namespace rangeline::detail
