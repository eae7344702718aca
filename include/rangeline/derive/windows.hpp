#pragma once

#include "rangeline/base/detail/access.hpp"
#include "rangeline/derive/detail/window_spec.hpp"
#include "rangeline/query/buckets.hpp"

namespace rangeline {

/// How `foldInto` cuts each key's rows into windows. An immutable value. Its lengths are numbers
/// for an index of numbers, and otherwise durations. One that does not suit the index is
/// `InvalidArgument` from `Mirror::open`.
class [[nodiscard]] Windows {
 public:
  /// Half-open windows of one size that do not overlap, of which one starts at zero.
  static Windows tumbling(const detail::Distance auto& size) {
    return tumbling(Buckets::every(size));
  }
  /// A window for each bucket, such as each day in a time zone.
  static Windows tumbling(const Buckets& buckets) {
    return Windows({Kind::kTumbling, detail::Access::internals(buckets)});
  }

  /// Half-open windows of one size, which start at each multiple of `advance`. That is at most the
  /// size, and a row joins at most 10,000 windows.
  static Windows hopping(const detail::Distance auto& size, const detail::Distance auto& advance) {
    return Windows({Kind::kHopping, {detail::Quantity::of(advance)}, detail::Quantity::of(size)});
  }

  /// Sessions of rows that lie at most `gap` apart. One runs from its first row to its last.
  static Windows sessions(const detail::Distance auto& gap) {
    return Windows({Kind::kSessions, {}, detail::Quantity::of(gap)});
  }

  /// The same windows, which take no row from a partition that has seen a time `grace` past their
  /// end, or for sessions more than `grace` and the gap. With no grace, every late row counts.
  Windows withGrace(const detail::Distance auto& grace) const {
    Windows closing = *this;
    closing.spec_.grace = detail::Quantity::of(grace);
    return closing;
  }

  /// The same windows, each of which reaches the target once, when the stream time closes it, and
  /// never changes there. It needs a grace. See `Mirror::streamTime` and `advanceTime`.
  Windows whenClosed() const {
    Windows waiting = *this;
    waiting.spec_.isWhenClosed = true;
    return waiting;
  }

 private:
  friend struct detail::Access;
  using Kind = detail::WindowSpec::Kind;

  explicit Windows(const detail::WindowSpec& spec) : spec_(spec) {}
  const detail::WindowSpec& internals() const { return spec_; }

  detail::WindowSpec spec_;
};

}  // namespace rangeline
