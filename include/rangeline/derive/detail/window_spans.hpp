#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rangeline/derive/detail/window_spec.hpp"
#include "rangeline/query/detail/buckets/bucket_edges.hpp"

namespace rangeline::detail {

/// Finds the tumbling or hopping windows that hold a time.
class WindowSpans {
 public:
  struct Window {
    Bucket span;
    std::string suffix;  ///< the encoded start and end
  };

  /// `rule` must outlive it.
  explicit WindowSpans(const WindowRule& rule) : rule_(&rule), edges_(rule.starts) {}

  /// Those that `windowsAt` last gave.
  const std::vector<Window>& last() const { return windows_; }

  Window windowOf(const Bucket& span) const {
    return {span, edges_.encode(span.first) + edges_.encode(edges_.endOf(span))};
  }

  /// The windows that hold `time`, by their starts. Neighbouring rows mostly have the same.
  const std::vector<Window>& windowsAt(Ordinal time) {
    if (!windows_.empty() && time >= same_.first && time <= same_.last) return windows_;
    windows_.clear();
    same_ = edges_.bucketOf(time);
    for (Bucket start = same_;;) {
      const Bucket span = spanFrom(start);
      if (span.last < time) {
        same_.first = std::max(same_.first, span.last + 1);
        break;
      }
      same_.last = std::min(same_.last, span.last);
      windows_.push_back(windowOf(span));
      const std::optional<Bucket> earlier = edges_.before(start);
      if (rule_->kind == WindowSpec::Kind::kTumbling || !earlier) break;
      start = *earlier;
    }
    std::ranges::reverse(windows_);
    return windows_;
  }

  /// The start of the earliest window that holds `time`.
  Ordinal firstStartAt(Ordinal time) { return windowsAt(time).front().span.first; }

 private:
  /// The range values of the window that starts with the bucket `start`.
  Bucket spanFrom(const Bucket& start) const {
    if (rule_->kind == WindowSpec::Kind::kTumbling) return start;
    if (rule_->starts.scale.form == RangeScale::Form::kReal) {
      const Ordinal end = edges_.moved(start.first, rule_->length, /*isDown=*/false);
      return {start.first, end <= start.last ? start.last : end - 1};
    }
    // It counts from the bucket's last value, since the least value of the type may cut its start.
    const std::uint64_t overlap = rule_->length - rule_->starts.width;
    return {start.first, edges_.moved(start.last, overlap, /*isDown=*/false)};
  }

  const WindowRule* rule_;
  BucketEdges edges_;
  std::vector<Window> windows_;
  Bucket same_;  ///< the times that have `windows_`
};

}  // namespace rangeline::detail
