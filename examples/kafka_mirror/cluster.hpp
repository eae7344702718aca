#pragma once

#include <absl/time/time.h>
#include <librdkafka/rdkafkacpp.h>

#include <cstdint>
#include <optional>
#include <string>

// What the service asks the brokers about its topic.

namespace kafka_mirror {

/// The offsets of one partition, from `first` up to `end`.
struct Extent {
  std::int64_t first = 0;
  std::int64_t end = 0;
  absl::Time askedAt;  ///< every record that was written before then lies below `end`
};

/// How long a compacted topic keeps a tombstone. A topic that is not compacted has none.
using TombstoneLife = std::optional<absl::Duration>;

/// The questions to the brokers. Those that return no optional try for half a minute, and then
/// fail.
class Cluster {
 public:
  /// `client` must outlive it.
  Cluster(RdKafka::KafkaConsumer& client, std::string topic);

  std::int32_t countPartitions() const;
  TombstoneLife tombstoneLife() const;
  Extent extentOf(std::int32_t partition) const;
  std::optional<Extent> tryExtentOf(std::int32_t partition) const;

 private:
  RdKafka::ErrorCode askExtent(std::int32_t partition, Extent& extent) const;

  RdKafka::KafkaConsumer* client_;
  std::string topic_;
};

}  // namespace kafka_mirror
