#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/query/detail/arguments.hpp"
#include "rangeline/query/detail/text/text_scanning.hpp"

namespace rangeline {

/// Where a subscription starts.
class Start {
 public:
  /// Starts with the next change.
  static Start now() { return Start({Kind::kNow, {}}); }
  /// Starts with the oldest change that the changelog keeps.
  static Start oldest() { return Start({Kind::kOldest, {}}); }
  /// Starts with a `kSet` for each current row, in key order, then later changes: no gap or repeat.
  static Start currentRows() { return Start({Kind::kCurrentRows, {}}); }

  /// Starts after the change at which a subscription's `token()` was taken. A missing or blank
  /// token starts at `otherwise`.
  static Start after(detail::OptionalText token, const Start& otherwise = now()) {
    const std::string_view text = detail::trimmed(token.text);
    return text.empty() ? otherwise : Start({Kind::kNow, std::string(text)});
  }

 private:
  friend struct detail::Access;
  using Kind = detail::StartPoint::Kind;

  explicit Start(detail::StartPoint point) : point_(std::move(point)) {}
  const detail::StartPoint& internals() const { return point_; }

  detail::StartPoint point_;
};

/// The options of `subscribe`.
struct SubscribeOptions {
  /// The default of `queueBytes`.
  static constexpr std::size_t kDefaultQueueBytes = std::size_t{8} << 20;

  /// Where in the mirror's changes it starts.
  Start start = Start::now();

  /// Whether to report, as `kLate`, the records that pass the filter but rank below the current
  /// value under `withLatestBy`.
  bool includeLate = false;

  /// The most bytes that may wait for the reader; an empty queue takes one batch of any size.
  /// Beyond that, the reader catches up from the changelog, or else ends in overflow. With 0 it
  /// reads the changelog alone.
  std::size_t queueBytes = kDefaultQueueBytes;

  /// A callback for an event loop. Poll until nothing comes, also straight after subscribing; it is
  /// then called, once, when there may be more. It runs under no lock, on the thread that writes,
  /// cancels, polls, closes the mirror or its store, or calls a gateway's `attach` or `detach`, so
  /// it should only signal the loop. It must not throw, and one call may still be under way when
  /// the subscription is dropped.
  std::function<void()> onReady = {};
};

}  // namespace rangeline
