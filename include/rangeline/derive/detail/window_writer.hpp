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
#include "rangeline/derive/detail/window_spans.hpp"

namespace rangeline::detail {

/// Keeps a total for each tumbling or hopping window of each key.
class WindowWriter final : public TimedFold {
 public:
  WindowWriter(FoldParts parts, const WindowPlan& plan)
      : TimedFold(std::move(parts), plan), spans_(*plan.rule) {}

  /// The row will most likely be in the newest window of the last one.
  void expect(std::string_view key) override {
    if (!spans_.last().empty())
      fold_.target->expectKey(key_.assign(key).append(spans_.last().back().suffix));
  }

  absl::StatusOr<bool> forgetExpired() override {
    constexpr std::size_t kMostEntries = 16'384;
    if (retention().cutoff.empty()) return false;
    const std::string kept = edges_.encode(keptFrom());
    std::vector<std::string> passed;
    RANGELINE_DETAIL_TRY(fold_.entries().scan("l", "m", [&](auto entry, std::string_view last) {
      if (last < kept) passed.emplace_back(entry);
      return passed.size() < kMostEntries;
    }));
    for (const std::string& entry : passed) fold_.entries().write(entry, std::nullopt);
    return passed.size() == kMostEntries;
  }

 private:
  using Window = WindowSpans::Window;

  /// The memory that a commit takes for a record, beyond its bytes. It counts against the limit on
  /// a batch for each window of a row but one, since a small batch may have millions of those.
  static constexpr std::size_t kFannedOutBytes = 128;

  struct Held {
    Bucket span;
    bool isStored = false;
    bool isFinal = false;
    bool isStale = false;
  };

  absl::StatusOr<bool> add(const SourceChange& change, Ordinal time) override {
    bool joinsAll = true;
    RANGELINE_DETAIL_ASSIGN(const auto windows, windowsOfRow(change.key, time));
    for (const Window& window : windows) {
      if (change.isFill()) {
        RANGELINE_DETAIL_ASSIGN(const std::string_view keptBelow, wholeFrom());
        if (edges_.encode(window.span.first) < keptBelow) continue;
      }
      RANGELINE_DETAIL_ASSIGN(const auto number, hold(change.key, window));
      if (number && !held_[*number].isStale) fold_.totals->add(*number);
      joinsAll &= number.has_value();
    }
    return joinsAll;
  }

  absl::StatusOr<bool> foldAgain(std::string_view key, Ordinal time) override {
    bool changesAll = true;
    RANGELINE_DETAIL_ASSIGN(const auto windows, windowsOfRow(key, time));
    for (const Window& window : windows) {
      RANGELINE_DETAIL_ASSIGN(const bool canFold, isWhole(key, window.span));
      RANGELINE_DETAIL_ASSIGN(const auto number,
                              canFold ? hold(key, window) : std::optional<std::size_t>());
      changesAll &= number.has_value();
      if (!number) continue;
      held_[*number].isStale = true;
      noteStale(window.span);
    }
    return changesAll;
  }

  /// The entry with the last time of a key that has expired. It does not hold the key, which may be
  /// purged.
  static std::string entryOfExpired(std::string_view key) {
    std::string entry = "l";
    appendBigEndian(entry, checksum(key));
    return entry;
  }

  absl::Status noteExpired(std::string_view key, Ordinal last) override {
    if (last >= keptFrom()) fold_.entries().write(entryOfExpired(key), edges_.encode(last));
    return absl::OkStatus();
  }

  /// The start of the earliest window that spans the cutoff.
  Ordinal keptFrom() {
    const std::string& cutoff = retention().cutoff;
    if (!keptFrom_)
      keptFrom_ = cutoff.empty() ? 0 : WindowSpans(rule()).firstStartAt(keys_.timeOf(cutoff));
    return *keptFrom_;
  }

  /// Whether the source has all the rows of a key's window.
  absl::StatusOr<bool> isWhole(std::string_view key, const Bucket& span) {
    RANGELINE_DETAIL_ASSIGN(const bool isKept, isUntrimmed(span));
    if (!isKept || span.first < keptFrom()) return false;
    if (!fold_.source->hasExpired()) return true;
    RANGELINE_DETAIL_ASSIGN(const auto last, fold_.entries().get(entryOfExpired(key)));
    return !last || *last < edges_.encode(span.first);
  }

  absl::Status writeTotals() override {
    for (std::size_t number = 0; number < held_.size(); ++number) {
      const Held& window = held_[number];
      const std::string_view key = fold_.held.keyAt(number);
      bool hasRows = !window.isFinal;
      if (window.isStale) {
        const std::string_view sourceKey = key.substr(0, key.size() - 2 * edges_.bytes());
        RANGELINE_DETAIL_ASSIGN(hasRows, foldRows(number, sourceKey, window.span));
      }
      if (hasRows) {
        RANGELINE_DETAIL_TRY(windows_.write(number, key, window.isStored));
      } else if (window.isStored) {
        RANGELINE_DETAIL_TRY(windows_.erase(key));
      }
    }
    held_.clear();
    return absl::OkStatus();
  }

  /// The number of a key's window, which it reads unless it is held. Nothing if it is closed.
  absl::StatusOr<std::optional<std::size_t>> hold(std::string_view key, const Window& window) {
    if (isClosed(window.span.last)) return std::nullopt;
    const std::size_t number = fold_.held.insert(key_.assign(key).append(window.suffix));
    if (number == held_.size()) {
      if (&window != &spans_.last().back() && rule().kind == WindowSpec::Kind::kHopping)
        RANGELINE_DETAIL_TRY(fold_.target->charge(kFannedOutBytes));
      RANGELINE_DETAIL_ASSIGN(const Column* total, windows_.find(key_));
      RANGELINE_DETAIL_TRY(fold_.totals->load(number, total));
      RANGELINE_DETAIL_ASSIGN(const bool isFinal,
                              total == nullptr ? windows_.isFinal(key_) : false);
      held_.push_back({window.span, total != nullptr, isFinal});
    }
    return held_[number].isFinal ? std::nullopt : std::optional(number);
  }

  /// The windows of `key` that hold `time`. The rules of a time zone change, and differ between
  /// machines, so a local window gives way to those that the target has.
  absl::StatusOr<std::span<const Window>> windowsOfRow(std::string_view key, Ordinal time) {
    const std::span<const Window> usual = spans_.windowsAt(time);
    if (rule().starts.calendar == Calendar::kNone ||
        fold_.held.find(key_.assign(key).append(usual.front().suffix)))
      return usual;
    RANGELINE_DETAIL_ASSIGN(const Column* total, windows_.find(key_));
    if (total != nullptr) return usual;

    RANGELINE_DETAIL_ASSIGN(const auto before, windows_.findNearest(key, time, Side::kAtOrBefore,
                                                                    usual.front().span.first));
    RANGELINE_DETAIL_ASSIGN(const auto after, windows_.findNearest(key, time, Side::kAfter, time));
    Bucket span = usual.front().span;
    if (after) span.last = std::min(span.last, after->first - 1);
    if (before) span.first = std::max(span.first, before->last);
    if (before && time < before->last) span = {before->first, before->last - 1};
    fitted_ = spans_.windowOf(span);
    return std::span<const Window>(&fitted_, 1);
  }

  std::vector<Held> held_;  ///< by their numbers
  WindowSpans spans_;
  std::optional<Ordinal> keptFrom_;
  Window fitted_;
  std::string key_;
};

}  // namespace rangeline::detail
