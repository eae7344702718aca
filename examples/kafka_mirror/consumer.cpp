#include "consumer.hpp"

#include <cstddef>
#include <utility>

#include "consumer_config.hpp"
#include "errors.hpp"
#include "log.hpp"

namespace kafka_mirror {
namespace {

constexpr int kBrokerTimeoutMs = 10'000;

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
    : topic_(options.topic) {
  const std::unique_ptr<RdKafka::Conf> conf = consumerConfig(options);
  std::string error;
  if (conf->set("rebalance_cb", static_cast<RdKafka::RebalanceCb*>(this), error) ==
      RdKafka::Conf::CONF_OK) {
    client_.reset(RdKafka::KafkaConsumer::create(conf.get(), error));
  }
  if (!client_) reject("librdkafka: {}", error);

  const Partitioner partitioner = partitionerOf(options, countPartitions());
  for (std::int32_t number = 0; number < partitioner.count(); ++number)
    partitions_.push_back(std::make_shared<Partition>(options, partitioner, number, misplaced));
}

Consumer::~Consumer() { client_->close(); }

void Consumer::run(const std::atomic<bool>& isStopping) {
  if (const RdKafka::ErrorCode error = client_->subscribe({topic_}))
    fail("cannot subscribe to {}: {}", topic_, RdKafka::err2str(error));
  while (!isStopping) consumeBatch();
}

std::int32_t Consumer::countPartitions() const {
  std::string refusal;
  const std::unique_ptr<RdKafka::Topic> topic(
      RdKafka::Topic::create(client_.get(), topic_, nullptr, refusal));
  if (!topic) reject("librdkafka: {}", refusal);

  RdKafka::Metadata* answer = nullptr;
  RdKafka::ErrorCode error = client_->metadata(false, topic.get(), &answer, kBrokerTimeoutMs);
  const std::unique_ptr<RdKafka::Metadata> metadata(answer);
  if (error == RdKafka::ERR_NO_ERROR) error = metadata->topics()->at(0)->err();
  if (error != RdKafka::ERR_NO_ERROR)
    fail("cannot find the partitions of {}: {}", topic_, RdKafka::err2str(error));
  return static_cast<std::int32_t>(metadata->topics()->at(0)->partitions()->size());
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
    if (message->err() == RdKafka::ERR__TIMED_OUT) break;
    take(*message);
    bytes += message->key_len() + message->len();
  }
  for (const std::shared_ptr<Partition>& partition : partitions_) partition->flush();
}

void Consumer::take(const RdKafka::Message& message) {
  switch (message.err()) {
    case RdKafka::ERR_NO_ERROR:
      partitionAt(message.partition()).add(rawRecordOf(message));
      break;
    case RdKafka::ERR__PARTITION_EOF:
      // A transaction's marker and its aborted records take offsets, but yield no message.
      partitionAt(message.partition()).advanceToEnd(message.offset());
      break;
    case RdKafka::ERR__AUTO_OFFSET_RESET:
      // To go on would leave a hole in the mirror, or skip a new topic's first records as seen.
      fail("partition {}: {}; remove {} to rebuild it from what the topic holds",
           message.partition(), whyCannotResume(message),
           shown(partitionAt(message.partition()).folder().string()));
    case RdKafka::ERR__FATAL:
      fail("librdkafka: {}", message.errstr());
    default:
      log("librdkafka: {}", message.errstr());
      return;
  }
  if (endsCatchUp(message)) partitionAt(message.partition()).startServing();
}

std::string Consumer::whyCannotResume(const RdKafka::Message& refusal) {
  Partition& partition = partitionAt(refusal.partition());
  partition.flush();
  const std::int64_t next = partition.offset().value_or(-1) + 1;
  std::int64_t first = 0;
  std::int64_t end = 0;
  const bool isKnown = client_->query_watermark_offsets(topic_, refusal.partition(), &first, &end,
                                                        kBrokerTimeoutMs) == RdKafka::ERR_NO_ERROR;
  if (isKnown && next < first) {
    return fmt::format("retention deleted offsets {} to {} before the mirror had read them", next,
                       first - 1);
  }
  if (isKnown && next > end) {
    return fmt::format(
        "the mirror resumes at offset {}, past the end at {}, so the topic is new or was truncated",
        next, end);
  }
  return fmt::format("the broker refuses offset {} ({})", next, refusal.errstr());
}

/// A busy partition may never report its end, so the end that it had when assigned will do.
bool Consumer::endsCatchUp(const RdKafka::Message& message) {
  const auto behind = ends_.find(message.partition());
  if (behind == ends_.end()) return false;
  std::optional<std::int64_t>& end = behind->second;
  if (!end) {
    // These came with the message, so this does not ask a broker.
    std::int64_t low = -1;
    std::int64_t high = -1;
    client_->get_watermark_offsets(topic_, message.partition(), &low, &high);
    if (high > message.offset()) end = high;
  }
  if (message.err() != RdKafka::ERR__PARTITION_EOF && (!end || message.offset() + 1 < *end))
    return false;
  ends_.erase(behind);
  return true;
}

void Consumer::rebalance_cb(RdKafka::KafkaConsumer* client, RdKafka::ErrorCode event,
                            Assignment& changed) {
  const bool isGain = event == RdKafka::ERR__ASSIGN_PARTITIONS;
  for (RdKafka::TopicPartition* each : changed) {
    try {
      ends_.erase(each->partition());
      isGain ? open(*each) : partitionAt(each->partition()).close();
    } catch (const Failure& failure) {
      rebalanced_.Update(failure.status());
    }
  }
  if (const RdKafka::ErrorCode error = acknowledge(*client, isGain, changed))
    rebalanced_.Update(absl::UnavailableError("cannot rebalance: " + RdKafka::err2str(error)));
}

void Consumer::open(RdKafka::TopicPartition& assigned) {
  Partition& partition = partitionAt(assigned.partition());
  partition.open();
  const std::optional<std::int64_t> last = partition.offset();
  assigned.set_offset(last ? *last + 1 : RdKafka::Topic::OFFSET_BEGINNING);
  ends_[assigned.partition()] = std::nullopt;
}

}  // namespace kafka_mirror
