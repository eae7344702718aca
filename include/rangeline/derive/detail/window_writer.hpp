#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <algorithm>
#include <cstddef>
#include <optional>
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
  struct Window {
    Bucket span;
    std::string suffix;  ///< the encoded start and end
  };

  struct Held {
    Bucket span;
    bool isStored = false;
    bool isEmpty = false;
    bool isStale = false;  ///< whether it is to be folded again from the source's rows
  };

  absl::StatusOr<bool> add(const SourceChange& change, Ordinal time) override {
    bool joins = false;
    for (const Window& window : windowsAt(time)) {
      // A fill has only a part of the rows of a window that starts below the cutoff.
      if (isClosed(window) || (change.isFill() && isBelowCutoff(window.span.first))) continue;
      RANGELINE_DETAIL_ASSIGN(const std::size_t number, hold(change.key, window));
      if (!held_[number].isStale) fold_.totals->add(number);
      held_[number].isEmpty = false;
      joins = true;
    }
    return joins;
  }

  /// With no grace the work waits for the flush, so that many corrections of a window cost one
  /// reading. With one it cannot: the window may close, and the source then gain rows that are
  /// late.
  absl::StatusOr<bool> foldAgain(std::string_view key, Ordinal time) override {
    bool changes = false;
    for (const Window& window : windowsAt(time)) {
      if (isClosed(window) || isBelowCutoff(window.span.first)) continue;
      RANGELINE_DETAIL_ASSIGN(const std::size_t number, hold(key, window));
      held_[number].isStale = true;
      if (rule().grace) RANGELINE_DETAIL_TRY(readRows(number));
      changes = true;
    }
    return changes;
  }

  absl::Status writeTotals() override {
    for (std::size_t number = 0; number < held_.size(); ++number) {
      if (held_[number].isStale) RANGELINE_DETAIL_TRY(readRows(number));
      const std::string_view key = fold_.held.keyAt(number);
      if (!held_[number].isEmpty) {
        RANGELINE_DETAIL_TRY(fold_.write(number, key));
      } else if (held_[number].isStored) {
        RANGELINE_DETAIL_TRY(fold_.target->erase(key, /*isPurge=*/false));
      }
    }
    held_.clear();
    return absl::OkStatus();
  }

  bool isClosed(const Window& window) const {
    return closeTime() && window.span.last < *closeTime();
  }

  /// The number of a key's window, which it reads unless it is held.
  absl::StatusOr<std::size_t> hold(std::string_view key, const Window& window) {
    const std::size_t number = fold_.held.insert(key_.assign(key).append(window.suffix));
    if (number < held_.size()) return number;
    RANGELINE_DETAIL_ASSIGN(const Column* total, fold_.target->find(key_));
    held_.push_back({window.span, total != nullptr});
    RANGELINE_DETAIL_TRY(fold_.totals->load(number, total));
    return number;
  }

  absl::Status readRows(std::size_t number) {
    Held& window = held_[number];
    window.isStale = false;
    window.isEmpty = true;
    std::string_view key = fold_.held.keyAt(number);
    key.remove_suffix(2 * edges_.bytes());
    RANGELINE_DETAIL_TRY(fold_.totals->load(number, nullptr));
    return openRows(key, window.span).forEachRun([&](const Run& rows) {
      window.isEmpty = false;
      return fold_.totals->addRows(number, rows);
    });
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
      windows_.push_back({span, edges_.encode(span.first) + edges_.encode(edges_.endOf(span))});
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
  std::string key_;
};

}  // namespace rangeline::detail
