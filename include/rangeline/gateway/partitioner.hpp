#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "rangeline/gateway/detail/route/kafka_hashes.hpp"

namespace rangeline {

/// Gives the bytes that a topic's producer writes for a key.
template <class Serde, class K>
concept KeySerde = std::convertible_to<std::invoke_result_t<const Serde&, const K&>, std::string>;

/// Sends keys to partitions as a topic's producer does. An immutable value.
///
/// The hashes are of the producer's key bytes. By default those are what Kafka's serializers write
/// for an integer, a string or bytes. Pass a `serde` for other keys, and for integers sent as text.
template <class K>
class Partitioner {
 public:
  /// Gives a key's partition, or nothing if the key may be in any. Any thread may call it.
  using Choose = std::function<std::optional<std::int32_t>(const K&)>;

  /// The host's own rule, which gives a partition from 0 to `count` - 1.
  Partitioner(std::int32_t count, Choose choose) : count_(count), choose_(std::move(choose)) {}

  /// The Java producer's default, and librdkafka's `murmur2_random`.
  template <KeySerde<K> Serde = detail::KafkaSerde>
  static Partitioner murmur2(std::int32_t count, Serde serde = {}) {
    return {count, [count, serde = std::move(serde)](const K& key) {
              return remainder(detail::murmur2(std::string(serde(key))) & 0x7fffffff, count);
            }};
  }

  /// Partitions as librdkafka's default, `consistent_random`, which sends an empty key to any
  /// partition.
  template <KeySerde<K> Serde = detail::KafkaSerde>
  static Partitioner crc32(std::int32_t count, Serde serde = {}) {
    return {count, [count, serde = std::move(serde)](const K& key) {
              const std::string bytes(serde(key));
              return bytes.empty() ? std::nullopt : remainder(detail::crc32(bytes), count);
            }};
  }

  /// The number of partitions.
  std::int32_t count() const { return count_; }
  /// The key's partition, or nothing if it may be in any.
  std::optional<std::int32_t> partitionOf(const K& key) const {
    return choose_ ? choose_(key) : std::nullopt;
  }

 private:
  static std::optional<std::int32_t> remainder(std::uint32_t hash, std::int32_t count) {
    if (count <= 0) return std::nullopt;
    return static_cast<std::int32_t>(hash % static_cast<std::uint32_t>(count));
  }

  std::int32_t count_;
  Choose choose_;
};

}  // namespace rangeline
