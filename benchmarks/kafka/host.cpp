// Usage: kafka_host BROKERS first|again
// Mirrors the topic of compare.sh on rangeline. Rival.java is the same program on Kafka Streams.

#include <fmt/format.h>
#include <librdkafka/rdkafka.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <random>
#include <rangeline/rangeline.hpp>
#include <rangeline/store/leveldb_store.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace {

namespace rl = rangeline;

struct Price {
  std::int64_t time = 0;
  std::int64_t price = 0;
  std::int64_t size = 0;
};
RANGELINE_FIELDS(Price, time, price, size);

using Prices = rl::Mirror<std::int64_t, Price>;
using Query = rl::RangeQuery<std::int64_t, Price>;

constexpr std::int64_t kKeys = 1'000'000;
constexpr std::int64_t kRecords = 5'000'000;
constexpr const char* kTopic = "prices";

std::int64_t wordAt(const void* bytes, std::size_t n) {
  return static_cast<std::int64_t>(
      rl::detail::leadingWord({static_cast<const char*>(bytes) + 8 * n, 8}));
}

std::int64_t nextOffsetOf(const Prices& prices) {
  return prices.position().offset(kTopic, 0).value_or(-1) + 1;
}

/// Joins a group, as Kafka Streams does, and resumes from the mirror's position.
rd_kafka_t* subscribe(const char* brokers, Prices& prices) {
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  const std::vector<std::pair<const char*, const char*>> settings{
      {"bootstrap.servers", brokers},          {"group.id", "host"},
      {"group.instance.id", "only"},           {"enable.auto.commit", "false"},
      {"enable.auto.offset.store", "false"},   {"check.crcs", "true"},
      {"max.partition.fetch.bytes", "524288"}, {"queued.min.messages", "12000"}};
  for (const auto& [name, value] : settings) {
    if (rd_kafka_conf_set(conf, name, value, nullptr, 0) != RD_KAFKA_CONF_OK)
      throw std::invalid_argument(name);
  }
  rd_kafka_conf_set_opaque(conf, &prices);
  rd_kafka_conf_set_rebalance_cb(conf, [](rd_kafka_t* client, rd_kafka_resp_err_t event,
                                          rd_kafka_topic_partition_list_t* changed, void* mirror) {
    rd_kafka_topic_partition_list_set_offset(changed, kTopic, 0,
                                             nextOffsetOf(*static_cast<Prices*>(mirror)));
    rd_kafka_assign(client, event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS ? changed : nullptr);
  });
  rd_kafka_t* client = rd_kafka_new(RD_KAFKA_CONSUMER, conf, nullptr, 0);
  rd_kafka_topic_partition_list_t* topics = rd_kafka_topic_partition_list_new(1);
  rd_kafka_topic_partition_list_add(topics, kTopic, RD_KAFKA_PARTITION_UA);
  rd_kafka_subscribe(client, topics);
  rd_kafka_topic_partition_list_destroy(topics);
  return client;
}

bool isAssigned(rd_kafka_t* client) {
  rd_kafka_topic_partition_list_t* assigned = nullptr;
  rd_kafka_assignment(client, &assigned);
  const bool hasAny = assigned->cnt > 0;
  rd_kafka_topic_partition_list_destroy(assigned);
  return hasAny;
}

void catchUp(const char* brokers, Prices& prices) {
  rd_kafka_t* client = subscribe(brokers, prices);
  rd_kafka_queue_t* queue = rd_kafka_queue_get_consumer(client);
  std::vector<rd_kafka_message_t*> messages(4000);
  std::vector<rl::Record<std::int64_t, Price>> batch;
  while (nextOffsetOf(prices) < kRecords || !isAssigned(client)) {
    const ssize_t count = rd_kafka_consume_batch_queue(queue, 2, messages.data(), messages.size());
    // Once its queue has been full, librdkafka 2.0 fetches nothing for a second. Any request wakes
    // it.
    if (std::int64_t edge = 0; std::cmp_less(count, messages.size()))
      rd_kafka_query_watermark_offsets(client, kTopic, 0, &edge, &edge, 1000);
    batch.clear();
    for (rd_kafka_message_t* message : std::span(messages).first(std::max<ssize_t>(count, 0))) {
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
        throw std::runtime_error(rd_kafka_message_errstr(message));
      const void* value = message->payload;
      batch.push_back({wordAt(message->key, 0),
                       Price{wordAt(value, 0), wordAt(value, 1), wordAt(value, 2)},
                       rl::Origin{kTopic, 0, message->offset}});
      rd_kafka_message_destroy(message);
    }
    rl::detail::throwIfError(prices.apply(batch));
  }
}

std::int64_t digest(const Prices& prices, const Query& range) {
  std::uint64_t sum = 0;
  for (const auto& [key, row] : prices.query(range))
    sum += static_cast<std::uint64_t>(key + 1) * (row.time + 3 * row.price + 5 * row.size);
  return static_cast<std::int64_t>(sum);
}

double medianRangeMicroseconds(const Prices& prices) {
  std::mt19937_64 random(2);
  std::vector<double> times(20'000);
  for (double& time : times) {
    const auto first = static_cast<std::int64_t>(random() % (kKeys - 100));
    const auto start = std::chrono::steady_clock::now();
    if (digest(prices, Query::withRange(first, first + 99)) == 0)
      throw std::runtime_error("wrong answer");
    time =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const auto store =
      rl::LevelDbStore::open("host", {.blockCacheBytes = std::size_t{4} << 20}).value();
  Prices prices =
      Prices::open(store, kTopic, rl::MirrorOptions{.memoryBytes = std::size_t{32} << 20}).value();
  catchUp(arguments[1], prices);
  digest(prices, Query::withRange(0, 99));
  fmt::print("cpu_seconds {}\n", static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  fmt::print("answer {}\n", digest(prices, Query::withNoBounds()));
  if (std::string_view(arguments[2]) == "first") {
    medianRangeMicroseconds(prices);
    fmt::print("range_microseconds {}\n", medianRangeMicroseconds(prices));
  }
  fmt::print("done\n");
  return ::pause();
}
