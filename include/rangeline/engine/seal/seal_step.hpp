#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/journal/journal.hpp"
#include "rangeline/engine/tail/tail.hpp"

namespace rangeline::detail {

/// One step of sealing: what one tail has of some keys.
struct SealStep {
  static constexpr std::size_t kMostKeys = 4096;
  static constexpr std::size_t kMostBytes = std::size_t{2} << 20;

  /// A step that seals rows which are in no tail, or that is yet to `take` any.
  explicit SealStep(Tail sealed) : rows(std::move(sealed)) {}

  Tail rows;
  std::string spans;  ///< as `JournalEntry::sealed`
  std::size_t spanCount = 0;
  /// How much it may write before it is given up for a step of fewer keys.
  std::size_t mostWrittenBytes = std::numeric_limits<std::size_t>::max();

  bool isInTurn = false;   ///< whether the seal pass chose it
  bool isErasure = false;  ///< whether it removes rows that queries see, and so counts as a write
  bool emptiesTails = false;
  std::optional<JournalPoint> endsPass;  ///< where the seal pass began, if this step ends it

  bool isFull() const { return spanCount >= kMostKeys || rows.memoryBytes() >= kMostBytes; }

  /// Moves the keys from `first` to `last`, which follow those that it has, out of a copy of the
  /// tail.
  void take(Tail& copy, std::string_view first, std::string_view last) {
    copy.takeKeys(first, last, &rows);
    appendSized(spans, first);
    appendSized(spans, last);
    ++spanCount;
  }

  /// The step that removes `removed`, whose keys ascend, from a range index with that tail.
  static SealStep removing(Tail tail, std::span<const RemovedSpan> removed) {
    SealStep step{Tail(tail.index())};
    for (const RemovedSpan& span : removed) {
      tail.remove(span);
      if (&span == &removed.back() || (&span)[1].key != span.key)
        step.take(tail, span.key, span.key);
    }
    return step;
  }
};

}  // namespace rangeline::detail
