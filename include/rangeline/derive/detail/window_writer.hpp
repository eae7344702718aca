#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/derive/detail/timed_fold.hpp"

namespace rangeline::detail {

/// Keeps a total for each tumbling or hopping window of each key.
class WindowWriter final : public TimedFold {
 public:
  WindowWriter(FoldParts parts, const WindowPlan& plan) : TimedFold(std::move(parts), plan) {}

  /// The row will most likely be in the newest window of the last one.
  void expect(std::string_view key) override {
    if (!windows_.empty()) fold_.target->expectKey(key_.assign(key).append(windows_.back().suffix));
  }

 private:
  /// The memory that a commit takes for a record, beyond its bytes. It counts against the limit on
  /// a batch for each window of a row but one, since a small batch may have millions of those.
  static constexpr std::size_t kFannedOutBytes = 128;

  struct Window {
    Bucket span;
    std::string suffix;  ///< the encoded start and end
  };

  struct Held {
    Bucket span;
    bool isStored = false;

    bool isStale = false;
  };

  absl::StatusOr<bool> add(const SourceChange& change, Ordinal time) override {
    bool joins = false;
    RANGELINE_DETAIL_ASSIGN(const auto windows, windowsOfRow(change.key, time));
    for (const Window& window : windows) {
      // A fill has only a part of the rows of a window that starts below the cutoff.
      if (isClosed(window.span.last) || (change.isFill() && isBelowCutoff(window.span.first)))
        continue;
      RANGELINE_DETAIL_ASSIGN(const std::size_t number, hold(change.key, window));
      if (!held_[number].isStale) fold_.totals->add(number);

      joins = true;
    }
    return joins;
  }

  absl::StatusOr<bool> foldAgain(std::string_view key, Ordinal time) override {
    bool changes = false;
    RANGELINE_DETAIL_ASSIGN(const auto windows, windowsOfRow(key, time));
    for (const Window& window : windows) {
      if (isClosed(window.span.last) || isBelowCutoff(window.span.first)) continue;
      RANGELINE_DETAIL_ASSIGN(const std::size_t number, hold(key, window));
      held_[number].isStale = true;
      noteStale(window.span);
      changes = true;
    }
    return changes;
  }

  absl::Status writeTotals() override {
    for (std::size_t number = 0; number < held_.size(); ++number) {
      const Held& window = held_[number];
      const std::string_view key = fold_.held.keyAt(number);
      bool hasRows = true;
      if (window.isStale) {
        const std::string_view sourceKey = key.substr(0, key.size() - 2 * edges_.bytes());
        RANGELINE_DETAIL_ASSIGN(hasRows, foldRows(number, sourceKey, window.span));
      }
      if (hasRows) {
        RANGELINE_DETAIL_TRY(fold_.write(number, key));
      } else if (window.isStored) {
        RANGELINE_DETAIL_TRY(fold_.target->erase(key, /*isPurge=*/false));
      }
    }
    held_.clear();
    return absl::OkStatus();
  }

  bool isClosed(Ordinal last) const override { return closeTime() && last < *closeTime(); }

  /// The number of a key's window, which it reads unless it is held.
  absl::StatusOr<std::size_t> hold(std::string_view key, const Window& window) {
    const std::size_t number = fold_.held.insert(key_.assign(key).append(window.suffix));
    if (number < held_.size()) return number;
    if (&window != &windows_.back() && rule().kind == WindowSpec::Kind::kHopping)
      RANGELINE_DETAIL_TRY(fold_.target->charge(kFannedOutBytes));
    RANGELINE_DETAIL_ASSIGN(const Column* total, fold_.target->find(key_));
    held_.push_back({window.span, total != nullptr});
    RANGELINE_DETAIL_TRY(fold_.totals->load(number, total));
    return number;
  }

  /// The windows of `key` that hold `time`. The rules of a time zone change, and differ between
  /// machines, so a local window gives way to those that the target has.
  absl::StatusOr<std::span<const Window>> windowsOfRow(std::string_view key, Ordinal time) {
    const std::span<const Window> usual = windowsAt(time);
    if (rule().starts.calendar == Calendar::kNone ||
        fold_.held.find(key_.assign(key).append(usual.front().suffix)))
      return usual;
    RANGELINE_DETAIL_ASSIGN(const Column* total, fold_.target->find(key_));
    if (total != nullptr) return usual;

    RANGELINE_DETAIL_ASSIGN(const auto before, findWindow(key, time, Side::kAtOrBefore));
    RANGELINE_DETAIL_ASSIGN(const auto after, findWindow(key, time, Side::kAfter));
    Bucket span = usual.front().span;
    if (after) span.last = std::min(span.last, after->first - 1);
    if (before) span.first = std::max(span.first, before->last);
    if (before && time < before->last) span = {before->first, before->last - 1};
    fitted_ = windowOf(span);
    return std::span<const Window>(&fitted_, 1);
  }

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
      if (rule().kind == WindowSpec::Kind::kTumbling || !earlier) break;
      start = *earlier;
    }
    std::ranges::reverse(windows_);
    return windows_;
  }

  /// The range values of the window that starts with the bucket `start`.
  Bucket spanFrom(const Bucket& start) const {
    if (rule().kind == WindowSpec::Kind::kTumbling) return start;
    if (rule().starts.scale.form == RangeScale::Form::kReal) {
      const Ordinal end = edges_.moved(start.first, rule().length, /*isDown=*/false);
      return {start.first, end <= start.last ? start.last : end - 1};
    }
    // It counts from the bucket's last value, since the least value of the type may cut its start.
    const std::uint64_t overlap = rule().length - rule().starts.width;
    return {start.first, edges_.moved(start.last, overlap, /*isDown=*/false)};
  }

  std::vector<Held> held_;  ///< by their numbers
  std::vector<Window> windows_;
  Bucket same_;  ///< the times that have `windows_`
  Window fitted_;
  std::string key_;
};

}  // namespace rangeline::detail
