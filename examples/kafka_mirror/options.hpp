#pragma once

#include <absl/time/time.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kafka_mirror {

struct Address {
  std::string host;
  int port = 0;

  /// Reads `HOST:PORT`, with an IPv6 host in brackets. `name` is what an error calls it.
  static Address parse(const std::string& name, const std::string& text);
  std::string text() const;
};

/// The command line; `kUsage` describes it.
struct Options {
  std::string brokers;
  std::string topic;
  std::string group;
  std::filesystem::path kafkaConfig;
  std::string partitioner = "any";
  std::string timeField;
  std::string timeUnit;  ///< empty unless it was given
  std::string numberField;
  absl::TimeZone zone;
  std::filesystem::path data = "data";
  Address listen{"127.0.0.1", 8080};
  std::optional<double> maxQueriesPerSecond;
  std::filesystem::path peers;
  Address peerListen{"127.0.0.1", 8090};

  static Options parse(std::span<char* const> arguments);
};

inline constexpr const char* kUsage = R"(Usage: kafka_mirror --brokers=LIST --topic=NAME [OPTION...]

Mirrors a Kafka topic of JSON objects in LevelDB, and answers queries over HTTP.

  --brokers=HOST:PORT,...  the cluster; there is no default
  --topic=NAME             the topic
  --group=NAME             the consumer group (rangeline-TOPIC)
  --kafka-config=FILE      librdkafka's properties, a NAME=VALUE on each line
  --partitioner=RULE       the producer's: murmur2, crc32, or any to ask all partitions (any)
  --time-field=NAME        the field that orders a key's history (the record's timestamp)
  --time-unit=UNIT         of a number in that field: s, ms, us or ns since 1970 (ms)
  --number-field=NAME      the numeric field that queries filter by and total (none)
  --zone=NAME              the time zone of days, weeks and months, such as Europe/London (UTC)
  --data=FOLDER            where the mirrors are kept (data)
  --listen=HOST:PORT       for queries and metrics; port 0 is any free one (127.0.0.1:8080)
  --max-qps=NUMBER         the most queries a second (no limit)
  --peers=FILE             the instances' peer addresses, one on each line (none)
  --peer-listen=HOST:PORT  for the other instances, with --peers (127.0.0.1:8090)
)";

/// The lines of a settings file, trimmed, without blank ones and `#` comments.
std::vector<std::string> readSettings(const std::filesystem::path& file);

}  // namespace kafka_mirror
