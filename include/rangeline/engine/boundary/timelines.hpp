#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"

namespace rangeline::detail {

/// Says whether a sequence number in a token means the same record here as where it was given.
///
/// The schema's instance cannot say so: a copy of the store shares it, and a store that has lost
/// writes keeps it. So each opening that writes starts a timeline with a random id, as a restored
/// PostgreSQL server does. Two mirrors that both have a timeline agree on every record up to the
/// earlier of its two ends.
///
/// `noteRecords` needs the write lock. After `open`, any thread may call the other members.
class Timelines {
 public:
  enum class Match : std::uint8_t {
    kDifferent,
    kSame,
    kPresumed,  ///< only the instance is the same, which is all that release 1.0.0 records
  };

  /// Reads the stored list, if there is one, and starts timeline `id` after `lastSequence`.
  [[gnu::cold]] absl::Status open(const std::optional<std::string>& bytes, std::uint64_t instance,
                                  std::uint64_t lastSequence, std::uint64_t id) {
    instance_ = instance;
    if (bytes) {
      ByteReader in(*bytes);
      hasRecordWithoutOrigin_ = in.byte() != 0;
      while (!in.rest().empty()) timelines_.push_back({in.littleEndian(), in.varint()});
      if (!in.ok()) return damaged("the list of timelines");
    }
    if (timelines_.empty()) timelines_.push_back({firstId(), 0});
    if (timelines_.size() >= kMostTimelines)
      timelines_.erase(timelines_.begin(), timelines_.end() - (kMostTimelines - 1));
    timelines_.push_back({id, lastSequence});
    return absl::OkStatus();
  }

  /// The id of this opening's timeline.
  std::uint64_t current() const { return timelines_.back().id; }

  /// The id to give with `sequence`: of the earliest timeline that reaches it, since the most
  /// copies have that one.
  std::uint64_t idFor(std::uint64_t sequence) const {
    std::size_t index = timelines_.size() - 1;
    while (index > 0 && timelines_[index].after >= sequence) --index;
    return timelines_[index].id;
  }

  /// How the records up to `sequence` in timeline `id` compare with this mirror's.
  Match match(std::uint64_t id, std::uint64_t sequence) const {
    if (id == current()) return Match::kSame;
    if (id == instance_) return Match::kPresumed;
    const auto found = std::ranges::find(timelines_, id, &Timeline::id);
    if (found == timelines_.end() || sequence > (found + 1)->after) return Match::kDifferent;
    return id == firstId() ? Match::kPresumed : Match::kSame;
  }

  /// Whether the mirror has taken a record with no origin, which its replicas may have taken at
  /// another place or not at all.
  bool hasRecordWithoutOrigin() const { return hasRecordWithoutOrigin_; }

  /// The list to store with a batch of records, or nothing if the stored one describes them.
  std::optional<std::string> noteRecords(bool someLackOrigin) {
    if (isStored_ && (!someLackOrigin || hasRecordWithoutOrigin_)) return std::nullopt;
    isStored_ = true;
    if (someLackOrigin) hasRecordWithoutOrigin_ = true;
    std::string bytes;
    appendByte(bytes, hasRecordWithoutOrigin_ ? 1 : 0);
    for (const Timeline& timeline : timelines_) {
      appendLittleEndian(bytes, timeline.id);
      appendVarint(bytes, timeline.after);
    }
    return bytes;
  }

 private:
  static constexpr std::size_t kMostTimelines = 1024;

  struct Timeline {
    std::uint64_t id = 0;
    std::uint64_t after = 0;  ///< the last sequence number of the timeline before
  };

  /// The id of the records that precede the first stored list.
  std::uint64_t firstId() const { return ~instance_; }

  std::uint64_t instance_ = 0;
  std::vector<Timeline> timelines_;  ///< oldest first; the last is this opening's
  std::atomic<bool> hasRecordWithoutOrigin_ = false;
  bool isStored_ = false;
};

}  // namespace rangeline::detail
