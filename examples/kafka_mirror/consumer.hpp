#pragma once

#include <absl/status/status.h>
#include <absl/time/time.h>
#include <librdkafka/rdkafkacpp.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster.hpp"
#include "options.hpp"
#include "partition.hpp"

namespace kafka_mirror {

/// Feeds the partitions that the consumer group assigns to this instance. Each resumes from its
/// mirror's position, which commits with the rows, and not from the offsets that it commits to
/// Kafka.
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

  /// What the consumer knows of a partition that is assigned to it.
  struct Assigned {
    /// What it is catching up with. A busy partition may never report its end.
    std::optional<Extent> goal;
    bool hasCommitted = false;  ///< whether the group has had an offset for it
  };

  Partition& partitionAt(std::int32_t number) const;
  void consumeBatch();
  void wakeFetchers() const;
  void take(const RdKafka::Message& message);
  void checkGoal(std::int32_t number);
  void checkpoint();
  void open(std::int32_t number, TombstoneLife tombstoneLife);
  void reopen(std::int32_t number);
  void seek(std::int32_t number);
  void rebalance_cb(RdKafka::KafkaConsumer* client, RdKafka::ErrorCode event,
                    Assignment& changed) override;

  std::string topic_;
  Partitions partitions_;
  std::map<std::int32_t, Assigned> assigned_;
  absl::Time lastCheckpoint_;
  absl::Status rebalanced_;  ///< an exception cannot pass through librdkafka
  std::unique_ptr<RdKafka::KafkaConsumer> client_;
  Cluster cluster_;
};

}  // namespace kafka_mirror
