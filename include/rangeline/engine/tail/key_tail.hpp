#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <utility>
#include "rangeline/base/detail/cow.hpp"
#include "rangeline/engine/format/latest_row.hpp"
#include "rangeline/engine/tail/history_tail.hpp"
#include "rangeline/rows/removal.hpp"

namespace rangeline::detail {

/// What has happened to one key since it was last sealed. With a short value and one range index,
/// it allocates nothing until its second row.
class KeyTail {
 public:
  /// How much of the object a further row touches: all but the cells of a lone row, which come
  /// last.
  static const std::size_t kWrittenBytes;

  std::size_t countedBytes = 0;  ///< its share of `TableState::tailBytes`
  bool isQueued = false;         ///< whether it waits to be sealed early, being oversized

  /// Makes room for the mirror's number of range indexes. Call it before any other member.
  void setIndexCount(std::size_t count) {
    if (count > 1) rare_.edit().histories.resize(count - 1);
  }
  const HistoryTail& history(std::size_t slot) const {
    return slot == 0 ? first_ : rare_->histories[slot - 1];
  }
  HistoryTail& history(std::size_t slot) {
    return slot == 0 ? first_ : rare_.edit().histories[slot - 1];
  }

  /// Whether any of the key's rows, here or sealed, have been retracted since it was last sealed.
  bool hasRetractions() const { return rare_ && !rare_->retracted.empty(); }

  /// Those rows. They stay in the history until it is sealed, so as to go on hiding the rows that
  /// they replaced.
  RemovedSpans retracted(std::size_t slot) const {
    return hasRetractions() ? RemovedSpans(rare_->retracted[slot]) : RemovedSpans();
  }

  /// Adds a span of one row, or one that starts at the least place.
  void retract(std::size_t slot, RemovedSpan span) {
    Rare& rare = rare_.edit();
    rare.retracted.resize(1 + rare.histories.size());
    std::vector<RemovedSpan>& spans = rare.retracted[slot];
    const auto endsBefore = [&](PlaceView place) {
      return spans.end() - static_cast<std::ptrdiff_t>(spansFrom(spans, place).size());
    };
    rare.retractedBytes += sizeof(span) + 2 * span.last.rest.size();
    const auto at = spans.erase(endsBefore(span.first), endsBefore(span.last));
    spans.insert(at, std::move(span));
  }

  /// Whether `latest()` overrides the stored entry.
  bool hasLatest() const { return hasLatest_; }
  /// An entry of the point index, or empty for a deleted key.
  std::string_view latest() const {
    return shortSize_ == kLong ? rare_->latest : std::string_view(short_.data(), shortSize_);
  }

  void eraseLatest() {
    hasLatest_ = true;
    shortSize_ = 0;
  }

  void setLatest(const LatestEntry& entry) {
    hasLatest_ = true;
    const std::size_t size = entry.size();
    if (size <= short_.size()) {
      shortSize_ = static_cast<std::uint8_t>(size);
      entry.put(short_.data());
    } else {
      shortSize_ = kLong;
      rare_.edit().latest.resize(size);
      entry.put(rare_.edit().latest.data());
    }
  }

  std::size_t memoryBytes() const {
    std::size_t bytes = sizeof(KeyTail) + first_.allocatedBytes();
    if (!rare_) return bytes;
    for (const HistoryTail& history : rare_->histories)
      bytes += sizeof(HistoryTail) + history.allocatedBytes();
    return bytes + sizeof(Rare) + rare_->latest.capacity() + rare_->retractedBytes;
  }

 private:
  static constexpr std::uint8_t kLong = 0xff;

  struct Rare {
    std::string latest;
    std::vector<HistoryTail> histories;               ///< those of the range indexes from slot 1 on
    std::vector<std::vector<RemovedSpan>> retracted;  ///< by slot, or empty
    std::size_t retractedBytes = 0;
  };

  bool hasLatest_ = false;
  std::uint8_t shortSize_ = 0;
  std::array<char, 45> short_{};
  Cow<Rare> rare_;
  HistoryTail first_;
};

inline constexpr std::size_t KeyTail::kWrittenBytes =
    sizeof(KeyTail) - CellRows::kInlineCells * kWordBytes;

}  // namespace rangeline::detail
