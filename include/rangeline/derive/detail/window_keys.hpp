#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/query/detail/buckets/bucket_edges.hpp"
#include "rangeline/scan/row_stream.hpp"
#include "rangeline/scan/scan.hpp"

namespace rangeline::detail {

enum class Side : bool { kAtOrBefore, kAfter };

/// The keys of windows in a target: the source's key, and then the encoded start and end.
class WindowKeys {
 public:
  /// `edges` must outlive it.
  explicit WindowKeys(const BucketEdges& edges) : edges_(&edges) {}

  std::string keyOf(std::string_view key, const Bucket& ends) const {
    return std::string(key) + edges_->encode(ends.first) + edges_->encode(ends.last);
  }

  Ordinal timeOf(std::string_view encoded) const { return edges_->ordinalOf(placeBefore(encoded)); }

  /// The start and the end with which `window` ends.
  absl::StatusOr<Bucket> endsOf(std::string_view window) const {
    const std::size_t bytes = edges_->bytes();
    if (window.size() < 2 * bytes) return damaged("the ends of a window");
    window.remove_prefix(window.size() - 2 * bytes);
    return Bucket{timeOf(window.substr(0, bytes)), timeOf(window.substr(bytes))};
  }

  static Scan scanOfKey(std::string_view key) {
    Scan scan;
    scan.keys.startAt(std::string(key));
    scan.keys.endAt(std::string(key));
    return scan;
  }

  /// The key's windows that start on that side of `time`, the nearest first.
  Scan scanNearest(std::string_view key, Ordinal time, Side side) const {
    Scan scan = scanOfKey(key);
    std::string start = std::string(key) + edges_->encode(time);
    scan.order.descendingKeys = side == Side::kAtOrBefore;
    side == Side::kAfter ? scan.keys.startAfter(std::move(start))
                         : scan.keys.endAt(std::move(start));
    return scan;
  }

  /// The ends of the first window of a scan, if it has any.
  absl::StatusOr<std::optional<Bucket>> firstEnds(
      absl::StatusOr<std::unique_ptr<RowSource>> scanned) const {
    RowStream windows(std::move(scanned), nullptr);
    RANGELINE_DETAIL_TRY(windows.next());
    if (windows.run().empty()) return std::nullopt;
    return endsOf(windows.run().key);
  }

 private:
  const BucketEdges* edges_;
};

}  // namespace rangeline::detail
