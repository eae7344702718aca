#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/boundary/resume_point.hpp"
#include "rangeline/engine/boundary/wakeup.hpp"
#include "rangeline/engine/format/journal_entry.hpp"
#include "rangeline/scan/scan.hpp"

namespace rangeline::detail {

/// Adds one record to the bytes of a segment.
inline void appendToSegment(std::string& out, std::uint64_t sequence, std::uint64_t layout,
                            const JournalRecord& record) {
  appendVarint(out, sequence);
  appendVarint(out, layout);
  record.appendTo(out);
}

/// The records of one commit that a reader wants. Readers of all keys share them.
struct Segment {
  std::shared_ptr<const std::string> records;
  std::uint64_t commitOrder = 0;  ///< orders the commits of all mirrors in this process
};

/// One reader's bounded queue. Once it is full it takes nothing, and says from where, until the
/// reader has emptied it.
struct SubscriberQueue {
  Scan wanted;  ///< only its keys count
  bool needsPrevious = false;
  std::size_t limitBytes = 0;  ///< an empty queue takes one commit of any size, unless this is 0
  std::shared_ptr<Wakeup> wakeup;

  // The feed's mutex guards these.
  std::list<Segment> segments;
  std::size_t queuedBytes = 0;
  std::optional<FeedPoint> droppedFrom;
  bool isClosed = false;

  std::string pending;  ///< the segment that the writer is making; only the writer uses it

  void push(Segment segment, const CommitPoint& before) {
    if (isClosed || droppedFrom) return;
    if (limitBytes == 0 || (!segments.empty() && queuedBytes + bytesOf(segment) > limitBytes)) {
      droppedFrom = FeedPoint::after(before);
      return;
    }
    queuedBytes += bytesOf(segment);
    segments.push_back(std::move(segment));
  }

  Segment pop() {
    Segment segment = std::move(segments.front());
    segments.pop_front();
    queuedBytes -= bytesOf(segment);
    return segment;
  }

 private:
  static std::size_t bytesOf(const Segment& segment) {
    constexpr std::size_t kOverheadBytes = 128;
    return kOverheadBytes + segment.records->size();
  }
};

}  // namespace rangeline::detail
