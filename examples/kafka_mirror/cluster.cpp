#include "cluster.hpp"

#include <absl/functional/function_ref.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/time/clock.h>
#include <librdkafka/rdkafka.h>

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "errors.hpp"

namespace kafka_mirror {
namespace {

constexpr int kAnswerMs = 5000;

/// Asks until there is an answer, since a broker that restarts refuses for a while.
void askPatiently(std::string_view what, const std::string& topic,
                  absl::FunctionRef<RdKafka::ErrorCode()> ask) {
  const absl::Time deadline = absl::Now() + absl::Seconds(30);
  while (const RdKafka::ErrorCode error = ask()) {
    if (absl::Now() > deadline || error == RdKafka::ERR_TOPIC_AUTHORIZATION_FAILED)
      fail("cannot find the {} of {}: {}", what, topic, RdKafka::err2str(error));
    absl::SleepFor(absl::Milliseconds(200));
  }
}

template <class T>
std::unique_ptr<T, void (*)(T*)> owned(T* object, void (*destroy)(T*)) {
  return {object, destroy};
}

/// librdkafka's C++ interface has no DescribeConfigs.
rd_kafka_resp_err_t describeTopic(rd_kafka_t* client, const std::string& topic,
                                  std::map<std::string, std::string>& settings) {
  const auto asked = owned(rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()),
                           rd_kafka_ConfigResource_destroy);
  const auto queue = owned(rd_kafka_queue_new(client), rd_kafka_queue_destroy);
  rd_kafka_ConfigResource_t* only = asked.get();
  rd_kafka_DescribeConfigs(client, &only, 1, nullptr, queue.get());
  const auto event = owned(rd_kafka_queue_poll(queue.get(), kAnswerMs), rd_kafka_event_destroy);
  if (!event) return RD_KAFKA_RESP_ERR__TIMED_OUT;
  if (const rd_kafka_resp_err_t error = rd_kafka_event_error(event.get())) return error;
  std::size_t count = 0;
  const rd_kafka_ConfigResource_t* answer = *rd_kafka_DescribeConfigs_result_resources(
      rd_kafka_event_DescribeConfigs_result(event.get()), &count);
  const rd_kafka_ConfigEntry_t** entries = rd_kafka_ConfigResource_configs(answer, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    if (const char* value = rd_kafka_ConfigEntry_value(entry))
      settings[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  return rd_kafka_ConfigResource_error(answer);
}

}  // namespace

Cluster::Cluster(RdKafka::KafkaConsumer& client, std::string topic)
    : client_(&client), topic_(std::move(topic)) {}

std::int32_t Cluster::countPartitions() const {
  std::string refusal;
  const std::unique_ptr<RdKafka::Topic> topic(
      RdKafka::Topic::create(client_, topic_, nullptr, refusal));
  if (!topic) reject("librdkafka: {}", refusal);
  std::unique_ptr<RdKafka::Metadata> metadata;
  askPatiently("partitions", topic_, [&] {
    RdKafka::Metadata* answer = nullptr;
    const RdKafka::ErrorCode error = client_->metadata(false, topic.get(), &answer, kAnswerMs);
    metadata.reset(answer);
    return error;
  });
  const RdKafka::TopicMetadata& found = *metadata->topics()->at(0);
  if (found.err() != RdKafka::ERR_NO_ERROR)
    fail("cannot find the partitions of {}: {}", topic_, RdKafka::err2str(found.err()));
  return static_cast<std::int32_t>(found.partitions()->size());
}

TombstoneLife Cluster::tombstoneLife() const {
  std::map<std::string, std::string> settings;
  askPatiently("configuration", topic_, [&] {
    return static_cast<RdKafka::ErrorCode>(describeTopic(client_->c_ptr(), topic_, settings));
  });
  if (!absl::StrContains(settings["cleanup.policy"], "compact")) return std::nullopt;
  std::int64_t milliseconds = 0;
  return absl::Milliseconds(
      absl::SimpleAtoi(settings["delete.retention.ms"], &milliseconds) ? milliseconds : 0);
}

Extent Cluster::extentOf(std::int32_t partition) const {
  Extent extent;
  askPatiently("offsets", topic_, [&] { return askExtent(partition, extent); });
  return extent;
}

std::optional<Extent> Cluster::tryExtentOf(std::int32_t partition) const {
  Extent extent;
  return askExtent(partition, extent) == RdKafka::ERR_NO_ERROR ? std::optional(extent)
                                                               : std::nullopt;
}

RdKafka::ErrorCode Cluster::askExtent(std::int32_t partition, Extent& extent) const {
  extent.askedAt = absl::Now();
  return client_->query_watermark_offsets(topic_, partition, &extent.first, &extent.end, kAnswerMs);
}

}  // namespace kafka_mirror
