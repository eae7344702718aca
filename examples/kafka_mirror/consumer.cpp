#include "consumer.hpp"

#include <cstddef>
#include <utility>

#include "consumer_config.hpp"
#include "errors.hpp"
#include "log.hpp"

namespace kafka_mirror {
namespace {

constexpr int kBrokerTimeoutMs = 5000;

std::unique_ptr<RdKafka::KafkaConsumer> connect(const Options& options,
                                                RdKafka::RebalanceCb& onRebalance) {
  const std::unique_ptr<RdKafka::Conf> conf = consumerConfig(options);
  std::string error;
  std::unique_ptr<RdKafka::KafkaConsumer> client;
  if (conf->set("rebalance_cb", &onRebalance, error) == RdKafka::Conf::CONF_OK)
    client.reset(RdKafka::KafkaConsumer::create(conf.get(), error));
  if (!client) reject("librdkafka: {}", error);
  return client;
}

RawRecord rawRecordOf(const RdKafka::Message& message) {
  const auto bytesAt = [](const void* start, std::size_t size) -> std::optional<std::string> {
    if (start == nullptr) return std::nullopt;
    return std::string(static_cast<const char*>(start), size);
  };
  RawRecord raw{{message.topic_name(), message.partition(), message.offset()},
                bytesAt(message.key_pointer(), message.key_len()),
                bytesAt(message.payload(), message.len())};
  if (const std::int64_t milliseconds = message.timestamp().timestamp; milliseconds != -1)
    raw.timestamp = absl::FromUnixMillis(milliseconds);
  return raw;
}

/// Tells librdkafka that a rebalance is done, in the way that the group's protocol wants.
RdKafka::ErrorCode acknowledge(RdKafka::KafkaConsumer& client, bool isGain,
                               const std::vector<RdKafka::TopicPartition*>& changed) {
  if (client.rebalance_protocol() != "COOPERATIVE")
    return isGain ? client.assign(changed) : client.unassign();
  const std::unique_ptr<RdKafka::Error> error(isGain ? client.incremental_assign(changed)
                                                     : client.incremental_unassign(changed));
  return error ? error->code() : RdKafka::ERR_NO_ERROR;
}

}  // namespace

Consumer::Consumer(const Options& options, const std::shared_ptr<MisplacedKeys>& misplaced)
    : topic_(options.topic), client_(connect(options, *this)), cluster_(*client_, topic_) {
  const Partitioner partitioner = partitionerOf(options, cluster_.countPartitions());
  for (std::int32_t number = 0; number < partitioner.count(); ++number)
    partitions_.push_back(std::make_shared<Partition>(options, partitioner, number, misplaced));
}

Consumer::~Consumer() { client_->close(); }

void Consumer::run(const std::atomic<bool>& isStopping) {
  if (const RdKafka::ErrorCode error = client_->subscribe({topic_}))
    fail("cannot subscribe to {}: {}", topic_, RdKafka::err2str(error));
  while (!isStopping) consumeBatch();
  checkpoint();
}

Partition& Consumer::partitionAt(std::int32_t number) const {
  if (std::cmp_greater_equal(number, partitions_.size()))
    fail("the topic has grown past {} partitions; restart every instance", partitions_.size());
  return *partitions_[number];
}

/// Waits for one record, and writes it with those that have already come.
void Consumer::consumeBatch() {
  constexpr int kWaitMs = 100;
  constexpr std::size_t kMostRecords = 1000;
  constexpr std::size_t kMostBytes = std::size_t{4} << 20;
  for (std::size_t count = 0, bytes = 0; count < kMostRecords && bytes < kMostBytes; ++count) {
    const std::unique_ptr<RdKafka::Message> message(client_->consume(count == 0 ? kWaitMs : 0));
    check(rebalanced_);
    if (message->err() == RdKafka::ERR__TIMED_OUT) {
      if (count == 0) wakeFetchers();
      break;
    }
    take(*message);
    bytes += message->key_len() + message->len();
  }
  if (absl::Now() - lastCheckpoint_ > absl::Seconds(1)) checkpoint();
  for (const auto& [number, assigned] : assigned_) partitionAt(number).flush();
}

/// Once its queue has been full, librdkafka 2.0 fetches nothing for a second. Any request wakes it.
void Consumer::wakeFetchers() const {
  for (const auto& [number, assigned] : assigned_) {
    if (assigned.goal && !cluster_.tryExtentOf(number)) return;
  }
}

void Consumer::take(const RdKafka::Message& message) {
  const std::int32_t number = message.partition();
  const RdKafka::ErrorCode error = message.err();
  if (error == RdKafka::ERR__FATAL) fail("librdkafka: {}", message.errstr());
  if (error != RdKafka::ERR_NO_ERROR && error != RdKafka::ERR__PARTITION_EOF)
    log("librdkafka: {}", message.errstr());
  if (!assigned_.contains(number)) return;
  if (error == RdKafka::ERR__AUTO_OFFSET_RESET) {
    reopen(number);  // It names the cause, if the folder is of no more use.
    fail("partition {}: the broker has dropped the offset that was being read; start again",
         number);
  }
  Partition& partition = partitionAt(number);
  // A transaction's marker and its aborted records take offsets, but yield no message.
  if ((error == RdKafka::ERR__PARTITION_EOF && !partition.advanceToEnd(message.offset())) ||
      (error == RdKafka::ERR_NO_ERROR && !partition.add(rawRecordOf(message)))) {
    assigned_[number].goal = cluster_.extentOf(number);
    return seek(number);
  }
  checkGoal(number);
}

void Consumer::checkGoal(std::int32_t number) {
  std::optional<Extent>& goal = assigned_[number].goal;
  Partition& partition = partitionAt(number);
  if (!goal || partition.continuity().nextOffset() < goal->end) return;
  // A key that an audit has not met may have been compacted in favour of a record past the goal.
  if (partition.continuity().isAuditing() && absl::Now() - goal->askedAt > absl::Seconds(1)) {
    goal = cluster_.extentOf(number);
    if (partition.continuity().nextOffset() < goal->end) return;
  }
  partition.reach(*goal);
  goal.reset();
}

/// Commits the mirrors' positions, so that Kafka's tools show the group's lag. Deleting a topic
/// deletes those offsets, and that is how a running instance finds out.
void Consumer::checkpoint() {
  Assignment offsets;
  const absl::Cleanup destroy = [&] { RdKafka::TopicPartition::destroy(offsets); };
  for (const auto& [number, assigned] : assigned_)
    offsets.push_back(RdKafka::TopicPartition::create(topic_, number));
  const bool isKnown =
      !offsets.empty() && client_->committed(offsets, kBrokerTimeoutMs) == RdKafka::ERR_NO_ERROR;
  Assignment moved;
  for (RdKafka::TopicPartition* each : offsets) {
    if (!isKnown || each->err() != RdKafka::ERR_NO_ERROR) continue;
    const std::int32_t number = each->partition();
    Partition& partition = partitionAt(number);
    Assigned& assigned = assigned_[number];
    if (std::exchange(assigned.hasCommitted, each->offset() >= 0) && !assigned.hasCommitted) {
      reopen(number);
      seek(number);
      continue;
    }
    partition.flush();
    partition.continuity().save();
    if (!assigned.goal && partition.continuity().isGrowingStale())
      assigned.goal = cluster_.tryExtentOf(number);
    checkGoal(number);
    if (const std::int64_t next = partition.offset().value_or(-1) + 1; next != each->offset()) {
      each->set_offset(next);
      moved.push_back(each);
    }
  }
  // The next checkpoint repeats a commit that fails.
  if (!moved.empty() && client_->commitSync(moved) == RdKafka::ERR_NO_ERROR) {
    for (const RdKafka::TopicPartition* each : moved)
      assigned_[each->partition()].hasCommitted |= each->err() == RdKafka::ERR_NO_ERROR;
  }
  lastCheckpoint_ = absl::Now();
}

void Consumer::open(std::int32_t number, TombstoneLife tombstoneLife) {
  const Extent extent = cluster_.extentOf(number);
  partitionAt(number).open(extent, tombstoneLife);
  assigned_[number] = {extent};
  lastCheckpoint_ = absl::InfinitePast();
}

/// Drops what was read of the partition since its last write, and checks the mirror against it.
void Consumer::reopen(std::int32_t number) {
  assigned_.erase(number);

  partitionAt(number).close();
  open(number, cluster_.tombstoneLife());
}

void Consumer::seek(std::int32_t number) {
  const std::unique_ptr<RdKafka::TopicPartition> place(RdKafka::TopicPartition::create(
      topic_, number, partitionAt(number).continuity().nextOffset()));
  if (const RdKafka::ErrorCode error = client_->seek(*place, kBrokerTimeoutMs))
    fail("partition {}: cannot seek: {}", number, RdKafka::err2str(error));
}

void Consumer::rebalance_cb(RdKafka::KafkaConsumer* client, RdKafka::ErrorCode event,
                            Assignment& changed) {
  const bool isGain = event == RdKafka::ERR__ASSIGN_PARTITIONS;
  try {
    const TombstoneLife life = isGain && !changed.empty() ? cluster_.tombstoneLife() : std::nullopt;
    for (RdKafka::TopicPartition* each : changed) {
      Partition& partition = partitionAt(each->partition());
      assigned_.erase(each->partition());
      isGain ? open(each->partition(), life) : partition.close();
      if (isGain) each->set_offset(partition.continuity().nextOffset());
    }
  } catch (const Failure& failure) {
    rebalanced_.Update(failure.status());
  }
  if (const RdKafka::ErrorCode error = acknowledge(*client, isGain, changed))
    rebalanced_.Update(absl::UnavailableError("cannot rebalance: " + RdKafka::err2str(error)));
}

}  // namespace kafka_mirror
