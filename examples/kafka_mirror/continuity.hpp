#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "cluster.hpp"
#include "options.hpp"
#include "record.hpp"
#include "table.hpp"

namespace kafka_mirror {

/// What a partition's folder remembers of the topic.
struct Landmark {
  std::int64_t offset = -1;  ///< of a record that the mirror has passed
  std::uint64_t digest = 0;  ///< of that record
  /// The mirror has seen every tombstone that was written before this.
  absl::Time freshAt = absl::InfinitePast();
};
RANGELINE_FIELDS(Landmark, offset, digest, freshAt);

/// Makes sure that a partition goes on from what its mirror holds. An offset cannot show that: the
/// topic may have been made anew, or have dropped a tombstone that the mirror never saw.
///
/// So reading resumes at the landmark's record, which must be as it was. If that record is gone, or
/// a tombstone may be, there is an *audit*: the partition is read again from its start. The records
/// that the mirror has passed must be in its history, and a key that a compacted topic no longer
/// has is erased. A topic that is not the mirror's is a failure.
class Continuity {
 public:
  enum class Verdict : std::uint8_t {
    kNew,
    kPassed,  ///< the mirror has it already
    kAudit,   ///< read again from `nextOffset()`
  };

  /// `folder` is for errors. `options` must outlive it.
  Continuity(std::shared_ptr<rl::Store> store, Mirror mirror, const Options& options,
             std::int32_t partition, std::string folder, const Extent& extent,
             TombstoneLife tombstoneLife);

  /// The offset to read next.
  std::int64_t nextOffset() const { return next_; }
  bool isAuditing() const { return seenKeys_.has_value(); }

  Verdict see(const RawRecord& raw);
  /// The partition has no more records below `end`.
  Verdict seeEnd(std::int64_t end);

  /// The mirror holds every record of `extent`. This ends an audit.
  void reach(const Extent& extent);
  /// Whether it is time to `reach` another extent.
  bool isGrowingStale() const;

  /// Stores the landmark. Every record that was seen must be in the mirror.
  void save();

 private:
  using SeenKeys = rl::Mirror<std::string, bool>;

  bool needsAuditAt(std::int64_t offset) const;
  bool mayHaveMissedTombstone() const;
  Verdict beginAudit();
  void checkEvidence() const;
  void audit(const RawRecord& raw);
  void eraseUnseenKeys();
  [[noreturn]] void refuse(const std::string& cause) const;

  std::shared_ptr<rl::Store> store_;
  Mirror mirror_;
  const Options* options_;
  std::int32_t partition_;
  std::string folder_;
  TombstoneLife tombstoneLife_;
  rl::Mirror<std::int32_t, Landmark> stored_;
  Landmark landmark_;
  bool isSaved_ = true;
  std::int64_t passed_;  ///< the mirror has every record below it
  std::int64_t next_;
  bool seeksLandmark_ = false;
  /// Whether it began with the partition's first record, and has not reached the end since.
  bool isFirstPass_ = false;
  std::optional<SeenKeys> seenKeys_;
  std::int64_t evidence_ =
      0;  ///< the audited records that the mirror has, less those that it lacks
};

}  // namespace kafka_mirror
