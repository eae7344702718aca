#include "continuity.hpp"

#include <absl/time/clock.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "errors.hpp"
#include "log.hpp"

namespace kafka_mirror {
namespace {

// No topic's name holds a space, so neither can be the name of the topic's mirror.
constexpr const char* kLandmarkMirror = "topic landmark";
constexpr const char* kSeenKeysMirror = "seen keys";

/// FNV-1a, which is the same in every process.
std::uint64_t digestOf(const RawRecord& raw) {
  auto digest =
      static_cast<std::uint64_t>(absl::ToUnixMillis(raw.timestamp.value_or(absl::UnixEpoch())));
  for (const std::optional<std::string>* part : {&raw.key, &raw.value}) {
    for (const unsigned char byte : *part ? std::string_view(**part) : "")
      digest = (digest ^ byte) * 0x100000001b3;
  }
  return digest;
}

void dropSeenKeys(const std::shared_ptr<rl::Store>& store) {
  if (const absl::Status dropped = rl::dropMirror(store, kSeenKeysMirror);
      !absl::IsNotFound(dropped))
    check(dropped);
}

}  // namespace

Continuity::Continuity(std::shared_ptr<rl::Store> store, Mirror mirror, const Options& options,
                       std::int32_t partition, std::string folder, const Extent& extent,
                       TombstoneLife tombstoneLife)
    : store_(std::move(store)),
      mirror_(std::move(mirror)),
      options_(&options),
      partition_(partition),
      folder_(std::move(folder)),
      tombstoneLife_(tombstoneLife),
      stored_(decltype(stored_)::open(store_, kLandmarkMirror).value()),
      landmark_(stored_.get(partition).value().value_or(Landmark())),
      passed_(mirror_.position().offset(options.topic, partition).value_or(-1) + 1),
      next_(extent.first) {
  if (passed_ == 0) {
    isFirstPass_ = true;
    landmark_.freshAt = extent.askedAt;
  } else if (passed_ < extent.first) {
    refuse(fmt::format("retention deleted offsets {} to {} before the mirror had read them",
                       passed_, extent.first - 1));
  } else if (passed_ > extent.end) {
    refuse(fmt::format(
        "the mirror resumes at offset {}, past the end at {}, so the topic is new or was truncated",
        passed_, extent.end));
  } else if (landmark_.offset < extent.first) {
    beginAudit();
  } else {
    seeksLandmark_ = true;
    next_ = landmark_.offset;
  }
}

Continuity::Verdict Continuity::see(const RawRecord& raw) {
  const std::int64_t offset = raw.origin.offset;
  if (needsAuditAt(offset)) return beginAudit();
  if (offset >= passed_) checkEvidence();
  const std::uint64_t digest = digestOf(raw);
  if (std::exchange(seeksLandmark_, false) && digest != landmark_.digest)
    refuse(fmt::format("offset {} is not the record that the mirror read, so the topic is new",
                       offset));
  if (isAuditing()) audit(raw);
  landmark_.offset = offset;
  landmark_.digest = digest;
  isSaved_ = false;
  next_ = offset + 1;
  const bool isNew = offset >= passed_;
  passed_ = std::max(passed_, next_);
  return isNew ? Verdict::kNew : Verdict::kPassed;
}

Continuity::Verdict Continuity::seeEnd(std::int64_t end) {
  if (needsAuditAt(end)) return beginAudit();
  next_ = end;
  passed_ = std::max(passed_, end);
  return Verdict::kNew;
}

void Continuity::reach(const Extent& extent) {
  if (isAuditing()) {
    checkEvidence();
    if (mayHaveMissedTombstone()) eraseUnseenKeys();
    seenKeys_.reset();
    dropSeenKeys(store_);
  }
  isFirstPass_ = false;
  landmark_.freshAt = extent.askedAt;
  isSaved_ = false;
}

bool Continuity::isGrowingStale() const {
  return tombstoneLife_ &&
         absl::Now() - landmark_.freshAt > std::min(*tombstoneLife_ / 4, absl::Minutes(1));
}

void Continuity::save() {
  if (!isAuditing() && !std::exchange(isSaved_, true)) check(stored_.put(partition_, landmark_));
}

/// Whether the offsets that were skipped to get there may have held the landmark or a tombstone.
/// Kafka itself needs a first pass to end within a tombstone's life.
bool Continuity::needsAuditAt(std::int64_t offset) const {
  if (offset <= next_) return false;
  if (seeksLandmark_ && !tombstoneLife_)
    refuse(fmt::format("the record that the mirror read at offset {} is gone, so the topic is new",
                       next_));
  return seeksLandmark_ || (!isFirstPass_ && offset > passed_ && mayHaveMissedTombstone());
}

bool Continuity::mayHaveMissedTombstone() const {
  return tombstoneLife_ && absl::Now() - landmark_.freshAt > *tombstoneLife_;
}

/// With no landmark, a restart begins the audit again.
Continuity::Verdict Continuity::beginAudit() {
  log("partition {}: reads the topic again, to check the mirror against it", partition_);
  landmark_.offset = -1;
  check(stored_.put(partition_, landmark_));
  dropSeenKeys(store_);
  seenKeys_ = SeenKeys::open(store_, kSeenKeysMirror,
                             rl::MirrorOptions{.memoryBytes = std::size_t{16} << 20})
                  .value();
  seeksLandmark_ = false;
  isFirstPass_ = true;
  next_ = RdKafka::Topic::OFFSET_BEGINNING;
  return Verdict::kAudit;
}

void Continuity::audit(const RawRecord& raw) {
  Record record;
  try {
    record = parseRecord(raw, *options_);
  } catch (const Failure&) {
    return;
  }
  // The topic's mirror has refused a key that is too long, too.
  const absl::Status noted = seenKeys_->put(record.key, true);
  if (absl::IsInvalidArgument(noted)) return;
  check(noted);
  if (raw.origin.offset >= passed_ || !record.value) return;
  const Document& wanted = *record.value;
  const Query same = Query::withKey(record.key)
                         .over(timeIndexOf(*options_), wanted.time, wanted.time)
                         .where([&](const std::string& /*key*/, const Document& row) {
                           return row.json == wanted.json;
                         });
  evidence_ += mirror_.count(same).value() > 0 ? 1 : -1;
}

/// The mirror may have rejected a few of its own topic's records, under other options.
void Continuity::checkEvidence() const {
  if (evidence_ < 0)
    refuse("the mirror lacks most of the records that it has passed, so the topic is new");
}

void Continuity::eraseUnseenKeys() {
  std::uint64_t erased = 0;
  for (const auto& row : mirror_.query(Query::withNoBounds())) {
    if (seenKeys_->contains(row.key).value()) continue;
    check(mirror_.erase(row.key));
    ++erased;
  }
  log("partition {}: erased {} keys that the topic no longer has", partition_, erased);
}

void Continuity::refuse(const std::string& cause) const {
  fail("partition {}: {}; remove {} to rebuild it from what the topic holds", partition_, cause,
       shown(folder_));
}

}  // namespace kafka_mirror
