#pragma once

#include <absl/status/status.h>
#include <librdkafka/rdkafkacpp.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "options.hpp"
#include "partition.hpp"

namespace kafka_mirror {

/// Feeds the partitions that the consumer group assigns to this instance. Each resumes from its
/// mirror's position, which commits with the rows, so it keeps no offsets in Kafka.
class Consumer final : private RdKafka::RebalanceCb {
 public:
  /// Connects, and learns the topic's partitions.
  Consumer(const Options& options, const std::shared_ptr<MisplacedKeys>& misplaced);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  /// Leaves the group, so that the others take over without waiting for a timeout.
  ~Consumer() override;

  const Partitions& partitions() const { return partitions_; }

  /// Joins the group, and consumes until `isStopping` or a failure.
  void run(const std::atomic<bool>& isStopping);

 private:
  using Assignment = std::vector<RdKafka::TopicPartition*>;

  std::int32_t countPartitions() const;
  Partition& partitionAt(std::int32_t number) const;

  void consumeBatch();
  void take(const RdKafka::Message& message);
  std::string whyCannotResume(const RdKafka::Message& refusal);
  bool endsCatchUp(const RdKafka::Message& message);

  void rebalance_cb(RdKafka::KafkaConsumer* client, RdKafka::ErrorCode event,
                    Assignment& changed) override;
  void open(RdKafka::TopicPartition& assigned);

  std::string topic_;
  Partitions partitions_;
  /// Those that are catching up, and their ends as first seen since they were assigned.
  std::map<std::int32_t, std::optional<std::int64_t>> ends_;
  absl::Status rebalanced_;  ///< an exception cannot pass through librdkafka
  std::unique_ptr<RdKafka::KafkaConsumer> client_;
};

}  // namespace kafka_mirror
