#include "partition.hpp"

#include <cstddef>
#include <rangeline/store/leveldb_store.hpp>
#include <span>
#include <utility>

#include "errors.hpp"
#include "log.hpp"

namespace kafka_mirror {

Partition::Partition(Options options, Partitioner partitioner, std::int32_t number,
                     std::shared_ptr<MisplacedKeys> misplaced)
    : options_(std::move(options)),
      partitioner_(std::move(partitioner)),
      number_(number),
      misplaced_(std::move(misplaced)) {}

rl::ReplicaStatus Partition::status() const {
  State now = state();
  if (now.whyDown.empty()) return now.replica->status();
  return {.isAlive = false,
          .whyDown = std::move(now.whyDown),
          .position = now.replica ? now.replica->status().position : rl::Position()};
}

absl::StatusOr<rl::PartialResult> Partition::execute(const rl::PortionRequest& request) {
  const State now = state();
  if (!now.whyDown.empty()) return absl::UnavailableError(now.whyDown);
  return now.replica->execute(request);
}

std::optional<std::int64_t> Partition::offset() const {
  return status().position.offset(options_.topic, number_);
}

void Partition::open(const Extent& extent, TombstoneLife tombstoneLife) {
  const std::filesystem::path folder =
      options_.data / fmt::format("{}-{}", options_.topic, number_);
  constexpr std::size_t kMemoryBytes = std::size_t{32} << 20;
  store_ = rl::LevelDbStore::open(folder, {.blockCacheBytes = kMemoryBytes / 4}).value();
  mirror_ = Mirror::open(store_, options_.topic, timeIndexOf(options_),
                         rl::MirrorOptions{.memoryBytes = kMemoryBytes})
                .value();
  placement_.emplace(store_, *mirror_, options_, partitioner_, number_);
  if (placement_->hasMisplacedKeys()) widenLookups();
  continuity_.emplace(store_, *mirror_, options_, number_, folder.string(), extent, tombstoneLife);
  publish({rl::localReplica(*mirror_), "it is catching up"});
  log("partition {}: assigned, and resumes at offset {}", number_, offset().value_or(-1) + 1);
}

bool Partition::add(RawRecord raw) {
  const Continuity::Verdict verdict = continuity_->see(raw);
  if (verdict == Continuity::Verdict::kAudit) stopServing();
  if (verdict != Continuity::Verdict::kNew) return verdict == Continuity::Verdict::kPassed;

  const rl::Origin origin = raw.origin;
  try {
    batch_.push_back(parseRecord(std::move(raw), options_));
  } catch (const Failure& failure) {
    flush();
    ++counts_.consumed;
    skip(origin, failure.status());
    return true;
  }
  checkPlace(batch_.back().key);
  return true;
}

void Partition::flush() {
  if (batch_.empty()) return;
  const std::vector<Record> batch = std::exchange(batch_, {});
  counts_.consumed += batch.size();
  if (const absl::Status whole = mirror_->apply(batch); !absl::IsInvalidArgument(whole))
    return check(whole);
  // One record that the mirror refuses, such as for its size, must not take the others with it.
  for (const Record& record : batch) {
    const absl::Status applied = mirror_->apply(std::span(&record, 1));
    absl::IsInvalidArgument(applied) ? skip(*record.origin, applied) : check(applied);
  }
}

bool Partition::advanceToEnd(std::int64_t end) {
  if (continuity_->seeEnd(end) == Continuity::Verdict::kAudit) {
    stopServing();
    return false;
  }
  flush();
  if (offset().value_or(-1) < end - 1)
    check(mirror_->advanceTo({options_.topic, number_, end - 1}));
  return true;
}

void Partition::reach(const Extent& extent) {
  flush();
  continuity_->reach(extent);
  if (state().whyDown.empty()) return;
  publish({state().replica, ""});
  log("partition {}: caught up", number_);
}

void Partition::stopServing() {
  flush();
  publish({state().replica, "it is checking its mirror against the topic"});
}

void Partition::close() {
  if (!store_) return;
  publish({});
  batch_.clear();
  continuity_.reset();
  placement_.reset();
  mirror_.reset();
  std::exchange(store_, nullptr)->close();
  log("partition {}: given up", number_);
}

Partition::State Partition::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void Partition::publish(State state) {
  const std::lock_guard lock(mutex_);
  std::swap(state_, state);
}

void Partition::checkPlace(const std::string& key) {
  if (partitioner_.partitionOf(key).value_or(number_) == number_) return;
  ++counts_.misplaced;
  if (placement_->hasMisplacedKeys()) return;
  placement_->noteMisplacedKey();
  widenLookups();
}

void Partition::widenLookups() {
  misplaced_->areHere = true;
  log("partition {}: holds keys that {} sends elsewhere, so lookups now visit every partition; "
      "correct --partitioner",
      number_, options_.partitioner);
}

void Partition::skip(const rl::Origin& origin, const absl::Status& reason) {
  ++counts_.rejected;
  log("partition {}: rejected offset {}: {}", number_, origin.offset, messageOf(reason));
  check(mirror_->advanceTo(origin));
}

}  // namespace kafka_mirror
